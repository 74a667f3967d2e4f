"""From a symptom in a long run to a small case that shows it in a fresh process, and to the cause of that symptom.

Hypothesis shrinks within a strategy, where a blob keeps all of its producer's records. A minimal blob lies outside.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator

from ..blob import Blob, Place
from ..layout.record import HEADER_SIZE, Record, frame
from ..records import InputShape, OpName, OutputShape, ShapeRecord, ShapeType, default_record
from ..strategies import Case
from ..tensor import MAX_RANK, encode_tensor
from .causes import ABSENCES, causes_in, reason_to_refuse
from .defects import BARE_RECORDS, Defect, possible_causes
from .examples import Example, Update
from .failures import Symptom
from .targets import Target

MAX_SHRINK_RUNS = 150
MAX_SHRINK_TIMEOUTS = 5  # each is slow


class Reducer:
    """For one defect. `best` is the smallest form so far, so that an interrupted run loses nothing.

    The work ends at `deadline`, or as soon as the defect turns out to be one that `is_reported`.
    """

    def __init__(self, target: Target, found: Defect, deadline: float, is_reported: Callable[[Defect], bool]) -> None:
        self.best = found
        self.symptoms_alone: list[Symptom] = []  # of the whole example, in a fresh process
        self._target, self._deadline, self._is_reported = target, deadline, is_reported
        self._tried: set[tuple[Example, tuple[Example, ...]]] = set()
        self._timeouts = 0
        self._is_cause_settled = False

    def reduce(self, example: Example, earlier: tuple[Example, ...]) -> None:
        """`earlier` is what the process had seen before `example`."""
        self.symptoms_alone = self._target.repeat(example)
        if not self._adopt_among(self.symptoms_alone, example.case) and not self._shows_after(example, earlier):
            self.best = self.best._replace(is_repeatable=False)
            return
        symptom = self.best.symptom
        if not (symptom.is_fatal or symptom.is_vague):  # the symptom itself says what the blob must keep
            self._shrink(lambda form: True)
            return
        # A new oddity could bring out another defect that looks the same. So at first none is let in, and what is
        # still wrong with the blob at the end is the cause. Only then are the records that every blob has taken away.
        self._shrink(lambda form: set(causes_in(form)) <= set(causes_in(self.best.case)))
        self._is_cause_settled = True
        if symptom.kind != "rejected":
            self._shrink(self._only_loses_records)

    def _shows_after(self, example: Example, earlier: tuple[Example, ...]) -> bool:
        if not earlier:
            return False
        alone = self.best
        self._adopt(alone.symptom._replace(earlier=earlier), example.case)
        if not self._is_reported(self.best) and not self._shows(example, earlier):
            self.best = alone
            return False
        while any(self._tries(example, fewer) for fewer in shorter_lists(self.best.symptom.earlier)):
            pass
        return True

    def _only_loses_records(self, form: Case) -> bool:
        before, after = set(causes_in(self.best.case)), set(causes_in(form))
        return before <= after and all(each.rule in ABSENCES for each in after - before)

    def _shrink(self, is_allowed: Callable[[Case], bool]) -> None:
        def works(form: Example) -> bool:
            is_alike = reason_to_refuse(form) == reason_to_refuse(self.best.example) and is_allowed(form.case)
            return is_alike and self._tries(form, self.best.symptom.earlier)

        while not self._is_done and any(map(works, smaller_forms(self.best.example))):
            pass

    @property
    def _is_done(self) -> bool:
        is_spent = len(self._tried) >= MAX_SHRINK_RUNS or self._timeouts >= MAX_SHRINK_TIMEOUTS
        return is_spent or time.monotonic() > self._deadline or self._is_reported(self.best)

    def _tries(self, example: Example, earlier: tuple[Example, ...]) -> bool:
        if self._is_done or (example, earlier) in self._tried:
            return False
        self._tried.add((example, earlier))
        return self._shows(example, earlier)

    def _shows(self, example: Example, earlier: tuple[Example, ...]) -> bool:
        return self._adopt_among(self._target.repeat(example, earlier), example.case)

    def _adopt_among(self, symptoms: list[Symptom], case: Case) -> bool:
        """Whether ours is among the symptoms of a fresh process. If so, this case is the best from now on."""
        self._timeouts += any(each.kind == "timeout" for each in symptoms)
        for symptom in symptoms:
            if symptom.key == self.best.symptom.key:
                self._adopt(symptom, case)
                return True
        return False

    def _adopt(self, symptom: Symptom, case: Case) -> None:
        cause = self.best.cause if self._is_cause_settled else possible_causes(symptom, case)[0]
        self.best = self.best._replace(symptom=symptom, case=case, cause=cause)


def shorter_lists(examples: tuple[Example, ...]) -> Iterator[tuple[Example, ...]]:
    """The last example alone, and then the list without each half, each quarter, and so on. None is empty."""
    size = len(examples) // 2
    if size:
        yield examples[-1:]
    while size:
        yield from (examples[:start] + examples[start + size :] for start in range(0, len(examples), size))
        size //= 2


def weight(case: Case) -> tuple[int, int, int]:
    """What shrinking lowers: the size, then the op's tensors, then the bytes that are not zero."""
    return len(case.data), case.inputs + case.outputs, len(case.data) - case.data.count(0)


def smaller_forms(example: Example) -> Iterator[Example]:
    """The largest cuts come first."""
    case, update = example.case, example.update
    for form in _forms(case):
        if weight(form) < weight(case):
            yield Example(form, update=_moved(update, case, form))
    if update and (dims := update.dims):
        for fewer in (dims[: MAX_RANK + 1], dims[:1], dims[1:], dims[:-1], (1,) * len(dims)):
            if fewer != dims:
                yield Example(case, update=update._replace(dims=fewer))


def _moved(update: Update | None, case: Case, form: Case) -> Update | None:
    """For a form with fewer tensors. The last tensor stays the last, and so one past the last stays that."""
    if not (update and update.side):
        return update
    before, after = (getattr(each, f"{update.side}s") for each in (case, form))
    return update if update.number > before else update._replace(number=max(update.number - before + after, 0))


def _forms(case: Case) -> Iterator[Case]:
    blob = Blob(case.data)
    pieces: list[Place] = [*blob.records, blob.tail]
    yield case._replace(data=b"")
    yield from (case._replace(data=blob.bytes_at(piece)) for piece in reversed(pieces))
    bare = case._replace(data=b"".join(BARE_RECORDS.values()), inputs=0, outputs=0, shape_type=1)
    yield bare._replace(data=bare.data + blob.bytes_at(blob.tail))
    yield from (_bare_but_for(record, blob, case) for record in blob.records)
    yield from (_replaced(case, piece, b"") for piece in pieces)
    for size in (1, HEADER_SIZE, blob.tail.size // 2):
        yield _replaced(case, blob.tail, blob.bytes_at(blob.tail)[:size])
    for record in blob.records:
        payload = blob.payload_at(record)
        for length in (0, 1, len(payload) // 2):
            yield _replaced(case, record, frame(record.type, payload[:length]))
        if isinstance(record, ShapeRecord):
            yield from _with_simpler_tensors(record, blob, case)
        yield _replaced(case, record, default_record(record.type))
    yield case._replace(inputs=0)
    yield case._replace(outputs=0)


def _with_simpler_tensors(record: ShapeRecord, blob: Blob, case: Case) -> Iterator[Case]:
    side, entries = f"{record.SIDE}s", [blob.bytes_at(tensor) for tensor in record.tensors]
    for kept in (*([entry] for entry in entries), entries[1:], []):
        fewer = _replaced(case, record, frame(record.type, b"".join(kept)))
        yield fewer._replace(**{side: len(kept)})  # type: ignore[arg-type]
        yield fewer
    for tensor in record.tensors:
        for shape in ((), (1,) * len(tensor.shape), tensor.shape):
            yield _replaced(case, tensor, encode_tensor(0, shape))


def _replaced(case: Case, place: Place, data: bytes) -> Case:
    return case._replace(data=case.data[: place.offset] + data + case.data[place.offset + place.size :])


def _bare_but_for(record: Record, blob: Blob, case: Case) -> Case:
    """The smallest valid blob with this one record, and with the facts of the op that the record is about."""
    records = {OpName.TYPE: b"", **BARE_RECORDS, record.type: blob.bytes_at(record)}
    return case._replace(
        data=b"".join(records.values()),
        inputs=case.inputs if record.type == InputShape.TYPE else 0,
        outputs=case.outputs if record.type == OutputShape.TYPE else 0,
        shape_type=case.shape_type if record.type == ShapeType.TYPE else 1,
    )
