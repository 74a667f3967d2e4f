"""Picking the records and the tensors of a blob that a request means."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeVar

from ..arguments import one_of, whole
from ..blob import Blob
from ..errors import RefusedError
from ..layout.record import Record, kind_of
from ..phrases import count
from ..records import KINDS, SHAPE_RECORDS, ShapeRecord
from ..tensor import SIDES, Side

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


def pick_any(blob: Blob, record_type: int, occurrence: Occurrence) -> list[Record]:
    copies = [record for record in blob.records if record.type == record_type]
    if not copies:
        name = KINDS.describe(record_type)
        raise RefusedError(f"the blob has no {kind_of(record_type)} record", argument="add", value=name)
    if occurrence == "all" or (occurrence is None and len(copies) == 1):
        return copies
    if occurrence is not None and 0 <= whole(occurrence) < len(copies):
        return [copies[occurrence]]
    choices = f"0 to {len(copies) - 1}, or all" if len(copies) > 1 else "0"
    message = f"{kind_of(record_type)} occurs {count(len(copies), 'time')}"
    raise RefusedError(message, argument="occurrence", value=choices)


def tensor_at(tensors: Sequence[T], side: Side, position: int) -> T:
    if not 0 <= whole(position) < len(tensors):
        raise RefusedError(f"{side} {position} is out of range: the blob has {count(len(tensors), side)}, from 0")
    return tensors[position]


def shape_record_for(side: Side) -> type[ShapeRecord]:
    return SHAPE_RECORDS.get(side) or SHAPE_RECORDS[one_of("sides", side, SIDES)]
