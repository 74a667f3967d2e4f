"""Mistakes that a writer makes in every record. Each is the declaration of a record, with one thing changed.

To parse a record with such a declaration is to undo the mistake: it gives the type and the payload that were meant.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import construct as cs
from construct import Int32sl, Int32ul, Int64ul, this

from ..layout.fields import Span
from ..layout.record import HEADER_SIZE, RECORD_TYPES, FixedRecord, Record
from ..records import IndexRecord, OpName, ShapeRecord
from ..tensor import Tensor
from .sense import is_name

# The types of `construct` cannot describe a layout that is put together at run time.
Layout = Any
Context = Any  # the fields that are parsed so far

_MULTIPLES = (2, 4, 8, 16, 32, 64)


class Habit(NamedTuple):
    """A kind of mistake, in words."""

    cause: str  # what the writer does. It may have a place for a number.
    expected: str  # what the runtime does instead
    remedy: str  # what to change in the writer
    undone: str  # what the repair does
    changes_lengths: bool = False  # then the first wrong length is worth showing


class Mistake(NamedTuple):
    """A habit, and one record as a writer with that habit lays it out."""

    habit: Habit
    layout: Layout
    number: int = 0  # for the habit's cause


BACK_TO_BACK = "the runtime reads records with nothing between them"

PADDED = Habit(
    "each record is padded to a multiple of {} bytes",
    BACK_TO_BACK,
    "Write no padding",
    "removed the padding after the records",
)
PADDED_PAYLOAD = PADDED._replace(cause="each payload is padded to a multiple of {} bytes")
UNCOUNTED_NUL = Habit(
    "the op name ends in a NUL that its length does not count",
    BACK_TO_BACK,
    "Write the name without the NUL",
    "removed the NUL after the op name",
)
TRAILER = Habit(
    "the same number of extra bytes ({}) follows each record",
    BACK_TO_BACK,
    "Write nothing after a payload. A header has 8 bytes, even if sizeof gives more",
    "removed the extra bytes after the records",
)
ROUNDED = Habit(
    "each length is rounded up to a multiple of {}",
    "the runtime expects the exact size of each payload",
    "Write each payload without padding, and do not round its length",
    "removed the padding from the payloads, and corrected their lengths",
    changes_lengths=True,
)
UNPACKED = Habit(
    "a struct is not packed",
    "the runtime expects no padding in a struct",
    "Declare every struct under `#pragma pack(push, 1)`",
    "removed the padding from the structs, and corrected their lengths",
    changes_lengths=True,
)
WITH_HEADER = Habit(
    "each length includes {} bytes of the header",
    "the runtime expects the size of the payload alone",
    "Do not count the header",
    "corrected the lengths, which included the header",
    changes_lengths=True,
)
COUNTED = Habit(
    "a count of tensors is written as the length",
    "the runtime expects a number of bytes",
    f"Multiply the count by {Tensor.size}, the size of one entry",
    "replaced each count of tensors with a length in bytes",
    changes_lengths=True,
)
WIDE_LENGTH = Habit(
    "each length is a 64-bit integer, such as a size_t",
    "the runtime reads a header of 8 bytes",
    "Declare the length as uint32_t",
    "wrote each length in 32 bits",
)
LENGTH_FIRST = Habit(
    "each header has the length before the type",
    "the runtime reads the type first",
    "Write the type, and then the length",
    "swapped the type and the length in each header",
)
BIG_ENDIAN = Habit(
    "the integers are big-endian",
    "the runtime reads them as little-endian",
    "Write every integer as little-endian",
    "reversed the bytes of each integer",
)
BIG_ENDIAN_HEADER = BIG_ENDIAN._replace(
    cause="the headers are big-endian", undone="reversed the bytes of each type and each length"
)


def _record(
    *,
    type: Layout = Int32sl,
    length: Layout = Int32ul,
    payload: Layout = cs.Bytes(this.length),  # noqa: B008  (a layout has no state)
    then: Layout = cs.Pass,
) -> Layout:
    """Without arguments, this is a record as it should be."""
    return cs.Struct("type" / type, "length" / length, "payload_start" / cs.Tell, "payload" / payload, then)


def _padding(size: int | Callable[[Context], int]) -> Layout:
    """Bytes of any value that the repair leaves out. Their place is added to the `extra` that `parse` is given."""

    def note_place(copy: Any, context: Context) -> None:
        if copy.length:
            context._params.extra.append(Span(copy.offset1, copy.length))

    return cs.RawCopy(cs.Bytes(size)) * note_place


def _by_type(layouts: dict[int, Layout]) -> Layout:
    """A payload that has a layout of its own for some types."""
    return cs.Switch(this.type, layouts, default=cs.Bytes(this.length))


def _declared(*kinds: type[Record]) -> list[type[Record]]:
    return [declared for declared in RECORD_TYPES.values() if issubclass(declared, kinds)]


def _padded(multiple: int, counted_header: int) -> Layout:
    """A record with padding after it, up to a multiple of `counted_header` and the length together.

    The last record may lack its padding, because some writers pad before each record and not after it.
    """
    padding = _padding(lambda record: -(counted_header + record.length) % multiple)
    return _record(then=cs.Select(cs.Terminated, padding))


def _with_uncounted_nul() -> Layout:
    nul = cs.ExprValidator(_padding(1), lambda padding, _: padding.data == b"\0")
    return _record(then=cs.If(this.type == OpName.TYPE, nul))


def _rounded(multiple: int) -> Layout:
    def is_rounded(payload: Context) -> bool:
        exact = len(payload.exact)
        return bool(payload._.length == exact + -exact % multiple)

    payload = cs.FocusedSeq(
        "exact",
        "rounded" / cs.Peek(cs.Bytes(this._.length)),  # None if the blob ends before that
        "exact" / cs.Bytes(lambda payload: _exact_length(payload._.type, payload.rounded or b"", multiple)),
        cs.Check(is_rounded),
    )
    return _record(payload=payload, then=_padding(this.length - cs.len_(this.payload)))


def _exact_length(record_type: int, rounded: bytes, multiple: int) -> int:
    """The length that a payload had before it was padded."""
    declared = RECORD_TYPES.get(record_type)
    if declared is None:
        return len(rounded)
    if not declared.REPEATS:
        return declared.UNIT
    if issubclass(declared, ShapeRecord):
        return len(rounded) - len(rounded) % declared.UNIT
    # Zeros at the end are padding, as far as padding can reach. A name has no NUL, and GE writes the indices of a list
    # in rising order, so only the first index can be 0.
    content, shortest = rounded.rstrip(b"\0"), max(len(rounded) - multiple + 1, 0)
    if declared is OpName and not is_name(content):
        return shortest  # The padding is not zeros, so the true length is lost. `hides_an_end` refuses the repair.
    length = max(len(content), shortest)
    return length + -length % declared.UNIT


def _rewritten(change: Callable[[Layout], Layout], declared: type[Record]) -> Layout:
    """A payload whose struct has gone through `change`. Parsing it gives the bytes of the payload as it should be."""
    right: Layout = declared.LAYOUT
    if declared.REPEATS:
        element = change(right.subcon)
        written: Layout = cs.Array(this.length // element.sizeof(), element)
    else:
        written = change(right)

    def rebuild(values: Any, record: Context) -> bytes:
        if record._io.tell() != record.payload_start + record.length:
            raise cs.ValidationError("the payload does not end where its length says")
        return bytes(right.build(values))

    return cs.ExprAdapter(written, rebuild, rebuild)


def _with_natural_alignment(struct: Layout) -> Layout:
    """As a C compiler lays a struct out: each member, and the end, is at a multiple of the size of an integer."""
    members, offset = [], 0
    for member in struct.subcons:
        gap = -offset % _integer_size(member)
        members += [*_gap(gap), member]
        offset += gap + member.sizeof()
    return cs.Struct(*members, *_gap(-offset % max(map(_integer_size, struct.subcons))))


def _gap(size: int) -> list[Layout]:
    if size:
        return [_padding(size)]
    return []


def _integer_size(member: Layout) -> int:
    """The size of a member or, for an array, of one element."""
    while not isinstance(member, cs.FormatField):
        member = member.subcon
    return int(member.length)


def _unpacked() -> Layout:
    """A writer may have packed some of its structs, so a payload is taken as unpacked only if its length says so."""

    def either(declared: type[Record]) -> Layout:
        unpacked = _rewritten(_with_natural_alignment, declared)
        return cs.IfThenElse(lambda record: declared.can_have(record.length), cs.Bytes(this.length), unpacked)

    return _record(payload=_by_type({each.TYPE: either(each) for each in _declared(FixedRecord, ShapeRecord)}))


def _swapped(layout: Layout) -> Layout:
    """`layout` with each of its integers big-endian."""
    if isinstance(layout, cs.FormatField):
        return cs.FormatField(">", layout.fmtstr[1])
    if isinstance(layout, cs.Struct):
        return cs.Struct(*(member.name / _swapped(member) for member in layout.subcons))
    if isinstance(layout, cs.Array):
        return cs.Array(layout.count, _swapped(layout.subcon))
    return _swapped(layout.subcon)


def _big_endian(swapped_payloads: Iterable[type[Record]]) -> Layout:
    payloads = {declared.TYPE: _rewritten(_swapped, declared) for declared in swapped_payloads}
    return _record(type=_swapped(Int32sl), length=_swapped(Int32ul), payload=_by_type(payloads))


def _with_length_first() -> Layout:
    record_type, length, *rest = _record().subcons
    return cs.Struct(length, record_type, *rest)


def _counting(lists: Iterable[type[Record]]) -> Layout:
    return _record(payload=_by_type({declared.TYPE: cs.Bytes(this.length * declared.UNIT) for declared in lists}))


MISTAKES = (
    Mistake(UNCOUNTED_NUL, _with_uncounted_nul()),
    *(Mistake(PADDED, _padded(each, HEADER_SIZE), each) for each in _MULTIPLES),
    *(Mistake(PADDED_PAYLOAD, _padded(each, 0), each) for each in _MULTIPLES if HEADER_SIZE % each),
    *(Mistake(TRAILER, _record(then=_padding(each)), each) for each in (1, 2, 4)),
    *(Mistake(ROUNDED, _rounded(each), each) for each in _MULTIPLES),
    Mistake(UNPACKED, _unpacked()),
    Mistake(WITH_HEADER, _record(payload=cs.Bytes(this.length - HEADER_SIZE)), HEADER_SIZE),
    Mistake(WITH_HEADER, _record(payload=cs.Bytes(this.length - Int32ul.sizeof())), Int32ul.sizeof()),
    Mistake(COUNTED, _counting(_declared(ShapeRecord))),
    Mistake(COUNTED, _counting(_declared(ShapeRecord, IndexRecord))),
    Mistake(WIDE_LENGTH, _record(length=Int64ul)),
    Mistake(WIDE_LENGTH, _record(type=cs.Padded(Int64ul.sizeof(), Int32sl), length=Int64ul)),
    Mistake(LENGTH_FIRST, _with_length_first()),
    Mistake(BIG_ENDIAN, _big_endian(_declared(FixedRecord, ShapeRecord, IndexRecord))),
    Mistake(BIG_ENDIAN_HEADER, _big_endian([])),
)
