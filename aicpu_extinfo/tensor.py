"""One entry of a shape record."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Literal

import construct as cs

from .arguments import within
from .errors import BadValueError, RefusedError
from .layout.fields import Payload, Span, bounds_of, codec_for

MAX_RANK = 8
DTYPE_WORD, DIM = cs.Int32sl, cs.Int64sl
ENTRY = cs.Struct("dtype" / (DTYPE_WORD * "type"), "slots" / (DIM[MAX_RANK] * "dims"))
ENTRY_UPSTREAM = ("ShapeAndType", "AicpuShapeAndType", "kMaxShapeDims", "kDimEndFlag")

ENTRY_CODEC = codec_for(ENTRY)
_read_entry = ENTRY_CODEC.unpack_from
DTYPE_WORDS, DIMS = bounds_of(DTYPE_WORD), bounds_of(DIM)
DTYPE_SIZE, DIM_SIZE = DTYPE_WORD.sizeof(), DIM.sizeof()

END = DIMS.start  # the marker after the last dim
SPACES = 0x2020202020202020  # aclnn starts from a buffer full of spaces
UNKNOWN_DIM, UNKNOWN_RANK, DUMMY_SHAPE = -1, (-2,), (-3,)
ZERO_SLOTS, SPACE_SLOTS, END_SLOTS = ((blank,) * MAX_RANK for blank in (0, SPACES, END))
ABSENT_DTYPE = SPACES >> 32

Shape = tuple[int, ...]
Side = Literal["input", "output"]
SIDES: tuple[Side, Side] = ("input", "output")


class Tensor(tuple[int, ...]):
    """A stored entry: a dtype word and eight slots for dims, as the tuple (offset, dtype, slots...)."""

    __slots__ = ()
    size = ENTRY_CODEC.size

    if TYPE_CHECKING:

        @property
        def offset(self) -> int: ...
        @property
        def dtype(self) -> int: ...
        @property
        def slots(self) -> Shape: ...
    else:
        offset = property(itemgetter(0), doc="Where the entry starts, counted from the start of the blob.")
        dtype = property(itemgetter(1), doc="The stored word. A `Numbering` names it.")
        slots = property(itemgetter(slice(2, None)), doc="All eight slots.")

    @property
    def shape(self) -> Shape:
        """The dims before the end marker. Rank 8 has no marker."""
        try:
            return self[2 : self.index(END)]
        except ValueError:
            return self[2:]

    @property
    def dead_slots(self) -> Shape:
        """The slots after the end marker, which nothing reads and no update clears."""
        return self.slots[len(self.shape) + 1 :]

    @property
    def is_absent(self) -> bool:
        """Whether this is the entry that aclnn leaves untouched for a null tensor."""
        return self.slots == SPACE_SLOTS

    @property
    def is_unknown(self) -> bool:
        """Whether a dim, or the rank, is left open until run time."""
        return any(dim < 0 for dim in self.shape)

    @property
    def dtype_span(self) -> Span:
        """Where the dtype word is in the blob."""
        return Span(self.offset, DTYPE_SIZE)

    def slot_span(self, first: int, count: int = 1) -> Span:
        """Where `count` slots are in the blob, from slot `first` on."""
        return Span(self.offset + DTYPE_SIZE + first * DIM_SIZE, count * DIM_SIZE)

    def __repr__(self) -> str:
        return f"Tensor(offset={self.offset}, dtype={self.dtype}, shape={self.shape})"


class Tensors(Payload[tuple[Tensor, ...]]):
    """The payload of a shape record."""

    def __init__(self) -> None:
        super().__init__(cs.GreedyRange(ENTRY), Tensor.size)

    def decode(self, data: bytes, start: int, end: int) -> tuple[Tensor, ...]:
        tensors = []
        while start < end:
            tensors.append(Tensor((start,) + _read_entry(data, start)))  # noqa: RUF005  (a star is slower)
            start += self.unit
        return tuple(tensors)


def encode_tensor(dtype: int, shape: Sequence[int], over: Shape = ZERO_SLOTS) -> bytes:
    """An entry as the runtime writes one: the dims and one end marker, on top of the slots `over`."""
    if len(shape) > MAX_RANK:
        raise RefusedError(f"a shape holds at most {MAX_RANK} dims, and this one has {len(shape)}")
    if END in shape:
        raise BadValueError(f"{END} is the end marker, and cannot be a dim")
    slots = [*(within(dim, DIMS) for dim in shape), END, *over[len(shape) + 1 :]]
    return ENTRY_CODEC.pack(within(dtype, DTYPE_WORDS), *slots[:MAX_RANK])


def byte_size(shape: Shape, bits: int) -> int | None:
    """The size of a tensor's data as GE computes it, or None if it is unknown or overflows an int64."""
    for dim in shape:  # the first dim below 1 decides, so [0, -1] is empty and [-1, 0] is unknown
        if dim == 0:
            return 0
        if dim < 0:
            return None
    elements = math.prod(shape)
    size = (elements * bits + 7) // 8
    if max(elements, size) < DIMS.stop:
        return size
    return None
