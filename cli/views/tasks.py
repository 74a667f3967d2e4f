"""A model's tasks: as JSON and as CSV."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import aicpu_extinfo as ext
from aicpu_extinfo import GraphTensor, Item, TaskLike, json_number
from aicpu_extinfo.phrases import numbered
from aicpu_extinfo.records import SHAPE_TYPES
from aicpu_extinfo.tensor import SIDES

from ..terminal import printable

if TYPE_CHECKING:
    from aicpu_extinfo.om import OpChange, Task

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
    return (place_json(item.task) if item.task else {}) | ext.to_json(item)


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
        "shape_type": json_number(SHAPE_TYPES.name(node.shape_type)) if node and task.family else None,
        "inputs": [_tensor_json(tensor) for tensor in node.inputs] if node else [],
        "outputs": [_tensor_json(tensor) for tensor in node.outputs] if node else [],
        "reasons": [reason._asdict() for reason in task.reasons],
        "inserted": task.is_inserted,
    }


def _tensor_json(tensor: GraphTensor) -> dict[str, object]:
    return {"dtype": tensor.dtype.name, "shape": [json_number(dim) for dim in tensor.shape], "format": tensor.format}


def changes_json(of_model: Sequence[ext.Difference], changes: Iterable[OpChange]) -> Iterator[dict[str, Any]]:
    """What differs about the whole model comes first, as an entry without a place."""
    entries = [("changed", _NO_PLACE, of_model)] if of_model else []
    entries += [(change, place_json(task), differences) for change, task, differences in changes]
    return (
        {"change": change, **place, "differences": [each._asdict() for each in differences]}
        for change, place, differences in entries
    )


def csv_lines(rows: Iterable[dict[str, Any]], has_source: bool) -> Iterator[str]:
    """`rows` come from `task_rows`. A new column goes last, so that the released ones keep their numbers."""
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
        tensors = row[f"{side}s"]
        for key in ("dtype", "format"):
            cells[f"{side}_{key}s"] = _spreadsheet_text(";".join(tensor[key] for tensor in tensors))
        # Our own digits: a leading minus is not a formula.
        cells[f"{side}_shapes"] = ";".join(",".join(map(str, tensor["shape"])) for tensor in tensors)
    return cells


def _spreadsheet_text(text: str) -> str:
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
