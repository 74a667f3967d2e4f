"""What the path of a log file says: whose lines it holds, and on which machine it was written."""

import os
import re
from collections import Counter
from collections.abc import Collection
from itertools import takewhile
from typing import NamedTuple

from ..tables.times import seconds_of_stamp

Folder = tuple[str, ...]

_PLOG = re.compile(r"plog-(?P<pid>\d{1,10})_(?P<stamp>\d{1,20})")
_DEVICE_LOG = re.compile(r"device-(?P<app>app-)?(?:(?P<pid>\d{1,10})|os[-\d]{0,4})_(?P<stamp>\d{1,20})")
_DEVICE_FOLDER = re.compile(r"device-(\d{1,4})")
_MOST_DEVICES = 64
_INSIDE_ROOT = re.compile(r"debug|run|security|plog|device-[\w-]+|dev-os-\d+|host-\d+")
_ON_ANY_MACHINE = re.compile(r"(?i:ascend|logs?|process_log|slog|npu|var|host|device|\.?)")
_ASYS_FOLDER = "dfx"  # the host's and the device's logs of one machine are below it


class Origin(NamedTuple):
    """The pid in the name of a device log is the host's."""

    folder: Folder  # without the parts that are the same on every machine
    name: str
    pid: int | None = None
    device: int | None = None
    is_plog: bool = False
    is_device_log: bool = False
    has_runtime_lines: bool = False  # whatever its name is
    opened: float | None = None  # on the host's clock
    is_from_start: bool = False  # logs under `run` begin with their process, and under `debug` with its first error
    root: str | None = None  # the log folder that CANN wrote, as the user named it, with a final slash


def origin_of(path: str, is_here: bool = True) -> Origin:
    """A path that grep printed is not here: it may be from any folder of any machine."""
    *folders, name = re.split(r"[/\\]|:(?![/\\])", os.path.abspath(path) if is_here else path)
    inside = list(takewhile(_INSIDE_ROOT.fullmatch, reversed(folders)))
    origin = Origin(_folder_of_machine(folders[: len(folders) - len(inside)]), name)
    plog = _PLOG.search(name)
    named = plog or _DEVICE_LOG.search(name)
    if not named:
        return origin
    origin = origin._replace(opened=seconds_of_stamp(named["stamp"]), is_from_start="run" in inside)
    if inside:
        origin = origin._replace(root=_as_named(path, len(inside)))
    if plog:
        return origin._replace(is_plog=True, pid=int(plog["pid"]))
    device = next((int(found[1]) for found in map(_DEVICE_FOLDER.fullmatch, inside) if found), None)
    return origin._replace(is_device_log=True, device=device, pid=_host_pid(named, device))


def _as_named(path: str, levels: int) -> str:
    """The folder that is so many levels above the file's own."""
    root = os.path.normpath(os.path.join(path, *[os.pardir] * (levels + 1)))
    return "" if root == os.curdir else os.path.join(root, "").replace(os.sep, "/")


def _host_pid(name: re.Match[str], device: int | None) -> int | None:
    """The number in the name of a firmware log is the device's."""
    if not name["pid"]:
        return None
    number = int(name["pid"])
    is_firmware = number < _MOST_DEVICES if device is None else number == device
    return None if is_firmware and not name["app"] else number


def _folder_of_machine(root: list[str]) -> Folder:
    parts = root[: root.index(_ASYS_FOLDER)] if _ASYS_FOLDER in root else list(root)
    while parts and _ON_ANY_MACHINE.fullmatch(parts[-1]):
        parts.pop()
    return tuple(parts)


class Machines:
    """Tells machines apart by the folder tree. Containers on different machines have the same pids.

    A folder is a machine if it has plog files, or if it has a twin: node1 beside node2, or a file of the same name in
    another folder. Any other file goes to the machine that it is nearest to.
    """

    def __init__(self, origins: Collection[Origin]) -> None:
        self._folders = _folders_of_machines(origins)
        self._nearest: dict[Folder, list[Folder]] = {}
        self._by_pid: dict[int | None, set[Folder]] = {}
        for origin in origins:
            if origin.pid is not None and origin.folder in self._folders:
                self._by_pid.setdefault(origin.pid, set()).add(origin.folder)
        self._shared_start = _shared_parts(self._folders)
        self._shared_end = _shared_parts([folder[self._shared_start :][::-1] for folder in self._folders])

    def of(self, origin: Origin, pid: int | None) -> Folder | None:
        """None if it cannot be told, as for a launcher's log of all machines."""
        if origin.folder in self._folders:
            return origin.folder
        if origin.folder not in self._nearest:
            shared = {folder: _shared_parts([folder, origin.folder]) for folder in self._folders}
            most = max(shared.values(), default=0)
            self._nearest[origin.folder] = [folder for folder in shared if shared[folder] == most]
        candidates = self._nearest[origin.folder]
        if len(candidates) > 1:
            candidates = [folder for folder in self._by_pid.get(pid, ()) if folder in candidates]
        return candidates[0] if len(candidates) == 1 else None

    def name(self, folder: Folder | None) -> str | None:
        """The part of the path that tells this machine from the others."""
        if folder is None or len(self._folders) < 2:
            return None
        return "/".join(folder[self._shared_start : len(folder) - self._shared_end]) or "."


def _folders_of_machines(origins: Collection[Origin]) -> set[Folder]:
    files = {(origin.name, origin.folder) for origin in origins}
    patterns = {folder: _without_numbers(folder) for _, folder in files}
    with_name, with_pattern = Counter(name for name, _ in files), Counter(patterns.values())
    twins = {folder for name, folder in files if with_name[name] > 1 or with_pattern[patterns[folder]] > 1}
    with_plog = {origin.folder for origin in origins if origin.is_plog}
    if not with_plog:
        return twins
    of_machines = set(map(patterns.get, with_plog))  # node2 is a machine as node1 is, even if its plog is missing
    return {folder for folder, pattern in patterns.items() if pattern in of_machines}


def _without_numbers(folder: Folder) -> str:
    return re.sub(r"\d+", "0", "/".join(folder))


def _shared_parts(folders: Collection[Folder]) -> int:
    """How many parts at the start are the same in all."""
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*folders, strict=False))))
