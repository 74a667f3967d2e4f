"""What a correct parser does with a case: its verdict, the values that it reads, and its updates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from operator import ne

from ..blob import Blob
from ..editing.edits import Edits
from ..editing.patch import patch
from ..errors import ExtInfoError
from ..meaning.item import Item
from ..meaning.op import Op
from ..meaning.selection import Occurrence
from ..records import DEPEND_COMPUTE, InputShape, OutputShape
from ..rules import Scope
from ..rules.framing import record_length
from ..rules.validator import Finding, Validator, errors_in
from ..runtimes import CURRENT, DEVICE, GE, Runtime
from .answers import Answer
from .causes import cause_of, reason_to_refuse
from .differences import update_symptoms
from .examples import Example, Update, tensor_count
from .ignoring import Ignored
from .symptoms import Symptom
from .values import VALUE_LINE, printed_as, value_symptom

OP_FACTS = ("inputs", "outputs", "shape_type")

_OTHER_COPY = "it updates one copy of a record, and reads another"
_UPDATED_VALUES = ("input shape", "output shape", "session_info session_id")


class Judge:
    """Without `runtimes`, a verdict is judged only where `ge` and `device` agree. With them, a blob must pass all.

    `ignore` and `records` take what the flags of `fuzz` take. The judge also keeps count of what it could compare.
    """

    def __init__(
        self,
        runtimes: Iterable[Runtime] | None = None,
        *,
        ignore: Iterable[str] = (),
        records: Iterable[str] = (),
        updates: Edits | None = None,
    ) -> None:
        self.runtimes = tuple(runtimes or ())
        self.ignored, self.updates = Ignored(ignore, records), updates
        self._has_device = DEVICE in (self.runtimes or CURRENT)
        self._validator = Validator(self.runtimes or CURRENT)
        self.tally: Counter[str] = Counter()  # of the values and updates that were compared
        self.accepted = 0  # blobs, and rightly so
        self.refusals: Counter[str] = Counter()  # why `patch` gave no update to compare with
        self.unknown_fields: set[str] = set()
        self.records_read: set[str] = set()  # the parser printed a value of these, or rejected a wrong length

    def symptoms(self, example: Example, answer: Answer, told: Collection[str]) -> Iterator[Symptom]:
        """All that is wrong with a parser's answers. It is judged only on the op's facts that it is `told`."""
        blob = Blob(example.case.data)
        findings = self._validator.check(blob, Op(**{name: getattr(example.case, name) for name in told}))
        excused = [each for each in findings if self._is_disputed(each) or self.ignored.excuses(each, blob)]
        errors = [error for error in errors_in(findings) if error not in excused]
        is_never_given = self._has_device and len(blob.slices) > 1  # the device gets one slice at a time
        if answer.accepts is False:
            if [error.rule for error in errors] == [record_length.name]:
                self.records_read.add(cause_of(errors[0], blob).record)
            if not (errors or excused or is_never_given):
                yield Symptom("rejected")
        elif answer.accepts and errors and not is_never_given:
            yield Symptom("accepted", *cause_of(errors[0], blob).as_one_check, explanation=errors[0].message)
        elif answer.accepts:
            self.accepted += 1
            yield from self.of_values(blob, answer.output)
            yield from self.of_update(blob, answer.written)
            if (update := example.update) and (reply := answer.to_update) and not answer.has_ended:
                # The function may begin with a parse of its own, which prints the old values once more.
                reply = reply._replace(output=reply.output.removeprefix(answer.output))
                for symptom in self._of_call(example, update, Blob(answer.written or b""), reply):
                    yield symptom._replace(update=update)

    def _is_disputed(self, finding: Finding) -> bool:
        """Two runtimes that reject a blob for different faults agree on no check that a parser must have."""
        return not self.runtimes and (GE in finding.rejected_by) != (DEVICE in finding.rejected_by)

    def of_values(self, blob: Blob, output: str) -> Iterator[Symptom]:
        """Each value in the parser's output that is not the blob's."""
        for name, text in VALUE_LINE.findall(output):
            if not (printed := printed_as(name)):
                self.unknown_fields.add(name)
                continue
            copies = tuple([record for record in blob.records if type(record) is printed.record])
            if copies and not self.ignored.leaves_out(printed):
                self.tally["value"] += 1
                self.records_read.add(printed.record.KIND)
                if wrong := value_symptom(copies, name, printed, text):
                    yield wrong

    def of_update(self, blob: Blob, written: bytes | None) -> list[Symptom]:
        """Each field in which the result of a parse is not that of `patch` with the judge's `updates`."""
        if self.updates is None:
            return []
        try:
            wanted = patch(blob, self.updates)
        except ExtInfoError as error:
            self.refusals[error.message] += 1
            return []
        return self._differences(blob, wanted, written, self.updates, self._may_stay(blob, self._has_device))

    def _of_call(self, example: Example, update: Update, blob: Blob, answer: Answer) -> list[Symptom]:
        """What is wrong with one call of an update function. `blob` is as the parse left it."""
        copies = [record for record in blob.records if record.type == update.record.TYPE]
        units = tensor_count(example.case, update.side) if update.side else 1
        if any(record.length != units * update.record.UNIT for record in copies):
            return []  # the parser has let a wrong record pass, and there is no right way to update that
        may_stay = self._may_stay(blob, self.runtimes == (DEVICE,), example.case.shape_type)
        if reason_to_refuse(example):
            if answer.accepts:  # MindSpore appends the tensors of each copy, and so has more of them
                return [] if copies[1:] else [Symptom("update", "it must refuse, but returns 0", update.function)]
        elif answer.accepts and copies:
            return self._of_result(update, blob, len(copies), answer, may_stay)
        elif len(copies) == 1 and not blob.is_faulty and update.record.KIND not in may_stay:
            return [Symptom("update", "it refuses what `patch` does", update.function)]
        return self._differences(blob, blob, answer.written, Edits(), ())

    def _of_result(self, update: Update, blob: Blob, copies: int, answer: Answer, may_stay: set[str]) -> list[Symptom]:
        """The parser may update the first copy of a record, the last, or all. But it must read the new value."""
        written, edits = Blob(answer.written or b""), update.edits
        occurrences: list[Occurrence] = [0] if copies == 1 else [0, copies - 1, "all"]
        results = [patch(blob, edits._replace(occurrence=each), force=True) for each in occurrences]
        wanted = results[0]
        if copies > 1:
            wanted = min(results, key=lambda each: sum(map(ne, bytes(each), bytes(written))))
        symptoms = self._differences(blob, wanted, answer.written, edits, may_stay)
        symptoms = symptoms or list(self.of_values(written, answer.output))
        if copies > 1 and not symptoms and written != blob:
            for stale in self.of_values(results[-1], answer.output):  # there, every copy has the new value
                if stale.place in _UPDATED_VALUES:  # the kernel id may be the handler's own
                    return [Symptom("update", _OTHER_COPY, update.function, explanation=stale.explanation)]
        return symptoms

    def _differences(
        self, blob: Blob, wanted: Blob, written: bytes | None, edits: Edits, may_stay: Collection[str]
    ) -> list[Symptom]:
        self.tally["update"] += 1
        return list(filter(self.ignored.heeds, update_symptoms(blob, wanted, written, edits, may_stay)))

    def _may_stay(self, blob: Blob, is_device: bool, shape_type: int | None = None) -> set[str]:
        """The records that a parser need not update, because a runtime does not."""
        kinds = set(self.ignored.unread)
        if DEPEND_COMPUTE in (blob.shape_type, shape_type):
            kinds.add(OutputShape.KIND)
        if is_device and is_static(blob):
            kinds |= {InputShape.KIND, OutputShape.KIND}
        return kinds


def is_static(blob: Blob) -> bool:
    """Whether the device may leave the blob's shapes alone."""
    scope = Scope(Item(blob), blob.records, is_sliced=False)
    return bool(scope.cancelled_bitmap) or not scope.is_dynamic
