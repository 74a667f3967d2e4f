"""The boundaries at which parsers go wrong, derived from the record declarations. Chance alone misses many of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ..blob import Blob
from ..editing.operations import set_field
from ..layout.fields import Field, Integers, OtherBits
from ..layout.record import (
    HEADER_CODEC,
    HEADER_SIZE,
    RECORD_TYPES,
    WRAPPING_LENGTH,
    FixedRecord,
    Record,
    VariableRecord,
    frame,
)
from ..meaning.producers import COMMON_ORDER
from ..records import (
    RECORD_NUMBERS,
    SHAPE_RECORDS,
    SHAPE_TYPES,
    Bitmap,
    OpName,
    SessionInfo,
    ShapeRecord,
    ShapeType,
    TopicType,
)
from ..strategies import Case
from ..tensor import DIMS, END, MAX_RANK, SIDES, SPACE_SLOTS, UNKNOWN_RANK, ZERO_SLOTS, Shape, Tensor, encode_tensor

_ALIGNMENT = 8  # what a C compiler pads a struct to
_PATTERN = 0x8877665544332211  # no two bytes are equal, so a swap, a shift or a cut changes the value
_STALE = tuple(range(101, 101 + MAX_RANK))


class Example(NamedTuple):
    """A case, with the record that was varied and how."""

    case: Case
    record: str | None = None
    change: str = ""


def case_of(data: bytes) -> Case:
    """A blob, with the op that its own records describe."""
    blob = Blob(data)
    return Case(bytes(blob), len(blob.inputs), len(blob.outputs), blob.shape_type or 1, "mindspore")


def _distinct(declared: type[FixedRecord]) -> bytes:
    """A valid record in which every field differs from zero and from the others, as far as its type allows."""
    values = {}
    for position, field in enumerate(declared.FIELDS):
        if field.notation.names:
            values[field.name] = sorted(field.notation.names)[min(1, len(field.notation.names) - 1)]
        elif not isinstance(field, OtherBits):
            values[field.name] = (0x1234 * (position + 1) + position + 3) % field.bounds.stop
    return declared.encode(**values)


def _usual(declared: type[Record]) -> bytes:
    if declared in (ShapeType, Bitmap, TopicType) and issubclass(declared, FixedRecord):
        return declared.encode()
    if issubclass(declared, FixedRecord):
        return _distinct(declared)
    if issubclass(declared, ShapeRecord):
        shapes = [(2, 3), (5, 7, 11), (13,)] if declared.SIDE == "input" else [(17, 19), (23, 29, 31, 37)]
        return frame(declared.TYPE, b"".join(encode_tensor(3 + 6 * (at % 2), shape) for at, shape in enumerate(shapes)))
    if issubclass(declared, VariableRecord) and isinstance(declared.PAYLOAD, Integers):
        return frame(declared.TYPE, declared.PAYLOAD.encode([1, 0]))
    return frame(declared.TYPE, b"net/op_7")


def _base(extra: Sequence[int] = ()) -> Case:
    """A valid blob with the common records and some more. A fault in how one type is read must not hide the others."""
    wanted = {ShapeType.TYPE, Bitmap.TYPE, *(each.TYPE for each in SHAPE_RECORDS.values()), SessionInfo.TYPE, *extra}
    order = dict.fromkeys([*COMMON_ORDER, *RECORD_TYPES])
    return case_of(b"".join(_usual(RECORD_TYPES[each]) for each in order if each in wanted))


def sweep() -> Iterator[Example]:
    """The same examples for every seed. The first is a plain valid blob."""
    plain, full = _base(), _base(list(RECORD_TYPES))
    yield Example(plain)
    for declared in RECORD_TYPES.values():
        case = _base([declared.TYPE])
        yield Example(case, declared.KIND, "usual values")
        record = Blob(case.data).find(declared)
        yield from variations(case, record) if record else ()
    yield Example(full, None, "every record")
    yield from _of_the_whole(plain)
    static = plain._replace(data=bytes(set_field(plain.data, Bitmap.static, 1)))
    for case in (plain, static):
        yield from _other_facts(case)


def variations(case: Case, record: Record) -> Iterator[Example]:
    """What can be done to one record of a valid blob."""
    blob = Blob(case.data)
    for change, data in chain(_with_other_framing(blob, record), _with_edge_values(blob, record)):
        yield Example(case._replace(data=data), record.kind, change)


def _with_other_framing(blob: Blob, record: Record) -> Iterator[tuple[str, bytes]]:
    before, after = bytes(blob)[: record.offset], bytes(blob)[record.offset + record.size :]
    whole, payload, unit = blob.bytes_at(record), blob.payload_at(record), record.UNIT
    right = len(payload)
    padded = (right // unit if record.REPEATS else 1) * (unit // _ALIGNMENT + 1) * _ALIGNMENT
    for length in sorted({0, right - 1, right + 1, padded, 2 * right, right - unit, right + unit} - {right}):
        if length >= 0:
            yield f"length {length}", before + frame(record.type, (payload * 2 + bytes(length))[:length]) + after
    # The record comes last, so that a parser that trusts its length reads past the end of the buffer.
    for size in sorted({HEADER_SIZE // 2, HEADER_SIZE, HEADER_SIZE + 1, record.size - 1}):
        if size < record.size:
            yield f"cut after {size} bytes", before + after + whole[:size]
    yield "a duplicate", before + whole + whole + after
    yield "last in the blob", before + after + whole


def _with_edge_values(blob: Blob, record: Record) -> Iterator[tuple[str, bytes]]:
    if isinstance(record, FixedRecord) and not isinstance(record, ShapeType):
        for field in record.FIELDS:
            for value in _edge_values(field):
                yield f"{field.name} {value:#x}", bytes(set_field(blob, field, value, occurrence=0))
    elif isinstance(record, ShapeRecord) and record.tensors:
        for at, (change, shape, over) in enumerate(_edge_shapes()):
            tensor = record.tensors[at % len(record.tensors)]
            yield change, bytes(blob.spliced([(tensor, encode_tensor(tensor.dtype, shape, over))]))
        last = record.tensors[-1]  # at rank 8 there is no marker, so a search for one runs off the end
        full_rank = blob.bytes_at(record)[: -Tensor.size] + encode_tensor(last.dtype, tuple(range(2, 2 + MAX_RANK)))
        yield "rank 8, last in the blob", bytes(blob.spliced([(record, b"")])) + full_rank
        yield "a large dtype word", bytes(blob.spliced([(last, encode_tensor(0x01020304, last.shape))]))


def _edge_values(field: Field) -> list[int]:
    if isinstance(field, OtherBits):
        return [field.mask]
    if field.notation.names:
        return list(field.notation.names)
    largest = field.bounds.stop - 1
    return list(dict.fromkeys([0, largest, _PATTERN & largest, (1 << 32) + 5 & largest]))


def _edge_shapes() -> Iterator[tuple[str, Shape, Shape]]:
    for rank in (0, 1, MAX_RANK - 1, MAX_RANK):
        yield f"rank {rank}", tuple(range(2, 2 + rank)), ZERO_SLOTS
    yield "stale dims after the end marker", (4, 8), _STALE
    yield "stale dims and a stale end marker", (4,), (*_STALE[:4], END, *ZERO_SLOTS[5:])
    yield "stale dims after a scalar's end marker", (), _STALE
    yield "spaces after the end marker", (4, 8), SPACE_SLOTS
    yield "a dim past 32 bits", (2**32 + 5, 3), ZERO_SLOTS
    yield "a dim whose low 32 bits are zero", (2**32, 3), ZERO_SLOTS
    yield "a dim of 2^31", (3, 2**31), ZERO_SLOTS
    yield "the largest dim", (DIMS.stop - 1,), ZERO_SLOTS
    yield "a dim of zero", (4, 0, 3), ZERO_SLOTS
    yield "an unknown dim", (-1, 8), ZERO_SLOTS
    yield "an unknown rank", UNKNOWN_RANK, ZERO_SLOTS


def _of_the_whole(case: Case) -> Iterator[Example]:
    def example(change: str, data: bytes, record: str | None = None) -> Example:
        return Example(case._replace(data=data), record, change)

    yield example("no bytes", b"")
    for size in (1, HEADER_SIZE // 2, HEADER_SIZE - 1):
        yield example(f"{size} stray bytes", case.data + b"\n" * size)
    yield example("zero padding", case.data + bytes(2 * HEADER_SIZE))
    for unknown in (max(RECORD_TYPES) + 1, -1, RECORD_NUMBERS.stop - 1):
        yield example(f"type {unknown}", frame(unknown, b"abc") + case.data, "an unknown record")
    for record_type in (OpName.TYPE, max(RECORD_TYPES) + 1):
        for length in (WRAPPING_LENGTH, 2**32 - 1, 2**31):
            yield example(f"a length of {length:#x}", case.data + HEADER_CODEC.pack(record_type, length))
    for length in (1, 255, 256, 5000):
        yield example(f"length {length}", frame(OpName.TYPE, b"n" * length) + case.data, OpName.KIND)
    blob = Blob(case.data)
    for record in blob.records:
        yield example("missing", bytes(blob.spliced([(record, b"")])), record.kind)
    yield example("the records in reverse order", b"".join(map(blob.bytes_at, reversed(blob.records))))


def _other_facts(case: Case) -> Iterator[Example]:
    """The blob and its op disagree by one, or agree on something else."""
    blob = Blob(case.data)
    for side, given in zip(SIDES, (case.inputs, case.outputs), strict=True):
        declared = SHAPE_RECORDS[side]

        def with_count(number: int, data: bytes = case.data, is_input: bool = side == "input") -> Case:
            return case._replace(data=data, inputs=number) if is_input else case._replace(data=data, outputs=number)

        for number in (given - 1, given + 1):
            yield Example(with_count(number), declared.KIND, f"the op has {number} {side}s")
        for number in (0, 1, 40):
            entries = b"".join(encode_tensor(3, (at + 1, 2)) for at in range(number))
            data = bytes(
                blob.spliced((each, frame(each.type, entries)) for each in blob.records if type(each) is declared)
            )
            yield Example(with_count(number, data), declared.KIND, f"{number} tensors")
    for shape_type in SHAPE_TYPES.names:
        other = case._replace(shape_type=shape_type)
        yield Example(other, ShapeType.KIND, f"the op has shape type {shape_type}")
        data = bytes(set_field(blob, ShapeType.value, shape_type))
        yield Example(other._replace(data=data), ShapeType.KIND, f"value {shape_type}")
        yield Example(other._replace(data=data, outputs=case.outputs + 1), "output_shape", "the op has one more output")
