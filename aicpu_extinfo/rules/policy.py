"""What a team allows to run on AICPU."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Policy(NamedTuple):
    """What one model may run on AICPU. What is None is not checked."""

    allow: Sequence[str] | None = None  # op types, or globs
    deny: Sequence[str] = ()
    shape_types: Sequence[int] | None = None
    max_ops: int | None = None
    baseline: Mapping[str, int] | None = None  # how many ops of each signature the model may have
