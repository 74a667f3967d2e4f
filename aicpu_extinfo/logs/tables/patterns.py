"""The wordings that we know. Each is one entry: a text to search for, a pattern, and what the line proves.

A named group of a pattern gives the fact of that name. Where two wordings start at the same place, the first one wins.
Every repeat in a pattern has a bound, so no line takes more than linear time.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from .codes import REPORT_CODE
from .engines import AI_CORE, AICPU, HCCL, MEMORY, OTHER, Engine
from .fields import ONLY_WAITED, TIMED_OUT, Field
from .times import LOGGED_TIME


class Role(Enum):
    """How a line is joined to others."""

    HOST = auto()  # by its ids, or if it has none, to its process's nearest failure
    SEQUEL = auto()  # by the ids of the entry before it
    ECHO = auto()  # to a failure beside it, to which it adds only what holds for the whole process
    CLOSING = auto()  # it ends the run of lines of a thread of the AICPU scheduler
    KERNEL = auto()  # it is in such a run, and proves a failure even if no closing line follows
    WORDS = auto()  # it is in such a run, and may be the cause
    RELAY = auto()  # it is in such a run, and is never the cause
    PARSER = auto()  # a parser refused a blob
    CALLER = auto()  # the parser's caller says so again
    FALLBACK = auto()
    PROCESS = auto()  # it says whose lines these are
    QUOTE = auto()  # we do not know its words, so they are shown as they are
    NOISE = auto()  # it comes with every failure of its kind, and says nothing


class Pattern(NamedTuple):
    keyword: str  # must stand before the first comma, if a line can be wrapped there
    pattern: str = ""  # if it is more than the keyword
    engine: Engine | None = None  # a failure. A code in the line may name another engine.
    role: Role = Role.HOST
    has_keys: bool = False  # pairs such as `stream_id=7` follow
    is_generic: bool = False  # it is also logged after a failure on any other engine
    implies: tuple[Field[bool], ...] = ()
    is_cause: bool = False  # the whole line says why
    is_in_chatter: bool = False  # CANN logs it below ERROR level
    is_counted: bool = False  # each one adds to an incident's `times`
    rule: str | None = None
    meaning: str | None = None  # for a parser's message: a template for the same in plain words


_N = r"\d{1,10}"
_AICPU = "(?:AI ?CPU|[Aa]icpu)"
_NAME = r"[^\s,\[\]]{1,1024}"
_IN_BRACKETS = r"(?:[^\[\]]|\[[^\[\]]{0,64}\]){0,1024}"
_BEFORE_CODE = (
    r"(?i:(?:\berr(?:or)?[ _]?(?:code|no)?|\bret(?:urn|[ _]?code)?|result|failed)(?: ?[:=\[] ?| is:? ?)|code |return )"
)
_TIMEOUT, _WAIT = (TIMED_OUT,), (TIMED_OUT, ONLY_WAITED)


def _with_keys(keyword: str, pattern: str, engine: Engine | None, *implies: Field[bool]) -> Pattern:
    return Pattern(keyword, pattern, engine, has_keys=True, is_generic=engine in (None, OTHER), implies=implies)


def _tasks_of_type(names: str, engine: Engine, *implies: Field[bool]) -> list[Pattern]:
    """The lines that the runtime logs for a task of any type. `names` are its names for the types of one engine."""
    of_type = rf"(?=[^\[]{{0,160}}?\b(?:sqe_|task_)?type=\d{{1,3}} ?[(\[](?i:{names})[)\]])"
    return [
        _with_keys("Task run failed", f"Task run failed{of_type}", engine, *implies),
        _with_keys("Task run timeout", f"Task run timeout{of_type}", engine, TIMED_OUT, *implies),
        _with_keys("ask exception!", f"[Tt]ask exception!{of_type}", engine, *implies),
        _with_keys("Real fault task", f"Real fault task{of_type}", engine, *implies),
        _with_keys("ask execution failed", rf"(?:\bThe t|\bT)ask execution failed{of_type}", engine, *implies),
    ]


_FFTS = r"(?i:fftsplus) task execut(?:e|ion) failed"
_EXCEPTION_INFO = rf"stream id=(?P<stream>{_N}),[^\[]{{0,60}}?task id=(?P<task>{_N}), ?task type="

_ON_AICPU = [
    _with_keys("kernel execute failed", rf"{_AICPU} kernel execute failed", AICPU)._replace(is_counted=True),
    _with_keys("kernel execution failed", rf"{_AICPU} kernel execution failed", AICPU)._replace(is_counted=True),
    _with_keys(
        "The error from device(",
        rf"serial number is (?P<serial>{_N}), ?an exception occurred during {_AICPU} execution",
        AICPU,
    ),
    _with_keys("CPU execution", rf"exception (?:occurred )?during (?:fftsplus )?{_AICPU} execution", AICPU),
    *_tasks_of_type("(?:kernel_)?aicpu(?:_[dh])?", AICPU),
    _with_keys("ask exception!", r"[Tt]ask exception!(?=[^\[]{0,160}?\b(?:task_)?type=1(?![\d(]))", AICPU),
    _with_keys("ask execut", rf"{_FFTS}(?=.{{0,160}}?aicpu (?:error|exception))", AICPU),
    _with_keys("reports an AI CPU task error", "", AICPU),
    _with_keys("aicpu model retCode", r"aicpu model (?=retCode)", AICPU),
    _with_keys("Dvpp task error", "", AICPU),
    _with_keys("hccl aicpu task error", "", HCCL)._replace(is_generic=True, is_cause=True),
    Pattern("Exception info:TGID", f"{_EXCEPTION_INFO}aicpu kernel", AICPU),
    Pattern(
        " that times out is on device",
        rf"The AI CPU operator (?P<kernel>\S{{0,256}}) ?that times out is on device (?P<device>{_N}) "
        rf"stream (?P<stream>{_N})(?:\. The task ID is| task) (?P<task>{_N})"
        r"(?:, ?the so name is ?(?P<library>[^\s,]{0,256}), ?and the entry function for executing this AI CPU "
        r"operator is ?(?P<function>\w{0,256}))?",
        AICPU,
        implies=_TIMEOUT,
    ),
    Pattern("aicpu exception", r"\[aicpu exception\]|reason=aicpu exception", AICPU),
    Pattern("aicpu timeout", r"\[aicpu timeout\]|reason=aicpu timeout", AICPU, implies=_TIMEOUT),
    Pattern("The aicpu execution ", r"The aicpu execution (?:is abnormal|(?P<timed_out>times out))", AICPU),
    _with_keys("AICPU Kernel task happen error", "", AICPU),
    _with_keys("AI CPU kernel task execution failed", "", AICPU),
    _with_keys("An error occurred in the AI CPU ", r"An error occurred in the AI CPU (?:kernel )?task", AICPU),
    Pattern(
        "error message was received from AI CPU",
        r"error message was received from AI CPU(?:, ?AI CPU error code=(?P<host_code>\w{1,12}))?",
        AICPU,
    ),
    _with_keys("CPU execution ...", rf"{_AICPU} execution(?= \.\.\.)", AICPU),  # a person has cut the ids out
    Pattern("AI CPU operator execution time", r"AI CPU operator execution timed? out", AICPU, implies=_TIMEOUT),
    _with_keys("[AICPU_INFO] ", r"\[AICPU_INFO\] (?=soName|kernelName)", None),
]

_CORE = r"(?:fftsplus )?(?:aicore|aivec(?:tor)?|ai core|vector core)"
_ON_AI_CORE = [
    *(
        _with_keys(f"{end} kernel execut", rf"{name} kernel execut(?:e|ion) failed", AI_CORE)._replace(is_counted=True)
        for end, name in (("ore", "(?:[Aa]icore|AI ?Core)"), ("Fusion", "Fusion"))
    ),
    _with_keys("ask execut", rf"{_FFTS}(?=.{{0,200}}?kernel_name=|.{{0,160}}?{_CORE} (?:error|exception))", AI_CORE),
    *_tasks_of_type("(?:kernel_)?(?:aicore|aivec|aic|aiv)", AI_CORE),
    _with_keys("Core task error", r"reports an? (?:AI|Vector) Core task error", AI_CORE),
    Pattern("Exception info:TGID", f"{_EXCEPTION_INFO}ai(?:core|vector|v) kernel", AI_CORE),
    Pattern("serial number is", rf"(?:there is an? (?:exception of )?|the error is ){_CORE} error", AI_CORE),
    Pattern("errorStr: ", r"errorStr: (?P<host_words>timeout or trap error)", AI_CORE),  # no error bit was set
    Pattern("errorStr: ", r"errorStr: (?=(?P<core_error>.{1,600}?)\.? ?(?:fixp_error0|$))", AI_CORE),
    Pattern("error string = ", r"error string = (?=(?P<core_error>.{1,600}?)[., ]{0,3}(?:dump info|$))", AI_CORE),
    Pattern("Kernel happen error", "AIV Kernel happen error", AI_CORE, has_keys=True),
    Pattern("Core kernel ", r"(?:AI|Vector) Core kernel (?:task )?execution failed", AI_CORE, has_keys=True),
    Pattern("core exception", r"(?:\[|reason=)(?:aicore|vector core) exception", AI_CORE),
    Pattern("core timeout", r"(?:\[|reason=)(?:aicore|vector core) timeout", AI_CORE, implies=_TIMEOUT),
]


_COLLECTIVE_AFTER = r"(?=(?:.{0,400}?\btag\[(?P<op_type>[A-Z][A-Za-z]{2,30})_)?)"


def _in_hccl(keyword: str, pattern: str = "", *implies: Field[bool]) -> Pattern:
    return Pattern(keyword, (pattern or re.escape(keyword)) + _COLLECTIVE_AFTER, HCCL, implies=implies, is_cause=True)


_BETWEEN_RANKS = [
    *_tasks_of_type("notify[ _]wait|event[ _]wait", HCCL, *_WAIT),
    _with_keys("Task run failed", r"Task run failed(?=[^\[]{0,200}?sqSwStatus=0x105\b)", HCCL, *_WAIT),
    _with_keys("ask execut", rf"{_FFTS}(?=.{{0,160}}?timeout\])", HCCL, *_WAIT),
    _with_keys("Notify wait execut", "Notify wait execut(?:e|ion) failed", HCCL, *_WAIT),
    _with_keys("serial number is", r"(?:wait|fftsplus task) timeout occurred during task execution", HCCL, *_WAIT),
    _in_hccl(
        "base i",
        r"(?:Task run failed, ?)?base (?:information )?is.{0,120}?[tT]ype[:\[](?i:notify ?wait)",
        *_WAIT,
    ),
    _in_hccl(
        "base i",
        r"(?:Task run failed, ?)?base (?:information )?is.{0,120}?[tT]ype[:\[](?i:sdma|rdma|memcpy|reduce)",
    ),
    _in_hccl("base i", r"\[Timeout\].{0,40}?base information is", *_WAIT),
    _in_hccl("base i", "Task run failed, ?base information is")._replace(is_generic=True),
    Pattern(
        "opData information is", r"opData information is.{0,80}?deviceId\[(?P<current_device>\d{1,4})\]", role=Role.ECHO
    ),
    Pattern("Notify register", f"Notify register (?:times out|waits){_COLLECTIVE_AFTER}", HCCL, implies=_WAIT),
    _in_hccl("run failed of exception", r"run failed of exception.{0,120}?errorCode ?:261\b", *_WAIT),
    Pattern("run failed of exception", "", HCCL, is_generic=True),
    _in_hccl("et socket timeout", r"(?:device\[(?P<current_device>\d{1,4})\].{0,20})?et socket timeout", *_WAIT),
    _in_hccl("timeout for sockets recv", "", *_WAIT),
    Pattern("comm error, device[", r"comm error, device\[(?P<current_device>\d{1,4})\]", HCCL, implies=_WAIT),
    _in_hccl("socket establish timeout", "", *_WAIT),
    _in_hccl("connected p2p timeout", "", *_WAIT),
    _in_hccl("listen on ip[", r"listen on ip\[.{0,100}?\] fail"),
    *(
        _in_hccl(words)._replace(is_generic=True)
        for words in ("TopoDetect ERROR", "[InitGroupStage]", "[InitChannelStage]")
    ),
    _in_hccl("cqe err", r"cqe err(?:or)? status"),
    Pattern("Task from HCCL run failed", "", HCCL, is_generic=True),
    _in_hccl("Transport init error")._replace(is_generic=True),
    _in_hccl("errNo[0x0000000005")._replace(is_generic=True),
    _in_hccl("HCCL function error")._replace(is_generic=True),
]

_OF_MEMORY = [
    Pattern(keyword, pattern, MEMORY, has_keys=True, is_cause=True)
    for keyword, pattern in (
        ("out of memory", r"NPU out of memory(?:.{0,80}?\(NPU (?P<current_device>\d{1,4});)?"),
        ("halMemAlloc failed", r"halMemAlloc failed(?=.{0,240}?drvRetCode=6\b)"),
        ("Memory not enough", ""),
    )
]

_ELSEWHERE = [
    Pattern("sdma error", r"there is an? (?:fftsplus )?sdma error", OTHER, is_cause=True),
    Pattern("Memory async copy failed", "", OTHER, has_keys=True),
    Pattern("during DVPP task execution", "", OTHER, has_keys=True, is_cause=True),
    Pattern("HBM MULTI BIT ECC", "", OTHER, has_keys=True, is_cause=True),
    Pattern("lost heartbeat", r"(?i:device.{0,20}? lost heartbeat)", OTHER, is_cause=True),
    # These name the task that launched the graph, which is never the one at fault.
    Pattern("ask exception!", r"[Tt]ask exception!(?=[^\[]{0,160}?\btype=13\b)", OTHER, is_generic=True),
    Pattern("model execute task failed", "", OTHER, is_generic=True),
    Pattern("ModelToAicpu task execution failed", "", OTHER, is_generic=True),
    Pattern("model stream execute failed", "", OTHER, is_generic=True),
    *_tasks_of_type(r"[\w +]{1,40}", OTHER),
    _with_keys("ask exception!", "[Tt]ask exception!", OTHER),
    _with_keys("ask execut", _FFTS, OTHER),
    _with_keys("ring buffer reports a", r"ring buffer reports (?:an|a kernel task) error", OTHER),
    Pattern("Exception info:TGID", _EXCEPTION_INFO, OTHER, is_generic=True),
]

# The table of codes says what each of these proves.
_CODES = [
    *(
        Pattern(start, rf"{_BEFORE_CODE}(?P<api_code>{start}\d{{{6 - len(start)}}})(?!\.?\d)")
        for start in ("5070", "2070", "1070")
    ),
    Pattern("error code", r"error code(?: is)?:? ?(?P<api_code>[1-5]\d{5})(?!\.?\d)", role=Role.ECHO),
    Pattern("ErrorCode=E", rf"ErrorCode=(?P<report_code>{REPORT_CODE})", OTHER, is_generic=True, is_cause=True),
    _with_keys("Kernel task happen error", "(?<!AICPU )Kernel task happen error", None),
    _with_keys("error occurred in the kernel task", r"error occurred in the kernel task(?=, ?retCode)", None),
    _with_keys("taskid: ", r"\b(?=taskid: ?\d)", None),
]

_GE_OP = rf"origin_op_name \[{_IN_BRACKETS}\], ?op_name \[(?P<ge_op>{_IN_BRACKETS})\], ?"
_DETAILS = [
    Pattern(
        "origin_op_name [",
        rf"{_GE_OP}(?:error_info: ?)?task_id (?P<wide_task>{_N}), ?stream_id (?P<stream>{_N})"
        rf"(?:, ?tid {_N}, ?device_id (?P<device>{_N}))?",
        OTHER,
        is_generic=True,
    ),
    Pattern("origin_op_name [", rf"origin_op_name \[(?P<ge_op>{_IN_BRACKETS})\](?!,)"),
    Pattern("GetNext error may be", is_cause=True, is_in_chatter=True),
    Pattern("Assertion `", is_cause=True),
    _with_keys("Task fail infos ", "", OTHER),
    Pattern("Dump node (", r"Dump node \((?P<ge_op>\S{1,1024})\) task error", role=Role.SEQUEL),
    Pattern(
        "Other info[0]:time",
        rf"Other info\[0\]:time=(?P<device_time>{LOGGED_TIME}).{{0,160}}?error code=(?P<host_code>\w{{1,12}})",
        role=Role.SEQUEL,
    ),
    _with_keys("soName", r"\b(?=soName ?=)", None),
    _with_keys("kernelName", r"\b(?=kernelName ?=)", None),
    Pattern("Launch kernel failed: ", rf"Launch kernel failed: (?P<victim>{_NAME})"),
    Pattern("Kernel Run failed. opType", rf"Kernel Run failed\. opType: ?{_N}, ?(?P<victim>\w{{1,256}})"),
    Pattern("launch failed for ", r"launch failed for (?P<victim>\w{1,256}),"),
    Pattern("call aclnn", r"call (?P<late_victim>aclnn\w{1,256}) failed"),
    Pattern("OpName:[aclnn", r"OpName:\[(?P<late_victim>aclnn[A-Za-z0-9]{1,256})", role=Role.ECHO),
    Pattern("working operator name is ", r"working operator name is (?P<late_victim>\w{1,256})"),
    Pattern(
        " (PID:",
        rf"(?:(?P<time>{LOGGED_TIME}) )?\(PID:(?P<pid>{_N}), ?Device:(?P<current_device>{_N})?",
        role=Role.PROCESS,
    ),
    Pattern("] PID[", rf"DEVICE\[(?P<device>{_N})\] PID\[(?P<pid>{_N})\]", role=Role.PROCESS),
]


def _closing(keyword: str, pattern: str, *implies: Field[bool]) -> Pattern:
    return Pattern(keyword, pattern, AICPU, Role.CLOSING, has_keys=bool(implies), implies=implies)


_RESULT_AND_TASK = (
    rf"(?:, ?result\[(?P<result>-?{_N})\])?(?:, ?opName\[(?P<device_op>{_IN_BRACKETS})\])?"
    rf"(?:, ?streamId\[(?P<stream>{_N})\], ?taskId\[(?P<task>{_N})\])?"
)
_ON_DEVICE = [
    _closing("Aicpu engine process failed", f"Aicpu engine process failed{_RESULT_AND_TASK}"),
    _closing("aicpu custom kernel failed", f"Execute aicpu custom kernel failed{_RESULT_AND_TASK}"),
    Pattern("cust engine process failed", f"Aicpu cust engine process failed{_RESULT_AND_TASK}", AICPU, Role.KERNEL),
    _closing(
        " timeout to tsdaemon",
        rf"Send (?:stream task |model )?timeout to tsdaemon(?:.{{0,120}}?op name=?\[(?P<device_op>{_IN_BRACKETS})\])?",
        TIMED_OUT,
    ),
    _closing("Send stream task timeout,", "", TIMED_OUT),
    _closing("Send model timeout,", "", TIMED_OUT),
    _closing("Op timeout occurred", "", TIMED_OUT),
    Pattern(
        "AICPUKernelAndDevice::Run failure",
        r"AICPUKernelAndDevice::Run failure(?:, ?kernel_id=\d{1,20}, ?op_name=(?P<tf_op>[^,]{0,1024})"
        r"(?:, ?op_type=(?P<op_type>\w{0,256}), ?error=(?P<cause>.{0,4096}))?)?",
        AICPU,
        Role.KERNEL,
    ),
    Pattern(
        "] task timeout", r"(?P<cause>WaitId\[\d{1,10}\] task timeout.{0,200})", AICPU, Role.KERNEL, implies=_TIMEOUT
    ),
    Pattern(" api from ", rf"Get (?P<function>\w{{1,256}}) api from (?P<library>{_NAME}) failed", role=Role.WORDS),
    Pattern("Open so failed", r"soFile\[(?:[^\]]{0,1024}/)?(?P<library>[^\]/]{1,256})\]", role=Role.WORDS),
    Pattern(
        "call aicpu api ", rf"call aicpu api (?P<function>\w{{1,256}}) in (?P<library>{_NAME}) failed", role=Role.RELAY
    ),
    *(
        Pattern(words, role=Role.RELAY)
        for words in ("Call tf api return failed", "Failed to Run kernel,", "on session failed", "TFOperateAPI failed")
    ),
]


def _fallback(keyword: str, pattern: str) -> Pattern:
    return Pattern(keyword, pattern, role=Role.FALLBACK, is_counted=True, is_in_chatter=True)


_FALLBACKS = [
    _fallback(
        "can not support dtype int32 or int64 on AiCore",
        r"kernel \[(?P<op_type>\w{1,256})\] can not support dtype int32 or int64 on AiCore",
    ),
    _fallback(
        "does not hit the high-priority",
        rf"\bOp (?:\[(?P<op>{_IN_BRACKETS})\]|(?P<ge_op>{_NAME})) does not hit the high-priority",
    ),
    _fallback("High-priority service of op", rf"High-priority service of op ?\[(?P<op>{_IN_BRACKETS})\] is invalid"),
]

_NOISE = [
    *(
        Pattern(words, role=Role.NOISE)
        for words in (
            "report error module_type",
            "[AIC_INFO]",
            "extend info from device",
            "The dha(mata) info",
            "|----",
        )
    ),
    Pattern(
        "[Dump][Exception]", r"\[Exception\] (?:begin|end|the begin|exception info|tensor type|dump) ", role=Role.NOISE
    ),
    *(  # a longer line may say more
        Pattern(words, r"^(?=.{0,130}$)", role=Role.NOISE)
        for words in (
            *("tilingKey = ", "call trace: hcclRet", "_LINK_ERROR_INFO_", "TraceBack (most", "Rectify the fault"),
            *("enter failure abort", "abort failure mode", "failure ABORT", "is ABORT", "is Abort", "sync stream fail"),
            *("ynchronize failed", "Synchronize streams", "ynchronize execute failed", "synchronize device failed"),
            *("Execute model failed", "Assert ((rt_ret)", "Assert ((DoRtStreamSync", "Ascend error occurred"),
        )
    ),
]

PATTERNS = [
    *_ON_AICPU,
    *_ON_AI_CORE,
    *_BETWEEN_RANKS,
    *_OF_MEMORY,
    *_ELSEWHERE,
    *_CODES,
    *_DETAILS,
    *_ON_DEVICE,
    *_FALLBACKS,
    *_NOISE,
]

# A line with one of these is read although we may not know its words: errors, reports, and text from a web page.
OTHER_KEYWORDS = (
    *("ERROR", "[CRITICAL]", "[EXCEPTION]", "FATAL", "rror: ", "rror]: ", "xception: ", "Segmentation fault"),
    *("[FUNC:", "Possible Cause:", "Solution:", "&nbsp;", "\\u00a0", "\\u001b"),
)
