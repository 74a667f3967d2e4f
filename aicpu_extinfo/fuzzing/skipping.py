"""Saving the time that a broken parser would cost: which examples to skip, and when to stop."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

from .causes import causes_in, reason_to_refuse
from .examples import Example, Update
from .plain import FIRST
from .symptoms import Symptom

_MOST_HANGS_IN_A_ROW = 8
_MOST_CRASHES = 4  # in updates that are alike; a sanitizer's report takes as long as 100 examples


class Skipper:
    """Learns from each example's symptoms."""

    def __init__(self) -> None:
        self.reason_to_stop = ""
        self._hopeless: set[Hashable] = set()  # by likeness, as are the crashes
        self._crashes: Counter[Hashable] = Counter()
        self._hangs_in_a_row = 0

    def skips(self, example: Example) -> bool:
        """Whether the example is like one that hung, or like several whose update crashed."""
        if not self._hopeless:
            return False
        return any(_likeness(example, update) in self._hopeless for update in {None, example.update})

    def learn(self, example: Example, symptoms: list[Symptom]) -> None:
        endings = [each for each in symptoms if each.has_ended and each.is_fatal]
        if not endings:
            self._hangs_in_a_row = 0
            return
        ending = endings[-1]  # any before it are reports of UBSan, after which the parser went on
        if ending.kind == "timeout":
            self._learn_of_hang(example, ending)
        else:
            self._learn_of_crash(example, ending)
        if example is FIRST:
            self.reason_to_stop = "the parser crashes or hangs on a plain, valid blob"

    def _learn_of_hang(self, example: Example, hang: Symptom) -> None:
        self._hopeless.add(_likeness(example, hang.update))
        self._hangs_in_a_row += 1
        if self._hangs_in_a_row == _MOST_HANGS_IN_A_ROW:
            self.reason_to_stop = f"{_MOST_HANGS_IN_A_ROW} examples in a row got no answer"

    def _learn_of_crash(self, example: Example, crash: Symptom) -> None:
        self._hangs_in_a_row = 0
        if crash.update:
            likeness = _likeness(example, crash.update)
            self._crashes[likeness] += 1
            if self._crashes[likeness] == _MOST_CRASHES:
                self._hopeless.add(likeness)


def _likeness(example: Example, update: Update | None) -> Hashable:
    """Examples that are alike in this would probably all fail in their `update` or, without one, in their parse."""
    if update:
        return update.side, reason_to_refuse(example) or len(update.dims)
    causes = causes_in(example.case)
    return causes[0] if causes else example.case
