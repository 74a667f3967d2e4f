"""A seeded, varied stream of examples."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count, product
from random import Random

import hypothesis
from hypothesis import strategies as st

from ..layout.record import RECORD_TYPES
from ..meaning.producers import PRODUCERS
from ..strategies import FAULTS, Case, faulty_blobs, sound_blobs
from ..tensor import MAX_RANK, SIDES
from .examples import SET_SESSION_ID, Example, Update, tensor_count
from .variations import variations

_BATCH = 90  # valid cases, and as many that break a rule, so that a default run sees a whole batch


def samples(seed: int, functions: Sequence[str] = ()) -> Iterator[Example]:
    """Endless. If there are update `functions`, each drawn case gets an update, and so does one variation in five."""
    chance = Random(seed)
    for batch in count():
        for example in _batch(chance, f"{seed} {batch}"):
            has_update = functions and (not example.record or chance.random() < 0.2)
            update = _random_update(chance, example.case, functions) if has_update else None
            yield example._replace(update=update, tier="random")


def _batch(chance: Random, seed: str) -> Iterator[Example]:
    """A batch has every producer and breaks every rule, because chance alone would miss some.

    Drawing a case takes a millisecond, which is longer than a harness needs for ten. So after the drawn cases come the
    sweep's variations of the valid ones, which cost almost nothing.
    """
    cases = [case for name in PRODUCERS for case in _draw(sound_blobs(name), _BATCH // len(PRODUCERS), seed)]
    cases += [case for rule in FAULTS for case in _draw(faulty_blobs(rule), _BATCH // len(FAULTS), seed + rule)]
    chance.shuffle(cases)  # so that a short run is as varied as a long one
    yield from (Example(case, None, f"a random blob ({case.rule or 'valid'})") for case in cases)
    for case, declared in product(cases, RECORD_TYPES.values()):
        if not case.rule:
            yield from variations(case, declared)


def _random_update(chance: Random, case: Case, functions: Sequence[str]) -> Update:
    """A number of 5 bits is as likely as one of 60. Every rank up to 9 is as likely too."""
    if chance.choice(functions) == SET_SESSION_ID:
        return Update(None, chance.getrandbits(chance.randint(1, 64)))
    side = chance.choice(SIDES)
    dims = (chance.getrandbits(chance.randint(1, 63)) for _ in range(chance.randint(0, MAX_RANK + 1)))
    return Update(side, chance.randint(0, tensor_count(case, side)), tuple(dims))


def _draw(strategy: st.SearchStrategy[Case], wanted: int, seed: str) -> list[Case]:
    cases: list[Case] = []

    @hypothesis.seed(seed)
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
