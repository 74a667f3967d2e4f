"""RECORD.FIELD=VALUE, for any declared field."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ..errors import BadValueError
from ..layout.fields import Field, Payload
from ..layout.record import RECORD_TYPES, FixedRecord, Record, VariableRecord
from ..phrases import folded, unknown_name
from ..records import ShapeRecord


class RecordField(NamedTuple):
    """A value in one type of record. Two types can share one description, as the index lists do."""

    record: type[Record]
    field: Field | Payload[Any]

    @property
    def name(self) -> str:
        return f"{self.record.KIND}.{self.field.name}"


class Assignment(NamedTuple):
    """A new value: a number for a field, or the bytes of a whole payload."""

    target: RecordField
    value: int | bytes


def fields_of(declared: type[Record]) -> list[RecordField]:
    if issubclass(declared, FixedRecord):
        return [RecordField(declared, field) for field in dict.fromkeys(declared.WORDS + declared.FIELDS)]
    if issubclass(declared, VariableRecord) and not issubclass(declared, ShapeRecord):
        return [RecordField(declared, declared.PAYLOAD)]
    return []


FIELDS = {each.name: each for declared in RECORD_TYPES.values() for each in fields_of(declared)}
"""By the names that JSON and `diff` give. Tensors are not here: they are edited one by one."""


def field_named(name: str) -> RecordField:
    """By its name in JSON, or as `diff` prints it: "topic_type qos". Either half is enough if only one field fits."""
    wanted = folded(name)
    of_record = [each for each in FIELDS.values() if wanted in (folded(each.name), folded(each.record.KIND))]
    fitting = of_record or [each for each in FIELDS.values() if wanted == folded(each.field.name)]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise BadValueError(f"{name!r} fits several fields; expected one of {', '.join(each.name for each in fitting)}")
    if re.fullmatch(r"(in|out)put(\d.*|shape.*)", wanted):
        raise BadValueError(
            f"{name!r} is not a field: pick the tensor as an input or output, and give its shape or dtype"
        )
    raise BadValueError(unknown_name(f"field {name!r}", _with_likely_record(name), FIELDS))


def _with_likely_record(name: str) -> str:
    """A misspelled field without its record is compared with the fields, so that the record's name does not count."""
    from difflib import get_close_matches

    by_own_name = {each.field.name: each.name for each in FIELDS.values()}
    nearest = get_close_matches(name, by_own_name, n=1, cutoff=0.8)
    return by_own_name[nearest[0]] if nearest else name


def assignment(name: str, value: object) -> Assignment:
    target = field_named(name)
    try:
        return Assignment(target, target.field.read(value))
    except BadValueError as error:
        raise BadValueError(f"{target.name}: {error.message}") from None


def read_assignments(given: object) -> list[Assignment]:
    """From "RECORD.FIELD=VALUE", from a mapping of such names to values, or from a list of either."""
    if isinstance(given, Assignment):
        return [given]
    if isinstance(given, Mapping):
        return [assignment(name, value) for name, value in _flattened(given)]
    if isinstance(given, str) and "=" in given:
        name, _, text = given.partition("=")
        return [assignment(name, text)]
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return [each for element in given for each in read_assignments(element)]
    raise BadValueError(f"expected RECORD.FIELD=VALUE, found {given!r:.60}")


def _flattened(mapping: Mapping[Any, object]) -> Iterator[tuple[str, object]]:
    """TOML reads a key with a dot as a table in a table."""
    for key, value in mapping.items():
        if isinstance(value, Mapping):
            yield from ((f"{key}.{field}", inner) for field, inner in value.items())
        else:
            yield str(key), value
