"""Streaming a log of any size."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from re import Match

from ..errors import UnreadableError
from ..records import LONGEST_NAME
from ..window import CHUNK_SIZE, ENDLESS, Mapper, Reader, Stretch, Window, stretches
from .failure import KERNEL_FAILED, Failure, read_kernel_failure
from .folding import folded
from .wordings import SEARCHES, WORDINGS, Wording

_OVERLAP = 2 * LONGEST_NAME  # no message is longer, so chunks need not end where lines do
_GZIP_MAGIC = b"\x1f\x8b"
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_Sighting = tuple[Failure, bool]  # and whether it is a caller's echo
_Chunk = tuple[int, list[_Sighting]]  # its line feeds, and its failures with lines counted from 0


def find_failures(read: Reader) -> Iterator[Failure]:
    """The failures in a log, in order, with repeats folded. `read` is a binary file's `read` method."""
    return folded(_numbered(_chunks(Window(_as_utf8(read)))))


def find_failures_in_file(path: str | os.PathLike[str], mapper: Mapper = map) -> Iterator[Failure]:
    """The same for a regular file, in stretches that `mapper` may hand to other processes."""
    with open(path, "rb") as file:
        if file.peek().startswith((_GZIP_MAGIC, *_UTF_16_MARKS)):
            yield from find_failures(file.read)
        else:
            yield from folded(_numbered(chain.from_iterable(mapper(_chunks_in, stretches(path)))))


def _as_utf8(read: Reader) -> Reader:
    """PowerShell's `>` saves a log as UTF-16, in which no phrase would be found."""

    def chunks() -> Iterator[bytes]:
        yield head
        yield from iter(lambda: read(CHUNK_SIZE), b"")

    head = read(CHUNK_SIZE)
    if head.startswith(_GZIP_MAGIC):
        raise UnreadableError("this log is compressed: pipe it through zcat")
    stream = chunks()
    if head.startswith(_UTF_16_MARKS):
        stream = map(str.encode, codecs.iterdecode(stream, "utf-16", "replace"))
    return lambda _: next(stream, b"")


def _numbered(chunks: Iterable[_Chunk]) -> Iterator[_Sighting]:
    line = 1
    for line_feeds, sightings in chunks:
        yield from ((failure._replace(line=line + failure.line), is_echo) for failure, is_echo in sightings)
        line += line_feeds


def _chunks_in(stretch: Stretch) -> list[_Chunk]:
    with stretch.window(_OVERLAP) as window:
        return list(_chunks(window, stretch.start, stretch.end))


def _chunks(window: Window, start: int = 0, end: int = ENDLESS) -> Iterator[_Chunk]:
    """Each answers for the messages that begin in it, and sees enough on both sides to read them whole."""
    while start < end and window.reach(start - window.offset + 1):
        first = start - window.offset
        window.reach(first + CHUNK_SIZE // 2)
        data = window.data
        limit = min(end - window.offset, len(data) if window.is_final else len(data) - _OVERLAP)
        sightings, line_feeds, counted = [], 0, first
        for line_start, line_end in _suspect_lines(data, limit + _OVERLAP):
            for at, failure, is_echo in _failures_in(bytes(data[line_start:line_end]).rstrip(b"\r")):
                if first <= line_start + at < limit:
                    line_feeds += data.count(b"\n", counted, line_start + at)
                    counted = line_start + at
                    sightings.append((failure._replace(line=line_feeds), is_echo))
        yield line_feeds + data.count(b"\n", counted, limit), sightings
        start = window.offset + limit
        window.drop(max(0, limit - _OVERLAP))


def _suspect_lines(data: bytearray, size: int) -> list[tuple[int, int]]:
    lines = set()
    for search in SEARCHES:
        end = 0
        while match := search.search(data, end, size):
            start, end = data.rfind(b"\n", 0, match.start()) + 1, data.find(b"\n", match.end(), size)
            end = size if end < 0 else end
            lines.add((start, end))
    return sorted(lines)


def _failures_in(line: bytes) -> Iterator[tuple[int, Failure, bool]]:
    """A line may hold several messages, joined."""
    matches: list[tuple[int, Wording | None, Match[bytes]]] = [
        (match.start(), wording, match)
        for wording in WORDINGS
        if wording.keyword in line
        for match in wording.pattern.finditer(line)
    ]
    matches += [(match.start(), None, match) for match in KERNEL_FAILED.finditer(line)]
    end = 0
    for start, wording, match in sorted(matches, key=lambda found: found[0]):
        if start >= end:
            failure, end = (wording.read(match), match.end()) if wording else read_kernel_failure(line, match.end())
            yield start, failure, bool(wording and wording.is_echo)
