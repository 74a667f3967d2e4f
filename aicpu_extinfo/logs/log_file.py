"""Reading one file. Each line goes to the reader of CANN's messages, and then to the quoter."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .job import Job
from .parse.events import Event
from .parse.reader import StreamReader
from .quotes.quoter import Quoter
from .quotes.tally import Tally
from .read.blocks import Block
from .read.entries import Entries, Entry, LogStream
from .read.lines import REACH, LinePicker, decoded

_MOST_REPEATS, _MOST_KINDS = 64, 4096
_MAY_HAVE_CODE = re.compile(rb"07[09]\d\d")  # of those that prove a failure, such as 507018


class _Repeat:
    """A kind of line that said nothing more than its own words, and where the latest such line was counted."""

    def __init__(self) -> None:
        self.times = 0
        self.group: Event | None = None
        self.counted_in: tuple[Tally, bytes] | None = None

    def count(self) -> None:
        if self.group:
            self.group.times += 1
        if self.counted_in:
            tally, kind = self.counted_in
            tally.count_again(kind)


class LogFile:
    def __init__(self, source: str, job: Job) -> None:
        self._job = job
        self._picker = LinePicker(self._wants_next_line)
        self._entries = Entries(source, self._read_entry)
        self._readers: dict[LogStream, StreamReader] = {}
        self.quoter = Quoter(source, job.since)
        self.lines_of_cann = 0  # that were errors, or parts of a message
        self._lines_wanted = 0
        self._number = 0  # of the current line
        self._group: Event | None = None  # of error lines, if the current line is in one
        self._first_halves: dict[int, str] = {}  # of wrapped lines. Only the whole message shows whether it is CANN's.
        self._repeats: dict[object, _Repeat] = {}

    def read_until_full(self, block: Block) -> Iterator[None]:
        """Pauses whenever the job is full, so that the caller can take its incidents."""
        for number, line in self._picker.lines_in(block):
            if self._wants_next_line() or self._job.since:
                self._read_line(number, line)
            else:
                self._read_or_count(number, line)
            if self._job.is_full:
                yield

    def flush(self) -> None:
        """Give the job all that waits for more lines."""
        self._entries.flush()
        self._repeats.clear()
        for reader in self._readers.values():
            reader.flush()
        self._job.origins.update(stream.origin for stream in self._entries.streams.values())

    def finish(self) -> int:
        """Gives the number of lines."""
        self.flush()
        last_lines = self._picker.last_lines()
        self.quoter.finish(last_lines)
        return last_lines[-1][0] if last_lines else 0

    def _wants_next_line(self) -> bool:
        return self._lines_wanted > 0 or self._entries.has_first_half or self.quoter.wants_next_line

    def _read_or_count(self, number: int, line: bytes) -> None:
        """A process may log one harmless error millions of times, each time with other numbers:

            [ERROR] DRV(4117,python3):2026-03-14-09:26:53.589.793 [sensor.c:31]4117 query of sensor 3 failed, ret=5.

        After the first few, such a line is only counted. That takes a tenth of the time.
        """
        process = line[: line.find(b"):") + 1]
        kind = process, line.translate(None, b"0123456789abcdef")
        repeat = self._repeats.get(kind) or _Repeat()
        if repeat.times >= _MOST_REPEATS and not _MAY_HAVE_CODE.search(line, len(process)):
            repeat.count()
            return
        counted_in = self._read_line(number, line)
        if not self._wants_next_line() and len(self._repeats) < _MOST_KINDS:
            self._repeats[kind] = repeat
            repeat.times += 1
            repeat.group, repeat.counted_in = self._group, counted_in

    def _read_line(self, number: int, line: bytes) -> tuple[Tally, bytes] | None:
        text = decoded(line)
        self._lines_wanted -= 1
        self._number, self._group = number, None
        self._entries.read(number, text)
        if self._entries.has_first_half_in(number) and not (self._group or self.quoter.wants_next_line):
            self._first_halves[number] = text
            return None
        return self._quote(number, text, self._group)

    def _read_entry(self, entry: Entry) -> None:
        if entry.stream not in self._readers:
            self._readers[entry.stream] = StreamReader(self._job.grouper.add, self._job.since)
        reading, number = self._readers[entry.stream].read(entry), entry.place.line
        if reading.may_go_on:
            self._lines_wanted = REACH
        if number in self._first_halves:
            self._quote(number, self._first_halves.pop(number), reading.group)
        elif number == self._number:
            self._group = reading.group or self._group

    def _quote(self, number: int, text: str, group: Event | None) -> tuple[Tally, bytes] | None:
        if group is None:
            return self.quoter.read(number, text)
        self.lines_of_cann += 1
        return self.quoter.read(number, text, self._job.hold(group, self.quoter.error_lines))
