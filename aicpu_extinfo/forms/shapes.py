"""One shape, as scripts want it."""

import struct
from collections.abc import Sequence
from typing import Literal

from ..arguments import in_order, one_of, whole, within
from ..errors import RefusedError
from ..meaning.item import BlobLike, as_item
from ..meaning.selection import pick, shape_record_for, tensor_at
from ..tensor import DIMS, Shape, Side

_INT32_DIMS = range(-(2**31), 2**31 - 1)  # GE refuses the largest int32 too


def shape_of(blob: BlobLike, side: Side, position: int, *, occurrence: int | None = None) -> Shape:
    """One tensor's dims. Refused where the blob does not hold them."""
    item = as_item(blob)
    if occurrence is not None:
        occurrence = whole(occurrence)
    try:
        (record,) = pick(item.blob, shape_record_for(side), occurrence)
    except RefusedError as error:
        error.value = error.value and error.value.removesuffix(", or all")  # there is room for one answer only
        raise
    tensor = tensor_at(item.tensors_of(record), side, position)
    if tensor.is_computed:
        raise RefusedError(f"the shape type is DEPEND_COMPUTE, so the shape of output {position} is not filled in")
    if tensor.shape is None:
        raise RefusedError(f"{side} {position} is absent (a null tensor), and has no shape")
    return tensor.shape


def shape_tensor(shape: Sequence[int], dtype: Literal["int32", "int64"]) -> bytes:
    """The dims as a raw little-endian tensor."""
    is_wide = one_of("dtypes", dtype, ("int32", "int64")) == "int64"
    dims = [within(dim, DIMS) for dim in in_order(shape, "a shape such as (4, 8)")]
    if is_wide:
        return struct.pack(f"<{len(dims)}q", *dims)
    for dim in dims:
        if dim not in _INT32_DIMS:
            dims_of_ge = f"{_INT32_DIMS[0]} to {_INT32_DIMS[-1]}"
            raise RefusedError(f"GE takes dims from {dims_of_ge} in an int32 shape tensor, found {dim}; use int64")
    return struct.pack(f"<{len(dims)}i", *dims)
