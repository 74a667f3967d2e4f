"""What can be done to one record of a valid blob. It follows from the record's declaration."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..blob import Blob
from ..editing.operations import set_field
from ..layout.fields import Field, OtherBits
from ..layout.record import HEADER_SIZE, FixedRecord, Record, frame
from ..records import IndexRecord, ShapeRecord
from ..strategies import Case
from ..tensor import END, MAX_RANK, SPACE_SLOTS, UNKNOWN_RANK, encode_tensor
from .examples import Example
from .plain import other_record, rising_dims

Change = tuple[str, bytes]  # what was done, and the bytes that take the record's place

PATTERN = 0x8877665544332211  # no two bytes are equal, so a swap, a shift or a cut changes the value
# Each needs more bits than the one before, so the first that goes wrong tells how many bits a parser keeps.
LADDER = (0x81, 0x101, 0x8001, 0x10001, 0x1000001, 0x80000001, 0x100000001, 0x20000000000001, 0x7FFFFFFFFFFFFFFF)

_ALIGNMENT = 8  # what a C compiler pads a struct to
_STALE = (101, 102, 103, 104, 105, 106, 107, 108)
_EDGE_TENSORS = {
    **{f"rank {rank}": encode_tensor(3, rising_dims(rank)) for rank in range(MAX_RANK + 1)},
    "stale dims after the end marker": encode_tensor(3, (4, 8), _STALE),
    "stale dims and a stale end marker": encode_tensor(3, (4,), (1, 2, 3, 4, END, 0, 0, 0)),
    "stale dims after a scalar's end marker": encode_tensor(3, (), _STALE),
    "spaces after the end marker": encode_tensor(3, (4, 8), SPACE_SLOTS),
    **{f"a dim of {dim:#x}": encode_tensor(3, [dim]) for dim in LADDER},
    "a dim whose low 32 bits are zero": encode_tensor(3, (0x100000000, 3)),
    "a dim of zero": encode_tensor(3, (4, 0, 3)),
    "an unknown dim": encode_tensor(3, (-1, 8)),
    "an unknown rank": encode_tensor(3, UNKNOWN_RANK),
    "a large dtype word": encode_tensor(0x01020304, (4, 8)),
    "a negative dtype word": encode_tensor(-0x80000000, (4, 8)),  # GE leaves this after an absent optional input
    "a dim that is almost the end marker": encode_tensor(3, (END + 1, 8)),
}
_EDGE_INDICES = {
    **{f"an index of {index:#x}": [index] for index in (*LADDER, 0xFFFFFFFF) if index < 2**32},
    "300 indices": list(range(300)),
}


def variations(case: Case, declared: type[Record]) -> Iterator[Example]:
    """None if the blob has no such record."""
    blob = Blob(case.data)
    if not (record := blob.find(declared)):
        return
    before, after = case.data[: record.offset], case.data[record.offset + record.size :]
    for change, data in _in_its_place(blob, record):
        yield Example(case._replace(data=before + data + after), record.kind, change)
    for change, data in _at_the_end(blob, record):
        yield Example(case._replace(data=before + after + data), record.kind, change)


def _in_its_place(blob: Blob, record: Record) -> Iterator[Change]:
    whole, other = blob.bytes_at(record), _with_other_values(record)
    yield from _other_lengths(blob, record)
    yield from _edge_contents(blob, record)
    yield "a duplicate", whole + whole
    yield "two copies that differ", whole + other
    yield "other values", other
    yield "missing", b""  # right after a blob that has the record, so that a value which the parser has kept shows


def _at_the_end(blob: Blob, record: Record) -> Iterator[Change]:
    """A parser that reads past a record stays inside the buffer, unless that record is the last one."""
    whole = blob.bytes_at(record)
    for size in dict.fromkeys((4, HEADER_SIZE, HEADER_SIZE + 1, record.size - 1)):
        if size < record.size:
            yield f"cut after {size} bytes", whole[:size]
    yield "last in the blob", whole
    yield "other values, last in the blob", _with_other_values(record)
    for change, data in _other_lengths(blob, record):
        yield f"{change}, last in the blob", data


def _with_other_values(record: Record) -> bytes:
    return other_record(type(record), tensors=record.length // record.UNIT)


def _other_lengths(blob: Blob, record: Record) -> Iterator[Change]:
    """The record, shortened or extended. Its header tells the truth, so the records after it are still found."""
    right, unit, payload = record.length, record.UNIT, blob.payload_at(record)
    unpacked = right // unit * (unit // _ALIGNMENT + 1) * _ALIGNMENT
    same_low_byte = right + 256
    lengths = {0, 1, right - 1, right + 1, right - unit, right + unit, 2 * right, unpacked, same_low_byte}
    for length in sorted(lengths - {right}):
        if length >= 0:
            yield f"length {length}", frame(record.type, (payload * 2).ljust(length, b"\0")[:length])


def _edge_contents(blob: Blob, record: Record) -> Iterator[Change]:
    whole = blob.bytes_at(record)
    if isinstance(record, FixedRecord):
        for field in record.FIELDS:
            for value in _edge_values(field):
                yield f"{field.name} {value:#x}", bytes(set_field(whole, field, value))
    elif isinstance(record, IndexRecord):
        for change, indices in _EDGE_INDICES.items():
            yield change, record.encode(indices)
    elif isinstance(record, ShapeRecord) and record.tensors:
        for number, (change, entry) in enumerate(_EDGE_TENSORS.items()):
            start = HEADER_SIZE + number % len(record.tensors) * record.UNIT  # each tensor in turn
            yield change, whole[:start] + entry + whole[start + record.UNIT :]


def _edge_values(field: Field) -> Iterable[int]:
    mask = field.mask if isinstance(field, OtherBits) else field.bounds.stop - 1
    if names := field.notation.names:  # memory can hold values that the header does not name, such as a flag of 2
        return dict.fromkeys(each for each in (*names, max(names) + 1, mask) if each <= mask)
    return dict.fromkeys(each & mask for each in (0, -1, PATTERN, 0x100000005))
