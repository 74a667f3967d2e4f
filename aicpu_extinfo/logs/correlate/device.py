"""Joining the lines of a device log. One thread runs a kernel and then logs that it failed."""

from __future__ import annotations

from collections.abc import Callable

from ..parse.events import Event
from ..tables import fields as f
from ..tables.patterns import Role
from ..tables.times import gap, seconds
from .candidates import Candidate

_ONE_RUN = 1.0  # in seconds. The lines about one task follow each other faster.
_LOOK_BACK = 10.0  # a kernel may say why, and then take a while to return
_MAX_RUN = 64  # a kernel may log once for each element. The first lines are the ones that matter.
_MAX_THREADS = 4096


class DeviceRuns:
    """Takes device events in order. Gives a candidate for each failure, and the lines that no failure claims."""

    def __init__(self, on_failure: Callable[[Candidate], None], on_unclaimed: Callable[[Event], None]) -> None:
        self._on_failure, self._on_unclaimed = on_failure, on_unclaimed
        self._runs: dict[tuple[object, str | None], list[Event]] = {}  # by process and thread

    def add(self, event: Event) -> None:
        if event.role is Role.CLOSING and f.TIMED_OUT in event.facts and f.RESULT not in event.facts:
            self._end([event])  # from the monitor's thread, which ran no kernel
            return
        process = event.stream, event.facts.get(f.SCHEDULER_PID)
        run = self._runs.pop((process, event.thread), [])
        if run and _starts_anew(run, event):
            self._end(run)
            run = []
        if len(run) < _MAX_RUN or event.role in (Role.CLOSING, Role.KERNEL):
            run.append(event)
        if event.role is Role.CLOSING:
            self._end(self._from_helpers(process, run) + run)
            return
        self._runs[process, event.thread] = run
        if len(self._runs) > _MAX_THREADS:
            self._end(self._runs.pop(next(iter(self._runs))))

    def _from_helpers(self, process: object, run: list[Event]) -> list[Event]:
        """A kernel that spreads its work says why in another thread, which logs no closing line of its own."""
        if any(f.CAUSE in event.facts for event in run):
            return []
        for key, other in reversed(self._runs.items()):
            if key[0] != process or _apart(other[-1], run[-1]) > _ONE_RUN:
                break
            if all(event.role is Role.WORDS for event in other):
                return self._runs.pop(key)
        return []

    def flush(self) -> None:
        """End the runs that have no closing line. Only some of them prove a failure."""
        runs, self._runs = self._runs, {}
        for run in runs.values():
            self._end(run)

    def _end(self, run: list[Event]) -> None:
        """The first line is the cause, since later ones only say that a caller failed. TensorFlow states its own."""
        proofs = {event.role for event in run if event.engine}
        if not proofs:
            for event in run:
                self._on_unclaimed(event)
            return
        started = run[0].facts.get(f.DEVICE_TIME)
        failure, *others = map(Candidate, sorted(run, key=lambda event: f.TF_OP not in event.facts))
        for other in others:
            failure.merge(other)
        failure.role, failure.times = Role.PARSER if proofs == {Role.PARSER} else Role.CLOSING, 0
        if started:
            failure.facts[f.DEVICE_TIME] = started
        self._on_failure(failure)


def _apart(one: Event, other: Event) -> float:
    return gap(seconds(one.facts.get(f.DEVICE_TIME)), seconds(other.facts.get(f.DEVICE_TIME)))


def _starts_anew(run: list[Event], event: Event) -> bool:
    """Whether the lines so far are about another task."""
    if event.role is Role.KERNEL and any(each.role is Role.KERNEL for each in run):
        return True
    return _apart(run[-1], event) > (_ONE_RUN if f.CAUSE in event.facts else _LOOK_BACK)
