"""Choosing the failure for lines that share no ids or no clock with it: a device's, and those that we cannot read."""

from typing import NamedTuple

from ..report.advice import only_waited, runs_on_dvpp
from ..tables import fields as f
from ..tables.engines import AI_CORE
from ..tables.times import HOUR, MINUTE, gap
from .candidates import Candidate
from .index import nearest

_NAMES = (f.OP, f.INFO_OP, f.GE_OP, f.KERNEL)
_QUOTED, _QUOTED_FIRST = MINUTE, 30.0  # how near to a failure a line must be, in seconds


class _Mismatch(NamedTuple):
    """How a failure on the host differs from one on the device. What comes first counts most."""

    name: bool
    code: bool
    kind: bool
    has_device_lines: bool
    file: bool
    minutes_from_file: int  # a pid may come again in a later run


def _mismatch(device: Candidate, host: Candidate) -> _Mismatch:
    name, code = device.facts.first(f.TF_OP, f.DEVICE_OP), device.facts.get(f.RESULT)
    return _Mismatch(
        name is None or name not in map(host.facts.get, _NAMES),
        code is None or code != host.facts.first(f.ERRCODE, f.STATUS),
        (f.TIMED_OUT in host.facts) != (f.TIMED_OUT in device.facts),
        f.SCHEDULER_PID in host.facts,
        host.stream.source != device.stream.source,
        int(gap(host.moment, device.stream.origin.opened) // MINUTE),
    )


def host_partner(device: Candidate, candidates: list[Candidate], *, has_same_ids: bool) -> Candidate | None:
    """The host's failure for a device's. The clocks differ, so names and codes must tell candidates apart."""
    if not candidates:
        return None
    mismatches = {host: _mismatch(device, host) for host in candidates}
    least = min(mismatches.values())
    best, *tied = (host for host in candidates if mismatches[host] == least)
    if any((host.pid, host.facts.get(f.DEVICE)) != (best.pid, best.facts.get(f.DEVICE)) for host in tied):
        return None  # it fits several processes or devices equally well, and a wrong cause is worse than none
    is_proven = has_same_ids or not (least.name and least.code)
    return best if is_proven or not tied else None


def place_spell(spell: Candidate, near: list[Candidate]) -> bool:
    """Quote lines that we cannot read beside the failure of the process that logged them, if it has one."""
    if spell.is_of_device:
        spell.moment = None  # the device's clock says nothing about the host's failures
        failure, rank = _failure_on_device(spell, near), 0
    else:
        failure = nearest(spell, [each for each in near if _is_beside(spell, each)])
        rank = 1 if failure and gap(failure.moment, spell.moment) <= _QUOTED_FIRST else 2
    if failure:
        failure.take_quotes(spell, rank)
    return failure is not None


def _is_beside(spell: Candidate, failure: Candidate) -> bool:
    began_the_wait = only_waited(failure.facts) and (spell.moment or 0) < (failure.moment or 0)
    if gap(failure.moment, spell.moment) > (HOUR if began_the_wait else _QUOTED):
        return False
    if spell.pid is not None and failure.pid is not None:
        return spell.pid == failure.pid
    is_at_once = None not in (spell.moment, failure.moment) and gap(failure.moment, spell.moment) < 1
    return spell.stream == failure.stream and (spell.pid is None or is_at_once)


def _failure_on_device(spell: Candidate, near: list[Candidate]) -> Candidate | None:
    if spell.stream.origin.is_device_log and spell.pid is None:  # of the firmware, which serves every process
        is_of_dvpp = any("dvpp" in text.lower() for _, _, text in spell.quotes.values())
        near = [each for each in near if is_of_dvpp and runs_on_dvpp(each.facts)]
    own = [each for each in near if _may_have_logged(spell, each)]
    if len({each.pid for each in own}) > 1:
        own = [each for each in own if each.stream == spell.stream]
    return min(own, key=lambda each: (f.CAUSE in each.facts, each.evidence[0]), default=None)


def _may_have_logged(spell: Candidate, failure: Candidate) -> bool:
    opened = spell.stream.origin.opened
    is_of_earlier_run = opened is not None and failure.moment is not None and failure.moment < opened - HOUR
    return failure.engine is not AI_CORE and not is_of_earlier_run and failure.fits(spell, ignoring=(f.CAUSE,))
