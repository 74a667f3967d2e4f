"""Tables. A terminal gets rich's, which wraps to fit; a pipe gets aligned lines that are never cut."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import repeat
from operator import itemgetter

from ..terminal import Pen, columns

_MAX_RICH_ROWS = 300  # rich takes about half a millisecond for a row
_MAX_RICH_CELL = 4096
_MAX_PADDING = 40  # a longer cell pushes its own row out, and does not widen the others

Row = Sequence[str]  # of cells that a pen has written


def table_lines(pen: Pen, headers: Row, rows: Sequence[Row], right_aligned: Collection[str] = ()) -> Iterator[str]:
    if (
        pen.is_terminal
        and len(rows) <= _MAX_RICH_ROWS
        and all(len(cell) < _MAX_RICH_CELL for row in rows for cell in row)
    ):
        return _fitted(pen, headers, rows, right_aligned)
    return aligned_lines(pen, headers, rows, right_aligned)


def aligned_lines(
    pen: Pen, headers: Row, rows: Sequence[Row], right_aligned: Collection[str], max_padding: int = _MAX_PADDING
) -> Iterator[str]:
    """No cell is broken. This works column by column, which is several times as fast as cell by cell."""
    padded: list[Iterable[str]] = []
    for at, header in enumerate(headers):
        cells = [pen(header, "title"), *map(itemgetter(at), rows)]
        if header in right_aligned:
            padded.append(_padded(cells, str.rjust, max_padding))
        elif at < len(headers) - 1:
            padded.append(_padded(cells, str.ljust, max_padding))
        else:
            padded.append(cells)
    return map(str.rstrip, map("  ".join, zip(*padded, strict=True)), repeat(" "))


def _padded(cells: list[str], pad: Callable[[str, int], str], max_padding: int) -> Iterator[str]:
    whole = "".join(cells)
    if whole.isascii() and "\x1b" not in whole:  # each character takes one column
        width = max(each for each in set(map(len, cells)) if each <= max_padding)
        return map(pad, cells, repeat(width))
    widths = {cell: columns(cell) for cell in set(cells)}
    width = max(each for each in widths.values() if each <= max_padding)
    return (pad(cell, width + len(cell) - widths[cell]) for cell in cells)


def _fitted(pen: Pen, headers: Row, rows: Sequence[Row], right_aligned: Collection[str]) -> Iterator[str]:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(file=sys.stdout, color_system="standard" if pen.has_colour else None)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, border_style="dim")
    for header in headers:
        is_number = header in right_aligned
        table.add_column(Text(header), justify="right" if is_number else "left", overflow="fold", no_wrap=is_number)
    for row in rows:
        table.add_row(*map(Text.from_ansi, row))
    with console.capture() as capture:
        console.print(table)
    return (line.rstrip(" ") for line in capture.get().splitlines())
