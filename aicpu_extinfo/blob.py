"""A blob: its bytes, and the records that they hold."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from .errors import UnreadableError
from .layout import HEADER_CODEC, HEADER_SIZE, RECORD_TYPES, FixedRecord, Record, Span, type_of
from .records import InputShape, MalformedRecord, OpName, OutputShape, SessionInfo, ShapeType, UnknownRecord
from .tensor import Tensor
from .words import as_text

MAX_BLOB_SIZE = 4 << 20

R = TypeVar("R", bound=Record)
Splice = tuple[Span | Record | Tensor, bytes]

# Most records have a fixed size, so their header alone proves them well formed and picks their codec.
_BY_HEADER = {
    (declared.TYPE, declared.UNIT): (declared, declared.CODEC.unpack_from)
    for declared in RECORD_TYPES.values()
    if issubclass(declared, FixedRecord)
}


class Blob:
    """Any bytes, read as far as they go. `parse` is the form that refuses faulty ones."""

    __slots__ = ("_data", "_end", "_malformed", "_records")

    def __init__(self, data: bytes | bytearray | memoryview) -> None:
        if not isinstance(data, bytes):
            data = memoryview(data).tobytes()
        size = len(data)
        if size > MAX_BLOB_SIZE:
            raise too_large()
        records: list[Record] = []
        offset, malformed = 0, False
        while offset + HEADER_SIZE <= size:
            record_type, length = header = HEADER_CODEC.unpack_from(data, offset)
            end = offset + HEADER_SIZE + length
            if end > size:
                break
            if fixed := _BY_HEADER.get(header):
                records.append(fixed[0]((offset, *fixed[1](data, offset))))
            else:
                declared = RECORD_TYPES.get(record_type, UnknownRecord)
                if not declared.can_have(length):
                    declared, malformed = MalformedRecord, True
                records.append(declared.decode(data, offset, record_type, length))
            offset = end
        self._data, self._records, self._end, self._malformed = data, tuple(records), offset, malformed

    def to_bytes(self) -> bytes:
        return self._data

    @property
    def records(self) -> tuple[Record, ...]:
        return self._records

    @property
    def tail(self) -> Span:
        """The bytes at the end that no whole record claims."""
        return Span(self._end, len(self._data) - self._end)

    @property
    def overrun(self) -> tuple[int, int] | None:
        """The type and length in the tail's header, if it is long enough for one: that payload runs past the end."""
        return HEADER_CODEC.unpack_from(self._data, self._end) if self._end + HEADER_SIZE <= len(self._data) else None

    @property
    def zero_padding(self) -> Span:
        """The zeros at the end, if there are enough of them to read as records."""
        offset = self._end
        if self._malformed and not any(self.bytes_at(self.tail)):
            for record in reversed(self._records):
                if record.type or record.length:
                    break
                offset = record.offset
        return Span(offset, len(self._data) - offset if offset < self._end else 0)

    @property
    def is_faulty(self) -> bool:
        """Whether it is empty, its records do not tile it, or one has a length that its type cannot have."""
        return self._malformed or not 0 < self._end == len(self._data)

    def bytes_at(self, span: Span | Record | Tensor) -> bytes:
        return self._data[span.offset : span.offset + span.size]

    def payload_at(self, record: Span | Record) -> bytes:
        """The bytes after the header of a record, or of a tail that has one."""
        return self._data[record.offset + HEADER_SIZE : record.offset + record.size]

    def find(self, declared: type[R]) -> R | None:
        """The first well-formed record of a type. The properties below all go by the first."""
        return first(self._records, declared)

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        record = first(self._records, InputShape)
        return record.tensors if record else ()

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        record = first(self._records, OutputShape)
        return record.tensors if record else ()

    @property
    def session(self) -> SessionInfo | None:
        return first(self._records, SessionInfo)

    @property
    def shape_type(self) -> int | None:
        return shape_type_in(self._records)

    @property
    def op_name(self) -> str | None:
        record = first(self._records, OpName)
        return as_text(record.name) if record else None

    @property
    def slices(self) -> list[Sequence[Record]]:
        """The records of each FFTS+ thread. An ordinary blob is one slice."""
        return split_slices(self._records)

    def spliced(self, splices: Iterable[Splice]) -> Blob:
        """A new blob in which each span, none overlapping, gives way to its new bytes."""
        pieces, position = [], 0
        for span, replacement in sorted(splices, key=lambda splice: splice[0].offset):
            pieces += [self._data[position : span.offset], replacement]
            position = span.offset + span.size
        return Blob(b"".join([*pieces, self._data[position:]]))

    def __len__(self) -> int:
        return len(self._data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blob) and self._data == other._data

    def __hash__(self) -> int:
        return hash(self._data)

    def __repr__(self) -> str:
        return f"<Blob of {len(self)} bytes: {', '.join(record.kind for record in self._records)}>"


def too_large() -> UnreadableError:
    return UnreadableError(f"a blob may be {MAX_BLOB_SIZE >> 20} MiB at most (real ones are 200 to 700 bytes)")


def first(records: Iterable[Record], declared: type[R]) -> R | None:
    for record in records:
        if type(record) is declared:
            return record
    return None


def shape_type_in(records: Iterable[Record]) -> int | None:
    record = first(records, ShapeType)
    return record.value if record else None


def split_slices(records: Sequence[Record]) -> list[Sequence[Record]]:
    """A sliced blob is one run of record types that holds both shape records, repeated whole."""
    types = list(map(type_of, records))
    if (repeats := types.count(InputShape.TYPE)) < 2 or OutputShape.TYPE not in types:
        return [records]
    most = math.gcd(len(types), repeats, types.count(OutputShape.TYPE))
    for slices in range(most, 1, -1):
        run = len(types) // slices
        if most % slices == 0 and types[run:] == types[:-run]:
            return [records[start : start + run] for start in range(0, len(records), run)]
    return [records]
