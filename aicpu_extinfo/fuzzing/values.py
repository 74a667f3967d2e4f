"""Comparing the values that a parser prints with those in the blob."""

from __future__ import annotations

from ..blob import Blob
from ..layout.fields import Field
from ..layout.notation import NUMBER
from ..layout.record import RECORD_TYPES, FixedRecord, Record
from ..phrases import bracketed, count
from ..records import SHAPE_RECORDS, OpName, ShapeRecord
from ..tensor import DTYPE_WORDS, SIDES

_BY_KIND = {declared.KIND: declared for declared in RECORD_TYPES.values()}
_Compared = tuple[bool, str, str]  # whether they are equal, the parser's value, and ours


def compare_value(blob: Blob, words: list[str], text: str) -> _Compared | None:
    """None if the blob has no well-formed first record of that type. A name that is not a field raises KeyError."""
    is_tensor = len(words) == 3 and words[0] in SIDES and words[1].isdecimal() and words[2] in ("shape", "dtype")
    declared = SHAPE_RECORDS[words[0]] if is_tensor else _BY_KIND[words[0] if words else ""]  # type: ignore[index]
    field = None if is_tensor else _field_named(declared, words[1:])
    record = next((each for each in blob.records if each.type == declared.TYPE), None)
    if not isinstance(record, declared):
        return None
    if isinstance(record, ShapeRecord):
        return _compare_tensor(record, int(words[1]), words[2], text)
    if field is not None:
        ours = int(getattr(record, field.name))
        return _is_same(_number(text, field), ours, field.bounds), text, str(ours)
    if isinstance(record, OpName):  # a name with a line break or a NUL cannot be printed on one line
        name = record.name.decode(errors="replace")
        return (name.strip() in (text, text.strip('"')), text, name) if name.isprintable() else None
    (values,) = record.values().values()
    return _numbers(text) == list(values), text, bracketed(values)


def _field_named(declared: type[Record], words: list[str]) -> Field | None:
    """As `diff` names them: a record with one value needs no field name."""
    if issubclass(declared, ShapeRecord) or len(words) > 1:
        raise KeyError(words)
    if not issubclass(declared, FixedRecord):
        return None
    fields = {field.name: field for field in (*declared.WORDS, *declared.FIELDS)}
    return fields[words[0] if words else "value"]


def _compare_tensor(record: ShapeRecord, position: int, what: str, text: str) -> _Compared:
    if position >= len(record.tensors):
        return False, text, f"only {count(len(record.tensors), record.SIDE)}"
    tensor = record.tensors[position]
    if what == "dtype":
        return _is_same(NUMBER.read(text), tensor.dtype, DTYPE_WORDS), text, str(tensor.dtype)
    return _numbers(text) == list(tensor.shape), text, bracketed(tensor.shape)


def _number(text: str, field: Field) -> int:
    return {"true": 1, "false": 0}[text] if text in ("true", "false") else field.notation.read(text)


def _numbers(text: str) -> list[int]:
    return [NUMBER.read(each) for each in text.strip("[]() ").replace(",", " ").split()]


def _is_same(theirs: int, ours: int, bounds: range) -> bool:
    """Printing a number as signed, or as unsigned, is not a fault in reading it."""
    return theirs == ours or (
        bounds.stop > 0x80 and abs(theirs - ours) == bounds.stop - bounds.start and min(theirs, ours) < 0
    )
