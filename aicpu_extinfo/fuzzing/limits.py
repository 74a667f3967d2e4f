"""The numbers that bound a run. They are here so that a command can read its flags without loading Hypothesis."""

import math
from typing import Any

from ..arguments import read_number, within
from ..errors import BadValueError

DEFAULT_EXAMPLES = 200
DEFAULT_TIMEOUT = 2.0
_SHORTEST_TIMEOUT, _LONGEST_TIMEOUT = 0.01, 3600
_MOST_JOBS = 256


def read_duration(value: Any) -> float:
    """How many seconds a run may take. `inf` means that it runs until it is interrupted."""
    try:
        seconds = float(value)
    except (TypeError, ValueError):
        seconds = math.nan
    if math.isnan(seconds) or seconds <= 0:
        raise BadValueError(f"expected a number of seconds above 0, found {value!r:.60}")
    return seconds


def read_timeout(value: object) -> float:
    """How many seconds a parser may take for one blob."""
    seconds = read_duration(value)
    if not _SHORTEST_TIMEOUT <= seconds <= _LONGEST_TIMEOUT:
        raise BadValueError(f"expected {_SHORTEST_TIMEOUT} to {_LONGEST_TIMEOUT} seconds, found {seconds:g}")
    return seconds


def read_jobs(value: object) -> int:
    return within(read_number(value), range(1, _MOST_JOBS + 1))
