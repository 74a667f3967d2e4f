"""One failure, and the runtime's line for a kernel that failed on the device."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..records import LONGEST_NAME, OpName
from ..words import as_text

NO_CAUSE = (
    "the kernel failed on the device, and this line does not say why: "
    "see the device-side log (device-*.log, beside the plog folder)"
)

KERNEL_FAILED = re.compile(rb"(?i:AI ?CPU) kernel execut(?:e|ion) failed")
KERNEL_FAILED_ANCHOR = rb"failed(?<=execute failed)", rb"failed(?<=execution failed)"

_NUMBER = re.compile(rb"\b(device_id|stream_id|task_id|task_pos|flip_num|flip_task_id)=(\d{1,10})")
# A name ends where the next key, the error report's suffix, or the line does.
_NAME = re.compile(rb"\b(so_name|kernel_name|op_name)=(.*?)(?=, ?(?:fault )?\w+=|\.?\[FUNC:|\.?\s*$)")
_EXTEND_INFO = re.compile(rb"extend_info=\(info_type:(\w{1,20}), ?info_len:(\d{1,10}), ?msg_info:")
_NEXT_ENTRY = re.compile(rb"\[FUNC:|\[(?:ERROR|WARNING|INFO|DEBUG|EVENT)\]|\\n|[\r\x1b]|" + KERNEL_FAILED.pattern)


class Failure(NamedTuple):
    """What the line lacks is None."""

    line: int
    message: str  # in plain words
    op_name: str | None = None
    device_id: int | None = None
    stream_id: int | None = None
    task_id: int | None = None
    flip_num: int | None = None
    library: str | None = None
    kernel: str | None = None
    rule: str | None = None
    times: int = 1


def read_kernel_failure(line: bytes, start: int) -> tuple[Failure, int]:
    """The failure whose keys begin at `start`, and where they end."""
    end = min(len(line), start + LONGEST_NAME)
    if following := _NEXT_ENTRY.search(line, start, end):
        end = following.start()
    info = _EXTEND_INFO.search(line, start, end)
    keys = line[start : info.start() + len(b"extend_info=") if info else end]
    numbers = {key.decode(): int(value) for key, value in reversed(_NUMBER.findall(keys))}
    names = {key.decode(): as_text(value) for key, value in reversed(_NAME.findall(keys))}
    op_name, end = names.get("op_name"), start
    if info and info[1] == b"%d" % OpName.TYPE:  # any other first record is printed as garbage
        end = info.end() + min(int(info[2]), LONGEST_NAME)  # the name is not escaped: only its length ends it
        op_name = as_text(line[info.end() : end]) or op_name
    flips, task = divmod(numbers["flip_task_id"], 1 << 16) if "flip_task_id" in numbers else (None, None)
    failure = Failure(
        line=0,
        message=NO_CAUSE,
        op_name=op_name or None,
        device_id=numbers.get("device_id"),
        stream_id=numbers.get("stream_id"),
        task_id=numbers.get("task_id", numbers.get("task_pos", task)),
        flip_num=numbers.get("flip_num", flips),
        library=names.get("so_name") or None,
        kernel=names.get("kernel_name") or None,
    )
    return failure, end
