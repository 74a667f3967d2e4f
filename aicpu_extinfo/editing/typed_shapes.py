"""Shapes and ranges as people type them."""

import re
from collections.abc import Iterable, Sequence

from ..arguments import in_order, list_items, narrowed, read_number, unbracketed, within
from ..errors import BadValueError
from ..tensor import DIMS, END, Shape

_A_SHAPE = "dims such as 4,8 or 4x8 or [-1, 8], or [] for a scalar"
_A_RANGE = "MIN:MAX for each dim, as in 1:16,8:8 (-1: no maximum)"
_DIM_VALUES = 2**64


def read_shape(value: object) -> Shape:
    """A shape from text, or from a list of numbers."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(_read_dim, in_order(value, _A_SHAPE)))
    return tuple(map(_read_dim, _dims_in(narrowed(str(value)).lower())))


def _dims_in(text: str) -> Sequence[str]:
    """An x either joins dims or begins a hex number, and in one shape it never does both:

    4x8    4x0x8    0x4x8         it joins dims, and a dim may be 0
    0x4,0x8    {0x4}    0x1f      it begins hex numbers, as gdb's `p/x` prints them
    0x4    0x4x0x8                it could do either, so these are refused
    """
    inner = unbracketed(text)
    if re.search("[*×]", inner):
        return re.split("[*×]", inner)
    is_hex = text.startswith("{") or re.match(r"0x0\d", inner)  # nobody writes the dim 4 as 04
    if is_hex or not re.fullmatch(r"[+-]?\d+(?:\s*x\s*[+-]?\d+)+", inner):
        return list_items(text)
    dims = inner.split("x")
    if re.fullmatch(r"[+-]?0x\d+(?:\s*x\s*0x\d+)*", inner):
        as_hex = [_read_dim(dim) for dim in re.findall(r"-?0x\d+", inner)]
        raise BadValueError(f"{text!r:.60} could mean {as_hex} in hex, or {list(map(int, dims))}: write one of these")
    return dims


def _read_dim(value: object) -> int:
    dim = read_number(value, _A_SHAPE)
    if "x" in str(value) and DIMS.stop <= dim < _DIM_VALUES:  # gdb's `p/x` prints -1 as 0xffffffffffffffff
        dim -= _DIM_VALUES
    if dim == END:
        raise BadValueError(f"{value} is the end marker: give only the dims before it")
    return within(dim, DIMS)


def read_ranges(value: object) -> list[tuple[int, int]]:
    """Ranges from text, or from a list of pairs."""
    return list(map(_read_range, list_items(value) if isinstance(value, str) else in_order(value, _A_RANGE)))


def _read_range(value: object) -> tuple[int, int]:
    ends = re.split("[:~]", value) if isinstance(value, str) else in_order(value, _A_RANGE)
    if len(ends) == 2:
        low, high = (read_number(end, _A_RANGE) for end in ends)
        if high == -1 or high >= max(low, 0):
            return low, high
    raise BadValueError(f"expected {_A_RANGE}, found {value!r:.60}")
