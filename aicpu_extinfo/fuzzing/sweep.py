"""The boundaries at which parsers go wrong. Chance alone misses many of them.

A saved defect holds the wrong value of the first example that showed it, and `--known` expects that example to be the
first again. So put a new example after the existing ones of its kind, and leave their values as they are.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import product

from ..blob import Blob
from ..editing.operations import set_field
from ..layout.record import HEADER_CODEC, HEADER_SIZE, RECORD_TYPES, WRAPPING_LENGTH, Record, frame
from ..phrases import count
from ..records import SHAPE_TYPES, Bitmap, InputShape, OpName, OutputShape, SessionInfo, ShapeRecord, ShapeType
from ..tensor import MAX_RANK, SIDES, UNKNOWN_DIM, UNKNOWN_RANK, Shape
from .examples import Example, Update, case_of, with_count
from .plain import FIRST, FULL, other_record, plain_case, plain_record, rising_dims
from .variations import LADDER, PATTERN, Change, variations

_SESSION_ID, _SHAPE = 7, (4, 8)  # for an update whose values do not matter


def sweep(functions: Collection[str] = ()) -> Iterator[Example]:
    """The same examples for every seed. Those with an update, for one of `functions`, come last."""
    examples = list(_blobs())
    yield from examples
    if functions:
        for example, update in [*_many_updates_of_one_blob(), *_few_updates_of_each(examples), *_switching_on()]:
            if update.function in functions:
                yield example._replace(update=update)


def _blobs() -> Iterator[Example]:
    yield FIRST
    for declared in RECORD_TYPES.values():
        case = plain_case(declared)
        yield Example(case, declared.KIND, "usual values", tier="plain")
        yield from variations(case, declared)
    yield Example(FULL, None, "every record")
    dynamic = Blob(FIRST.case.data)
    for change, data in _changes_of_the_whole(dynamic):
        yield Example(FIRST.case._replace(data=data), None, change)
    for blob in (dynamic, set_field(dynamic, Bitmap.static, 1)):
        yield from _other_counts(blob)
        yield from _other_shape_types(blob)
    yield from _device_modes()
    for declared in RECORD_TYPES.values():
        yield from _hidden_lengths(declared)
    yield from _shape_types_that_disagree()


def _changes_of_the_whole(blob: Blob) -> Iterator[Change]:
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


def _other_counts(blob: Blob) -> Iterator[Example]:
    """The op has one tensor more or fewer than the blob. Then both have none, one, or more than a byte can count."""
    case = case_of(bytes(blob))
    for record in blob.records:
        if isinstance(record, ShapeRecord):
            for more in (-1, 1):
                other = with_count(case, record.SIDE, len(record.tensors) + more)
                yield Example(other, record.kind, "the op has another number of tensors")
            for number in (0, 1, 40, 260):
                data = bytes(blob.spliced([(record, other_record(type(record), number))]))
                yield Example(case_of(data), record.kind, count(number, "tensor"))


def _other_shape_types(blob: Blob) -> Iterator[Example]:
    case = case_of(bytes(blob))
    for shape_type in SHAPE_TYPES.names:
        yield Example(case._replace(shape_type=shape_type), ShapeType.KIND, f"the op has shape type {shape_type}")
        agreeing = case_of(bytes(set_field(blob, ShapeType.value, shape_type)))
        yield Example(agreeing, ShapeType.KIND, f"value {shape_type}")
        # Under one shape type, GE did not count the outputs in 2020.
        yield Example(agreeing._replace(outputs=case.outputs + 1), OutputShape.KIND, "the op has one more output")


def _device_modes() -> Iterator[Example]:
    """The device checks shapes only in dynamic mode, and the mode follows from the order of the records.

    So each order comes with the right number of tensors, with a wrong one, and with a shape record of a wrong length.
    """
    shape_type, static, dynamic = ShapeType.encode(), Bitmap.encode(static=1), Bitmap.encode(static=0)
    before_and_after_shapes = {
        "no bitmap": (shape_type, b""),
        "no shape type": (dynamic, b""),
        "only shapes": (b"", b""),
        "a static bitmap": (shape_type + static, b""),
        "a static bitmap with all bits set": (shape_type + Bitmap.encode(value=2**64 - 1), b""),
        "a dynamic bitmap with all other bits set": (shape_type + Bitmap.encode(value=2**64 - 2), b""),
        "a static bitmap before the shape type": (static + shape_type, b""),
        "a static bitmap after the shapes": (shape_type, static),
        "the shape type after the shapes": (b"", shape_type),
    }
    inputs, outputs = plain_record(InputShape), plain_record(OutputShape)
    for change, (before, after) in before_and_after_shapes.items():
        case = case_of(before + inputs + outputs + after)
        yield Example(case, Bitmap.KIND, change)
        yield Example(case._replace(inputs=case.inputs + 1), InputShape.KIND, f"one tensor too few, and {change}")
        # The op has no outputs, so a parser that ignores the odd byte has the right count.
        odd_byte = case_of(before + inputs + frame(OutputShape.TYPE, b"\1") + after)
        yield Example(odd_byte, OutputShape.KIND, f"length 1, and {change}")


def _hidden_lengths(declared: type[Record]) -> Iterator[Example]:
    """Wrong lengths that a parser misses if it checks only the first copy of a record, or only 16 bits of a length."""
    case, plain = plain_case(declared), plain_record(declared)
    payload = plain[HEADER_SIZE:]
    for change, length in {"short": len(payload) - 1, "long": len(payload) + 1}.items():
        copy = frame(declared.TYPE, (payload + b"\1")[:length])
        yield Example(case._replace(data=case.data + copy), declared.KIND, f"a second copy that is too {change}")
    if not declared.REPEATS:
        extended = case.data.replace(plain, frame(declared.TYPE, payload + bytes(0x10000)))
        yield Example(case._replace(data=extended), declared.KIND, "a length whose low 16 bits are right")


def _shape_types_that_disagree() -> Iterator[Example]:
    case, other = FIRST.case, ShapeType.encode(value=2)
    yield Example(case._replace(data=other + case.data), ShapeType.KIND, "only the second copy is right")
    yield Example(case._replace(data=case.data + other), ShapeType.KIND, "only the first copy is right")


def _many_updates_of_one_blob() -> Iterator[tuple[Example, Update]]:
    """The plain blob has 3 inputs and 2 outputs, so the indices 0 to 3 reach past the last tensor of each side."""
    yield from product([FIRST], _updates([_SESSION_ID], [0, 1], [_SHAPE]))
    ids = [0, *LADDER, PATTERN, 0xFFFFFFFFFFFFFFFF]
    ranks = [*range(MAX_RANK + 2), 16, 258]
    shapes = [*map(rising_dims, ranks), (4, 0, 3), (UNKNOWN_DIM, 8), *[(dim,) for dim in LADDER]]
    # A narrower type, or a 32-bit product with the size of an entry, turns these indices into 0 or -1.
    far_indices = [4, 0x100, 0x10000, 0x40000000, 0xFFFFFFFF]
    updates = [
        *_updates(ids, range(4), shapes),
        *_updates([], far_indices, [_SHAPE]),
        *_updates([], [0, 1], [UNKNOWN_RANK, (UNKNOWN_DIM,), (8, UNKNOWN_DIM), (UNKNOWN_DIM,) * MAX_RANK]),
    ]
    yield from product([FIRST._replace(tier="boundary")], updates)


def _few_updates_of_each(examples: Iterable[Example]) -> Iterator[tuple[Example, Update]]:
    """The first and the last tensor get a short and a long shape, if the example varies what the update depends on."""
    for example in examples:
        case = example.case
        if example.tier == "plain" or Blob(case.data).is_faulty:
            continue
        indices = sorted({0, case.outputs - 1, case.inputs - 1} - {-1})
        for update in _updates([_SESSION_ID], indices, [(2,), rising_dims(MAX_RANK, 3)]):
            if example.record in (None, ShapeType.KIND, update.record.KIND):
                yield example, update


def _switching_on() -> Iterator[tuple[Example, Update]]:
    """A new session id sets the flag to 1, even if the id is 0 or is the one that the blob already has."""
    for flag in (0, 2):
        blob = set_field(FIRST.case.data, SessionInfo.flag, flag)
        blob = set_field(blob, SessionInfo.session_id, _SESSION_ID)
        example = Example(case_of(bytes(blob)), SessionInfo.KIND, f"flag {flag}")
        yield from product([example], _updates([0, _SESSION_ID, 0xFFFFFFFFFFFFFFFF], [], []))


def _updates(ids: Iterable[int], indices: Iterable[int], shapes: Iterable[Shape]) -> list[Update]:
    of_sessions = [Update(None, each) for each in ids]
    return of_sessions + [Update(side, index, shape) for side, index, shape in product(SIDES, indices, shapes)]
