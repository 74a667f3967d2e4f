"""All that the files of a search have said so far, machine by machine, and the incidents that follow from it."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from .correlate.grouping import Grouper
from .correlate.joining import Joiner
from .correlate.machines import Machines
from .correlate.merging import only_waited
from .parse.events import Event, Quote, thinned
from .read.paths import Folder, Origin
from .report.advice import GivenFiles
from .report.incidents import Incident, to_incident
from .report.runs import Run, Starts, runs_of
from .tables import fields as f
from .tables.times import DAY, gap, is_before

_KEPT_OPEN = 256  # of each machine's failures, when the others are given out for good


class OtherErrors(NamedTuple):
    """The error lines that belong to no incident."""

    number: int
    first_of_each: list[Quote]  # process
    later: list[Quote]


class Job:
    def __init__(self, since: str | None) -> None:
        self.grouper = Grouper()
        self.origins: set[Origin] = set()
        self.left_out = 0  # the incidents before `since`
        self.latest_start: str | None = None  # of any process, if all are on one machine
        self._since = since
        self._joiners: dict[Folder | None, Joiner] = defaultdict(Joiner)
        self._shown: dict[Event, object] = {}
        self._other_errors = OtherErrors(0, [], [])
        self._with_device_lines: set[str] = set()
        self._seen_processes: set[object] = set()

    def __len__(self) -> int:
        """About how many events are held."""
        return len(self.grouper) + sum(len(joiner.failures) for joiner in self._joiners.values())

    @property
    def other_errors(self) -> OtherErrors | None:
        return self._other_errors if self._other_errors.number else None

    def news(self, forget: bool = False) -> list[Run]:
        """The incidents that are new, or that have learnt their op or their cause since they were given out.

        With `forget`, memory is freed: later lines can join only the newest failures, which are held back.
        """
        events = self.grouper.take()
        self._with_device_lines.update(each.place.source for each in events if each.is_of_device)
        machines = Machines(self.origins)
        self._join(events, machines)
        origins: dict[Folder | None, list[Origin]] = defaultdict(list)
        for origin in self.origins:
            origins[machines.of_file(origin)].append(origin)
        has_workers = (
            len({each.stream.worker for joiner in self._joiners.values() for each in joiner.failures} - {""}) > 1
        )
        incidents, starts = {}, _starts(self.origins, machines)
        self.latest_start = max(starts.values()) if len({host for host, _ in starts}) == 1 else None
        for machine, joiner in self._joiners.items():
            host, given = machines.name(machine), GivenFiles(origins[machine], self._with_device_lines)
            for failure in joiner.forget_older(_KEPT_OPEN) if forget else joiner.failures:
                incident = to_incident(failure, host, _worker_of(failure) if has_workers else None, given)
                if self._is_news(failure, incident):
                    incidents[incident] = failure.fields.get(f.LOGGERS_TIME)
        if forget:
            self._shown.clear()
        return runs_of(incidents, starts)

    def fallbacks(self) -> list[Incident]:
        warnings = (to_incident(each, None, None, GivenFiles()) for each in self.grouper.fallbacks.values())
        return [each for each in warnings if not is_before(each.time, self._since)]

    def _is_news(self, failure: Event, incident: Incident) -> bool:
        gist, earlier = (incident.headline, incident.cause), self._shown.get(failure)
        self._shown[failure] = gist
        if is_before(incident.time, self._since):
            self.left_out += earlier is None
            return False
        return gist != earlier

    def _join(self, events: list[Event], machines: Machines) -> None:
        shares: dict[Folder | None, list[Event]] = defaultdict(list)
        for event in events:
            shares[machines.of(event)].append(event)
        unattached = {machine: self._joiners[machine].join(share) for machine, share in shares.items()}
        last_wait = _last_of_only_waits([each for joiner in self._joiners.values() for each in joiner.failures])
        for machine, error_lines in unattached.items():
            if last_wait:
                error_lines = self._joiners[machine].open_suspects(error_lines, last_wait)
            for lines in error_lines:
                if not is_before(lines.fields.get(f.TIME), self._since):
                    self._add_other_errors(lines)

    def _add_other_errors(self, lines: Event) -> None:
        number, first_of_each, later = self._other_errors
        quotes = [each for each in lines.quotes if not each.is_explained] or lines.quotes[:1]
        if (process := (lines.stream, lines.pid)) not in self._seen_processes:
            self._seen_processes.add(process)
            first_of_each.append(quotes.pop(0))
        self._other_errors = OtherErrors(number + lines.times, first_of_each, thinned(later + quotes))


def _last_of_only_waits(failures: list[Event]) -> Event | None:
    """The latest failure, if it and all others of that day only waited."""
    last = max(failures, key=lambda each: each.moment or 0, default=None)
    if last and all(only_waited(each.fields) for each in failures if gap(each.moment, last.moment) < DAY):
        return last
    return None


def _worker_of(failure: Event) -> str | None:
    """A parent that relays its child's report puts its own name before that."""
    stream = failure.stream
    return stream.worker or None if stream.pid in (None, failure.pid) else None


def _starts(origins: set[Origin], machines: Machines) -> Starts:
    starts: dict[tuple[str | None, int | None], str] = {}
    for origin in origins:
        if origin.is_plog and origin.is_from_start and origin.opened:
            process = machines.name(machines.of_file(origin)), origin.pid
            starts[process] = min(origin.opened, starts.get(process, origin.opened))
    return starts
