"""The fuzzing loop: sweep the boundaries, then sample, and reduce the first example of each defect."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import closing
from itertools import chain, islice

from ..arguments import read_index
from ..phrases import count as count_of
from ..strategies import Case
from .causes import NO_CAUSE
from .defects import Defect, likely_cause
from .examples import Example
from .limits import DEFAULT_EXAMPLES, read_duration, read_jobs
from .plain import FIRST
from .processes import on_threads
from .samples import samples
from .shrinking import Reducer
from .skipping import Skipper
from .sweep import sweep
from .symptoms import Symptom
from .targets import Target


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
                yield from campaign.shrink_if_new(symptom, example)
            campaign.skipper.learn(example, symptoms)


class _Campaign:
    """What a run has seen so far."""

    def __init__(self, target: Target, deadline: float, on_note: Callable[[str], object] | None) -> None:
        self.skipper = Skipper()
        self._target, self._deadline, self._note = target, deadline, on_note or (lambda note: None)
        self._attempts: set[Hashable] = set()
        self._reported: set[Hashable] = set()  # by identity

    def worth_running(self, swept: list[Example], sampled: Iterator[Example]) -> Iterator[Example]:
        skipped = 0
        for number, example in enumerate(chain(swept, sampled)):
            if self.skipper.reason_to_stop:
                self._note(f"stopped early: {self.skipper.reason_to_stop}")
                break
            if number and self._is_time_over():
                if number < len(swept):
                    self._note(f"the time limit cut the sweep short, after {number} of its {len(swept)} examples")
                break
            if self.skipper.skips(example):
                skipped += 1
            else:
                yield example
        if skipped:
            self._note(f"to save time, skipped {count_of(skipped, 'example')} like others that hung or crashed")

    def probe(self, example: Example) -> tuple[Example, list[Symptom]]:
        if example is FIRST:  # a process reports its leaks only when it ends, so this example gets one of its own
            return example, self._target.repeat(example)
        return example, self._target.probe(example)

    def shrink_if_new(self, symptom: Symptom, example: Example) -> Iterator[Defect]:
        """Only a shrunk case shows its cause. So each symptom is shrunk once for each thing that might cause it."""
        without_history = symptom._replace(earlier=())
        suspected = Defect(without_history, example, likely_cause(without_history, example.case))
        if not self._is_worth_shrinking(suspected):
            return
        reducer = Reducer(self._target, suspected, self._may_stop)
        try:
            in_new_process = self._target.repeat(example)
            reducer.reduce(in_new_process, symptom.earlier)
        finally:  # after Ctrl-C too
            defect = reducer.best
            if not defect.symptom.earlier:  # otherwise a later blob may show the same by itself
                self._attempts.add(_attempt(suspected))
            if defect.identity not in self._reported:
                self._reported.add(defect.identity)
                yield defect
        if defect.symptom.earlier:  # a crash that earlier blobs led to must not hide what this blob does by itself
            for other in in_new_process:
                yield from self.shrink_if_new(other, example)

    def _is_worth_shrinking(self, suspected: Defect) -> bool:
        if _attempt(suspected) in self._attempts or suspected.identity in self._reported:
            return False
        # If a valid blob has the symptom too, then nothing that is odd about this blob is its cause.
        return suspected._replace(cause=NO_CAUSE).identity not in self._reported

    def _may_stop(self, defect: Defect) -> bool:
        return defect.identity in self._reported or self._is_time_over()

    def _is_time_over(self) -> bool:
        return time.monotonic() > self._deadline


def _attempt(suspected: Defect) -> Hashable:
    """The same for defects that would probably shrink to the same example."""
    if suspected.symptom.is_vague:  # its cause names all the records of the blob, which are seldom the same twice
        return suspected.symptom.key, suspected.cause.rule, suspected.example.record
    return suspected.identity
