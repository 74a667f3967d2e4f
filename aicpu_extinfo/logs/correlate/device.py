"""Joining the lines of a device log to each other, and then to the host's lines about the same task."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..parse.events import Event
from ..tables import fields as f
from ..tables.patterns import JoinRole
from ..tables.times import MINUTE, gap, seconds
from .merging import merge

_ONE_TASK = 1.0  # in seconds. The lines about one task follow each other faster.
_LOOK_BACK = 10.0  # a kernel may say why, and then take a while to return
_MAX_LINES = 64  # a kernel may log once for each element. The first lines are the ones that matter.
_MAX_THREADS = 4096


class DeviceThreads:
    """One thread runs a kernel, and then logs that it failed. Lines of other threads may stand in between:

    [ERROR] AICPU(900,aicpu_scheduler):... [tid:905]row index [640] is outside [0, 512)
    [ERROR] CCECPU(900,aicpu_scheduler):... [tid:905] call aicpu api RunCpuKernel in libcpu_kernels.so failed, ret:1.
    [ERROR] CCECPU(900,aicpu_scheduler):... [tid:905] Aicpu engine process failed, result[1], opName[ScatterNd], ...
    """

    def __init__(self, on_failure: Callable[[Event], None]) -> None:
        self._on_failure = on_failure
        self._open: dict[tuple[object, ...], list[Event]] = {}  # by process and thread, the latest last

    def add(self, event: Event) -> None:
        ends_task = f.ENDS_TASK in event.fields
        if ends_task and f.TIMED_OUT in event.fields and f.RESULT not in event.fields:
            self._end([event])  # from the monitor's thread, which ran no kernel
            return
        process = event.stream, event.fields.get(f.SCHEDULER_PID)
        lines = self._open.pop((process, *event.threads), [])
        if lines and _is_of_next_task(lines, event):
            self._end(lines)
            lines = []
        if len(lines) < _MAX_LINES or event.engine:
            lines.append(event)
        if ends_task:
            self._end(self._from_helper_thread(process, lines) + lines)
            return
        self._open[(process, *event.threads)] = lines
        if len(self._open) > _MAX_THREADS:
            self._end(self._open.pop(next(iter(self._open))))

    def _from_helper_thread(self, process: object, lines: list[Event]) -> list[Event]:
        """A kernel that spreads its work (opbase's `ParallelFor`) says why in a thread that logs no closing line."""
        if any(f.KERNEL_WORDS in event.fields for event in lines):
            return []
        for key, others in reversed(self._open.items()):
            if key[0] != process or _apart(others[-1], lines[-1]) > _ONE_TASK:
                break
            if all(f.KERNEL_WORDS in event.fields and not event.engine for event in others):
                return self._open.pop(key)
        return []

    def flush(self) -> None:
        """End the tasks that have no closing line. Only some of their lines prove a failure."""
        while self._open:
            self._end(self._open.pop(next(iter(self._open))))

    def _end(self, lines: list[Event]) -> None:
        """The first line is the cause, since later ones only say that a caller failed. TensorFlow states its own."""
        roles = {event.role for event in lines if event.engine}
        if roles:
            failure, *others = sorted(lines, key=lambda event: f.TF_OP not in event.fields)
            for other in others:
                merge(failure, other)
            failure.role, failure.times = JoinRole.DEVICE if JoinRole.DEVICE in roles else JoinRole.REFUSAL, 0
            self._on_failure(failure)


def _apart(one: Event, other: Event) -> float:
    return gap(seconds(one.fields.get(f.DEVICE_TIME)), seconds(other.fields.get(f.DEVICE_TIME)))


def _is_of_next_task(lines: list[Event], event: Event) -> bool:
    if f.TF_OP in event.fields and any(f.TF_OP in each.fields for each in lines):
        return True
    return _apart(lines[-1], event) > (_ONE_TASK if f.KERNEL_WORDS in event.fields else _LOOK_BACK)


class _Mismatch(NamedTuple):
    """What speaks against a host's failure being a device's, the weightiest first."""

    lacks_name: bool
    lacks_code: bool
    has_device_lines: bool  # already
    is_in_another_file: bool
    minutes_apart: float  # from when the device's file was opened. A pid may come again in a later run.


def _mismatch(device: Event, host: Event) -> _Mismatch:
    name, code = device.fields.first(f.TF_OP, f.DEVICE_OP), device.fields.get(f.RESULT)
    return _Mismatch(
        lacks_name=name is None or name not in host.fields.values(),
        lacks_code=code is None or code != host.fields.first(f.ERRCODE, f.STATUS),
        has_device_lines=f.SCHEDULER_PID in host.fields,
        is_in_another_file=device.place.source not in host.first_lines,
        minutes_apart=gap(host.moment, seconds(device.stream.origin.opened)) // MINUTE,
    )


def _are_in_several_places(failures: list[Event]) -> bool:
    return len({(each.pid, each.fields.get(f.DEVICE)) for each in failures}) > 1


def host_side_of(device: Event, candidates: list[Event], *, has_same_ids: bool) -> Event | None:
    """The host's failure for a device's. The clocks differ, so names and codes must tell candidates apart.

    Releases before 2025 end the closing line without ids: `Aicpu engine process failed, result[5].`
    """
    if not candidates:
        return None
    mismatches = {host: _mismatch(device, host) for host in candidates}
    least = min(mismatches.values())
    best = [host for host in candidates if mismatches[host] == least]
    if _are_in_several_places(best):
        return None  # a wrong cause is worse than none
    is_proven = has_same_ids or not (least.lacks_name and least.lacks_code)
    return best[0] if is_proven or len(best) == 1 else None
