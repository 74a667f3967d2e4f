"""What the path of a log file says: whose lines it holds, and on which machine it was written."""

import os
import re
from itertools import takewhile
from typing import NamedTuple

from ..tables.times import time_of_stamp

Folder = tuple[str, ...]

# NODE/ascend/log/debug/plog/plog-4117_20260314092653589.log
# NODE/ascend/log/debug/device-0/device-4117_20260314092653596.log
_PLOG = re.compile(r"plog-(?P<pid>\d{1,10})_(?P<stamp>\d{1,20})")
_DEVICE_LOG = re.compile(r"device-(?P<app>app-)?(?:(?P<pid>\d{1,10})|os[-\d]{0,4})_(?P<stamp>\d{1,20})")
_DEVICE_FOLDER = re.compile(r"device-(\d{1,4})")
_MOST_DEVICES = 64
_INSIDE_ROOT = re.compile(r"debug|run|security|plog|device-[\w-]+|dev-os-\d+|host-\d+")
_ON_ANY_MACHINE = re.compile(r"(?i:ascend|logs?|process_log|slog|npu|var|host|device|\.?)")
# Huawei's asys collects one machine's logs in MACHINE/dfx/log/host/cann, MACHINE/dfx/log/device/dev-os-0, and so on.
_INSIDE_ASYS = re.compile(r"(?:^|/)dfx/log/(?:host/(?:cann|driver|install|message)|device/dev-os-\d+)(?:/.*)?$")


class Origin(NamedTuple):
    """The pid in the name of a device log is the host's."""

    folder: Folder  # without the parts that are the same on every machine
    name: str
    pid: int | None = None
    device: int | None = None
    is_plog: bool = False
    is_device_log: bool = False
    opened: str | None = None  # on the host's clock
    is_from_start: bool = False  # logs under `run` begin with their process, and under `debug` with its first error
    root: str | None = None  # the log folder that CANN wrote, as the user named it, with a final slash


def origin_of(path: str, is_here: bool = True) -> Origin:
    """A path that grep printed is not here: it may be from any folder of any machine."""
    *folders, name = re.split(r"[/\\]|:(?![/\\])", os.path.abspath(path) if is_here else path)
    inside = list(takewhile(_INSIDE_ROOT.fullmatch, reversed(folders)))
    origin = Origin(_folder_of_machine(folders), name)
    plog = _PLOG.search(name)
    named = plog or _DEVICE_LOG.search(name)
    if not named:
        return origin
    origin = origin._replace(opened=time_of_stamp(named["stamp"]), is_from_start="run" in inside)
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


def _folder_of_machine(folders: list[str]) -> Folder:
    parts = _INSIDE_ASYS.sub("", "/".join(folders)).split("/") if folders else []
    for is_common in (_INSIDE_ROOT.fullmatch, _ON_ANY_MACHINE.fullmatch):
        while parts and is_common(parts[-1]):
            parts.pop()
    return tuple(parts)
