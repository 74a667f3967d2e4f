"""Counting ERROR lines, so that a healthy job and an unexplained one never get the same answer."""

from __future__ import annotations

from typing import NamedTuple

from .times import real_seconds

Place = tuple[int, int, str]
"""The number of a file in reading order, a line in it, and the file's name."""


class ErrorLines(NamedTuple):
    """How many there are, and the first."""

    number: int
    source: str
    line: int
    text: str


class Tally:
    def __init__(self, since: float | None) -> None:
        self._since = since
        self._number = 0
        self._first: tuple[Place, str] | None = None

    def add(self, place: Place, text: str, time: str | None, number: int = 1) -> None:
        if self._since is not None and (real_seconds(time) or self._since) < self._since:
            return
        self._number += number
        if self._first is None or place < self._first[0]:
            self._first = place, text

    def total(self) -> ErrorLines | None:
        if self._first is None:
            return None
        (_, line, source), text = self._first
        return ErrorLines(self._number, source, line, text)
