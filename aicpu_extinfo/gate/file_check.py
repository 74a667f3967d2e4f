"""Checking files under one choice of settings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..arguments import DTypeChoice
from ..errors import PROBLEMS, BadValueError, Problem
from ..files.streams import name_of
from ..forms import Form
from ..meaning.item import Item
from ..meaning.op import Op, TaskLike
from ..phrases import count
from ..rules.table import Policy
from ..rules.validator import Finding, Validator
from ..sources import BlobSource, ModelSource, load, load_small_blobs
from .settings import Settings

if TYPE_CHECKING:
    from ..om.tasks import Task


class Result(NamedTuple):
    """The answer for one blob, one op or one model, or the problem that kept a file from giving one."""

    source: str
    ok: bool
    findings: tuple[Finding, ...] = ()
    op_name: str | None = None
    slices: int = 1  # how many slices the blob was read as. 0 if this result is not about a blob.
    task: tuple[int, int] | None = None  # in a model: the sub-model and the position
    error: Problem | None = None
    is_skipped: bool = False  # the file was not checked: it is excluded, or a folder search found it and it is no blob
    form: Form = "binary"  # for a blob written as text, offsets count the decoded bytes
    likely_form: Form | None = None  # for text that was checked as a binary blob: the form that would read it
    notes: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        """The file and, in a model, the op."""
        if not self.task:
            return self.source
        submodel, position = self.task
        task = f"task {submodel}:{position}"
        if self.op_name:
            return f"{self.source}: {self.op_name} ({task})"
        return f"{self.source}: {task}"


def unchecked(source: str, problem: Problem) -> Result:
    return Result(source, False, slices=0, error=problem.with_traceback(None))


class CheckOptions(NamedTuple):
    """What the caller says about every file. See `check`."""

    facts: Op
    form: Form
    dtypes: DTypeChoice
    op: str | None
    task: str | int | None


class Checker:
    def __init__(self, settings: Settings, request: CheckOptions) -> None:
        self.settings, self._request = settings, request
        self._validator = Validator(settings.runtimes, settings.ignore)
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
        small_blobs = list(load_small_blobs(paths, self._request.form)) if len(paths) > 1 else [None]
        results = []
        for path, small_blob in zip(paths, small_blobs, strict=True):
            try:
                results += [self._check_blob(small_blob)] if small_blob else self._check_file(path, was_found)
            except PROBLEMS as problem:
                results.append(unchecked(name_of(path), problem))
        return results

    def _check_file(self, path: str, was_found: bool) -> list[Result]:
        unread: list[Problem] = []
        source = load(path, self._request.form, was_found=was_found, on_unread=unread.append, may_stay_open=True)
        if isinstance(source, BlobSource):
            return [self._check_blob(source)]
        return [*self._check_model(source), *(unchecked(source.name, problem) for problem in unread)]

    def _check_blob(self, source: BlobSource) -> Result:
        name, blob, form, notes, likely_form, is_foreign = source
        if is_foreign:
            findings = self._validator.check_foreign(blob)
            return Result(name, self._is_ok(findings), tuple(findings), slices=len(findings), is_skipped=not findings)
        facts, _, dtypes, op, task = self._request
        if self.entries:
            facts = self.entries.facts_for(name).overlaid(facts)
        (item,) = source.items(dtypes, op, task)
        findings = self._validator.check(item, facts)
        is_ok, slices = not findings or self._is_ok(findings), len(blob.slices)
        return Result(name, is_ok, tuple(findings), blob.op_name, slices, None, None, False, form, likely_form, notes)

    def _check_model(self, source: ModelSource) -> Iterator[Result]:
        from ..om.model import one_for_each_op

        model, request = source.model, self._request
        tasks = model.select(request.op, request.task, among=model.aicpu_ops)
        # As with files, all are read before any is checked.
        items = {task: task.item(request.dtypes, source.name) for task in tasks if task.needs_check}
        if request.facts.data_files and len(items) != 1:
            raise BadValueError(f"tensor data belongs to one blob, found {len(items)}", argument="op")
        ops = one_for_each_op(model.aicpu_ops)
        policy, notes = self._policy_for(source.name, ops)
        breaches: dict[TaskLike | None, list[Finding]] = {}
        for offender, finding in self._validator.check_model(ops, policy):
            breaches.setdefault(offender, []).append(finding)
        for task in tasks:
            if task in items or task in breaches:
                yield self._check_task(source.name, task, items.get(task), breaches.get(task, []))
        if None in breaches or notes:
            findings = breaches.get(None, [])
            yield Result(source.name, self._is_ok(findings), tuple(findings), slices=0, notes=notes)

    def _policy_for(self, name: str, ops: Sequence["Task"]) -> tuple[Policy, tuple[str, ...]]:
        """With a note if the model does better than its baseline."""
        if self._baseline is None:
            return self.settings.policy, ()
        allowed, found = self._baseline.signatures_for(name), Counter(task.signature for task in ops)
        policy = self.settings.policy._replace(baseline=allowed)
        gone = sum(max(0, number - found[signature]) for signature, number in allowed.items())
        if not gone:
            return policy, ()
        return policy, (f"{count(gone, 'op')} of the baseline left AICPU, so the baseline can be tightened",)

    def _check_task(self, name: str, task: "Task", item: Item | None, breaches: list[Finding]) -> Result:
        findings, slices = breaches, 0
        if item:
            findings, slices = self._validator.check(item, self._request.facts) + breaches, len(item.blob.slices)
        return Result(name, self._is_ok(findings), tuple(findings), task.name, slices, (task.submodel, task.position))

    def _is_ok(self, findings: Sequence[Finding]) -> bool:
        return not any(self.settings.strict or finding.severity == "error" for finding in findings)
