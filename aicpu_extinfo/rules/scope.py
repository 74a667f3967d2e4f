"""What a rule may consult: one slice of the blob, its op, and how the device would walk it."""

from __future__ import annotations

from collections.abc import Sequence

from ..blob import Blob, shape_type_in
from ..dtypes import Numbering
from ..layout import Record, Span
from ..meaning import is_computed_side
from ..op import Op
from ..records import SHAPE_RECORDS, Bitmap, InputShape, OutputShape, ShapeRecord, ShapeType
from ..tensor import SPACE_SLOTS, Shape, Side, Tensor


class Scope:
    """The device starts static. Any shape_type makes it dynamic, a bitmap sets the mode, and only while it is dynamic
    does it collect shape records."""

    __slots__ = (
        "_collected",
        "blob",
        "cancelled_bitmap",
        "is_dynamic",
        "is_sliced",
        "numbering",
        "op",
        "records",
        "shape_type",
        "shapes",
        "skipped",
        "types",
    )

    def __init__(self, blob: Blob, records: Sequence[Record], op: Op, numbering: Numbering, is_sliced: bool) -> None:
        self.blob, self.records, self.op, self.numbering, self.is_sliced = blob, records, op, numbering, is_sliced
        self.shape_type = shape_type_in(records) if op.shape_type is None else op.shape_type
        self.types: set[int] = set()
        self.skipped: dict[int, Record] = {}  # by offset, the shape records that the device passes over
        self.cancelled_bitmap: Bitmap | None = None
        self._collected = {InputShape.TYPE: 0, OutputShape.TYPE: 0}  # in bytes
        self.shapes: list[tuple[Side, int, Tensor, Shape]] = []  # of the entries that are meant to hold one
        is_dynamic, bitmap = False, None
        for record in records:
            record_type = record.type
            self.types.add(record_type)
            if record_type in self._collected:
                if is_dynamic:
                    self._collected[record_type] += record.length
                else:
                    self.skipped[record.offset] = record
                if isinstance(record, ShapeRecord) and not is_computed_side(side := record.SIDE, self.shape_type):
                    for position, tensor in enumerate(record.tensors):
                        if (shape := tensor.shape) != SPACE_SLOTS:
                            self.shapes.append((side, position, tensor, shape))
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
        return Span(self.records[0].offset, 0)

    def collected(self, side: Side) -> int:
        """How many tensors the device has gathered by the end."""
        return self._collected[SHAPE_RECORDS[side].TYPE] // Tensor.size

    def device_miscounts(self, side: Side) -> bool:
        return self.is_dynamic and self.op.tensor_count(side) not in (None, self.collected(side))

    def is_computed(self, side: Side) -> bool:
        return is_computed_side(side, self.shape_type)
