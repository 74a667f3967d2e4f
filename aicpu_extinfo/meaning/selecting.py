"""Picking ops by name or type, and tasks by position. Commands and plans pick in the same way."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

from ..errors import BadValueError
from ..phrases import as_text, listing
from .op import TaskLike

T = TypeVar("T")


def by_name(things: Iterable[T], pattern: str | None, names_of: Callable[[T], Sequence[str]]) -> list[T]:
    """Those with exactly this name. Only if there are none is it read as a glob, since names may hold `[` and `*`."""
    if pattern is None:
        return list(things)
    pattern = as_text(pattern.encode(errors="surrogateescape"))  # an ASCII locale hands over raw bytes
    named = [(thing, names_of(thing)) for thing in things]
    exact = [thing for thing, names in named if pattern in names]
    return exact or [thing for thing, names in named if any(fnmatchcase(name, pattern) for name in names)]


def read_position(position: object) -> tuple[int | None, int]:
    """The sub-model, if it is given, and the position in it."""
    match = re.fullmatch(r"(?:(\d{1,9}):)?(\d{1,9})", str(position).strip())
    if not match:
        raise BadValueError(f"expected a task as N or SUBMODEL:N, found {position!r:.60}")
    if match[1]:
        return int(match[1]), int(match[2])
    return None, int(match[2])


def by_position(things: Iterable[T], position: str | int | None, task_of: Callable[[T], TaskLike | None]) -> list[T]:
    """Those of the task "[SUBMODEL:]N". A bare N must fit one sub-model only."""
    if position is None:
        return list(things)
    submodel, number = read_position(position)
    chosen, places = [], set()
    for thing in things:
        task = task_of(thing)
        if task and task.position == number and submodel in (None, task.submodel):
            chosen.append(thing)
            places.add(f"{task.submodel}:{number}")
    if len(places) > 1:
        raise BadValueError(f"task {position} is in several sub-models: give {listing(sorted(places), 'or')}")
    return chosen
