"""An incident as an answer: what failed, where, the log's own words for why, and what to do next."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ...phrases import count
from ..correlate.merging import MAX_EVIDENCE, only_waited
from ..parse.events import ErrorLine, Event, thinned
from ..quotes.quoter import QuotedLog
from ..read.entries import Evidence
from ..tables import codes, fields as f
from ..tables.engines import AI_CORE, AICPU, ERROR_LINES, OTHER, Engine
from ..tables.fields import Fields
from ..tables.kernel_codes import is_misread_by_host, kernel_code, meaning_of_kernel_code
from ..tables.patterns import JoinRole
from ..tables.vocabulary import without_digits
from .advice import GivenFiles, about_fallback, meaning_of, next_step_for

IncidentKind = Literal["exception", "timeout", "error", "blob", "fallback"]

_OF_THE_DEVICE = range(507_000, 508_000)  # API codes that a later call may get for an earlier task
_CAUSES = (f.HARDWARE_WORDS, f.KERNEL_WORDS, f.ASSERTION, f.PARSER_WORDS, f.CORE_ERROR, f.HOST_WORDS)
_ENTRY_POINTS = ("RunCpuKernel", "RunCpuKernelWithBlock", "TFOperateAPI")  # of many kernels, so they name no op
_VERBS = {"timeout": "timed out", "blob": "has a blob that was refused"}


class Incident(NamedTuple):
    """One failure of one process, a warning about a fallback, or a file's tracebacks. What is not known is None."""

    source: str
    line: int
    kind: IncidentKind
    headline: str  # what failed, and how
    message: str  # what that means, in plain words
    op: str | None = None  # what to call the op: its name, else its type, its kernel or its own entry point
    op_name: str | None = None
    op_type: str | None = None
    kernel: str | None = None
    library: str | None = None
    function: str | None = None
    pid: int | None = None
    device_id: int | None = None
    stream_id: int | None = None
    task_id: int | None = None
    flip_num: int | None = None
    time: str | None = None
    error_code: int | None = None
    cause: str | None = None  # the log's own words
    rule: str | None = None
    surfaced_in: str | None = None  # the op that was running when the error surfaced. Another may have failed.
    next_step: str | None = None
    fetch: str | None = None  # the log file that has what is missing
    times: int = 1
    evidence: tuple[Evidence, ...] = ()
    engine: str = OTHER.name
    runs_on: str | None = None  # the engine, for people
    host: str | None = None
    worker: str | None = None  # a launcher's name for the process, if the logs have several such names
    api_code: int | None = None
    report_code: str | None = None
    quotes: tuple[str, ...] = ()  # the other error lines of the process, from its first
    last_words: tuple[str, ...] = ()  # for a file's tracebacks: their exceptions
    details: tuple[tuple[str, str], ...] = ()  # whatever else the log gives, each value after its name
    only_waited: bool = False
    follows: Evidence | None = None  # if it only waited: the first failure of its run
    run: int = 1  # counted from the oldest


def to_incident(failure: Event, host: str | None, worker: str | None, given: GivenFiles) -> Incident:
    engine, kind = failure.engine or AICPU, _kind(failure)
    fields = _with_kernel_code_read(failure.fields) if engine is AICPU else failure.fields
    missing = given.missing(failure) if engine is AICPU and kind in ("exception", "timeout") else None
    op_name, function, surfaced_in = _names(fields, engine, kind)
    op = _best_name(op_name, fields, function)
    cause, quotes = _own_words(failure, fields, engine, op)
    meaning, next_step = meaning_of(engine, fields), next_step_for(fields, missing, cause)
    if kind == "fallback":
        meaning, next_step = about_fallback(fields)
    return Incident(
        *failure.place,
        kind=kind,
        headline=f"{op or _subject(fields, engine, kind)} {_VERBS.get(kind, engine.verb)}",
        message=meaning,
        op=op,
        op_name=op_name,
        op_type=fields.get(f.OP_TYPE),
        kernel=fields.get(f.KERNEL),
        library=fields.get(f.LIBRARY),
        function=function,
        pid=failure.pid,
        device_id=fields.get(f.DEVICE) if engine is AICPU else fields.first(f.DEVICE, f.CURRENT_DEVICE),
        stream_id=fields.get(f.STREAM),
        task_id=fields.first(f.TASK, f.WIDE_TASK),
        flip_num=fields.get(f.FLIP),
        time=fields.first(f.TIME, f.DEVICE_TIME),
        error_code=kernel_code(fields) if engine is AICPU else None,
        cause=cause,
        rule=fields.get(f.RULE),
        surfaced_in=surfaced_in,
        next_step=next_step,
        fetch=missing.path if missing else None,
        times=max(failure.times, 1),
        evidence=tuple(failure.evidence),
        engine=engine.name,
        runs_on=engine.title,
        host=host,
        worker=worker,
        api_code=fields.first(f.HARDWARE_CODE, f.API_CODE),
        report_code=fields.get(f.REPORT_CODE),
        quotes=quotes,
        details=_details(fields, engine),
        only_waited=only_waited(fields),
    )


def tracebacks_incident(log: QuotedLog) -> Incident:
    """All Python tracebacks of a file together. They do not show whether the job failed, nor where or why."""
    evidence = tuple(Evidence(log.source, quote.line) for quote in log.exceptions[:MAX_EVIDENCE])
    return Incident(
        *evidence[0],
        kind="error",
        headline=f"{log.source} has {count(log.tracebacks, 'Python traceback')}",
        message="A program printed a traceback. It may have gone on after that.",
        times=log.tracebacks,
        evidence=evidence,
        last_words=tuple(log.last_words),
    )


def _with_kernel_code_read(logged: Fields) -> Fields:
    """Only all lines together show which kind of kernel returned a code."""
    fields = Fields(logged)
    if code := meaning_of_kernel_code(fields):
        fields.update(dict.fromkeys(code.implies, True))
    if is_misread_by_host(fields):
        fields.pop(f.HOST_WORDS, None)
    return fields


def _kind(failure: Event) -> IncidentKind:
    if failure.role is JoinRole.FALLBACK:
        return "fallback"
    if failure.role is JoinRole.REFUSAL:
        return "blob"
    if f.TIMED_OUT in failure.fields and not _is_exception_on_ai_core(failure):
        return "timeout"
    return "exception" if f.TASK in failure.fields or (failure.engine and failure.engine.runs_kernels) else "error"


def _is_exception_on_ai_core(failure: Event) -> bool:
    """After one core has failed, the others may run into a timeout. The API code tells which came first."""
    code = codes.host_code(failure.fields.get(f.API_CODE) or 0)
    return code is not None and code.engine is AI_CORE and f.TIMED_OUT not in code.implies


def _subject(fields: Fields, engine: Engine, kind: IncidentKind) -> str:
    if kind == "blob":
        return "An op"
    return "A task" if engine is OTHER and f.TASK in fields else engine.subject


def _names(fields: Fields, engine: Engine, kind: IncidentKind) -> tuple[str | None, str | None, str | None]:
    """The op's name, the kernel's entry point, and the op in which the error surfaced."""
    name, function = fields.first(f.INFO_OP, f.OP, f.GE_OP, f.TF_OP), fields.get(f.FUNCTION)
    # Where the device does not know the op yet, it logs the entry point in its place.
    if fields.get(f.DEVICE_OP) in _ENTRY_POINTS:
        function = function or fields[f.DEVICE_OP]
    else:
        name = name or fields.get(f.DEVICE_OP)
    # If the call itself was refused, nothing was asynchronous, and the op that was running is the one at fault.
    running = fields.first(f.LAUNCHED_OP, f.CALLED_OP)
    is_from_device = (fields.first(f.HARDWARE_CODE, f.API_CODE) or 0) in _OF_THE_DEVICE
    if kind == "blob" or (kind == "error" and engine is OTHER and not is_from_device):
        return name or running, function, None
    return name, function, running


def _best_name(op_name: str | None, fields: Fields, function: str | None) -> str | None:
    own_entry_point = None if function in _ENTRY_POINTS else function
    return op_name or fields.first(f.OP_TYPE, f.KERNEL) or own_entry_point


def _own_words(failure: Event, fields: Fields, engine: Engine, op: str | None) -> tuple[str | None, tuple[str, ...]]:
    """The cause and the quotes. No line is given twice."""
    lines = thinned(sorted(failure.quotes))
    unexplained = [line.text for line in lines if not line.is_explained or line.place in failure.lines_to_quote]
    cause = next(iter(unexplained), None) if engine is ERROR_LINES else _cause(fields, engine)
    knows_enough = cause or op or (unexplained and f.TASK in fields)
    return cause, _besides(cause, unexplained if knows_enough else _with_evidence(lines, failure))


def _with_evidence(lines: list[ErrorLine], failure: Event) -> list[str]:
    """If an incident says little, it also quotes the lines that it explains."""
    return [line.text for line in lines if not line.is_explained or line.place in failure.evidence]


def _besides(cause: str | None, texts: list[str]) -> tuple[str, ...]:
    return tuple(text for text in texts if not (cause and text.endswith(cause)))


def _cause(fields: Fields, engine: Engine) -> str | None:
    """A report gathers all that its thread met. So beside a kernel that failed, a generic error is no cause."""
    is_generic = f.REPORT_CODE in fields and codes.report_code(fields[f.REPORT_CODE]).is_generic
    if engine.runs_kernels and is_generic:
        return fields.first(*_CAUSES, f.LINE_TEXT)
    return fields.first(*_CAUSES, f.REPORT_TEXT, f.LINE_TEXT)


def _details(fields: Fields, engine: Engine) -> tuple[tuple[str, str], ...]:
    pairs = []
    if engine is AICPU and f.DEVICE not in fields and f.CURRENT_DEVICE in fields:  # it may not be the driver's id
        pairs.append(("device", f"{fields[f.CURRENT_DEVICE]}, as the program numbers it"))
    for field, value in fields.items():
        if field.is_detail:
            pairs += [(field.name, str(each)) for each in (value if isinstance(value, tuple) else (value,))]
    return tuple(pairs)


def group_alike(incidents: Iterable[Incident]) -> list[list[Incident]]:
    """The same failure on many devices, or many times, is one group. The groups keep the order of their first."""
    groups: dict[object, list[Incident]] = {}
    for each in incidents:
        is_known = each.op or each.cause or each.error_code is not None or each.only_waited
        task = None if is_known else (each.stream_id, each.task_id)  # with nothing else to go by, only the ids can
        what = each.headline, each.kernel, each.library
        why = each.error_code, without_digits(each.cause or ""), each.message
        groups.setdefault((what, why, task), []).append(each)
    return list(groups.values())
