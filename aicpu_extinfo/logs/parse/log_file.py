"""Reading one file, block by block, into events."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable

from ..read.entries import Entries, Entry, Evidence, LogStream
from ..read.lines import TAIL_SIZE, Block
from ..read.paths import Origin
from .events import Event, Quote
from .last_words import TAIL_LINES, unread_end
from .reader import StreamReader

_MOST_REPEATS, _MOST_KINDS = 64, 4096
_MAY_HAVE_CODE = re.compile(rb"07[09]\d\d")  # of those that prove a failure, such as 507018


class LogFile:
    def __init__(self, source: str, take: Callable[[Event], None], since: str | None) -> None:
        self._source, self._take, self._since = source, take, since
        self._entries = Entries(source, self._read_entry)
        self._readers: dict[LogStream, StreamReader] = {}
        self._repeats: dict[object, list[Event]] = {}  # for each kind of plain error line: where each was counted
        self._outcomes: list[Event | None] = []  # of the entries in the current line
        self._lines_read: deque[int] = deque(maxlen=10 * TAIL_LINES)  # the latest that were errors, or parts of one
        self._tail = b""
        self._line_feeds = 0

    @property
    def last_error(self) -> int:
        """Its line, or 0."""
        return self._lines_read[-1] if self._lines_read else 0

    @property
    def lines(self) -> int:
        return self._line_feeds + (self._tail[-1:] not in b"\n")

    def read(self, block: Block) -> None:
        for before, data in block.excerpts:
            for number, line in enumerate(data.split(b"\n"), self._line_feeds + before + 1):
                if line:
                    self._read_line(number, line)
        self._line_feeds += block.line_feeds
        self._tail = (self._tail + block.tail)[-TAIL_SIZE:]

    def _read_line(self, number: int, line: bytes) -> None:
        """A process may log one harmless error millions of times, each time with other numbers:

            [ERROR] DRV(4117,python3):2026-03-14-09:26:53.589.793 [sensor.c:31]4117 query of sensor 3 failed, ret=5.

        After the first few, such a line is only counted. That takes a tenth of the time.
        """
        kind = line[: line.find(b"):") + 1], line.translate(None, b"0123456789abcdef")
        repeats = self._repeats.get(kind, [])
        if len(repeats) >= _MOST_REPEATS and not _MAY_HAVE_CODE.search(line, len(kind[0])):
            repeats[-1].times += 1
            self._lines_read.append(number)
            return
        self._outcomes.clear()
        self._entries.read(number, line.decode(errors="backslashreplace").rstrip())
        if len(self._outcomes) == 1 and self._outcomes[0] and len(self._repeats) < _MOST_KINDS:
            self._repeats.setdefault(kind, []).append(self._outcomes[0])

    def _read_entry(self, entry: Entry) -> None:
        if entry.stream not in self._readers:
            self._readers[entry.stream] = StreamReader(self._take, self._since)
        reader = self._readers[entry.stream]
        if reader.read(entry):
            self._lines_read.append(entry.place.line)
            self._outcomes.append(reader.only_counted_in)

    def flush(self) -> set[Origin]:
        """Give out all that waits for more lines. Gives the files that this one is or quotes."""
        self._entries.flush()
        self._repeats.clear()
        for reader in self._readers.values():
            reader.flush()
        return {stream.origin for stream in self._entries.streams.values()}

    def unread_end(self) -> list[Quote]:
        return unread_end(self._tail.removesuffix(b"\n"), Evidence(self._source, self.lines), set(self._lines_read))
