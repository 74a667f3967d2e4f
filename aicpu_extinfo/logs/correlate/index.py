"""Finding the failures that a candidate may belong to, in time that does not grow with their number."""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Iterable

from ..parse.tally import Place
from ..tables import fields as f
from .candidates import Candidate

NEAREST = 16  # candidates that are looked at on each side
ANY_PROCESS = "any process"


def first_line(candidate: Candidate) -> Place:
    return candidate.evidence[0]


def _moment(candidate: Candidate) -> float:
    return candidate.moment or 0


def nearest(candidate: Candidate, candidates: list[Candidate]) -> Candidate | None:
    if len(candidates) > 1:
        return min(candidates, key=lambda each: each.distance(candidate))
    return candidates[0] if candidates else None


def processes_for(candidate: Candidate) -> tuple[object, ...]:
    """A candidate may belong to a failure of its own process, or to one whose process is not known."""
    return (candidate.facts[f.PID], None) if f.PID in candidate.facts else (ANY_PROCESS,)


class ByKey:
    """Failures, by their process and something that names them."""

    def __init__(self) -> None:
        self._failures: dict[object, list[Candidate]] = {}

    def add(self, failure: Candidate, key: object) -> None:
        for process in (failure.pid, ANY_PROCESS):
            self._failures.setdefault((process, key), []).append(failure)

    def find(self, candidate: Candidate, key: object) -> list[Candidate]:
        """The latest few."""
        lists = (self._failures.get((process, key), ()) for process in processes_for(candidate))
        return [failure for each in lists for failure in each[-2 * NEAREST :]]


class Timelines:
    """Failures, by their process, in order of line and of time."""

    def __init__(self, failures: Iterable[Candidate]) -> None:
        self._by_line: dict[object, list[Candidate]] = {}
        self._by_time: dict[object, list[Candidate]] = {}
        for failure in sorted(failures, key=first_line):
            self._by_line.setdefault(failure.pid, []).append(failure)
            self._by_line.setdefault(ANY_PROCESS, []).append(failure)
        for process, in_order in self._by_line.items():
            self._by_time[process] = sorted((each for each in in_order if each.moment is not None), key=_moment)

    def add(self, failure: Candidate) -> None:
        for process in (failure.pid, ANY_PROCESS):
            insort(self._by_line.setdefault(process, []), failure, key=first_line)
            if failure.moment is not None:
                insort(self._by_time.setdefault(process, []), failure, key=_moment)

    def around(self, candidate: Candidate) -> list[Candidate]:
        """Those of the candidate's own process, if it has any."""
        process = next((each for each in processes_for(candidate) if each in self._by_line), None)
        by_line, by_time = self._by_line.get(process, []), self._by_time.get(process, [])
        if len(by_line) <= NEAREST:
            return by_line
        reach = 4 * NEAREST if process is ANY_PROCESS else 2  # many workers' lines may be mixed
        at = bisect(by_line, first_line(candidate), key=first_line)
        near = by_line[max(0, at - reach) : at + reach]
        if candidate.moment is not None:
            at = bisect(by_time, candidate.moment, key=_moment)
            near += by_time[max(0, at - 2) : at + 2]
        return list(dict.fromkeys(near))
