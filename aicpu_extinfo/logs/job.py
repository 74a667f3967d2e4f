"""All that the files of a search have said so far, machine by machine, and the incidents that follow from it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from .correlate.candidates import Candidate
from .correlate.grouping import Gathered, Gatherer, count_as_strays
from .correlate.joining import Joiner
from .parse.tally import Tally
from .read.paths import Folder, Machines, Origin
from .report.fetching import Given
from .report.incidents import Incident, to_incident
from .report.runs import Starts, in_order, with_runs

_KEPT_OPEN = 256  # of each machine's failures, when the others are given out for good


class Job:
    def __init__(self, strays: Tally) -> None:
        self.gatherer = Gatherer(strays)
        self.origins: set[Origin] = set()
        self.places: dict[str, int] = {}  # the files, numbered in reading order
        self._on_stray = partial(count_as_strays, strays=strays)
        self._joiners: dict[Folder | None, Joiner] = {}
        self._shown: dict[Candidate, object] = {}

    def __len__(self) -> int:
        """About how many candidates are held."""
        return len(self.gatherer) + sum(len(joiner.failures) for joiner in self._joiners.values())

    def news(self, forget: bool = False) -> list[Incident]:
        """The incidents that are new, or that have learnt their op or their cause since they were given out.

        With `forget`, memory is freed: later lines can join only the newest failures, which are held back.
        """
        machines = Machines(self.origins)
        self._join(machines)
        origins: dict[Folder | None, list[Origin]] = {}
        for origin in self.origins:
            origins.setdefault(machines.of(origin, origin.pid), []).append(origin)
        incidents, old = [], set()
        for machine, joiner in self._joiners.items():
            host, given = machines.name(machine), Given(origins.get(machine, ()))
            for candidate in joiner.forget_older(_KEPT_OPEN) if forget else joiner.failures:
                incident = to_incident(candidate, host, given)
                incidents.append(incident)
                gist = incident.kind, incident.op, incident.cause
                if self._shown.get(candidate) == gist:
                    old.add(incident.evidence)
                self._shown[candidate] = gist
        if forget:
            self._shown.clear()
        answered = with_runs(in_order(incidents, self.places), _starts(origins, machines))
        return [each for each in answered if each.evidence not in old] if old else answered

    def latest_start(self) -> float | None:
        """Of any process."""
        return max((each.opened or 0 for each in self.origins if each.is_plog and each.is_from_start), default=None)

    def take_fallbacks(self) -> list[Incident]:
        fallbacks = [to_incident(candidate, None, Given(())) for candidate in self.gatherer.fallbacks.values()]
        self.gatherer.fallbacks.clear()
        return fallbacks

    def _join(self, machines: Machines) -> None:
        gathered = self.gatherer.take()
        shares = _shared_out(gathered, lambda candidate: machines.of(candidate.stream.origin, candidate.pid))
        unknown = shares.pop(None, None)
        self._join_shares(shares)
        if unknown:  # a launcher logs for all machines. A process of it is on the one machine that knows its task.
            homes = {
                (candidate.stream, candidate.pid): self._machine_that_knows(candidate) for candidate in unknown.with_ids
            }
            self._join_shares(_shared_out(unknown, lambda candidate: homes.get((candidate.stream, candidate.pid))))

    def _join_shares(self, shares: dict[Folder | None, Gathered]) -> None:
        for machine, share in shares.items():
            self._joiners.setdefault(machine, Joiner(self._on_stray)).join(share)

    def _machine_that_knows(self, candidate: Candidate) -> Folder | None:
        knowing = [machine for machine, joiner in self._joiners.items() if joiner.knows(candidate)]
        return knowing[0] if len(knowing) == 1 else None


def _shared_out(gathered: Gathered, machine_of: Callable[[Candidate], Folder | None]) -> dict[Folder | None, Gathered]:
    shares: dict[Folder | None, Gathered] = defaultdict(lambda: Gathered([], [], [], [], []))
    for kind, candidates in enumerate(gathered):
        for candidate in candidates:
            shares[machine_of(candidate)][kind].append(candidate)
    return shares


def _starts(origins: dict[Folder | None, list[Origin]], machines: Machines) -> Starts:
    starts: dict[tuple[str | None, int | None], list[float]] = {}
    for machine, its_origins in origins.items():
        for origin in its_origins:
            if origin.is_plog and origin.is_from_start and origin.opened is not None:
                starts.setdefault((machines.name(machine), origin.pid), []).append(origin.opened)
    return {process: sorted(moments) for process, moments in starts.items()}
