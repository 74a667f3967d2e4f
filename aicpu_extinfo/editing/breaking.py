"""How to break each rule on a valid blob.

Most rules can be broken in many ways, so each function here is handed `choose`, which takes one of a list of options.
The strategies draw an option at random. `new` takes the first, so the first is the plainest case of the fault, and
breaks as few other rules as it can. If the blob lacks what a fault needs, there are no options.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..blob import Blob
from ..errors import BadValueError
from ..layout.fields import Field, Span
from ..layout.record import HEADER_CODEC, HEADER_SIZE, RECORD_TYPES, WRAPPING_LENGTH, Record, frame
from ..meaning.selection import pick
from ..meaning.tensors import is_computed_side
from ..phrases import dashed, unknown_name
from ..records import RECORD_NUMBERS, Bitmap, InputIndex, OpName, ShapeRecord, ShapeType, TopicType, UpdateAddr
from ..rules import RULES
from ..tensor import DIMS, END, ZERO_SLOTS, Shape, Tensor, encode_tensor
from .assignments import assignment
from .operations import TensorEdit, add_record, assign, remove_record, set_field, set_tensors

UNKNOWN_TYPES = (max(RECORD_TYPES) + 1, 99, -1, RECORD_NUMBERS.start, RECORD_NUMBERS.stop - 1)
# The last one is a whole number of tensors, so it passes a check that only divides.
_HUGE_LENGTHS = (WRAPPING_LENGTH, 2**32 - 1, 2**31, Tensor.size * 2**25)


PickOne = Callable[[Sequence[Any]], Any]
Breaker = Callable[[Blob, PickOne], Blob | bytes]


def _without(blob: Blob, declared: type[Record]) -> Blob:
    return remove_record(blob, declared.TYPE) if blob.find(declared) else blob


def _with(blob: Blob, declared: type[Record]) -> Blob:
    return blob if blob.find(declared) else add_record(blob, declared.TYPE)


def _with_payload(blob: Blob, record: Record, payload: bytes) -> Blob:
    return blob.spliced([(record, frame(record.type, payload))])


def _before_shape_type(blob: Blob, record: bytes) -> Blob:
    (shape_type,) = pick(blob, ShapeType)
    return blob.spliced([(Span(shape_type.offset, 0), record)])


def _shape_records(blob: Blob) -> list[ShapeRecord]:
    return [each for each in blob.records if isinstance(each, ShapeRecord)]


def _name_of(blob: Blob) -> bytes:
    return (blob.op_name or "op").encode()


def _overrun(blob: Blob, choose: PickOne) -> bytes:
    """The blob is cut off inside a payload, or after a header that claims far more than there is."""
    record = choose([each for each in reversed(blob.records) if each.length])
    if choose(["cut", "claim"]) == "cut":
        return bytes(blob)[: record.offset + record.size - choose(range(1, record.length + 1))]
    # A name can have any length. With another type, the length would be the writer's mistake.
    return bytes(blob)[: record.offset] + HEADER_CODEC.pack(OpName.TYPE, choose(_HUGE_LENGTHS)) + b"\0"


def _misaligned(blob: Blob, choose: PickOne) -> Blob:
    """Bytes come between two records, or a record of a fixed size has a wrong length in its header."""
    record = choose([each for each in blob.records[:-1] if not each.REPEATS])
    if choose(["gap", "length"]) == "gap":
        gap = choose([b"\0", b"\xff"]) * choose([4, 1, 2, 3, 7, 8, 12])
        return blob.spliced([(Span(record.offset + record.size, 0), gap)])
    length = choose([record.size, record.length + 1, 0, len(blob), *_HUGE_LENGTHS])
    return blob.spliced([(Span(record.offset, HEADER_SIZE), HEADER_CODEC.pack(record.type, length))])


def _stray_bytes(blob: Blob, choose: PickOne) -> bytes:
    byte: bytes = choose([b"\n", b"\0", b"\x04", b"\xff"])
    return bytes(blob) + byte * int(choose(range(1, HEADER_SIZE)))


def _wrong_length(blob: Blob, choose: PickOne) -> Blob:
    """Any length is right for a name. 7 more bytes are what a compiler adds to a session that is not packed."""
    record = choose([each for each in blob.records if each.UNIT > 1])
    lengths = [record.length + change for change in (1, -1, 7, -3)]
    rounded_up = record.length + record.length % 2  # that length would be diagnosed as `misaligned`
    length = choose([each for each in lengths if each != rounded_up])
    return _with_payload(blob, record, blob.payload_at(record).ljust(length, b"\0")[:length])


def _wrong_count(blob: Blob, choose: PickOne) -> Blob:
    record = choose(_shape_records(blob))
    payload = blob.payload_at(record)
    options = [payload + encode_tensor(0, ()), payload[Tensor.size :], payload * 2]
    return _with_payload(blob, record, choose([each for each in options if each != payload]))


def _uncollected_shapes(blob: Blob, choose: PickOne) -> Blob:
    """The device ends in dynamic mode, but a shape record comes before that mode begins, or does not come at all."""
    if blob.find(Bitmap):
        blob = set_field(blob, Bitmap.static, 0)
    record = choose([each for each in _shape_records(blob) if each.tensors])
    return _before_shape_type(blob.spliced([(record, b"")]), choose([blob.bytes_at(record), b""]))


def _repeated(blob: Blob, choose: PickOne) -> bytes:
    """Records of a fixed size come first, because a second shape record also makes the device miscount."""
    return bytes(blob) + blob.bytes_at(choose(sorted(blob.records, key=lambda each: (each.REPEATS, -each.offset))))


def _unknown_record(blob: Blob, choose: PickOne) -> bytes:
    return bytes(blob) + frame(choose(UNKNOWN_TYPES), choose([b"", b"abcd", b"\0", b"\xff" * 16]))


def _bad_tensor(shapes: Sequence[Shape | None] = (None,), words: Sequence[int | None] = (None,)) -> Breaker:
    """Gives the first tensor of one side one of these shapes and dtype words. None keeps what it has."""

    def breaker(blob: Blob, choose: PickOne) -> Blob:
        sides = [each.SIDE for each in _shape_records(blob) if each.tensors]
        side = choose([each for each in sides if not is_computed_side(each, blob.shape_type)])
        return set_tensors(blob, [TensorEdit(side, 0, choose(shapes), choose(words))])

    return breaker


def _bad_index(blob: Blob, choose: PickOne) -> Blob:
    indices = assignment(InputIndex.KIND, choose([len(blob.inputs), 2**32 - 1]))
    return assign(_with(blob, InputIndex), indices)


def _bad_field(field: Field, values: Sequence[int]) -> Breaker:
    return lambda blob, choose: set_field(_with(blob, field.owner), field, choose(values))


_BREAKERS: dict[str, Breaker] = {
    "empty-blob": lambda blob, _: b"",
    "payload-overrun": _overrun,
    "misaligned": _misaligned,
    "stray-bytes": _stray_bytes,
    "zero-padding": lambda blob, choose: bytes(blob) + bytes(choose(range(HEADER_SIZE, 65))),
    "record-length": _wrong_length,
    "shape-type-mismatch": lambda blob, _: set_field(blob, ShapeType.value, 2 if blob.shape_type == 1 else 1),
    "tensor-count": _wrong_count,
    "device-shape-count": _uncollected_shapes,
    "missing-record": lambda blob, _: _without(blob, ShapeType),
    "duplicate-record": _repeated,
    "unknown-record": _unknown_record,
    "op-name-not-first": lambda blob, _: bytes(_without(blob, OpName)) + frame(OpName.TYPE, _name_of(blob)),
    "static-bit-cancelled": lambda blob, _: _before_shape_type(_without(blob, Bitmap), Bitmap.encode(static=1)),
    "missing-end-marker": _bad_tensor([(4, 8, *ZERO_SLOTS[2:]), ZERO_SLOTS]),
    "invalid-dim": _bad_tensor([(-4,), (4, -2), (END + 1,)]),
    "size-overflow": _bad_tensor([(2**32, 2**32), (DIMS.stop - 1, 2)]),
    "unknown-dtype": _bad_tensor(words=range(200, 1000)),
    "index-out-of-range": _bad_index,
    "unknown-value": _bad_field(UpdateAddr.value, range(4, 100)),
    "old-topic-type": _bad_field(TopicType.value, range(1, 4)),
    "unused-bits": _bad_field(Bitmap.other_bits, [1 << bit for bit in range(1, 64)]),
    "nul-in-op-name": lambda blob, _: frame(OpName.TYPE, _name_of(blob) + b"\0") + bytes(_without(blob, OpName)),
}
FAULTS = tuple(_BREAKERS)
"""The rules that `new` and `faulty_blobs` can break: those that need nothing but a blob and its op."""
NEED_A_TENSOR = ("device-shape-count", "missing-end-marker", "invalid-dim", "size-overflow", "unknown-dtype")


def read_fault(name: object) -> str:
    """One of `FAULTS`, in any letter case."""
    rule = dashed(str(name))
    if rule in RULES and rule not in FAULTS:
        raise BadValueError(f"a blob alone cannot break the rule {rule}; expected one of {', '.join(FAULTS)}")
    if rule not in FAULTS:
        raise BadValueError(unknown_name(f"fault {name!r}", rule, FAULTS))
    return rule


def broken(blob: Blob, rule: str, choose: PickOne) -> Blob:
    """`blob`, which is valid and has one slice, changed so that it breaks `rule` for the op that it was made for."""
    return Blob(bytes(_BREAKERS[rule](blob, choose)))
