"""Joining one machine's drafts into failures: one task of one process on one device, with every line about it.

Files come in any order, and a line often lacks some of the ids. So the drafts that know most are placed first.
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
from .candidates import Draft
from .grouping import Gathered
from .index import ANY_PROCESS, NEAREST, ByKey, Timelines, first_line, nearest, processes_for
from .partners import host_partner, place_spell

_AFTERMATH = MINUTE  # a failure makes other tasks and calls of its process fail within this time


def _ids(draft: Draft) -> tuple[int | None, int | None]:
    return draft.facts.get(f.STREAM), draft.facts.get(f.TASK)


class Joiner:
    def __init__(self, on_stray: Callable[[Draft], None]) -> None:
        self.failures: list[Draft] = []
        self._on_stray = on_stray
        self._index = ByKey()
        self._codes_only: list[Draft] = []

    def join(self, gathered: Gathered) -> None:
        """It may be called again with later drafts."""
        unplaced = [
            each for each in sorted(gathered.with_ids, key=_how_little_it_knows) if not self._place_by_ids(each)
        ]
        for draft in gathered.refusals:
            self._place_refusal(draft)
        self._place_from_devices(gathered.from_devices)
        without_ids = sorted([*gathered.without_ids, *unplaced], key=first_line)
        self._place_proofs([each for each in without_ids if each.engine and not each.is_vague])
        self._fold_aftermath()
        self._place_the_rest([each for each in without_ids if not each.engine or each.is_vague], gathered.spells)

    def knows(self, draft: Draft) -> bool:
        """Whether one of the failures is this draft's task."""
        return any(each.fits(draft) for each in self._index.find(draft, _ids(draft)))

    def forget_older(self, kept: int) -> list[Draft]:
        """Keep only the newest failures, whose lines may not all have come yet. Gives the others."""
        self.failures.sort(key=first_line)
        older, newest = self.failures[:-kept], self.failures[-kept:]
        self.failures, self._index, self._codes_only = [], ByKey(), []
        for failure in newest:
            self._open(failure, _ids(failure))
        return older

    def _open(self, draft: Draft, key: object) -> None:
        self.failures.append(draft)
        self._index.add(draft, key)
        self._index_serial_number(draft, draft)

    def _index_serial_number(self, failure: Draft, draft: Draft) -> None:
        if f.TASK_SN in draft.facts:
            self._index.add(failure, draft.facts[f.TASK_SN])

    def _with_same_ids(self, draft: Draft) -> list[Draft]:
        if f.WIDE_TASK in draft.facts:  # on Ascend 950 it is the serial number, and its low bits mean nothing
            same_number = self._index.find(draft, draft.facts[f.WIDE_TASK])
            if fitting := [each for each in same_number if each.fits(draft, ignoring=(f.TASK, f.FLIP))]:
                draft.facts.pop(f.FLIP, None)
                return fitting
        return [each for each in self._index.find(draft, _ids(draft)) if each.fits(draft)]

    def _place_by_ids(self, draft: Draft) -> bool:
        if failure := nearest(draft, self._with_same_ids(draft)):
            self._index_serial_number(failure, draft)
            failure.absorb(draft)
        elif draft.engine:
            self._open(draft, _ids(draft))
        return bool(failure or draft.engine)

    def _place_refusal(self, draft: Draft) -> None:
        key = draft.facts.get(f.OP), draft.facts[f.MEANING]
        if refusal := nearest(draft, [each for each in self._index.find(draft, key) if each.fits(draft)]):
            refusal.absorb(draft)
        else:
            self._open(draft, key)

    def _place_from_devices(self, drafts: list[Draft]) -> None:
        unexplained: dict[object, dict[Draft, None]] = {}  # by pid: the failures that have no device lines yet
        for each in self.failures if drafts else ():
            if each.role is Role.HOST and f.SCHEDULER_PID not in each.facts:
                for process in (each.pid, ANY_PROCESS):
                    unexplained.setdefault(process, {})[each] = None
        for draft in sorted(drafts, key=lambda each: f.TASK not in each.facts):
            if failure := self._host_side_of(draft, unexplained):
                for process in (failure.pid, ANY_PROCESS):
                    unexplained.get(process, {}).pop(failure, None)
                failure.absorb(draft)
            else:
                self._open(draft, _ids(draft))

    def _host_side_of(self, draft: Draft, unexplained: dict[object, dict[Draft, None]]) -> Draft | None:
        has_ids = f.TASK in draft.facts or f.WIDE_TASK in draft.facts
        if has_ids and (same_ids := self._with_same_ids(draft)):
            return host_partner(draft, same_ids, has_same_ids=True)
        waiting = (each for pid in processes_for(draft) for each in islice(unexplained.get(pid, ()), 4 * NEAREST))
        return host_partner(draft, [each for each in waiting if each.fits(draft)], has_same_ids=False)

    def _place_proofs(self, drafts: list[Draft]) -> None:
        """These name their engine, but no task."""
        timelines = Timelines(each for each in self.failures if drafts and not _is_refusal(each))
        for draft in sorted(drafts, key=_is_bare_code):
            if failure := _failure_for_proof(draft, timelines.around(draft)):
                failure.absorb(draft)
            elif _is_bare_code(draft):
                self._place_bare_code(draft)
            else:
                self.failures.append(draft)
                timelines.add(draft)

    def _place_bare_code(self, draft: Draft) -> None:
        """The processes that logged only AICPU's code make one failure in all."""
        failure = next((each for each in self._codes_only if gap(each.moment, draft.moment) < HOUR), None)
        if failure is None:
            self._codes_only = [draft, *self._codes_only[:NEAREST]]
            self.failures.append(draft)
            return
        pids = {failure.facts.first(f.PID, f.ONE_OF_PIDS), draft.pid} - {None}
        is_of_several = len(pids) > 1 or f.ONE_OF_PIDS in failure.facts
        failure.absorb(draft)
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
        for draft in sorted(suspects, key=lambda each: (each.is_vague, f.ONLY_WAITED in each.facts, first_line(each))):
            self._place_suspect(draft, timelines)

    def _place_the_rest(self, drafts: list[Draft], spells: list[Draft]) -> None:
        """Vague lines make a failure only where nothing better explains them. Other lines never make one."""
        timelines = Timelines(self.failures if drafts or spells else ())
        for draft in sorted(drafts, key=lambda each: not each.engine):
            if draft.engine:
                self._place_suspect(draft, timelines)
            else:
                _place_detail(draft, timelines.around(draft))
        for spell in spells:
            if not place_spell(spell, timelines.around(spell)):
                self._on_stray(spell)

    def _place_suspect(self, draft: Draft, timelines: Timelines) -> None:
        failure = nearest(draft, [each for each in timelines.around(draft) if _came_of(draft, each)])
        if failure is None:
            self.failures.append(draft)
            timelines.add(draft)
        elif failure.is_vague and f.TASK not in draft.facts:
            failure.absorb(draft)
        else:
            failure.adopt(draft)
            if f.ONLY_WAITED in draft.facts and failure.engine is AICPU and is_collective(failure.facts):
                failure.facts[f.ONLY_WAITED] = True


def _place_detail(draft: Draft, near: list[Draft]) -> None:
    if draft.role is Role.HOST:
        if failure := nearest(draft, [each for each in near if each.fits(draft)]):
            failure.absorb(draft)
    elif failure := nearest(draft, [each for each in near if each.may_share_process_with(draft)]):
        failure.adopt(draft)


def _how_little_it_knows(draft: Draft) -> tuple[bool, bool, bool, bool]:
    return not draft.engine, f.WIDE_TASK in draft.facts, f.DEVICE not in draft.facts, f.PID not in draft.facts


def _is_bare_code(draft: Draft) -> bool:
    return draft.engine is AICPU and draft.facts.keys().isdisjoint((f.DEVICE, f.KERNEL, f.LIBRARY))


def _failure_for_proof(draft: Draft, near: list[Draft]) -> Draft | None:
    """Best one of the same engine, and thread or kind. A failure whose engine is not known yet must be near in time."""
    fitting = [each for each in near if each.fits(draft)]
    if same_engine := [each for each in fitting if each.engine is draft.engine]:
        is_timeout = f.TIMED_OUT in draft.facts
        same_kind = [each for each in same_engine if (f.TIMED_OUT in each.facts) == is_timeout]
        same_thread = [each for each in same_engine if each.shares_thread_with(draft)]
        return nearest(draft, same_thread or same_kind or same_engine)
    return nearest(draft, [each for each in fitting if gap(each.moment, draft.moment) <= _AFTERMATH])


def _may_be_aftermath(draft: Draft) -> bool:
    return draft.is_vague or draft.engine is HCCL


def _is_refusal(draft: Draft) -> bool:
    return draft.role in IN_REFUSAL


def _came_of(draft: Draft, failure: Draft) -> bool:
    devices = {draft.facts.get(f.DEVICE), failure.facts.get(f.DEVICE)} - {None}
    if len(devices) > 1 or not failure.may_share_process_with(draft):
        return False
    if draft.engine is HCCL and (failure.engine is HCCL or is_collective(failure.facts)):
        return True  # each stream of a rank gives up at its own time
    has_its_own_task = draft.is_vague and f.GE_OP in draft.facts
    is_secondary = (draft.is_vague and not has_its_own_task) or f.ONLY_WAITED in draft.facts
    return is_secondary and gap(draft.moment, failure.moment) <= _AFTERMATH
