"""The boundaries at which parsers go wrong, derived from the record declarations. Chance alone misses many of them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import product, starmap

from ..blob import Blob
from ..editing.operations import set_field
from ..layout.fields import Field, OtherBits
from ..layout.record import (
    HEADER_CODEC,
    HEADER_SIZE,
    RECORD_TYPES,
    WRAPPING_LENGTH,
    FixedRecord,
    Record,
    frame,
)
from ..meaning.producers import COMMON_ORDER
from ..records import (
    SHAPE_TYPES,
    Bitmap,
    IndexRecord,
    InputShape,
    OpName,
    OutputShape,
    SessionInfo,
    ShapeRecord,
    ShapeType,
    TopicType,
)
from ..strategies import Case
from ..tensor import (
    END,
    MAX_RANK,
    SIDES,
    SPACE_SLOTS,
    UNKNOWN_RANK,
    Shape,
    Side,
    encode_tensor,
)
from .examples import Example, Update, case_of, with_count

_ALIGNMENT = 8  # what a C compiler pads a struct to
_PATTERN = 0x8877665544332211  # no two bytes are equal, so a swap, a shift or a cut changes the value
# Each needs more bits than the one before, so the first that goes wrong tells how many bits a parser keeps.
_LADDER = (0x81, 0x101, 0x8001, 0x10001, 0x1000001, 0x80000001, 0x100000001, 0x20000000000001, 0x7FFFFFFFFFFFFFFF)
_STALE = (101, 102, 103, 104, 105, 106, 107, 108)
_USUAL_SHAPES: dict[Side, list[Shape]] = {"input": [(2, 3), (5, 7, 11), (13,)], "output": [(17, 19), (23, 29, 31, 37)]}
_EDGE_TENSORS = {
    **{f"rank {rank}": encode_tensor(3, range(2, 2 + rank)) for rank in range(MAX_RANK + 1)},
    "stale dims after the end marker": encode_tensor(3, (4, 8), _STALE),
    "stale dims and a stale end marker": encode_tensor(3, (4,), (1, 2, 3, 4, END, 0, 0, 0)),
    "stale dims after a scalar's end marker": encode_tensor(3, (), _STALE),
    "spaces after the end marker": encode_tensor(3, (4, 8), SPACE_SLOTS),
    **{f"a dim of {dim:#x}": encode_tensor(3, [dim]) for dim in _LADDER},
    "a dim whose low 32 bits are zero": encode_tensor(3, (0x100000000, 3)),
    "a dim of zero": encode_tensor(3, (4, 0, 3)),
    "an unknown dim": encode_tensor(3, (-1, 8)),
    "an unknown rank": encode_tensor(3, UNKNOWN_RANK),
    "a large dtype word": encode_tensor(0x01020304, (4, 8)),
}


def _usual(declared: type[Record], variant: int = 0, tensors: int = 0) -> bytes:
    """A valid record whose values differ from zero and from each other, as far as its type allows.

    Variant 0 of a record with flags has the defaults. Variant 1 has other values, and `tensors` entries of rank 8.
    """
    if issubclass(declared, ShapeRecord):
        shapes = [_dims(MAX_RANK, at % 17) for at in range(tensors)] if variant else _USUAL_SHAPES[declared.SIDE]
        return frame(declared.TYPE, b"".join(encode_tensor(3 + at % 3 * 3, shape) for at, shape in enumerate(shapes)))
    if not issubclass(declared, FixedRecord):
        return declared.encode([1, 0]) if issubclass(declared, IndexRecord) else frame(declared.TYPE, b"net/op_7")
    if declared is ShapeType or (declared in (Bitmap, TopicType) and not variant):
        return declared.encode()
    fields = enumerate((each for each in declared.FIELDS if not isinstance(each, OtherBits)), 1 + 2 * variant)
    return declared.encode(
        **{each.name: 1 if each.notation.names else 0x1235 * at % each.bounds.stop for at, each in fields}
    )


def _dims(rank: int, start: int = 0) -> Shape:
    return tuple(range(2 + start, 2 + start + rank))


def _base(*extra: int) -> Case:
    """A valid blob with the common records and some more. A fault in how one type is read must not hide the others."""
    wanted = {each.TYPE for each in (ShapeType, Bitmap, InputShape, OutputShape, SessionInfo)}.union(extra)
    order = dict.fromkeys([*COMMON_ORDER, *RECORD_TYPES])
    return case_of(b"".join(_usual(RECORD_TYPES[each]) for each in order if each in wanted))


FIRST = Example(_base(), None, "a plain blob", tier="plain")
FULL = _base(*RECORD_TYPES)


def sweep(functions: Collection[str] = ()) -> Iterator[Example]:
    """The same examples for every seed. Those with an update, for one of `functions`, come last."""
    examples = [FIRST]
    for declared in RECORD_TYPES.values():
        case = _base(declared.TYPE)
        examples.append(Example(case, declared.KIND, "usual values", tier="plain"))
        examples += variations(case, declared)
    plain = Blob(FIRST.case.data)
    examples.append(Example(FULL, None, "every record"))
    examples += (Example(FIRST.case._replace(data=data), None, change) for change, data in _of_the_whole(plain))
    examples += [*_other_facts(plain), *_other_facts(set_field(plain, Bitmap.static, 1))]
    yield from examples
    for example, update in _updates(examples) if functions else ():
        if update.function in functions:
            yield example._replace(update=update)


def variations(case: Case, declared: type[Record]) -> Iterator[Example]:
    """What can be done to one record of a valid blob."""
    blob = Blob(case.data)
    if record := blob.find(declared):
        before, after = case.data[: record.offset], case.data[record.offset + record.size :]
        for change, data in _in_its_place(blob, record):
            yield Example(case._replace(data=before + data + after), record.kind, change)
        # At the end of the blob, a parser that trusts the record's length also goes past the end of the buffer.
        whole = blob.bytes_at(record)
        endings = {f"cut after {size} bytes": whole[:size] for size in (4, 8, 9, record.size - 1) if size < record.size}
        endings |= {
            "last in the blob": whole,
            "other values, last in the blob": _usual(declared, 1, record.length // record.UNIT),
        }
        for change, data in endings.items():
            yield Example(case._replace(data=before + after + data), record.kind, change)


def _in_its_place(blob: Blob, record: Record) -> Iterator[tuple[str, bytes]]:
    whole, payload, right, unit = blob.bytes_at(record), blob.payload_at(record), record.length, record.UNIT
    units = right // unit
    padded = units * (unit // _ALIGNMENT + 1) * _ALIGNMENT
    for length in sorted(
        {0, right - 1, right + 1, padded, 2 * right, right - unit, right + unit, right + 256} - {right}
    ):
        if length >= 0:
            yield f"length {length}", frame(record.type, (payload * 2 + bytes(length))[:length])
    if isinstance(record, FixedRecord):
        for field in record.FIELDS:
            for value in _edge_values(field):
                yield f"{field.name} {value:#x}", bytes(set_field(whole, field, value))
    elif isinstance(record, ShapeRecord) and units:
        for at, (change, entry) in enumerate(_EDGE_TENSORS.items()):
            start = HEADER_SIZE + at % units * unit
            yield change, whole[:start] + entry + whole[start + unit :]
    other = _usual(type(record), 1, units)
    yield "a duplicate", whole + whole
    yield "two copies that differ", whole + other
    yield "other values", other
    yield "missing", b""  # right after a blob that has it, so that a value which the parser has kept shows


def _edge_values(field: Field) -> Iterable[int]:
    mask = field.mask if isinstance(field, OtherBits) else field.bounds.stop - 1
    return field.notation.names or dict.fromkeys(each & mask for each in (0, -1, _PATTERN, 0x100000005))


def _of_the_whole(blob: Blob) -> Iterator[tuple[str, bytes]]:
    data, unknown = bytes(blob), max(RECORD_TYPES) + 1
    yield "no bytes", b""
    for size in (1, 4, 7):
        yield f"{size} stray bytes", data + b"\n" * size
    yield "zero padding", data + bytes(16)
    for number in (unknown, -1, 0x10005, 0x7FFFFFFF):
        yield f"a record of type {number}", frame(number, b"abc") + data
    yield "an empty record at the end", data + frame(unknown, b"")
    for length in (WRAPPING_LENGTH, 0xFFFFFFFF, 0x80000000):
        yield f"a length of {length:#x}", data + HEADER_CODEC.pack(unknown, length)
        yield f"an op name that claims {length:#x} bytes", HEADER_CODEC.pack(OpName.TYPE, length) + data
    for length in (1, 255, 256, 5000, 0x10000):
        yield f"an op name of {length} bytes", frame(OpName.TYPE, b"n" * length) + data
    yield "cut in its first payload", data[: HEADER_SIZE + 1]
    yield "a shape type whose low bits are right", bytes(set_field(blob, ShapeType.value, 0x10001))
    yield "the records in reverse order", b"".join(map(blob.bytes_at, reversed(blob.records)))


def _other_facts(blob: Blob) -> Iterator[Example]:
    """The blob and its op disagree by one, or agree on something else."""
    case = case_of(bytes(blob))
    for record in blob.records:
        if isinstance(record, ShapeRecord):
            for more in (-1, 1):
                other = with_count(case, record.SIDE, len(record.tensors) + more)
                yield Example(other, record.kind, "the op has another number of tensors")
            for number in (0, 1, 40, 260):
                data = bytes(blob.spliced([(record, _usual(type(record), 1, number))]))
                yield Example(case_of(data), record.kind, f"{number} tensors")
    for shape_type in SHAPE_TYPES.names:
        yield Example(case._replace(shape_type=shape_type), ShapeType.KIND, f"the op has shape type {shape_type}")
        other = case_of(bytes(set_field(blob, ShapeType.value, shape_type)))
        yield Example(other, ShapeType.KIND, f"value {shape_type}")
        yield Example(other._replace(outputs=case.outputs + 1), OutputShape.KIND, "the op has one more output")


def _updates(examples: Iterable[Example]) -> Iterator[tuple[Example, Update]]:
    """Many updates of the plain blob, which has 3 inputs and 2 outputs. Then a few of each other blob."""
    boundary = FIRST._replace(tier="boundary")
    shapes = [*map(_dims, [*range(MAX_RANK + 2), 16, 258]), (4, 0, 3), (-1, 8), *zip(_LADDER, strict=False)]
    yield from product([FIRST], _calls([7], [0, 1], [(4, 8)]))
    yield from product([boundary], _calls([0, *_LADDER, _PATTERN, 0xFFFFFFFFFFFFFFFF], range(4), shapes))
    # A narrower type, or a 32-bit product with the size of an entry, turns these indices into 0 or -1.
    yield from product([boundary], _calls([], [4, 0x100, 0x10000, 0x40000000, 0xFFFFFFFF], [(4, 8)]))
    for example in examples:
        case = example.case
        if example.tier != "plain" and not Blob(case.data).is_faulty:
            for update in _calls([7], {0, case.outputs - 1, case.inputs - 1} - {-1}, [(2,), _dims(MAX_RANK, 1)]):
                if example.record in (None, ShapeType.KIND, update.record.KIND):
                    yield example, update


def _calls(ids: Iterable[int], indices: Iterable[int], shapes: Iterable[Shape]) -> list[Update]:
    return [*(Update(None, each) for each in ids), *starmap(Update, product(SIDES, indices, shapes))]
