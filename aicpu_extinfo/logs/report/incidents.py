"""An incident as an answer: what failed, where, the log's own words for why, and what to do next."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from ..correlate.candidates import Candidate
from ..parse.events import IN_REFUSAL
from ..tables import fields as f
from ..tables.engines import AICPU, ENGINES, OTHER
from ..tables.fields import Fields
from ..tables.patterns import Role
from .advice import Gaps, advice_for, advice_for_fallback, kernel_code, only_waited
from .fetching import Given

Kind = Literal["exception", "timeout", "error", "blob", "fallback"]

_OF_THE_DEVICE = range(507_000, 508_000)  # API codes that a later call may get for an earlier task
_CAUSES = (f.CAUSE, f.PARSER_WORDS, f.CORE_ERROR, f.HOST_WORDS)
_NUMBERS = re.compile(r"0x[0-9a-f]+|\d+")
_ENTRY_POINTS = ("RunCpuKernel", "RunCpuKernelWithBlock", "TFOperateAPI")  # of many kernels, so they name no op


class Evidence(NamedTuple):
    """One line of a log, counted from 1."""

    source: str
    line: int


class Incident(NamedTuple):
    """One failure of one process, or one warning about a fallback. What is not known is None."""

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
    engine: str
    host: str | None
    api_code: int | None
    report_code: str | None
    quotes: tuple[str, ...]  # what else the process logged as an error, beside the failure
    only_waited: bool
    follows: Evidence | None = None  # if it only waited: the first failure of its run
    run: int = 1  # counted from the oldest

    @property
    def op(self) -> str | None:
        """What to call the op: its name, else its type, its kernel or its own entry point."""
        entry_point = None if self.function in _ENTRY_POINTS else self.function
        return self.op_name or self.op_type or self.kernel or entry_point

    @property
    def subject(self) -> str:
        """What failed, for the start of a sentence."""
        if self.op or self.kind == "blob":
            return self.op or "An op"
        return "A task" if self.engine == OTHER.name and self.task_id is not None else ENGINES[self.engine].subject


def to_incident(candidate: Candidate, host: str | None, given: Given) -> Incident:
    facts, engine, kind = candidate.facts, candidate.engine or AICPU, _kind(candidate)
    cause = _cause(candidate)
    quotes = tuple([text for _, _, text in sorted(candidate.quotes.values()) if text != cause])
    fetch = given.missing(candidate) if engine is AICPU and kind in ("exception", "timeout") else None
    advice = advice_for_fallback(facts) if kind == "fallback" else advice_for(engine, facts, _gaps(candidate, fetch))
    op_name, function = _op_and_function(facts)
    victim = facts.first(f.VICTIM, f.LATE_VICTIM)
    if kind == "error" and engine is OTHER and not op_name and facts.get(f.API_CODE) not in _OF_THE_DEVICE:
        op_name, victim = victim, None  # the call itself was refused, so nothing was asynchronous
    evidence = tuple([Evidence(source, line) for _, line, source in candidate.evidence])
    return Incident(
        *evidence[0],
        kind=kind,
        message=advice.meaning,
        op_name=op_name,
        op_type=facts.get(f.OP_TYPE),
        kernel=facts.get(f.KERNEL),
        library=facts.get(f.LIBRARY),
        function=function,
        pid=facts.get(f.PID),
        device_id=facts.get(f.DEVICE) if engine is AICPU else facts.first(f.DEVICE, f.CURRENT_DEVICE),
        stream_id=facts.get(f.STREAM),
        task_id=facts.first(f.TASK, f.WIDE_TASK),
        flip_num=facts.get(f.FLIP),
        time=facts.first(f.TIME, f.DEVICE_TIME),
        error_code=kernel_code(facts) if engine is AICPU else None,
        cause=cause,
        rule=facts.get(f.RULE),
        surfaced_in=victim,
        next_step=advice.next_step,
        fetch=fetch,
        times=max(candidate.times, 1),
        evidence=evidence,
        engine=engine.name,
        host=host,
        api_code=facts.get(f.API_CODE),
        report_code=facts.get(f.REPORT_CODE),
        quotes=quotes,
        only_waited=only_waited(facts),
    )


def _cause(candidate: Candidate) -> str | None:
    """A report gathers all that its thread met. So beside a kernel that failed, a vague one is only quoted."""
    facts = candidate.facts
    is_of_kernel = candidate.engine is not None and candidate.engine.runs_kernels
    if is_of_kernel and (facts.get(f.REPORT_CODE) or "").endswith("9999"):
        return facts.first(*_CAUSES, f.LINE_TEXT)
    return facts.first(*_CAUSES, f.REPORT_TEXT, f.LINE_TEXT)


def _gaps(candidate: Candidate, fetch: str | None) -> Gaps:
    lacks_plog = "/plog-" in (fetch or "")
    return Gaps(lacks_plog, bool(fetch) and not lacks_plog, not candidate.quotes)


def _kind(candidate: Candidate) -> Kind:
    if candidate.role is Role.FALLBACK:
        return "fallback"
    if candidate.role in IN_REFUSAL:
        return "blob"
    if f.TIMED_OUT in candidate.facts:
        return "timeout"
    return "exception" if f.TASK in candidate.facts or (candidate.engine and candidate.engine.runs_kernels) else "error"


def _op_and_function(facts: Fields) -> tuple[str | None, str | None]:
    """Where the device does not know the op yet, it logs the entry point in its place."""
    name, function = facts.first(f.INFO_OP, f.OP, f.GE_OP, f.TF_OP), facts.get(f.FUNCTION)
    from_device = facts.get(f.DEVICE_OP)
    if from_device in _ENTRY_POINTS:
        return name, function or from_device
    return name or from_device, function


def group_alike(incidents: Iterable[Incident]) -> list[list[Incident]]:
    """The same failure on many devices, or many times, is one group. The groups keep the order of their first."""
    groups: dict[object, list[Incident]] = {}
    for each in incidents:
        is_known = each.op or each.cause or each.error_code is not None or each.only_waited
        task = None if is_known else (each.stream_id, each.task_id)  # with nothing else to go by, only the ids can
        what = each.engine, each.kind, each.op, each.kernel, each.library
        why = each.error_code, _NUMBERS.sub("", each.cause or ""), each.message
        groups.setdefault((what, why, task), []).append(each)
    return list(groups.values())
