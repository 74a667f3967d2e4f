"""A seeded, varied stream of cases."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import count

import hypothesis
from hypothesis import strategies as st

from ..blob import Blob
from ..layout import HEADER_CODEC, RECORD_TYPES, WRAPPING_LENGTH
from ..producers import PRODUCERS
from ..records import KINDS, OpName
from ..rules.framing import payload_overrun
from ..strategies import FAULTS, Case, faulty_blobs, sound_blobs
from ..validation import validate

_BATCH = 90  # sound cases, and as many faulty ones: with the overruns, a default run sees a whole batch


def examples(seed: int) -> Iterator[Case]:
    """Endless, and in batches that each hold every producer and every fault, since chance alone would miss some."""
    sound = [sound_blobs(producer) for producer in PRODUCERS]
    faulty = [faulty_blobs(rule) for rule in FAULTS]
    for batch in count():
        drawn = [_draw(strategy, _BATCH // len(sound), (seed, batch)) for strategy in sound]
        drawn += [_draw(strategy, _BATCH // len(faulty), (seed, batch, at)) for at, strategy in enumerate(faulty)]
        drawn.append(list(_overruns(drawn[batch % len(sound)][-1])))
        # Spread each kind evenly, so that a short run is as varied as a long one.
        ranked = [((at + 0.5) / len(cases), case) for cases in drawn for at, case in enumerate(reversed(cases))]
        yield from (case for _, case in sorted(ranked, key=lambda pair: pair[0]))


def _overruns(sound: Case) -> Iterator[Case]:
    """A parser reads each type in its own branch, so each is cut off in turn. A skipped one gets a wrapping length."""
    headers = [(declared.TYPE, declared.UNIT) for declared in RECORD_TYPES.values()]
    for header in (*headers, (OpName.TYPE, WRAPPING_LENGTH)):
        yield sound._replace(data=sound.data + HEADER_CODEC.pack(*header), rule=payload_overrun.name)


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
    """How many cases held each record type, and broke each rule."""

    def __init__(self) -> None:
        self.examples = 0
        self.records = Counter(dict.fromkeys(KINDS.names.values(), 0))
        self.rules = Counter(dict.fromkeys(FAULTS, 0))

    def add(self, case: Case) -> None:
        blob = Blob(case.data)
        self.examples += 1
        self.records.update({KINDS.names.get(record.type, "unknown") for record in blob.records})
        self.rules.update({finding.rule for finding in validate(blob, op=case.op)})
