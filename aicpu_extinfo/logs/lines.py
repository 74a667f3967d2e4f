"""Finding the few lines of a log that may matter. This is the only step that touches every byte."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..files.kinds import encoding_of_log
from ..files.stretches import Stretch
from ..files.unpacking import Member
from .codes import REPORT_CODE
from .messages import vocabulary

BLOCK_SIZE = 1 << 20
MAX_LINE_SIZE = 16 << 20  # a longer line is searched in pieces
WRAP_DISTANCE = 16  # lines of other workers may stand between the two halves of a wrapped message
SHORT_LINE = 90  # it has room for little more than a header

_FOLLOWERS = 8 * WRAP_DISTANCE  # it may be wrapped several times
_ENTRY_ENDS = (b"\r", b"\\n", b"[ERROR]", b"[FUNC:")
_WRAPPED_IN_JSON = (b',\\n"', b',\\r\\n"', b',",', b',"}')
_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,20}[A-Za-z]")
_NO_CHATTER = rb"\n(?!\[(?:INFO|DEBUG|EVENT)\] [A-Z]+\().*"
_BETWEEN_CHATTER = re.compile(rb"%s(?:%s)*" % (_NO_CHATTER, _NO_CHATTER))
_REPORT = re.compile(REPORT_CODE.encode() + rb"[:) ]")


class Picked(NamedTuple):
    """From one block: the number of each line, its bytes, and whether it is of use even if it continues no other."""

    lines: list[tuple[int, bytes, bool]]
    line_feeds: int  # in the whole block


def blocks(member: Member, is_ready: Callable[[], bool] | None = None) -> Iterator[bytes]:
    """The text as UTF-8, in blocks of whole lines. While `is_ready` says that no input has come, they are empty."""
    encoding = encoding_of_log(member.head) or "utf-8"
    decode = None if encoding.startswith("utf-8") else codecs.getincrementaldecoder(encoding)("replace").decode
    pieces: list[bytes | memoryview] = []
    size = 0
    while chunk := member.read(BLOCK_SIZE):
        if decode:
            chunk = decode(chunk).encode(errors="replace")
        size += len(chunk)
        end = chunk.rfind(b"\n") + 1
        if not end and size > MAX_LINE_SIZE:
            end = max(0, *map(chunk.rfind, _ENTRY_ENDS)) or len(chunk)
        if end:
            yield b"".join([*pieces, memoryview(chunk)[:end]])
            pieces, size = [], len(chunk) - end
        pieces.append(chunk[end:])
        while is_ready and not is_ready():
            yield b""
    if size:
        yield b"".join(pieces)


def pick_from_stretch(stretch: Stretch) -> list[Picked]:
    """From the lines that start in a stretch of a UTF-8 file."""
    picked = []
    with open(stretch.path, "rb") as file:
        if stretch.start:
            file.seek(stretch.start - 1)
            file.readline(MAX_LINE_SIZE)  # the stretch before reads this line
        while (left := stretch.end - file.tell()) > 0 and (block := file.read(min(left, BLOCK_SIZE // 4))):
            if not block.endswith(b"\n"):
                block += file.readline(MAX_LINE_SIZE)
            picked.append(pick_from_block(block))
    return picked


def pick_from_block(block: bytes) -> Picked:
    """The lines with a keyword, and those that may continue them. The first lines may continue the block before."""
    block = _without_chatter(_without_markup(block))
    hits = vocabulary().keywords.find(block) + [report.start() for report in _REPORT.finditer(block)]
    hits.sort(reverse=True)
    lines = []
    start, number, followers = 0, 0, WRAP_DISTANCE
    while start < len(block) and (followers or hits):
        if not followers:
            line_start = max(start, block.rfind(b"\n", start, hits[-1]) + 1)
            number += _line_feeds(block[start:line_start])
            start = line_start
        end = block.find(b"\n", start) + 1 or len(block)
        has_keyword = bool(hits) and hits[-1] < end
        while hits and hits[-1] < end:
            hits.pop()
        data = block[start:end]
        lines.append((number, data, has_keyword))
        if _may_be_wrapped(data):
            followers = _FOLLOWERS if has_keyword else max(followers - 1, WRAP_DISTANCE)
        elif followers:
            followers -= 1
        start, number = end, number + data.endswith(b"\n")
    return Picked(lines, number + _line_feeds(block[start:]))


def _without_markup(block: bytes) -> bytes:
    """grep colours a part of a word, and a web page changes spaces. Either would hide a keyword."""
    if b"\x1b" in block:
        block = _COLOUR.sub(b"", block)
    if b"\xc2" in block:
        block = block.replace("\xa0".encode(), b" ")
    return block


def _without_chatter(block: bytes) -> bytes:
    """Most lines of a plog only say what it does. To empty them is faster than to search them for every keyword."""
    kept = [lines.span() for lines in _BETWEEN_CHATTER.finditer(block)]
    in_chatter = [at for at in vocabulary().keywords_in_chatter.find(block) if block[at - 1 : at] != b"\n"]
    pieces, position = [], 0
    for start, end in sorted([*kept, *((at, at) for at in [0, *in_chatter])]):
        if end < position:
            continue
        start = max(position, block.rfind(b"\n", position, start + 1))
        end = _end_of_line(block, end)
        pieces += [b"\n" * _line_feeds(block[position:start]), block[start:end]]
        position = end
    return b"".join(pieces) + b"\n" * _line_feeds(block[position:])


def _end_of_line(block: bytes, at: int) -> int:
    end = block.find(b"\n", at)
    return len(block) if end < 0 else end


def _may_be_wrapped(line: bytes) -> bool:
    line = line.rstrip()
    if (line.endswith(b"]") or len(line) < SHORT_LINE) and b"[ERROR]" in line:  # the words may be on the next line
        return True
    return line.endswith(b",") or (line.endswith(b"}") and any(ending in line for ending in _WRAPPED_IN_JSON))


def _line_feeds(data: bytes) -> int:
    """`replace` finds them with memchr. That is faster than `count`, which looks at each byte."""
    return len(data) - len(data.replace(b"\n", b""))
