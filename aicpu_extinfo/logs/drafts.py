"""An incident in the making. It starts as one clue, and grows by absorbing others."""

from __future__ import annotations

from datetime import date
from functools import lru_cache
from math import inf

from .messages import Message

MAX_EVIDENCE = 20
_MAX_THREADS = 8

Place = tuple[int, int, str]  # the number of the file in reading order, the line, and the file's name

# Two drafts that differ in one of these are about different failures. Task ids wrap, so the ids alone are not enough.
_IDENTITY = frozenset(
    "pid device stream task flip serial op info_op kernel errcode status dpid device_op tf_op result cause".split()  # noqa: SIM905
)


@lru_cache(maxsize=64)
def _day(text: str) -> int:
    try:
        return date.fromisoformat(text).toordinal()
    except ValueError:
        return 0


def seconds(time: str | None) -> float | None:
    """A logged time, such as 2025-01-31-08:15:02.123.456, as a number that can be subtracted."""
    if time is None:
        return None
    minutes = (_day(time[:10]) * 24 + int(time[11:13])) * 60 + int(time[14:16])
    return minutes * 60 + float(time[17:23] + time[23:].lstrip("."))


class Draft:
    __slots__ = ("cut", "evidence", "facts", "is_proof", "moment", "report", "role", "speaker", "threads", "times")

    def __init__(
        self, message: Message, facts: dict[str, str], place: Place, speaker: tuple[str, str], thread: object
    ) -> None:
        self.role, self.facts, self.cut = message.wording.role, facts, message.cut
        self.evidence = [place]
        self.speaker = speaker  # the file and the wrapper
        self.threads: tuple[object, ...] = (thread,)
        self.report: int | None = None  # which of its speaker's error reports it is in
        self.moment = seconds(facts.get("time"))  # on the host's clock. The device's clock is never compared with it.
        self.times = int(message.wording.is_counted)
        self.is_proof = self.role in ("task", "code", "closing", "kernel", "parser")

    def set_time(self, time: str) -> None:
        self.facts["time"], self.moment = time, seconds(time)

    def fits(self, other: Draft) -> bool:
        """Whether nothing shows that the two are about different failures. What one of them lacks does not count."""
        ours, theirs = self.facts, other.facts
        for name, value in theirs.items():
            if ours.get(name, value) != value and name in _IDENTITY and not self._agrees_up_to_cut(other, name):
                return False
        if "pid" in ours and "pid" in theirs:
            return True
        (our_file, our_wrapper), (their_file, their_wrapper) = self.speaker, other.speaker
        return our_file != their_file or our_wrapper == their_wrapper or not (our_wrapper and their_wrapper)

    def _agrees_up_to_cut(self, other: Draft, name: str) -> bool:
        ours, theirs = self.facts[name], other.facts[name]
        return (other.cut == name and ours.startswith(theirs)) or (self.cut == name and theirs.startswith(ours))

    def distance(self, other: Draft) -> tuple[bool, float, bool, int]:
        """How near another draft is: first in the same thread or report, then in time, then in the file."""
        is_same_speaker = self.speaker == other.speaker
        is_same_report = is_same_speaker and self.report is not None and self.report == other.report
        is_same_thread = any(thread in self.threads for thread in other.threads if thread)
        apart = inf if self.moment is None or other.moment is None else abs(self.moment - other.moment)
        (their_file, their_line, _) = other.evidence[0]
        lines = min((abs(line - their_line) for file, line, _ in self.evidence if file == their_file), default=0)
        return not (is_same_report or (is_same_thread and apart < 1)), apart, not is_same_speaker, lines

    def absorb(self, other: Draft) -> None:
        """Take in what `other` knows. Where both know a fact, ours stays."""
        if self.cut and other.facts.get(self.cut, "").startswith(self.facts.get(self.cut, "\0")):
            self.facts[self.cut], self.cut = other.facts[self.cut], other.cut if other.cut == self.cut else None
        elif self.cut is None and other.cut not in self.facts:
            self.cut = other.cut
        self.facts = other.facts | self.facts
        if other.moment is not None and (self.moment is None or other.moment < self.moment):
            self.facts["time"], self.moment = other.facts["time"], other.moment
        if len(self.evidence) < MAX_EVIDENCE or other.evidence[0] < self.evidence[-1]:
            self.evidence = sorted({*self.evidence, *other.evidence})[:MAX_EVIDENCE]
        if other.threads != self.threads and len(self.threads) < _MAX_THREADS:
            self.threads = tuple({*self.threads, *other.threads})
        self.times += other.times
        self.is_proof |= other.is_proof
