"""What a log can say about a failure. Each fact is declared once: how it is read, and how it counts in joining."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

T = TypeVar("T")

# What a value looks like after its key. In a line that was joined to the next, only a space ends the last name.
_NUMBER = r"-?[0-9a-fA-Fx]{1,20}"
_NAME = r"[^,]{0,1024}?(?=, ?[\w ]{1,30}[=:])|[^\s,]{0,1024}"
_SENTENCE = r"[^.]{0,1024}(?:\.[^ .][^.]{0,256}){0,8}"

FIELDS: dict[str, Field[Any]] = {}
"""By name. A named group in a wording's pattern gives the fact of that name."""


class Field(Generic[T]):
    def __init__(
        self,
        name: str,
        parse: Callable[[str], T | None],
        *keys: str,
        shape: str = _NUMBER,
        identifies: bool = False,
        is_of_process: bool = False,
    ) -> None:
        self.name = name
        self.parse = parse  # gives None for a text that says nothing
        self.keys, self.shape = keys, shape  # it is read wherever one of the keys stands before such a value
        self.identifies = identifies  # lines that differ in it are about different failures
        self.is_of_process = is_of_process  # it holds even when it comes from a mere echo of the failure
        FIELDS[name] = self

    def __repr__(self) -> str:
        return self.name


class Fields(dict[Field[Any], Any]):
    """A dictionary in which each value has the type of its fact."""

    __slots__ = ()

    if TYPE_CHECKING:

        def __getitem__(self, fact: Field[T]) -> T: ...
        def __setitem__(self, fact: Field[T], value: T) -> None: ...
        def get(self, fact: Field[T]) -> T | None: ...  # type: ignore[override]

    def add(self, fact: Field[T], value: T | None) -> None:
        """If it is not known yet."""
        if value is not None and fact not in self:
            self[fact] = value

    def first(self, *facts: Field[T]) -> T | None:
        """The value of the first of these that is known."""
        for fact in facts:
            if fact in self:
                return self[fact]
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


def _is_said(_: str) -> bool:
    return True


# Which task it is. Task ids wrap, so the ids alone are not enough.
PID = Field("pid", _decimal, identifies=True)
DEVICE = Field("device", _decimal, "device_id", "dev_id", "deviceid", identifies=True)
STREAM = Field("stream", _decimal, "stream_id", "streamid", "streamId", identifies=True)
TASK = Field("task", _decimal, "task_id", "task_pos", "pos", "taskid", "taskId", identifies=True)
FLIP = Field("flip", _decimal, "flip_num", identifies=True)
SERIAL = Field("serial", _decimal, identifies=True)
TASK_SN = Field("task_sn", _decimal, "task_sn")  # on Ascend 950, the one id that the host, GE and the device share
WIDE_TASK = Field("wide_task", _decimal, "flip_task_id")  # the task, with the number of wraps above its 16 bits
SCHEDULER_PID = Field("scheduler_pid", _decimal, identifies=True)
ONE_OF_PIDS = Field("one_of_pids", _decimal)  # where several processes logged nothing but a code
CURRENT_DEVICE = Field("current_device", _decimal, is_of_process=True)  # of the thread that noticed the error
TIME = Field("time", _text)
DEVICE_TIME = Field("device_time", _text)  # another clock, which is never compared with the host's

# The op's name, by who gave it, and its kernel.
OP = Field("op", _text, "op_name", shape=_NAME, identifies=True)
INFO_OP = Field("info_op", _text, identifies=True)
GE_OP = Field("ge_op", _text)
TF_OP = Field("tf_op", _text, identifies=True)
DEVICE_OP = Field("device_op", _text, identifies=True)
OP_TYPE = Field("op_type", _text)
KERNEL = Field("kernel", _text, "kernelName", "kernel_name", shape=_NAME, identifies=True)
LIBRARY = Field("library", _text, "soName", "so_name", shape=_NAME)
FUNCTION = Field("function", _text, "funcName", "func_name", shape=_NAME)
VICTIM = Field("victim", _text, is_of_process=True)  # the op that was running when the error surfaced
LATE_VICTIM = Field("late_victim", _text, is_of_process=True)

# Codes. The first three are the AICPU kernel's, by who gave it.
ERRCODE = Field("errcode", _decimal, "errcode", identifies=True)
RESULT = Field("result", _decimal, identifies=True)
STATUS = Field("status", _hex, "sqSwStatus", identifies=True)
HOST_CODE = Field("host_code", _host_code, "retCode", "retcode", "errorCode")
API_CODE = Field("api_code", _decimal, is_of_process=True)
REPORT_CODE = Field("report_code", _text, identifies=True, is_of_process=True)
ERROR_TYPE = Field("error_type", _hex, "errType")

TIMED_OUT = Field("timed_out", _is_said)
ONLY_WAITED = Field("only_waited", _is_said)
TICKS = Field("ticks", _decimal, "timeOut")
TICKS_PER_SECOND = Field("ticks_per_second", _decimal, "tickFreq")

# The log's own words for why, the best first.
CAUSE = Field("cause", _text, identifies=True)  # from the AICPU kernel
PARSER_WORDS = Field("parser_words", _text)
CORE_ERROR = Field("core_error", _text)  # from a core of AI Core. The cores of one task may differ in it.
HOST_WORDS = Field("host_words", _text, "msg", shape=_SENTENCE)
REPORT_TEXT = Field("report_text", _text, identifies=True, is_of_process=True)
LINE_TEXT = Field("line_text", _text)

# What a parser's message means.
RULE = Field("rule", _text)
MEANING = Field("meaning", _text)
