"""Where protobuf fields lie in a file, which the `protobuf` package does not tell."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import BinaryIO

from ..errors import UnreadableError
from ..layout import Span

MAX_FIELDS = 1_000_000  # in one message: the tasks of a sub-model, or the ops of a graph

_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_LONGEST_VARINT = 10


class Source:
    """A file that is read by byte range, so that what lies between, such as weights, is never touched."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = file.seek(0, os.SEEK_END)

    def read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        data = self._file.read(size)
        if len(data) < size:
            raise UnreadableError("the file ends early: it was cut off while being read", offset + len(data))
        return data


class Loaded(Source):
    """One range of a file, held in memory and still addressed by positions in the file."""

    def __init__(self, source: Source, span: Span) -> None:
        self.span = span
        self.data = source.read(*span)

    def read(self, offset: int, size: int) -> bytes:
        start = offset - self.span.offset
        return self.data[start : start + size]


def delimited_fields(source: Source, message: Span) -> Iterator[tuple[int, Span]]:
    """The number and the payload of each length-delimited field of a message."""
    offset, end = message.offset, message.end
    for _ in range(MAX_FIELDS + 1):
        if offset == end:
            return
        head = source.read(offset, min(2 * _LONGEST_VARINT, end - offset))
        tag, used = _varint(head, 0, offset)
        number, wire_type = tag >> 3, tag & 7
        size = _FIXED_SIZES.get(wire_type)
        if wire_type in (_VARINT, _DELIMITED):
            value, used = _varint(head, used, offset)
            size = value if wire_type == _DELIMITED else 0
        if size is None or not number:
            raise UnreadableError(f"the model is damaged: expected a protobuf field, found the tag {tag:#x}", offset)
        if offset + used + size > end:
            left = end - offset - used
            raise UnreadableError(f"the model is damaged: a field declares {size:,} bytes, found {left:,}", offset)
        if wire_type == _DELIMITED:
            yield number, Span(offset + used, size)
        offset += used + size
    raise UnreadableError(f"a model may have {MAX_FIELDS:,} tasks, ops or other fields in one list at most", offset)


def _varint(head: bytes, start: int, offset: int) -> tuple[int, int]:
    value = 0
    for position, byte in enumerate(head[start : start + _LONGEST_VARINT]):
        value |= (byte & 0x7F) << 7 * position
        if byte < 0x80:
            return value, start + position + 1
    raise UnreadableError("the model is damaged: a protobuf number does not end", offset + start)


def follow(source: Source, message: Span, *path: int) -> list[Span]:
    """Every payload at a path of field numbers, in order. For a field that is not repeated, the last one counts."""
    spans = [message]
    for wanted in path:
        spans = [span for outer in spans for number, span in delimited_fields(source, outer) if number == wanted]
    return spans
