"""Which AICPU ops came, went or changed between two models."""

import re
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from ..forms.differences import Difference, compare
from ..meaning.dtypes import DTypeChoice
from ..meaning.op import GraphTensor
from ..phrases import bracketed
from ..records import SHAPE_TYPES, OpName, SessionInfo
from ..tensor import SIDES
from .neighbours import is_added, way_back
from .tasks import Task

COUNTERS = (SessionInfo.session_id, SessionInfo.kernel_id)  # the compiler steps them for each blob that it writes

# The numbers that the compiler takes from running counters. Digits in any other name come from the source model.
_COUNTED = re.compile(
    r"(?:(?<=^dynamic_const_)\d+_\d+|(?<=_Send_)\d+|(?<=_Recv_)\d+)$|(?P<kept>trans_[A-Za-z]+_|^PartitionedCall_.*_)\d+"
)


class OpChange(NamedTuple):
    """One AICPU op that differs between two models."""

    change: Literal["added", "removed", "changed"]
    task: Task  # in the new model, unless it was removed
    differences: list[Difference]


def diff_models(
    before: Iterable[Task], after: Iterable[Task], *, dtypes: DTypeChoice = "auto", counters: bool = False
) -> list[OpChange]:
    """Pair two models' `aicpu_ops`, also where the compiler has renumbered them, and compare each pair.

    The session and kernel ids are compile-time counters, and are left out unless asked for.
    """
    old, new = list(before), list(after)
    partners = _pair(old, new)
    changes = []
    for was in old:
        if was not in partners:
            changes.append(OpChange("removed", was, []))
        elif differences := list(_differences(was, partners[was], dtypes, counters)):
            changes.append(OpChange("changed", partners[was], differences))
    paired = set(partners.values())
    return changes + [OpChange("added", now, []) for now in new if now not in paired]


def _pair(old: list[Task], new: list[Task]) -> dict[Task, Task]:
    """Each round pairs, in graph order, what the stricter rounds before it have left over."""
    stable = {task: _stable_key(task) for task in (*old, *new)}
    rounds: list[Callable[[Task], Hashable]] = [
        lambda task: (stable[task], _source_name(task), _outputs(task)),
        lambda task: (stable[task], _outputs(task)),
        lambda task: stable[task],
        lambda task: _source_name(task) or task,  # an op that kept its name, but not its type
    ]
    partners: dict[Task, Task] = {}
    for key in rounds:
        taken = set(partners.values())
        waiting: dict[Hashable, deque[Task]] = {}
        for task in new:
            if task not in taken:
                waiting.setdefault(key(task), deque()).append(task)
        for task in old:
            if task not in partners and (candidates := waiting.get(key(task))):
                partners[task] = candidates.popleft()
    return partners


def _source_name(task: Task) -> str | None:
    """The op's name, unless the compiler made the op up."""
    op = task.graph_op
    return None if op is None or is_added(op) else op.name


def _outputs(task: Task) -> Hashable:
    return task.node and tuple((tensor.dtype, tensor.format) for tensor in task.node.outputs)


def _stable_key(task: Task) -> Hashable:
    """An op that the compiler added is known by the op that it reads from. Any other is known by its origin."""
    op = task.graph_op
    if op is None:
        return task.place
    edges = way_back(task.owner.root.definition, op)
    source, output = edges[-1] if edges else (op, None)
    if is_added(source):  # the file has no edge to go by
        return op.type
    origins = source.attrs.texts("_datadump_original_op_names") or (source.name,)
    return op.type, source.type, tuple(_COUNTED.sub(r"\g<kept>", name) for name in origins), output


def _differences(old: Task, new: Task, dtypes: DTypeChoice, counters: bool) -> Iterator[Difference]:
    both_have_blobs = bool(old.data and new.data)
    was, now = _facts(old, both_have_blobs), _facts(new, both_have_blobs)
    for fact in was | now:
        if was.get(fact) != now.get(fact):
            yield Difference("changed", fact, was.get(fact, "none"), now.get(fact, "none"))
    if both_have_blobs:
        before, after = old.item(dtypes), new.item(dtypes)
        ignored: list[Any] = [] if counters else [*COUNTERS]
        if (before.blob.op_name, after.blob.op_name) == (old.name, new.name):  # the op was only renamed
            ignored.append(OpName.name)
        yield from compare(before, after, ignored)


def _facts(task: Task, is_in_blob: bool) -> dict[str, str]:
    """What is compared beside the blob. Without a blob on both sides, the graph must give the tensors."""
    facts = {"op type": task.op_type, "kernel family": task.family, "library": task.library}
    if not is_in_blob:
        facts |= {"blob": "present" if task.data else None, "kernel": task.kernel}
        if node := task.node:
            facts["shape type"] = SHAPE_TYPES.describe(node.shape_type)
            for side in SIDES:
                facts |= {f"{side} {at}": _describe(tensor) for at, tensor in enumerate(node.tensors(side))}
    return {fact: value for fact, value in facts.items() if value}


def _describe(tensor: GraphTensor) -> str:
    return f"{bracketed(tensor.shape)}, {tensor.dtype.name}"
