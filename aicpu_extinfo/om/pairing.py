"""Finding the same AICPU op in two builds of a model."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Hashable

from .neighbours import is_added, way_back
from .tasks import Task

# The numbers that the compiler takes from running counters. Digits in any other name come from the source model.
_COUNTED = re.compile(
    r"(?:(?<=^dynamic_const_)\d+_\d+|(?<=_Send_)\d+|(?<=_Recv_)\d+)$|(?P<kept>trans_[A-Za-z]+_|^PartitionedCall_.*_)\d+"
)


def pair_ops(old: list[Task], new: list[Task]) -> dict[Task, Task]:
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
