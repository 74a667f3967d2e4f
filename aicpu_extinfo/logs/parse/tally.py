"""Counting ERROR lines, so that a healthy job and an unexplained one never get the same answer."""

from bisect import insort
from typing import NamedTuple

from ..tables.times import is_before
from .messages import shape_of

Place = tuple[int, int, str]
"""The number of a file in reading order, a line in it, and the file's name."""


_MOST_LOOKED_AT, _MOST_QUOTED = 100, 5


class ErrorLines(NamedTuple):
    """How many there are, where the first is, and the first few that differ."""

    number: int
    source: str
    line: int
    texts: tuple[str, ...]


class Tally:
    def __init__(self, since: float | None) -> None:
        self._since = since
        self._number = 0
        self._first: list[tuple[Place, str]] = []

    def add(self, place: Place, text: str, time: str | None, number: int = 1) -> None:
        if self._since is not None and is_before(time, self._since):
            return
        self._number += number
        if len(self._first) < _MOST_LOOKED_AT or place < self._first[-1][0]:
            insort(self._first, (place, text))
            del self._first[_MOST_LOOKED_AT:]

    def total(self) -> ErrorLines | None:
        if not self._first:
            return None
        texts: dict[bytes, str] = {}
        for _, text in self._first:
            texts.setdefault(shape_of(text), text)
        _, line, source = self._first[0][0]
        return ErrorLines(self._number, source, line, tuple(texts.values())[:_MOST_QUOTED])
