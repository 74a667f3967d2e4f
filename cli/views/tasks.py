"""A model's tasks: as JSON and as CSV."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from aicpu_extinfo.meaning.item import Item
from aicpu_extinfo.meaning.op import GraphTensor, TaskLike
from aicpu_extinfo.phrases import json_number, numbered
from aicpu_extinfo.records import SHAPE_TYPES
from aicpu_extinfo.tensor import SIDES

from ..terminal import printable

if TYPE_CHECKING:
    from aicpu_extinfo.om.comparing import Comparison
    from aicpu_extinfo.om.tasks import Task

_CSV_COLUMNS = (
    "submodel task op_name op_type offset size kind processor family library kernel shape_type "
    "input_shapes input_dtypes input_formats output_shapes output_dtypes output_formats reasons"
)
_NO_PLACE: dict[str, Any] = dict.fromkeys(("submodel", "task", "op_name", "op_type", "offset", "size"))


def unique_places(tasks: Iterable[TaskLike]) -> Iterator[str]:
    """A short name for each task. An FFTS+ task can hold several blobs, which are numbered after a dot."""
    return numbered((f"{task.submodel}-{task.position}" for task in tasks), ".")


def place_json(task: TaskLike) -> dict[str, Any]:
    return {
        "submodel": task.submodel,
        "task": task.position,
        "op_name": task.name,
        "op_type": task.op_type,
        "offset": task.offset if task.data else None,
        "size": len(task.data),
    }


def blob_json(item: Item) -> dict[str, Any]:
    from aicpu_extinfo.forms.jsonform import to_json  # `list` and `extract` do not need it

    place = place_json(item.task) if item.task else {}
    return place | to_json(item)


def task_rows(source: str, tasks: Iterable[Task], has_source: bool) -> list[dict[str, Any]]:
    origin = {"source": source} if has_source else {}
    return [origin | task_json(task) for task in tasks]


def task_json(task: Task) -> dict[str, Any]:
    node = task.node
    return place_json(task) | {
        "kind": task.kind,
        "processor": task.processor,
        "family": task.family,
        "library": task.library or None,
        "kernel": task.kernel or None,
        "shape_type": _shape_type_json(task),
        "inputs": list(map(_tensor_json, node.inputs)) if node else [],
        "outputs": list(map(_tensor_json, node.outputs)) if node else [],
        "reasons": [reason._asdict() for reason in task.reasons],
        "inserted": task.is_inserted,
    }


def _shape_type_json(task: Task) -> str | int | None:
    """A shape type means something only to a kernel that takes a blob."""
    if task.family and task.node:
        return json_number(SHAPE_TYPES.name(task.node.shape_type))
    return None


def _tensor_json(tensor: GraphTensor) -> dict[str, object]:
    return {"dtype": tensor.dtype.name, "shape": [json_number(dim) for dim in tensor.shape], "format": tensor.format}


def comparison_json(comparison: Comparison) -> Iterator[dict[str, Any]]:
    """What differs about the whole model comes first, as an entry without a place."""
    entries = [("changed", _NO_PLACE, comparison.facts)] if comparison.facts else []
    entries += [(change, place_json(task), differences) for change, task, differences in comparison.ops]
    for change, place, differences in entries:
        yield {"change": change, **place, "differences": [each._asdict() for each in differences]}


def csv_lines(rows: Iterable[dict[str, Any]], has_source: bool) -> Iterator[str]:
    """`rows` come from `task_rows`. Scripts pick columns by number, so a new column must go last."""
    import csv
    import io

    text = io.StringIO()
    columns = _CSV_COLUMNS.split() + (["source"] if has_source else []) + ["inserted"]
    writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(map(_cells, rows))
    return iter(text.getvalue().splitlines())


def _cells(row: dict[str, Any]) -> dict[str, Any]:
    cells = {key: _spreadsheet_text(value) if isinstance(value, str) else value for key, value in row.items()}
    cells["reasons"] = ";".join(reason["id"] for reason in row["reasons"])
    cells["inserted"] = str(row["inserted"]).lower()
    for side in SIDES:
        cells |= _tensor_cells(side, row[f"{side}s"])
    return cells


def _tensor_cells(side: str, tensors: list[dict[str, Any]]) -> dict[str, str]:
    return {
        f"{side}_dtypes": _spreadsheet_text(";".join(tensor["dtype"] for tensor in tensors)),
        f"{side}_formats": _spreadsheet_text(";".join(tensor["format"] for tensor in tensors)),
        # A shape can begin with a minus, but it holds only numbers, so it needs no guard.
        f"{side}_shapes": ";".join(",".join(map(str, tensor["shape"])) for tensor in tensors),
    }


def _spreadsheet_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
