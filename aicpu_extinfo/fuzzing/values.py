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
from ..records import SHAPE_RECORDS, OpName, ShapeRecord
from ..tensor import DTYPE_WORD
from .symptoms import Symptom

# A logger may put anything in front. What follows an escape is the end of a colour.
VALUE_LINE = re.compile(r"extinfo: +([\w. ]+?) *= *([^\r\n\x1b]*)")
_TENSOR = re.compile(r"(input|output)\.(\d{1,9})\.(shape|dtype)")
_DTYPE = Field(DTYPE_WORD)


class Printed(NamedTuple):
    """What the name in a printed line stands for."""

    record: type[Record]
    field: str
    title: str  # without the number of a tensor
    number: Field | None  # None for a list or a name
    position: int = 0  # of a tensor


@lru_cache(maxsize=4096)
def printed_as(name: str) -> Printed | None:
    """As `diff` names them: a record with one value needs no field name. None if there is no such field."""
    dotted = ".".join(name.lower().split())
    if tensor := _TENSOR.fullmatch(dotted):
        side: Any
        side, position, part = tensor.groups()
        return Printed(SHAPE_RECORDS[side], part, f"{side} {part}", _DTYPE if part == "dtype" else None, int(position))
    try:
        record, field = FIELDS.get(f"{dotted}.value") or field_named(dotted)
    except BadValueError:
        return None
    return Printed(record, field.name, dotted.replace(".", " "), field if isinstance(field, Field) else None)


@lru_cache(maxsize=4096)  # most blobs repeat the values of an earlier one
def read_value(printed: Printed, text: str) -> Any:
    """A number, a list of numbers, or text. What a logger puts behind a number or a list is left out."""
    unpadded = re.sub(r"\b0+(?=\d)", "", text)  # printf's %04d pads with zeros, and never means octal
    try:
        if printed.number:
            word = re.split(r"[^\w+-]", unpadded)[0]
            return printed.number.notation.read({"true": "1", "false": "0"}.get(word, word))
        if printed.record is not OpName:
            return list(map(NUMBER.read, unpadded.partition("]")[0].strip("[() ").replace(",", " ").split()))
    except BadValueError:
        pass
    return text.strip()


@lru_cache(maxsize=4096)
def value_symptom(copies: Sequence[Record], name: str, printed: Printed, text: str) -> Symptom | None:
    """What is wrong with the value `text`, if anything. Real parsers disagree on which copy counts, so any may."""
    read = read_value(printed, text)
    for record in copies:
        stored = _stored(record, printed)
        if read == stored or _is_another_form(read, stored, printed):
            return None
    how = ""
    if printed.field == "shape" and type(read) is type(stored):
        how = "too many dims" if len(read) > len(stored) else "too few dims"
        if len(read) == len(stored):
            how = "other dims"
    explanation = f"{name}: the parser read {read!s:.200}, but the blob has {stored!s:.200}"
    return Symptom("value", how, printed.title, "", explanation, record.kind, (str(stored), str(read)))


def _stored(record: Record, printed: Printed) -> Any:
    holder: object = record
    if isinstance(record, ShapeRecord):
        if printed.position >= len(record.tensors):
            return "no such tensor"
        holder = record.tensors[printed.position]
    value = getattr(holder, printed.field)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return int(value) if printed.number else list(value)


def _is_another_form(read: Any, stored: Any, printed: Printed) -> bool:
    if printed.record is OpName:  # a line break or a NUL does not fit on one line
        return stored.strip() in (read, read.strip('"')) or not stored.isprintable()
    if not printed.number or type(read) is not type(stored):
        return False
    # Printing a number as signed, or as unsigned, is not a fault in reading it.
    bounds = printed.number.bounds
    return abs(read - stored) == bounds.stop - bounds.start > 0x80 and min(read, stored) < 0
