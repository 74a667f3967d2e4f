"""Comparing the values that a parser prints with those in the blob."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..blob import Blob
from ..layout.fields import Field
from ..layout.notation import FLAG
from ..layout.record import Record
from ..records import IndexRecord, OpName, ShapeRecord
from ..tensor import Tensor
from .ignoring import Ignored
from .printed import VALUE_LINE, Printed, printed_as, read_value
from .symptoms import Symptom
from .tally import Tally


class ValueJudge:
    """Huawei's parsers disagree on which copy of a repeated record counts, so the value of any copy is right."""

    def __init__(self, ignored: Ignored, tally: Tally) -> None:
        self._ignored, self._tally = ignored, tally

    def symptoms(self, output: str, *blobs: Blob) -> list[Symptom]:
        """Each value in the parser's output that none of the `blobs` has. A symptom quotes the last of them."""
        records = [record for blob in blobs for record in blob.records]
        symptoms: list[Symptom] = []
        for name, text in VALUE_LINE.findall(output):
            if not (printed := printed_as(name)):
                self._tally.unknown_fields.add(name)
                continue
            copies = tuple([record for record in records if type(record) is printed.record])
            if copies and not self._ignored.leaves_out(printed):
                self._tally.values += 1
                self._tally.records_read.add(printed.record.KIND)
                symptoms += _wrong_value(copies, name, printed, text)
        return symptoms


@lru_cache(maxsize=4096)  # most blobs repeat the records of an earlier one
def _wrong_value(copies: tuple[Record, ...], name: str, printed: Printed, text: str) -> tuple[Symptom, ...]:
    """One symptom, or none."""
    read = read_value(printed, text)
    if any(_is_right(read, each, printed) for each in _right_values(copies, printed)):
        return ()
    stored = _stored(copies[-1], printed)
    detail = _how_shapes_differ(read, stored) if printed.field == "shape" else ""
    explanation = f"{name}: the parser read {read!s:.200}, but the blob has {stored!s:.200}"
    return (Symptom("value", detail, printed.title, "", explanation, printed.record.KIND, (str(stored), str(read))),)


def _right_values(copies: tuple[Record, ...], printed: Printed) -> list[Any]:
    """The value in each copy. Huawei's parsers also append the tensors or the indices of one copy to another's."""
    values = [_stored(record, printed) for record in copies]
    if issubclass(printed.record, IndexRecord):
        values.append([index for indices in values for index in indices])
    elif len(copies) > 1 and issubclass(printed.record, ShapeRecord):
        appended = [tensor for record in copies if isinstance(record, ShapeRecord) for tensor in record.tensors]
        values.append(_in_tensors(appended, printed))
    return values


def _stored(record: Record, printed: Printed) -> Any:
    if isinstance(record, ShapeRecord):
        return _in_tensors(record.tensors, printed)
    value = getattr(record, printed.field)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return int(value) if printed.number else list(value)


def _in_tensors(tensors: Sequence[Tensor], printed: Printed) -> Any:
    if printed.position >= len(tensors):
        return "no such tensor"
    tensor = tensors[printed.position]
    return tensor.dtype if printed.field == "dtype" else list(tensor.shape)


def _is_right(read: Any, stored: Any, printed: Printed) -> bool:
    """Some values can be printed in more than one way."""
    if read == stored:
        return True
    if type(read) is not type(stored):
        return False
    if printed.record is OpName:
        return _is_the_name(read, stored)
    if issubclass(printed.record, IndexRecord):
        return _are_the_indices(read, stored)
    return printed.number is not None and _is_the_number(read, stored, printed.number)


def _is_the_name(read: str, stored: str) -> bool:
    """A name with a line break or a NUL cannot be printed on one line, so it is not compared."""
    return stored.strip() in (read, read.strip('"')) or not stored.isprintable()


def _are_the_indices(read: list[int], stored: list[int]) -> bool:
    """Their order has no meaning. The device keeps them in a map, which also drops an index that is repeated."""
    read = [index % 2**32 for index in read]  # they may have been printed as signed numbers
    return set(read) == set(stored) and Counter(read) <= Counter(stored)


def _is_the_number(read: int, stored: int, field: Field) -> bool:
    if field.notation is FLAG and stored > 1:  # as a C bool, this byte reads as 0, as 1 or as itself
        return read in (0, 1) or read == stored - 256
    # Printing a number as signed, or as unsigned, is no mistake in reading it. A few bits of a word have no sign.
    values_of_the_type = field.bounds.stop - field.bounds.start
    return values_of_the_type >= 256 and min(read, stored) < 0 and abs(read - stored) == values_of_the_type


def _how_shapes_differ(read: Any, stored: Any) -> str:
    if type(read) is not type(stored):
        return ""
    if len(read) == len(stored):
        return "other dims"
    return "too many dims" if len(read) > len(stored) else "too few dims"
