"""All that CANN has said in the files of a search so far, machine by machine, and the incidents that follow from it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from .correlate.grouping import Grouper
from .correlate.joining import Joiner
from .correlate.machines import Machines
from .correlate.merging import only_waited
from .parse.events import Event
from .quotes.tally import Tally
from .read.paths import Folder, Origin
from .report.advice import GivenFiles
from .report.incidents import Incident, to_incident
from .report.runs import Run, Starts, runs_of
from .tables import fields as f
from .tables.times import DAY, gap, is_before

MAX_OPEN_EVENTS = 25_000  # then the incidents are given out, and later lines no longer join them
_KEPT_OPEN = 256  # of each machine's failures, when the others are given out for good


class Job:
    def __init__(self, since: str | None) -> None:
        self.since = since
        self.grouper = Grouper()
        self.origins: set[Origin] = set()
        self.left_out = 0  # the incidents before `since`
        self.latest_start: str | None = None  # of any process, if all are on one machine
        self._joiners: dict[Folder | None, Joiner] = defaultdict(Joiner)
        self._open_failures = 0
        self._shown: dict[Event, object] = {}
        self._held: dict[Event, tuple[Tally, Tally]] = {}
        self._with_device_lines: set[str] = set()

    @property
    def is_full(self) -> bool:
        return len(self.grouper) + self._open_failures >= MAX_OPEN_EVENTS

    def hold(self, group: Event, quoted: Tally) -> Tally:
        """Where to count a group of CANN's error lines. If no failure takes the group, its lines go to `quoted`."""
        if group not in self._held:
            self._held[group] = Tally(), quoted
        return self._held[group][0]

    def take_runs(self, forget: bool = False) -> list[Run]:
        """The incidents that are new, or that have learnt their op or their cause since they were given out.

        With `forget`, memory is freed: later lines can join only the newest failures, which are held back.
        """
        events = self.grouper.take()
        self._with_device_lines.update(each.place.source for each in events if each.is_of_device)
        machines = Machines(self.origins)
        self._quote(self._join(events, machines))
        incidents = list(self._new_incidents(machines, forget))
        if forget:
            self._shown.clear()
        self._open_failures = 0 if forget else len(self._failures())
        starts = _starts(self.origins, machines)
        self.latest_start = max(starts.values()) if len({host for host, _ in starts}) == 1 else None
        return runs_of(incidents, starts)

    def fallbacks(self) -> list[Incident]:
        warnings = (to_incident(each, None, None, GivenFiles()) for each in self.grouper.fallbacks.values())
        return [each for each in warnings if not is_before(each.time, self.since)]

    def _failures(self) -> list[Event]:
        return [failure for joiner in self._joiners.values() for failure in joiner.failures]

    def _join(self, events: list[Event], machines: Machines) -> list[Event]:
        """Gives the groups of error lines that belong to no failure."""
        shares: dict[Folder | None, list[Event]] = defaultdict(list)
        for event in events:
            shares[machines.of(event)].append(event)
        unattached = {machine: self._joiners[machine].join(share) for machine, share in shares.items()}
        if last_wait := _last_of_only_waits(self._failures()):
            for machine, groups in unattached.items():
                unattached[machine] = self._joiners[machine].open_suspects(groups, last_wait)
        return [group for groups in unattached.values() for group in groups]

    def _quote(self, groups: list[Event]) -> None:
        for group in groups:
            if group in self._held and not is_before(group.fields.get(f.TIME), self.since):
                lines, quoted = self._held[group]
                quoted.take_in(lines)
        self._held.clear()

    def _new_incidents(self, machines: Machines, forget: bool) -> Iterator[Incident]:
        origins: dict[Folder | None, list[Origin]] = defaultdict(list)
        for origin in self.origins:
            origins[machines.of_file(origin)].append(origin)
        has_workers = len({failure.stream.worker for failure in self._failures()} - {""}) > 1
        for machine, joiner in self._joiners.items():
            host, given = machines.name(machine), GivenFiles(origins[machine], self._with_device_lines)
            for failure in joiner.forget_older(_KEPT_OPEN) if forget else joiner.failures:
                incident = to_incident(failure, host, _worker_of(failure) if has_workers else None, given)
                if self._is_news(failure, incident):
                    yield incident

    def _is_news(self, failure: Event, incident: Incident) -> bool:
        gist, earlier = (incident.headline, incident.cause), self._shown.get(failure)
        self._shown[failure] = gist
        if is_before(incident.time, self.since):
            self.left_out += earlier is None
            return False
        return gist != earlier


def _last_of_only_waits(failures: list[Event]) -> Event | None:
    """The latest failure, if it and all others within a day of it only waited."""
    last = max(failures, key=lambda each: each.moment or 0, default=None)
    if last and all(only_waited(each.fields) for each in failures if gap(each.moment, last.moment) < DAY):
        return last
    return None


def _worker_of(failure: Event) -> str | None:
    """None if the prefix has another pid than the report. Then it is the prefix of a parent that relays it."""
    stream = failure.stream
    return stream.worker or None if stream.pid in (None, failure.pid) else None


def _starts(origins: set[Origin], machines: Machines) -> Starts:
    starts: dict[tuple[str | None, int | None], str] = {}
    for origin in origins:
        if origin.is_plog and origin.is_from_start and origin.opened:
            process = machines.name(machines.of_file(origin)), origin.pid
            starts[process] = min(origin.opened, starts.get(process, origin.opened))
    return starts
