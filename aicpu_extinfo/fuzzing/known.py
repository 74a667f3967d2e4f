"""Saved defects that are accepted, and so do not fail a run."""

from __future__ import annotations

from collections.abc import Iterable

from .causes import EARLIER_BLOB, NO_CAUSE
from .defects import Defect
from .saved import SavedDefect, replay
from .targets import Target


class Known:
    """Saved findings that are accepted. Each is run again, which tells the lines that its symptom has today."""

    def __init__(self, target: Target, findings: Iterable[SavedDefect]) -> None:
        self._shown = {
            saved: [each for each in replay(target, saved) if saved.is_shown_by(each.symptom)] for saved in findings
        }
        self.gone = [saved for saved, defects in self._shown.items() if not defects]

    def __contains__(self, defect: Defect) -> bool:
        return any(_covers(saved, each, defect) for saved, shown in self._shown.items() for each in shown)


def _covers(saved: SavedDefect, known: Defect, found: Defect) -> bool:
    """The sweep is the same in every run, so what it finds must be known exactly.

    What only chance brings out differs from one seed to the next, and 0.2.0 saved one finding for a place, whatever the
    cause. For those, the same cause or the same place is enough.
    """
    ours, theirs = known.symptom, found.symptom
    depends_on_memory = theirs.earlier and found.cause != EARLIER_BLOB
    if found.example.tier == "random" or depends_on_memory or not found.is_repeatable or saved.cause is None:
        is_same_place = ours.key[:2] == theirs.key[:2] and ours.line == theirs.line  # the kind and the place
        return is_same_place or known.cause == found.cause != NO_CAUSE
    # A field that was wrong only for a huge number may now be wrong for a number that the sweep tries earlier.
    return known.identity == found.identity and (not saved.is_first or saved.mismatch == theirs.mismatch)
