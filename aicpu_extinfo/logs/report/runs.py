"""Putting incidents in the order in which to read them: the newest run first, and in each run its first failure.

No log says to which run a process belongs, and clocks differ between machines. So all of this is a guess. It decides
the order, and never whether an incident is shown.
"""

from collections.abc import Iterable, Mapping
from itertools import groupby
from math import inf
from typing import NamedTuple

from ..read.entries import Evidence
from ..tables.engines import HCCL
from ..tables.times import DAY, HOUR, MINUTE, real_seconds, seconds
from .incidents import Incident

Starts = Mapping[tuple[str | None, int | None], str]
"""For each host and pid, the time in the name of its first file in `run/plog`. Later files are rotated ones."""

_QUICKEST_RERUN = 10  # in seconds
_ONE_RUN = 10 * MINUTE  # the failures of one run follow each other within this time
_LONGEST_WAIT = 2 * HOUR  # unless a rank waited first. HCCL waits for 30 minutes by default.


class Run(NamedTuple):
    """The incidents of one run of a job."""

    failures: list[Incident]  # the first one first
    followers: list[Incident]  # they only waited, probably for the first failure
    other_clock: str | None  # a host whose clock seems to differ from that of the first failure


class _Timed(NamedTuple):
    moment: float  # as logged, or else that of a neighbour in its file, or else infinity
    started: float | None
    incident: Incident


def by_time(runs: Iterable[Run]) -> list[Incident]:
    """By time if all have one, and else by their first line."""
    by_line = sorted((each for run in runs for each in run.failures + run.followers), key=lambda each: each.evidence[0])
    return sorted(by_line, key=lambda each: each.time or "") if all(each.time for each in by_line) else by_line


def runs_of(incidents: list[Incident], starts: Starts) -> list[Run]:
    """The newest first."""
    runs: list[list[_Timed]] = []
    for each in _in_time_order(incidents, starts):
        if not runs or _begins_a_run(each, runs[-1]):
            runs.append([])
        runs[-1].append(each)
    return [_as_run(members, number) for number, members in enumerate(runs, 1)][::-1]


def _in_time_order(incidents: list[Incident], starts: Starts) -> list[_Timed]:
    timed = []
    for _, of_file in groupby(sorted(incidents, key=lambda each: each.evidence[0]), lambda each: each.source):
        pairs = [(real_seconds(each.time), each) for each in of_file]
        moment = next((logged for logged, _ in pairs if logged), inf)
        for logged, each in pairs:
            moment = logged or moment
            timed.append(_Timed(moment, seconds(starts.get((each.host, each.pid))), each))
    return sorted(timed, key=lambda each: each.moment)


def _begins_a_run(new: _Timed, run: list[_Timed]) -> bool:
    if new.moment == inf:
        return False
    # Only the clock of its own machine can show that a process came later.
    on_same_host = [each for each in (run[0], run[-1]) if each.incident.host == new.incident.host]
    if any(_came_after(new, each) for each in on_same_host):
        return True
    return new.moment - run[-1].moment > _longest_pause(new, run, bool(on_same_host))


def _longest_pause(new: _Timed, run: list[_Timed], is_on_same_host: bool) -> float:
    """How long after the last failure of a run another may still belong to it."""
    incident = new.incident
    # A wait may have any length, and its machine may be in another time zone.
    if incident.only_waited or (not is_on_same_host and run[0].incident.only_waited):
        return DAY
    is_same_process = incident.pid is not None and incident.pid == run[-1].incident.pid
    was_alive = is_same_process or (new.started or inf) < run[0].moment
    return _LONGEST_WAIT if was_alive or incident.engine == HCCL.name else _ONE_RUN


def _came_after(new: _Timed, earlier: _Timed) -> bool:
    """Whether a process began after a failure. If no file says when it began: whether it took over the device."""
    if new.started is not None:
        return new.started > earlier.moment + (MINUTE if new.incident.only_waited else 0)
    one, other = new.incident, earlier.incident
    is_same_device = one.device_id is not None and (one.device_id, one.worker) == (other.device_id, other.worker)
    return is_same_device and len({one.pid, other.pid} - {None}) > 1 and new.moment > earlier.moment + _QUICKEST_RERUN


def _first_failure(members: list[_Timed]) -> _Timed:
    gave_up = next((each.moment for each in members if each.incident.only_waited), inf)
    last_seen = {(each.incident.host, each.incident.pid): each.moment for each in members if each.moment < inf}

    def how_unlikely_first(each: _Timed) -> tuple[bool, bool, bool, float, bool]:
        """A failed call is not first if it came after a rank gave up waiting, which often makes calls fail. Nor is it
        if its process lived on for long: PyTorch, for one, tries an allocation again after an error.
        """
        incident = each.incident
        is_call = incident.kind == "error"
        was_survived = last_seen.get((incident.host, incident.pid), 0) > each.moment + _ONE_RUN
        came_late = is_call and gave_up < each.moment < inf
        # All entries of a report have the same time. Among them the head, which has the report's code, came first.
        return came_late, incident.only_waited, is_call and was_survived, each.moment, incident.report_code is None

    return min(members, key=how_unlikely_first)


def _as_run(members: list[_Timed], number: int) -> Run:
    first = _first_failure(members)
    failures = [first]
    waiters: list[_Timed] = []
    for each in members:
        if each is not first:
            (waiters if each.incident.only_waited else failures).append(each)
    follows = Evidence(first.incident.source, first.incident.line)
    return Run(
        [each.incident._replace(run=number) for each in failures],
        [each.incident._replace(run=number, follows=follows) for each in waiters],
        next((each.incident.host for each in waiters if _has_other_clock(each, first)), None),
    )


def _has_other_clock(waiter: _Timed, first: _Timed) -> bool:
    """On one clock, a rank begins before the failure that it waits for, and gives up not long after."""
    if waiter.incident.host == first.incident.host or inf in (waiter.moment, first.moment):
        return False
    began_later = (waiter.started or 0) > first.moment + MINUTE
    return began_later or not -MINUTE < waiter.moment - first.moment < _LONGEST_WAIT


def seconds_between(earlier: Incident, later: Incident) -> float | None:
    """None if one of them has no time."""
    start, end = real_seconds(earlier.time), real_seconds(later.time)
    return None if start is None or end is None else end - start
