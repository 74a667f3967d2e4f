"""What a log can say about a failure. Each field is declared once: how it is read, and how it counts in joining."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

T = TypeVar("T")

# What a value looks like after its key. In a line that was joined to the next, only a space ends the last name.
# In a note that quotes a line, so does a backtick or a Chinese punctuation mark.
_NUMBER = r"-?[0-9a-fA-Fx]{1,20}(?![0-9a-fA-Fx]|/\d)"  # people write `device_id=0/1` for two lines
_NAME = r"[^,]{0,1024}?(?=, ?[\w ]{1,30}[=:])|[^\s,`\u3000-\u303f\uff00-\uffef]{0,1024}"
_SENTENCE = r"[^.]{0,1024}(?:\.[^ .][^.]{0,256}){0,8}"

FIELDS: dict[str, LogField[Any]] = {}
"""By name. A named group in a pattern gives the field of that name."""


class LogField(Generic[T]):
    """An incident shows its value among the `details`, under its name."""

    is_detail = True

    def __init__(
        self,
        name: str,
        parse: Callable[[str], T | None],
        *keys: str,
        regex: str = _NUMBER,
        identifies: bool = False,
        is_of_process: bool = False,
    ) -> None:
        self.name = name
        self.parse = parse  # gives None for a text that says nothing
        self.keys, self.regex = keys, regex  # it is read wherever one of the keys stands before such a value
        self.identifies = identifies  # lines that differ in it are about different failures
        self.is_of_process = is_of_process  # it holds even if it comes from a later failure of the same process
        FIELDS[name] = self


class _Core(LogField[T]):
    """An incident has a place of its own for it, or it serves only to join lines."""

    is_detail = False


class Fields(dict[LogField[Any], Any]):
    """A dictionary in which each value has the type of its field."""

    __slots__ = ()

    if TYPE_CHECKING:

        def __getitem__(self, field: LogField[T]) -> T: ...
        def get(self, field: LogField[T]) -> T | None: ...  # type: ignore[override]

    def add(self, field: LogField[T], value: T | None) -> None:
        """If it is not known yet."""
        if value is not None and field not in self:
            self[field] = value

    def first(self, *fields: LogField[T]) -> T | None:
        """The value of the first of these that is known."""
        for field in fields:
            if field in self:
                return self[field]
        return None


def _decimal(text: str) -> int | None:
    return int(text) if text.removeprefix("-").isdecimal() else None


def _hex(text: str) -> int | None:
    return int(text, 16) or None if re.fullmatch("(?:0x)?[0-9a-fA-F]+", text) else None


def _host_code(text: str) -> int | None:
    """The same key holds an API code, which has six decimal digits, or a code in hex, with or without 0x."""
    return int(text) if len(text) == 6 and text.isdecimal() else _hex(text)


def _text(text: str) -> str | None:
    return None if text in ("", "null", "(null)", "none", "None") else text


def _tensor(text: str) -> tuple[str]:
    """From `input:0;shape:[37,5];format:ND;dtype:DT_FLOAT16`."""
    side, index, shape, layout, dtype = re.split(r";\w+:|:", text)
    return (f"{side} {index} {shape.replace(',', ', ')} {dtype} {layout}",)


# Which task it is. Task ids wrap, so the ids alone are not enough.
PID = _Core("pid", _decimal, identifies=True)
DEVICE = _Core("device", _decimal, "device_id", "dev_id", "deviceid", identifies=True)
STREAM = _Core("stream", _decimal, "stream_id", "streamid", "streamId", identifies=True)
TASK = _Core("task", _decimal, "task_id", "task_pos", "pos", "taskid", "taskId", identifies=True)
FLIP = _Core("flip", _decimal, "flip_num", identifies=True)
SERIAL = _Core("serial", _decimal, identifies=True)
TASK_SN = _Core("task_sn", _decimal, "task_sn")  # on Ascend 950, the one id that the host, GE and the device share
WIDE_TASK = _Core("wide_task", _decimal, "flip_task_id")  # the task, with the number of wraps above its 16 bits
SCHEDULER_PID = _Core("scheduler_pid", _decimal, identifies=True)
CURRENT_DEVICE = _Core("current_device", _decimal, is_of_process=True)  # of the thread that noticed the error
TIME = _Core("time", _text)
DEVICE_TIME = _Core("device_time", _text)  # another clock, which is never compared with the host's

# The op's name, by who gave it, and its kernel.
OP = _Core("op", _text, "op_name", regex=_NAME, identifies=True)
INFO_OP = _Core("info_op", _text, identifies=True)
GE_OP = _Core("ge_op", _text)
TF_OP = _Core("tf_op", _text, identifies=True)
DEVICE_OP = _Core("device_op", _text, identifies=True)
OP_TYPE = _Core("op_type", _text)
KERNEL = _Core("kernel", _text, "kernelName", "kernel_name", regex=_NAME, identifies=True)
LIBRARY = _Core("library", _text, "soName", "so_name", regex=_NAME)
FUNCTION = _Core("function", _text, "funcName", "func_name", regex=_NAME)
# Launches are asynchronous. So these name the op that was running when the error surfaced, first and later.
LAUNCHED_OP = _Core("launched_op", _text, is_of_process=True)
CALLED_OP = _Core("called_op", _text, is_of_process=True)

# Codes. The first three are the AICPU kernel's, by who gave it.
ERRCODE = _Core("errcode", _decimal, "errcode", identifies=True)
RESULT = _Core("result", _decimal, identifies=True)
STATUS = _Core("status", _hex, "sqSwStatus", identifies=True)
TF_CODE = _Core("tf_code", _decimal)  # a TensorFlow kernel's own, before the scheduler changes it
KERNEL_TYPE = _Core("kernel_type", _decimal, "kernel_type", "aicpuKernelType")
HOST_CODE = _Core("host_code", _host_code, "retCode", "retcode", "errorCode")
API_CODE = _Core("api_code", _decimal, is_of_process=True)
HARDWARE_CODE = _Core("hardware_code", _decimal, is_of_process=True)  # an API code that replaces the task's own
REPORT_CODE = _Core("report_code", _text, identifies=True, is_of_process=True)
ERROR_TYPE = _Core("error_type", _hex, "errType")
TICKS = _Core("ticks", _decimal, "timeOut")
TICKS_PER_SECOND = _Core("ticks_per_second", _decimal, "tickFreq")

# What a pattern or a code implies.
TIMED_OUT = _Core("timed_out", bool)
ONLY_WAITED = _Core("only_waited", bool)
HARDWARE_FAULT = _Core("hardware_fault", bool, is_of_process=True)
NOT_LOADED = _Core("not_loaded", bool)  # the kernel's library, or its entry point
CUSTOM_KERNEL = _Core("custom_kernel", bool)
USES_TORCH = _Core("uses_torch", bool, is_of_process=True)
ENDS_TASK = _Core("ends_task", bool)  # the last line that a thread of the device logs about a task

# The log's own words for why, the best first.
HARDWARE_WORDS = _Core("hardware_words", _text, is_of_process=True)
KERNEL_WORDS = _Core("kernel_words", _text, identifies=True)  # an AICPU kernel's complaint
ASSERTION = _Core("assertion", _text)
PARSER_WORDS = _Core("parser_words", _text)
CORE_ERROR = _Core("core_error", _text)  # from a core of AI Core. The cores of one task may differ in it.
HOST_WORDS = _Core("host_words", _text, "msg", regex=_SENTENCE)
REPORT_TEXT = _Core("report_text", _text, identifies=True, is_of_process=True)
LINE_TEXT = _Core("line_text", _text)

# What a parser's message means.
RULE = _Core("rule", _text)
MEANING = _Core("meaning", _text)
REMEDY = _Core("remedy", _text)

TENSORS = LogField("tensors", _tensor)  # each line gives one more
