"""Cutting a log into blocks of whole lines, and searching each. Blocks of a file can be searched in any process."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from ...files.chunks import CHUNK_SIZE, Chunk
from ...files.kinds import HEAD_SIZE, is_plain_log
from ...files.streams import Reader, Stream, pieces_of, size_of
from .sieve import sift

BLOCK_SIZE = 1 << 17  # with its copies, it stays in the processor's cache
MAX_LINE_SIZE = 16 << 20  # a longer line is read in pieces
COLOUR = r"\x1b\[[0-9;]{0,20}[A-Za-z]"


class Block(NamedTuple):
    """A part of a log that has been searched."""

    hits: list[tuple[int, int, bytes]]  # as in `Sifted`
    line_feeds: int
    size: int
    source: bytes | Chunk  # to read a block again when it is needed is quicker than to send it to another process

    def text(self) -> bytes:
        if isinstance(self.source, bytes):
            return self.source
        with open(self.source.path, "rb") as file:
            file.seek(self.source.start)
            return _without_markup(file.read(self.source.end - self.source.start))


def search_stream(read: Reader, encoding: str) -> Iterator[Block]:
    if encoding != "utf-8":
        read = Stream(text.encode() for text in codecs.iterdecode(pieces_of(read), encoding, "replace")).read
    return map(_searched, _whole_lines(read))


def search_small_file(path: str) -> list[Block] | None:
    """None if it is large, or not plain UTF-8. If it cannot be read, whoever reads it next will say why."""
    with suppress(OSError), open(path, "rb") as file:
        size, head = size_of(file), file.read(HEAD_SIZE)
        if size and size <= CHUNK_SIZE and is_plain_log(head):
            return search_chunk(Chunk(path, 0, size))
    return None


def search_chunk(chunk: Chunk) -> list[Block]:
    """Of a UTF-8 file. A line that crosses a border belongs to the chunk before the border."""
    with open(chunk.path, "rb") as file:
        start = _next_line(file, chunk.start, chunk.end) if chunk.start else 0
        if start is None:
            return []
        end = _next_line(file, chunk.end, size_of(file) or 0)
        file.seek(start)
        blocks = []
        for text in _whole_lines(lambda size: file.read(size if end is None else min(size, end - file.tell()))):
            if text:
                blocks.append(_searched(text)._replace(source=Chunk(chunk.path, start, start + len(text))))
                start += len(text)
        return blocks


def _next_line(file: BinaryIO, start: int, end: int) -> int | None:
    """The offset after the first line break from `start` to `end`, if there is one."""
    file.seek(start)
    for offset in range(start, end, HEAD_SIZE):
        if line_break := re.search(rb"[\r\n]", file.read(min(HEAD_SIZE, end - offset))):
            return offset + line_break.end()
    return None


def _whole_lines(read: Reader) -> Iterator[bytes]:
    """One text for each read, so that the reader of a live pipe never waits here twice. A text may be empty."""
    unfinished = bytearray()
    while piece := read(min(BLOCK_SIZE, MAX_LINE_SIZE - len(unfinished))):
        end = piece.rfind(b"\n") + 1
        end = max(end, piece.rfind(b"\r", end) + 1)
        if not end and len(unfinished) + len(piece) == MAX_LINE_SIZE:
            end = len(piece)
        if end:
            yield b"".join([unfinished, memoryview(piece)[:end]])
            unfinished.clear()
        else:
            yield b""
        unfinished += piece[end:]
    yield bytes(unfinished)


def _searched(raw: bytes) -> Block:
    text = _without_markup(raw)
    return Block(*sift(text), len(text), text)


def _without_markup(text: bytes) -> bytes:
    """grep colours a part of a word, and a web page changes spaces. Either would hide a word."""
    if b"\x1b" in text:
        text = re.sub(COLOUR.encode(), b"", text)
    if b"\xc2" in text:
        text = text.replace("\xa0".encode(), b" ")
    return text
