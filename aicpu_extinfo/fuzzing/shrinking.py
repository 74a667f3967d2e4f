"""From a symptom in a long run to a small case that shows it in a fresh process, and to the cause of that symptom.

Hypothesis cannot do this for us. It shrinks within a strategy, where a blob keeps all of its producer's records.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import takewhile

from .causes import ABSENCES, Cause, causes_in, reason_to_refuse
from .defects import Defect, likely_cause
from .examples import Example
from .smaller import smaller_examples
from .symptoms import Symptom
from .targets import Target

MAX_SHRINK_RUNS = 150
_COST_OF_A_TIMEOUT = 30  # runs


class Reducer:
    """For one defect. `best` is the smallest form so far, so that an interrupted run loses nothing.

    The work ends as soon as `may_stop` says so of the best form.
    """

    def __init__(self, target: Target, found: Defect, may_stop: Callable[[Defect], bool]) -> None:
        self.best, self._target, self._may_stop = found, target, may_stop
        self._tried: set[Hashable] = set()
        self._budget = MAX_SHRINK_RUNS
        self._is_cause_settled = False

    def reduce(self, alone: list[Symptom], earlier: tuple[Example, ...]) -> None:
        """`alone` are the example's symptoms in a fresh process, and `earlier` is what its first process had seen."""
        found = self.best
        if not self._adopts(alone, found.example) and not self._repeats_after(earlier):
            self.best = found._replace(is_repeatable=False)
            return
        # A smaller blob that breaks a new rule could bring out another defect that looks the same. So at first no new
        # rule may be broken, and what is still wrong with the blob at the end is the cause.
        self._shrink(_breaks_no_new_rule)
        self._is_cause_settled = True
        # Only now can the records that every blob has be taken away. But a parser may rightly reject what is left.
        if self.best.symptom.kind != "rejected" and not self.best.symptom.is_exception:
            self._shrink(_differs_only_in_absences)

    def _repeats_after(self, earlier: tuple[Example, ...]) -> bool:
        """Whether the symptom shows again after the `earlier` examples. If so, as few of them as possible are kept."""
        if not earlier:
            return False
        example = self.best.example
        self._adopts([self.best.symptom._replace(earlier=earlier)], example)  # so that `may_stop` sees the right cause
        if not self._may_stop(self.best) and not self._tries(example, earlier):
            return False
        while any(self._tries(example, half) for half in _halves(self.best.symptom.earlier)):
            pass
        return True

    def _shrink(self, is_allowed: Callable[[set[Cause], set[Cause]], bool]) -> None:
        """`is_allowed` is given what is wrong with the best example, and what is wrong with a smaller one."""

        def works(smaller: Example) -> bool:
            best = self.best.example
            return (
                reason_to_refuse(smaller) == reason_to_refuse(best)
                and is_allowed(set(causes_in(best.case)), set(causes_in(smaller.case)))
                and self._tries(smaller, self.best.symptom.earlier)
            )

        while any(map(works, takewhile(self._may_go_on, smaller_examples(self.best.example)))):
            pass

    def _may_go_on(self, _: object) -> bool:
        return self._budget > 0 and not self._may_stop(self.best)

    def _tries(self, example: Example, earlier: tuple[Example, ...]) -> bool:
        if (example, earlier) in self._tried or not self._may_go_on(example):
            return False
        self._tried.add((example, earlier))
        symptoms = self._target.repeat(example, earlier)
        self._budget -= _COST_OF_A_TIMEOUT if any(each.kind == "timeout" for each in symptoms) else 1
        return self._adopts(symptoms, example)

    def _adopts(self, symptoms: list[Symptom], example: Example) -> bool:
        """Whether ours is among the symptoms of a fresh process. If so, this example is the best from now on."""
        for symptom in symptoms:
            if symptom.key == self.best.symptom.key:
                cause = self.best.cause if self._is_cause_settled else likely_cause(symptom, example.case)
                self.best = Defect(symptom, example._replace(update=symptom.update), cause)
                return True
        return False


def _halves(examples: tuple[Example, ...]) -> list[tuple[Example, ...]]:
    """The later half comes first, because a parser most often keeps something of the last blob."""
    middle = len(examples) // 2
    return [examples[middle:], examples[:middle]] if middle else []


def _breaks_no_new_rule(before: set[Cause], after: set[Cause]) -> bool:
    return after <= before


def _differs_only_in_absences(before: set[Cause], after: set[Cause]) -> bool:
    return all(cause.rule in ABSENCES for cause in before ^ after)
