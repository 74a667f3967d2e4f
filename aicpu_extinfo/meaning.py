"""What a tensor entry says, once the numbering, the shape type and the graph are taken into account."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .dtypes import DType, Numbering
from .op import GraphTensor, Node
from .records import DEPEND_COMPUTE, ShapeRecord
from .tensor import UNKNOWN_RANK, ZERO_SLOTS, Shape, Side, Tensor, byte_size
from .words import bracketed


class TensorMeaning(NamedTuple):
    side: Side
    position: int
    tensor: Tensor
    numbering: Numbering
    is_computed: bool  # an output under DEPEND_COMPUTE: its real shape comes back outside the blob
    in_graph: GraphTensor | None

    @property
    def title(self) -> str:
        return f"{self.side} {self.position}"

    @property
    def dtype_is_from_graph(self) -> bool:
        return self.in_graph is not None and self.numbering.label(self.tensor.dtype) is None

    @property
    def dtype(self) -> DType | None:
        if self.in_graph and self.dtype_is_from_graph:
            return self.in_graph.dtype
        return self.numbering.dtypes.get(self.tensor.dtype)

    @property
    def shape(self) -> Shape | None:
        """None where the slots do not hold a shape at all."""
        is_blank = self.is_computed and self.tensor.slots == ZERO_SLOTS
        return None if is_blank or self.tensor.is_absent else self.tensor.shape

    @property
    def byte_size(self) -> int | None:
        """The size of the tensor's data, where the blob gives it."""
        dtype, shape = self.dtype, self.shape
        if self.is_computed or shape is None or dtype is None or dtype.bits is None:
            return None
        return byte_size(shape, dtype.bits)

    def describe(self) -> str:
        return self.describe_shape() if self.tensor.is_absent else f"{self.describe_shape()}, {self.describe_dtype()}"

    def describe_dtype(self) -> str:
        if dtype := self.dtype:
            return f"{dtype.name} (from the graph)" if self.dtype_is_from_graph else dtype.name
        label = self.numbering.label(self.tensor.dtype)
        return "dtype not recorded" if label is None or self.tensor.is_absent else f"dtype {label}"

    def describe_shape(self) -> str:
        if self.shape is None:
            return "absent (null tensor)" if self.tensor.is_absent else "not filled in"
        return bracketed(self.shape) + {(): " scalar", UNKNOWN_RANK: " unknown rank"}.get(self.shape, "")


def tensor_meanings(
    record: ShapeRecord, numbering: Numbering, shape_type: int | None, node: Node | None = None
) -> Iterator[TensorMeaning]:
    side = record.SIDE
    is_computed = is_computed_side(side, shape_type)
    for position, tensor in enumerate(record.tensors):
        yield TensorMeaning(side, position, tensor, numbering, is_computed, node and node.tensor_for(side, position))


def is_computed_side(side: Side, shape_type: int | None) -> bool:
    return shape_type == DEPEND_COMPUTE and side == "output"
