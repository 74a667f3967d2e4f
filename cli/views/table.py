"""Tables. A terminal gets rich's, which wraps to fit; a pipe gets aligned lines that are never cut."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import repeat

from ..terminal import Pen, columns

_MAX_RICH_ROWS = 300  # rich takes about half a millisecond for a row
_MAX_RICH_CELL = 4096
_MAX_PADDING = 40  # a longer cell pushes its own row out, and does not widen the others
_LABEL_WIDTH = 10

Row = Sequence[str]  # of cells that a pen has written


def table_lines(pen: Pen, headers: Row, rows: Sequence[Row], right_aligned: Collection[str] = ()) -> Iterator[str]:
    if pen.is_terminal and _is_small(rows):
        return _fitted(pen, headers, rows, right_aligned)
    return aligned_lines(pen, headers, rows, right_aligned)


def _is_small(rows: Sequence[Row]) -> bool:
    return len(rows) <= _MAX_RICH_ROWS and all(len(cell) < _MAX_RICH_CELL for row in rows for cell in row)


def labelled_line(pen: Pen, label: str, value: str) -> str:
    """An indented label, and a value that a pen has written. On a terminal, a long value wraps under its own start."""
    padded = f"{label} ".ljust(_LABEL_WIDTH)
    return pen.wrapped(f"  {pen(padded, 'faint')}{value}", " " * (2 + _LABEL_WIDTH))


def aligned_lines(
    pen: Pen, headers: Row, rows: Sequence[Row], right_aligned: Collection[str], max_padding: int = _MAX_PADDING
) -> Iterator[str]:
    """No cell is broken."""
    by_column = [[row[at] for row in rows] for at in range(len(headers))]
    return aligned_columns(pen, headers, by_column, right_aligned, max_padding)


def written_column(pen: Pen, cells: list[str], style: str | None = None) -> list[str]:
    """The cells as the pen writes them. Mostly it changes none, and one look at the whole column shows that."""
    whole = " ".join(cells)
    if pen(whole, style) == whole:
        return cells
    return [cell and pen(cell, style) for cell in cells]


def aligned_columns(
    pen: Pen,
    headers: Row,
    by_column: Sequence[Sequence[str]],
    right_aligned: Collection[str],
    max_padding: int = _MAX_PADDING,
) -> Iterator[str]:
    """As `aligned_lines`. Working column by column is several times as fast as cell by cell."""
    padded: list[Iterable[str]] = []
    for at, header in enumerate(headers):
        cells = [pen(header, "title"), *by_column[at]]
        if header in right_aligned:
            padded.append(_padded(cells, str.rjust, max_padding))
        elif at < len(headers) - 1:
            padded.append(_padded(cells, str.ljust, max_padding))
        else:
            padded.append(cells)
    return map(str.rstrip, map("  ".join, zip(*padded, strict=True)), repeat(" "))


def _padded(cells: list[str], pad: Callable[[str, int], str], max_padding: int) -> Iterator[str]:
    """The cells of one column, all as wide on the screen as the widest that fits `max_padding`."""
    whole = "".join(cells)
    if whole.isascii() and "\x1b" not in whole:  # without wide characters and colours, a cell is as wide as it is long
        return map(pad, cells, repeat(_widest(map(len, cells), max_padding)))
    widths = {cell: columns(cell) for cell in set(cells)}
    width = _widest(widths.values(), max_padding)
    return (pad(cell, len(cell) + width - widths[cell]) for cell in cells)


def _widest(widths: Iterable[int], limit: int) -> int:
    return max(width for width in set(widths) if width <= limit)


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
