"""Telling the runs of a job apart, and in each run the first failure from the tasks that only waited for it."""

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import NamedTuple

from ..tables.times import HOUR, MINUTE, is_real, real_seconds
from .incidents import Evidence, Incident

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
    runs: dict[int, list[Incident]] = {}
    for incident, number in zip(incidents, numbers, strict=True):
        runs.setdefault(number, []).append(incident)
    first_failures = {
        number: _first_failure(run) for number, run in runs.items() if any(each.only_waited for each in run)
    }
    answered = []
    for incident, number in zip(incidents, numbers, strict=True):
        if incident.only_waited and (first := first_failures[number]) is not incident:
            incident = incident._replace(follows=Evidence(first.source, first.line))
        answered.append(incident if number == incident.run else incident._replace(run=number))
    return answered


def _numbers_of_runs(incidents: list[Incident], moments: list[float | None], starts: Starts) -> list[int]:
    """A process is of a run if it was alive when that run first failed. What has no time goes to the newest run."""
    numbers: dict[int, int] = {}
    number, run_failed = 0, -inf
    last_seen: dict[object, float] = {}  # the processes of the current run
    for moment, index in sorted((moment, index) for index, moment in enumerate(moments) if moment is not None):
        incident = incidents[index]
        process = incident.host, incident.pid
        known = starts.get(process, ())
        if position := bisect(known, moment):
            started = known[position - 1]
        elif moment - last_seen.get(process, -inf) < _SAME_PID_AGAIN:
            started = run_failed
        else:
            started = moment - (_LIFE_BEFORE_GIVING_UP if incident.only_waited else _LIFE_BEFORE_FAILING)
        if started > run_failed + _CLOCKS_DIFFER:
            number, run_failed, last_seen = number + 1, moment, {}
        numbers[index], last_seen[process] = number, moment
    return [numbers.get(index, number or 1) for index in range(len(incidents))]


def _by_time(incident: Incident) -> tuple[bool, str, bool]:
    """All entries of a report have the time of its head, which is the one that came first."""
    if not is_real(incident.time):
        return True, "", False
    return False, incident.time or "", incident.report_code is None


def _moment(incident: Incident) -> float:
    return real_seconds(incident.time) or inf


def _is_after(failure: Incident, gave_up: Incident) -> bool:
    """A call often fails because another rank gave up. For a task, it is more likely that the clocks differ."""
    leeway = 0 if failure.kind == "error" else _CLOCKS_DIFFER
    return inf > _moment(failure) > _moment(gave_up) + leeway


def _first_failure(run: list[Incident]) -> Incident:
    """A task that only waited is first only if nothing failed before it gave up.

    A call that failed is no cause if its process went on for long, as after an allocation that was tried again.
    """
    earliest = min(run, key=_by_time)
    if earliest.kind != "error" and not earliest.only_waited:
        return earliest
    gave_up = min((each for each in run if each.only_waited), key=_moment, default=None)
    failures = [each for each in run if not each.only_waited and not (gave_up and _is_after(each, gave_up))]
    last_seen = {(each.host, each.pid): _moment(each) for each in run if each.time}

    def was_survived(each: Incident) -> bool:
        return each.kind == "error" and last_seen.get((each.host, each.pid), 0) > _moment(each) + _LIFE_BEFORE_FAILING

    return min(failures, key=lambda each: (was_survived(each), _by_time(each)), default=gave_up or run[0])


def group_runs(incidents: Iterable[Incident]) -> list[Run]:
    """The runs that failed, the newest first. An incident is a follower only if what it follows is here too."""
    runs: dict[int, list[Incident]] = {}
    for incident in incidents:
        if incident.kind != "fallback":
            runs.setdefault(incident.run, []).append(incident)
    return [_as_run(runs[number]) for number in sorted(runs, reverse=True)]


def _as_run(incidents: list[Incident]) -> Run:
    first = _first_failure(incidents)
    run = Run([first], [])
    for incident in sorted(incidents, key=_by_time):
        if incident is not first:
            (run.followers if incident.follows == (first.source, first.line) else run.failures).append(incident)
    return run


def seconds_between(earlier: Incident, later: Incident) -> float | None:
    """None if one of them has no time."""
    start, end = real_seconds(earlier.time), real_seconds(later.time)
    return None if start is None or end is None else end - start
