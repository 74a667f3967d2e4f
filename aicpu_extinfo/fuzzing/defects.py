"""Defects, and the findings that they are grouped into: one for each cause."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from ..blob import Blob
from ..records import InputShape, OutputShape, ShapeType, default_record
from ..runtimes import Runtime
from ..strategies import Case
from .causes import COMMON_CAUSES, CUT_OFF, EARLIER_BLOB, NO_CAUSE, Cause, causes_in, reason_to_refuse
from .examples import Example
from .symptoms import Symptom

BARE_RECORDS = {each.TYPE: default_record(each.TYPE) for each in (ShapeType, InputShape, OutputShape)}
"""By type, the records of the smallest blob that has no finding."""


class Suggestion(NamedTuple):
    """Flags of `fuzz`, and what they would say about the parser."""

    habit: str = ""
    runtimes: tuple[Runtime, ...] = ()
    records: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


class Defect(NamedTuple):
    """A symptom, the first example that showed it, made as small as possible, and what is wrong with that example."""

    symptom: Symptom
    example: Example
    cause: Cause = NO_CAUSE
    is_repeatable: bool = True
    suggestion: Suggestion = Suggestion()

    @property
    def identity(self) -> Hashable:
        """A run gives each only once."""
        return self.symptom.key, self.cause

    @property
    def is_writing(self) -> bool:
        """Whether the parser goes wrong in an update."""
        symptom = self.symptom
        return symptom.kind == "update" or (symptom.is_fatal and bool(symptom.update))

    @property
    def subject(self) -> str:
        """The record that the parser gets wrong. Inputs and outputs count as one, since the same code serves both."""
        symptom = self.symptom
        record = symptom.record or self.cause.record or self.example.record or ""
        if symptom.update:
            record = symptom.update.record.KIND
        elif symptom.kind == "update":  # of `--expect-patch`, which may be about any records
            record = symptom.kind
        return InputShape.KIND if record == OutputShape.KIND else record

    @property
    def group(self) -> Hashable:
        """The same for the defects that one change to the parser would probably fix."""
        if self.symptom.kind == "rejected":
            return "rejected"
        if self.cause.rule:  # one check serves a record's length and its number of tensors
            return self.subject if self.cause.record else self.cause
        return (self.is_writing, self.subject) if self.subject else self.identity

    def __str__(self) -> str:
        blamed = " in ".join(filter(None, self.cause))
        return f"{self.symptom} ({blamed})" if self.symptom.is_vague and blamed else str(self.symptom)


def likely_cause(symptom: Symptom, case: Case) -> Cause:
    """What a symptom is probably due to. Once the case is shrunk, this is the answer."""
    if symptom.kind == "accepted":
        return Cause(symptom.detail, symptom.place)
    causes = [each.as_one_check for each in causes_in(case)] if symptom.is_fatal or symptom.is_vague else []
    if symptom.earlier and CUT_OFF not in causes:  # what lies past the end of a blob also depends on earlier ones
        return EARLIER_BLOB
    if reason := reason_to_refuse(Example(case, update=symptom.update)):
        return reason
    if not symptom.is_vague:
        return next((each for each in causes if each.rule in COMMON_CAUSES), NO_CAUSE)
    blob = Blob(case.data)
    needed = {record.kind for record in blob.records if blob.bytes_at(record) not in BARE_RECORDS.values()}
    return causes[0] if causes else Cause(record=", ".join(sorted(needed)))
