"""Finding the later lines of a message of CANN's. They have no header, so the program's own lines look the same."""

import re

from ..read.entries import Entry
from ..read.headers import without_prefix
from ..read.lines import REACH
from ..tables.vocabulary import TRACEBACK_HEAD, without_digits

_GIVES_A_REASON = (
    r"(?i)(?:fail(?:ed|ure|s)?|\berrors?|\berr)\b(?![:=] ?\d)|exception\b|invalid|timed? ?out\b(?![:=])|cannot|unable|"
    r"no such|undefined|terminated|abort(?:ed|ing)?\b|失败|错误|异常|"
    r"\bnot? |exceed|should|must|mismatch|missing|expected|Possible Cause|Solution"
)
# The program has taken over again: with a traceback, an exception, or a line that has a level or a time of its own.
_OF_THE_PROGRAM = (
    rf"{re.escape(TRACEBACK_HEAD)}|^[\w.]+(?:Error|Exception): |^\[?(?:[A-Z]{{4,8}}\b|[IWEF]?\d\d+[ :-])|"
    r"\b(?:INFO|DEBUG|WARN|WARNING)\b|\wWarning: |\b\d\d:\d\d:\d\d\b"
)


class RestOfMessage:
    """Follows the messages of one stream."""

    def __init__(self) -> None:
        self._report_ends = 0  # the last line that may still be a part of a report's message
        self._prefix = b""  # of that report's head
        self._colon_ends = 0  # the last line that may give the point of a quote that ended with a colon

    def begin(self, head: Entry) -> None:
        self._report_ends, self._prefix = head.place.line + REACH, _prefix_of(head)

    def note_quote(self, entry: Entry, text: str) -> None:
        if text.endswith((":", "[")):
            self._colon_ends, self._prefix = entry.place.line + REACH, _prefix_of(entry)

    def includes(self, entry: Entry, words: str) -> bool:
        """After a colon, the point is in the next line, unless that is such as `loss=0.5`."""
        line = entry.place.line
        is_after_colon, self._colon_ends = line <= self._colon_ends, 0
        if entry.header or not (is_after_colon or line <= self._report_ends):
            return False
        if _prefix_of(entry) not in (b"", self._prefix) or re.search(_OF_THE_PROGRAM, words):
            self._report_ends = 0
            return False
        if is_after_colon and "=" not in words:
            return True
        return line <= self._report_ends and words.count(" ") > 1 and bool(re.search(_GIVES_A_REASON, words))


def _prefix_of(entry: Entry) -> bytes:
    """What a logger put before the words, without its times."""
    return b"" if entry.header else without_digits(entry.text.removesuffix(without_prefix(entry.text))).strip()
