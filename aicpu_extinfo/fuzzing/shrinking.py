"""From a symptom in a long run to a small case that shows it in a fresh process, and to the cause of that symptom.

Hypothesis shrinks within a strategy, where a blob keeps all of its producer's records. A minimal blob lies outside.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator
from itertools import takewhile

from ..blob import Blob, Place
from ..layout.record import HEADER_SIZE, frame
from ..records import OpName, ShapeRecord, default_record
from ..strategies import Case
from ..tensor import SIDES, encode_tensor
from .causes import ABSENCES, causes_in, reason_to_refuse
from .defects import BARE_RECORDS, Defect, likely_cause
from .examples import Example, case_of, tensor_count, with_count
from .symptoms import Symptom
from .targets import Target

MAX_SHRINK_RUNS = 150
_COST_OF_A_TIMEOUT = 30  # runs


class Reducer:
    """For one defect. `best` is the smallest form so far, so that an interrupted run loses nothing.

    The work ends as soon as `may_stop` says so of the best form.
    """

    def __init__(self, target: Target, found: Defect, may_stop: Callable[[Defect], bool]) -> None:
        self.best, self._target, self._may_stop = found, target, may_stop
        self._tried: set[Hashable] = set()
        self._budget = MAX_SHRINK_RUNS
        self._is_cause_settled = False

    def reduce(self, alone: list[Symptom], earlier: tuple[Example, ...]) -> None:
        """`alone` are the example's symptoms in a fresh process, and `earlier` is what its first process had seen."""
        found, example = self.best, self.best.example
        if not self._adopts(alone, example):
            self._adopts([found.symptom._replace(earlier=earlier)], example)
            if not earlier or not (self._may_stop(self.best) or self._tries(example, earlier)):
                self.best = found._replace(is_repeatable=False)
                return
            while any(self._tries(example, fewer) for fewer in self._shorter_histories() if fewer):
                pass
        # A new oddity could bring out another defect that looks the same. So at first none is let in, and what is
        # still wrong with the blob at the end is the cause. Only then are the records that every blob has taken away.
        self._shrink(may_add=())
        self._is_cause_settled = True
        if self.best.symptom.kind != "rejected":
            self._shrink(may_add=ABSENCES)

    def _shorter_histories(self) -> list[tuple[Example, ...]]:
        earlier = self.best.symptom.earlier
        half = len(earlier) // 2
        return [earlier[half:], earlier[:half]]

    def _shrink(self, may_add: Collection[str]) -> None:
        def works(form: Example) -> bool:
            example = self.best.example
            before, after = set(causes_in(example.case)), set(causes_in(form.case))
            changed = after ^ before if may_add else after - before  # a cause that is settled must stay
            is_alike = reason_to_refuse(form) == reason_to_refuse(example) and all(
                each.rule in may_add for each in changed
            )
            return is_alike and self._tries(form, self.best.symptom.earlier)

        while any(map(works, takewhile(self._may_go_on, _smaller_forms(self.best.example)))):
            pass

    def _may_go_on(self, _: object) -> bool:
        return self._budget > 0 and not self._may_stop(self.best)

    def _tries(self, example: Example, earlier: tuple[Example, ...]) -> bool:
        if (example, earlier) in self._tried or not self._may_go_on(example):
            return False
        self._tried.add((example, earlier))
        symptoms = self._target.repeat(example, earlier)
        self._budget -= _COST_OF_A_TIMEOUT if any(each.kind == "timeout" for each in symptoms) else 1
        return self._adopts(symptoms, example)

    def _adopts(self, symptoms: list[Symptom], example: Example) -> bool:
        """Whether ours is among the symptoms of a fresh process. If so, this example is the best from now on."""
        for symptom in symptoms:
            if symptom.key == self.best.symptom.key:
                cause = self.best.cause if self._is_cause_settled else likely_cause(symptom, example.case)
                self.best = Defect(symptom, example._replace(update=symptom.update), cause)
                return True
        return False


def _weight(case: Case) -> tuple[int, int, int]:
    """What shrinking lowers: the size, then the op's tensors, then the bytes that are not zero."""
    return len(case.data), case.inputs + case.outputs, -case.data.count(0)


def _smaller_forms(example: Example) -> Iterator[Example]:
    """The largest cuts come first."""
    case, update = example.case, example.update
    for form in _forms(case):
        if _weight(form) < _weight(case):
            moved = update
            if update and update.side and update.number <= (tensors := tensor_count(case, update.side)):
                # The last tensor stays the last, and so one past the last stays that.
                moved = update._replace(number=max(update.number - tensors + tensor_count(form, update.side), 0))
            yield example._replace(case=form, update=moved)
    if update and (dims := update.dims):
        for fewer in (dims[: len(dims) // 2], dims[:-1], (1,) * len(dims)):
            yield example._replace(update=update._replace(dims=fewer))


def _forms(case: Case) -> Iterator[Case]:
    blob = Blob(case.data)

    def replaced(place: Place, data: bytes = b"") -> Case:
        return case._replace(data=bytes(blob.spliced([(place, data)])))

    pieces: list[Place] = [blob.tail, *reversed(blob.records)]
    for piece in pieces:
        # The smallest valid blob with this one piece. A name comes first, and anything else that is new comes last.
        records = {OpName.TYPE: b"", **BARE_RECORDS, getattr(piece, "type", -1): blob.bytes_at(piece)}
        yield case_of(b"".join(records.values()))
        yield case._replace(data=blob.bytes_at(piece))
    yield from map(replaced, pieces)
    for size in (1, HEADER_SIZE):
        yield replaced(blob.tail, blob.bytes_at(blob.tail)[:size])
    for record in blob.records:
        for length in (0, 1, record.length // 2):
            yield replaced(record, frame(record.type, blob.payload_at(record)[:length]))
        yield replaced(record, default_record(record.type))
        if isinstance(record, ShapeRecord):
            entries = list(map(blob.bytes_at, record.tensors))
            for kept in ([], entries[-1:], entries[len(entries) // 2 :], entries[1:], entries[:-1]):
                yield with_count(replaced(record, frame(record.type, b"".join(kept))), record.SIDE, len(kept))
            for tensor in record.tensors[:3]:  # if a defect needs more tensors, their values hardly matter
                for shape in ((), (1,) * len(tensor.shape), tensor.shape):
                    yield replaced(tensor, encode_tensor(0, shape))
    yield from (with_count(case, side, number) for side in SIDES for number in (0, 1))
