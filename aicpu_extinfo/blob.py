"""A blob: its bytes, and the records that they hold."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from .errors import BadValueError, UnreadableError
from .layout.fields import Span
from .layout.record import HEADER_CODEC, HEADER_SIZE, RECORD_TYPES, FixedRecord, Record, VariableRecord, type_of
from .phrases import as_text
from .records import (
    LONGEST_NAME,
    InputShape,
    MalformedRecord,
    OpName,
    OutputShape,
    SessionInfo,
    ShapeType,
    UnknownRecord,
)
from .tensor import Tensor

MAX_BLOB_SIZE = 4 << 20

R = TypeVar("R", bound=Record)
Bytes = bytes | bytearray | memoryview
Place = Span | Record | Tensor  # anything with an offset and a size
Splice = tuple[Place, bytes]

# Most records have a fixed size, so their header alone proves them well formed and picks their codec.
_FIXED = {
    (declared.TYPE, declared.UNIT): (declared, declared.CODEC.unpack_from)
    for declared in RECORD_TYPES.values()
    if issubclass(declared, FixedRecord)
}
# The class for any other header. If a type of fixed size is looked up here, its length is wrong.
_VARIABLE: dict[int, type[VariableRecord]] = dict.fromkeys(RECORD_TYPES, MalformedRecord)
_VARIABLE |= {number: declared for number, declared in RECORD_TYPES.items() if issubclass(declared, VariableRecord)}
_read_header = HEADER_CODEC.unpack_from
_ZERO_HEADER = (0, 0)


class Blob:
    """Any bytes, read as far as they go. `parse` is the form that refuses faulty ones."""

    __slots__ = ("_data", "_end", "_is_faulty", "_records", "_slices")

    def __init__(self, data: Bytes) -> None:
        if type(data) is not bytes:
            data = _copy(data)
        if len(data) > MAX_BLOB_SIZE:
            raise too_large()
        self._data = data
        self._records, self._end, has_malformed = _read_records(data)
        self._is_faulty = has_malformed or not 0 < self._end == len(data)
        self._slices: tuple[tuple[Record, ...], ...] = ()

    def to_bytes(self) -> bytes:
        """The bytes, exactly as they were read. `bytes(blob)` gives the same."""
        return self._data

    @property
    def records(self) -> tuple[Record, ...]:
        """The whole records, in order."""
        return self._records

    @property
    def tail(self) -> Span:
        """The bytes after the last whole record."""
        return Span(self._end, len(self._data) - self._end)

    @property
    def is_padded(self) -> bool:
        """Whether the tail is eight or more zeros."""
        return self._tail_header() == _ZERO_HEADER

    @property
    def overrun(self) -> tuple[int, int] | None:
        """The type and length of a last record whose payload runs past the end."""
        header = self._tail_header()
        if header == _ZERO_HEADER:
            return None
        return header

    def _tail_header(self) -> tuple[int, int] | None:
        if self._end + HEADER_SIZE <= len(self._data):
            return HEADER_CODEC.unpack_from(self._data, self._end)
        return None

    @property
    def is_faulty(self) -> bool:
        """Whether it is empty, its lengths do not add up to its size, or a record has a length that cannot be."""
        return self._is_faulty

    def bytes_at(self, place: Place) -> bytes:
        """The bytes of a record, a tensor or a span."""
        return self._data[place.offset : place.offset + place.size]

    def payload_at(self, record: Span | Record) -> bytes:
        """The bytes after the header of a record, or of a tail that has one."""
        return self._data[record.offset + HEADER_SIZE : record.offset + record.size]

    def find(self, declared: type[R]) -> R | None:
        """The first well-formed record of a class."""
        return first(self._records, declared)

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        """The stored entries of the first input_shape record."""
        if record := first(self._records, InputShape):
            return record.tensors
        return ()

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        """The stored entries of the first output_shape record."""
        if record := first(self._records, OutputShape):
            return record.tensors
        return ()

    @property
    def session(self) -> SessionInfo | None:
        """The first session_info record."""
        return first(self._records, SessionInfo)

    @property
    def shape_type(self) -> int | None:
        """The value of the first shape_type record."""
        return shape_type_in(self._records)

    @property
    def op_name(self) -> str | None:
        """The text of the first op_name record."""
        if record := first(self._records, OpName):
            return as_text(record.name)
        return None

    @property
    def slices(self) -> tuple[tuple[Record, ...], ...]:
        """The records of each FFTS+ thread. An ordinary blob is one slice."""
        self._slices = self._slices or self._find_slices()
        return self._slices

    def _find_slices(self) -> tuple[tuple[Record, ...], ...]:
        records = self._records
        types = list(map(type_of, records))
        length = _slice_length(types)
        if length is None and self._end < len(self._data) and self.overrun:
            length = _length_before_cut(types)
        if length is None:
            return (records,)
        return tuple(records[start : start + length] for start in range(0, len(records), length))

    def spliced(self, splices: Iterable[Splice]) -> Blob:
        """A new blob in which each place is replaced by its new bytes. The places must not overlap."""
        pieces, position = [], 0
        for place, replacement in sorted(splices, key=lambda splice: splice[0].offset):
            pieces += [self._data[position : place.offset], replacement]
            position = place.offset + place.size
        return Blob(b"".join([*pieces, self._data[position:]]))

    def __bytes__(self) -> bytes:
        return self._data

    def __len__(self) -> int:
        return len(self._data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blob) and self._data == other._data

    def __hash__(self) -> int:
        return hash(self._data)

    def __repr__(self) -> str:
        return f"<Blob of {len(self)} bytes: {', '.join(record.kind for record in self._records)}>"


def _read_records(data: bytes) -> tuple[tuple[Record, ...], int, bool]:
    """The whole records, where the last one ends, and whether one of them is malformed."""
    records: list[Record] = []
    offset, size, has_malformed = 0, len(data), False
    # To a parser, zeros at the end are empty shape_type records. To a person they are padding, so they are left over.
    zeros_start = len(data.rstrip(b"\0"))
    while offset < zeros_start and (start := offset + HEADER_SIZE) <= size:
        record_type, length = header = _read_header(data, offset)
        end = start + length
        if end > size:
            break
        if fixed := _FIXED.get(header):
            fixed_class, unpack = fixed
            records.append(fixed_class((offset,) + unpack(data, offset)))  # noqa: RUF005  (a star is slower)
        else:
            declared = _VARIABLE.get(record_type, UnknownRecord)
            if declared is MalformedRecord or length % declared.UNIT:
                declared, has_malformed = MalformedRecord, True
            records.append(declared((offset, record_type, length, declared.PAYLOAD.decode(data, start, end))))
        offset = end
    return tuple(records), offset, has_malformed


def _copy(data: Bytes | Blob) -> bytes:
    if isinstance(data, Blob):
        return data.to_bytes()
    try:
        return memoryview(data).tobytes()
    except TypeError:
        raise BadValueError(f"expected a blob or its bytes, found {data!r:.60}: `read` takes a path") from None


def too_large() -> UnreadableError:
    return UnreadableError(f"a blob may be {MAX_BLOB_SIZE >> 20} MiB at most (real ones are 200 to 700 bytes)")


def first(records: Iterable[Record], declared: type[R]) -> R | None:
    for record in records:
        if type(record) is declared:
            return record
    return None


def shape_type_in(records: Iterable[Record]) -> int | None:
    if record := first(records, ShapeType):
        return record.value
    return None


def _slice_length(types: Sequence[int]) -> int | None:
    """The number of records in a slice. A sliced blob repeats one run of record types that has both shape records."""
    inputs = types.count(InputShape.TYPE)
    if inputs < 2 or OutputShape.TYPE not in types:
        return None
    most_slices = math.gcd(len(types), inputs, types.count(OutputShape.TYPE))
    for slices in range(most_slices, 1, -1):
        length = len(types) // slices
        if most_slices % slices == 0 and _repeats_after(length, types):
            return length
    return None


def _length_before_cut(types: Sequence[int]) -> int | None:
    """The same for a blob that is cut off inside its last slice. Each slice begins with the same type."""
    if not types or types.count(types[0]) < 2:
        return None
    length = types.index(types[0], 1)
    has_shapes = {InputShape.TYPE, OutputShape.TYPE}.issubset(types[:length])
    if has_shapes and _repeats_after(length, types):
        return length
    return None


def _repeats_after(length: int, types: Sequence[int]) -> bool:
    return types[length:] == types[:-length]


def begins_like_a_blob(blob: Blob) -> bool:
    """Whether one of the first headers is one that a producer might write, in either byte order."""
    if any(map(_is_likely_record, blob.records[:3])):
        return True
    if blob.records:  # none is likely, but records with no payload can still make a blob
        return not blob.is_faulty and not any(isinstance(record, UnknownRecord) for record in blob.records)
    if blob.overrun:
        return is_likely_header(*blob.overrun) or _is_big_endian(blob.to_bytes())
    return not len(blob)


def _is_likely_record(record: Record) -> bool:
    if type(record) is OpName and _is_no_name(record.name):
        return False
    return is_likely_header(record.type, record.length)


def _is_no_name(name: bytes) -> bool:
    """A raw int32 tensor such as [4, 8, ...] has the header of a name, but not its letters."""
    return b"\0" in name.rstrip(b"\0") or name[:1] <= b" "


def is_likely_header(record_type: int, length: int) -> bool:
    if record_type == OpName.TYPE:
        return 0 < length <= LONGEST_NAME
    return length > 0 and record_type in RECORD_TYPES and RECORD_TYPES[record_type].can_have(length)


def _is_big_endian(data: bytes) -> bool:
    length, record_type = HEADER_CODEC.unpack(data[:HEADER_SIZE][::-1])
    return is_likely_header(record_type, length) and HEADER_SIZE + length <= len(data)
