"""What is known about the op that a blob belongs to."""

from __future__ import annotations

from typing import NamedTuple

from .dtypes import DType
from .tensor import Shape, Side


class GraphTensor(NamedTuple):
    """A tensor as a model's graph describes it."""

    dtype: DType
    shape: Shape
    format: str
    is_absent: bool = False  # an optional input that was left out


class Node(NamedTuple):
    """An op as a model's graph describes it."""

    name: str
    type: str
    shape_type: int
    inputs: tuple[GraphTensor, ...]  # those that the loader counts
    outputs: tuple[GraphTensor, ...]
    aligned_inputs: int  # past an absent input, the blob's entries no longer line up with `inputs`
    is_dynamic: bool = False
    is_blocking: bool = False
    loader_writes_dims: bool = False

    def tensor_for(self, side: Side, index: int) -> GraphTensor | None:
        """The tensor that the blob's entry `index` describes, if that is certain."""
        tensors, aligned = (self.inputs, self.aligned_inputs) if side == "input" else (self.outputs, len(self.outputs))
        return tensors[index] if index < aligned and not tensors[index].is_absent else None


class DataFile(NamedTuple):
    """A file that should hold one tensor's raw data."""

    side: Side
    position: int
    name: str
    size: int


class Op(NamedTuple):
    """What the runtime's caller tells its parser. What is None is not checked."""

    inputs: int | None = None
    outputs: int | None = None
    shape_type: int | None = None
    node: Node | None = None
    size_field: int | None = None  # a task's `kernel_ext_info_size`
    missing_id: int | None = None  # the id that a task names, if the graph has no such op
    data_files: tuple[DataFile, ...] = ()

    def tensor_count(self, side: Side) -> int | None:
        return self.inputs if side == "input" else self.outputs


UNKNOWN_OP = Op()
