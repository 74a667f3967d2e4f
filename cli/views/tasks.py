"""A model's tasks: as a table, as JSON and as CSV."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from aicpu_extinfo import GraphTensor, Item, Node, TaskLike, json_number, to_json
from aicpu_extinfo.phrases import bracketed
from aicpu_extinfo.records import SHAPE_TYPES
from aicpu_extinfo.tensor import SIDES

from ..terminal import Pen, printable
from .jsontext import json_lines
from .table import table_lines

if TYPE_CHECKING:
    from aicpu_extinfo.om import Model, OpChange, Task

_CSV_COLUMNS = (
    "submodel task op_name op_type offset size kind processor family library kernel shape_type "
    "input_shapes input_dtypes input_formats output_shapes output_dtypes output_formats reasons"
)
_KERNELS = {
    "aicpu": "built-in kernel",
    "tf": "TensorFlow kernel",
    "custom": "custom kernel",
    "host": "kernel on the host's CPU",
    None: "kernel",
}


def unique_places(tasks: Iterable[TaskLike]) -> Iterator[str]:
    """A short name for each task. An FFTS+ task can hold several blobs, which are numbered after a dot."""
    uses: Counter[str] = Counter()
    for task in tasks:
        place = f"{task.submodel}-{task.position}"
        yield f"{place}.{uses[place]}" if uses[place] else place
        uses[place] += 1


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
    return (place_json(item.task) if item.task else {}) | to_json(item)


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
    }


def _tensor_json(tensor: GraphTensor) -> dict[str, object]:
    return {"dtype": tensor.dtype.name, "shape": [json_number(dim) for dim in tensor.shape], "format": tensor.format}


def tasks_json(tasks: Iterable[Task]) -> Iterator[str]:
    return json_lines(map(task_json, tasks))


def changes_json(changes: Iterable[OpChange]) -> Iterator[str]:
    return json_lines(
        {"change": change, **place_json(task), "differences": [each._asdict() for each in differences]}
        for change, task, differences in changes
    )


def csv_lines(tasks: Sequence[Task]) -> Iterator[str]:
    import csv
    import io

    text = io.StringIO()
    writer = csv.DictWriter(text, _CSV_COLUMNS.split(), extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for task in tasks:
        row = task_json(task)
        sides = {side: row.pop(f"{side}s") for side in SIDES}
        row["reasons"] = ";".join(reason["id"] for reason in row["reasons"])
        for side, tensors in sides.items():
            row |= {f"{side}_{key}s": ";".join(tensor[key] for tensor in tensors) for key in ("dtype", "format")}
        row = {key: _spreadsheet_text(value) if isinstance(value, str) else value for key, value in row.items()}
        for side, tensors in sides.items():  # our own digits: a leading minus is not a formula
            row[f"{side}_shapes"] = ";".join(",".join(map(str, tensor["shape"])) for tensor in tensors)
        writer.writerow(row)
    return iter(text.getvalue().splitlines())


def _spreadsheet_text(text: str) -> str:
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def model_heading(pen: Pen, model: Model, source: str) -> str:
    facts = f"SoC {model.soc or 'not recorded'}, compiler {model.compiler or 'not recorded'}"
    return pen.wrapped(f"{pen(model.name or source, 'title')}: {pen(facts)}")


def op_table(pen: Pen, tasks: Sequence[Task]) -> Iterator[str]:
    """A block for each op, so that neither a long name nor a long reason widens the others."""
    for task in tasks:
        yield ""
        node = task.node
        kernel = _KERNELS[task.family] + (f" in {task.library}" if task.library else "")
        if node is None:
            yield pen.wrapped(f"{task.place} {pen(f'(no op has the id {task.op_id})', 'bad')}: {pen(kernel)}")
            continue
        yield pen.wrapped(f"{task.place} {pen(node.name, 'name')}: {pen(node.type, 'title')}, {pen(kernel)}")
        for label, value in _op_rows(pen, task, node):
            yield pen.wrapped(f"  {pen(label.ljust(10), 'faint')}{value}", " " * 12)


def _op_rows(pen: Pen, task: Task, node: Node) -> Iterator[tuple[str, str]]:
    for side in SIDES:
        for position, tensor in enumerate(node.tensors(side)):
            facts = f"{pen(bracketed(tensor.shape), 'number')} {pen(tensor.dtype.name, 'good')} {pen(tensor.format)}"
            yield f"{side} {position} ", pen("absent", "faint") if tensor.is_absent else facts
    if not task.data:
        yield "blob", "none"
    elif node.shape_type:
        yield "blob", f"shape type {SHAPE_TYPES.name(node.shape_type)}"
    for reason in task.reasons:
        yield "why", f"{pen(reason.message)} {pen(f'({reason.id})', 'faint')}"
        yield "next", pen(reason.remedy)


def task_table(pen: Pen, tasks: Sequence[Task]) -> Iterator[str]:
    plain = cache(pen)  # processors, kinds and types repeat
    rows = []
    for task in tasks:
        name, op_type = task.names or ("", "")
        processor = "AICPU (TensorFlow)" if task.family == "tf" else task.processor
        rows.append((task.place, processor, task.kind, pen(name, "name"), plain(op_type)))
    return table_lines(pen, ("task", "processor", "kind", "op", "type"), rows, right_aligned=["task"])
