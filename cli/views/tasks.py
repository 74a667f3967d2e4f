"""A model's tasks: as a table, as JSON and as CSV."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from aicpu_extinfo.jsonform import exact, to_json
from aicpu_extinfo.op import GraphTensor
from aicpu_extinfo.records import SHAPE_TYPES
from aicpu_extinfo.words import bracketed

from ..sources import Item
from ..terminal import Pen, printable
from .table import Row, table_lines

if TYPE_CHECKING:
    from aicpu_extinfo.om import Model, Task

_CSV_COLUMNS = (
    "submodel task op_name op_type offset size kind processor family library kernel shape_type "
    "input_shapes input_dtypes input_formats output_shapes output_dtypes output_formats"
)


def place_json(task: Task) -> dict[str, Any]:
    return {
        "submodel": task.submodel,
        "task": task.position,
        "op_name": task.name,
        "op_type": task.node.type if task.node else None,
        "offset": task.offset if task.data else None,
        "size": len(task.data),
    }


def blob_json(item: Item) -> dict[str, Any]:
    return (place_json(item.task) if item.task else {}) | to_json(item.blob, item.dtypes, item.node)


def task_json(task: Task) -> dict[str, Any]:
    node = task.node
    return place_json(task) | {
        "kind": task.kind,
        "processor": task.processor,
        "family": task.family,
        "library": task.library or None,
        "kernel": task.kernel or None,
        "shape_type": exact(SHAPE_TYPES.name(node.shape_type)) if node and task.family else None,
        "inputs": [_tensor_json(tensor) for tensor in node.inputs] if node else [],
        "outputs": [_tensor_json(tensor) for tensor in node.outputs] if node else [],
    }


def _tensor_json(tensor: GraphTensor) -> dict[str, object]:
    return {"dtype": tensor.dtype.name, "shape": [exact(dim) for dim in tensor.shape], "format": tensor.format}


def csv_lines(tasks: Sequence[Task]) -> Iterator[str]:
    text = io.StringIO()
    writer = csv.DictWriter(text, _CSV_COLUMNS.split(), extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for task in tasks:
        row = task_json(task)
        sides = {side: row.pop(f"{side}s") for side in ("input", "output")}
        for side, tensors in sides.items():
            row |= {f"{side}_{key}s": ";".join(tensor[key] for tensor in tensors) for key in ("dtype", "format")}
        row = {key: _spreadsheet_text(value) if isinstance(value, str) else value for key, value in row.items()}
        for side, tensors in sides.items():  # our own digits: a leading minus is no formula
            row[f"{side}_shapes"] = ";".join(",".join(map(str, tensor["shape"])) for tensor in tensors)
        writer.writerow(row)
    return iter(text.getvalue().splitlines())


def _spreadsheet_text(text: str) -> str:
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def model_heading(pen: Pen, model: Model, label: str) -> str:
    facts = f"SoC {model.soc or 'not recorded'}, compiler {model.compiler or 'not recorded'}"
    return pen.wrapped(f"{pen(model.name or label, 'title')}: {pen(facts)}")


def _position(task: Task) -> str:
    return f"{task.submodel}:{task.position}"


def op_table(pen: Pen, tasks: Sequence[Task]) -> Iterator[str]:
    rows = [row for task in tasks for row in _op_rows(pen, task)]
    return table_lines(pen, ("task", "op", "details"), rows, right_aligned=["task"])


def _op_rows(pen: Pen, task: Task) -> Iterator[Row]:
    node = task.node
    kernel = f"{task.family} kernel" + (f" in {task.library}" if task.library else "")
    if not node:
        yield _position(task), pen(f"(no op has the id {task.op_id})", "bad"), pen(kernel)
        return
    details = f", {kernel}, {SHAPE_TYPES.name(node.shape_type)}"
    yield _position(task), pen(node.name, "name"), pen(node.type, "title") + pen(details)
    for side, tensors in (("input", node.inputs), ("output", node.outputs)):
        for position, tensor in enumerate(tensors):
            facts = f"{pen(bracketed(tensor.shape), 'number')} {pen(tensor.dtype.name, 'good')} {pen(tensor.format)}"
            yield "", pen(f"  {side} {position}", "faint"), pen("absent", "faint") if tensor.is_absent else facts


def task_table(pen: Pen, tasks: Sequence[Task]) -> Iterator[str]:
    rows = [
        (
            _position(task),
            pen(task.processor),
            pen(task.kind),
            pen(task.name or "", "name"),
            pen(task.node.type if task.node else ""),
        )
        for task in tasks
    ]
    return table_lines(pen, ("task", "processor", "kind", "op", "type"), rows, right_aligned=["task"])
