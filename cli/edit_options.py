"""The edit flags, which `patch` and `new` share. They come from the library's table, as the keys of a plan do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import wraps
from typing import Any

import click

from aicpu_extinfo.editing.edits import Edits
from aicpu_extinfo.editing.operations import TensorEdit
from aicpu_extinfo.editing.options import BLOB_OPTIONS, REPAIR, TENSOR_OPTIONS, Option
from aicpu_extinfo.tensor import SIDES

from .options import FLAG_ORDER, INDEX, OUTPUT_INDEX, PATH, Callback, Decorator, Value, stacked

_TEMPLATE = "shapes_from"
_TENSOR_FLAGS = {side: f"--{side}" for side in SIDES} | {each.attribute: f"--{each.name}" for each in TENSOR_OPTIONS}


def _flag(option: Option, *, is_repeatable: bool = False) -> Decorator:
    if option.opposite:
        return click.option(f"--{option.name}/--{option.opposite}", option.attribute, default=None, help=option.help)
    if option.is_switch:
        return click.option(f"--{option.name}", option.attribute, flag_value=True, default=None, help=option.help)
    return click.option(
        f"--{option.name}",
        option.attribute,
        type=PATH if option.attribute == _TEMPLATE else Value(option.metavar, option.read, option.choices),
        metavar=option.metavar,
        multiple=is_repeatable or option.is_repeatable,
        help=option.help,
    )


_options = stacked(
    click.option("--input", type=INDEX, multiple=True, help="Apply the next --shape and --dtype to input N."),
    click.option(
        "--output", type=OUTPUT_INDEX, multiple=True, help="Apply the next --shape, --dtype and --range to output N."
    ),
    *(_flag(option, is_repeatable=True) for option in TENSOR_OPTIONS),
    *(_flag(option) for option in BLOB_OPTIONS if option is not REPAIR),
)
repair_option = _flag(REPAIR)  # a new blob needs no repair


def edit_options(callback: Callback) -> Callback:
    """Gives the command one argument, `edits`."""

    @_options
    @wraps(callback)
    def with_edits(**arguments: Any) -> Any:
        context = click.get_current_context()
        values = {name: iter(arguments.pop(name)) for name in _TENSOR_FLAGS}
        given = [(name, next(values[name])) for name in context.meta[FLAG_ORDER] if name in values]
        edits = {name: arguments.pop(name) for name in Edits._fields if name in arguments}
        if edits[_TEMPLATE] is not None:
            from aicpu_extinfo.sources import load_template

            edits[_TEMPLATE] = load_template(edits[_TEMPLATE], context.params.get("form") or "binary")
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


def template_of(edits: Edits) -> str | None:
    """The file that the edits take shapes from."""
    return getattr(edits.shapes_from, "source", None)
