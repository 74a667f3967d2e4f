"""Which AICPU ops came, went or changed between two models."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple

from ..differences import Compared, Difference, compare
from ..records import SessionInfo
from .tasks import Task

COUNTERS = (SessionInfo.session_id, SessionInfo.kernel_id)  # the compiler steps them for each blob that it writes


class OpChange(NamedTuple):
    change: Literal["added", "removed", "changed"]
    task: Task  # in the new model, unless it was removed
    differences: list[Difference]


def diff_models(
    before: Iterable[Task], after: Iterable[Task], *, dtypes: str = "auto", counters: bool = False
) -> list[OpChange]:
    """Pair two models' `aicpu_ops` by name. Compile-time counters are left out unless asked for."""
    old, new = _by_name(before), _by_name(after)
    changes = []
    for name in old | new:
        for was, now in zip_longest(old.get(name, []), new.get(name, [])):
            if not was:
                changes.append(OpChange("added", now, []))
            elif not now:
                changes.append(OpChange("removed", was, []))
            elif differences := list(_differences(was, now, dtypes, counters)):
                changes.append(OpChange("changed", now, differences))
    return changes


def _by_name(tasks: Iterable[Task]) -> dict[str, list[Task]]:
    grouped: dict[str, list[Task]] = {}
    for task in tasks:
        grouped.setdefault(task.name or task.title, []).append(task)
    return grouped


def _differences(old: Task, new: Task, dtypes: str, counters: bool) -> Iterator[Difference]:
    was, now = _facts(old), _facts(new)
    yield from (Difference("changed", fact, was[fact], now[fact]) for fact in was if was[fact] != now[fact])
    sides = [Compared(task.blob, task.numbering(dtypes), task.node) for task in (old, new)]
    yield from compare(sides[0], sides[1], () if counters else COUNTERS)


def _facts(task: Task) -> dict[str, str | None]:
    return {"op type": task.node and task.node.type, "kernel family": task.family, "library": task.library or None}
