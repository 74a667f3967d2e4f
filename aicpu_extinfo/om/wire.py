"""Where protobuf fields lie in a file, which the `protobuf` package does not tell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..errors import UnreadableError
from ..phrases import as_text
from .file_bytes import Loaded

MAX_FIELDS = 1_000_000  # in one message: the tasks of a sub-model, or the ops of a graph

_VARINT, _DELIMITED = 0, 2  # wire types, which are the lowest three bits of a tag
_FIXED_SIZES = {1: 8, 5: 4}  # by wire type
_LONGEST_VARINT = 10
_LONGEST_HEAD = 2 * _LONGEST_VARINT  # a tag and a size
_RUN = 256 << 10  # bytes: few calls, and still within the processor's cache
_SHORT_TAGS = frozenset(number << 3 | _DELIMITED for number in range(1, 16))  # those that take one byte

Range = tuple[int, int]  # a start and an end
WireField = tuple[int, int, int]  # its number, and the start and end of its payload


class Run(NamedTuple):
    """Some consecutive fields of a large message. Their bytes are a valid message of the same type."""

    start: int
    end: int
    fields: list[WireField]  # the length-delimited ones


def damaged(what: str, offset: int) -> UnreadableError:
    return UnreadableError(f"the model is damaged: {what}", offset)


def delimited_fields(loaded: Loaded, start: int, end: int) -> list[WireField]:
    """The length-delimited fields of the message from `start` to `end`."""
    return _Walk(loaded).run(loaded, start, end, end).fields


def runs_of_fields(loaded: Loaded, start: int, end: int) -> Iterator[Run]:
    """The same for a large message, which may still be in its file. It is read one run at a time."""
    walk = _Walk(loaded)
    while start < end:
        stop = min(start + _RUN, end)
        # The head of the run's last field may reach past `stop`. Its payload is not needed.
        window = loaded.part(start, min(stop + _LONGEST_HEAD, end))
        run = walk.run(window, start, stop, end)
        yield run
        start = run.end


class _Walk:
    """Steps through the fields of one message, and refuses a message that has too many."""

    def __init__(self, loaded: Loaded) -> None:
        self._offset = loaded.offset
        self._fields_seen = 0

    def run(self, window: Loaded, start: int, stop: int, end: int) -> Run:
        """The fields that begin from `start` to `stop`, in a message that ends at `end`. `window` holds their heads."""
        shift = window.offset - self._offset
        position, window_stop, window_end = start - shift, stop - shift, end - shift
        data = window.data
        fields: list[WireField] = []
        for seen in range(self._fields_seen, MAX_FIELDS + 1):
            if position >= window_stop:
                self._fields_seen = seen
                return Run(start, position + shift, fields)
            # Nearly every op and task has a tag of one byte and a size of one or two. A call for each would make a
            # command up to a tenth slower, so these two cases are decoded here.
            tag = data[position]
            is_short = tag in _SHORT_TAGS and position + 2 < window_end
            if is_short and data[position + 1] < 0x80:
                payload, size = position + 2, data[position + 1]
            elif is_short and data[position + 2] < 0x80:
                payload, size = position + 3, data[position + 1] & 0x7F | data[position + 2] << 7
            else:
                tag, payload, size = _field_head(window, position, window_end)
            if payload + size > window_end:
                message = f"a field declares {size:,} bytes, found {window_end - payload:,}"
                raise damaged(message, window.offset + position)
            position = payload + size
            if tag & 7 == _DELIMITED:
                fields.append((tag >> 3, payload + shift, position + shift))
        limit = f"a model may have {MAX_FIELDS:,} tasks, ops or other fields in one list at most"
        raise UnreadableError(limit, window.offset + position)


def _field_head(loaded: Loaded, position: int, end: int) -> tuple[int, int, int]:
    """The tag of the field at `position`, and the start and size of its payload."""
    tag, start = _varint(loaded, position, end)
    number, wire_type = tag >> 3, tag & 7
    if number and wire_type in _FIXED_SIZES:
        return tag, start, _FIXED_SIZES[wire_type]
    if not number or wire_type not in (_DELIMITED, _VARINT):
        raise damaged(f"expected a protobuf field, found the tag {tag:#x}", loaded.offset + position)
    value, start = _varint(loaded, start, end)
    if wire_type == _VARINT:  # the number was its whole value
        return tag, start, 0
    return tag, start, value


def _varint(loaded: Loaded, start: int, end: int) -> tuple[int, int]:
    """The number at `start`, and the position after it."""
    data, position, value, shift = loaded.data, start, 0, 0
    while position < end and shift < 7 * _LONGEST_VARINT:
        byte = data[position]
        position += 1
        if byte < 0x80:
            return value | byte << shift, position
        value |= (byte & 0x7F) << shift
        shift += 7
    raise damaged("a protobuf number does not end", loaded.offset + start)


def ranges_of(fields: Iterable[WireField], wanted: int) -> list[Range]:
    return [(start, end) for number, start, end in fields if number == wanted]


def text_of(loaded: Loaded, fields: Iterable[WireField], wanted: int) -> str:
    """A text field. If it is stored several times the last one counts, and if it is not stored it is empty."""
    ranges = ranges_of(fields, wanted)
    if not ranges:
        return ""
    start, end = ranges[-1]
    return as_text(loaded.data[start:end])


def follow(loaded: Loaded, start: int, end: int, *path: int) -> list[Range]:
    """Every payload at a path of field numbers, in order. For a field that is not repeated, the last one counts."""
    found = [(start, end)]
    for wanted in path:
        found = [inner for outer in found for inner in ranges_of(delimited_fields(loaded, *outer), wanted)]
    return found
