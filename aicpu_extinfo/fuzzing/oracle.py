"""What a correct parser does with a case: its verdict, the values that it reads, and its updates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ..blob import Blob
from ..editing.edits import Edits
from ..editing.patch import patch
from ..errors import ExtInfoError
from ..layout.record import Record
from ..meaning.item import Item
from ..meaning.op import Op
from ..records import DEPEND_COMPUTE, SHAPE_RECORDS, OutputShape, ShapeRecord
from ..rules import Scope
from ..rules.framing import empty_blob, payload_overrun, record_length
from ..rules.validator import Finding, Validator, errors_in
from ..runtimes import CURRENT, DEVICE, Runtime
from ..strategies import Case
from .causes import cause_of, reason_to_refuse
from .examples import Example, Update
from .failures import Symptom
from .ignoring import Ignored
from .processes import Answer
from .updates import update_symptoms
from .values import VALUE_LINE, printed_as, value_symptom

OP_FACTS = ("inputs", "outputs", "shape_type")

_BY_POLICY = (empty_blob.name, payload_overrun.name)  # the device's own parser accepts these


class Expected(NamedTuple):
    """The right verdict for a blob, and the errors behind it."""

    blob: Blob
    accepts: bool | None  # None where either is right
    errors: list[Finding]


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
        self.runtimes = None if runtimes is None else tuple(runtimes)
        self.ignored, self.updates = Ignored(ignore, records), updates
        self.has_device = DEVICE in (self.runtimes or CURRENT)
        self._validator = Validator(self.runtimes or CURRENT)
        self.tally: Counter[str] = Counter()  # of the values and updates that were compared
        self.accepted = 0  # blobs, and rightly so
        self.refusals: Counter[str] = Counter()  # why `patch` gave no update to compare with
        self.unknown_fields: set[str] = set()
        self.records_read: set[str] = set()  # the parser printed a value of these, or rejected a wrong length

    def expected(self, case: Case, told: Collection[str] = OP_FACTS) -> Expected:
        """A parser is judged only on the facts that it is `told`, and on nothing that is ignored."""
        blob = Blob(case.data)
        findings = self._validator.check(blob, Op(**{name: getattr(case, name) for name in told}))
        excused = [each for each in findings if self._is_disputed(each) or self.ignored.excuses(each, blob)]
        errors = [error for error in errors_in(findings) if error not in excused]
        is_never_given = self.has_device and len(blob.slices) > 1  # the device gets one slice at a time
        if is_never_given or (excused and not errors):
            return Expected(blob, None, errors)
        return Expected(blob, not errors, errors)

    def _is_disputed(self, finding: Finding) -> bool:
        """Two runtimes that reject a blob for different faults agree on no check that a parser must have."""
        return self.runtimes is None and sum(runtime in finding.rejected_by for runtime in CURRENT) == 1

    def symptoms(self, example: Example, answer: Answer, told: Collection[str] = OP_FACTS) -> list[Symptom]:
        """All that is wrong with the answers that the parser gave."""
        if answer.accepts is None:
            return []
        expected = self.expected(example.case, told)
        if wrong := self._of_verdict(expected, answer.accepts):
            return [wrong]
        if not answer.accepts:
            return []
        self.accepted += 1
        symptoms = [*self.of_values(expected.blob, answer.output), *self.of_update(expected.blob, answer.written)]
        if example.update and answer.to_update and not answer.has_ended:
            of_call = self._of_call(example, example.update, answer, answer.to_update)
            symptoms += (each._replace(update=example.update) for each in of_call)
        return symptoms

    def _of_verdict(self, expected: Expected, accepts: bool) -> Symptom | None:
        """What is wrong with the parser's answer, if anything."""
        if not accepts and [error.rule for error in expected.errors] == [record_length.name]:
            self.records_read.add(cause_of(expected.errors[0], expected.blob).record)
        if expected.accepts in (None, accepts):
            return None
        if not accepts:
            return Symptom("rejected")
        error = expected.errors[0]
        is_policy = self.has_device and error.rule in _BY_POLICY
        policy = "; this is our policy, because the device's own parser accepts it too" if is_policy else ""
        cause = cause_of(error, expected.blob).as_one_check
        return Symptom("accepted", *cause, explanation=error.message + policy, is_policy=is_policy)

    def of_values(self, blob: Blob, output: str) -> Iterator[Symptom]:
        """Each value in the parser's output that is not the blob's."""
        for name, text in VALUE_LINE.findall(output):
            if not (printed := printed_as(name)):
                self.unknown_fields.add(name)
                continue
            copies = [record for record in blob.records if type(record) is printed.record]
            if copies and not self.ignored.leaves_out(printed):
                self.tally["value"] += 1
                self.records_read.add(printed.record.KIND)
                if wrong := value_symptom(copies, printed, text.strip()):
                    yield wrong._replace(explanation=f"{name}: {wrong.explanation}")

    def of_update(self, blob: Blob, written: bytes | None) -> list[Symptom]:
        """Each field in which the result of a parse is not that of `patch` with the judge's `updates`."""
        if self.updates is None:
            return []
        try:
            wanted = patch(blob, self.updates)
        except ExtInfoError as error:
            self.refusals[error.message] += 1
            return []
        return self._differences(blob, wanted, written, self.updates, self._may_stay(blob, self.has_device))

    def _of_call(self, example: Example, update: Update, parsed: Answer, answer: Answer) -> Iterable[Symptom]:
        """What is wrong with one call of an update function. It starts from the blob as the parse left it."""
        blob, written = Blob(parsed.written or b""), answer.written or b""
        copies = [record for record in blob.records if record.type == update.record.TYPE]
        if not all(_fits(record, update, example.case) for record in copies):
            return []  # the parser let a wrong record pass, and there is no right way to update that
        may_stay = self._may_stay(blob, self.runtimes == (DEVICE,), example.case.shape_type)
        if reason_to_refuse(example):
            if answer.accepts:
                return [Symptom("update", "not refused", explanation="the function returned 0, but must refuse")]
        elif answer.accepts and copies:
            return self._of_made_update(update, blob, copies, parsed.output, answer, may_stay)
        elif len(copies) == 1 and not blob.is_faulty and update.record.KIND not in may_stay:
            return [Symptom("update", "refused", explanation="the function refused an update that `patch` makes")]
        return self._differences(blob, blob, written, Edits(), ())

    def _of_made_update(
        self, update: Update, blob: Blob, copies: list[Record], printed: str, answer: Answer, may_stay: set[str]
    ) -> list[Symptom]:
        """Of a repeated record, the parser may update any copies. But it must read a copy that it updates."""
        written = answer.written or b""
        patched = {each: bytes(patch(blob.bytes_at(each), update.edits, force=True)) for each in copies}
        left = [
            each
            for each in copies
            if written.startswith(blob.bytes_at(each), each.offset) and blob.bytes_at(each) != patched[each]
        ]
        if left == copies:
            left = copies[1:]
        wanted = blob.spliced((each, patched[each]) for each in copies if each not in left)
        symptoms = self._differences(blob, wanted, written, update.edits, may_stay)
        symptoms = symptoms or list(self.of_values(Blob(written), answer.output))
        if symptoms or not left or any(self.of_values(blob, printed)):
            return symptoms
        without = [(each, b"") for each in left]
        stale = [
            *self.of_values(blob.spliced(without), printed),
            *self.of_values(Blob(written).spliced(without), answer.output),
        ]
        read_back = f"{update.side} shape" if update.side else "session_info session_id"
        explanation = f"of {len(copies)} {update.record.KIND} records, the parser updates one and reads another"
        return [
            Symptom("update", "another copy is read", explanation=explanation)
            for each in stale
            if each.place == read_back
        ]

    def _differences(
        self, blob: Blob, wanted: Blob, written: bytes | None, edits: Edits, may_stay: Collection[str]
    ) -> list[Symptom]:
        self.tally["update"] += 1
        symptoms = update_symptoms(bytes(blob), wanted, written, edits, may_stay)
        return [each for each in symptoms if each.place not in self.ignored.fields]

    def _may_stay(self, blob: Blob, is_device: bool, shape_type: int | None = None) -> set[str]:
        """The records that a parser need not update, because a runtime does not."""
        kinds = {record.kind for record in blob.records if self.ignored.is_unread(record.kind)}
        if DEPEND_COMPUTE in (blob.shape_type, shape_type):
            kinds.add(OutputShape.KIND)
        if is_device and is_static(blob):
            kinds.update(each.KIND for each in SHAPE_RECORDS.values())
        return kinds


def is_static(blob: Blob) -> bool:
    """Whether the device may leave the blob's shapes alone."""
    scope = Scope(Item(blob), blob.records, is_sliced=False)
    return bool(scope.cancelled_bitmap) or not scope.is_dynamic


def _fits(record: Record, update: Update, case: Case) -> bool:
    if isinstance(record, ShapeRecord):
        return len(record.tensors) == case.op.tensor_count(record.SIDE)
    return type(record) is update.record
