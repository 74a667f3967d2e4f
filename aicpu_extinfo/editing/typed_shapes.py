"""Shapes and ranges as people type them."""

import re

from ..arguments import within
from ..errors import BadValueError
from ..tensor import DIMS, END, Shape

_WHOLE = r"[+-]?\d{1,20}"


def _items(text: str, separators: str) -> list[str]:
    """The items of a list that may stand in brackets, and may end in a comma as a Python tuple does."""
    if enclosed := re.fullmatch(r"(?s)\[(.*)\]|\((.*)\)|（(.*)）", text.strip()):
        text = enclosed[enclosed.lastindex or 0]
        if not text.strip():
            return []
    return re.split(rf"\s*[{separators}]\s*|\s+", text.strip().removesuffix(",").strip())


def read_shape(value: object) -> Shape:
    """A shape from text, or from a list of numbers."""
    text = str(value)
    dims = _items(text, ",，xX×*")
    if not all(re.fullmatch(_WHOLE, dim) for dim in dims):
        raise BadValueError(f"expected dims such as 4,8 or 4x8 or [-1, 8], or [] for a scalar, found {text!r:.60}")
    return tuple(within(int(dim), range(END + 1, DIMS.stop)) for dim in dims)


def read_ranges(value: object) -> list[tuple[int, int]]:
    """Ranges from text, or from a list of pairs."""
    if isinstance(value, list):
        value = ",".join(":".join(map(str, pair)) if isinstance(pair, list) else str(pair) for pair in value)
    text = str(value)
    ranges = []
    for item in _items(text, ",，"):
        match = re.fullmatch(rf"({_WHOLE})[:~]({_WHOLE})", item)
        if not match or not (int(match[1]) <= int(match[2]) >= 0 or int(match[2]) == -1):
            raise BadValueError(f"expected MIN:MAX for each dim, as in 1:16,8:8 (-1: no maximum), found {item!r:.60}")
        ranges.append((int(match[1]), int(match[2])))
    return ranges
