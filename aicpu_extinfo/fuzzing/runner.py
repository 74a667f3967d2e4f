"""The fuzzing loop: sweep the boundaries, then sample, and reduce the first example of each defect."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import closing
from itertools import chain, islice

from ..blob import Blob
from ..layout.record import WRAPPING_LENGTH
from ..phrases import count as count_of
from ..strategies import Case
from .causes import causes_in, reason_to_refuse
from .defects import Defect, possible_causes
from .examples import Example
from .failures import Symptom
from .processes import on_threads
from .samples import samples
from .shrinking import Reducer
from .sweep import sweep
from .targets import Target

DEFAULT_EXAMPLES = 200
MAX_TIMEOUTS_IN_A_ROW = 8
MAX_ENDED_UPDATES = 4  # of one likeness; a sanitizer takes as long for a report as a harness for 500 examples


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
    deadline, functions = math.inf if seconds is None else time.monotonic() + seconds, target.update_functions()
    campaign = _Campaign(target, list(sweep(functions)), deadline)
    examples = campaign.worth_running(islice(samples(seed, functions), count))
    with closing(target), closing(on_threads(campaign.probe, examples, jobs, target.close)) as results:
        for number, example, symptoms in results:
            if on_case:
                on_case(example.case)
            yield from campaign.new_defects(number, example, symptoms)
            if campaign.is_stuck:
                break
    if on_note:
        for note in campaign.notes():
            on_note(note)


class _Campaign:
    """What a run has seen so far."""

    def __init__(self, target: Target, swept: list[Example], deadline: float) -> None:
        self._target, self._sweep, self._deadline = target, swept, deadline
        self._ends_at_once = False  # on the plain blob
        self._reached = self._skipped = self._timeouts_in_a_row = 0
        self._everywhere: set[Hashable] = set()  # the symptoms of the first, plain example, which no oddity causes
        self._tried: set[Hashable] = set()
        self._reported: set[Hashable] = set()
        self._hangs: set[Hashable] = set()
        self._ended_updates: Counter[Hashable] = Counter()

    @property
    def is_stuck(self) -> bool:
        return self._ends_at_once or self._timeouts_in_a_row >= MAX_TIMEOUTS_IN_A_ROW

    def worth_running(self, sampled: Iterator[Example]) -> Iterator[tuple[int, Example]]:
        for number, example in enumerate(map(self._target.adapt, chain(self._sweep, sampled))):
            if number and time.monotonic() > self._deadline:
                return
            self._reached += 1
            would_hang = self._hangs and _likeness(example.case) in self._hangs
            if would_hang or (
                self._ended_updates and self._ended_updates[_likeness_of_update(example)] >= MAX_ENDED_UPDATES
            ):
                self._skipped += 1
            else:
                yield number, example

    def probe(self, numbered: tuple[int, Example]) -> tuple[int, Example, list[Symptom]]:
        number, example = numbered
        # A process reports its leaks when it ends, and the first one ends at once.
        return number, example, self._target.probe(example) if number else self._target.repeat(example)

    def new_defects(self, number: int, example: Example, symptoms: list[Symptom]) -> Iterator[Defect]:
        for symptom in symptoms:
            yield from self._if_new(symptom, example)
        if number == 0:
            self._everywhere = {each.key for each in symptoms}
            self._ends_at_once = any(each.has_ended and each.kind != "timeout" for each in symptoms)
        hung = [each for each in symptoms if each.kind == "timeout"]
        self._timeouts_in_a_row = self._timeouts_in_a_row + 1 if hung else 0
        if any(each.update and each.is_fatal and each.has_ended for each in symptoms):
            self._ended_updates[_likeness_of_update(example)] += 1
        elif hung:
            self._hangs.add(_likeness(example.case))

    def _if_new(self, symptom: Symptom, example: Example) -> Iterator[Defect]:
        """Only a shrunk case shows its cause. So each symptom is shrunk once for each thing that might cause it."""
        if symptom.key in self._everywhere:
            return
        alone = symptom._replace(earlier=())
        suspect, *_ = possible_causes(alone, example.case)
        attempt = symptom.key, (suspect.rule, example.record) if symptom.is_vague else suspect
        if attempt in self._tried or (symptom.key, suspect) in self._reported:
            return
        found_with = ": ".join(filter(None, (example.record, example.change)))
        record = symptom.update.record.KIND if symptom.update else symptom.record or example.record
        found = Defect(alone, example.case, found_with, suspect, example.tier, record or "")
        reducer = Reducer(self._target, found, self._deadline, self._is_reported)
        try:
            reducer.reduce(example, symptom.earlier)
        finally:
            defect = reducer.best
            if not defect.symptom.earlier:  # otherwise a later blob may show the same by itself
                self._tried.add(attempt)
            if not self._is_reported(defect):
                self._reported.add(defect.identity)
                yield defect
        if defect.symptom.earlier:  # it must not hide what this example does by itself
            for other in reducer.symptoms_alone:
                yield from self._if_new(other, example)

    def _is_reported(self, defect: Defect) -> bool:
        return defect.identity in self._reported

    def notes(self) -> Iterator[str]:
        if self._ends_at_once:
            yield "stopped early: the parser crashes on a plain, valid blob, so fix that first"
        elif self.is_stuck:
            yield f"stopped early: {MAX_TIMEOUTS_IN_A_ROW} examples in a row got no answer"
        elif self._reached < len(self._sweep):
            yield f"the time limit cut the sweep short, after {self._reached} of its {len(self._sweep)} examples"
        if self._skipped:
            yield f"skipped {count_of(self._skipped, 'example')} like others that hung or crashed, to save time"


def _likeness(case: Case) -> Hashable:
    """Examples that are alike in this would probably all hang."""
    overrun = Blob(case.data).overrun
    if overrun and overrun[1] == WRAPPING_LENGTH:
        return "wraps"
    return next(iter(causes_in(case)), case)


def _likeness_of_update(example: Example) -> Hashable:
    update = example.update
    return update and (update.side, reason_to_refuse(example) or len(update.dims))
