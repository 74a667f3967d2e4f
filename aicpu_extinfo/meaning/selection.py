"""Picking what a request means: the records and tensors of a blob, and the ops and tasks of a model.

Commands and plans pick in the same way.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Literal, TypeVar

from ..arguments import narrowed, one_of, read_index, whole
from ..blob import Blob
from ..errors import BadValueError, RefusedError
from ..layout.record import Record, kind_of
from ..phrases import as_text, count, listing
from ..records import KINDS, SHAPE_RECORDS, ShapeRecord
from ..tensor import SIDES, Side
from .op import TaskLike

R = TypeVar("R", bound=Record)
T = TypeVar("T")

Occurrence = int | Literal["all"] | None
"""Which copy of a repeated record is meant. None means the only one."""


def pick(blob: Blob, declared: type[R], occurrence: Occurrence = None) -> list[R]:
    """The well-formed records of a type that `occurrence` means."""
    records = []
    for record in pick_any(blob, declared.TYPE, occurrence):
        if not isinstance(record, declared):
            raise RefusedError(f"{record.kind} has a length that its type cannot have", record.offset)
        records.append(record)
    return records


def copies_of(blob: Blob, record_type: int) -> list[Record]:
    """The records of this type, malformed ones too."""
    return [record for record in blob.records if record.type == record_type]


def pick_any(blob: Blob, record_type: int, occurrence: Occurrence) -> list[Record]:
    copies = copies_of(blob, record_type)
    if not copies:
        name = KINDS.describe(record_type)
        raise RefusedError(f"the blob has no {kind_of(record_type)} record", argument="add", value=name)
    if occurrence == "all":
        return copies
    if occurrence is None and len(copies) == 1:
        return copies
    if occurrence is not None and whole(occurrence) in range(len(copies)):
        return [copies[occurrence]]
    raise _no_such_copy(record_type, len(copies))


def _no_such_copy(record_type: int, copies: int) -> RefusedError:
    choices = f"0 to {copies - 1}, or all" if copies > 1 else "0"
    return RefusedError(f"{kind_of(record_type)} occurs {count(copies, 'time')}", argument="occurrence", value=choices)


def tensor_at(tensors: Sequence[T], side: Side, position: int) -> T:
    if not 0 <= whole(position) < len(tensors):
        raise RefusedError(f"{side} {position} is out of range: the blob has {count(len(tensors), side)}, from 0")
    return tensors[position]


def shape_record_for(side: Side) -> type[ShapeRecord]:
    return SHAPE_RECORDS.get(side) or SHAPE_RECORDS[one_of("sides", side, SIDES)]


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
    submodel, colon, number = narrowed(str(position)).rpartition(":")
    try:
        return read_index(submodel) if colon else None, read_index(number)
    except BadValueError as error:
        raise BadValueError(f"a task is N or SUBMODEL:N: {error}") from None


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
