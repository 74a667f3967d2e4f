"""Checking files and folders: the work of `extinfo validate`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from .blob import Blob
from .errors import PROBLEMS, BadValueError, Blame, Problem, UnreadableError
from .files.kinds import HEAD_SIZE, MODEL_MAGICS, ZIP
from .files.streams import STDIN, Path, as_paths, name_of
from .meaning.dtypes import DTypeChoice
from .meaning.item import Item
from .meaning.op import UNKNOWN_OP, Op
from .phrases import count
from .rules.validator import Finding, Validator
from .settings import Settings
from .sources import Form, Source, load, require_no_selector

if TYPE_CHECKING:
    from .om import Model, Task

_READ_BINARY = os.O_RDONLY | getattr(os, "O_BINARY", 0)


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
        return f"{self.source}: {self.op_name} ({task})" if self.op_name else f"{self.source}: {task}"


def check(
    paths: Path | Iterable[Path],
    settings: Settings | None = None,
    *,
    facts: Op = UNKNOWN_OP,
    form: Form = "binary",
    dtypes: DTypeChoice = "auto",
    op: str | None = None,
    task: str | int | None = None,
    force_exclude: bool = False,
    parallel: bool = False,
) -> Iterator[Result]:
    """Check files and folders. A file that cannot be checked gives a result with `error`, and the rest go on.

    `facts` describe the op, and win over a model's graph and over the settings. `op` and `task` pick blobs in a model.
    With `force_exclude`, a file that is named counts as if a folder search had found it. With `parallel`, a long job
    is spread over worker processes.
    """
    settings = Settings() if settings is None else settings
    if not isinstance(settings, Settings):
        raise BadValueError(f"expected Settings, found {settings!r:.60}")
    names = as_paths(paths)
    checker = _Checker(settings, facts, form, dtypes, op, task)
    return chain.from_iterable(_check_path(checker, path, force_exclude, parallel) for path in _grouped(names))


def _grouped(paths: Sequence[str]) -> Iterator[str | list[str]]:
    """Each folder and each pipe alone, and the plain files between them together."""
    files: list[str] = []
    for path in paths:
        if path != STDIN and os.path.isfile(path):
            files.append(path)
        else:
            if files:
                yield files
            yield path
            files = []
    if files:
        yield files


def files_to_check(paths: Iterable[str], settings: Settings) -> Iterator[str]:
    """`paths`, with the matching files in place of each folder."""
    from .files.folders import files_in

    for path in paths:
        is_folder = path != STDIN and os.path.isdir(path)
        yield from files_in(path, settings.glob, settings.exclude, settings.folder) if is_folder else [path]


def _check_path(checker: _Checker, path: str | list[str], force_exclude: bool, parallel: bool) -> Iterator[Result]:
    if isinstance(path, list):
        excluded = dict.fromkeys(file for file in path if force_exclude and not _is_chosen(file, checker.settings))
        yield from (Result(file, True, slices=0, is_skipped=True) for file in excluded)
        files = [file for file in path if file not in excluded]
        yield from chain.from_iterable(_check_files(checker, files, force_exclude, parallel and len(files) > 1))
    elif path == STDIN or not os.path.isdir(path):
        yield from checker.check_file(path, was_found=False)
    else:
        yield from _check_folder(checker, path, parallel)


def _check_folder(checker: _Checker, folder: str, parallel: bool) -> Iterator[Result]:
    found = skipped = 0
    for results in _check_files(checker, files_to_check([folder], checker.settings), True, parallel):
        found += 1
        for result in results:
            skipped += result.is_skipped
            yield result
    if found == skipped:
        cause = "every matching file was skipped" if found else f"no file matches {' or '.join(checker.settings.glob)}"
        error = UnreadableError(f"nothing was checked in this folder: {cause}", argument="glob")
        yield Result(folder, False, slices=0, error=error)


def _is_chosen(file: str, settings: Settings) -> bool:
    from .files.folders import is_chosen, relative_name

    return is_chosen(relative_name(file, settings.folder or os.curdir), settings.glob, settings.exclude)


def _check_files(checker: _Checker, files: Iterable[str], was_found: bool, parallel: bool) -> Iterator[list[Result]]:
    work = partial(checker.check_file, was_found=was_found)
    if not parallel:
        return map(work, files)
    from .files.parallel import on_processes

    return on_processes(work, files)


class _Checker:
    """Checks one file at a time. Another process can be given a copy."""

    def __init__(
        self, settings: Settings, facts: Op, form: Form, dtypes: DTypeChoice, op: str | None, task: str | int | None
    ) -> None:
        self.settings, self._facts = settings, facts
        self._form: Form = form
        self._dtypes: DTypeChoice = dtypes
        self._op, self._task = op, task
        self._validator = Validator(settings.runtimes, settings.ignore)
        self._baseline = None
        if settings.baseline is not None:
            from .baselines import read_baseline

            self._baseline = read_baseline(settings.baseline)

    def __reduce__(self) -> tuple[object, ...]:
        return _Checker, (self.settings, self._facts, self._form, self._dtypes, self._op, self._task)

    def check_file(self, path: str, was_found: bool) -> list[Result]:
        try:
            if was_found and self._form == "binary" and (result := self._check_by_start(path)):
                return [result]
            source = load(path, self._form)
            if not isinstance(source.content, Blob):
                return list(self._check_model(source, source.content))
            result = self._check_blob(source.name, source.content)
            is_text = source.form != "binary" or source.likely_form is not None
            return [
                result._replace(form=source.form, likely_form=source.likely_form, notes=source.notes)
                if is_text
                else result
            ]
        except PROBLEMS as problem:
            return [Result(name_of(path), False, slices=0, error=problem.with_traceback(None))]

    def _check_by_start(self, path: str) -> Result | None:
        """The answer for a file in a folder, if its first bytes give it: a short blob, or a file that is not a blob.

        Nearly all files are one of these, and a raw tensor of any size is not read to its end.
        """
        descriptor = os.open(path, _READ_BINARY)
        try:
            head = os.read(descriptor, HEAD_SIZE)
        finally:
            os.close(descriptor)
        if head.startswith((*MODEL_MAGICS, ZIP)) or path[-3:].lower() == ".om":
            return None
        blob = Blob(head)
        result = self._check_blob(path, blob) if len(head) < HEAD_SIZE and not blob.is_faulty else None
        if result and not result.findings:
            return result
        findings = self._validator.check_start(blob)
        if findings is None:
            return result
        return Result(path, self._is_ok(findings), tuple(findings), slices=len(findings), is_skipped=not findings)

    def _check_blob(self, name: str, blob: Blob) -> Result:
        require_no_selector(self._op, self._task)
        facts = self._facts_for(name) if self.settings.blobs else self._facts
        findings = self._validator.check(Item(blob, self._dtypes, facts))
        return Result(name, not findings or self._is_ok(findings), tuple(findings), blob.op_name, len(blob.slices))

    def _facts_for(self, path: str) -> Op:
        """Later entries win over earlier ones, and the caller's facts win over all."""
        from .files.folders import glob_pattern, relative_name

        name, facts = relative_name(path, self.settings.folder or os.curdir), UNKNOWN_OP
        for glob, given in self.settings.blobs:
            if glob_pattern((glob,), anchored="/" in glob).match(name):
                facts = facts.overlaid(given)
        return facts.overlaid(self._facts)

    def _check_model(self, source: Source, model: Model) -> Iterator[Result]:
        with Blame(source.name):
            tasks = model.select(self._op, self._task, among=model.aicpu_ops)
        with_blob = sum(task.needs_check for task in tasks)
        if self._facts.data_files and with_blob != 1:
            raise BadValueError(f"tensor data belongs to one blob, found {with_blob}", argument="op")
        policy, notes = self.settings.policy, []
        if self._baseline is not None and self.settings.baseline is not None:
            from .baselines import model_key

            policy = policy._replace(baseline=self._baseline.get(model_key(source.name, self.settings.baseline), {}))
            if gone := sum(max(0, number - model.signatures[each]) for each, number in (policy.baseline or {}).items()):
                notes.append(f"{count(gone, 'op')} of the baseline left AICPU, so the baseline can be tightened")
        breaches: dict[Task | None, list[Finding]] = {}
        for task, finding in self._validator.check_model(model, policy):
            breaches.setdefault(task, []).append(finding)
        for task in tasks:
            if task.needs_check or task in breaches:
                yield self._check_task(source.name, task, breaches.get(task, []))
        if None in breaches or notes:
            findings = breaches.get(None, [])
            yield Result(source.name, self._is_ok(findings), tuple(findings), slices=0, notes=tuple(notes))
        try:
            source.require_whole()
        except UnreadableError as error:
            yield Result(source.name, False, slices=0, error=error)

    def _check_task(self, name: str, task: Task, breaches: list[Finding]) -> Result:
        findings, slices = breaches, 0
        if task.needs_check:
            item = task.item(self._dtypes, name)
            findings, slices = self._validator.check(item, self._facts) + breaches, len(item.blob.slices)
        return Result(name, self._is_ok(findings), tuple(findings), task.name, slices, (task.submodel, task.position))

    def _is_ok(self, findings: Sequence[Finding]) -> bool:
        return not any(self.settings.strict or finding.severity == "error" for finding in findings)
