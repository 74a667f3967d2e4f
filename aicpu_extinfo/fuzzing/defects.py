"""Defects, and the findings that they are grouped into: one for each cause."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from ..blob import Blob
from ..records import KINDS, InputShape, OutputShape, ShapeType, default_record
from ..strategies import Case
from .causes import CUT_OFF, EARLIER_BLOB, NO_CAUSE, Cause, causes_in
from .failures import Symptom
from .oracle import Judge

BARE_RECORDS = {each.TYPE: default_record(each.TYPE) for each in (ShapeType, InputShape, OutputShape)}
"""By type, the records of the smallest blob that has no finding."""


class Defect(NamedTuple):
    """A symptom, the smallest case found that shows it, and what is wrong with that case."""

    symptom: Symptom
    case: Case
    found_with: str = ""  # what the sweep had varied
    cause: Cause = NO_CAUSE
    is_sampled: bool = False  # the sweep did not find it, so another seed may not
    is_repeatable: bool = True

    @property
    def identity(self) -> Hashable:
        """A run gives each only once."""
        return self.symptom.key, self.cause

    @property
    def group(self) -> Hashable:
        """The same for the defects that one change to the parser would probably fix."""
        symptom = self.symptom
        if self.cause.rule:
            return (symptom.kind, self.cause.rule) if symptom.kind == "rejected" else self.cause
        if symptom.kind == "value":  # one function reads both sides
            return symptom.kind, symptom.place.removeprefix("input ").removeprefix("output ")
        if symptom.is_unasked:
            return symptom.kind, symptom.place.partition(".")[0]
        return self.identity

    def __str__(self) -> str:
        blamed = " in ".join(filter(None, self.cause))
        return f"{self.symptom} ({blamed})" if self.symptom.is_vague and blamed else str(self.symptom)


def possible_causes(symptom: Symptom, case: Case) -> list[Cause]:
    """What a symptom may be due to, the most likely first. Once the case is shrunk, the first is the answer."""
    if symptom.kind == "accepted":
        return [Cause(symptom.detail, symptom.place)]
    causes = [each.as_one_check for each in causes_in(case)] if symptom.is_fatal or symptom.is_vague else []
    if symptom.earlier and CUT_OFF not in causes:  # what lies past the end of a blob also depends on earlier ones
        return [EARLIER_BLOB]
    if not symptom.is_vague:
        return [*(each for each in causes if each.is_common), NO_CAUSE]
    return [*causes, _records_needed(Blob(case.data))]


def _records_needed(blob: Blob) -> Cause:
    kinds = {record.kind for record in blob.records if blob.bytes_at(record) not in BARE_RECORDS.values()}
    return Cause(record=", ".join(sorted(kinds)))


def grouped(defects: Iterable[Defect]) -> list[list[Defect]]:
    """The defects of each finding. Memory faults, crashes and hangs come first, among the findings and within each."""
    groups: dict[Hashable, list[Defect]] = {}
    for defect in sorted(defects, key=lambda each: (not each.symptom.is_fatal, each.symptom.kind == "timeout")):
        groups.setdefault(defect.group, []).append(defect)
    return list(groups.values())


def records_to_try(judge: Judge, defects: Sequence[Defect]) -> list[str]:
    """If the defects look like those of a parser that skips some records: the ones that it does seem to read."""
    read = judge.records_read | {each.cause.record for each in defects if each.symptom.is_fatal}
    unchecked = {each.cause.record for each in defects if each.symptom.kind == "accepted" and each.cause.record}
    return [kind for kind in KINDS.names.values() if kind in read] if unchecked - read else []
