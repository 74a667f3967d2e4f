"""Finding the few lines of a log that may matter. This is the only step that touches every byte."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..files.kinds import encoding_of_log
from ..files.unpacking import Member
from .messages import vocabulary

BLOCK_SIZE = 1 << 20
MAX_LINE_SIZE = 16 << 20  # a longer line is searched in pieces
WRAP_DISTANCE = 16  # lines of other workers may stand between the two halves of a wrapped message

_FOLLOWERS = 8 * WRAP_DISTANCE  # it may be wrapped several times
_ENTRY_ENDS = (b"\r", b"\\n", b"[ERROR]", b"[FUNC:")
_WRAPPED_IN_JSON = (b',\\n"', b',\\r\\n"', b',",', b',"}')


class Line(NamedTuple):
    number: int  # from 0, in its block
    data: bytes
    has_keyword: bool  # if not, it is only of use as the second half of a wrapped message


class Found(NamedTuple):
    lines: list[Line]
    line_feeds: int  # in the whole block


def blocks(member: Member, is_ready: Callable[[], bool] | None = None) -> Iterator[bytes]:
    """The text as UTF-8, in blocks of whole lines. While `is_ready` says that no input has come, they are empty."""
    encoding = encoding_of_log(member.head) or "utf-8"
    decode = None if encoding.startswith("utf-8") else codecs.getincrementaldecoder(encoding)("replace").decode
    pieces: list[bytes | memoryview] = []
    size = 0
    try:
        while chunk := member.read(BLOCK_SIZE):
            chunk = decode(chunk).encode(errors="replace") if decode else chunk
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
    except (OSError, ValueError):  # the last line before the damage is still worth reading
        yield b"".join(pieces)
        raise
    if size:
        yield b"".join(pieces)


def search_block(block: bytes) -> Found:
    """The lines with a keyword, and those that may continue them. The first lines may continue the block before."""
    lines: list[Line] = []
    keywords = iter(vocabulary().keywords.find(block))
    keyword_at = next(keywords, None)
    start, number, followers = 0, 0, _FOLLOWERS
    while start < len(block) and (followers or keyword_at is not None):
        if not followers and keyword_at is not None:
            line_start = max(start, block.rfind(b"\n", start, keyword_at) + 1)
            number += _line_feeds(block[start:line_start])
            start = line_start
        end = block.find(b"\n", start) + 1 or len(block)
        has_keyword = keyword_at is not None and keyword_at < end
        while keyword_at is not None and keyword_at < end:
            keyword_at = next(keywords, None)
        data = block[start:end]
        lines.append(Line(number, data, has_keyword))
        followers = _FOLLOWERS if has_keyword and _may_be_wrapped(data) else max(0, followers - 1)
        start, number = end, number + data.endswith(b"\n")
    return Found(lines, number + _line_feeds(block[start:]))


def _may_be_wrapped(line: bytes) -> bool:
    line = line.rstrip(b" \t\r\n\xc2\xa0")
    return line.endswith(b",") or (line.endswith(b"}") and any(ending in line for ending in _WRAPPED_IN_JSON))


def _line_feeds(data: bytes) -> int:
    """`replace` finds them with memchr. That is three times as fast as `count`, which looks at each byte."""
    return len(data) - len(data.replace(b"\n", b""))
