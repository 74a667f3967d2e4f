"""Running saved findings again: to see whether they are fixed, or to accept them as known."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from .causes import ABSENCES, EARLIER_BLOB
from .defects import Defect, possible_causes
from .failures import Symptom
from .saving import SavedFinding
from .sweep import Example
from .targets import Target


def replay(target: Target, saved: SavedFinding) -> list[Defect]:
    """All that goes wrong with a saved finding's blob now, in a fresh process."""
    symptoms = target.repeat(Example(saved.case, change="saved"), saved.earlier)
    return [_as_defect(symptom, saved) for symptom in {each.key: each for each in symptoms}.values()]


def _is_as_saved(symptom: Symptom, saved: SavedFinding) -> bool:
    return symptom.signature[: len(saved.signature)] == saved.signature


def _as_defect(symptom: Symptom, saved: SavedFinding) -> Defect:
    if saved.cause is not None and _is_as_saved(symptom, saved):
        return Defect(symptom, saved.case, cause=saved.cause)
    # Shrinking has taken records away, so that they are missing says nothing.
    cause = min(possible_causes(symptom, saved.case), key=lambda each: each.rule in ABSENCES)
    return Defect(symptom, saved.case, cause=cause)


class Known:
    """Saved findings that are accepted. Each is run again, which tells the lines that its symptom has today."""

    def __init__(self, target: Target, findings: Iterable[SavedFinding]) -> None:
        self.defects: list[Defect] = []  # those that still show
        self.gone: list[SavedFinding] = []
        self._identities: set[Hashable] = set()
        self._first_wrong: dict[Hashable, set[str]] = {}  # for a value: the examples with which it was found
        self._places_of_0_2: set[Hashable] = set()  # that release saved one finding for a place, whatever the cause
        for saved in findings:
            shown = [each for each in replay(target, saved) if _is_as_saved(each.symptom, saved)]
            self.defects += shown
            if not shown:
                self.gone.append(saved)
            for defect in shown:
                self._accept(defect, saved)

    def _accept(self, defect: Defect, saved: SavedFinding) -> None:
        self._identities.add(defect.identity)
        if defect.symptom.kind == "value" and saved.found_with:
            self._first_wrong.setdefault(defect.identity, set()).add(saved.found_with)
        if saved.cause is None:
            symptom = defect.symptom
            self._identities.update((symptom.key, cause) for cause in possible_causes(symptom, saved.case))
            self._places_of_0_2.add(_place(defect))

    def __contains__(self, defect: Defect) -> bool:
        """The sweep is the same in every run, so what it finds must be known exactly.

        What only chance brings out differs from one seed to the next. It is enough that its finding or place is known.
        """
        if defect.identity in self._identities or _place(defect) in self._places_of_0_2:
            return not self._is_wrong_for_other_values(defect)
        depends_on_memory = bool(defect.symptom.earlier) and defect.cause != EARLIER_BLOB
        if not (defect.is_sampled or depends_on_memory or not defect.is_repeatable):
            return False
        return any(defect.group == each.group or _place(defect) == _place(each) for each in self.defects)

    def _is_wrong_for_other_values(self, defect: Defect) -> bool:
        """A field that was wrong only for a huge number may now be wrong for every number."""
        examples = self._first_wrong.get(defect.identity)
        return bool(examples and defect.found_with and not defect.is_sampled and defect.found_with not in examples)


def _place(defect: Defect) -> Hashable:
    """In the parser's code, or the field. A verdict has no such place, and so is told by its whole identity."""
    symptom = defect.symptom
    if symptom.is_vague or symptom.kind == "accepted":
        return defect.identity
    return symptom.kind, symptom.place, symptom.line
