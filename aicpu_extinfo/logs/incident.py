"""An incident as an answer: the op, the cause, what the code means, and what to do next."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Literal, NamedTuple

from ..rules import RULES
from . import codes
from .clues import Origin
from .drafts import Draft

Kind = Literal["exception", "timeout", "blob", "fallback"]

LOG_ROOT = "~/ascend/log"
_NO_CODE = "an AICPU kernel failed, and the log does not give the device's code"
_ENTRY_POINTS = ("RunCpuKernel", "RunCpuKernelWithBlock", "TFOperateAPI")  # logged where the op's name is not known


class Evidence(NamedTuple):
    """One line of a log, counted from 1."""

    source: str
    line: int


class Incident(NamedTuple):
    """One failed task of one process on one device, or one warning about a fallback. What is not known is None."""

    source: str
    line: int
    kind: Kind
    message: str  # what happened, in plain words
    op_name: str | None
    op_type: str | None
    kernel: str | None
    library: str | None
    function: str | None
    pid: int | None
    device_id: int | None
    stream_id: int | None
    task_id: int | None
    flip_num: int | None
    time: str | None
    error_code: int | None
    cause: str | None  # the log's own words
    rule: str | None
    surfaced_in: str | None  # the op that was running when the error surfaced. It is not the one that failed.
    next_step: str
    fetch: str | None  # the log file that has what is missing
    times: int
    evidence: tuple[Evidence, ...]

    @property
    def op(self) -> str | None:
        """What to call the op: its name, else its type or its kernel."""
        return self.op_name or self.op_type or self.kernel


def to_incident(draft: Draft, kind: Kind, given: Collection[Origin]) -> Incident:
    """`given` are the plog and device files that were read."""
    facts = draft.facts
    kind = "timeout" if kind == "exception" and "timeout" in facts else kind
    device_op = facts.get("device_op")
    is_entry_point = device_op in _ENTRY_POINTS
    names = (*map(facts.get, ("info_op", "op", "ge_op", "tf_op")), None if is_entry_point else device_op)
    error_code = _error_code(facts)
    fetch = _file_to_fetch(facts, given) if kind in ("exception", "timeout") else None
    message, next_step = _advice(kind, facts, error_code, fetch)
    evidence = tuple([Evidence(source, line) for _, line, source in draft.evidence])
    return Incident(
        *evidence[0],
        kind=kind,
        message=message,
        op_name=next(filter(None, names), None),
        op_type=facts.get("op_type"),
        kernel=facts.get("kernel"),
        library=facts.get("library"),
        function=facts.get("function") or (device_op if is_entry_point else None),
        pid=_number(facts, "pid"),
        device_id=_number(facts, "device"),
        stream_id=_number(facts, "stream"),
        task_id=_number(facts, "task"),
        flip_num=_number(facts, "flip"),
        time=facts.get("time") or facts.get("device_time"),
        error_code=error_code,
        cause=facts.get("cause") or facts.get("parser_words") or facts.get("msg"),
        rule=facts.get("rule"),
        surfaced_in=facts.get("victim") or facts.get("late_victim"),
        next_step=next_step,
        fetch=fetch,
        times=max(draft.times, 1),
        evidence=evidence,
    )


def _number(facts: Mapping[str, str], name: str) -> int | None:
    return int(facts[name]) if name in facts else None


def _error_code(facts: Mapping[str, str]) -> int | None:
    return next((int(facts[name]) for name in ("errcode", "result", "status") if name in facts), None)


def _advice(kind: Kind, facts: Mapping[str, str], error_code: int | None, fetch: str | None) -> tuple[str, str]:
    if kind == "fallback":
        return _about_fallback(facts)
    if "message" in facts:
        rule = facts.get("rule")
        return facts["message"], RULES[rule].remedy if rule else "Check the op's shapes where the graph is built."
    if kind == "timeout":
        ticks, rate = (facts.get(name, "") for name in ("ticks", "ticks_per_second"))
        limit = f"{int(ticks) / int(rate):g} s" if ticks.isdecimal() and rate.isdecimal() and int(rate) else "time"
        return f"the AICPU kernel did not finish in {limit}", codes.TIMEOUT.next_step
    code = None if error_code is None else codes.errcode(error_code)
    message = code.meaning[0].lower() + code.meaning[1:].removesuffix(".") if code else _NO_CODE
    if code and "device log" not in code.next_step:
        return message, code.next_step
    if "cause" in facts:
        return message, "Check what the kernel's message points to: the op's inputs, or its attributes."
    if fetch:
        return message, "Run `extinfo log` again with the file below. These lines do not say why it failed."
    return (
        message,
        "The logs do not say why. Run the job again with ASCEND_GLOBAL_LOG_LEVEL=1, and keep the whole folder.",
    )


def _about_fallback(facts: Mapping[str, str]) -> tuple[str, str]:
    if "op_type" in facts:
        return (
            "it runs on AICPU, which is slow, because AI Core does not accept int32 or int64 for it",
            "Cast its input to float32.",
        )
    return (
        "a preferred engine refused it, so it may run on AICPU",
        "Run `extinfo list MODEL` to see whether it is on AICPU, and what to try.",
    )


def _file_to_fetch(facts: Mapping[str, str], given: Collection[Origin]) -> str | None:
    """The plog names the task, and the device log has the cause. A file that was given is never asked for."""
    pid, device = facts.get("pid"), facts.get("device")
    is_on_device = "dpid" in facts or "result" in facts
    is_named = any(name in facts for name in ("task", "op", "tf_op", "device_op"))
    any_pid = pid or facts.get("one_of_pids")
    has_plog = Origin(any_pid) in given if any_pid else any(each.pid and not each.is_device_log for each in given)
    if not is_named and not has_plog:
        return f"{LOG_ROOT}/debug/plog/plog-{pid or '*'}_*.log"
    if pid and device:
        has_device_log = Origin(pid, device, True) in given or Origin(pid, None, True) in given
    else:
        ours = (each for each in given if each.is_device_log and pid in (None, each.pid))
        has_device_log = any(None in (device, each.device) or device == each.device for each in ours)
    if "cause" in facts or is_on_device or has_device_log:
        return None
    return f"{LOG_ROOT}/debug/device-{device or '*'}/device-{pid or '*'}_*.log"


def in_order(incidents: Iterable[Incident], places: Mapping[str, int]) -> list[Incident]:
    """By time if all have one, and else by their first line. `places` numbers the files in reading order."""
    by_line = sorted(incidents, key=lambda each: (places[each.source], each.line))
    return sorted(by_line, key=lambda each: each.time or "") if all(each.time for each in by_line) else by_line


def group_alike(incidents: Iterable[Incident]) -> list[list[Incident]]:
    """The same failure on many cards, or many times, is one group. The groups keep the order of their first."""
    groups: dict[object, list[Incident]] = {}
    for each in incidents:
        is_known = each.op or each.cause or each.error_code is not None
        task = None if is_known else (each.stream_id, each.task_id)  # with nothing else to go by, only the ids can
        key = each.kind, each.op, each.kernel, each.library, each.error_code, each.cause, each.message, task
        groups.setdefault(key, []).append(each)
    return list(groups.values())
