"""Finding the few lines of a log that may matter. This is the only step that touches every byte."""

import codecs
import io
import re
import struct
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from ...files.chunks import CHUNK_SIZE, Chunk
from ...files.kinds import HEAD_SIZE, encoding_of_log, kind_of_file
from ...files.literal_search import Literals
from ...files.streams import PIECE_SIZE, size_of
from ...files.unpacking import Member
from ..parse.messages import vocabulary
from ..tables.codes import REPORT_CODE

BLOCK_SIZE = 1 << 20
MAX_LINE_SIZE = 16 << 20  # a longer line is searched in pieces
WRAP_DISTANCE = 16  # lines of other workers may stand between the two halves of a wrapped message
LONGEST_MESSAGE = 12  # of a report, in lines after its head
SHORT_LINE = 90  # it has room for little more than a header
COLOUR = r"\x1b\[[0-9;]{0,20}[A-Za-z]"
MAY_CONTINUE, NEARBY, ONLY_ERROR, HAS_KEYWORD = range(4)  # why a line is picked

_FOLLOWERS = 8 * WRAP_DISTANCE  # it may be wrapped several times
_ENTRY_ENDS = (b"\r", b"\\n", b"[ERROR]", b"[FUNC:")
_WRAPPED_IN_JSON = (b',\\n"', b',\\r\\n"', b',",', b',"}')
_COLOUR = re.compile(COLOUR.encode())
_CHATTER = (b"[INFO] ", b"[DEBUG]", b"[WARNIN", b"[EVENT]")
_BLANK = b"\n" * 7  # a line that begins so is of no use either
_NOT_BLANK = re.compile(rb"[^\n]")
_NO_CODE = re.compile(rb"[\d.]\d|.\d{1,5}(?!\d)|.\d{7}", re.DOTALL)  # a number, but not of six digits
_REPORT = re.compile(REPORT_CODE.encode() + rb"[:) ]")


class Picked(NamedTuple):
    """From one block: the number of each line, its bytes, and why it was picked."""

    lines: list[tuple[int, bytes, int]]
    line_feeds: int  # in the whole block


def blocks(member: Member, is_ready: Callable[[], bool] | None = None) -> Iterator[bytes]:
    """The text as UTF-8, in blocks of whole lines. While `is_ready` says that no input has come, they are empty."""
    encoding = encoding_of_log(member.head) or "utf-8"
    decode = None if encoding.startswith("utf-8") else codecs.getincrementaldecoder(encoding)("replace").decode
    pieces: list[bytes | memoryview] = []
    size = 0
    while piece := member.read(BLOCK_SIZE):
        if decode:
            piece = decode(piece).encode(errors="replace")
        size += len(piece)
        end = piece.rfind(b"\n") + 1
        if not end and size > MAX_LINE_SIZE:
            end = max(0, *map(piece.rfind, _ENTRY_ENDS)) or len(piece)
        if end:
            yield b"".join([*pieces, memoryview(piece)[:end]])
            pieces, size = [], len(piece) - end
        pieces.append(piece[end:])
        while is_ready and not is_ready():
            yield b""
    if size:
        yield b"".join(pieces)


def pick_from_small_file(path: str) -> list[Picked] | None:
    """None if it is large, or not plain UTF-8. If it cannot be read, whoever reads it next will say why."""
    with suppress(OSError), open(path, "rb") as file:
        size, head = size_of(file), file.read(HEAD_SIZE)
        if size and size <= CHUNK_SIZE and is_plain_utf8(head):
            return pick_from_chunk(Chunk(path, 0, size))
    return None


def is_plain_utf8(head: bytes) -> bool:
    return kind_of_file(head) == "text" and (encoding_of_log(head) or "").startswith("utf-8")


def pick_from_chunk(chunk: Chunk) -> list[Picked]:
    """From the lines that start in a chunk of a UTF-8 file."""
    picked = []
    with open(chunk.path, "rb") as file:
        if chunk.start:
            file.seek(chunk.start - 1)
            file.readline(MAX_LINE_SIZE)  # the chunk before reads this line
        while (left := chunk.end - file.tell()) > 0 and (block := file.read(min(left, BLOCK_SIZE // 2))):
            if not block.endswith(b"\n"):
                block += file.readline(MAX_LINE_SIZE)
            picked.append(pick_from_block(block))
    return picked


def pick_from_block(block: bytes) -> Picked:
    """The lines with a keyword, and those that may continue them. The first lines may continue the block before."""
    block, words = _without_markup(block), vocabulary()
    all_lines = io.BytesIO(block).readlines()
    numbers = _numbers_without_chatter(block, all_lines, words.keywords_in_chatter)
    lines = [all_lines[number] for number in numbers]
    uses = _uses(lines, words.keywords)
    if len(block) < PIECE_SIZE // 2:  # the input has paused or is about to end, and what follows may need these lines
        uses = dict.fromkeys(range(len(lines))[-LONGEST_MESSAGE:], NEARBY) | uses
    reach = min(WRAP_DISTANCE, len(lines))
    followers = list(range(reach))
    for index in sorted(uses):
        if uses[index] != NEARBY and _may_be_wrapped(lines[index]):
            start, reach = max(index, reach), min(index + _FOLLOWERS, len(lines))
            followers += range(start, reach)
    uses = dict.fromkeys(followers, MAY_CONTINUE) | uses
    line_feeds = len(all_lines) - (block[-1:] not in b"\n")
    return Picked([(numbers[index], lines[index], uses[index]) for index in sorted(uses)], line_feeds)


def _numbers_without_chatter(block: bytes, lines: list[bytes], keywords: Literals) -> Sequence[int]:
    """Most lines of a plog are below ERROR level. To leave them out is faster than to search them for every keyword."""
    # The first seven bytes of all lines, side by side. This takes a third of the time of `startswith` on each.
    heads = struct.pack("7sx" * len(lines), *lines)
    for level in _CHATTER:
        heads = heads.replace(level, _BLANK)
    first_bytes = heads[::8]
    if _BLANK[0] not in first_bytes:
        return range(len(lines))
    inside_lines = [at for at in keywords.find(block) if block[at - 1 : at] != b"\n"]
    return sorted({*(found.start() for found in _NOT_BLANK.finditer(first_bytes)), *_lines_at(inside_lines, lines)})


def _uses(lines: list[bytes], keywords: Literals) -> dict[int, int]:
    """By index: the lines with a keyword, those after a report's head, and those before a line with no header."""
    text = b"".join(lines)
    hits = [at for at in keywords.find(text) if not _NO_CODE.match(text, max(0, at - 1))]
    heads = _lines_at([report.start() for report in _REPORT.finditer(text)], lines)
    with_words = {*heads, *_lines_at([at for at in hits if not text.startswith(b"ERROR", at)], lines)}
    nearby = {index for head in heads for index in range(head, head + LONGEST_MESSAGE + 1)}
    for index in with_words:
        if b"[ERROR]" not in lines[index][:SHORT_LINE]:
            nearby.update(range(max(0, index - LONGEST_MESSAGE), index))
    uses = {index: NEARBY for index in nearby if index < len(lines)}
    uses |= {index: HAS_KEYWORD if index in nearby else ONLY_ERROR for index in _lines_at(hits, lines)}
    return uses | dict.fromkeys(with_words, HAS_KEYWORD)


def _lines_at(offsets: list[int], lines: list[bytes]) -> list[int]:
    ends = list(accumulate(map(len, lines))) if offsets else []
    return [bisect(ends, offset) for offset in offsets]


def _without_markup(block: bytes) -> bytes:
    """grep colours a part of a word, and a web page changes spaces. Either would hide a keyword."""
    if b"\x1b" in block:
        block = _COLOUR.sub(b"", block)
    if b"\xc2" in block:
        block = block.replace("\xa0".encode(), b" ")
    return block


def _may_be_wrapped(line: bytes) -> bool:
    line = line.rstrip()
    if (line.endswith(b"]") or len(line) < SHORT_LINE) and b"[ERROR]" in line:  # the words may be on the next line
        return True
    return line.endswith(b",") or (line.endswith(b"}") and any(ending in line for ending in _WRAPPED_IN_JSON))
