"""Joining one machine's candidates into failures: one task of one process on one device, with every line about it.

Files come in any order, and a line often lacks some of the ids. So the candidates that know most are placed first.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import filterfalse, islice

from ..parse.events import IN_REFUSAL
from ..report.advice import is_collective
from ..tables import fields as f
from ..tables.engines import AICPU, HCCL
from ..tables.patterns import Role
from ..tables.times import HOUR, MINUTE, gap
from .candidates import Candidate
from .grouping import Gathered
from .index import ANY_PROCESS, NEAREST, ByKey, Timelines, first_line, nearest, processes_for
from .partners import host_partner, place_spell

_AFTERMATH = MINUTE  # a failure makes other tasks and calls of its process fail within this time


def _ids(candidate: Candidate) -> tuple[int | None, int | None]:
    return candidate.facts.get(f.STREAM), candidate.facts.get(f.TASK)


class Joiner:
    def __init__(self, on_stray: Callable[[Candidate], None]) -> None:
        self.failures: list[Candidate] = []
        self._on_stray = on_stray
        self._index = ByKey()
        self._codes_only: list[Candidate] = []

    def join(self, gathered: Gathered) -> None:
        """It may be called again with later candidates."""
        unplaced = [
            each for each in sorted(gathered.with_ids, key=_how_little_it_knows) if not self._place_by_ids(each)
        ]
        for candidate in gathered.refusals:
            self._place_refusal(candidate)
        self._place_from_devices(gathered.from_devices)
        without_ids = sorted([*gathered.without_ids, *unplaced], key=first_line)
        self._place_proofs([each for each in without_ids if each.engine and not each.is_generic])
        self._fold_aftermath()
        self._place_the_rest([each for each in without_ids if not each.engine or each.is_generic], gathered.spells)

    def knows(self, candidate: Candidate) -> bool:
        """Whether one of the failures is this candidate's task."""
        return any(each.fits(candidate) for each in self._index.find(candidate, _ids(candidate)))

    def forget_older(self, kept: int) -> list[Candidate]:
        """Keep only the newest failures, whose lines may not all have come yet. Gives the others."""
        self.failures.sort(key=first_line)
        older, newest = self.failures[:-kept], self.failures[-kept:]
        self.failures, self._index, self._codes_only = [], ByKey(), []
        for failure in newest:
            self._open(failure, _ids(failure))
        return older

    def _open(self, candidate: Candidate, key: object) -> None:
        self.failures.append(candidate)
        self._index.add(candidate, key)
        self._index_serial_number(candidate, candidate)

    def _index_serial_number(self, failure: Candidate, candidate: Candidate) -> None:
        if f.TASK_SN in candidate.facts:
            self._index.add(failure, candidate.facts[f.TASK_SN])

    def _with_same_ids(self, candidate: Candidate) -> list[Candidate]:
        if f.WIDE_TASK in candidate.facts:  # on Ascend 950 it is the serial number, and its low bits mean nothing
            same_number = self._index.find(candidate, candidate.facts[f.WIDE_TASK])
            if fitting := [each for each in same_number if each.fits(candidate, ignoring=(f.TASK, f.FLIP))]:
                candidate.facts.pop(f.FLIP, None)
                return fitting
        return [each for each in self._index.find(candidate, _ids(candidate)) if each.fits(candidate)]

    def _place_by_ids(self, candidate: Candidate) -> bool:
        if failure := nearest(candidate, self._with_same_ids(candidate)):
            self._index_serial_number(failure, candidate)
            failure.merge(candidate)
        elif candidate.engine:
            self._open(candidate, _ids(candidate))
        return bool(failure or candidate.engine)

    def _place_refusal(self, candidate: Candidate) -> None:
        key = candidate.facts.get(f.OP), candidate.facts[f.MEANING]
        if refusal := nearest(candidate, [each for each in self._index.find(candidate, key) if each.fits(candidate)]):
            refusal.merge(candidate)
        else:
            self._open(candidate, key)

    def _place_from_devices(self, candidates: list[Candidate]) -> None:
        unexplained: dict[object, dict[Candidate, None]] = {}  # by pid: the failures that have no device lines yet
        for each in self.failures if candidates else ():
            if each.role is Role.HOST and f.SCHEDULER_PID not in each.facts:
                for process in (each.pid, ANY_PROCESS):
                    unexplained.setdefault(process, {})[each] = None
        for candidate in sorted(candidates, key=lambda each: f.TASK not in each.facts):
            if failure := self._host_side_of(candidate, unexplained):
                for process in (failure.pid, ANY_PROCESS):
                    unexplained.get(process, {}).pop(failure, None)
                failure.merge(candidate)
            else:
                self._open(candidate, _ids(candidate))

    def _host_side_of(self, candidate: Candidate, unexplained: dict[object, dict[Candidate, None]]) -> Candidate | None:
        has_ids = f.TASK in candidate.facts or f.WIDE_TASK in candidate.facts
        if has_ids and (same_ids := self._with_same_ids(candidate)):
            return host_partner(candidate, same_ids, has_same_ids=True)
        waiting = (each for pid in processes_for(candidate) for each in islice(unexplained.get(pid, ()), 4 * NEAREST))
        return host_partner(candidate, [each for each in waiting if each.fits(candidate)], has_same_ids=False)

    def _place_proofs(self, candidates: list[Candidate]) -> None:
        """These name their engine, but no task."""
        timelines = Timelines(each for each in self.failures if candidates and not _is_refusal(each))
        for candidate in sorted(candidates, key=_is_bare_code):
            if failure := _failure_for_proof(candidate, timelines.around(candidate)):
                failure.merge(candidate)
            elif _is_bare_code(candidate):
                self._place_bare_code(candidate)
            else:
                self.failures.append(candidate)
                timelines.add(candidate)

    def _place_bare_code(self, candidate: Candidate) -> None:
        """The processes that logged only AICPU's code make one failure in all."""
        failure = next((each for each in self._codes_only if gap(each.moment, candidate.moment) < HOUR), None)
        if failure is None:
            self._codes_only = [candidate, *self._codes_only[:NEAREST]]
            self.failures.append(candidate)
            return
        pids = {failure.facts.first(f.PID, f.ONE_OF_PIDS), candidate.pid} - {None}
        is_of_several = len(pids) > 1 or f.ONE_OF_PIDS in failure.facts
        failure.merge(candidate)
        if is_of_several:
            failure.facts[f.ONE_OF_PIDS] = min(pid for pid in pids if pid is not None)
            failure.facts.pop(f.PID, None)

    def _fold_aftermath(self) -> None:
        """When a task fails, its process's other tasks fail or time out too. They are no failures of their own."""
        suspects = list(filter(_may_be_aftermath, self.failures))
        if not suspects:
            return
        self.failures = list(filterfalse(_may_be_aftermath, self.failures))
        timelines = Timelines(self.failures)
        for candidate in sorted(
            suspects, key=lambda each: (each.is_generic, f.ONLY_WAITED in each.facts, first_line(each))
        ):
            self._place_suspect(candidate, timelines)

    def _place_the_rest(self, candidates: list[Candidate], spells: list[Candidate]) -> None:
        """Vague lines make a failure only where nothing better explains them. Other lines never make one."""
        timelines = Timelines(self.failures if candidates or spells else ())
        for candidate in sorted(candidates, key=lambda each: not each.engine):
            if candidate.engine:
                self._place_suspect(candidate, timelines)
            else:
                _place_detail(candidate, timelines.around(candidate))
        for spell in spells:
            if not place_spell(spell, timelines.around(spell)):
                self._on_stray(spell)

    def _place_suspect(self, candidate: Candidate, timelines: Timelines) -> None:
        failure = nearest(candidate, [each for each in timelines.around(candidate) if _came_of(candidate, each)])
        if failure is None:
            self.failures.append(candidate)
            timelines.add(candidate)
        elif failure.is_generic and f.TASK not in candidate.facts:
            failure.merge(candidate)
        else:
            failure.attach_secondary(candidate)
            if f.ONLY_WAITED in candidate.facts and failure.engine is AICPU and is_collective(failure.facts):
                failure.facts[f.ONLY_WAITED] = True


def _place_detail(candidate: Candidate, near: list[Candidate]) -> None:
    if candidate.role is Role.HOST:
        if failure := nearest(candidate, [each for each in near if each.fits(candidate)]):
            failure.merge(candidate)
    elif failure := nearest(candidate, [each for each in near if each.may_share_process_with(candidate)]):
        failure.attach_secondary(candidate)


def _how_little_it_knows(candidate: Candidate) -> tuple[bool, bool, bool, bool]:
    return (
        not candidate.engine,
        f.WIDE_TASK in candidate.facts,
        f.DEVICE not in candidate.facts,
        f.PID not in candidate.facts,
    )


def _is_bare_code(candidate: Candidate) -> bool:
    return candidate.engine is AICPU and candidate.facts.keys().isdisjoint((f.DEVICE, f.KERNEL, f.LIBRARY))


def _failure_for_proof(candidate: Candidate, near: list[Candidate]) -> Candidate | None:
    """Best one of the same engine, and thread or kind. A failure whose engine is not known yet must be near in time."""
    fitting = [each for each in near if each.fits(candidate)]
    if same_engine := [each for each in fitting if each.engine is candidate.engine]:
        is_timeout = f.TIMED_OUT in candidate.facts
        same_kind = [each for each in same_engine if (f.TIMED_OUT in each.facts) == is_timeout]
        same_thread = [each for each in same_engine if each.shares_thread_with(candidate)]
        return nearest(candidate, same_thread or same_kind or same_engine)
    return nearest(candidate, [each for each in fitting if gap(each.moment, candidate.moment) <= _AFTERMATH])


def _may_be_aftermath(candidate: Candidate) -> bool:
    return candidate.is_generic or candidate.engine is HCCL


def _is_refusal(candidate: Candidate) -> bool:
    return candidate.role in IN_REFUSAL


def _came_of(candidate: Candidate, failure: Candidate) -> bool:
    devices = {candidate.facts.get(f.DEVICE), failure.facts.get(f.DEVICE)} - {None}
    if len(devices) > 1 or not failure.may_share_process_with(candidate):
        return False
    if candidate.engine is HCCL and (failure.engine is HCCL or is_collective(failure.facts)):
        return True  # each stream of a rank gives up at its own time
    has_its_own_task = candidate.is_generic and f.GE_OP in candidate.facts
    is_secondary = (candidate.is_generic and not has_its_own_task) or f.ONLY_WAITED in candidate.facts
    return is_secondary and gap(candidate.moment, failure.moment) <= _AFTERMATH
