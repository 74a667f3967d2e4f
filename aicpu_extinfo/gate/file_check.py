"""Checking files under one choice of settings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..arguments import DTypeChoice, one_or_several
from ..errors import PROBLEMS, BadValueError, Problem
from ..files.streams import name_of
from ..forms import Form
from ..meaning.item import Item
from ..meaning.op import UNKNOWN_OP, Op, TaskLike
from ..phrases import count
from ..rules.table import Policy, rule_named
from ..rules.validator import Finding, Validator, errors_in
from ..sources import BlobSource, ModelSource, load, load_small_blobs
from .results import OpFact, Result, unchecked
from .settings import Settings

if TYPE_CHECKING:
    from ..om.tasks import Task


_RULE_THAT_COMPARES: dict[OpFact, str] = {
    "inputs": "tensor-count",
    "outputs": "tensor-count",
    "shape_type": "shape-type-mismatch",
}


class CheckOptions(NamedTuple):
    """What the caller says about every file."""

    op: Op = UNKNOWN_OP  # wins over a model's graph and over the settings
    form: Form = "binary"
    dtypes: DTypeChoice = "auto"
    op_pattern: str | None = None  # this and `task` pick blobs in a model
    task: str | int | None = None


class Checker:
    def __init__(self, settings: Settings, options: CheckOptions) -> None:
        self.settings, self._options = settings, options
        self._validator = Validator(settings.runtimes, settings.ignore)
        self._not_given = _facts_not_given(options.op, settings.ignore)
        self._baseline = self.entries = None
        if settings.baseline is not None:
            from .baselines import Baseline

            self._baseline = Baseline(settings.baseline).read()
        if settings.blobs:
            from .blob_entries import BlobEntries

            self.entries = BlobEntries(settings)

    def check_files(self, paths: list[str], was_found: bool) -> list[Result]:
        """Small blobs are all parsed before any is checked. The processor then keeps each step's code in its cache.

        A path that is not a regular file must come alone, because a pipe can be read only once.
        """
        small_blobs = list(load_small_blobs(paths, self._options.form)) if len(paths) > 1 else [None]
        results = []
        for path, small_blob in zip(paths, small_blobs, strict=True):
            try:
                if small_blob:
                    results.append(self._check_blob(small_blob))
                else:
                    results += self._check_file(path, was_found)
            except PROBLEMS as problem:
                results.append(unchecked(name_of(path), problem))
        return results

    def _check_file(self, path: str, was_found: bool) -> list[Result]:
        unread: list[Problem] = []
        source = load(path, self._options.form, was_found=was_found, on_unread=unread.append, may_stay_open=True)
        if isinstance(source, BlobSource):
            return [self._check_blob(source)]
        return [*self._check_model(source), *(unchecked(source.name, problem) for problem in unread)]

    def _check_blob(self, source: BlobSource) -> Result:
        name, blob, form, notes, likely_form, is_foreign = source
        if is_foreign:
            findings = self._validator.check_foreign(blob)
            return Result(name, self._is_ok(findings), tuple(findings), slices=len(findings), is_skipped=not findings)
        op, not_compared = self._op_of_bare_blob(name)
        (item,) = source.items(self._options.dtypes, self._options.op_pattern, self._options.task)
        findings = self._validator.check(item, op)
        return Result(
            name,
            self._is_ok(findings),
            tuple(findings),
            blob.op_name,
            len(blob.slices),
            form=form,
            likely_form=likely_form,
            notes=notes,
            not_compared=not_compared,
        )

    def _op_of_bare_blob(self, file: str) -> tuple[Op, tuple[OpFact, ...]]:
        """What the caller and the settings say about it, and what they leave open."""
        if self.entries is None:
            return self._options.op, self._not_given
        op = self.entries.op_for(file).overlaid(self._options.op)
        return op, tuple(fact for fact in self._not_given if getattr(op, fact) is None)

    def _check_model(self, source: ModelSource) -> Iterator[Result]:
        from ..om.tasks import one_for_each_op

        model = source.model
        tasks = model.select(self._options.op_pattern, self._options.task, among=model.aicpu_ops)
        items = self._items_of(tasks, source.name)
        ops = one_for_each_op(model.aicpu_ops)
        policy, notes = self._policy_for(source.name, ops)
        breaches = self._breaches(ops, policy)
        for task in tasks:
            if task in items or task in breaches:
                yield self._check_task(source.name, task, items.get(task), breaches.get(task, []))
        of_whole_model = breaches.get(None, [])
        if of_whole_model or notes:
            yield Result(source.name, self._is_ok(of_whole_model), tuple(of_whole_model), slices=0, notes=notes)

    def _items_of(self, tasks: Sequence[Task], name: str) -> dict[Task, Item]:
        """As with files, all are read before any is checked."""
        items = {task: task.item(self._options.dtypes, name) for task in tasks if task.needs_check}
        if self._options.op.data_files and len(items) != 1:
            raise BadValueError(f"tensor data belongs to one blob, found {len(items)}", argument="op")
        return items

    def _breaches(self, ops: Sequence[Task], policy: Policy) -> dict[TaskLike | None, list[Finding]]:
        """What the policy forbids, by task. A finding about the whole model is under None."""
        breaches: dict[TaskLike | None, list[Finding]] = {}
        for task, finding in self._validator.check_model(ops, policy):
            breaches.setdefault(task, []).append(finding)
        return breaches

    def _policy_for(self, name: str, ops: Sequence[Task]) -> tuple[Policy, tuple[str, ...]]:
        """With a note if the model does better than its baseline."""
        if self._baseline is None:
            return self.settings.policy, ()
        allowed, found = self._baseline.signatures_for(name), Counter(task.signature for task in ops)
        policy = self.settings.policy._replace(baseline=allowed)
        gone = sum(max(0, number - found[signature]) for signature, number in allowed.items())
        if not gone:
            return policy, ()
        return policy, (f"{count(gone, 'op')} of the baseline left AICPU, so the baseline can be tightened",)

    def _check_task(self, name: str, task: Task, item: Item | None, breaches: list[Finding]) -> Result:
        findings, slices = breaches, 0
        if item:
            findings, slices = self._validator.check(item, self._options.op) + breaches, len(item.blob.slices)
        return Result(name, self._is_ok(findings), tuple(findings), task.name, slices, (task.submodel, task.position))

    def _is_ok(self, findings: Sequence[Finding]) -> bool:
        if not findings:
            return True
        return not self.settings.strict and not errors_in(findings)


def _facts_not_given(op: Op, ignore: Sequence[str]) -> tuple[OpFact, ...]:
    """Without those whose rule is ignored, since giving them would change nothing."""
    ignored = {rule_named(name).name for name in one_or_several(ignore)}
    return tuple(
        fact for fact, rule in _RULE_THAT_COMPARES.items() if getattr(op, fact) is None and rule not in ignored
    )
