"""Telling the runs of a job apart, and in each run the first failure from the tasks that only waited for it."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import NamedTuple

from .incident import Evidence, Incident
from .times import HOUR, MINUTE, real_seconds

Starts = Mapping[tuple[str | None, int | None], Sequence[float]]
"""For each host and pid, the moments at which such a process is known to have started, in order."""

_CLOCKS_DIFFER = MINUTE  # between the machines of one job
# If we do not know when a process started, it is taken to have run for so long. HCCL waits 30 minutes by default.
_LIFE_BEFORE_FAILING, _LIFE_BEFORE_GIVING_UP = 10 * MINUTE, 2 * HOUR
_SAME_PID_AGAIN = 2 * HOUR


class Run(NamedTuple):
    """The failures of one run: those in their own right, the first one first, and those that only waited for it."""

    failures: list[Incident]
    followers: list[Incident]


def in_order(incidents: Iterable[Incident], places: Mapping[str, int]) -> list[Incident]:
    """By time if all have one, and else by their first line. `places` numbers the files in reading order."""
    by_line = sorted(incidents, key=lambda each: (places[each.source], each.line))
    return sorted(by_line, key=lambda each: each.time or "") if all(each.time for each in by_line) else by_line


def with_runs(incidents: list[Incident], starts: Starts) -> list[Incident]:
    """The same incidents, each with its run and with what it follows."""
    moments = [real_seconds(each.time) for each in incidents]
    numbers = _numbers_of_runs(incidents, moments, starts)
    first_failures = _first_failures(incidents, moments, numbers)
    answered = []
    for incident, number in zip(incidents, numbers, strict=True):
        first = first_failures[number]
        if incident.only_waited and first is not incident:
            incident = incident._replace(follows=Evidence(first.source, first.line))
        answered.append(incident if number == incident.run else incident._replace(run=number))
    return answered


def _numbers_of_runs(incidents: list[Incident], moments: list[float | None], starts: Starts) -> list[int]:
    """A process is of a run if it was alive when that run first failed. What has no time goes to the newest run."""
    numbers: dict[int, int] = {}
    number, first_failure = 0, -inf
    last_seen: dict[object, float] = {}  # the processes of the current run
    for moment, index in sorted((moment, index) for index, moment in enumerate(moments) if moment is not None):
        incident = incidents[index]
        process = incident.host, incident.pid
        known = starts.get(process, ())
        if position := bisect(known, moment):
            started = known[position - 1]
        elif moment - last_seen.get(process, -inf) < _SAME_PID_AGAIN:
            started = first_failure
        else:
            started = moment - (_LIFE_BEFORE_GIVING_UP if incident.only_waited else _LIFE_BEFORE_FAILING)
        if started > first_failure + _CLOCKS_DIFFER:
            number, first_failure, last_seen = number + 1, moment, {}
        numbers[index], last_seen[process] = number, moment
    return [numbers.get(index, number or 1) for index in range(len(incidents))]


def _first_failures(incidents: list[Incident], moments: list[float | None], numbers: list[int]) -> dict[int, Incident]:
    """A task that only waited is first only if nothing failed before it gave up."""
    ranked: dict[int, tuple[float, bool, int]] = {}
    for index, (incident, moment, number) in enumerate(zip(incidents, moments, numbers, strict=True)):
        delay = _CLOCKS_DIFFER if incident.only_waited else 0
        rank = inf if moment is None else moment + delay, incident.only_waited, index
        ranked[number] = min(rank, ranked.get(number, rank))
    return {number: incidents[index] for number, (_, _, index) in ranked.items()}


def group_runs(incidents: Iterable[Incident]) -> list[Run]:
    """The runs that failed, the newest first. An incident is a follower only if what it follows is here too."""
    failures = [each for each in incidents if each.kind != "fallback"]
    present = {(each.source, each.line) for each in failures if each.follows is None}
    runs: dict[int, Run] = {}
    for incident in failures:
        run = runs.setdefault(incident.run, Run([], []))
        (run.followers if incident.follows in present else run.failures).append(incident)
    for run in runs.values():
        followed = {each.follows for each in run.followers}
        run.failures.sort(key=lambda each: ((each.source, each.line) not in followed, real_seconds(each.time) or inf))
    return [runs[number] for number in sorted(runs, reverse=True)]


def seconds_between(earlier: Incident, later: Incident) -> float | None:
    """None if one of them has no time."""
    start, end = real_seconds(earlier.time), real_seconds(later.time)
    return None if start is None or end is None else end - start
