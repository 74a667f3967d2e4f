"""Finding the exception of each Python traceback, whatever its class is called.

Ranks that fail together write their lines in turns, each behind its own prefix. So the exception is the first line
after a frame that has the same prefix, and is not indented:

    [rank0]: Traceback (most recent call last):
    [rank1]: Traceback (most recent call last):
    [rank0]:   File "fit.py", line 31, in main
    [rank1]:   File "fit.py", line 12, in load
    [rank0]:     batch = feed.get()
    [rank0]: _queue.Empty

The prefix is taken from the frames, because a logger or a progress bar may put other text before the head.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..tables.vocabulary import TRACEBACK_HEAD

_LONGEST_PAUSE = 1000  # lines without a frame, after which the open tracebacks count as cut off
_MOST_OPEN = 4096
_LONGEST_PREFIX = 400

_FRAME = r' {0,2}File \\?"[^"]{1,1024}", line \d'
# A class, then its message if it has one. In JSON, an escaped line feed follows. Another writer's line may stand
# inside a traceback, so `INFO: `, `loss: 0.5` and `done` are not taken for classes.
_NO_CLASS = r"(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)\b|[a-z_\d]+(?:: -?\d|:?$)"
_EXCEPTION = rf"(?!{_NO_CLASS})(?:[\w<>]+\.)*[^\W\d]\w*(?:: |:?$|:?\\n)"
# Once other lines have come after the last frame, the traceback may have been cut off, and `Failures:` or
# `CPack: Create package` may follow at any time. Then a name is taken for a class only if its ending says so.
_SURE_EXCEPTION = r"[\w<>.]*(?:Error|Exception|Interrupt|Exit)(?<!^Error)(?:: |:?$|:?\\n)"
# A time changes from line to line in one writer's prefix. A rank's number does not.
_TIME = r"\d[\d:.,/T-]{0,24}:\d\d[\d:.,]*"


class Traceback(NamedTuple):
    """The line that stands for it: that of its exception, or its head if it was cut off."""

    line: int
    text: str
    exception: str | None  # without the prefix


def _without_times(text: str) -> str:
    """Zeros stand in their place, so that a prefix is as long here as in the line."""
    return re.sub(_TIME, lambda found: "0" * len(found[0]), text[:_LONGEST_PREFIX])


class Tracebacks:
    """Takes a file's lines in order, and gives each traceback to `take`. A head with no frame is not a traceback."""

    def __init__(self, take: Callable[[Traceback], None]) -> None:
        self._take = take
        self._heads: list[tuple[str, Traceback]] = []  # those that have no frame yet, each after its prefix
        self._open: dict[str, list[Traceback]] = {}  # by the prefix of their frames
        self._interrupted: set[str] = set()  # the prefixes whose last line was no part of a frame
        self._patience = 0

    @property
    def is_reading(self) -> bool:
        return bool(self._heads or self._open)

    def read(self, number: int, text: str) -> bool:
        """Gives whether the line is a part of a traceback."""
        if TRACEBACK_HEAD in text:
            self._read_head(number, text)
            return True
        if not self.is_reading:
            return False
        if frame := re.search(_FRAME, text):
            self._read_frame(_without_times(text)[: frame.start()])
            return True
        is_part = self._read_after_frame(number, text)
        self._patience -= 1
        if self._patience <= 0:
            self.flush()
        return is_part

    def flush(self) -> None:
        for tracebacks in self._open.values():
            for traceback in tracebacks:
                self._take(traceback)
        self._heads, self._open, self._interrupted = [], {}, set()

    def _read_head(self, number: int, text: str) -> None:
        if len(self._heads) + sum(map(len, self._open.values())) >= _MOST_OPEN:
            self.flush()
        prefix, _, rest = text.partition(TRACEBACK_HEAD)
        self._heads.append(
            (_without_times(prefix), Traceback(number, prefix[-_LONGEST_PREFIX:] + TRACEBACK_HEAD, None))
        )
        self._patience = _LONGEST_PAUSE
        if rest.startswith(":\\n") and re.search(_FRAME, rest):
            self._read_escaped(number, rest)

    def _read_escaped(self, number: int, rest: str) -> None:
        """A logger that writes JSON puts a whole traceback in one line, with `\\n` for each line feed."""
        _, head = self._heads.pop()
        exception = next((part for part in rest.split("\\n") if re.match(_EXCEPTION, part)), None)
        self._take(Traceback(number, exception, exception) if exception else head)

    def _read_frame(self, prefix: str) -> None:
        self._patience = _LONGEST_PAUSE
        self._interrupted.discard(prefix)
        head = next((pair for pair in self._heads if pair[0] == prefix), None)
        if not head and self._heads and prefix not in self._open:
            head = self._heads[-1]
        if head:
            self._heads.remove(head)
            self._open.setdefault(prefix, []).append(head[1])

    def _read_after_frame(self, number: int, text: str) -> bool:
        prefix = max(filter(_without_times(text).startswith, self._open), key=len, default=None)
        if prefix is None:
            return False
        rest = text[len(prefix) :]
        if rest.startswith(" "):
            return prefix not in self._interrupted  # then it is a frame's source
        is_exception = re.match(_SURE_EXCEPTION if prefix in self._interrupted else _EXCEPTION, rest)
        self._interrupted.add(prefix)
        if not is_exception:
            return False
        self._open[prefix].pop()
        if not self._open[prefix]:
            del self._open[prefix]
            self._interrupted.discard(prefix)
        self._take(Traceback(number, text, rest))
        return True
