"""Differences, a line for each."""

from collections.abc import Iterable, Iterator

from aicpu_extinfo.differences import Difference

from ..terminal import Pen

SIGNS = {"added": ("+", "good"), "removed": ("-", "bad"), "dead": (".", "faint")}
CHANGED = ("~", "number")


def difference_lines(pen: Pen, differences: Iterable[Difference], indent: str = "") -> Iterator[str]:
    for difference in differences:
        sign, style = SIGNS.get(difference.change, CHANGED)
        yield pen.wrapped(indent + pen(f"{sign} {difference}", style), indent + "    ")
