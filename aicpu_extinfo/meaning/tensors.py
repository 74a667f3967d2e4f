"""What a tensor entry says, given the numbering, the shape type of its slice, and the graph."""

from typing import NamedTuple

from ..phrases import bracketed
from ..records import DEPEND_COMPUTE
from ..tensor import ABSENT_DTYPE, DTYPE_WORDS, UNKNOWN_RANK, Shape, Side, Tensor, byte_size
from .dtypes import GE_UNFILLED, DType, Numbering
from .op import GraphTensor

# If an op has an absent input, GE's CPU engine writes past the input record. The high half of an end marker or of an
# unknown dim then lands in the dtype word of an output.
SPILLED_WORDS = (DTYPE_WORDS.start, -1)


class TensorInfo(NamedTuple):
    """A tensor of a blob, with its meaning. `stored` is the entry as it is in the bytes."""

    side: Side
    position: int
    stored: Tensor
    numbering: Numbering
    is_computed: bool  # an output under DEPEND_COMPUTE that its producer does not fill in
    in_graph: GraphTensor | None

    @property
    def title(self) -> str:
        """Such as "input 0"."""
        return f"{self.side} {self.position}"

    @property
    def dtype(self) -> str | int | None:
        """The dtype's name, from the graph if the blob has none. Else the stored number, or None if not recorded."""
        if data_type := self.data_type:
            return data_type.name
        if self._has_dtype_word:
            return self.stored.dtype
        return None

    @property
    def data_type(self) -> DType | None:
        """The dtype with its size and its numbers, if it has a name."""
        if self.in_graph and not self._has_dtype_word:
            return self.in_graph.dtype
        return self.numbering.dtypes.get(self.stored.dtype)

    @property
    def dtype_is_from_graph(self) -> bool:
        """Whether the blob does not record the dtype, and the model's graph does."""
        return self.in_graph is not None and not self._has_dtype_word

    @property
    def _has_dtype_word(self) -> bool:
        word = self.stored.dtype
        is_spilled = word in SPILLED_WORDS and self.numbering is GE_UNFILLED and self.side == "output"
        is_untouched = word == ABSENT_DTYPE and self.stored.is_absent
        return not is_spilled and not is_untouched and self.numbering.label(word) is not None

    @property
    def shape(self) -> Shape | None:
        """The dims. None for an absent tensor, and for an output that `is_computed`, whatever its slots hold."""
        if self.is_computed or self.stored.is_absent:
            return None
        return self.stored.shape

    @property
    def byte_size(self) -> int | None:
        """The size of the tensor's data, if the shape and the dtype give it."""
        data_type, shape = self.data_type, self.shape
        if shape is None or data_type is None or data_type.bits is None:
            return None
        return byte_size(shape, data_type.bits)

    def describe(self) -> str:
        """The shape and the dtype, in words."""
        if self.stored.is_absent:
            return self.describe_shape()
        return f"{self.describe_shape()}, {self.describe_dtype()}"

    def describe_dtype(self) -> str:
        """The dtype, in words."""
        dtype = self.dtype
        if isinstance(dtype, str):
            if self.dtype_is_from_graph:
                return f"{dtype} (from the graph)"
            return dtype
        if dtype is None:
            return "dtype not recorded"
        return f"dtype {dtype}"

    def describe_shape(self) -> str:
        """The shape, in words."""
        shape = self.shape
        if shape is None:
            if self.stored.is_absent:
                return "absent (null tensor)"
            if any(self.stored.slots):
                return f"not filled in (the slots hold {bracketed(self.stored.shape)})"
            return "not filled in"
        return bracketed(shape) + {(): " scalar", UNKNOWN_RANK: " unknown rank"}.get(shape, "")

    def __repr__(self) -> str:
        return f"<{self.title}: {self.describe()}>"


def is_computed_side(side: Side, shape_type: int | None) -> bool:
    return shape_type == DEPEND_COMPUTE and side == "output"
