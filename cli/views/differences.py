"""Differences, a line for each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from aicpu_extinfo import Difference

from ..terminal import Pen

if TYPE_CHECKING:
    from aicpu_extinfo.om import OpChange

_VERDICTS = {"added": "added: it now runs on AICPU", "removed": "removed: it is no longer on AICPU"}
_SIGNS = {"added": ("+", "good"), "removed": ("-", "bad"), "dead": (".", "faint")}
_CHANGED = ("~", "number")


def difference_lines(pen: Pen, differences: Iterable[Difference], indent: str = "") -> Iterator[str]:
    for difference in differences:
        sign, style = _SIGNS.get(difference.change, _CHANGED)
        yield pen.wrapped(indent + pen(f"{sign} {difference}", style), indent + "    ")


def change_lines(pen: Pen, changes: Iterable[OpChange]) -> Iterator[str]:
    for change, task, differences in changes:
        sign, style = _SIGNS.get(change, _CHANGED)
        yield pen.wrapped(pen(f"{sign} {task.title} {_VERDICTS.get(change, change)}", style))
        yield from difference_lines(pen, differences, indent="    ")
