"""What `list` shows as text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from aicpu_extinfo.meaning.op import GraphTensor, Node
from aicpu_extinfo.om.census import Census
from aicpu_extinfo.om.graph import GraphOp
from aicpu_extinfo.om.model import Model, members_of
from aicpu_extinfo.om.neighbours import CONVERSION_TYPES, is_inserted
from aicpu_extinfo.om.tasks import Task, flags_to_try
from aicpu_extinfo.phrases import bracketed, count
from aicpu_extinfo.records import SHAPE_TYPES
from aicpu_extinfo.sources import ModelSource
from aicpu_extinfo.tensor import SIDES

from ..terminal import Pen, separated
from .flags import ModelFlags, flag_lines
from .table import aligned_columns, labelled_line, written_column

_USUAL_SHAPE_TYPES = (0, 1)  # none, and depend_in_shape
_KERNELS = {
    "aicpu": "built-in kernel",
    "tf": "TensorFlow kernel",
    "custom": "custom kernel",
    "host": "kernel on the host's CPU",
    None: "kernel",
}
_TASK_COLUMNS = ("task", "processor", "kind", "type", "op")


class Listing(NamedTuple):
    """The text for one file. The flags are kept apart, since those of all files come at the end."""

    lines: list[str]
    flags: list[ModelFlags]


def listing_of(pen: Pen, source: ModelSource, tasks: Sequence[Task], *, all_tasks: bool, names_file: bool) -> Listing:
    lines = [_heading(pen, source, names_file)]
    if tasks:
        lines += _task_table(pen, tasks) if all_tasks else _op_blocks(pen, tasks)
    elif not source.model.external_files:  # if a part was not read, we do not know that there are none
        lines += ["The model has no tasks."] if all_tasks else _without_aicpu_ops(pen, source.model)
    return Listing(lines, _flags_by_model(source, tasks))


def joined(pen: Pen, listings: Sequence[Listing], is_many: bool) -> Iterator[str]:
    yield from separated(listing.lines for listing in listings)
    flags = [each for listing in listings for each in listing.flags]
    yield from flag_lines(pen, flags, is_named=is_many or len(flags) > 1)


def _heading(pen: Pen, source: ModelSource, names_file: bool) -> str:
    model = source.model
    title = source.name if names_file or not model.name else model.name
    facts = f"SoC {model.soc or 'not recorded'}, compiler {model.compiler or 'not recorded'}"
    return pen.wrapped(f"{pen(title, 'title')}: {pen(facts)}")


def _flags_by_model(source: ModelSource, tasks: Sequence[Task]) -> list[ModelFlags]:
    """Each model in a flow model or a bundle has a command of its own."""
    by_member = {member: flags_to_try(its_tasks) for member, its_tasks in groupby(tasks, attrgetter("member"))}
    if len(by_member) == 1:
        return [ModelFlags(source.name, flags) for flags in by_member.values()]
    return [ModelFlags(f"{source.name} ({member.name})", flags) for member, flags in by_member.items()]


def _without_aicpu_ops(pen: Pen, model: Model) -> Iterator[str]:
    yield "No op runs on AICPU, so there are no AICPU blobs."
    censuses = list(map(Census, members_of(model)))
    if inserted := sum(len(census.conversion_types["AI Core"]) for census in censuses):
        tasks = count(sum(len(census.types["AI Core"]) for census in censuses), "AI Core task")
        yield pen.wrapped(f"The compiler inserted {inserted:,} of {tasks} to convert tensors: --all lists them.", "")


def _op_blocks(pen: Pen, tasks: Sequence[Task]) -> Iterator[str]:
    """A block for each op, so that neither a long name nor a long reason widens the others."""
    with_blocks, helpers = _set_helpers_apart(tasks)
    for task in with_blocks:
        yield ""
        yield from _op_block(pen, task, helpers.pop(task.graph_op, []))


def _set_helpers_apart(tasks: Sequence[Task]) -> tuple[list[Task], dict[GraphOp | None, list[Task]]]:
    """A CacheUpdate gets no block if the op that it serves is listed. It stands in that op's block."""
    listed = {task.graph_op for task in tasks}
    with_blocks = []
    helpers: dict[GraphOp | None, list[Task]] = defaultdict(list)
    for task in tasks:
        served = task.serves
        if served and served in listed:
            helpers[served].append(task)
        else:
            with_blocks.append(task)
    return with_blocks, helpers


def _op_block(pen: Pen, task: Task, helpers: Sequence[Task]) -> Iterator[str]:
    node = task.node
    kernel = _KERNELS[task.family]
    if task.library:
        kernel += f" in {task.library}"
    if node is None:
        yield pen.wrapped(f"{task.place} {pen(f'(no op has the id {task.op_id})', 'bad')}: {pen(kernel)}")
        return
    yield pen.wrapped(f"{task.place} {pen(node.name, 'name')}: {pen(node.type, 'title')}, {pen(kernel)}")
    helper_rows = [("helper", pen(f"{each.place} {each.name}: {each.op_type}")) for each in helpers]
    for label, value in (*_fact_rows(pen, task, node), *helper_rows, *_reason_rows(pen, task)):
        yield labelled_line(pen, label, value)


def _fact_rows(pen: Pen, task: Task, node: Node) -> Iterator[tuple[str, str]]:
    for side in SIDES:
        for position, tensor in enumerate(node.tensors(side)):
            yield f"{side} {position}", _tensor_words(pen, tensor)
    if not task.data:
        yield "blob", "none"
    elif node.shape_type not in _USUAL_SHAPE_TYPES:
        yield "blob", f"shape type {SHAPE_TYPES.name(node.shape_type)}"


def _tensor_words(pen: Pen, tensor: GraphTensor) -> str:
    if tensor.is_absent:
        return pen("absent", "faint")
    return f"{pen(bracketed(tensor.shape), 'number')} {pen(tensor.dtype.name, 'good')} {pen(tensor.format)}"


def _reason_rows(pen: Pen, task: Task) -> Iterator[tuple[str, str]]:
    for reason in task.reasons:
        yield "why", f"{pen(reason.message)} {pen(f'({reason.id})', 'faint')}"
        if reason.remedy:
            yield "next", pen(reason.remedy)


def _task_table(pen: Pen, tasks: Sequence[Task]) -> Iterator[str]:
    """The name comes last. If it does not fit the terminal, it goes to the next line in one piece."""
    stored_tasks = [task.stored for task in tasks]
    ops = [task.graph_op for task in tasks]
    columns = (
        [task.place for task in tasks],
        ["AICPU (TensorFlow)" if task.family == "tf" else task.processor for task in stored_tasks],
        [task.kind for task in stored_tasks],
        written_column(pen, list(map(_type_cell, ops))),
        written_column(pen, [op.name if op else "" for op in ops], "name"),
    )
    lines = aligned_columns(pen, _TASK_COLUMNS, columns, right_aligned=["task"])
    return map(pen.wrapped, lines) if pen.is_terminal else lines


def _type_cell(op: GraphOp | None) -> str:
    if op is None:
        return ""
    op_type = op.type
    if op_type in CONVERSION_TYPES and is_inserted(op):
        return f"{op_type} (inserted)"
    return op_type
