"""Comparing the values that a parser prints with those in the blob."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ..editing.assignments import FIELDS, field_named
from ..errors import BadValueError
from ..layout.fields import Field
from ..layout.notation import NUMBER
from ..layout.record import Record
from ..phrases import count
from ..records import SHAPE_RECORDS, OpName, ShapeRecord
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
    bounds: range  # of a number; empty for a list or a name
    position: int = 0  # of a tensor


@lru_cache(maxsize=1024)
def printed_as(name: str) -> Printed | None:
    """As `diff` names them: a record with one value needs no field name. None if there is no such field."""
    dotted = ".".join(name.lower().split())
    if tensor := _TENSOR.fullmatch(dotted):
        declared = next(each for each in SHAPE_RECORDS.values() if tensor[1] == each.SIDE)
        bounds = DTYPE_WORDS if tensor[3] == "dtype" else range(0)
        return Printed(declared, tensor[3], f"{tensor[1]} {tensor[3]}", bounds, int(tensor[2]))
    try:
        record, field = FIELDS.get(f"{dotted}.value") or field_named(dotted)
    except BadValueError:
        return None
    return Printed(record, field.name, dotted.replace(".", " "), field.bounds if isinstance(field, Field) else range(0))


def value_symptom(copies: Sequence[Record], printed: Printed, text: str) -> Symptom | None:
    """What is wrong with the value `text`, if anything. Real parsers disagree on which copy counts, so any may."""
    wrong = Symptom("value", place=printed.title, record=printed.record.KIND)
    try:
        read = _read(printed, text)
    except BadValueError as error:
        return wrong._replace(explanation=f"the parser printed {text!r:.60}: {error}")
    values = [_stored(record, printed) for record in copies]
    if any(_is_same(read, stored, printed) for stored in values):
        return None
    stored, how = values[0], ""
    if printed.field == "shape" and isinstance(stored, list):
        how = _how_shapes_differ(len(read), len(stored))
    return wrong._replace(detail=how, explanation=f"the parser read {text:.200}, but the blob has {stored}")


def _how_shapes_differ(rank_read: int, rank: int) -> str:
    if rank_read == rank:
        return "other dims"
    return "too many dims" if rank_read > rank else "too few dims"


def _read(printed: Printed, text: str) -> Any:
    """A number, a list of numbers, or a name."""
    if printed.record is OpName:
        return text
    if not printed.bounds:
        return list(map(_number, text.partition("]")[0].strip("[() ").replace(",", " ").split()))
    word = _first_word(text)
    if printed.field == "dtype":
        return _number(word)
    return (
        int(word == "true") if word in ("true", "false") else getattr(printed.record, printed.field).notation.read(word)
    )


def _stored(record: Record, printed: Printed) -> Any:
    if isinstance(record, OpName):
        return record.name.decode(errors="replace")
    if not isinstance(record, ShapeRecord):
        value = getattr(record, printed.field)
    elif printed.position < len(record.tensors):
        value = getattr(record.tensors[printed.position], printed.field)
    else:
        return f"only {count(len(record.tensors), record.SIDE)}"
    return int(value) if printed.bounds else list(value)


def _first_word(text: str) -> str:
    """Without what a logger puts behind it."""
    found = _WORD.match(text)
    return found[0] if found else text


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 32 else NUMBER.read(text)  # the first way is much quicker


def _is_same(read: Any, stored: Any, printed: Printed) -> bool:
    if read == stored:
        return True
    if printed.record is OpName:  # a line break or a NUL does not fit on one line
        return stored.strip() in (read, read.strip('"')) or not stored.isprintable()
    # Printing a number as signed, or as unsigned, is not a fault in reading it.
    span = printed.bounds.stop - printed.bounds.start
    return span > 0x80 and isinstance(stored, int) and abs(read - stored) == span and min(read, stored) < 0
