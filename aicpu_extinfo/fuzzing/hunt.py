"""The fuzzing loop: run cases, and shrink the first of each symptom."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from ..strategies import Case
from .examples import examples
from .shrinking import smaller_forms
from .targets import Symptom, Target

DEFAULT_EXAMPLES = 200
MAX_SHRINK_RUNS = 150
MAX_TIMEOUTS = 5  # each is slow, so this many end a shrink, and as many again end the hunt


class Defect(NamedTuple):
    symptom: Symptom
    case: Case


def hunt(
    target: Target, count: int = DEFAULT_EXAMPLES, seed: int = 0, on_case: Callable[[Case], object] | None = None
) -> Iterator[Defect]:
    """Each distinct defect, shrunk, as soon as it is found. The same seed gives the same run.

    Interrupted while it shrinks, it still yields the smallest form so far, and then raises.
    """
    known: set[Symptom] = set()
    timeouts = 0
    for case in islice(examples(seed), count):
        symptom = target.probe(case)
        if on_case:
            on_case(case)
        if symptom and symptom not in known:
            known.add(symptom)
            try:
                for smaller in _shrink(target, symptom, case):
                    case = smaller
            finally:
                yield Defect(symptom, case)
        timeouts += bool(symptom and symptom.kind == "timeout")
        if timeouts == MAX_TIMEOUTS:
            return


def _shrink(target: Target, symptom: Symptom, case: Case) -> Iterator[Case]:
    tried: set[Case] = set()
    timeouts = 0
    forms = smaller_forms(case)
    while (form := next(forms, None)) and len(tried) < MAX_SHRINK_RUNS and timeouts < MAX_TIMEOUTS:
        if form not in tried and target.might_show(symptom, form):
            tried.add(form)
            result = target.probe(form)
            timeouts += bool(result and result.kind == "timeout")
            if result == symptom:
                yield form
                forms = smaller_forms(form)
