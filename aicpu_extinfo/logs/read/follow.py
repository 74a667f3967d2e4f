"""Following a live program: deciding when to show what it has logged so far."""

from __future__ import annotations

import select
import time
from typing import BinaryIO

_TICK, _QUIET, _LONGEST_WAIT = 0.1, 0.5, 2.0  # in seconds


class Follower:
    """Only time spent waiting for input counts. So a file that is piped in at full speed is read as a whole."""

    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._waited = 0.0
        self._first_event: float | None = None
        self._last_event = 0.0

    def is_ready(self) -> bool:
        start = time.monotonic()
        try:
            ready, _, _ = select.select([self._pipe], [], [], _TICK)
        except (OSError, ValueError, TypeError):  # it is no real pipe, or this is Windows: the answer comes at the end
            return True
        self._waited += time.monotonic() - start
        return bool(ready)

    def is_due(self, has_news: bool) -> bool:
        if has_news:
            self._last_event = self._waited
            self._first_event = self._waited if self._first_event is None else self._first_event
        if self._first_event is None:
            return False
        if self._waited - self._last_event < _QUIET and self._waited - self._first_event < _LONGEST_WAIT:
            return False
        self._first_event = None
        return True
