"""A defect: a symptom, with the smallest example that shows it, and its cause."""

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
"""By type, the records of the smallest blob that breaks no rule."""


class Suggestion(NamedTuple):
    """Flags of `fuzz` that would leave a defect out. `habit` says what the parser does, if it explains many defects."""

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
        """A run reports only one defect with each identity."""
        return self.symptom.key, self.cause

    @property
    def is_in_an_update(self) -> bool:
        """Whether the parser makes an update wrongly, or dies in one."""
        symptom = self.symptom
        return symptom.kind == "update" or (symptom.is_fatal and bool(symptom.update))

    def __str__(self) -> str:
        blamed = " in ".join(filter(None, self.cause))
        return f"{self.symptom} ({blamed})" if self.symptom.is_vague and blamed else str(self.symptom)


def likely_cause(symptom: Symptom, case: Case) -> Cause:
    """What a symptom is probably due to. This is a guess until the case is shrunk, and has nothing odd left in it."""
    if symptom.kind == "accepted":
        return Cause(symptom.detail, symptom.place)
    suspects = _suspects(symptom, case)
    # What lies past the end of a cut-off blob also depends on earlier blobs, but they are not the cause then.
    if symptom.earlier and CUT_OFF not in suspects:
        return EARLIER_BLOB
    if reason := reason_to_refuse(Example(case, update=symptom.update)):
        return reason
    if suspects:
        return suspects[0]
    return Cause(record=_records_beyond_bare(case)) if symptom.is_vague else NO_CAUSE


def _suspects(symptom: Symptom, case: Case) -> list[Cause]:
    """The broken rules that may have led to the symptom. A wrong value or update needs none: it names its field."""
    if not (symptom.is_vague or symptom.is_fatal):
        return []
    causes = [each.as_one_check for each in causes_in(case)]
    if symptom.is_vague or symptom.is_exception:  # a parser may reject a blob for any rule
        return causes
    return [each for each in causes if each.rule in COMMON_CAUSES]


def _records_beyond_bare(case: Case) -> str:
    """The records that shrinking could neither take away nor empty."""
    blob = Blob(case.data)
    kinds = {record.kind for record in blob.records if blob.bytes_at(record) not in BARE_RECORDS.values()}
    return ", ".join(sorted(kinds))
