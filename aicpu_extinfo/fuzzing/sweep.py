"""The boundaries at which parsers go wrong, derived from the record declarations. Chance alone misses many of them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain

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
from ..tensor import (
    DIMS,
    END,
    MAX_RANK,
    SIDES,
    SPACE_SLOTS,
    UNKNOWN_RANK,
    ZERO_SLOTS,
    Shape,
    Side,
    Tensor,
    encode_tensor,
)
from .examples import Example, Update, case_of

_ALIGNMENT = 8  # what a C compiler pads a struct to
_PATTERN = 0x8877665544332211  # no two bytes are equal, so a swap, a shift or a cut changes the value
# Each needs more bits than the one before, so the first that goes wrong tells how many bits a parser keeps.
LADDER = (*(2**bits + 1 for bits in (7, 8, 15, 16, 24, 31, 32, 48, 53)), DIMS.stop - 1)
_STALE = tuple(range(101, 101 + MAX_RANK))


def _distinct(declared: type[FixedRecord], start: int = 0) -> bytes:
    """A valid record in which every field differs from zero and from the others, as far as its type allows."""
    values = {}
    for position, field in enumerate(declared.FIELDS, start):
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


PLAIN, FULL = _base(), _base(list(RECORD_TYPES))
"""The most ordinary blob, and one with every record."""


def sweep(functions: Collection[str] = ()) -> Iterator[Example]:
    """The same examples for every seed. The first is the plain blob. Those with an update for `functions` are last."""
    examples = list(_parses())
    yield from examples
    if functions:
        yield from (each for each in _updates(examples) if each.update and each.update.function in functions)


def _parses() -> Iterator[Example]:
    yield Example(PLAIN, None, "a plain blob", tier="plain")
    for declared in RECORD_TYPES.values():
        case = _base([declared.TYPE])
        yield Example(case, declared.KIND, "usual values", tier="plain")
        record = Blob(case.data).find(declared)
        yield from variations(case, record) if record else ()
    yield Example(FULL, None, "every record")
    yield from _of_the_whole(PLAIN)
    static = PLAIN._replace(data=bytes(set_field(PLAIN.data, Bitmap.static, 1)))
    for case in (PLAIN, static):
        yield from _other_facts(case)
    yield from _with_other_values(Blob(FULL.data))


def _with_other_values(blob: Blob) -> Iterator[Example]:
    """Two copies that differ show which one counts. A blob without the record then shows what the parser kept."""
    for record in blob.records:
        whole, other = blob.bytes_at(record), _other_copy(blob, record)
        for change, data in {
            "two copies that differ": whole + other,
            "the same copies, swapped": other + whole,
            "other values": other,
            "missing, after a blob that has it": b"",
        }.items():
            yield Example(FULL._replace(data=bytes(blob.spliced([(record, data)]))), record.kind, change)


def _other_copy(blob: Blob, record: Record) -> bytes:
    if isinstance(record, FixedRecord) and not isinstance(record, ShapeType):
        return _distinct(type(record), start=2)
    if isinstance(record, ShapeRecord):  # rank 8, so that an update puts a short shape over a long one
        return frame(record.type, b"".join(encode_tensor(9, _dims(MAX_RANK, at)) for at in range(len(record.tensors))))
    return blob.bytes_at(record)


def _dims(rank: int, start: int = 0) -> Shape:
    return tuple(range(2 + start, 2 + start + rank))


def _updates(parses: Iterable[Example]) -> Iterator[Example]:
    """Many updates of the plain blob, and then a few of each other blob that has a right answer."""
    plain = Example(PLAIN, None, "a plain blob", tier="plain")
    yield plain._replace(update=Update(None, 7))
    for side, tensors in _sides(PLAIN):
        yield from (plain._replace(update=Update(side, index, (4, 8))) for index in range(tensors))
    plain = plain._replace(tier="boundary")
    yield from (plain._replace(update=Update(None, number)) for number in (0, *LADDER, 2**63, _PATTERN, 2**64 - 1))
    shapes = [*map(_dims, (*range(MAX_RANK + 2), 2 * MAX_RANK, 258)), (4, 0, 3), (-1, 8), *((dim,) for dim in LADDER)]
    for side, tensors in _sides(PLAIN):
        # Past the end come those that a narrower type, or a 32-bit product with the entry's size, turns into 0 or -1.
        updates = [Update(side, index, (4, 8)) for index in (tensors, tensors + 1, 2**8, 2**16, 2**30, 2**32 - 1)]
        updates += (Update(side, index, shape) for index in range(tensors) for shape in shapes)
        yield from (plain._replace(update=update) for update in updates)
    for example in parses:
        if not Blob(example.case.data).is_faulty:
            updates = list(_usual_updates(example.case))
            about_record = [each for each in updates if example.record == each.record.KIND]
            if about_record or example.record in (None, ShapeType.KIND):
                yield from (example._replace(update=each, tier="boundary") for each in about_record or updates)


def _usual_updates(case: Case) -> Iterator[Update]:
    yield Update(None, 7)
    for side, tensors in _sides(case):
        last = max(tensors - 1, 0)
        yield from (Update(side, 0, (2,)), Update(side, last, _dims(MAX_RANK, 1)), Update(side, tensors, (4,)))


def _sides(case: Case) -> Iterable[tuple[Side, int]]:
    return zip(SIDES, (case.inputs, case.outputs), strict=True)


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
        full_rank = blob.bytes_at(record)[: -Tensor.size] + encode_tensor(last.dtype, _dims(MAX_RANK))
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
    for rank in range(MAX_RANK + 1):
        yield f"rank {rank}", _dims(rank), ZERO_SLOTS
    yield "stale dims after the end marker", (4, 8), _STALE
    yield "stale dims and a stale end marker", (4,), (*_STALE[:4], END, *ZERO_SLOTS[5:])
    yield "stale dims after a scalar's end marker", (), _STALE
    yield "spaces after the end marker", (4, 8), SPACE_SLOTS
    yield from ((f"a dim of {dim:#x}", (dim,), ZERO_SLOTS) for dim in LADDER)
    yield "a dim whose low 32 bits are zero", (2**32, 3), ZERO_SLOTS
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
    for unknown in (max(RECORD_TYPES) + 1, -1, RECORD_NUMBERS.stop - 1, 2**16 + SessionInfo.TYPE):
        yield example(f"type {unknown}", frame(unknown, b"abc") + case.data, "an unknown record")
    for record_type in (OpName.TYPE, max(RECORD_TYPES) + 1):
        for length in (WRAPPING_LENGTH, 2**32 - 1, 2**31):
            yield example(f"a length of {length:#x}", case.data + HEADER_CODEC.pack(record_type, length))
    for length in (1, 255, 256, 5000, 2**16):
        yield example(f"length {length}", frame(OpName.TYPE, b"n" * length) + case.data, OpName.KIND)
    blob = Blob(case.data)
    for record in blob.records:
        yield example("missing", bytes(blob.spliced([(record, b"")])), record.kind)
    yield example("the records in reverse order", b"".join(map(blob.bytes_at, reversed(blob.records))))


def _other_facts(case: Case) -> Iterator[Example]:
    """The blob and its op disagree by one, or agree on something else."""
    blob = Blob(case.data)
    for side, given in _sides(case):
        declared = SHAPE_RECORDS[side]

        def with_count(number: int, data: bytes = case.data, is_input: bool = side == "input") -> Case:
            return case._replace(data=data, inputs=number) if is_input else case._replace(data=data, outputs=number)

        for number in (given - 1, given + 1):
            yield Example(with_count(number), declared.KIND, f"the op has {number} {side}s")
        for number in (0, 1, 40, 260):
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
