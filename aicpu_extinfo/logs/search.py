"""Searching logs: files, folders, archives and live pipes, all joined together."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any, BinaryIO

from ..errors import PROBLEMS, Blame, Problem, UnreadableError, UnsupportedError, blamed
from ..files.chunks import CHUNK_SIZE, chunks
from ..files.folders import files_in
from ..files.kinds import encoding_of_log
from ..files.parallel import Mapper
from ..files.streams import STDIN, Path, name_of, open_binary, path_of, size_of
from ..files.unpacking import Member, OnProgress, members
from .job import Job
from .parse.events import Quote
from .parse.log_file import LogFile
from .read.follow import Follower
from .read.lines import Block, blocks_of, is_plain_utf8, search_blocks, search_chunk, search_small_file
from .report.incidents import Incident
from .report.runs import Run, in_order
from .tables.engines import AICPU
from .tables.times import time_since

MAX_OPEN_INCIDENTS = 25_000  # then they are given out, and later lines no longer join them

Log = Path | IO[Any]
"""A path, or an open file that gives text or bytes."""


class Search:
    """A search of logs. Iterating gives the runs that failed, in batches. The attributes are complete after that.

    Most searches have one batch. There are more for a live pipe, and for a log with very many incidents. A file that
    cannot be read is added to `problems`, and the search goes on.
    """

    def __init__(
        self,
        paths: Log | Iterable[Log],
        mapper: Mapper = map,
        *,
        since: str | datetime | None = None,
        on_progress: OnProgress | None = None,
    ) -> None:
        # Sorted, so that the order in which files are named never changes the answer.
        self._logs = sorted(_as_list(paths), key=name_of)
        self._mapper, self._on_progress = mapper, on_progress
        self._since = None if since is None else time_since(since)
        self.job = Job(self._since)
        self._seen: set[str] = set()
        self.problems: list[Problem] = []
        self.has_folders = False
        self.files_read = self.lines_read = 0
        self.files_skipped: list[str] = []  # in folders and archives, because they are not text
        self.empty_files: list[str] = []
        self.ends: list[list[Quote]] = []  # of each file: the last lines, where no incident has them

    def __iter__(self) -> Iterator[list[Run]]:
        for log in self._logs:
            if isinstance(log, str | os.PathLike) and log != STDIN and os.path.isdir(log):
                self.has_folders = True
                yield from self._read_folder(os.fspath(log))
            elif not self._was_read(log):
                answers_before = self._answers
                yield from self._read_file(log, is_named=True)
                self._require_answer(log, answers_before)
        yield self.job.news()

    @property
    def _answers(self) -> int:
        return self.files_read + len(self.problems)

    def _require_answer(self, log: Log, answers_before: int) -> None:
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
        if not isinstance(log, str | os.PathLike):
            return False
        known = len(self._seen)
        self._seen.add(os.path.realpath(log))
        return len(self._seen) == known

    def _read_file(self, log: Log, is_named: bool, blocks: list[Block] | None = None) -> Iterator[list[Run]]:
        """It may have been searched already."""
        name = name_of(log)
        try:
            with Blame(name), open_binary(log) as file:
                yield from self._read_open_file(file, name, path_of(log, file), is_named, blocks)
        except UnsupportedError:  # it would be the same for every file
            raise
        except PROBLEMS as problem:
            self.problems.append(problem)

    def _read_open_file(
        self, file: BinaryIO, name: str, path: str | None, is_named: bool, blocks: Iterable[Block] | None
    ) -> Iterator[list[Run]]:
        size = size_of(file)
        for member in members(file, lambda problem: self.problems.append(blamed(problem, name)), self._on_progress):
            if path and (size or 0) > CHUNK_SIZE and not member.is_unpacked and is_plain_utf8(member.head):
                blocks = self._in_chunks(path)
            if blocks is not None:
                yield from self._read_member(member, name, blocks, is_named)
                return
            follower = Follower(file) if size is None and len(self._logs) == 1 and not member.is_unpacked else None
            text = blocks_of(
                member.read, encoding_of_log(member.head) or "utf-8", follower.is_ready if follower else None
            )
            yield from self._read_member(member, name, search_blocks(text), is_named, follower)

    def _in_chunks(self, path: str) -> Iterator[Block]:
        parts = chunks(path)
        for chunk, blocks in zip(parts, self._mapper(search_chunk, parts), strict=True):
            if self._on_progress:
                self._on_progress(chunk.end - chunk.start)
            yield from blocks

    def _read_member(
        self, member: Member, name: str, blocks: Iterable[Block], is_named: bool, follower: Follower | None = None
    ) -> Iterator[list[Run]]:
        """A file that does not begin as text is still a log if it has a line of one. A search skips it unread."""
        if member.name is not None:
            name, is_named = f"{name}:{member.name}", False
        if member.kind == "model" and is_named:
            raise UnreadableError("this is a model, not a log")
        log, may_be_text = LogFile(name, self.job.grouper.add, self._since), encoding_of_log(member.head) is not None
        if may_be_text or is_named:
            yield from self._read_text(log, blocks, follower)
        if not member.head:
            self.empty_files.append(name)
        is_all_zeros = bool(member.head) and not member.head.strip(b"\0")
        if (may_be_text and not is_all_zeros) or log.last_error:
            self.files_read += 1
            self.lines_read += log.lines
            self.ends += filter(None, [log.unread_end()])
        elif is_named:
            raise UnreadableError("this is not a text file: for blobs in a binary file, try `extinfo scan`")
        else:
            self.files_skipped.append(name)

    def _read_text(self, log: LogFile, blocks: Iterable[Block], follower: Follower | None) -> Iterator[list[Run]]:
        try:
            for block in blocks:
                error_before = log.last_error
                log.read(block)
                is_full = len(self.job) >= MAX_OPEN_INCIDENTS
                if is_full or (follower and follower.is_due(log.last_error > error_before)):
                    self.job.origins |= log.flush()
                    yield self.job.news(forget=is_full)
        finally:
            self.job.origins |= log.flush()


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
    """The failures in files and folders, joined across all of them, in order of time."""
    search = Search(paths, mapper, since=since)
    incidents = [each for runs in search for each in in_order(runs) if all_engines or each.engine == AICPU.name]
    if search.problems:
        raise search.problems[0]
    return incidents + search.job.fallbacks() if fallbacks else incidents
