"""Which AICPU ops came, went or changed between two models."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ..arguments import DTypeChoice
from ..forms.differences import Difference, between, compare
from ..meaning.item import Item
from ..meaning.op import Node
from ..phrases import bracketed, count
from ..records import SHAPE_TYPES, OpName, SessionInfo
from ..tensor import SIDES, Shape
from .pairing import pair_ops
from .tasks import Task

_COUNTERS = (SessionInfo.session_id, SessionInfo.kernel_id)  # the compiler steps them for each blob that it writes

_Fields = dict[str, str | None]  # by the name that a difference shows, the value in words


class OpChange(NamedTuple):
    """One AICPU op that differs between two models."""

    change: Literal["added", "removed", "changed"]
    task: Task  # in the new model, unless it was removed
    differences: list[Difference]


def diff_models(
    before: Iterable[Task], after: Iterable[Task], *, dtypes: DTypeChoice = "auto", counters: bool = False
) -> list[OpChange]:
    """Pair two models' `aicpu_ops`, also where the compiler has renumbered them, and compare each pair.

    This compares only those ops: to compare whole models, use `compare_models`. The session ids and kernel ids change
    in each build, so they are left out unless `counters` is true.
    """
    old_ops, new_ops = list(before), list(after)
    partners = pair_ops(old_ops, new_ops)
    changes = []
    for old in old_ops:
        if old not in partners:
            changes.append(OpChange("removed", old, []))
        elif differences := list(_differences(old, partners[old], dtypes, counters)):
            changes.append(OpChange("changed", partners[old], differences))
    paired = set(partners.values())
    return changes + [OpChange("added", new, []) for new in new_ops if new not in paired]


def _differences(old: Task, new: Task, dtypes: DTypeChoice, counters: bool) -> Iterator[Difference]:
    yield from _changed_fields(_task_fields(old), _task_fields(new))
    if old.data and new.data:
        old_item, new_item = old.item(dtypes), new.item(dtypes)
        yield from _blob_differences(old_item, new_item, counters)
        yield from _graph_differences_beyond_blobs(old_item, new_item)
    else:
        yield from _changed_fields(_graph_fields(old.node), _graph_fields(new.node))
    yield from _format_differences(old.node, new.node)


def _changed_fields(old: _Fields, new: _Fields) -> Iterator[Difference]:
    for field in old | new:
        yield from between(field, old.get(field) or "none", new.get(field) or "none")


def _blob_differences(old: Item, new: Item, counters: bool) -> Iterator[Difference]:
    ignored: list[object] = [] if counters else [*_COUNTERS]
    # A TensorFlow kernel's blob repeats its op's name, so it changes whenever the compiler renumbers the op.
    if old.blob.op_name == old.op_name and new.blob.op_name == new.op_name:
        ignored.append(OpName.name)
    return compare(old, new, ignored)


def _graph_differences_beyond_blobs(old: Item, new: Item) -> Iterator[Difference]:
    """A blob need not hold its op's tensors, since the loader can fill them in from the graph.

    So two ops can differ although their blobs are equal. What the blobs show in the same way is not said twice.
    """
    differences = list(_changed_fields(_graph_fields(old.op.node), _graph_fields(new.op.node)))
    if not differences:
        return
    in_old_blob, in_new_blob = _blob_fields(old), _blob_fields(new)
    for difference in differences:
        field = difference.field
        in_blobs = in_old_blob.get(field, "none"), in_new_blob.get(field, "none")
        if in_blobs != (difference.before, difference.after):
            yield difference._replace(field=f"{field} in the graph")


def _format_differences(old: Node | None, new: Node | None) -> Iterator[Difference]:
    """Only the graph records a tensor's format."""
    if old is None or new is None:
        return
    for side in SIDES:
        for position, (was, now) in enumerate(zip(old.tensors(side), new.tensors(side), strict=False)):
            yield from between(f"{side} {position} format", was.format or "none", now.format or "none")


def _task_fields(task: Task) -> _Fields:
    fields: _Fields = {"op type": task.op_type, "kernel family": task.family, "library": task.library}
    fields["blob"] = "present" if task.data else None
    fields["kernel"] = task.kernel
    size_field = task.stored.size_field
    # A size that is right changes only with the blob, and the blob is compared itself.
    if size_field is not None and size_field != len(task.data):
        fields["wrong size field"] = count(size_field, "byte")
    return fields


def _graph_fields(node: Node | None) -> _Fields:
    if node is None:
        return {}
    fields: _Fields = {"shape type": SHAPE_TYPES.describe(node.shape_type)}
    for side in SIDES:
        for position, tensor in enumerate(node.tensors(side)):
            fields[f"{side} {position}"] = _tensor_words(tensor.shape, tensor.dtype.name)
    return fields


def _blob_fields(item: Item) -> _Fields:
    """What the blob says about the fields of `_graph_fields`, in the same words."""
    first = item.slices[0]
    fields: _Fields = {}
    if first.shape_type is not None:
        fields["shape type"] = SHAPE_TYPES.describe(first.shape_type)
    for tensor in first.inputs + first.outputs:
        if tensor.shape is not None:
            fields[tensor.title] = _tensor_words(tensor.shape, tensor.dtype)
    return fields


def _tensor_words(shape: Shape, dtype: str | int | None) -> str:
    return f"{bracketed(shape)}, {dtype}"
