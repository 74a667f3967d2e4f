"""The valid records and blobs that the sweep starts from.

Their values differ from zero and from each other, so a parser that reads the wrong field prints a wrong value.
"""

from __future__ import annotations

from ..layout.fields import OtherBits
from ..layout.record import RECORD_TYPES, FixedRecord, Record, frame
from ..meaning.producers import COMMON_ORDER
from ..records import Bitmap, IndexRecord, InputShape, OutputShape, SessionInfo, ShapeRecord, ShapeType, TopicType
from ..strategies import Case
from ..tensor import MAX_RANK, Shape, Side, encode_tensor
from .examples import Example, case_of

_COMMON_RECORDS: tuple[type[Record], ...] = (ShapeType, Bitmap, InputShape, OutputShape, SessionInfo)
_PLAIN_SHAPES: dict[Side, list[Shape]] = {"input": [(2, 3), (5, 7, 11), (13,)], "output": [(17, 19), (23, 29, 31, 37)]}
_DTYPES = (3, 6, 9)  # each is a valid dtype in every numbering


def plain_record(declared: type[Record]) -> bytes:
    """Records that switch a mode have their defaults, so the op is dynamic and runs on the device."""
    if issubclass(declared, ShapeRecord):
        return _shape_record(declared, _PLAIN_SHAPES[declared.SIDE])
    if issubclass(declared, IndexRecord):
        return declared.encode([1, 0])
    if not issubclass(declared, FixedRecord):
        return frame(declared.TYPE, b"net/op_7")
    if declared in (ShapeType, Bitmap, TopicType):
        return declared.encode()
    return _fixed_record(declared, first_multiple=1)


def other_record(declared: type[Record], tensors: int) -> bytes:
    """A valid record with other values than the plain one, if its op allows that. A shape record gets rank 8."""
    if issubclass(declared, ShapeRecord):
        # The dims stay small, so that no tensor's size overflows.
        return _shape_record(declared, [rising_dims(MAX_RANK, 2 + position % 17) for position in range(tensors)])
    if issubclass(declared, FixedRecord) and declared is not ShapeType:
        return _fixed_record(declared, first_multiple=3)
    return plain_record(declared)


def rising_dims(rank: int, first: int = 2) -> Shape:
    return tuple(range(first, first + rank))


def _shape_record(declared: type[ShapeRecord], shapes: list[Shape]) -> bytes:
    entries = (encode_tensor(_DTYPES[position % len(_DTYPES)], shape) for position, shape in enumerate(shapes))
    return frame(declared.TYPE, b"".join(entries))


def _fixed_record(declared: type[FixedRecord], first_multiple: int) -> bytes:
    """Flags and enums get 1. The other fields get successive multiples of a number that needs two bytes."""
    fields = [field for field in declared.FIELDS if not isinstance(field, OtherBits)]
    values = {}
    for multiple, field in enumerate(fields, first_multiple):
        values[field.name] = 1 if field.notation.names else 0x1235 * multiple % field.bounds.stop
    return declared.encode(**values)


def plain_case(*more: type[Record]) -> Case:
    """A blob with the common records and `more`. The others stay out, so that a bug in one cannot hide all else."""
    wanted = {each.TYPE for each in _COMMON_RECORDS + more}
    order = dict.fromkeys([*COMMON_ORDER, *RECORD_TYPES])
    return case_of(b"".join(plain_record(RECORD_TYPES[each]) for each in order if each in wanted))


FIRST = Example(plain_case(), None, "a plain blob", tier="plain")
FULL = plain_case(*RECORD_TYPES.values())
