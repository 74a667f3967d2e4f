"""The layout of `log`'s answer: blocks of labelled rows, which are folded unless the user asks for all."""

import sys
from collections.abc import Iterable

from ..terminal import Pen, emit
from .incident_phrases import each_kind_once, in_one_line

MAX_ROWS, MAX_QUOTES, MAX_LISTED = 3, 8, 16  # with one label
_LONGEST_QUOTE = 1000
_LABEL_WIDTH = 10


class Page:
    def __init__(self, pen: Pen, in_full: bool) -> None:
        self.pen, self.in_full = pen, in_full
        self._has_blocks = False

    def limit(self, most: int) -> int:
        return sys.maxsize if self.in_full else most

    def block(self, lines: Iterable[str]) -> None:
        emit(["", *lines] if self._has_blocks else lines)
        self._has_blocks = True

    def sentence(self, text: str, style: str | None = None) -> str:
        return self.pen.wrapped(self.pen(text, style))

    def row(self, label: str, text: str, style: str | None = None) -> str:
        pen = self.pen
        return pen.wrapped(f"  {pen(label.ljust(_LABEL_WIDTH - 3), 'faint')} {pen(text, style)}", " " * _LABEL_WIDTH)

    def rows(
        self,
        label: str,
        texts: Iterable[str | None],
        style: str | None = None,
        most: int = MAX_ROWS,
        others: str = "more",
    ) -> list[str]:
        """If there are too many, the first and the last stay. A reason often comes at the end."""
        distinct = list(dict.fromkeys(filter(None, texts)))
        if len(distinct) > self.limit(most + 1):
            distinct[most - most // 3 : -(most // 3)] = [f"({len(distinct) - most:,} {others}: see --all)"]
        return [self.row("" if position else label, text, style) for position, text in enumerate(distinct)]

    def quotes(
        self, label: str, texts: Iterable[str | None], style: str | None = None, most: int = MAX_QUOTES
    ) -> list[str]:
        lines = [in_one_line(text, self.limit(_LONGEST_QUOTE)) for text in texts if text]
        return self.rows(label, lines if self.in_full else each_kind_once(lines), style, most, "more kinds of line")
