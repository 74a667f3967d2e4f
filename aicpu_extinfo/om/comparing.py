"""How two models differ: which AICPU ops came, went or changed, and what `info` would show differently."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

from ..arguments import DTypeChoice
from ..forms.differences import Difference, between, compare
from ..meaning.op import GraphTensor
from ..phrases import bracketed, count
from ..records import SHAPE_TYPES, OpName, SessionInfo
from ..tensor import SIDES
from .facts import ModelFacts
from .neighbours import is_added, way_back
from .placement.atc import read_flags
from .ports import Port
from .tasks import Task

_NOT_RECORDED = "not recorded"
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


def diff_facts(before: Iterable[ModelFacts], after: Iterable[ModelFacts]) -> list[Difference]:
    """Compare what `describe` gives for two models. The models in a flow model or a bundle are paired in order."""
    pairs = list(zip_longest(before, after))
    differences: list[Difference] = []
    for number, (old, new) in enumerate(pairs):
        if old is None or new is None:
            differences += _of_entries(_title(number, old), _title(number, new))
        else:
            prefix = f"model {number} " if len(pairs) > 1 else ""
            differences += [each._replace(field=prefix + each.field) for each in _fact_differences(old, new)]
    return differences


def _title(number: int, facts: ModelFacts | None) -> dict[str, str]:
    return {f"model {number}": facts.name or "without a name"} if facts else {}


def _fact_differences(old: ModelFacts, new: ModelFacts) -> Iterator[Difference]:
    yield from _of_entries(_origin(old), _origin(new))
    if old.command and new.command:
        yield from _of_entries(_flags(old.command), _flags(new.command))
    else:
        yield from between("command", old.command or _NOT_RECORDED, new.command or _NOT_RECORDED)
    for part in (_ports, _sizes):
        yield from _of_entries(part(old), part(new))
    was, now = _counts(old), _counts(new)
    for field in sorted(was | now):
        yield from between(field, f"{was.get(field, 0):,}", f"{now.get(field, 0):,}")


def _of_entries(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Difference]:
    for field in {**old, **new}:
        yield from between(field, old.get(field), new.get(field))


def _origin(facts: ModelFacts) -> dict[str, str]:
    texts = {
        "name": facts.name,
        "SoC": facts.soc,
        "compiler": facts.compiler,
        "OPP": facts.opp,
        "framework": facts.framework,
        "shapes": facts.shapes,
    }
    return {field: text or _NOT_RECORDED for field, text in texts.items()}


def _flags(command: str) -> dict[str, str]:
    return {f"atc --{name}": value or "no value" for name, value in read_flags(command).items()}


def _ports(facts: ModelFacts) -> dict[str, str]:
    sides = {"input": facts.inputs, "output": facts.outputs}
    return {f"{side} {at}": _port(port) for side, ports in sides.items() for at, port in enumerate(ports)}


def _port(port: Port) -> str:
    return ", ".join([f"{port.name} {bracketed(port.shape)} {port.dtype} {port.format}".rstrip(), *port.notes])


def _sizes(facts: ModelFacts) -> dict[str, str]:
    sizes = {"working memory": facts.memory_size, "weights": facts.weight_size}
    texts = {field: _NOT_RECORDED if size is None else count(size, "byte") for field, size in sizes.items()}
    return texts | {"streams": _NOT_RECORDED if facts.streams is None else str(facts.streams)}


def _counts(facts: ModelFacts) -> dict[str, int]:
    counts = {f"tasks on {processor}": number for processor, number in facts.tasks.items()}
    for processor, types in facts.task_types.items():
        counts |= {f"tasks on {processor} of type {op_type}": number for op_type, number in types.items()}
    for processor, types in facts.conversions.items():
        counts[f"inserted conversions on {processor}"] = sum(types.values())
    return counts
