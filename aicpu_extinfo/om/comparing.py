"""Whether two models do the same: the answer of `extinfo diff`."""

from typing import NamedTuple

from ..arguments import DTypeChoice
from ..errors import BadValueError, Blame
from ..forms.differences import Difference
from .fact_changes import diff_facts
from .facts import ModelFacts, describe
from .model import Model, matching
from .op_changes import OpChange, diff_models
from .tasks import Task, require_sound_ops


class Comparison(NamedTuple):
    """How two models differ. Like the list that `diff` gives for two blobs, it is false only if they agree."""

    facts: list[Difference]  # about the whole model
    ops: list[OpChange]
    unread_files: list[str]  # parts of a flow model. They may differ, so the models are not said to agree.

    def __bool__(self) -> bool:
        return bool(self.facts or self.ops or self.unread_files)


def compare_models(
    before: Model,
    after: Model,
    *,
    op: str | None = None,
    task: str | int | None = None,
    all_facts: bool = False,
    counters: bool = False,
    dtypes: DTypeChoice = "auto",
) -> Comparison:
    """Compare the SoC, the inputs and outputs, the task counts and the AICPU ops. Weights are never compared.

    With `op` or `task`, only those AICPU ops are compared. `all_facts` adds everything that `describe` gives, and
    `counters` adds the session ids and kernel ids.
    """
    for model in (before, after):
        if not isinstance(model, Model):
            raise BadValueError(f"expected a model, as `read_model` gives, found {model!r:.60}")
    picks_ops = op is not None or task is not None
    old_ops, new_ops = _picked_ops(before, op, task), _picked_ops(after, op, task)
    if picks_ops and not old_ops and not new_ops:
        raise after.nothing_matches(op, task)
    facts = []
    if all_facts or not picks_ops:
        facts = diff_facts(_facts_of(before), _facts_of(after), all_facts=all_facts)
    ops = diff_models(old_ops, new_ops, dtypes=dtypes, counters=counters)
    return Comparison(facts, ops, before.external_files + after.external_files)


def _picked_ops(model: Model, op: str | None, position: str | int | None) -> list[Task]:
    with Blame(model.source):
        tasks = matching(model.aicpu_ops, op, position)
        require_sound_ops(tasks)
    return tasks


def _facts_of(model: Model) -> list[ModelFacts]:
    with Blame(model.source):
        return describe(model)
