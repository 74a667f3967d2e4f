"""Which AICPU ops came, went or changed between two models."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from ..arguments import DTypeChoice
from ..forms.differences import Difference, between, compare
from ..meaning.op import GraphTensor
from ..phrases import bracketed
from ..records import SHAPE_TYPES, OpName, SessionInfo
from ..tensor import SIDES
from .pairing import pair_ops
from .tasks import Task

COUNTERS = (SessionInfo.session_id, SessionInfo.kernel_id)  # the compiler steps them for each blob that it writes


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
    partners = pair_ops(old, new)
    changes = []
    for was in old:
        if was not in partners:
            changes.append(OpChange("removed", was, []))
        elif differences := list(_differences(was, partners[was], dtypes, counters)):
            changes.append(OpChange("changed", partners[was], differences))
    paired = set(partners.values())
    return changes + [OpChange("added", now, []) for now in new if now not in paired]


def _differences(old: Task, new: Task, dtypes: DTypeChoice, counters: bool) -> Iterator[Difference]:
    both_have_blobs = bool(old.data and new.data)
    was, now = _facts(old, both_have_blobs), _facts(new, both_have_blobs)
    for fact in was | now:
        yield from between(fact, was.get(fact, "none"), now.get(fact, "none"))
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
