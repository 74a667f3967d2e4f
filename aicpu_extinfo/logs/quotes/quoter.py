"""Collecting the quotes of one file."""

import re
from typing import NamedTuple

from ..read.headers import HEADER_START
from ..read.lines import NumberedLine, decoded
from ..tables.error_words import is_error_line
from ..tables.times import LOGGED_TIME, is_before, time_at_start
from ..tables.vocabulary import LONGEST_QUOTE
from .tally import Quote, Tally, shortened
from .tracebacks import Traceback, Tracebacks

_LAST_LINES = 5
_MOST_LAST_WORDS = 1000
_LINES_TO_THE_POINT = 3  # after a colon. Rules such as `-----` may come first.


class QuotedLog(NamedTuple):
    """What one file says besides CANN's failures. Each list is in the file's order."""

    source: str
    tracebacks: int
    exceptions: list[Quote]  # the line of each traceback's exception, or its head if it was cut off
    last_words: list[str]  # each different exception, without the prefix of its line
    error_lines: list[Quote]
    not_kept: int  # the lines that are in no count, because there were too many kinds
    end: list[Quote]

    @property
    def ends_in_cann(self) -> bool:
        """Whether its last lines are all CANN's, as in a plog."""
        return all(re.search(HEADER_START, quote.text) for quote in self.end)


class Quoter:
    """Takes a file's lines in order."""

    def __init__(self, source: str, since: str | None) -> None:
        self._source, self._since = source, since
        self.error_lines = Tally()
        self._tracebacks = Tracebacks(self._add_traceback)
        self._number_of_tracebacks = 0
        self._exceptions = Tally()
        self._last_words: dict[str, None] = {}
        self._lines_to_the_point = 0  # how many more lines may complete a quote that ended with a colon
        self._end: list[Quote] = []

    @property
    def wants_next_line(self) -> bool:
        return self._lines_to_the_point > 0 or self._tracebacks.is_reading

    def read(self, number: int, text: str, held: Tally | None = None) -> tuple[Tally, bytes] | None:
        """A line of CANN's is counted in `held`. Gives where the line was counted, and as which kind."""
        is_the_point = self._completes_last_quote(text)
        if self._tracebacks.read(number, text):
            return None
        is_worth_quoting = held is not None or is_the_point or is_error_line(text)
        if not is_worth_quoting or self._is_too_old(text):
            return None
        if held is not None:
            return held, held.add(number, text)
        self._wait_for_the_point(text)
        return self.error_lines, self.error_lines.add(number, text)

    def _wait_for_the_point(self, quote: str) -> None:
        """`ERROR: compiling stopped, the reason is:` says little without the next line."""
        if quote.endswith((":", ":[")):
            self._lines_to_the_point = _LINES_TO_THE_POINT

    def _completes_last_quote(self, text: str) -> bool:
        """The next line with words does, unless it is such as `loss=0.5`."""
        if not self._lines_to_the_point:
            return False
        has_words = re.search(r"[^\W\d_]", text)
        self._lines_to_the_point = 0 if has_words else self._lines_to_the_point - 1
        return bool(has_words) and "=" not in text

    def _add_traceback(self, traceback: Traceback) -> None:
        if self._is_too_old(traceback.text):
            return
        self._number_of_tracebacks += 1
        self._exceptions.add(traceback.line, traceback.text)
        self._wait_for_the_point(traceback.text)
        if traceback.exception and len(self._last_words) < _MOST_LAST_WORDS:
            self._last_words[shortened(traceback.exception, LONGEST_QUOTE)] = None

    def _is_too_old(self, text: str) -> bool:
        if not self._since:
            return False
        in_header = re.search(rf"\):({LOGGED_TIME})", text)
        return is_before(in_header[1] if in_header else time_at_start(text), self._since)

    def finish(self, last_lines: list[NumberedLine]) -> None:
        self._tracebacks.flush()
        for number, line in reversed(last_lines):
            # A progress bar draws itself again after each carriage return. A terminal shows the last drawing.
            text = decoded(line.rstrip().rpartition(b"\r")[2]).strip()
            if len(self._end) == _LAST_LINES or self._is_too_old(text):
                break
            if text:
                self._end.insert(0, Quote(number, shortened(text, LONGEST_QUOTE)))

    def quoted(self) -> QuotedLog:
        return QuotedLog(
            self._source,
            tracebacks=self._number_of_tracebacks,
            exceptions=self._exceptions.quotes(),
            last_words=list(self._last_words),
            error_lines=self.error_lines.quotes(),
            not_kept=self._exceptions.not_kept + self.error_lines.not_kept,
            end=self._end,
        )
