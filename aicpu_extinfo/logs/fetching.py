"""Naming the log file that has what an AICPU failure lacks. A file that was given is never asked for."""

from __future__ import annotations

from collections.abc import Collection

from . import facts as f
from .drafts import Draft
from .origins import Origin

_USUAL_ROOT = "~/ascend/log/"


class Given:
    """The files of one machine that were read."""

    def __init__(self, origins: Collection[Origin]) -> None:
        self._plogs = {each.pid for each in origins if each.is_plog or each.has_runtime_lines}
        self._device_logs = {(each.pid, each.device) for each in origins if each.is_device_log}
        self._root = min((each.root for each in origins if each.root is not None), default=_USUAL_ROOT)

    def missing(self, draft: Draft) -> str | None:
        """The plog names the task, and the device log has the cause."""
        facts = draft.facts
        pid, device = facts.get(f.PID), facts.get(f.DEVICE)
        any_pid = facts.first(f.PID, f.ONE_OF_PIDS)
        is_named = not facts.keys().isdisjoint((f.TASK, f.OP, f.TF_OP, f.DEVICE_OP, f.KERNEL))
        has_plog = any_pid in self._plogs or (any_pid is None and bool(self._plogs))
        if not is_named and not has_plog:
            return f"{self._folder(draft)}debug/plog/plog-{_or_any(pid)}_*.log"
        is_on_device = not facts.keys().isdisjoint((f.CAUSE, f.SCHEDULER_PID, f.RESULT))
        if is_on_device or self._has_device_log(pid, device):
            return None
        return f"{self._folder(draft)}debug/device-{_or_any(device)}/device-{_or_any(pid)}_*.log"

    def _has_device_log(self, pid: int | None, device: int | None) -> bool:
        if pid is not None and device is not None:
            return not self._device_logs.isdisjoint([(pid, device), (pid, None)])
        devices = {its_device for its_pid, its_device in self._device_logs if pid in (None, its_pid)}
        return bool(devices) and (device is None or not devices.isdisjoint([device, None]))

    def _folder(self, draft: Draft) -> str:
        root = draft.speaker.origin.root
        return self._root if root is None else root


def _or_any(number: int | None) -> str:
    return "*" if number is None else str(number)
