"""The fuzzing loop: sweep the boundaries, then sample, and shrink the first example of each symptom."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from ..blob import Blob
from ..layout.record import WRAPPING_LENGTH
from ..phrases import count as count_of
from ..rules.validator import validate
from ..strategies import Case
from .examples import samples
from .processes import on_threads
from .shrinking import smaller_forms
from .sweep import Example, sweep
from .symptoms import Symptom
from .targets import Target

DEFAULT_EXAMPLES = 200
MAX_SHRINK_RUNS = 150
MAX_SHRINK_TIMEOUTS = 5  # each is slow
MAX_TIMEOUTS_IN_A_ROW = 8


class Defect(NamedTuple):
    """A symptom, and the smallest case found that shows it."""

    symptom: Symptom
    case: Case
    found_with: str = ""  # what the sweep had varied


def hunt(
    target: Target,
    count: int | None = DEFAULT_EXAMPLES,
    seed: int = 0,
    on_case: Callable[[Case], object] | None = None,
    *,
    seconds: float | None = None,
    jobs: int = 1,
    on_note: Callable[[str], object] | None = None,
) -> Iterator[Defect]:
    """Each distinct defect, shrunk, as soon as it is found. The same seed gives the same run.

    It runs the whole sweep, and then `count` sampled examples, or stops after `seconds`. If it is interrupted while it
    shrinks, it still yields the smallest form so far, and then raises.
    """
    deadline = None if seconds is None else time.monotonic() + seconds
    examples = chain(sweep(), islice(samples(seed), count))
    try:
        yield from _Hunt(target, deadline, on_case, on_note).run(map(target.adapt, examples), jobs)
    finally:
        target.close()


class _Hunt:
    def __init__(
        self,
        target: Target,
        deadline: float | None,
        on_case: Callable[[Case], object] | None,
        on_note: Callable[[str], object] | None,
    ) -> None:
        self._target, self._deadline = target, deadline
        self._on_case, self._note = on_case, on_note or (lambda text: None)
        self._known: set[tuple[str, ...]] = set()
        self._shown_by_any_blob: set[str] = set()  # kinds of symptom that even the first, plain example has
        self._hangs: set[object] = set()
        self._skipped = 0

    @property
    def _is_late(self) -> bool:
        return self._deadline is not None and time.monotonic() > self._deadline

    def run(self, examples: Iterable[Example], jobs: int) -> Iterator[Defect]:
        timeouts_in_a_row = 0
        for number, example, symptoms in on_threads(self._probe, self._worth_running(examples), jobs):
            if self._on_case:
                self._on_case(example.case)
            for symptom in symptoms:
                if new := self._if_new(symptom, example):
                    yield from self._shrunk(new, symptom, example)
            if number == 0:
                self._shown_by_any_blob = {each.kind for each in symptoms if each.kind in ("rejected", "timeout")}
            hung = any(each.kind == "timeout" for each in symptoms)
            if hung:
                self._hangs.add(_likeness(example.case))
            timeouts_in_a_row = timeouts_in_a_row + 1 if hung else 0
            if timeouts_in_a_row == MAX_TIMEOUTS_IN_A_ROW:
                self._note(f"stopped early: {timeouts_in_a_row} examples in a row got no answer")
                break
        if self._skipped:
            self._note(
                f"skipped {count_of(self._skipped, 'example')} like one that hung, since each would wait as long"
            )

    def _worth_running(self, examples: Iterable[Example]) -> Iterator[tuple[int, Example]]:
        for number, example in enumerate(examples):
            if self._is_late:
                return
            if self._hangs and _likeness(example.case) in self._hangs:
                self._skipped += 1
            else:
                yield number, example

    def _probe(self, numbered: tuple[int, Example]) -> tuple[int, Example, list[Symptom]]:
        number, example = numbered
        return number, example, self._target.probe(example, is_fresh=number == 0)

    def _if_new(self, symptom: Symptom, example: Example) -> Symptom | None:
        if symptom.kind in self._shown_by_any_blob:
            return None
        if symptom.kind == "rejected":
            # A rejection names no cause. The record that was varied is the best guess, and a sample has none.
            if example.record is None and any(key[0] == "rejected" for key in self._known):
                return None
            symptom = symptom._replace(place=example.record or "")
        if symptom.key in self._known:
            return None
        self._known.add(symptom.key)
        return symptom

    def _shrunk(self, reported: Symptom, symptom: Symptom, example: Example) -> Iterator[Defect]:
        case = example.case
        try:
            for case, latest in self._shrink(symptom, example):  # noqa: B007
                reported = latest._replace(place=reported.place)
        finally:
            yield Defect(reported, case, ": ".join(filter(None, (example.record, example.change))))

    def _shrink(self, symptom: Symptom, example: Example) -> Iterator[tuple[Case, Symptom]]:
        tried: set[Case] = set()
        timeouts = 0
        forms = smaller_forms(example.case)
        while (form := next(forms, None)) and len(tried) < MAX_SHRINK_RUNS and timeouts < MAX_SHRINK_TIMEOUTS:
            if self._is_late:
                return
            if form in tried or not self._target.might_show(symptom, form) or _drifts(symptom, example.case, form):
                continue
            tried.add(form)
            # UBSan reports each place once for a process, so only a fresh one can show it again.
            symptoms = self._target.probe(Example(form, change="shrunk"), is_fresh=symptom.kind == "sanitizer")
            timeouts += any(each.kind == "timeout" for each in symptoms)
            if same := next((each for each in symptoms if each.key == symptom.key), None):
                yield form, same
                forms = smaller_forms(form)


def _drifts(symptom: Symptom, original: Case, form: Case) -> bool:
    """A blob with a new oddity may be rejected for that instead, which would blame the wrong thing."""
    if symptom.kind != "rejected":
        return False
    before, after = ({finding.rule for finding in validate(case.data, op=case.op)} for case in (original, form))
    return not after <= before


def _likeness(case: Case) -> object:
    """Examples that are alike in this would probably all hang."""
    blob = Blob(case.data)
    if blob.overrun and blob.overrun[1] == WRAPPING_LENGTH:
        return "wraps"
    findings = validate(blob, op=case.op)
    return (findings[0].rule, findings[0].message.split()[0]) if findings else case
