"""Reading the values that a parser prints, in lines such as `extinfo: input 0 shape = [4, 8]`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, NamedTuple

from ..editing.assignments import FIELDS, field_named
from ..errors import BadValueError
from ..layout.fields import Field
from ..layout.notation import NUMBER
from ..layout.record import Record
from ..records import SHAPE_RECORDS, OpName
from ..tensor import DTYPE_WORD

# A logger may put anything in front of the line, and may end it with the escape sequence that resets a colour.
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
    """None if there is no such field. As in `diff`, a record that has only one value needs no field name."""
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
