"""Rules for a whole model: whether its AICPU ops keep to the policy."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from ..meaning.op import TaskLike
from ..phrases import count, listing
from ..records import SHAPE_TYPES
from .table import OpHit, Policy, model_rule


def _first_match(op_type: str, patterns: Sequence[str]) -> str | None:
    return next((pattern for pattern in patterns if fnmatchcase(op_type.lower(), pattern.lower())), None)


@model_rule(
    """An op runs on AICPU, but the settings do not allow its type on AICPU.

    The `[aicpu]` table forbids the types that match `deny`. If the table has an `allow` list, it also forbids every
    type that does not match that list. A CacheUpdate that serves another AICPU op needs no entry in `allow`.

    Move the op off AICPU: `extinfo list` gives the reasons and what to try. Or change `allow` or `deny`."""
)
def op_not_allowed(ops: Sequence[TaskLike], policy: Policy) -> Iterator[OpHit]:
    if policy.allow is None and not policy.deny:
        return
    for task in ops:
        op_type = task.op_type or "?"
        if pattern := _first_match(op_type, policy.deny):
            yield OpHit(task, f"{op_type} runs on AICPU, and the deny list has '{pattern}'")
        elif policy.allow is not None and _first_match(op_type, policy.allow) is None and not task.serves:
            yield OpHit(task, f"{op_type} runs on AICPU, and is not in the allow list")


@model_rule(
    """An AICPU op has a shape type that the settings do not allow.

    With depend_shape_range or depend_compute, the output shape is known only after the kernel has run, so the host
    must wait for the device. `shape-types` in the `[aicpu]` table lists the allowed shape types.

    Use an op with a fixed output size, or add the shape type to `shape-types`."""
)
def shape_type_not_allowed(ops: Sequence[TaskLike], policy: Policy) -> Iterator[OpHit]:
    if policy.shape_types is None:
        return
    allowed = listing([SHAPE_TYPES.describe(each) for each in policy.shape_types] or ["none"], "or")
    for task in ops:
        # Kernels that take no blob have no shape type.
        if task.family and task.node and task.node.shape_type not in policy.shape_types and not task.serves:
            yield OpHit(task, f"expected the shape type {allowed}, found {SHAPE_TYPES.name(task.node.shape_type)}")


@model_rule(
    """A model has more AICPU ops than the settings allow.

    `max-ops` in the `[aicpu]` table is the limit for each model. An op counts once, however many tasks it has. A
    CacheUpdate that serves another AICPU op does not count.

    Move ops off AICPU: `extinfo list` gives the reasons and what to try. Or raise `max-ops`."""
)
def too_many_ops(ops: Sequence[TaskLike], policy: Policy) -> Iterator[OpHit]:
    if policy.max_ops is not None and (found := sum(not task.serves for task in ops)) > policy.max_ops:
        yield OpHit(None, f"expected at most {count(policy.max_ops, 'op')} on AICPU, found {found:,}")


@model_rule(
    """A model has an AICPU op that its baseline does not have.

    The baseline counts each model's AICPU ops by type and dtypes. Names and order do not matter. If a model has three
    ops of a kind and its baseline has two, we cannot tell which op is new, so all three are reported.

    Move the op off AICPU. To accept the op, record it with `extinfo validate --write-baseline FILE`."""
)
def not_in_baseline(ops: Sequence[TaskLike], policy: Policy) -> Iterator[OpHit]:
    if policy.baseline is None:
        return
    counts = Counter(task.signature for task in ops)
    for task in ops:
        found, allowed = counts[task.signature], policy.baseline.get(task.signature, 0)
        if not allowed:
            yield OpHit(task, f"{task.signature} runs on AICPU, and is not in the baseline")
        elif found > allowed:
            yield OpHit(task, f"{task.signature} runs on AICPU {count(found, 'time')}, and the baseline has {allowed}")
