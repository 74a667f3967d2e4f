"""Shapes as people type them, and as scripts want them."""

import re
import struct
from collections.abc import Sequence
from typing import Literal

from ..editing.single import pick, shape_record_for, tensor_at
from ..errors import BadValueError, RefusedError
from ..layout.notation import one_of, whole, within
from ..meaning.item import BlobLike, as_item
from ..tensor import DIMS, END, Shape, Side

_INT32_MAX = 2**31 - 1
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


def shape_of(blob: BlobLike, side: Side, position: int, *, occurrence: int | None = None) -> Shape:
    """One tensor's dims. Refused where the blob does not hold them."""
    item = as_item(blob)
    try:
        (record,) = pick(item.blob, shape_record_for(side), None if occurrence is None else whole(occurrence))
    except RefusedError as error:
        error.value = error.value and error.value.removesuffix(", or all")  # there is room for one answer only
        raise
    tensor = tensor_at(item.tensors_of(record), side, position)
    if tensor.is_computed:
        raise RefusedError(f"under DEPEND_COMPUTE the shape of output {position} is not filled in")
    if tensor.shape is None:
        raise RefusedError(f"{side} {position} is absent (a null tensor), and has no shape")
    return tensor.shape


def shape_tensor(shape: Sequence[int], dtype: Literal["int32", "int64"]) -> bytes:
    """The dims as a raw little-endian tensor."""
    is_narrow = one_of("dtypes", dtype, ("int32", "int64")) == "int32"
    dims = [within(dim, DIMS) for dim in shape]
    for dim in dims:
        if is_narrow and not -_INT32_MAX - 1 <= dim < _INT32_MAX:
            raise RefusedError(f"the dim {dim} does not fit an int32 shape tensor; use int64")
    return struct.pack(f"<{len(dims)}{'i' if is_narrow else 'q'}", *dims)
