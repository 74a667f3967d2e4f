"""Showing the failures of a program that is still running."""

from __future__ import annotations

import select
import time
from collections.abc import Iterator
from typing import BinaryIO

from .job import Job
from .log_file import LogFile
from .read.blocks import Block
from .report.runs import Run

_QUIET, _LONGEST_WAIT = 0.5, 2.0  # in seconds


class Preview:
    """Reads a pipe's lines a second time, into a job of its own, and gives its failures whenever the pipe pauses.

    To give a failure early, lines must be joined before all have come. The search's own job never does that, so its
    answer is the same at any pace. Only time spent waiting counts as a pause, so a file that is piped in has none.
    """

    def __init__(self, pipe: BinaryIO, source: str, since: str | None) -> None:
        self._pipe = pipe
        self._job = Job(since)
        self._log = LogFile(source, self._job)
        self._lines_shown = 0
        self._waited = 0.0  # since the first line that has not been shown

    def read(self, block: Block) -> Iterator[list[Run]]:
        for _ in self._log.read_until_full(block):
            self._log.flush()
            self._job.take_runs(forget=True)  # the search's own job is full too, and gives them
        if self._log.lines_of_cann > self._lines_shown and self._has_paused():
            self._lines_shown, self._waited = self._log.lines_of_cann, 0.0
            self._log.flush()
            yield self._job.take_runs()

    def _has_paused(self) -> bool:
        start = time.monotonic()
        try:
            has_input, _, _ = select.select([self._pipe], [], [], _QUIET)
        except OSError:  # Windows cannot wait for a pipe, so there the answer comes at the end
            return False
        self._waited += time.monotonic() - start
        return not has_input or self._waited >= _LONGEST_WAIT - _QUIET
