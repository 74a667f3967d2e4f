"""Searching logs: files, folders, archives and live pipes, all joined together."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain
from typing import IO, Any, BinaryIO

from ..errors import PROBLEMS, Blame, Problem, UnreadableError, blamed
from ..files.chunks import CHUNK_SIZE, chunks
from ..files.folders import files_in
from ..files.kinds import encoding_of_log
from ..files.parallel import Mapper
from ..files.streams import STDIN, Path, name_of, open_binary, path_of, size_of
from ..files.unpacking import Member, OnProgress, members
from .job import Job
from .parse.tally import ErrorLines, Tally
from .read.entries import Entries
from .read.follow import Follower
from .read.lines import NEARBY, Picked, blocks, is_plain_utf8, pick_from_block, pick_from_chunk, pick_from_small_file
from .reading import Reader
from .report.incidents import Incident
from .tables.engines import AICPU
from .tables.times import MINUTE, as_time, is_before, real_seconds, seconds_since

MAX_OPEN_INCIDENTS = 25_000  # then they are given out, and later lines no longer join them

Log = Path | IO[Any]
"""A path, or an open file that gives text or bytes."""


class Search:
    """A search of logs. Iterating gives the incidents of every engine in batches, with fallbacks in the last one.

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
        self._since = None if since is None else seconds_since(since)
        self._errors, self._strays = Tally(self._since), Tally(self._since)
        self._job = Job(self._strays)
        self._seen: set[str] = set()
        self.problems: list[Problem] = []
        self.has_folders = False
        self.files_read = 0
        self.files_skipped: list[str] = []  # in folders and archives, because they are not text
        self.empty_files: list[str] = []
        self.left_out = 0  # the incidents before `since`

    @property
    def error_lines(self) -> ErrorLines | None:
        """All the ERROR lines that were read."""
        return self._errors.total()

    @property
    def stray_lines(self) -> ErrorLines | None:
        """The ERROR lines of CANN that stand beside no incident."""
        return self._strays.total()

    def start_after(self, incident: Incident) -> str | None:
        """When the newest process started, if that was after an incident."""
        started, failed = self._job.latest_start(), real_seconds(incident.time)
        return as_time(started) if started and failed and started > failed + MINUTE else None

    def __iter__(self) -> Iterator[list[Incident]]:
        for log in self._logs:
            if isinstance(log, str | os.PathLike) and log != STDIN and os.path.isdir(log):
                self.has_folders = True
                yield from self._read_folder(os.fspath(log))
            elif not self._was_read(log):
                answers_before = self._answers
                yield from self._read_file(log, is_named=True)
                self._require_answer(log, answers_before)
        yield self._recent(self._job.news() + self._job.take_fallbacks())

    @property
    def _answers(self) -> int:
        return self.files_read + len(self.problems)

    def _require_answer(self, log: Log, answers_before: int) -> None:
        if self._answers == answers_before:
            self.problems.append(blamed(UnreadableError("there is no text file in it"), name_of(log)))

    def _read_folder(self, folder: str) -> Iterator[list[Incident]]:
        answers_before, files = self._answers, list(files_in(folder))
        new_files = [file for file in files if not self._was_read(file)]
        for file, picked in zip(new_files, self._mapper(pick_from_small_file, new_files), strict=True):
            yield from self._read_file(file, False, picked)
        if len(new_files) == len(files):
            self._require_answer(folder, answers_before)

    def _was_read(self, log: Log) -> bool:
        if not isinstance(log, str | os.PathLike):
            return False
        known = len(self._seen)
        self._seen.add(os.path.realpath(log))
        return len(self._seen) == known

    def _read_file(self, log: Log, is_named: bool, picked: list[Picked] | None = None) -> Iterator[list[Incident]]:
        """Its lines may have been picked already."""
        name = name_of(log)
        try:
            with Blame(name), open_binary(log) as file:
                yield from self._read_open_file(file, name, path_of(log, file), is_named, picked)
        except PROBLEMS as problem:
            self.problems.append(problem)

    def _read_open_file(
        self, file: BinaryIO, name: str, path: str | None, is_named: bool, picked: Iterable[Picked] | None
    ) -> Iterator[list[Incident]]:
        size = size_of(file)
        for member in members(file, lambda problem: self.problems.append(blamed(problem, name)), self._on_progress):
            if path and (size or 0) > CHUNK_SIZE and not member.is_unpacked and is_plain_utf8(member.head):
                picked = self._in_chunks(path)
            if picked is not None:
                yield from self._read_member(member, name, picked, is_named)
                return
            follower = Follower(file) if size is None and len(self._logs) == 1 and not member.is_unpacked else None
            in_order = map(pick_from_block, blocks(member, follower.is_ready if follower else None))
            yield from self._read_member(member, name, in_order, is_named, follower)

    def _in_chunks(self, path: str) -> Iterator[Picked]:
        parts = chunks(path)
        for chunk, picked in zip(parts, self._mapper(pick_from_chunk, parts), strict=True):
            if self._on_progress:
                self._on_progress(chunk.end - chunk.start)
            yield from picked

    def _read_member(
        self, member: Member, name: str, picked: Iterable[Picked], is_named: bool, follower: Follower | None = None
    ) -> Iterator[list[Incident]]:
        """A file that does not begin as text is still a log if it has a line of one. A search skips it unread."""
        if member.name is not None:
            name, is_named = f"{name}:{member.name}", False
        if member.kind == "model" and is_named:
            raise UnreadableError("this is a model, not a log")
        news_before, may_be_text = self._job.gatherer.news, encoding_of_log(member.head) is not None
        if may_be_text or is_named:
            yield from self._read_text(name, picked, follower)
        if not member.head:
            self.empty_files.append(name)
        is_all_zeros = bool(member.head) and not member.head.strip(b"\0")
        if (may_be_text and not is_all_zeros) or self._job.gatherer.news > news_before:
            self.files_read += 1
        else:
            self._skip(name, is_named)

    def _skip(self, name: str, is_named: bool) -> None:
        if is_named:
            raise UnreadableError("this is not a text file: for blobs in a binary file, try `extinfo scan`")
        self.files_skipped.append(name)

    def _read_text(self, name: str, picked: Iterable[Picked], follower: Follower | None) -> Iterator[list[Incident]]:
        job = self._job
        reader = Reader(name, job.places.setdefault(name, len(job.places)), job.gatherer, self._errors)
        entries = Entries(reader.read, reader.read_unknown)

        def flush() -> None:
            entries.flush()
            reader.flush()
            job.gatherer.end_file()
            job.origins |= reader.origins()

        first_line = 1
        try:
            for lines, line_feeds in picked:
                entries.read(lines, first_line)
                first_line += line_feeds
                if len(job) >= MAX_OPEN_INCIDENTS:
                    flush()
                    yield self._recent(job.news(forget=True) + job.take_fallbacks())
                elif follower and follower.is_due(any(use > NEARBY for _, _, use in lines)):
                    flush()
                    yield self._recent(job.news())
        finally:
            flush()

    def _recent(self, incidents: list[Incident]) -> list[Incident]:
        since = self._since
        if since is None:
            return incidents
        recent = [each for each in incidents if not is_before(each.time, since)]
        self.left_out += len(incidents) - len(recent)
        return recent


def _as_list(logs: Any) -> list[Log]:
    is_one = hasattr(logs, "read") or isinstance(logs, str | bytes) or not isinstance(logs, Iterable)
    return [logs] if is_one else list(logs)


def is_wanted(incident: Incident, *, all_engines: bool, fallbacks: bool) -> bool:
    """Whether `find_incidents` gives an incident of a `Search`, with these options."""
    return (all_engines or incident.engine == AICPU.name) and (fallbacks or incident.kind != "fallback")


def find_incidents(
    paths: Log | Iterable[Log],
    mapper: Mapper = map,
    *,
    all_engines: bool = False,
    fallbacks: bool = False,
    since: str | datetime | None = None,
) -> list[Incident]:
    """The incidents in files and folders, joined across all of them, in order of time. By default, only AICPU's."""
    search = Search(paths, mapper, since=since)
    found = chain.from_iterable(search)
    incidents = [each for each in found if is_wanted(each, all_engines=all_engines, fallbacks=fallbacks)]
    if search.problems:
        raise search.problems[0]
    return incidents
