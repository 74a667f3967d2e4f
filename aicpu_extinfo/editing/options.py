"""Each edit as people write it. The flags of `patch` and `new`, and the keys of a plan, all come from this table."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..arguments import read_index, read_switch, read_text
from ..errors import BadValueError
from ..meaning.dtypes import GE, read_dtype
from ..meaning.picking import Occurrence
from ..records import KINDS, read_record_type
from .checked import FIELD_EDITS
from .typed_shapes import read_ranges, read_shape


class Option(NamedTuple):
    name: str  # the flag without its dashes, which is also the key in a plan
    attribute: str  # of Edits, or of TensorEdit
    read: Callable[[Any], Any]
    metavar: str
    help: str
    choices: Iterable[str] = ()
    is_repeatable: bool = False
    opposite: str | None = None  # a switch has no value, but a second name that turns it off


def read_occurrence(value: object) -> Occurrence:
    if str(value).strip().lower() == "all":
        return "all"
    try:
        return read_index(value)
    except BadValueError:
        raise BadValueError(f"expected a number from 0, or all, found {value!r:.60}") from None


def _field(name: str, metavar: str, help: str = "") -> Option:
    attribute = name.replace("-", "_")
    field = FIELD_EDITS[attribute]
    notation = field.notation
    return Option(name, attribute, field.read, metavar, help or f"{notation.accepts}.", notation.names.values())


def _switch(name: str, opposite: str, help: str) -> Option:
    return Option(name, name.replace("-", "_"), read_switch, "", help, opposite=opposite)


def _record(name: str, help: str) -> Option:
    return Option(name, name, read_record_type, "RECORD", help, KINDS.names.values(), is_repeatable=True)


TENSOR_OPTIONS = (
    Option("shape", "shape", read_shape, "DIMS", "Such as 4,8 or 4x8; [] is a scalar."),
    Option("dtype", "dtype", read_dtype, "TYPE", "A name, or a number in the blob's numbering.", GE.words),
    Option("range", "ranges", read_ranges, "RANGES", "Such as 1:16,8:8. Unknown dims take the maximum."),
)
TEMPLATE = Option("shapes-from", "shapes_from", read_text, "BLOB", "Take every shape from a template.")
BLOB_OPTIONS = (
    _field("session-id", "N", "Also turns the session flag on."),
    _field("kernel-id", "N", "The key in the kernel cache."),
    _switch("session-flag", "no-session-flag", "Cache kernels by session, or by stream."),
    _switch("static", "dynamic", "Bit 0 of the bitmap."),
    _field("event-id", "N", "Also sets the wait type to event."),
    _field("workspace-size", "N", "In bytes."),
    _field("workspace-addr", "N", "In decimal, or with 0x."),
    _field("shape-type", "TYPE"),
    _field("placement", "PLACE"),
    _field("qos", "N", "0 to 7."),
    _field("update-addr", "WHICH"),
    Option("op-name", "op_name", read_text, "NAME", "The name that a failure is logged under."),
    TEMPLATE,
    Option("drop-input", "drop_inputs", read_index, "N", "Remove an input, and renumber the index list.", (), True),
    _record("add", "Insert a default record where its producer would."),
    _record("remove", "Delete a record."),
)
OCCURRENCE = Option(
    "occurrence", "occurrence", read_occurrence, "N|all", "Which slice or copy to edit, from 0.", ["all"]
)
