"""Each edit as people write it. The flags of `patch` and `new`, their keywords and a plan's keys come from here."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ..arguments import read_index, read_switch
from ..documents import Document, DocumentOrigin
from ..errors import BadValueError
from ..layout.fields import Field
from ..meaning.dtypes import GE, read_dtype
from ..meaning.item import BlobLike, as_item
from ..meaning.selection import Occurrence
from ..records import KINDS, OpName, read_record_type
from ..tensor import SIDES
from .assignments import FIELDS, read_assignments
from .edits import SHORT_FORMS, Edits
from .operations import TensorEdit
from .typed_shapes import read_ranges, read_shape


class Option(NamedTuple):
    """One edit flag."""

    name: str  # without its dashes, which is also the key in a plan
    attribute: str  # of Edits, or of TensorEdit
    read: Callable[[Any], Any]
    metavar: str
    help: str
    choices: Iterable[str] = ()
    is_repeatable: bool = False
    opposite: str | None = None  # a second name, which turns a switch off

    @property
    def is_switch(self) -> bool:
        """Whether the flag is given without a value."""
        return self.read is read_switch


def _read_occurrence(value: object) -> Occurrence:
    if str(value).strip().lower() == "all":
        return "all"
    try:
        return read_index(value)
    except BadValueError:
        raise BadValueError(f"expected a number from 0, or all, found {value!r:.60}") from None


def _field(name: str, metavar: str, help: str = "") -> Option:
    attribute = name.replace("-", "_")
    field = FIELDS[SHORT_FORMS[attribute]].field
    assert isinstance(field, Field)
    notation = field.notation
    return Option(name, attribute, field.read, metavar, help or f"One of {notation.accepts}.", notation.names.values())


def _switch(name: str, opposite: str, help: str) -> Option:
    return Option(name, name.replace("-", "_"), read_switch, "", help, opposite=opposite)


def _record(name: str, help: str) -> Option:
    return Option(name, name, read_record_type, "RECORD", help, KINDS.names.values(), is_repeatable=True)


TENSOR_OPTIONS = (
    Option("shape", "shape", read_shape, "DIMS", "The new shape, such as 4,8 or 4x8. [] is a scalar."),
    Option("dtype", "dtype", read_dtype, "TYPE", "The new dtype: a name such as int32, or its number.", GE.words),
    Option(
        "range",
        "ranges",
        read_ranges,
        "RANGES",
        "MIN:MAX for each dim, such as 1:16,8:8. Each unknown dim becomes its MAX.",
    ),
)
_TENSOR_KEYS = [option.name for option in TENSOR_OPTIONS]
_SET_HELP = "Set a field, such as topic_type.qos=3. Use the names that JSON or `diff` shows. Not for tensors."
REPAIR = Option("repair", "repair", read_switch, "", "Undo the one mistake that misaligned the blob.")
BLOB_OPTIONS = (
    REPAIR,
    Option("set", "set", read_assignments, "RECORD.FIELD=VALUE", _SET_HELP, FIELDS, is_repeatable=True),
    _field("session-id", "N", "Set the session id, and turn the session flag on."),
    _field("kernel-id", "N", "Set the kernel id, which is the key in the device's kernel cache."),
    _switch("session-flag", "no-session-flag", "The device caches kernels by session (flag on) or by stream (off)."),
    _switch("static", "dynamic", "Mark the shapes as static or dynamic, in bit 0 of the bitmap."),
    _field("event-id", "N", "Set the wait id, and set the wait type to event."),
    _field("workspace-size", "N", "Set the size of the workspace, in bytes."),
    _field("workspace-addr", "N", "Set the address of the workspace, in decimal or with 0x."),
    _field("shape-type", "TYPE"),
    _field("placement", "PLACE"),
    _field("qos", "N", "Set the QoS level, from 0 to 7."),
    _field("update-addr", "WHICH"),
    Option("op-name", "op_name", OpName.name.read, "NAME", "Set the op name, which the log shows if the op fails."),
    Option("shapes-from", "shapes_from", as_item, "BLOB", "Copy every shape from this other blob."),
    Option("drop-input", "drop_inputs", read_index, "N", "Remove input N. Later inputs move down by one.", (), True),
    _record("add", "Insert a record with default values, at its usual position."),
    _record("remove", "Delete a record."),
    Option(
        "occurrence",
        "occurrence",
        _read_occurrence,
        "N|all",
        "If records repeat, edit this slice or copy. The first is 0.",
        ["all"],
    ),
)
EDIT_KEYS = (*SIDES, *(name for option in BLOB_OPTIONS for name in (option.name, option.opposite) if name))


def read_edits(table: Document, read_template: Callable[[Any], BlobLike | None] = as_item) -> Edits:
    """From a table with the keys `EDIT_KEYS`. Under a side, it has a table for each tensor's position."""
    values: dict[str, Any] = {}
    for option in BLOB_OPTIONS:
        if option.attribute == "shapes_from":
            option = option._replace(read=read_template)
        if (value := _value(table, option)) is not None:
            values[option.attribute] = value
    return Edits(tuple(_tensor_edits(table)), **values)


def _value(table: Document, option: Option) -> Any:
    if option.is_repeatable:
        return table.get_list(option.name, option.read) or None
    value = table.get(option.name, option.read)
    if option.opposite and (is_off := table.get(option.opposite, option.read)) is not None:
        if value is not None:
            raise table.at(option.opposite).error(f"give {option.name} or {option.opposite}, not both")
        return not is_off
    return value


def _tensor_edits(table: Document) -> Iterator[TensorEdit]:
    for side in SIDES:
        tensors = table.table(side)
        for key in tensors.members:
            changes = tensors.table(key)
            position = Document(key, changes.origin, changes.place).read(read_index)
            changes.allow(_TENSOR_KEYS)
            values = {option.attribute: changes.get(option.name, option.read) for option in TENSOR_OPTIONS}
            yield TensorEdit(side, position, **values)


def edits_or_flags(edits: Edits | None, flags: Mapping[str, object]) -> Edits:
    """What a caller of `patch` or `new` gave: a set of edits, or flags as keywords."""
    if edits is None:
        return _read_keywords(flags)
    if not isinstance(edits, Edits):
        raise BadValueError(f"expected Edits, found {edits!r:.60}")
    if flags:
        raise BadValueError(f"give Edits or keywords such as {next(iter(flags))}, not both")
    return edits


def _read_keywords(flags: Mapping[str, object]) -> Edits:
    given = {name: value for name, value in flags.items() if value is not None}
    Document(given, DocumentOrigin()).allow([key.replace("-", "_") for key in (*EDIT_KEYS, *_TENSOR_KEYS)])
    table = {name.replace("_", "-"): value for name, value in given.items()}
    _move_into_tensor_table(table)
    return read_edits(Document(table, DocumentOrigin()))


def _move_into_tensor_table(table: dict[str, object]) -> None:
    """From `output=0, shape=...` to a plan's `output.0.shape`."""
    changes = {key: table.pop(key) for key in _TENSOR_KEYS if key in table}
    sides = [side for side in SIDES if side in table]
    if sides and not changes:
        raise BadValueError(f"{sides[0]} only picks a tensor: also give its shape, dtype or range")
    if len(sides) != bool(changes):
        raise BadValueError("give either input or output, with a shape, dtype or range. For several tensors, use Edits")
    for side in sides:
        table[side] = {str(table[side]): changes}
