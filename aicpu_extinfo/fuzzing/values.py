"""Comparing the values that a parser prints with those in the blob."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from ..blob import Blob
from ..editing.assignments import FIELDS, field_named
from ..errors import BadValueError
from ..layout.fields import Field, Text
from ..layout.notation import NUMBER
from ..layout.record import Record
from ..phrases import bracketed, count
from ..records import SHAPE_RECORDS, ShapeRecord
from ..tensor import DTYPE_WORDS
from .failures import Symptom

# A logger may put anything in front. What follows an escape is the end of a colour.
VALUE_LINE = re.compile(r"extinfo: +([\w. ]+?) *= *([^\r\n\x1b]*)")
_WORD = re.compile(r"[\w+-]+")
_TENSOR = re.compile(r"(input|output)\.(\d{1,9})\.(shape|dtype)")


class Printed(NamedTuple):
    """What the name in a printed line stands for."""

    record: type[Record]
    field: str
    title: str  # without the number of a tensor
    position: int = 0  # of a tensor


@lru_cache(maxsize=1024)
def printed_as(name: str) -> Printed | None:
    """As `diff` names them: a record with one value needs no field name. None if there is no such field."""
    dotted = ".".join(name.lower().split())
    if tensor := _TENSOR.fullmatch(dotted):
        declared = next(each for each in SHAPE_RECORDS.values() if tensor[1] == each.SIDE)
        return Printed(declared, tensor[3], f"{tensor[1]} {tensor[3]}", int(tensor[2]))
    try:
        record, field = FIELDS.get(f"{dotted}.value") or field_named(dotted)
    except BadValueError:
        return None
    return Printed(record, field.name, dotted.replace(".", " "))


def comparable_records(blob: Blob) -> dict[type[Record], Record]:
    """The well-formed records, but for those with a copy that differs: real parsers disagree on which one counts."""
    records: dict[type[Record], Record] = {}
    disputed = set()
    for record in blob.records:
        first = records.setdefault(type(record), record)
        if first is not record and blob.bytes_at(first) != blob.bytes_at(record):
            disputed.add(type(record))
    return {declared: record for declared, record in records.items() if declared not in disputed}


def value_symptom(record: Record, printed: Printed, text: str) -> Symptom | None:
    """What is wrong with the value `text`, if anything."""
    try:
        stored = _stored_if_other(record, printed, text)
    except BadValueError as error:
        return Symptom("value", place=printed.title, explanation=f"the parser printed {text!r:.60}: {error}")
    if stored is None:
        return None
    how = ""
    if isinstance(record, ShapeRecord) and printed.field == "shape" and printed.position < len(record.tensors):
        how = _how_shapes_differ(len(_numbers(text)), len(record.tensors[printed.position].shape))
    return Symptom("value", how, printed.title, explanation=f"the parser read {text:.200}, but the blob has {stored}")


def _how_shapes_differ(rank_read: int, rank: int) -> str:
    if rank_read == rank:
        return "other dims"
    return "too many dims" if rank_read > rank else "too few dims"


def _stored_if_other(record: Record, printed: Printed, text: str) -> str | None:
    if isinstance(record, ShapeRecord):
        return _tensor_if_other(record, printed, text)
    field, stored = getattr(printed.record, printed.field), getattr(record, printed.field)
    if isinstance(field, Field):
        word = _first_word(text)
        number = {"true": 1, "false": 0}[word] if word in ("true", "false") else field.notation.read(word)
        return None if _is_same(number, stored, field.bounds) else str(int(stored))
    if isinstance(field, Text):
        name: str = stored.decode(errors="replace")
        is_same = name.strip() in (text, text.strip('"'))
        return None if is_same or not name.isprintable() else name  # a line break or a NUL does not fit on one line
    return None if _numbers(text) == tuple(stored) else bracketed(stored)


def _tensor_if_other(record: ShapeRecord, printed: Printed, text: str) -> str | None:
    if printed.position >= len(record.tensors):
        return f"only {count(len(record.tensors), record.SIDE)}"
    tensor = record.tensors[printed.position]
    if printed.field == "dtype":
        return None if _is_same(_number(_first_word(text)), tensor.dtype, DTYPE_WORDS) else str(tensor.dtype)
    return None if _numbers(text) == tensor.shape else bracketed(tensor.shape)


def _first_word(text: str) -> str:
    """Without what a logger puts behind it."""
    found = _WORD.match(text)
    return found[0] if found else text


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 32 else NUMBER.read(text)  # the first way is much quicker


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(_number, text.partition("]")[0].strip("[() ").replace(",", " ").split()))


def _is_same(theirs: int, ours: int, bounds: range) -> bool:
    """Printing a number as signed, or as unsigned, is not a fault in reading it."""
    return theirs == ours or (
        bounds.stop > 0x80 and abs(theirs - ours) == bounds.stop - bounds.start and min(theirs, ours) < 0
    )
