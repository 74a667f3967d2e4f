"""What `list` shows as text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from aicpu_extinfo import ModelSource, Node, om
from aicpu_extinfo.phrases import bracketed, count
from aicpu_extinfo.records import SHAPE_TYPES
from aicpu_extinfo.tensor import SIDES

from ..terminal import Pen, separated
from .flags import flag_lines
from .table import aligned_lines

if TYPE_CHECKING:
    from aicpu_extinfo.om import GraphOp, Model, Task

_USUAL_SHAPE_TYPES = (0, 1)  # none, and depend_in_shape
_KERNELS = {
    "aicpu": "built-in kernel",
    "tf": "TensorFlow kernel",
    "custom": "custom kernel",
    "host": "kernel on the host's CPU",
    None: "kernel",
}


class Listing(NamedTuple):
    """The text for one file. The flags are kept apart, since those of all files come at the end."""

    lines: list[str]
    flags: list[tuple[str, list[str]]]  # for each model in the file, with its title


def listing_of(pen: Pen, source: ModelSource, tasks: Sequence[Task], *, all_tasks: bool, names_file: bool) -> Listing:
    model = source.model
    title = source.name if names_file else model.name or source.name
    facts = f"SoC {model.soc or 'not recorded'}, compiler {model.compiler or 'not recorded'}"
    lines = [pen.wrapped(f"{pen(title, 'title')}: {pen(facts)}")]
    if tasks:
        lines += _task_table(pen, tasks) if all_tasks else _op_blocks(pen, tasks)
    elif not model.external_files:
        lines += ["The model has no tasks."] if all_tasks else _without_aicpu_ops(pen, model)
    return Listing(lines, _flags_by_model(source, tasks))


def joined(pen: Pen, listings: Sequence[Listing], is_many: bool) -> Iterator[str]:
    yield from separated(listing.lines for listing in listings)
    flags = [each for listing in listings for each in listing.flags]
    yield from flag_lines(pen, flags, is_named=is_many or len(flags) > 1)


def _flags_by_model(source: ModelSource, tasks: Sequence[Task]) -> list[tuple[str, list[str]]]:
    """Each model in a flow model or a bundle has a command of its own."""
    flags = {root: om.flags_to_try(own) for root, own in groupby(tasks, attrgetter("owner.root"))}
    if len(flags) == 1:
        return [(source.name, each) for each in flags.values()]
    return [(f"{source.name} ({root.definition.name})", each) for root, each in flags.items()]


def _without_aicpu_ops(pen: Pen, model: Model) -> Iterator[str]:
    yield "No op runs on AICPU, so there are no AICPU blobs."
    on_ai_core = [task for task in model.all_tasks if task.processor == "AI Core"]
    if inserted := sum(task.is_inserted for task in on_ai_core):
        tasks = count(len(on_ai_core), "AI Core task")
        yield pen.wrapped(f"The compiler inserted {inserted:,} of {tasks} to convert tensors: --all lists them.", "")


def _op_blocks(pen: Pen, tasks: Sequence[Task]) -> Iterator[str]:
    """A block for each op, so that neither a long name nor a long reason widens the others."""
    listed = {task.graph_op for task in tasks}
    helpers: dict[GraphOp | None, list[Task]] = defaultdict(list)
    others = []
    for task in tasks:
        # A CacheUpdate stands under the op that it serves, if that op is listed.
        if (served := task.serves) and served in listed:
            helpers[served].append(task)
        else:
            others.append(task)
    return (line for task in others for line in ("", *_op_block(pen, task, helpers.pop(task.graph_op, []))))


def _op_block(pen: Pen, task: Task, helpers: Sequence[Task]) -> Iterator[str]:
    node = task.node
    kernel = _KERNELS[task.family] + (f" in {task.library}" if task.library else "")
    if node is None:
        yield pen.wrapped(f"{task.place} {pen(f'(no op has the id {task.op_id})', 'bad')}: {pen(kernel)}")
        return
    yield pen.wrapped(f"{task.place} {pen(node.name, 'name')}: {pen(node.type, 'title')}, {pen(kernel)}")
    helper_rows = [("helper", pen(f"{each.place} {each.name}: {each.op_type}")) for each in helpers]
    for label, value in (*_fact_rows(pen, task, node), *helper_rows, *_reason_rows(pen, task)):
        yield pen.wrapped(f"  {pen(label.ljust(10), 'faint')}{value}", " " * 12)


def _fact_rows(pen: Pen, task: Task, node: Node) -> Iterator[tuple[str, str]]:
    for side in SIDES:
        for position, tensor in enumerate(node.tensors(side)):
            facts = f"{pen(bracketed(tensor.shape), 'number')} {pen(tensor.dtype.name, 'good')} {pen(tensor.format)}"
            yield f"{side} {position} ", pen("absent", "faint") if tensor.is_absent else facts
    if not task.data:
        yield "blob", "none"
    elif node.shape_type not in _USUAL_SHAPE_TYPES:
        yield "blob", f"shape type {SHAPE_TYPES.name(node.shape_type)}"


def _reason_rows(pen: Pen, task: Task) -> Iterator[tuple[str, str]]:
    for reason in task.reasons:
        yield "why", f"{pen(reason.message)} {pen(f'({reason.id})', 'faint')}"
        if reason.remedy:
            yield "next", pen(reason.remedy)


def _task_table(pen: Pen, tasks: Sequence[Task]) -> Iterator[str]:
    """The name comes last. If it does not fit the terminal, it goes to the next line in one piece."""
    rows, shown_type, is_inserted = [], cache(pen), om.is_inserted
    for task in tasks:
        stored, name, op_type = task.stored, "", ""
        if op := task.owner.op_of(stored):
            name, op_type = pen(op.name, "name"), op.type
            op_type = shown_type(f"{op_type} (inserted)" if is_inserted(op) else op_type)
        processor = "AICPU (TensorFlow)" if stored.family == "tf" else stored.processor
        rows.append((task.place, processor, stored.kind, op_type, name))
    lines = aligned_lines(pen, ("task", "processor", "kind", "type", "op"), rows, right_aligned=["task"])
    return map(pen.wrapped, lines) if pen.is_terminal else lines
