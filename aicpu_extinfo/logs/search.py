"""Searching logs: files, folders, archives and live pipes, all joined together."""

from __future__ import annotations

import os
import select
import time
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, cast

from ..errors import PROBLEMS, Blame, Problem, UnreadableError, blamed
from ..files.folders import files_in
from ..files.kinds import encoding_of_log
from ..files.parallel import Mapper
from ..files.streams import STDIN, Path, Reader, Stream, as_paths, name_of, open_binary, pieces_of, size_of
from ..files.unpacking import Member, members
from .clues import Clues, Origin
from .drafts import Draft
from .entries import Entries, Entry
from .incident import Incident, Kind, in_order, to_incident
from .joining import Joiner
from .lines import blocks, search_block

MAX_OPEN_INCIDENTS = 25_000  # then they are given out, and later lines no longer join them

_TICK, _QUIET, _LONGEST_WAIT = 0.1, 0.5, 2.0  # in seconds


class _Patience:
    """Decides when to show what a live program has logged so far.

    Only time spent waiting for input counts. So a file that is piped in at full speed is read as a whole.
    """

    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._waited = 0.0
        self._first_clue: float | None = None
        self._last_clue = 0.0

    def is_ready(self) -> bool:
        start = time.monotonic()
        try:
            ready, _, _ = select.select([self._pipe], [], [], _TICK)
        except (OSError, ValueError):  # Windows cannot wait for a pipe, so there the answer comes at the end
            return True
        self._waited += time.monotonic() - start
        return bool(ready)

    def is_due(self, has_news: bool) -> bool:
        if has_news:
            self._last_clue = self._waited
            self._first_clue = self._waited if self._first_clue is None else self._first_clue
        if self._first_clue is None:
            return False
        if self._waited - self._last_clue < _QUIET and self._waited - self._first_clue < _LONGEST_WAIT:
            return False
        self._first_clue = None
        return True


class Search:
    """A search of files and folders. Iterating gives the incidents in batches, with fallbacks in the last one.

    Most searches have one batch. There are more for a live pipe, and for a log with very many incidents. A file that
    cannot be read is added to `problems`, and the search goes on.
    """

    def __init__(
        self, paths: Path | Iterable[Path], mapper: Mapper = map, *, on_progress: Callable[[int], object] | None = None
    ) -> None:
        # Sorted, so that the order in which files are named never changes the answer.
        self._paths = sorted(as_paths(paths))
        self._mapper, self._on_progress = mapper, on_progress
        self._joiner = Joiner()
        self._places: dict[str, int] = {}
        self._origins: set[Origin] = set()
        self._shown: dict[Draft, object] = {}
        self._clues = 0
        self.problems: list[Problem] = []
        self.has_folders = False
        self.files_read = 0
        self.files_skipped: list[str] = []  # in folders and archives, because they are not text
        self.empty_files: list[str] = []

    def __iter__(self) -> Iterator[list[Incident]]:
        seen = set()
        for path in self._paths:
            is_folder = path != STDIN and os.path.isdir(path)
            self.has_folders |= is_folder
            answers_before = self.files_read + len(self.problems)
            for file in files_in(path) if is_folder else [path]:
                if (real_path := os.path.realpath(file)) in seen:
                    answers_before = -1
                    continue
                seen.add(real_path)
                try:
                    yield from self._read_file(file, is_named=not is_folder)
                except PROBLEMS as problem:
                    self.problems.append(problem)
            if self.files_read + len(self.problems) == answers_before:
                self.problems.append(blamed(UnreadableError("there is no text file in it"), name_of(path)))
        yield self._batch(is_last=True)

    def read_stream(self, read: Reader, name: str) -> Iterator[list[Incident]]:
        """The same for one stream, in place of the paths. Here a problem is raised."""
        for member in members(cast(BinaryIO, Stream(pieces_of(read))), self.problems.append):
            yield from self._read_member(member, name, name, is_named=True)
        yield self._batch(is_last=True)
        if self.problems:
            raise self.problems[0]

    def _read_file(self, path: str, is_named: bool) -> Iterator[list[Incident]]:
        name = name_of(path)
        with Blame(name), open_binary(path) as file:
            is_live = size_of(file) is None and len(self._paths) == 1
            for member in members(file, lambda problem: self.problems.append(blamed(problem, name)), self._on_progress):
                patience = _Patience(file) if is_live and not member.is_unpacked else None
                yield from self._read_member(member, name, os.path.abspath(path), is_named, patience)

    def _read_member(
        self, member: Member, name: str, path: str, is_named: bool, patience: _Patience | None = None
    ) -> Iterator[list[Incident]]:
        if member.name is not None:
            name, path, is_named = f"{name}:{member.name}", member.name, False
        may_be_text = encoding_of_log(member.head) is not None
        if member.kind == "model" and is_named:
            raise UnreadableError("this is a model, not a log")
        if not may_be_text and not is_named:
            self.files_skipped.append(name)
            return
        clues_before = self._clues
        try:
            yield from self._read_text(member, name, path, patience)
        finally:
            self._joiner.end_file()
        if (not may_be_text or (member.head and not member.head.strip(b"\0"))) and self._clues == clues_before:
            if is_named:
                raise UnreadableError("this is not a text file: for blobs in a binary file, try `extinfo scan`")
            self.files_skipped.append(name)
            return
        self.files_read += 1
        if not member.head:
            self.empty_files.append(name)

    def _read_text(self, member: Member, name: str, path: str, patience: _Patience | None) -> Iterator[list[Incident]]:
        entries, clues = Entries(), Clues(name, path, self._places.setdefault(name, len(self._places)))

        def take(found: Iterable[Entry]) -> None:
            for entry in found:
                for clue in clues.of_entry(entry):
                    self._add(clue)

        def flush() -> None:
            take(entries.flush())
            for clue in clues.flush():
                self._add(clue)
            self._origins |= clues.origins

        first_line = 1
        mapper = map if patience else self._mapper  # a pool would read ahead, and so wait
        try:
            for lines, line_feeds in mapper(search_block, blocks(member, patience.is_ready if patience else None)):
                for number, data, has_keyword in lines:
                    if has_keyword or entries.wrapped:
                        take(entries.of_line(first_line + number, data, has_keyword))
                first_line += line_feeds
                is_full = len(self._joiner) >= MAX_OPEN_INCIDENTS
                if is_full or (patience and patience.is_due(any(line.has_keyword for line in lines))):
                    flush()
                    yield self._batch(is_last=False, forget=is_full)
        finally:
            flush()

    def _add(self, clue: Draft) -> None:
        self._clues += 1
        self._joiner.add(clue)

    def _batch(self, is_last: bool, forget: bool = False) -> list[Incident]:
        """The incidents that are new, or that have learnt their op or their cause since they were given out."""
        joiner = self._joiner
        joiner.settle()
        if forget:
            self._joiner = joiner.hand_over()
        drafts: list[tuple[Draft, Kind]] = [
            (each, "exception") for each in (*joiner.failures, joiner.codes_only) if each
        ]
        drafts += [(each, "blob") for each in joiner.refusals]
        news = []
        for draft, kind in drafts:
            incident = to_incident(draft, kind, self._origins)
            gist = incident.kind, incident.op, incident.cause
            if self._shown.get(draft) != gist:
                self._shown[draft] = gist
                news.append(incident)
        batch = in_order(news, self._places)
        if is_last or forget:
            batch += [to_incident(each, "fallback", ()) for each in joiner.fallbacks.values()]
        if forget:
            self._shown.clear()
        return batch


def find_incidents(paths: Path | Iterable[Path], mapper: Mapper = map, *, fallbacks: bool = False) -> list[Incident]:
    """The incidents in files and folders, joined across all of them. The first failure comes first."""
    search = Search(paths, mapper)
    incidents = [each for batch in search for each in batch if fallbacks or each.kind != "fallback"]
    if search.problems:
        raise search.problems[0]
    return incidents


def find_failures_in_file(path: Path, mapper: Mapper = map) -> Iterator[Incident]:
    """The failures in one file, as they are found."""
    search = Search(path, mapper)
    yield from _failures(search)
    if search.problems:
        raise search.problems[0]


def find_failures(read: Reader) -> Iterator[Incident]:
    """The failures in a stream. `read` is a binary file's `read` method."""
    return _failures(Search(()).read_stream(read, "<stream>"))


def _failures(batches: Iterable[list[Incident]]) -> Iterator[Incident]:
    return (incident for batch in batches for incident in batch if incident.kind != "fallback")
