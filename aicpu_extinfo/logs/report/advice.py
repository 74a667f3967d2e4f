"""What a failure means, and what to do next. Advice is given only where the log supports it."""

import re
from collections.abc import Collection
from typing import NamedTuple

from ..correlate.merging import is_collective, only_waited
from ..parse.events import Event
from ..read.paths import Origin
from ..tables import codes, fields as f
from ..tables.engines import AICPU, Engine
from ..tables.fields import Fields
from ..tables.kernel_codes import meaning_of_kernel_code

_USUAL_ROOT = "~/ascend/log/"
_NAME_A_TASK = (f.TASK, f.OP, f.TF_OP, f.DEVICE_OP, f.KERNEL)
_NAME_AN_OP = (f.INFO_OP, f.OP, f.GE_OP, f.TF_OP, f.DEVICE_OP, f.OP_TYPE, f.KERNEL)


class MissingFile(NamedTuple):
    path: str
    advice: str


class GivenFiles:
    """The files of one machine that were read. Such a file is never asked for."""

    def __init__(self, origins: Collection[Origin] = (), with_device_lines: Collection[str] = ()) -> None:
        self._with_device_lines = with_device_lines  # people paste both logs into one file
        self._plogs = {pid for each in origins if each.is_plog for pid in (each.pid, None)}
        self._device_logs = {pid for each in origins if each.is_device_log for pid in (each.pid, None)}
        self._root = min((each.root for each in origins if each.root is not None), default=_USUAL_ROOT)

    def missing(self, failure: Event) -> MissingFile | None:
        """For a failure on AICPU: the plog names the task, and the device log has the kernel's own message."""
        fields, root = failure.fields, failure.stream.origin.root
        folder, pid, device = self._root if root is None else root, failure.pid or "*", fields.get(f.DEVICE)
        if fields.keys().isdisjoint(_NAME_A_TASK) and failure.pid not in self._plogs:
            advice = "Also give the whole plog, which names the task. $ASCEND_PROCESS_LOG_PATH may have moved it."
            return MissingFile(f"{folder}debug/plog/plog-{pid}_*.log", advice)
        is_in_file = any(source in self._with_device_lines for source in failure.first_lines)
        if is_in_file or failure.pid in self._device_logs:
            return None
        advice = "Also give the device log, which may say why the kernel failed. `msnpureport -f` exports it, as root."
        return MissingFile(f"{folder}debug/device-{'*' if device is None else device}/device-{pid}_*.log", advice)


def meaning_of(engine: Engine, fields: Fields) -> str:
    """A sentence that says no more than the codes and the words prove."""
    if f.MEANING in fields:
        return fields[f.MEANING]
    code = _best_code(engine, fields)
    if f.HARDWARE_FAULT in fields and not (code and code.implies == codes.HARDWARE):
        return "The log reports a hardware fault."
    meaning = _what_happened(engine, fields, code)
    if engine.runs_kernels and is_collective(fields):
        return f"{meaning} The kernel may be part of a collective. If so, the fault may be on another rank."
    return meaning


def _what_happened(engine: Engine, fields: Fields, code: codes.Code | None) -> str:
    if engine is AICPU and f.TIMED_OUT in fields:
        ticks, rate = fields.get(f.TICKS), fields.get(f.TICKS_PER_SECOND)
        limit = f"{ticks / rate:g} s" if ticks and rate else "time"
        return f"The AICPU kernel did not finish in {limit}."
    if only_waited(fields) and not (code and code.implies == codes.WAIT):
        return codes.WAITED.meaning
    return code.meaning if code else engine.meaning


def _best_code(engine: Engine, fields: Fields) -> codes.Code | None:
    if f.HARDWARE_CODE in fields:
        return codes.host_code(fields[f.HARDWARE_CODE])
    if engine is not AICPU:
        return _best_host_code(engine, fields)
    code = meaning_of_kernel_code(fields)
    return codes.NO_LIBRARY if f.NOT_LOADED in fields and not (code and code.implies) else code


def _best_host_code(engine: Engine, fields: Fields) -> codes.Code | None:
    logged = [codes.host_code(fields[field]) for field in (f.API_CODE, f.HOST_CODE) if field in fields]
    if f.REPORT_CODE in fields:
        logged.insert(0, codes.report_code(fields[f.REPORT_CODE]))
    fitting = (code for code in logged if code and code.engine in (engine, None))
    return min(fitting, key=lambda code: (code.is_generic, not code.engine), default=None)


def next_step_for(fields: Fields, missing: MissingFile | None, cause: str | None) -> str | None:
    if f.HARDWARE_FAULT in fields:
        return (codes.host_code(fields.get(f.HARDWARE_CODE) or 0) or codes.HARDWARE_FAILED).next_step
    if f.NOT_LOADED in fields:
        return codes.NO_LIBRARY.next_step
    if re.search("cannot open shared object|undefined symbol", cause or ""):  # the words of Linux's loader
        return "A library did not load. Check that the library is installed, matches CANN, and is in LD_LIBRARY_PATH."
    if f.MEANING in fields:
        return fields.get(f.REMEDY)
    if fields.first(f.KERNEL_WORDS, f.ASSERTION):
        return "The cause is a message from the device. Check what that message names."
    return _how_to_learn_more(fields, missing) if missing else None


def _how_to_learn_more(fields: Fields, missing: MissingFile) -> str:
    if f.USES_TORCH in fields and fields.first(*_NAME_AN_OP) is None:
        return f"{missing.advice} With ASCEND_LAUNCH_BLOCKING=1, torch_npu raises the error in the op that failed."
    return missing.advice


def about_fallback(fields: Fields) -> tuple[str, str]:
    """Its meaning and its next step."""
    if f.OP_TYPE in fields:
        return (
            "The op runs on AICPU, which is slow, because AI Core does not accept int32 or int64 for it.",
            "Cast the op's input to float32, but only if no value is above 16,777,216: larger integers would change.",
        )
    return (
        "A preferred engine refused the op, so the op may run on AICPU.",
        "Run `extinfo list MODEL` to see whether the op is on AICPU, and what to try.",
    )
