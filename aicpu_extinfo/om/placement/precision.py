"""What is lost when values go from one dtype to another. A remedy that changes a dtype must say so."""

import re
from typing import NamedTuple

_INTEGER = re.compile(r"(u?)int(\d+)")


class _Float(NamedTuple):
    digits: int  # bits of the significand
    exponent: int  # bits


_FLOATS = {"bfloat16": _Float(8, 8), "float16": _Float(11, 5), "float32": _Float(24, 8), "float64": _Float(53, 11)}


def is_float(dtype: str) -> bool:
    return dtype in _FLOATS


def _integer_range(dtype: str) -> range | None:
    """The values of an integer dtype. None for any other dtype."""
    if dtype == "bool":
        return range(2)
    match = _INTEGER.fullmatch(dtype)
    if match is None:
        return None
    size = 2 ** int(match[2])
    return range(size) if match[1] else range(-size // 2, size // 2)


def is_real(dtype: str) -> bool:
    """Whether it is one of the ordinary integer and float dtypes, between which a Cast makes sense."""
    return is_float(dtype) or _integer_range(dtype) is not None


def loss(source: str, target: str) -> str | None:
    """What a cast loses, in words. None if `target` holds every value of `source`, or a dtype is not `is_real`."""
    if given := _integer_range(source):
        return _integer_loss(given, target)
    if is_float(source) and _integer_range(target):
        return f"{target} drops fractions, and each value must fit in it"
    if is_float(source) and is_float(target):
        return _float_loss(source, target)
    return None


def _integer_loss(given: range, target: str) -> str | None:
    if (held := _integer_range(target)) and (given[0] < held[0] or given[-1] > held[-1]):
        return f"each value must fit in {target}"
    if is_float(target) and given[-1] > (limit := 2 ** _FLOATS[target].digits):
        return f"{target} changes integers above {limit:,}"
    return None


def _float_loss(source: str, target: str) -> str | None:
    given, held = _FLOATS[source], _FLOATS[target]
    losses = {"less precision": held.digits < given.digits, "a smaller range": held.exponent < given.exponent}
    words = " and ".join(name for name, holds in losses.items() if holds)
    return f"{target} has {words}" if words else None


def with_loss(advice: str, source: str, target: str) -> str:
    lost = loss(source, target)
    return f"{advice} ({lost})" if lost else advice
