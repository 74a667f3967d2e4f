"""Finding the failures that an event may belong to, in time that does not grow with their number."""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Iterable
from operator import attrgetter

from ..parse.events import Event

# How many failures before and after an event are looked at. Behind a launcher, those of many workers are mixed.
_FEW, _MANY = 3, 64
_ANY_PROCESS = "any process"
_PLACE, _MOMENT = attrgetter("place"), attrgetter("moment")


def _processes_for(event: Event) -> tuple[object, ...]:
    """An event may belong to a failure of its own process, or to one whose process is not known."""
    return (_ANY_PROCESS,) if event.pid is None else (event.pid, None)


class ByKey:
    """Failures, by their process and something that names them."""

    def __init__(self) -> None:
        self._failures: dict[object, list[Event]] = {}

    def add(self, failure: Event, key: object) -> None:
        for process in (failure.pid, _ANY_PROCESS):
            self._failures.setdefault((process, key), []).append(failure)

    def find(self, event: Event, key: object) -> list[Event]:
        """The latest few."""
        lists = (self._failures.get((process, key), ()) for process in _processes_for(event))
        return [failure for each in lists for failure in each[-_MANY:]]


class Timelines:
    """Failures, by their process, in order of line and of time."""

    def __init__(self, failures: Iterable[Event]) -> None:
        self._by_line: dict[object, list[Event]] = {}
        self._by_time: dict[object, list[Event]] = {}
        for failure in failures:
            self.add(failure)

    def add(self, failure: Event) -> None:
        for process in (failure.pid, _ANY_PROCESS):
            insort(self._by_line.setdefault(process, []), failure, key=_PLACE)
            if failure.moment is not None:
                insort(self._by_time.setdefault(process, []), failure, key=_MOMENT)

    def around(self, event: Event) -> list[Event]:
        near: list[Event] = []
        for process in _processes_for(event):
            by_line, by_time = self._by_line.get(process, []), self._by_time.get(process, [])
            reach = _MANY if event.stream.worker or len(by_line) <= _MANY else _FEW
            at = bisect(by_line, event.place, key=_PLACE)
            near += by_line[max(0, at - reach) : at + reach]
            if event.moment is not None:
                at = bisect(by_time, event.moment, key=_MOMENT)
                near += by_time[max(0, at - _FEW) : at + _FEW]
        return list(dict.fromkeys(near))
