"""Shapes and ranges as people type them."""

import re
from collections.abc import Iterable

from ..arguments import list_items, whole, within
from ..errors import BadValueError
from ..tensor import DIMS, END, Shape

_WHOLE = r"[+-]?\d{1,20}"


def read_shape(value: object) -> Shape:
    """A shape from text, or from a list of numbers."""
    text = str(value)
    if isinstance(value, Iterable) and not isinstance(value, str | list):  # a tuple or an array, of any integers
        text = str(list(map(whole, value)))
    dims = list_items(text, ",，xX×*")
    if not all(re.fullmatch(_WHOLE, dim) for dim in dims):
        raise BadValueError(f"expected dims such as 4,8 or 4x8 or [-1, 8], or [] for a scalar, found {text!r:.60}")
    return tuple(within(int(dim), range(END + 1, DIMS.stop)) for dim in dims)


def read_ranges(value: object) -> list[tuple[int, int]]:
    """Ranges from text, or from a list of pairs."""
    if isinstance(value, list | tuple):
        value = ",".join(map(_range_text, value))
    text = str(value)
    ranges = []
    for item in list_items(text, ",，"):
        match = re.fullmatch(rf"({_WHOLE})[:~]({_WHOLE})", item)
        if not match or not (int(match[1]) <= int(match[2]) >= 0 or int(match[2]) == -1):
            raise BadValueError(f"expected MIN:MAX for each dim, as in 1:16,8:8 (-1: no maximum), found {item!r:.60}")
        ranges.append((int(match[1]), int(match[2])))
    return ranges


def _range_text(pair: object) -> str:
    if isinstance(pair, list | tuple):
        return ":".join(map(str, pair))
    return str(pair)
