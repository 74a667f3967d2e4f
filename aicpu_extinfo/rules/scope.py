"""What a rule may look at: one slice of the blob, its op, and what the device makes of that slice."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..blob import Blob, shape_type_in
from ..layout.fields import Span
from ..layout.record import Record
from ..meaning.item import Item
from ..meaning.tensors import TensorInfo, is_computed_side
from ..records import SHAPE_RECORDS, Bitmap, InputShape, OutputShape, ShapeRecord, ShapeType
from ..tensor import END, UNKNOWN_DIM, Side, Tensor

_SHAPE_RECORD_TYPES = (InputShape.TYPE, OutputShape.TYPE)
_SURELY_SMALL = 1 << 56  # this many elements of the widest dtype still fit


class OddShape(NamedTuple):
    """A tensor with eight dims, a dim below -1, or very many elements. No other shape can break a rule by itself."""

    title: str
    tensor: Tensor


def _odd_among(tensors: Sequence[Tensor]) -> list[Tensor]:
    odd = []
    for tensor in tensors:
        elements = 1
        for slot in tensor.slots:
            if slot < UNKNOWN_DIM:
                break
            elements *= slot
        if slot != END or elements > _SURELY_SMALL:
            odd.append(tensor)
    return odd


class ForeignFile(NamedTuple):
    """A file that a folder search found, and that does not begin like a blob."""

    head: Blob


class Scope:
    """One slice, walked as the device walks it.

    The device starts in static mode. Any shape_type record makes it dynamic, and a bitmap sets the mode. It collects
    a shape record only if it is dynamic at that point.
    """

    __slots__ = ("blob", "cancelled_bitmap", "is_dynamic", "is_sliced", "item", "op", "records", "skipped", "types")

    def __init__(self, item: Item, records: Sequence[Record], is_sliced: bool) -> None:
        self.item, self.blob, self.op, self.records, self.is_sliced = item, item.blob, item.op, records, is_sliced
        self.types: set[int] = set()
        self.skipped: dict[int, Record] = {}  # by offset, the shape records that the device does not collect
        self.cancelled_bitmap: Bitmap | None = None  # it says static, but a later shape_type undoes that
        is_dynamic, bitmap = False, None
        for record in records:
            record_type = record.type
            self.types.add(record_type)
            if record_type in _SHAPE_RECORD_TYPES:
                if not is_dynamic:
                    self.skipped[record.offset] = record
            elif record_type == ShapeType.TYPE:
                if not is_dynamic:
                    self.cancelled_bitmap = bitmap
                is_dynamic = True
            elif type(record) is Bitmap:
                is_dynamic, bitmap, self.cancelled_bitmap = not Bitmap.static.extract(record.value), record, None
        self.is_dynamic = is_dynamic

    @property
    def start(self) -> Span:
        """Where a finding about a missing record is placed."""
        if not self.records:
            return Span(0, 0)
        return Span(self.records[0].offset, 0)

    def tensors(self) -> Iterator[TensorInfo]:
        """The tensors of this slice."""
        for record in self.records:
            if isinstance(record, ShapeRecord):
                yield from self.item.tensors_of(record)

    def odd_shapes(self) -> list[OddShape]:
        """The tensors that may break a rule on shapes. Absent tensors and outputs under DEPEND_COMPUTE have none."""
        odd = []
        for record in self.records:
            if isinstance(record, ShapeRecord):
                for tensor in _odd_among(record.tensors):
                    if not tensor.is_absent and not self.is_computed(record.SIDE):
                        position = (tensor.offset - record.offset) // Tensor.size
                        odd.append(OddShape(f"{record.SIDE} {position}", tensor))
        return odd

    def collected(self, side: Side) -> int:
        """How many tensors the device has collected at the end."""
        wanted = SHAPE_RECORDS[side].TYPE
        lengths = (each.length for each in self.records if each.type == wanted and each.offset not in self.skipped)
        return sum(lengths) // Tensor.size

    def device_miscounts(self, side: Side) -> bool:
        """Whether the device would find a number of tensors that is not the op's."""
        return self.is_dynamic and self.op.tensor_count(side) not in (None, self.collected(side))

    def is_computed(self, side: Side) -> bool:
        """Whether this side is under DEPEND_COMPUTE. A parser goes by the op's shape type, not by the blob's."""
        shape_type = self.op.shape_type
        if shape_type is None:
            shape_type = shape_type_in(self.records)
        return is_computed_side(side, shape_type)
