"""Naming the log file that has what an AICPU failure lacks. A file that was given is never asked for."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache

from ..correlate.candidates import Candidate
from ..read.paths import Origin
from ..tables import fields as f

_USUAL_ROOT = "~/ascend/log/"
_NAME_A_TASK = (f.TASK, f.OP, f.TF_OP, f.DEVICE_OP, f.KERNEL)
_FROM_DEVICE = (f.CAUSE, f.SCHEDULER_PID, f.RESULT)


class Given:
    """The files of one machine that were read."""

    def __init__(self, origins: Collection[Origin]) -> None:
        self._plogs = {each.pid for each in origins if each.is_plog or each.has_runtime_lines}
        self._device_logs = {(each.pid, each.device) for each in origins if each.is_device_log}
        self._root = min((each.root for each in origins if each.root is not None), default=_USUAL_ROOT)
        self._file_for = lru_cache(maxsize=256)(self._missing)

    def missing(self, candidate: Candidate) -> str | None:
        """The plog names the task, and the device log has the cause."""
        facts, known = candidate.facts, candidate.facts.keys()
        process = facts.get(f.PID), facts.get(f.ONE_OF_PIDS), facts.get(f.DEVICE)
        is_named, is_on_device = not known.isdisjoint(_NAME_A_TASK), not known.isdisjoint(_FROM_DEVICE)
        return self._file_for(candidate.stream.origin.root, *process, is_named, is_on_device)

    def _missing(
        self,
        root: str | None,
        pid: int | None,
        one_of_pids: int | None,
        device: int | None,
        is_named: bool,
        is_on_device: bool,
    ) -> str | None:
        folder, any_pid = self._root if root is None else root, pid or one_of_pids
        has_plog = any_pid in self._plogs if any_pid else bool(self._plogs)
        if not is_named and not has_plog:
            return f"{folder}debug/plog/plog-{_or_any(pid)}_*.log"
        if is_on_device or self._has_device_log(pid, device):
            return None
        return f"{folder}debug/device-{_or_any(device)}/device-{_or_any(pid)}_*.log"

    def _has_device_log(self, pid: int | None, device: int | None) -> bool:
        if pid is not None and device is not None:
            return not self._device_logs.isdisjoint([(pid, device), (pid, None)])
        devices = {its_device for its_pid, its_device in self._device_logs if pid in (None, its_pid)}
        return bool(devices) and (device is None or not devices.isdisjoint([device, None]))


def _or_any(number: int | None) -> str:
    return "*" if number is None else str(number)
