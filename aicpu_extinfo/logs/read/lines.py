"""From searched blocks to the numbered lines that are worth reading."""

import re
from collections import deque
from collections.abc import Callable, Iterator

from .blocks import Block

REACH = 24  # how many lines after its start a message may go on. Lines of other workers may stand in between.

_END_SIZE = 1 << 15  # the last lines of a log are looked for in so many bytes
_LINE = re.compile(rb"[^\r\n]+")

NumberedLine = tuple[int, bytes]


class LinePicker:
    """Gives each line that the search found, and the lines after it for as long as `wants_next_line` says so."""

    def __init__(self, wants_next_line: Callable[[], bool]) -> None:
        self._wants_next_line = wants_next_line
        self._line_feeds = 0
        self._last_blocks: deque[Block] = deque()
        self._size_of_last_blocks = 0

    def lines_in(self, block: Block) -> Iterator[NumberedLine]:
        first_number = self._line_feeds + 1
        self._add(block)
        text, number, position = b"", first_number, 0
        for line_feeds, offset, line in [*block.hits, (block.line_feeds, block.size, b"")]:
            if position < offset and self._wants_next_line():
                text = text or block.text()
                yield from self._wanted_lines(text, position, offset, number)
            number, position = first_number + line_feeds, offset + len(line)
            if line:
                yield number, line

    def _wanted_lines(self, text: bytes, start: int, end: int, number: int) -> Iterator[NumberedLine]:
        for line in _LINE.finditer(text, start, end):
            number += text.count(b"\n", start, line.start())
            start = line.end()
            yield number, line[0]
            if not self._wants_next_line():
                return

    def _add(self, block: Block) -> None:
        self._line_feeds += block.line_feeds
        if block.size:
            self._last_blocks.append(block)
            self._size_of_last_blocks += block.size
            while self._size_of_last_blocks - self._last_blocks[0].size >= _END_SIZE:
                self._size_of_last_blocks -= self._last_blocks.popleft().size

    def last_lines(self) -> list[NumberedLine]:
        """Up to the very last, whose number is that of all lines. If the first lacks its start, a mark says so."""
        text = b"".join(block.text() for block in self._last_blocks)
        end = text[-_END_SIZE:]
        if len(text) > _END_SIZE and b"\n" not in text[-_END_SIZE - 1 : -_END_SIZE + 1]:
            end = b"[...] " + end
        first_number = self._line_feeds + 1 - end.count(b"\n")
        return list(enumerate(end.removesuffix(b"\n").split(b"\n"), first_number)) if end else []


def decoded(line: bytes) -> str:
    """Without a byte-order mark, or the zeros that a crash leaves."""
    return line.decode(errors="backslashreplace").lstrip("\ufeff\0").rstrip()
