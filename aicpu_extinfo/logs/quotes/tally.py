"""Counting lines that differ only in their numbers, in bounded memory."""

from __future__ import annotations

import re
from itertools import islice
from typing import NamedTuple

from ..tables.vocabulary import LONGEST_QUOTE, without_digits

_FIRST_KINDS, _LAST_KINDS = 200, 50


class Quote(NamedTuple):
    """A line of a log."""

    line: int
    text: str
    times: int = 1  # how many lines differ from it only in their numbers. It is the first of them.


def kind_of_line(text: str) -> bytes:
    return without_digits(re.sub("0x[0-9a-fA-F]+", "", text) if "0x" in text else text)


def shortened(text: str, size: int) -> str:
    """The point of a long line is often at its end, so the middle is left out."""
    return text if len(text) <= size else f"{text[: size // 2]} [...] {text[-size // 2 :]}"


class Tally:
    """Keeps the first kinds of line and the latest."""

    def __init__(self) -> None:
        self._first_lines: dict[bytes, tuple[int, str]] = {}
        self._times: dict[bytes, int] = {}
        self.not_kept = 0  # lines of the kinds in between

    def add(self, line: int, text: str, times: int = 1) -> bytes:
        """Gives the kind of the line."""
        text = shortened(text.strip(), LONGEST_QUOTE)
        kind = kind_of_line(text)
        if kind not in self._times or line < self._first_lines[kind][0]:
            self._first_lines[kind] = line, text
        self._times[kind] = self._times.get(kind, 0) + times
        if len(self._times) > _FIRST_KINDS + _LAST_KINDS:
            dropped = next(islice(self._times, _FIRST_KINDS, None))
            self.not_kept += self._times.pop(dropped)
            del self._first_lines[dropped]
        return kind

    def count_again(self, kind: bytes) -> None:
        if kind in self._times:
            self._times[kind] += 1
        else:
            self.not_kept += 1

    def take_in(self, other: Tally) -> None:
        for quote in other.quotes():
            self.add(*quote)
        self.not_kept += other.not_kept

    def quotes(self) -> list[Quote]:
        """In the file's order."""
        return sorted(Quote(*self._first_lines[kind], times) for kind, times in self._times.items())
