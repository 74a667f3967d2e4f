"""Deciding when to show what a live program has logged so far."""

from __future__ import annotations

import select
import time
from typing import BinaryIO

_TICK, _QUIET, _LONGEST_WAIT = 0.1, 0.5, 2.0  # in seconds


class Patience:
    """Only time spent waiting for input counts. So a file that is piped in at full speed is read as a whole."""

    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._waited = 0.0
        self._first_clue: float | None = None
        self._last_clue = 0.0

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
            self._last_clue = self._waited
            self._first_clue = self._waited if self._first_clue is None else self._first_clue
        if self._first_clue is None:
            return False
        if self._waited - self._last_clue < _QUIET and self._waited - self._first_clue < _LONGEST_WAIT:
            return False
        self._first_clue = None
        return True
