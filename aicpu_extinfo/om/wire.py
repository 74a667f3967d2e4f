"""Where protobuf fields lie in a file, which the `protobuf` package does not tell."""

from __future__ import annotations

from collections.abc import Iterator

from ..errors import UnreadableError
from .file_bytes import Loaded

MAX_FIELDS = 1_000_000  # in one message: the tasks of a sub-model, or the ops of a graph

_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_LONGEST_VARINT = 10
_LONGEST_HEAD = 2 * _LONGEST_VARINT  # a tag and a size
_RUN = 256 << 10  # bytes: few calls, and still within the processor's cache
_SHORT_TAGS = frozenset(number << 3 | _DELIMITED for number in range(1, 16))

Range = tuple[int, int]  # a start and an end
WireField = tuple[int, int, int]  # its number, and the start and end of its payload


def damaged(what: str, offset: int) -> UnreadableError:
    return UnreadableError(f"the model is damaged: {what}", offset)


def delimited_fields(loaded: Loaded, position: int, end: int) -> list[WireField]:
    """The length-delimited fields of the message from `position` to `end`."""
    fields, _, _ = _walk(loaded, 0, position, end, end, MAX_FIELDS)
    return fields


def runs_of_fields(loaded: Loaded, position: int, end: int) -> Iterator[tuple[Range, list[WireField]]]:
    """The same for a large message, in runs of whole fields."""
    allowed = MAX_FIELDS
    while position < end:
        stop = min(position + _RUN, end)
        window = Loaded(loaded.data[position : min(stop + _LONGEST_HEAD, end)], loaded.offset + position)
        fields, size, allowed = _walk(window, position, 0, stop - position, end - position, allowed)
        yield (position, position + size), fields
        position += size


def _walk(
    loaded: Loaded, base: int, position: int, stop: int, end: int, allowed: int
) -> tuple[list[WireField], int, int]:
    """The fields that begin before `stop`, the position after them, and how many more fields are allowed.

    `base` is added to the start and the end of each field.
    """
    data = loaded.data
    fields: list[WireField] = []
    for still_allowed in range(allowed, -1, -1):
        if position >= stop:
            return fields, position, still_allowed
        # Nearly every op and task has a tag of one byte and a size of one or two, so that case is decoded in place.
        tag, start = data[position], position + 2
        if tag not in _SHORT_TAGS or start >= end or ((size := data[position + 1]) >= 0x80 and data[start] >= 0x80):
            tag, start, size = _field_head(loaded, position, end)
        elif size >= 0x80:
            size += (data[start] - 1) * 0x80
            start += 1
        if start + size > end:
            raise damaged(f"a field declares {size:,} bytes, found {end - start:,}", loaded.offset + position)
        position = start + size
        if tag & 7 == _DELIMITED:
            fields.append((tag >> 3, base + start, base + position))
    limit = f"a model may have {MAX_FIELDS:,} tasks, ops or other fields in one list at most"
    raise UnreadableError(limit, loaded.offset + position)


def _field_head(loaded: Loaded, position: int, end: int) -> tuple[int, int, int]:
    """The tag of the field at `position`, and the start and size of what is left of the field."""
    tag, start = _varint(loaded, position, end)
    number, wire_type = tag >> 3, tag & 7
    if number and wire_type in _FIXED_SIZES:
        return tag, start, _FIXED_SIZES[wire_type]
    if not number or wire_type not in (_DELIMITED, _VARINT):
        raise damaged(f"expected a protobuf field, found the tag {tag:#x}", loaded.offset + position)
    value, start = _varint(loaded, start, end)
    return tag, start, value if wire_type == _DELIMITED else 0


def _varint(loaded: Loaded, start: int, end: int) -> tuple[int, int]:
    data, position, value, shift = loaded.data, start, 0, 0
    while position < end and shift < 7 * _LONGEST_VARINT:
        byte = data[position]
        position += 1
        if byte < 0x80:
            return value | byte << shift, position
        value |= (byte & 0x7F) << shift
        shift += 7
    raise damaged("a protobuf number does not end", loaded.offset + start)


def ranges_of(fields: list[WireField], wanted: int) -> list[Range]:
    return [(start, end) for number, start, end in fields if number == wanted]


def follow(loaded: Loaded, start: int, end: int, *path: int) -> list[Range]:
    """Every payload at a path of field numbers, in order. For a field that is not repeated, the last one counts."""
    found = [(start, end)]
    for wanted in path:
        found = [inner for outer in found for inner in ranges_of(delimited_fields(loaded, *outer), wanted)]
    return found
