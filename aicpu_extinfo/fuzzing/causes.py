"""What is wrong with a blob. One missing check in a parser has many symptoms, but their blobs have this in common."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..blob import Blob
from ..layout.record import HEADER_SIZE, kind_of
from ..records import InputShape, OutputShape, ShapeType
from ..rules import RULES, fit, framing, order, values
from ..rules.validator import Finding, Validator
from ..strategies import Case
from ..tensor import MAX_RANK
from .examples import Example, tensor_count

# These causes are not rules, because the blob is valid. They lie in an earlier blob, or in the update.
_EARLIER, _PAST_THE_END, _TOO_MANY_DIMS = "earlier-blob", "index-past-the-end", "too-many-dims"
# The causes that commonly make a parser fail, in a few words and with the check that it lacks.
COMMON_CAUSES = {
    framing.payload_overrun.name: "a payload that is cut off; compare the length with the bytes that are left",
    framing.empty_blob.name: "an empty blob; reject it (this is our policy: the device's own parser does not)",
    framing.stray_bytes.name: "bytes after the last record; check that a whole header is left, or nothing",
    framing.zero_padding.name: "zeros after the last record; check the length of shape_type",
    framing.record_length.name: "a wrong length of {record}; compare the length with the size of the struct",
    fit.tensor_count.name: "a wrong number of tensors in {record}; compare the length with the op's tensors",
    fit.shape_type_mismatch.name: "a shape type that is not the op's; compare the two",
    fit.device_shape_count.name: "shapes that the device does not collect; count them after the last record",
    order.missing_record.name: "a missing record; check that the record was there before using it",
    order.duplicate_record.name: "a repeated record; use one copy, and do not add the other to it",
    order.unknown_record.name: "an unknown record; skip it by its length",
    values.index_out_of_range.name: "an index past the op's tensors; compare it with the number of tensors",
    _PAST_THE_END: "an update past the last tensor; refuse an index that is not below the number of tensors",
    _TOO_MANY_DIMS: "an update with more than 8 dims; refuse it before writing anything",
    _EARLIER: "state from an earlier blob; reset every member at the start of a parse",
}
_VALIDATOR = Validator()
_FOR_EACH_RECORD = (framing.record_length.name, fit.tensor_count.name)  # a parser has a branch for each type


class Cause(NamedTuple):
    """A rule that a blob breaks, and in which record. Without a rule, the blob is valid."""

    rule: str = ""
    record: str = ""

    @property
    def advice(self) -> str:
        """What is wrong with the blob, and what the parser should do about it."""
        return COMMON_CAUSES.get(self.rule, "{rule}; see `extinfo explain {rule}`").format(**self._asdict())

    @property
    def as_one_check(self) -> Cause:
        """This cause without its record, if a parser has one check that serves all records."""
        return self if self.rule in _FOR_EACH_RECORD else Cause(self.rule)


NO_CAUSE, EARLIER_BLOB = Cause(), Cause(_EARLIER)
CUT_OFF, MISSING = Cause(framing.payload_overrun.name), Cause(order.missing_record.name)
# Shrinking takes records away, which breaks these rules.
ABSENCES = (order.missing_record.name, fit.device_shape_count.name)


def cause_of(finding: Finding, blob: Blob) -> Cause:
    """The rule of one of `validate`'s findings, and the record that the finding is in."""
    if finding.rule == framing.zero_padding.name:
        # A parser reads each 8 zeros as a shape_type record of length 0. Any zeros that are left over are stray bytes.
        return Cause(framing.stray_bytes.name if finding.size % HEADER_SIZE else finding.rule, ShapeType.KIND)
    if not finding.size:  # a missing record has no place in the blob
        return Cause(finding.rule, next(_missing_from(blob), ""))
    for record in blob.records:
        if finding.offset < record.offset + record.size:
            return Cause(finding.rule, record.kind)
    return Cause(finding.rule, kind_of(blob.overrun[0]) if blob.overrun else "")


def _missing_from(blob: Blob) -> Iterator[str]:
    present = {record.type for record in blob.records}
    return (each.KIND for each in (InputShape, OutputShape, ShapeType) if blob and each.TYPE not in present)


def causes_in(case: Case) -> list[Cause]:
    """All that is wrong with a case, the most basic first.

    The device's count of shapes comes last. It is wrong only because a record is missing, repeated or out of order.
    """
    blob, rules = Blob(case.data), list(RULES)
    causes = (cause_of(finding, blob) for finding in _VALIDATOR.check_as_parsed(blob, case.op))
    return sorted(causes, key=lambda cause: (cause.rule == fit.device_shape_count.name, rules.index(cause.rule)))


def reason_to_refuse(example: Example) -> Cause | None:
    """Why a parser must refuse the example's update, if it must. It never must refuse a new session id."""
    case, update = example.case, example.update
    if not update or not update.side:
        return None
    if update.number >= tensor_count(case, update.side):
        return Cause(_PAST_THE_END)
    if update.record.KIND in _missing_from(Blob(case.data)):
        return MISSING
    return Cause(_TOO_MANY_DIMS) if len(update.dims) > MAX_RANK else None
