"""Differences, a line for each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from aicpu_extinfo.forms.differences import Difference

from ..terminal import Pen

if TYPE_CHECKING:
    from aicpu_extinfo.om.op_changes import OpChange

_VERDICTS = {"added": "added: it now runs on AICPU", "removed": "removed: it is no longer on AICPU"}
_SIGNS = {"added": ("+", "good"), "removed": ("-", "bad"), "dead": (".", "faint")}
_CHANGED = ("~", "number")
_NOT_COMPARED = "Other ops are only counted. Attributes and weights are not compared"


def difference_lines(pen: Pen, differences: Iterable[Difference], indent: str = "") -> Iterator[str]:
    for difference in differences:
        sign, style = _SIGNS.get(difference.change, _CHANGED)
        yield pen.wrapped(indent + pen(f"{sign} {difference}", style), indent + "    ")


def change_lines(pen: Pen, changes: Iterable[OpChange]) -> Iterator[str]:
    for change, task, differences in changes:
        sign, style = _SIGNS.get(change, _CHANGED)
        yield pen.wrapped(pen(f"{sign} {task.title} {_VERDICTS.get(change, change)}", style))
        yield from difference_lines(pen, differences, indent="    ")


def agreement(*, picks_ops: bool, all_facts: bool) -> str:
    """What was compared, for two models that agree on it although their files are not the same."""
    ops = "the AICPU ops that you picked" if picks_ops else "the AICPU ops"
    if all_facts:
        return f"the models agree on {ops} and on what `info` shows. {_NOT_COMPARED}"
    if picks_ops:
        return f"the models agree on {ops}. Nothing else was compared"
    agreed = f"the models agree on the SoC, the inputs and outputs, the task counts and {ops}"
    return f"{agreed}. {_NOT_COMPARED}. To compare the rest of what `info` shows, give --all"
