"""Joining one machine's drafts into failures: one task of one process on one device, with every line about it.

Files come in any order, and a line often lacks some of the ids. So the drafts that know most are placed first.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice

from . import facts as f
from .advice import is_collective
from .codes import CATCH_ALL, CUSTOM_SCHEDULER
from .drafts import Draft
from .engines import AI_CORE, AICPU, HCCL
from .gathering import Gathered
from .neighbours import ANY_PROCESS, NEAREST, ByKey, Timelines, first_line, nearest, processes_for
from .times import MINUTE, gap
from .wordings import Role

_NAMES = (f.OP, f.INFO_OP, f.GE_OP, f.KERNEL)
_VAGUE_CODES = {*CATCH_ALL.numbers, *CUSTOM_SCHEDULER.numbers}
_AFTERMATH = MINUTE  # a failure makes other tasks and calls of its process fail within this time
_BESIDE = 15.0  # in seconds. Lines as near as this are shown first.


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
            return _partner(draft, same_ids, has_same_ids=True)
        waiting = (each for pid in processes_for(draft) for each in islice(unexplained.get(pid, ()), 4 * NEAREST))
        return _partner(draft, [each for each in waiting if each.fits(draft)], has_same_ids=False)

    def _place_proofs(self, drafts: list[Draft]) -> None:
        """These name their engine, but no task."""
        timelines = Timelines(each for each in self.failures if drafts and not _is_refusal(each))
        for draft in sorted(drafts, key=_is_bare_code):
            fitting = [each for each in timelines.around(draft) if each.fits(draft)]
            is_timeout = f.TIMED_OUT in draft.facts
            same_engine = [each for each in fitting if each.engine is draft.engine]
            same_kind = [each for each in same_engine if (f.TIMED_OUT in each.facts) == is_timeout]
            beside = [each for each in fitting if gap(each.moment, draft.moment) <= _AFTERMATH]
            if failure := nearest(draft, same_kind or same_engine or beside):
                failure.absorb(draft)
            elif _is_bare_code(draft):
                self._place_bare_code(draft)
            else:
                self.failures.append(draft)
                timelines.add(draft)

    def _place_bare_code(self, draft: Draft) -> None:
        """The processes that logged only AICPU's code make one failure in all."""
        failure = next((each for each in self._codes_only if gap(each.moment, draft.moment) < 60 * MINUTE), None)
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
        suspects = [each for each in self.failures if each.is_vague or each.engine is HCCL]
        if not suspects:
            return
        self.failures = [each for each in self.failures if not (each.is_vague or each.engine is HCCL)]
        timelines = Timelines(self.failures)
        for draft in sorted(suspects, key=lambda each: (each.is_vague, f.ONLY_WAITED in each.facts, first_line(each))):
            if failure := nearest(draft, [each for each in timelines.around(draft) if _came_of(draft, each)]):
                failure.adopt(draft)
                if f.ONLY_WAITED in draft.facts and failure.engine is AICPU and is_collective(failure.facts):
                    failure.facts[f.ONLY_WAITED] = True
            else:
                self.failures.append(draft)
                timelines.add(draft)

    def _place_the_rest(self, drafts: list[Draft], spells: list[Draft]) -> None:
        """Vague lines make a failure only where nothing better explains them. Other lines never make one."""
        timelines = Timelines(self.failures if drafts or spells else ())
        for draft in sorted(drafts, key=lambda each: not each.engine):
            near = timelines.around(draft)
            if draft.engine:
                self._place_vague(draft, near, timelines)
            elif draft.role is Role.HOST:
                if failure := nearest(draft, [each for each in near if each.fits(draft)]):
                    failure.absorb(draft)
            elif failure := nearest(draft, [each for each in near if each.may_share_process_with(draft)]):
                failure.adopt(draft)
        for spell in spells:
            if not _place_spell(spell, timelines.around(spell)):
                self._on_stray(spell)

    def _place_vague(self, draft: Draft, near: list[Draft], timelines: Timelines) -> None:
        failure = nearest(draft, [each for each in near if _came_of(draft, each)])
        if failure is None:
            self.failures.append(draft)
            timelines.add(draft)
        elif failure.is_vague:
            failure.absorb(draft)
        else:
            failure.adopt(draft)


def _how_little_it_knows(draft: Draft) -> tuple[bool, bool, bool, bool]:
    return not draft.engine, f.WIDE_TASK in draft.facts, f.DEVICE not in draft.facts, f.PID not in draft.facts


def _is_bare_code(draft: Draft) -> bool:
    return draft.engine is AICPU and draft.facts.keys().isdisjoint((f.DEVICE, f.KERNEL, f.LIBRARY))


def _is_refusal(draft: Draft) -> bool:
    return draft.role in (Role.PARSER, Role.CALLER)


def _came_of(draft: Draft, failure: Draft) -> bool:
    devices = {draft.facts.get(f.DEVICE), failure.facts.get(f.DEVICE)} - {None}
    if len(devices) > 1 or not failure.may_share_process_with(draft):
        return False
    if draft.engine is HCCL and (failure.engine is HCCL or is_collective(failure.facts)):
        return True  # each stream of a rank gives up at its own time
    has_its_own_task = draft.is_vague and f.GE_OP in draft.facts
    is_secondary = (draft.is_vague and not has_its_own_task) or f.ONLY_WAITED in draft.facts
    return is_secondary and gap(draft.moment, failure.moment) <= _AFTERMATH


def _place_spell(spell: Draft, near: list[Draft]) -> bool:
    """Show lines that we cannot read beside the failure of the process that logged them."""
    if spell.is_of_device:
        failure, rank = _failure_for_device_lines(spell, near), 0
    else:
        own = [each for each in near if _is_own(spell, each) and gap(each.moment, spell.moment) <= _AFTERMATH]
        failure = nearest(spell, own)
        rank = 1 if failure and gap(failure.moment, spell.moment) <= _BESIDE else 2
    if failure:
        failure.take_quotes(spell, rank)
    return failure is not None


def _is_own(spell: Draft, failure: Draft) -> bool:
    if spell.pid is not None and failure.pid is not None:
        return spell.pid == failure.pid
    return spell.speaker == failure.speaker and (spell.pid is None or spell.report is not None)


def _failure_for_device_lines(spell: Draft, near: list[Draft]) -> Draft | None:
    """The device's clock says nothing about the host's failures, so only the process and the device tell."""
    spell.moment = None
    if spell.speaker.origin.is_device_log and spell.pid is None:  # of the firmware, which serves every process
        return None
    own = [each for each in near if each.engine is not AI_CORE and each.fits(spell, ignoring=(f.CAUSE,))]
    opened = spell.speaker.origin.opened
    own = [each for each in own if opened is None or each.moment is None or each.moment > opened - 60 * MINUTE]
    if len({each.pid for each in own}) > 1:
        own = [each for each in own if each.speaker == spell.speaker]
    return nearest(spell, [each for each in own if f.CAUSE not in each.facts] or own)


def _partner(device: Draft, candidates: list[Draft], *, has_same_ids: bool) -> Draft | None:
    """The host's failure for a device's. The clocks differ, so names and codes must tell candidates apart."""
    name, code = device.facts.first(f.TF_OP, f.DEVICE_OP), device.facts.get(f.RESULT)

    def mismatch(host: Draft) -> tuple[bool, bool, bool, bool, int]:
        return (
            name is None or name not in map(host.facts.get, _NAMES),
            code is None or code != host.facts.first(f.ERRCODE, f.STATUS),
            (f.TIMED_OUT in host.facts) != (f.TIMED_OUT in device.facts),
            f.SCHEDULER_PID in host.facts,
            int(gap(host.moment, device.speaker.origin.opened) // MINUTE),  # a pid may come again in a later run
        )

    if not candidates:
        return None
    best = min(candidates, key=mismatch)
    tied = [each for each in candidates if mismatch(each) == mismatch(best)]
    if len({(each.pid, each.facts.get(f.DEVICE)) for each in tied}) > 1:
        return None  # it fits several processes or devices equally well, and a wrong cause is worse than none
    other_name, other_code, other_kind, *_ = mismatch(best)
    if has_same_ids or not other_name or not other_code:
        return best
    host_code = best.facts.first(f.ERRCODE, f.STATUS)
    contradicts = other_kind or (code is not None and host_code is not None and host_code not in _VAGUE_CODES)
    return best if len(tied) == 1 and not contradicts else None
