"""Searching logs: files, folders, archives and live pipes, all joined together."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any, BinaryIO

from ..errors import PROBLEMS, Blame, Problem, UnreadableError, blamed
from ..files.chunks import CHUNK_SIZE, chunks
from ..files.folders import files_in
from ..files.kinds import encoding_of_log, is_plain_log, may_be_log
from ..files.parallel import Mapper
from ..files.streams import STDIN, Path, mode_of, name_of, open_binary, path_of, size_of
from ..files.unpacking import Member, OnProgress, members
from .job import Job
from .live import Preview
from .log_file import LogFile
from .quotes.quoter import QuotedLog, Quoter
from .read.blocks import Block, search_chunk, search_small_file, search_stream
from .report.incidents import Incident, tracebacks_incident
from .report.runs import Run, by_time
from .tables.engines import AICPU
from .tables.times import time_since

_NOT_TEXT = (
    "this is not a text file in UTF-8, and has no byte-order mark of UTF-16 or UTF-32. "
    "For blobs in a binary file, try `extinfo scan`"
)

Log = Path | IO[Any]
"""A path, or an open file that gives text or bytes."""


class Search:
    """A search of logs. Iterating gives the runs in which CANN failed, in batches. All else is complete after that.

    Most searches have one batch. There are more for a log with very many incidents. With `previews`, a pipe that pauses
    also gives its failures so far, and gives one again if later lines add to it. A file that cannot be read is added to
    `problems`, and the search goes on.
    """

    def __init__(
        self,
        paths: Log | Iterable[Log],
        mapper: Mapper = map,
        *,
        since: str | datetime | None = None,
        on_progress: OnProgress | None = None,
        previews: bool = False,
    ) -> None:
        # Sorted, so that the order in which files are named never changes the answer.
        self._logs = sorted(_as_list(paths), key=name_of)
        self._mapper, self._on_progress = mapper, on_progress
        self._may_preview = previews and len(self._logs) == 1
        self._job = Job(None if since is None else time_since(since))
        self._quoters: list[Quoter] = []
        self._previewed: set[Incident] = set()
        self._seen: set[str] = set()
        self.problems: list[Problem] = []
        self.has_folders = False
        self.files_read = self.lines_read = 0
        self.files_skipped: list[str] = []  # in folders and archives, because they are not text
        self.empty_files: list[str] = []

    def __iter__(self) -> Iterator[list[Run]]:
        for log in self._logs:
            if isinstance(log, str | os.PathLike) and log != STDIN and os.path.isdir(log):
                self.has_folders = True
                yield from self._read_folder(os.fspath(log))
            elif not self._was_read(log):
                answers_before = self._answers
                yield from self._read_file(log, is_named=True)
                self._require_answer(log, answers_before)
        yield self._not_previewed(self._job.take_runs())

    def quoted_logs(self) -> list[QuotedLog]:
        """For each file, the lines that belong to no failure of CANN's."""
        return [quoter.quoted() for quoter in self._quoters]

    def tracebacks(self) -> list[Incident]:
        """One incident for each file that has Python tracebacks."""
        return [tracebacks_incident(log) for log in self.quoted_logs() if log.tracebacks]

    def fallbacks(self) -> list[Incident]:
        """The warnings that an op fell back to AICPU."""
        return self._job.fallbacks()

    @property
    def left_out(self) -> int:
        """The number of CANN's failures before `since`."""
        return self._job.left_out

    @property
    def latest_start(self) -> str | None:
        """When the last process began, if all ran on one machine."""
        return self._job.latest_start

    def _not_previewed(self, runs: list[Run]) -> list[Run]:
        """A run is given again, whole, if the preview of a live pipe lacked anything of it."""
        return [run for run in runs if not self._previewed.issuperset(run.failures + run.followers)]

    @property
    def _answers(self) -> int:
        """How many files have been read or refused."""
        return self.files_read + len(self.problems)

    def _require_answer(self, log: Log, answers_before: int) -> None:
        """A folder or an archive in which nothing was read must not look like a log with no failure."""
        if self._answers == answers_before:
            self.problems.append(blamed(UnreadableError("there is no text file in it"), name_of(log)))

    def _read_folder(self, folder: str) -> Iterator[list[Run]]:
        answers_before, files = self._answers, list(files_in(folder))
        new_files = [file for file in files if not self._was_read(file)]
        for file, blocks in zip(new_files, self._mapper(search_small_file, new_files), strict=True):
            yield from self._read_file(file, False, blocks)
        if len(new_files) == len(files):
            self._require_answer(folder, answers_before)

    def _was_read(self, log: Log) -> bool:
        """The user may name a file and also its folder. From now on, this file counts as read."""
        if not isinstance(log, str | os.PathLike):
            return False
        known = len(self._seen)
        self._seen.add(os.path.realpath(log))
        return len(self._seen) == known

    def _read_file(self, log: Log, is_named: bool, blocks: list[Block] | None = None) -> Iterator[list[Run]]:
        """`blocks` is given if another process has searched the file."""
        name = name_of(log)
        try:
            with Blame(name), open_binary(log) as file:
                yield from self._read_open_file(file, name, path_of(log, file), is_named, blocks)
        except PROBLEMS as problem:
            self.problems.append(problem)

    def _read_open_file(
        self, file: BinaryIO, name: str, path: str | None, is_named: bool, blocks: Iterable[Block] | None
    ) -> Iterator[list[Run]]:
        def on_problem(problem: Problem) -> None:
            self.problems.append(blamed(problem, name))

        for member in members(file, on_problem, self._on_progress, limits_pipe=False):
            if member.is_unpacked:
                yield from self._read_member(member, name, is_named)
            elif size_of(file) is None:
                may_be_live = self._may_preview and mode_of(file)
                preview = Preview(file, name, self._job.since) if may_be_live else None
                yield from self._read_member(member, name, is_named, preview=preview)
            else:
                if path and os.path.getsize(path) > CHUNK_SIZE and is_plain_log(member.head):
                    blocks = self._in_chunks(path)
                yield from self._read_member(member, name, is_named, blocks)

    def _in_chunks(self, path: str) -> Iterator[Block]:
        parts = chunks(path)
        for chunk, blocks in zip(parts, self._mapper(search_chunk, parts), strict=True):
            if self._on_progress:
                self._on_progress(chunk.end - chunk.start)
            yield from blocks

    def _read_member(
        self,
        member: Member,
        name: str,
        is_named: bool,
        blocks: Iterable[Block] | None = None,
        preview: Preview | None = None,
    ) -> Iterator[list[Run]]:
        """A file that does not begin as text is read only if the user named it. A line of CANN's makes it a log."""
        if member.name is not None:
            name, is_named = f"{name}:{member.name}", False
        if is_named and member.kind == "model":
            raise UnreadableError("this is a model, not a log")
        log, begins_as_text = LogFile(name, self._job), may_be_log(member.head)
        if is_named or begins_as_text:
            blocks = blocks or search_stream(member.read, encoding_of_log(member.head))
            yield from self._read_blocks(log, blocks, preview)
        self._note_file(name, log, member.head, is_named=is_named, begins_as_text=begins_as_text)

    def _read_blocks(self, log: LogFile, blocks: Iterable[Block], preview: Preview | None) -> Iterator[list[Run]]:
        try:
            for block in blocks:
                for _ in log.read_until_full(block):
                    log.flush()
                    yield self._not_previewed(self._job.take_runs(forget=True))
                    self._previewed.clear()
                for runs in preview.read(block) if preview else ():
                    self._previewed.update(by_time(runs))
                    yield runs
        finally:
            log.flush()

    def _note_file(self, name: str, log: LogFile, head: bytes, *, is_named: bool, begins_as_text: bool) -> None:
        is_all_zeros = bool(head) and not head.strip(b"\0")
        if log.lines_of_cann or (begins_as_text and not is_all_zeros):
            self.files_read += 1
            self.lines_read += log.finish()
            self._quoters.append(log.quoter)
        elif is_named:
            raise UnreadableError(_NOT_TEXT)
        else:
            self.files_skipped.append(name)
        if not head:
            self.empty_files.append(name)


def _as_list(logs: Any) -> list[Log]:
    is_one = hasattr(logs, "read") or isinstance(logs, str | bytes) or not isinstance(logs, Iterable)
    return [logs] if is_one else list(logs)


def find_incidents(
    paths: Log | Iterable[Log],
    mapper: Mapper = map,
    *,
    all_engines: bool = True,
    fallbacks: bool = False,
    since: str | datetime | None = None,
) -> list[Incident]:
    """CANN's failures in files and folders, joined across all of them, in order of time. Then the tracebacks."""
    search = Search(paths, mapper, since=since)
    incidents = [each for runs in search for each in by_time(runs)] + search.tracebacks()
    if search.problems:
        raise search.problems[0]
    if not all_engines:
        incidents = [each for each in incidents if each.engine == AICPU.name]
    return incidents + search.fallbacks() if fallbacks else incidents
