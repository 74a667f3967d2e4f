"""An incident in the making. It starts from one event, and grows by taking in other candidates."""

from __future__ import annotations

from math import inf
from typing import Any

from ..parse.events import Event
from ..parse.messages import shape_of
from ..parse.tally import Place
from ..tables import fields as f
from ..tables.engines import AICPU, OTHER
from ..tables.fields import Field
from ..tables.times import HOUR, MINUTE, gap, seconds

MAX_EVIDENCE = 20
MAX_QUOTES = 12

_MAX_THREADS = 8
# A container has the same pids each time it starts. So lines that are further apart are of different processes.
_SAME_PROCESS, _SAME_TASK_IN_TWO_FILES = HOUR, MINUTE


class Candidate:
    __slots__ = (
        *("cut", "engine", "evidence", "facts", "is_of_device", "is_generic", "moment", "quotes", "report", "role"),
        *("stream", "threads", "times"),
    )

    def __init__(self, event: Event) -> None:
        self.role, self.facts, self.cut, self.times = event.role, event.facts, event.cut, event.times
        self.engine, self.is_generic = event.engine, event.is_generic  # with no engine, it proves no failure
        self.stream, self.report, self.is_of_device = event.stream, event.report, event.is_of_device
        self.evidence = [event.place]
        self.threads: tuple[str | None, ...] = (event.thread,)
        self.moment = seconds(event.facts.get(f.TIME))  # on the host's clock
        self.quotes: dict[bytes, tuple[int, Place, str]] = {}  # by their shape, each with its rank
        if event.quote:
            self.quote(event.place, event.quote)

    @property
    def pid(self) -> int | None:
        return self.facts.get(f.PID)

    def fits(self, other: Candidate, ignoring: tuple[Field[Any], ...] = ()) -> bool:
        """Whether nothing shows that the two are about different failures. What one of them lacks does not count."""
        ours = self.facts
        if not (self.is_generic or other.is_generic or self._is_of_one_kind_with(other)):
            return False
        for fact, value in other.facts.items():
            differs = fact.identifies and ours.get(fact) not in (None, value)
            if differs and fact not in ignoring and not self._agrees_up_to_cut(other, fact):
                return False
        return self.may_share_process_with(other) and not self._is_same_task_at_another_time(other)

    def _is_same_task_at_another_time(self, other: Candidate) -> bool:
        """A plog and an output tell of one failure at about one time. But node0.log and node1.log tell of two."""
        if f.TASK not in other.facts or self.stream.source == other.stream.source:
            return False
        are_twins = shape_of(self.stream.source) == shape_of(other.stream.source)
        limit = 0 if are_twins and not self.stream.origin.is_plog else _SAME_TASK_IN_TWO_FILES
        return gap(self.moment, other.moment) > limit

    def _is_of_one_kind_with(self, other: Candidate) -> bool:
        return self.engine is other.engine and (f.ONLY_WAITED in self.facts) == (f.ONLY_WAITED in other.facts)

    def may_share_process_with(self, other: Candidate) -> bool:
        if gap(self.moment, other.moment) > _SAME_PROCESS:
            return False
        if f.PID in self.facts and f.PID in other.facts:
            return self.facts[f.PID] == other.facts[f.PID]
        ours, theirs = self.stream, other.stream
        if f.ONE_OF_PIDS in self.facts or ours.source != theirs.source:
            return True
        return ours.wrapper == theirs.wrapper or not (ours.wrapper and theirs.wrapper)

    def _agrees_up_to_cut(self, other: Candidate, fact: Field[Any]) -> bool:
        ours, theirs = str(self.facts[fact]), str(other.facts[fact])
        return (other.cut is fact and ours.startswith(theirs)) or (self.cut is fact and theirs.startswith(ours))

    def shares_thread_with(self, other: Candidate) -> bool:
        return any(thread in self.threads for thread in other.threads if thread) and gap(self.moment, other.moment) < 1

    def distance(self, other: Candidate) -> tuple[bool, float, bool, int]:
        """How near another candidate is: first in the same thread or report, then in time, then in the file."""
        is_same_stream = self.stream == other.stream
        is_same_report = is_same_stream and self.report is not None and self.report == other.report
        apart = inf if self.moment is None or other.moment is None else abs(self.moment - other.moment)
        their_file, their_line, _ = other.evidence[0]
        lines = min((abs(line - their_line) for file, line, _ in self.evidence if file == their_file), default=0)
        return not (is_same_report or self.shares_thread_with(other)), apart, not is_same_stream, lines

    def merge(self, other: Candidate) -> None:
        """Take in all that `other` knows about the same failure. Where both know a fact, ours stays."""
        self._complete_cut(other)
        if other.moment is not None and (self.moment is None or other.moment < self.moment):
            self.facts[f.TIME], self.moment = other.facts[f.TIME], other.moment
        for fact, value in other.facts.items():
            self.facts.setdefault(fact, value)
        if other.threads != self.threads and len(self.threads) < _MAX_THREADS:
            self.threads = tuple({*self.threads, *other.threads})
        if self.is_generic and other.engine and (self.engine in (None, OTHER) or not other.is_generic):
            self.engine, self.is_generic = other.engine, other.is_generic
        self.times += other.times
        self._add_evidence(other.evidence)
        self.take_quotes(other)

    def attach_secondary(self, echo: Candidate) -> None:
        """Take in what only came of this failure. Its ids are another task's, and its words may not be the cause."""
        for fact, value in echo.facts.items():
            if fact.is_of_process:
                self.facts.setdefault(fact, value)
        if self.moment is None and echo.moment is not None:
            self.facts[f.TIME], self.moment = echo.facts[f.TIME], echo.moment
        if self.engine is not AICPU or echo.evidence[0] > self.evidence[0]:
            self._add_evidence(echo.evidence)
        self.take_quotes(echo)

    def _complete_cut(self, other: Candidate) -> None:
        if self.cut is None:
            self.cut = None if other.cut in self.facts else other.cut
        elif self.cut in other.facts and str(other.facts[self.cut]).startswith(str(self.facts.get(self.cut) or "")):
            self.facts[self.cut] = other.facts[self.cut]
            self.cut = self.cut if other.cut is self.cut else None

    def _add_evidence(self, places: list[Place]) -> None:
        if len(self.evidence) < MAX_EVIDENCE or places[0] < self.evidence[-1]:
            self.evidence = sorted({*self.evidence, *places})[:MAX_EVIDENCE]

    def quote(self, place: Place, text: str, rank: int = 0) -> None:
        """Keep the best few lines: those of the lowest rank, and then the first."""
        self.quotes.setdefault(shape_of(text), (rank, place, text))
        if len(self.quotes) > MAX_QUOTES:
            del self.quotes[max(self.quotes, key=self.quotes.__getitem__)]

    def take_quotes(self, other: Candidate, rank: int = 0) -> None:
        for own_rank, place, text in other.quotes.values():
            self.quote(place, text, own_rank + rank)
