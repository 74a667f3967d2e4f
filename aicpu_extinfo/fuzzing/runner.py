"""The fuzzing loop: sweep the boundaries, then sample, and reduce the first example of each defect."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import closing
from itertools import chain, islice

from ..arguments import read_index
from ..phrases import count as count_of
from ..strategies import Case
from .causes import NO_CAUSE, causes_in, reason_to_refuse
from .defects import Defect, likely_cause
from .examples import Example, Update
from .limits import DEFAULT_EXAMPLES, read_duration, read_jobs
from .processes import on_threads
from .samples import samples
from .shrinking import Reducer
from .sweep import FIRST, sweep
from .symptoms import Symptom
from .targets import Target

MAX_HANGS_IN_A_ROW = 8
# A sanitizer's report takes as long as 100 examples. So updates that are alike are skipped after this many crashes.
_MAX_STRIKES = 4


def hunt(
    target: Target,
    count: int | None = DEFAULT_EXAMPLES,
    seed: int = 0,
    on_case: Callable[[Case], object] | None = None,
    *,
    seconds: float | None = None,
    jobs: int = 1,
    on_note: Callable[[str], object] | None = None,
) -> Generator[Defect, None, None]:
    """Each distinct defect, shrunk, as soon as it is found. The same seed gives the same run.

    It runs the whole sweep, and then `count` sampled examples, or stops after `seconds`. If it is interrupted while it
    shrinks, it still yields the smallest form so far, and then raises. `on_note` is told what the run left out.
    """
    count = None if count is None else read_index(count)
    deadline = math.inf if seconds is None else time.monotonic() + read_duration(seconds)
    campaign = _Campaign(target, deadline, on_note)
    functions = target.update_functions()
    examples = campaign.worth_running(list(sweep(functions)), islice(samples(seed, functions), count))
    with closing(target), closing(on_threads(campaign.probe, examples, read_jobs(jobs), target.close)) as results:
        for example, symptoms in results:
            if on_case:
                on_case(example.case)
            for symptom in symptoms:
                yield from campaign.if_new(symptom, example)
            campaign.remember(example, symptoms)


class _Campaign:
    """What a run has seen so far."""

    def __init__(self, target: Target, deadline: float, on_note: Callable[[str], object] | None) -> None:
        self._target, self._deadline, self._note = target, deadline, on_note or str
        self._tried: set[Hashable] = set()
        self._reported: set[Hashable] = set()
        self._strikes: Counter[Hashable] = Counter()  # by likeness; one hang is enough
        self._hangs_in_a_row, self._why_stuck = 0, ""

    def worth_running(self, swept: list[Example], sampled: Iterator[Example]) -> Iterator[Example]:
        skipped = 0
        for number, example in enumerate(chain(swept, sampled)):
            if self._why_stuck:
                self._note(f"stopped early: {self._why_stuck}")
                break
            if number and time.monotonic() > self._deadline:
                if number < len(swept):
                    self._note(f"the time limit cut the sweep short, after {number} of its {len(swept)} examples")
                break
            if self._strikes and any(
                self._strikes[_likeness(example, each)] >= _MAX_STRIKES for each in (None, example.update)
            ):
                skipped += 1
            else:
                yield example
        if skipped:
            self._note(f"to save time, skipped {count_of(skipped, 'example')} like others that hung or crashed")

    def probe(self, example: Example) -> tuple[Example, list[Symptom]]:
        # A process reports its leaks when it ends, and the first one ends at once.
        return example, self._target.repeat(example) if example is FIRST else self._target.probe(example)

    def remember(self, example: Example, symptoms: list[Symptom]) -> None:
        endings = [each for each in symptoms if each.has_ended and each.is_fatal]
        has_hung = any(each.kind == "timeout" for each in endings)
        self._hangs_in_a_row = self._hangs_in_a_row + 1 if has_hung else 0
        if endings and (has_hung or endings[-1].update):
            self._strikes[_likeness(example, endings[-1].update)] += _MAX_STRIKES if has_hung else 1
        if example is FIRST and endings:
            self._why_stuck = "the parser crashes or hangs on a plain, valid blob"
        if self._hangs_in_a_row == MAX_HANGS_IN_A_ROW:
            self._why_stuck = f"{MAX_HANGS_IN_A_ROW} examples in a row got no answer"

    def if_new(self, symptom: Symptom, example: Example) -> Iterator[Defect]:
        """Only a shrunk case shows its cause. So each symptom is shrunk once for each thing that might cause it."""
        alone = symptom._replace(earlier=())
        suspect = likely_cause(alone, example.case)
        attempt = symptom.key, (suspect.rule, example.record) if symptom.is_vague else suspect
        # If a valid blob has the symptom too, then no oddity of this one is the cause.
        if attempt in self._tried or self._reported & {(symptom.key, suspect), (symptom.key, NO_CAUSE)}:
            return
        reducer = Reducer(self._target, Defect(alone, example, suspect), self._may_stop)
        try:
            symptoms_alone = self._target.repeat(example)
            reducer.reduce(symptoms_alone, symptom.earlier)
        finally:
            defect = reducer.best
            if not defect.symptom.earlier:  # otherwise a later blob may show the same by itself
                self._tried.add(attempt)
            if defect.identity not in self._reported:
                self._reported.add(defect.identity)
                yield defect
        if defect.symptom.earlier:  # it must not hide what this example does by itself
            for other in symptoms_alone:
                yield from self.if_new(other, example)

    def _may_stop(self, defect: Defect) -> bool:
        return defect.identity in self._reported or time.monotonic() > self._deadline


def _likeness(example: Example, update: Update | None) -> Hashable:
    """Examples that are alike in this would probably all fail, in their parse or in their `update`."""
    if update:
        return update.side, reason_to_refuse(example) or len(update.dims)
    return next(iter(causes_in(example.case)), example.case)
