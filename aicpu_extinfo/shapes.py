"""Shapes as people type them, and as scripts want them."""

import re
import struct

from .blob import Blob, shape_type_in
from .edits import pick, slice_of, tensor_at
from .errors import BadValueError, RefusedError
from .meaning import is_computed_side
from .notation import within
from .records import SHAPE_RECORDS
from .tensor import DIMS, END, Shape, Side

_INT32_MAX = 2**31 - 1
_WHOLE = r"[+-]?\d{1,20}"


def _items(text: str, separators: str) -> list[str]:
    """The items of a list that may stand in brackets, and may end in a comma as a Python tuple does."""
    if enclosed := re.fullmatch(r"(?s)\[(.*)\]|\((.*)\)|（(.*)）", text.strip()):
        text = enclosed[enclosed.lastindex or 0]
        if not text.strip():
            return []
    return re.split(rf"\s*[{separators}]\s*|\s+", text.strip().removesuffix(",").strip())


def read_shape(text: str) -> Shape:
    dims = _items(text, ",，xX×*")
    if not all(re.fullmatch(_WHOLE, dim) for dim in dims):
        raise BadValueError(f"expected dims such as 4,8 or 4x8 or [-1, 8], or [] for a scalar, found {text!r:.60}")
    return tuple(within(int(dim), range(END + 1, DIMS.stop)) for dim in dims)


def read_ranges(text: str) -> list[tuple[int, int]]:
    ranges = []
    for item in _items(text, ",，"):
        match = re.fullmatch(rf"({_WHOLE})[:~]({_WHOLE})", item)
        if not match or not (int(match[1]) <= int(match[2]) >= 0 or int(match[2]) == -1):
            raise BadValueError(f"expected MIN:MAX for each dim, as in 1:16,8:8 (-1: no maximum), found {item!r:.60}")
        ranges.append((int(match[1]), int(match[2])))
    return ranges


def shape_of(blob: Blob, side: Side, position: int, *, occurrence: int | None = None) -> Shape:
    """One tensor's dims. Refused where the blob's slots do not hold them."""
    record = pick(blob, SHAPE_RECORDS[side], occurrence)
    tensor = tensor_at(record.tensors, side, position)
    if is_computed_side(side, shape_type_in(slice_of(blob, record))):
        raise RefusedError(f"under DEPEND_COMPUTE the shape of output {position} is not in the blob")
    if tensor.is_absent:
        raise RefusedError(f"{side} {position} is absent (a null tensor), and has no shape")
    return tensor.shape


def shape_tensor(shape: Shape, dtype: str) -> bytes:
    """The dims as a raw "int32" or "int64" tensor."""
    if dtype not in ("int32", "int64"):
        raise BadValueError(f"expected int32 or int64, found {dtype!r}")
    for dim in shape:
        if dtype == "int32" and not -_INT32_MAX - 1 <= dim < _INT32_MAX:
            raise RefusedError(f"the dim {dim} does not fit an int32 shape tensor; use int64")
    return struct.pack(f"<{len(shape)}{'i' if dtype == 'int32' else 'q'}", *shape)
