"""Finding the same AICPU op in two builds of a model.

The compiler numbers the ops that it adds from running counters, so any change to the source model can turn
`trans_Cast_2` into `trans_Cast_5`. Op ids and task positions move too. None of these can pair two ops.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from .graph import GraphOp
from .neighbours import is_added, way_back
from .tasks import Task

# The numbers that the compiler takes from its counters. Digits in any other name come from the source model.
_COUNTED = re.compile(
    r"(?:(?<=^dynamic_const_)\d+_\d+|(?<=_Send_)\d+|(?<=_Recv_)\d+)$"
    r"|(?P<kept>trans_[A-Za-z]+_|^PartitionedCall_.*_)\d+"
)

_Key = Callable[[Task], Hashable]


def pair_ops(old: Sequence[Task], new: Sequence[Task]) -> dict[Task, Task]:
    """For each old op that is still there, the new one. Each key pairs what the stricter keys before it left over."""
    roles = {task: _role(task) for task in (*old, *new)}
    keys: list[_Key] = [
        lambda task: (roles[task], _source_name(task), _output_forms(task)),
        lambda task: (roles[task], _output_forms(task)),
        lambda task: roles[task],
        lambda task: _source_name(task) or task,  # an op that kept its name, but not its type
    ]
    partners: dict[Task, Task] = {}
    for key in keys:
        taken = set(partners.values())
        old_left = [task for task in old if task not in partners]
        new_left = [task for task in new if task not in taken]
        partners |= _pair_by(key, old_left, new_left)
    return partners


def _pair_by(key: _Key, old: Sequence[Task], new: Sequence[Task]) -> dict[Task, Task]:
    """Ops with the same key are paired in the order of their tasks."""
    waiting: dict[Hashable, deque[Task]] = defaultdict(deque)
    for task in new:
        waiting[key(task)].append(task)
    partners = {}
    for task in old:
        if candidates := waiting[key(task)]:
            partners[task] = candidates.popleft()
    return partners


def _source_name(task: Task) -> str | None:
    """The op's name, unless the compiler made the op up."""
    op = task.graph_op
    if op is None or is_added(op):
        return None
    return op.name


def _output_forms(task: Task) -> Hashable:
    return task.node and tuple((tensor.dtype, tensor.format) for tensor in task.node.outputs)


def _role(task: Task) -> Hashable:
    """What stays the same about an op from one build to the next.

    For an op of the source model, that is its type and its name there. For an op that the compiler added, it is its
    type and the tensor of the source model that it reads.
    """
    op = task.graph_op
    if op is None:
        return task.place
    edges = way_back(task.owner.root.definition, op)
    source, output = edges[-1] if edges else (op, None)
    if is_added(source):  # no edge leads back to an op of the source model
        return op.type
    return op.type, source.type, _original_names(source), output


def _original_names(op: GraphOp) -> tuple[str, ...]:
    """The names of the source model's ops that became this one. A fused op has several."""
    names = op.attrs.texts("_datadump_original_op_names") or (op.name,)
    return tuple(_COUNTED.sub(r"\g<kept>", name) for name in names)
