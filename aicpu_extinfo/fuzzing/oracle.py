"""What a correct parser does with a case: its verdict, the values that it reads, and its updates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ..blob import Blob
from ..editing.edits import Edits
from ..editing.patch import patch
from ..errors import ExtInfoError
from ..meaning.item import Item
from ..meaning.op import Op
from ..records import SHAPE_RECORDS
from ..rules import Scope
from ..rules.framing import empty_blob, payload_overrun, record_length
from ..rules.validator import Finding, Validator, errors_in
from ..runtimes import CURRENT, DEVICE, Runtime
from ..strategies import Case
from .causes import cause_of
from .failures import Symptom
from .ignoring import Ignored
from .updates import asked_for, update_symptoms
from .values import VALUE_LINE, comparable_records, printed_as, value_symptom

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
        self._asked = asked_for(updates or Edits())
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

    def of_verdict(self, expected: Expected, accepts: bool) -> Symptom | None:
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

    def of_accepted(self, blob: Blob, output: str, written: bytes | None) -> list[Symptom]:
        """What is wrong with the parser's work on a blob that it was right to accept."""
        self.accepted += 1
        return [*self.of_values(blob, output), *self.of_update(blob, written)]

    def of_values(self, blob: Blob, output: str) -> Iterator[Symptom]:
        """Each value in the parser's output that is not the blob's."""
        lines = VALUE_LINE.findall(output)
        records = comparable_records(blob) if lines else {}
        for name, text in lines:
            if not (printed := printed_as(name)):
                self.unknown_fields.add(name)
                continue
            kind = printed.record.KIND
            is_ignored = f"{kind}.{printed.field}" in self.ignored.fields or self.ignored.is_unread(kind)
            if is_ignored or printed.record not in records:
                continue
            self.tally["value"] += 1
            self.records_read.add(kind)
            if wrong := value_symptom(records[printed.record], printed, text.strip()):
                yield wrong._replace(explanation=f"{name}: {wrong.explanation}")

    def of_update(self, blob: Blob, written: bytes | None) -> Iterator[Symptom]:
        """Each field in which the parser's result is not that of `patch`."""
        if self.updates is None:
            return
        try:
            wanted = patch(blob, self.updates)
        except ExtInfoError as error:
            self.refusals[error.message] += 1
            return
        self.tally["update"] += 1
        if written != bytes(wanted):
            symptoms = update_symptoms(bytes(blob), wanted, written, self._asked, self._may_stay(blob))
            yield from (each for each in symptoms if each.place not in self.ignored.fields)

    def _may_stay(self, blob: Blob) -> set[str]:
        """The records that a parser need not update, because a runtime does not."""
        kinds = {record.kind for record in blob.records if self.ignored.is_unread(record.kind)}
        scope = Scope(Item(blob), blob.records, is_sliced=False)
        is_static_on_device = self.has_device and (scope.cancelled_bitmap or not scope.is_dynamic)
        shapes = SHAPE_RECORDS.values()
        return kinds | {each.KIND for each in shapes if is_static_on_device or scope.is_computed(each.SIDE)}
