"""Defects, and the findings that they are grouped into: one for each cause."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from ..blob import Blob
from ..records import KINDS, InputShape, OutputShape, ShapeType, default_record
from ..strategies import Case
from .causes import CUT_OFF, EARLIER_BLOB, NO_CAUSE, Cause, causes_in, reason_to_refuse
from .examples import Example, Tier
from .failures import Symptom
from .oracle import Judge

BARE_RECORDS = {each.TYPE: default_record(each.TYPE) for each in (ShapeType, InputShape, OutputShape)}
"""By type, the records of the smallest blob that has no finding."""


class Defect(NamedTuple):
    """A symptom, the smallest case found that shows it, and what is wrong with that case."""

    symptom: Symptom
    case: Case
    found_with: str = ""  # what had been varied in the first example that showed it
    cause: Cause = NO_CAUSE
    tier: Tier = "boundary"  # of that example
    record: str = ""  # that the parser gets wrong, if known
    is_repeatable: bool = True

    @property
    def example(self) -> Example:
        """What repeats it."""
        return Example(self.case, update=self.symptom.update)

    @property
    def identity(self) -> Hashable:
        """A run gives each only once."""
        return self.symptom.key, self.cause

    @property
    def subject(self) -> str:
        """The record, but the same for inputs and outputs, since one piece of code serves both."""
        return InputShape.KIND if self.record == OutputShape.KIND else self.record

    @property
    def group(self) -> Hashable:
        """The same for the defects that one change to the parser would probably fix."""
        symptom = self.symptom
        if symptom.kind == "rejected":
            return symptom.kind
        if self.cause.rule:
            return self.cause
        is_writing = symptom.kind == "update" or (symptom.is_fatal and bool(symptom.update))
        return (is_writing, self.subject) if is_writing or self.subject else self.identity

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
    if reason := reason_to_refuse(Example(case, update=symptom.update)):
        return [reason]
    if not symptom.is_vague:
        return [*(each for each in causes if each.is_common), NO_CAUSE]
    return [*causes, _records_needed(Blob(case.data))]


def _records_needed(blob: Blob) -> Cause:
    kinds = {record.kind for record in blob.records if blob.bytes_at(record) not in BARE_RECORDS.values()}
    return Cause(record=", ".join(sorted(kinds)))


def grouped(defects: Iterable[Defect]) -> list[list[Defect]]:
    """The defects of each finding. Memory faults, crashes and hangs come first, among the findings and within each.

    A parser that gets the usual form of a record wrong also fails on its odd forms, in many ways. All of that is one
    finding. If it rejects the plain blob itself, nothing else can be told apart.
    """
    defects = sorted(defects, key=lambda each: (not each.symptom.is_fatal, each.symptom.kind == "timeout"))
    plain = [each for each in defects if each.tier == "plain" and not each.symptom.may_be_meant]
    if any(each.symptom.kind == "rejected" and not each.record for each in plain):
        return [defects]
    broken = {each.subject for each in plain if each.subject}
    groups: dict[Hashable, list[Defect]] = {}
    for defect in defects:
        follows = defect.subject in broken and defect.cause != CUT_OFF
        groups.setdefault(defect.subject if follows else defect.group, []).append(defect)
    return list(groups.values())


def records_to_try(judge: Judge, defects: Sequence[Defect]) -> list[str]:
    """If the defects look like those of a parser that skips some records: the ones that it does seem to read."""
    read = judge.records_read | {each.cause.record for each in defects if each.symptom.is_fatal}
    unchecked = {each.cause.record for each in defects if each.symptom.kind == "accepted" and each.cause.record}
    return [kind for kind in KINDS.names.values() if kind in read] if unchecked - read else []
