"""Checking files and folders: the work of `extinfo validate`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING

from ..arguments import DTypeChoice
from ..errors import PROBLEMS, BadValueError, Problem, UnreadableError, source_of
from ..files.kinds import has_model_suffix
from ..files.parallel import Mapper, on_processes
from ..files.streams import STDIN, Path, as_paths
from ..forms import Form
from ..meaning.op import DataFile, Op
from ..phrases import listing
from ..rules.validator import read_op
from .discovery import chosen_in, is_chosen, is_folder
from .file_check import Checker, CheckOptions
from .results import Result, Results, unchecked
from .settings import NearestSettings, Settings

if TYPE_CHECKING:
    from .blob_entries import BlobEntries

_BLOBS_IN_A_BATCH = 64


def check(
    paths: Path | Iterable[Path],
    settings: Settings | NearestSettings | None = None,
    *,
    inputs: int | None = None,
    outputs: int | None = None,
    shape_type: int | str | None = None,
    data_files: Iterable[DataFile] = (),
    form: Form = "binary",
    dtypes: DTypeChoice = "auto",
    op: str | None = None,
    task: str | int | None = None,
    force_exclude: bool = False,
    parallel: bool = False,
) -> Results:
    """Check files and folders. A file that cannot be checked gives a result with `error`, and the rest go on.

    The keywords are the flags of `extinfo validate`. `inputs`, `outputs`, `shape_type` and `data_files` describe the
    op, and win over a model's graph and over the settings. `op` and `task` pick blobs in a model, as in `read`. With
    `force_exclude`, a file that is named counts as if a folder search had found it. With `parallel`, a long job is
    spread over worker processes.
    """
    if settings is None:
        settings = Settings()
    if not isinstance(settings, Settings | NearestSettings):
        raise BadValueError(f"expected Settings, found {settings!r:.60}")
    if not isinstance(op, str | None):
        raise BadValueError(f"op picks blobs in a model, so expected an op's name or type, found {op!r:.60}")
    options = CheckOptions(described_op(inputs, outputs, shape_type, data_files), form, dtypes, op, task)
    return Results(stream_results(paths, settings, options, force_exclude=force_exclude, parallel=parallel))


def described_op(inputs: object, outputs: object, shape_type: object, data_files: Iterable[DataFile]) -> Op:
    op = read_op(inputs, outputs, shape_type)
    if files := tuple(data_files):
        return op._replace(data_files=files)
    return op


def stream_results(
    paths: Path | Iterable[Path],
    settings: Settings | NearestSettings,
    options: CheckOptions,
    *,
    force_exclude: bool,
    parallel: bool,
) -> Iterator[Result]:
    """As `check`, but each result is given as soon as it is known, and none is kept."""
    checkers = _Checkers(settings, options)
    if isinstance(settings, Settings):
        checkers.of_folder(os.curdir)  # raises now if the caller's own settings are wrong, and not once for each file
    mapper: Mapper = on_processes if parallel else map
    return _CheckRun(checkers, mapper, force_exclude).results(as_paths(paths))


class _Checkers:
    """A checker for each settings file that is met. A worker process makes its own."""

    def __init__(self, settings: Settings | NearestSettings, options: CheckOptions) -> None:
        self.settings, self._options = settings, options
        self._by_file: dict[str | None, Checker] = {}
        self.of_folder = lru_cache(maxsize=1)(self._of_folder)  # files come folder by folder

    def __reduce__(self) -> tuple[object, ...]:
        return _Checkers, (self.settings, self._options)

    def _of_folder(self, folder: str) -> Checker:
        settings = self.settings.of_folder(folder)
        if settings.file not in self._by_file:
            self._by_file[settings.file] = Checker(settings, self._options)
        return self._by_file[settings.file]

    def of_file(self, path: str) -> Checker:
        return self.of_folder(os.path.dirname(path))

    def check_batch(self, files: list[str], was_found: bool) -> list[Result]:
        return self.of_file(files[0]).check_files(files, was_found)


def _batches(files: Iterable[str]) -> Iterator[list[str]]:
    """The files of a batch are in one folder. A model is work enough for one process, so it stands alone."""
    for _, in_one_folder in groupby(files, os.path.dirname):
        for are_models, group in groupby(in_one_folder, has_model_suffix):
            size = 1 if are_models else _BLOBS_IN_A_BATCH
            while batch := list(islice(group, size)):
                yield batch


def _is_regular_file(path: str) -> bool:
    return path != STDIN and os.path.isfile(path)


class _CheckRun:
    def __init__(self, checkers: _Checkers, mapper: Mapper, force_exclude: bool) -> None:
        self._checkers, self._mapper, self._force_exclude = checkers, mapper, force_exclude
        self._bad_settings: dict[tuple[str, str], Problem] = {}
        self._entries_in_use: dict[BlobEntries, None] = {}

    def results(self, paths: list[str]) -> Iterator[Result]:
        if not paths:  # as when the caller's glob matches nothing
            yield unchecked("<no path>", UnreadableError("nothing was checked: the list of paths is empty"))
        for are_regular_files, group in groupby(paths, _is_regular_file):
            if are_regular_files:
                yield from self._of_named_files(list(group))
            else:
                yield from chain.from_iterable(map(self._of_folder_or_pipe, group))
        yield from self._of_bad_settings()

    def _of_folder_or_pipe(self, path: str) -> Iterator[Result]:
        if is_folder(path):
            return self._of_folder(path)
        return self._of_files([path], was_found=False, mapper=map)  # only this process can read a pipe

    def _of_bad_settings(self) -> Iterator[Result]:
        """These come last, because only then is it known which `[[blob]]` entries fit no file."""
        for entries in self._entries_in_use:
            for error in entries.errors():
                self._note_bad_settings(error)
        for (source, _), problem in self._bad_settings.items():
            yield unchecked(source, problem)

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
            globs = listing(self._checkers.settings.of_folder(folder).glob, "or")
            cause = "every matching file was skipped" if files else f"no file matches {globs}"
            yield unchecked(folder, UnreadableError(f"nothing was checked in this folder: {cause}", argument="glob"))

    def _of_files(self, files: Iterable[str], was_found: bool, mapper: Mapper) -> Iterator[Result]:
        batches = (batch for batch in _batches(files) if self._has_checker(batch[0]))
        for results in mapper(partial(self._checkers.check_batch, was_found=was_found), batches):
            self._note_used_entries(results)
            yield from results

    def _note_used_entries(self, batch: list[Result]) -> None:
        """A worker has its own copy of the `[[blob]]` entries, so this process must note which of them fit a file."""
        entries = self._checkers.of_file(batch[0].source).entries if batch else None
        if entries is None:
            return
        for result in batch:
            if result.slices and not result.task:
                self._entries_in_use[entries] = None
                entries.note_file(result.source)
