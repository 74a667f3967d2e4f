"""Saved defects that are accepted, and so do not fail a run."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from .causes import EARLIER_BLOB, Cause, causes_in
from .defects import Defect
from .saved import SavedDefect
from .symptoms import Symptom
from .targets import Target


class Known:
    """Each saved defect is run again. That tells on which line it is today, so the parser's code may move."""

    def __init__(self, target: Target, saved_defects: Iterable[SavedDefect]) -> None:
        self._still_there: list[_KnownDefect] = []
        self.gone: list[SavedDefect] = []
        for saved in saved_defects:
            symptoms = list(filter(saved.is_shown_by, target.repeat(saved.example, saved.earlier)))
            self._still_there += (_KnownDefect(saved, each, _causes_of(saved, each)) for each in symptoms)
            if not symptoms:
                self.gone.append(saved)

    def __contains__(self, defect: Defect) -> bool:
        return any(known.covers(defect) for known in self._still_there)


class _KnownDefect(NamedTuple):
    saved: SavedDefect
    symptom: Symptom  # as it shows today
    causes: set[Cause]

    def covers(self, found: Defect) -> bool:
        """One line of a parser can serve many records, and so have several bugs. Hence the cause counts too."""
        if self.saved.cause is None:  # 0.2.0 saved one defect for each place, and no cause
            return self._has_the_place_of(found) and (self._has_the_rule_of(found) or self._needs_no_broken_rule)
        if _depends_on_memory(found):  # shrinking could not single out its cause
            return self._has_the_place_of(found) or self._has_the_rule_of(found)
        if found.example.tier == "random":
            # Another seed gives other blobs, and they reach other places through the same missing check.
            return self._has_the_rule_of(found) or (self._has_the_place_of(found) and self._needs_no_broken_rule)
        return self._is_exactly(found)

    def _is_exactly(self, found: Defect) -> bool:
        """The sweep is the same in every run, so it finds a known defect again just as it was saved."""
        if (self.symptom.key, self.saved.cause) != found.identity:
            return False
        # A field that was wrong only for a huge number may now be wrong for one that the sweep tries earlier.
        return not self.saved.is_from_the_sweep or self.saved.mismatch == found.symptom.mismatch

    def _has_the_place_of(self, found: Defect) -> bool:
        ours, theirs = self.symptom, found.symptom
        if ours.is_stray_write and theirs.is_stray_write:  # one such write hits another field in each blob
            return (ours.kind, ours.function) == (theirs.kind, theirs.function)
        return (ours.kind, ours.place, ours.line) == (theirs.kind, theirs.place, theirs.line)

    def _has_the_rule_of(self, found: Defect) -> bool:
        return bool(found.cause.rule) and found.cause in self.causes

    @property
    def _needs_no_broken_rule(self) -> bool:
        """If a valid blob shows the symptom, then so does many a blob that breaks a rule by chance."""
        return not all(cause.rule for cause in self.causes)


def _causes_of(saved: SavedDefect, symptom: Symptom) -> set[Cause]:
    causes = {saved.cause_of(symptom)}
    if saved.cause is None:  # then anything that is wrong with the saved blob may be the cause
        causes.update(cause.as_one_check for cause in causes_in(saved.example.case))
    return causes


def _depends_on_memory(defect: Defect) -> bool:
    """Whether it depends on what happens to lie beside the blob, which differs from one run to the next."""
    return not defect.is_repeatable or (bool(defect.symptom.earlier) and defect.cause != EARLIER_BLOB)
