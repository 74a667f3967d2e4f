"""The edit flags, which `patch` and `new` share."""

from collections.abc import Iterator, Sequence
from functools import wraps
from typing import Any

import click

from aicpu_extinfo import Blob
from aicpu_extinfo.dtypes import GE, read_dtype
from aicpu_extinfo.edits import TensorEdit
from aicpu_extinfo.patching import FIELD_EDITS, Edits
from aicpu_extinfo.records import KINDS, read_record_type
from aicpu_extinfo.shapes import read_ranges, read_shape
from aicpu_extinfo.tensor import SIDES

from .options import FLAG_ORDER, INDEX, OUTPUT_INDEX, PATH, Callback, Decorator, Value, field_value, stacked
from .sources import Reading, open_source, require_sound

_TENSOR_FLAGS = {"input": "--input", "output": "--output", "shape": "--shape", "dtype": "--dtype", "ranges": "--range"}
_RECORD = Value("RECORD", read_record_type, KINDS.names.values())


def _repeatable(flag: str, name: str, value: Value, help: str) -> Decorator:
    return click.option(flag, name, type=value, multiple=True, help=help)


def _field(name: str, metavar: str, help: str = "") -> Decorator:
    field = FIELD_EDITS[name]
    return click.option(
        "--" + name.replace("_", "-"), type=field_value(metavar, field), help=help or f"{field.notation.accepts}."
    )


_options = stacked(
    _repeatable("--input", "input", INDEX, "Pick an input for the --shape and --dtype that follow."),
    _repeatable("--output", "output", OUTPUT_INDEX, "Pick an output for the --shape, --dtype and --range that follow."),
    _repeatable("--shape", "shape", Value("DIMS", read_shape), "Such as 4,8 or 4x8; [] is a scalar."),
    _repeatable(
        "--dtype", "dtype", Value("TYPE", read_dtype, GE.words), "A name, or a number in the blob's numbering."
    ),
    _repeatable("--range", "ranges", Value("RANGES", read_ranges), "Such as 1:16,8:8. Unknown dims take the maximum."),
    _field("session_id", "N", "Also turns the session flag on."),
    _field("kernel_id", "N", "The key in the kernel cache."),
    click.option("--session-flag/--no-session-flag", default=None, help="Cache kernels by session, or by stream."),
    click.option("--static/--dynamic", default=None, help="Bit 0 of the bitmap."),
    _field("event_id", "N", "Also sets the wait type to event."),
    _field("workspace_size", "N", "In bytes."),
    _field("workspace_addr", "N", "In decimal, or with 0x."),
    _field("shape_type", "TYPE"),
    _field("placement", "PLACE"),
    _field("qos", "N", "0 to 7."),
    _field("update_addr", "WHICH"),
    click.option("--op-name", metavar="NAME", help="The name that a failure is logged under."),
    click.option("--shapes-from", metavar="BLOB", type=PATH, help="Take every shape from a template."),
    _repeatable("--drop-input", "drop_inputs", INDEX, "Remove an input, and renumber the index list."),
    _repeatable("--add", "add", _RECORD, "Insert a default record where its producer would."),
    _repeatable("--remove", "remove", _RECORD, "Delete a record."),
)


def edit_options(callback: Callback) -> Callback:
    """Gives the command one argument, `edits`."""

    @_options
    @wraps(callback)
    def with_edits(**arguments: Any) -> Any:
        context = click.get_current_context()
        values = {name: iter(arguments.pop(name)) for name in _TENSOR_FLAGS}
        given = [(name, next(values[name])) for name in context.meta[FLAG_ORDER] if name in values]
        edits = {name: arguments.pop(name) for name in Edits._fields if name in arguments}
        if edits["shapes_from"] is not None:
            edits["shapes_from"] = _template(edits["shapes_from"], context.params["text_form"])
        return callback(edits=Edits(tuple(_tensor_edits(given)), **edits), **arguments)

    return with_edits


def _tensor_edits(flags: Sequence[tuple[Any, Any]]) -> Iterator[TensorEdit]:
    changes: dict[tuple[Any, int], dict[str, Any]] = {}
    tensor = None
    for name, value in flags:
        if name in SIDES:
            tensor = name, value
            changes.setdefault(tensor, {})
        elif tensor is None:
            raise click.UsageError(f"{_TENSOR_FLAGS[name]} must follow an --input N or --output N")
        elif name in changes[tensor]:
            raise click.UsageError(f"{_TENSOR_FLAGS[name]} is given more than once for {tensor[0]} {tensor[1]}")
        else:
            changes[tensor][name] = value
    for (side, position), change in changes.items():
        if not change:
            raise click.UsageError(f"--{side} {position} needs a --shape, --dtype or --range after it")
        yield TensorEdit(side, position, **change)


def _template(path: str, text_form: str | None) -> Blob:
    reading = Reading(text_form)
    with open_source(path, reading) as source:
        item = source.only_item(reading)
        require_sound(item)
        return item.blob
