"""Checking files and folders: the work of `extinfo validate`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import groupby, islice
from typing import TYPE_CHECKING

from ..arguments import DTypeChoice
from ..errors import PROBLEMS, BadValueError, Problem, UnreadableError, source_of
from ..files.kinds import is_meant_as_model
from ..files.parallel import Mapper, on_processes
from ..files.streams import STDIN, Path, as_paths
from ..forms import Form
from ..meaning.op import UNKNOWN_OP, Op
from .discovery import chosen_in, is_chosen, is_folder
from .file_check import Checker, CheckOptions, Result, unchecked
from .settings import NearestSettings, Settings

if TYPE_CHECKING:
    from .blob_entries import BlobEntries

_BLOBS_IN_A_BATCH = 64


def check(
    paths: Path | Iterable[Path],
    settings: Settings | NearestSettings | None = None,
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
    if settings is None:
        settings = Settings()
    if not isinstance(settings, Settings | NearestSettings):
        raise BadValueError(f"expected Settings, found {settings!r:.60}")
    if facts == UNKNOWN_OP:
        facts = UNKNOWN_OP  # the rules know it by identity
    checkers = _Checkers(settings, CheckOptions(facts, form, dtypes, op, task))
    if isinstance(settings, Settings):
        checkers.of_folder(os.curdir)  # a fault in the caller's own settings is raised
    mapper: Mapper = on_processes if parallel else map
    return _CheckRun(checkers, mapper, force_exclude).results(as_paths(paths))


class _Checkers:
    """A checker for each settings file that is met. A worker process makes its own."""

    def __init__(self, settings: Settings | NearestSettings, request: CheckOptions) -> None:
        self.settings, self._request = settings, request
        self._by_file: dict[str | None, Checker] = {}
        self.of_folder = lru_cache(maxsize=1)(self._of_folder)  # files come folder by folder

    def __reduce__(self) -> tuple[object, ...]:
        return _Checkers, (self.settings, self._request)

    def _of_folder(self, folder: str) -> Checker:
        settings = self.settings.of_folder(folder)
        if settings.file not in self._by_file:
            self._by_file[settings.file] = Checker(settings, self._request)
        return self._by_file[settings.file]

    def of_file(self, path: str) -> Checker:
        return self.of_folder(os.path.dirname(path))

    def check_batch(self, files: list[str], was_found: bool) -> list[Result]:
        return self.of_file(files[0]).check_files(files, was_found)


def _batches(files: Iterable[str]) -> Iterator[list[str]]:
    """The files of a batch are in one folder. A model is work enough for one process, so it stands alone."""
    for (_, is_model), group in groupby(files, lambda file: (os.path.dirname(file), is_meant_as_model(file, b""))):
        size = 1 if is_model else _BLOBS_IN_A_BATCH
        while batch := list(islice(group, size)):
            yield batch


class _CheckRun:
    def __init__(self, checkers: _Checkers, mapper: Mapper, force_exclude: bool) -> None:
        self._checkers, self._mapper, self._force_exclude = checkers, mapper, force_exclude
        self._bad_settings: dict[tuple[str, str], Problem] = {}
        self._entries_in_use: dict[BlobEntries, None] = {}

    def results(self, paths: list[str]) -> Iterator[Result]:
        for is_plain_file, group in groupby(paths, lambda path: path != STDIN and os.path.isfile(path)):
            if is_plain_file:
                yield from self._of_named_files(list(group))
                continue
            for path in group:
                if is_folder(path):
                    yield from self._of_folder(path)
                else:  # a pipe, which only this process can read
                    yield from self._of_files([path], was_found=False, mapper=map)
        for entries in self._entries_in_use:
            for error in entries.errors():
                self._note_bad_settings(error)
        yield from (unchecked(source, problem) for (source, _), problem in self._bad_settings.items())

    def _note_bad_settings(self, problem: Problem) -> None:
        self._bad_settings.setdefault((source_of(problem) or "the settings", str(problem)), problem)

    def _has_checker(self, file: str) -> bool:
        try:
            self._checkers.of_file(file)
        except PROBLEMS as problem:
            self._note_bad_settings(problem)
            return False
        return True

    def _of_named_files(self, files: list[str]) -> Iterator[Result]:
        chosen = []
        for file in filter(self._has_checker, files):
            if self._force_exclude and not is_chosen(file, self._checkers.of_file(file).settings):
                yield Result(file, True, slices=0, is_skipped=True)
            else:
                chosen.append(file)
        yield from self._of_files(chosen, self._force_exclude, self._mapper)

    def _of_folder(self, folder: str) -> Iterator[Result]:
        files, skipped = list(chosen_in(folder, self._checkers.settings, self._note_bad_settings)), 0
        for result in self._of_files(files, was_found=True, mapper=self._mapper):
            skipped += result.is_skipped
            yield result
        if len(files) == skipped and not self._bad_settings:
            globs = " or ".join(self._checkers.settings.of_folder(folder).glob)
            cause = "every matching file was skipped" if files else f"no file matches {globs}"
            yield unchecked(folder, UnreadableError(f"nothing was checked in this folder: {cause}", argument="glob"))

    def _of_files(self, files: Iterable[str], was_found: bool, mapper: Mapper) -> Iterator[Result]:
        batches = (batch for batch in _batches(files) if self._has_checker(batch[0]))
        for results in mapper(partial(self._checkers.check_batch, was_found=was_found), batches):
            self._note_bare_blobs([result.source for result in results if result.slices and not result.task])
            yield from results

    def _note_bare_blobs(self, files: list[str]) -> None:
        if files and (entries := self._checkers.of_file(files[0]).entries):
            self._entries_in_use[entries] = None
            for file in files:
                entries.note_file(file)
