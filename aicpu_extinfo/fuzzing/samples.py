"""A seeded, varied stream of examples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count

import hypothesis
from hypothesis import strategies as st

from ..blob import Blob
from ..meaning.producers import PRODUCERS
from ..records import KINDS
from ..rules.validator import Validator
from ..runtimes import CURRENT, Runtime
from ..strategies import FAULTS, Case, faulty_blobs, sound_blobs
from .sweep import Example, variations

_BATCH = 90  # valid cases, and as many that break a rule, so that a default run sees a whole batch


def samples(seed: int) -> Iterator[Example]:
    """Endless. Each batch holds every producer and every fault, since chance alone would miss some.

    Drawing a case takes a millisecond, which is longer than a harness needs for ten. So after each batch come the
    sweep's variations of its valid cases, which cost almost nothing.
    """
    valid = [sound_blobs(producer) for producer in PRODUCERS]
    invalid = [faulty_blobs(rule) for rule in FAULTS]
    for batch in count():
        drawn = [_draw(strategy, _BATCH // len(valid), (seed, batch)) for strategy in valid]
        drawn += [_draw(strategy, _BATCH // len(invalid), (seed, batch, at)) for at, strategy in enumerate(invalid)]
        cases = _spread_evenly(drawn)
        yield from map(Example, cases)
        for case in cases:
            blob = Blob(case.data)
            if case.rule is None and len(blob.slices) == 1:
                for record in blob.records:
                    yield from variations(case, record)


def _spread_evenly(kinds: list[list[Case]]) -> list[Case]:
    """So that a short run is as varied as a long one."""
    ranked = [((at + 0.5) / len(cases), case) for cases in kinds for at, case in enumerate(reversed(cases))]
    return [case for _, case in sorted(ranked, key=lambda pair: pair[0])]


def _draw(strategy: st.SearchStrategy[Case], wanted: int, seed: tuple[int, ...]) -> list[Case]:
    cases: list[Case] = []

    @hypothesis.seed(str(seed))
    @hypothesis.settings(
        max_examples=wanted,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def collect(case: Case) -> None:
        cases.append(case)

    collect()
    return cases


class Coverage:
    """How many cases held each record type, broke each rule, and are rejected by the runtimes."""

    def __init__(self, runtimes: Iterable[Runtime] = CURRENT) -> None:
        self._validator = Validator(runtimes)
        self.rejected = 0
        self.examples = 0
        self.records = Counter(dict.fromkeys(KINDS.names.values(), 0))
        self.rules = Counter(dict.fromkeys(FAULTS, 0))

    def add(self, case: Case) -> None:
        blob = Blob(case.data)
        self.examples += 1
        self.records.update({KINDS.names.get(record.type, "unknown") for record in blob.records})
        findings = self._validator.check(blob, case.op)
        self.rules.update({finding.rule for finding in findings})
        self.rejected += any(finding.severity == "error" for finding in findings)
