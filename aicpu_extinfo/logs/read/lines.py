"""Finding the few lines of a log that may matter. This is the only step that touches every byte.

It is only a short cut. A small block is not searched at all, and the later stages then get every line of it.
"""

import codecs
import io
import re
import struct
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from ...files.chunks import CHUNK_SIZE, Chunk
from ...files.kinds import HEAD_SIZE, encoding_of_log, kind_of_file
from ...files.streams import Reader, size_of
from ..tables.vocabulary import IS_CODE, SEARCH_CODES, SEARCH_KEYWORDS, SEARCH_REGEXES, keywords_below_error

if TYPE_CHECKING:
    from ...files.literal_search import TextSearch

BLOCK_SIZE = 1 << 19
SMALL_BLOCK = 1 << 14  # to read all of its lines is quicker than to prepare a search
MAX_LINE_SIZE = 16 << 20  # a longer line is searched in pieces
TAIL_SIZE = 1 << 14
REACH = 24  # how many lines after its start a message may go on. Lines of other workers may stand in between.
COLOUR = r"\x1b\[[0-9;]{0,20}[A-Za-z]"

_FEW_LINES = 200  # in a block. They are read without a search.
_HEAD = 24  # bytes at the start of a line, which hold its level and its module
_BELOW_ERROR = rb"\[(?:INFO|DEBUG|WARNING|EVENT)\] [A-Z_]+\("
_UP_TO_OTHER_HEAD = rb"(?s)(?:(?=%b).{%d})*.{%d}" % (_BELOW_ERROR, _HEAD, _HEAD)
# A traceback, an exception, a report, or a line that was wrapped after a comma, a colon or its header.
_GOES_ON = (
    rb'File "|Traceback|terminate|Root Cause|Error|Exception|E\w\d{4}|'
    rb',(?:\\r)?(?:\\n)?"[,}]|(?:[,:\[\]]|\):[\d.:-]+)\s*$'
)
_REST_OF_LINE = rb"[^\r\n]*"
_NEXT_LINES = rb"(?:[^\n]{0,4096}\n){0,%d}[^\r\n]{0,4096}(?![^\r\n])" % REACH


Excerpt = tuple[int, bytes]
"""Whole lines, with the number of line feeds before them in their block."""


class Block(NamedTuple):
    """What may matter in a block of text."""

    excerpts: list[Excerpt]
    line_feeds: int
    tail: bytes  # the last of its bytes, whatever they say


def blocks_of(read: Reader, encoding: str = "utf-8", is_ready: Callable[[], bool] | None = None) -> Iterator[bytes]:
    """The text as UTF-8, in blocks of whole lines. While `is_ready` says that no input has come, they are empty."""
    decode = None if encoding.startswith("utf-8") else codecs.getincrementaldecoder(encoding)("replace").decode
    pieces: list[bytes | memoryview] = []
    size = 0
    while piece := read(BLOCK_SIZE):
        if decode:
            piece = decode(piece).encode(errors="replace")
        size += len(piece)
        end = piece.rfind(b"\n") + 1 or piece.rfind(b"\r") + 1  # a progress bar never ends its line
        if not end and size > MAX_LINE_SIZE:
            end = max(0, piece.rfind(b"\\n"), piece.rfind(b"[ERROR]")) or len(piece)
        if end:
            yield b"".join([*pieces, memoryview(piece)[:end]])
            pieces, size = [], len(piece) - end
        pieces.append(piece[end:])
        while is_ready and not is_ready():
            yield b""
    if size:
        yield b"".join(pieces)


def is_plain_utf8(head: bytes) -> bool:
    return kind_of_file(head) == "text" and (encoding_of_log(head) or "").startswith("utf-8")


def search_small_file(path: str) -> list[Block] | None:
    """None if it is large, or not plain UTF-8. If it cannot be read, whoever reads it next will say why."""
    with suppress(OSError), open(path, "rb") as file:
        size, head = size_of(file), file.read(HEAD_SIZE)
        if size and size <= CHUNK_SIZE and is_plain_utf8(head):
            return search_chunk(Chunk(path, 0, size))
    return None


def search_chunk(chunk: Chunk) -> list[Block]:
    """Of a UTF-8 file. A line that crosses a border belongs to the chunk before the border."""
    with open(chunk.path, "rb") as file:
        start, end = chunk.start and _end_of_line(file, chunk.start), _end_of_line(file, chunk.end)
        file.seek(start)
        return list(search_blocks(blocks_of(lambda size: file.read(min(size, end - file.tell())))))


def _end_of_line(file: BinaryIO, offset: int) -> int:
    file.seek(offset)
    rest = file.readline(MAX_LINE_SIZE)
    return offset + (rest.find(b"\r") + 1 or len(rest))


def search_blocks(blocks: Iterable[bytes]) -> Iterator[Block]:
    goes_on = True  # a message of the block before may go on in this one
    for block in map(_without_markup, blocks):
        if len(block) <= SMALL_BLOCK:
            excerpts, line_feeds = [(0, block)], block.count(b"\n")
        elif re.search(rb"\n" + _BELOW_ERROR, block[:HEAD_SIZE]):
            excerpts, line_feeds = _search_plog(block, goes_on)
        else:
            excerpts, line_feeds = _search_text(block, goes_on)
        goes_on = bool(excerpts) and excerpts[-1][0] + excerpts[-1][1].count(b"\n") + REACH >= line_feeds
        yield Block(excerpts, line_feeds, block[-TAIL_SIZE:])


def _without_markup(block: bytes) -> bytes:
    """grep colours a part of a word, and a web page changes spaces. Either would hide a keyword."""
    if b"\x1b" in block:
        block = re.sub(COLOUR.encode(), b"", block)
    if b"\xc2" in block:
        block = block.replace("\xa0".encode(), b" ")
    return block


@cache
def _search(keywords: tuple[str, ...], regexes: tuple[str, ...]) -> "TextSearch":
    from ...files.literal_search import TextSearch

    return TextSearch(keywords, regexes)


def _keywords_in(text: bytes) -> list[int]:
    """One pass for all of them would take twice as long as these three."""
    offsets = _search(SEARCH_KEYWORDS[::2], ()).find(text) + _search(SEARCH_KEYWORDS[1::2], SEARCH_REGEXES).find(text)
    is_code = re.compile(IS_CODE).match
    return sorted(offsets + [offset for offset in _search((), SEARCH_CODES).find(text) if is_code(text, offset)])


def _search_plog(block: bytes, goes_on: bool) -> tuple[list[Excerpt], int]:
    """Most lines of a plog are below ERROR level. To drop them is quicker than to search them for every keyword."""
    lines = io.BytesIO(block).readlines()
    heads = struct.pack(f"{_HEAD}s" * len(lines), *lines)  # side by side, so that one match passes over many lines
    kept = {found.end() // _HEAD - 1 for found in re.finditer(_UP_TO_OTHER_HEAD, heads)}
    # A line of a lower level also matters if a report or an error was joined to its end.
    if offsets := _search(("[FUNC:", *keywords_below_error()), (r"[^\n]\[ERROR\]",)).find(block):
        ends = list(accumulate(map(len, lines)))
        kept.update(bisect(ends, offset) for offset in offsets)
    if len(kept) > _FEW_LINES:
        return _search_text(b"".join([line if at in kept else b"\n" for at, line in enumerate(lines)]), goes_on)
    return [(at, lines[at]) for at in sorted(kept)], len(lines) - (not block.endswith(b"\n"))


def _search_text(text: bytes, goes_on: bool) -> tuple[list[Excerpt], int]:
    excerpts, line_feeds, counted = [], 0, 0
    for start, end in _bounds(text, goes_on):
        line_feeds, counted = line_feeds + text.count(b"\n", counted, start), start
        excerpts.append((line_feeds, text[start:end]))
    return excerpts, line_feeds + text.count(b"\n", counted)


def _bounds(text: bytes, goes_on: bool) -> list[tuple[int, int]]:
    """The lines that have a keyword, and after each line that may go on, the lines within reach."""
    rest_of_line, next_lines, may_go_on = map(re.compile, (_REST_OF_LINE, _NEXT_LINES, _GOES_ON))
    bounds, line_end = [(0, _end_of(next_lines, text, 0) if goes_on else 0)], 0
    for offset in _keywords_in(text):
        offset += 1  # a match may begin with the end of the line before
        if offset <= line_end:
            continue
        start = max(line_end, text.rfind(b"\n", line_end, offset) + 1)
        start = max(start, text.rfind(b"\r", start, offset) + 1)
        end = line_end = _end_of(rest_of_line, text, offset)
        if may_go_on.search(text, start, end):
            end = _end_of(next_lines, text, end)
        if start <= bounds[-1][1]:
            start, earlier_end = bounds.pop()
            end = max(end, earlier_end)
        bounds.append((start, end))
    return bounds


def _end_of(regex: re.Pattern[bytes], text: bytes, start: int) -> int:
    found = regex.match(text, start)
    return found.end() if found else start
