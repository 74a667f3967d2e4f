"""The wordings that we read. Each is one entry: the text to search for, a pattern, and what the line is good for.

A named group of a pattern is a fact. These are the names:

    pid device stream task flip serial   which task it is
    op info_op ge_op tf_op device_op     the op's name, by who gave it
    op_type kernel library function
    errcode status result                the device's code, by who gave it
    retcode error_type timeout           these tell a timeout from an exception
    msg cause                            the host's words, and the device's
    victim late_victim                   the op that was running when the error surfaced

Every repeat in a pattern has a bound, so no line takes more than linear time.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

Role = Literal[
    "task",  # the host proves a failure, and says which task
    "code",  # the host proves a failure, and no more
    "detail",  # about a task of any engine. It counts only if that task is an incident.
    "sequel",  # more about the task of the entry before it
    "victim",
    "closing",  # the device proves a failure. It ends the run of lines of its thread.
    "kernel",  # the device proves a failure, and a closing line may follow
    "device",  # a line of a run, which may be the cause
    "relay",  # a line of a run, which is never the cause
    "scheduler",  # ties the device's process to the host's
    "parser",  # a parser refused a blob
    "echo",  # its caller says so again
    "fallback",
    "report",  # an error report begins
    "head",  # the one entry of a report that has a pid and a time
    "process",  # only says whose lines these are
]


class Wording(NamedTuple):
    keyword: str  # must stand before the first comma, if a line can be wrapped there
    pattern: str
    role: Role
    has_keys: bool = False  # pairs such as `stream_id=7` follow
    is_counted: bool = False  # each one adds to an incident's `times`
    rule: str | None = None
    meaning: str | None = None  # for a parser's message: a template for the same in plain words


TIME = r"\d{4}-\d\d-\d\d-\d\d:\d\d:\d\d(?:\.\d{3}(?:\.?\d{3})?)?"
_N = r"\d{1,10}"
_AICPU = "(?:AI ?CPU|[Aa]icpu)"
_NAME = r"[^\s,\[\]]{1,1024}"
_IN_BRACKETS = r"(?:[^\[\]]|\[[^\[\]]{0,64}\]){0,1024}"
_BEFORE_CODE = (
    r"(?i:(?:\berr(?:or)?[ _]?(?:code|no)?|\bret(?:urn|[ _]?code)?|runtime result|failed)(?: ?[:=\[] ?| is )|code )"
)

_HOST = [
    Wording("kernel execute failed", rf"{_AICPU} kernel execute failed", "task", True, True),
    Wording("kernel execution failed", rf"{_AICPU} kernel execution failed", "task", True, True),
    Wording(
        "The error from device(",
        rf"serial number is (?P<serial>{_N}), ?an exception occurred during {_AICPU} execution",
        "task",
        True,
    ),
    Wording("exception occurred during ", rf"[Aa]n exception occurred during {_AICPU} execution", "task", True),
    Wording("Task run failed,", r"Task run failed(?=,[^\[]{0,160}?sqe_type=\d{1,3}\(aicpu(?:_[dh])?\))", "task", True),
    Wording("Task exception!", r"Task exception!(?=[^\[]{0,160}?\btype=1(?:\(KERNEL_AICPU\)|(?![\d(])))", "task", True),
    Wording(
        "Exception info:TGID",
        rf"stream id=(?P<stream>{_N}),[^\[]{{0,60}}?task id=(?P<task>{_N}), ?task type=aicpu kernel",
        "task",
    ),
    Wording(
        " that times out is on device",
        rf"The AI CPU operator (?P<kernel>\S{{0,256}}) ?that (?P<timeout>times out) is on device (?P<device>{_N}) "
        rf"stream (?P<stream>{_N})(?:\. The task ID is| task) (?P<task>{_N})"
        r"(?:, ?the so name is ?(?P<library>[^\s,]{0,256}), ?and the entry function for executing this AI CPU "
        r"operator is ?(?P<function>\w{0,256}))?",
        "task",
    ),
]
_WITHOUT_IDS = [
    Wording("aicpu exception", r"\[aicpu exception\]|reason=aicpu exception", "code"),
    Wording("aicpu timeout]", r"\[aicpu (?P<timeout>timeout)\]", "code"),
    Wording("reason=aicpu timeout", r"reason=aicpu (?P<timeout>timeout)", "code"),
    Wording("The aicpu execution ", r"The aicpu execution (?:is abnormal|(?P<timeout>times out))", "code"),
    Wording("507018", rf"{_BEFORE_CODE}507018(?!\.?\d)", "code"),
    Wording("507017", rf"{_BEFORE_CODE}(?P<timeout>507017)(?!\.?\d)", "code"),
    Wording("AICPU Kernel task happen error", "AICPU Kernel task happen error", "code", True),
    Wording("AI CPU kernel task execution failed", "AI CPU kernel task execution failed", "code", True),
    Wording("An error occurred in the AI CPU task", "An error occurred in the AI CPU task", "code", True),
    Wording(
        "error message was received from AI CPU",
        r"error message was received from AI CPU(?:, ?AI CPU error code=(?P<retcode>\w{1,12}))?",
        "code",
    ),
    Wording("during fftsplus AI", rf"exception occurred during fftsplus {_AICPU} execution", "code"),
    Wording("CPU execution ...", rf"{_AICPU} execution(?= \.\.\.)", "code", True),  # a person has cut the ids out
    Wording("AI CPU operator execution time", r"AI CPU operator execution (?P<timeout>timed? out)", "code"),
]
_GE_OP = rf"origin_op_name \[{_IN_BRACKETS}\], ?op_name \[(?P<ge_op>{_IN_BRACKETS})\], ?"
_DETAILS = [
    Wording(
        "origin_op_name [",
        rf"{_GE_OP}(?:error_info: ?)?task_id (?P<task>{_N}), ?stream_id (?P<stream>{_N})"
        rf"(?:, ?tid {_N}, ?device_id (?P<device>{_N}))?",
        "detail",
    ),
    Wording(
        "Task fail infos ",
        rf"Task fail infos task_id: ?(?P<task>{_N}), ?stream_id: ?(?P<stream>{_N})"
        rf"(?:, ?tid: ?{_N}, ?device_id: ?(?P<device>{_N}))?",
        "detail",
    ),
    Wording("Dump node (", r"Dump node \((?P<ge_op>\S{1,1024})\) task error", "sequel"),
    Wording(
        "Exception info:TGID",
        rf"stream id=(?P<stream>{_N}),[^\[]{{0,60}}?task id=(?P<task>{_N}), ?task type=(?!aicpu kernel)",
        "detail",
    ),
    Wording(
        "Other info[0]:time",
        rf"Other info\[0\]:time=(?P<device_time>{TIME}).{{0,160}}?error code=(?P<retcode>\w{{1,12}})",
        "sequel",
    ),
    Wording("Launch kernel failed: ", rf"Launch kernel failed: (?P<victim>{_NAME})", "victim"),
    Wording("Kernel Run failed. opType", rf"Kernel Run failed\. opType: ?{_N}, ?(?P<victim>\w{{1,256}})", "victim"),
    Wording("launch failed for ", r"launch failed for (?P<victim>\w{1,256}),", "victim"),
    Wording("call aclnn", r"call (?P<late_victim>aclnn\w{1,256}) failed", "victim"),
    Wording("[ERROR] OP(", r"OpName:\[(?P<late_victim>aclnn[A-Za-z0-9]{1,256})", "victim"),
    Wording("working operator name is ", r"working operator name is (?P<late_victim>\w{1,256})", "victim"),
]
_DEVICE = [
    Wording(
        " engine process failed",
        rf"Aicpu (?:cust )?engine process failed(?:, ?result\[(?P<result>-?{_N})\])?"
        rf"(?:, ?opName\[(?P<device_op>{_IN_BRACKETS})\])?"
        rf"(?:, ?streamId\[(?P<stream>{_N})\], ?taskId\[(?P<task>{_N})\])?",
        "closing",
    ),
    Wording(
        " timeout to tsdaemon",
        r"Send (?:stream task |model )?(?P<timeout>timeout) to tsdaemon"
        rf"(?:.{{0,120}}?op name\[(?P<device_op>{_IN_BRACKETS})\])?",
        "closing",
        True,
    ),
    Wording("Send stream task timeout,", r"Send stream task (?P<timeout>timeout),", "closing", True),
    Wording("Send model timeout,", r"Send model (?P<timeout>timeout),", "closing"),
    Wording(
        "AICPUKernelAndDevice::Run failure",
        r"AICPUKernelAndDevice::Run failure(?:, ?kernel_id=\d{1,20}, ?op_name=(?P<tf_op>[^,]{0,1024})"
        r"(?:, ?op_type=(?P<op_type>\w{0,256}), ?error=(?P<cause>.{0,4096}))?)?",
        "kernel",
    ),
    Wording(" api from ", rf"Get (?P<function>\w{{1,256}}) api from (?P<library>{_NAME}) failed", "device"),
    Wording("Open so failed when get api", r"soFile\[(?:[^\]]{0,1024}/)?(?P<library>[^\]/]{1,256})\]", "device"),
    Wording("call aicpu api ", rf"call aicpu api (?P<function>\w{{1,256}}) in (?P<library>{_NAME}) failed", "relay"),
    Wording("Call tf api return failed", "Call tf api return failed", "relay"),
    Wording("Failed to Run kernel,", "Failed to Run kernel,", "relay"),
    Wording("Start para. deviceId=", rf"Start para\. deviceId=(?P<device>{_N}), ?hostPid=(?P<pid>{_N})", "scheduler"),
]
_FALLBACKS = [
    Wording(
        "can not support dtype int32 or int64 on AiCore",
        r"kernel \[(?P<op_type>\w{1,256})\] can not support dtype int32 or int64 on AiCore",
        "fallback",
        is_counted=True,
    ),
    Wording(
        "does not hit the high-priority",
        rf"\bOp (?:\[(?P<op>{_IN_BRACKETS})\]|(?P<ge_op>{_NAME})) does not hit the high-priority",
        "fallback",
        is_counted=True,
    ),
    Wording(
        "High-priority service of op",
        rf"High-priority service of op ?\[(?P<op>{_IN_BRACKETS})\] is invalid",
        "fallback",
        is_counted=True,
    ),
]
_CONTEXT = [
    Wording("9999: Inner Error", r"E\w9999: Inner Error", "report"),
    Wording("[PID: ", rf"\[PID: (?P<pid>{_N})\] ?(?P<time>{TIME})?", "head"),
    Wording("9999: 20", rf"E\w9999: (?P<time>{TIME})", "head"),
    Wording("E30008: 20", rf"E30008: (?P<time>{TIME})", "head"),
    Wording(" (PID:", rf"\(PID:(?P<pid>{_N}), ?Device:", "process"),
    Wording("] PID[", rf"DEVICE\[(?P<device>{_N})\] PID\[(?P<pid>{_N})\]", "process"),
]

WORDINGS = [*_HOST, *_WITHOUT_IDS, *_DETAILS, *_DEVICE, *_FALLBACKS, *_CONTEXT]

# The pairs that follow a wording with `has_keys`, and the fact that each gives.
NUMBER_KEYS = {
    "device_id": "device",
    "stream_id": "stream",
    "task_id": "task",
    "task_pos": "task",
    "pos": "task",
    "flip_num": "flip",
    "flip_task_id": "flip_task",
    "errcode": "errcode",
    "sqSwStatus": "status",
    "errorCode": "retcode",
    "retCode": "retcode",
    "errType": "error_type",
    "timeOut": "ticks",
    "tickFreq": "ticks_per_second",
}
NAME_KEYS = {
    "op_name": "op",
    "soName": "library",
    "so_name": "library",
    "kernelName": "kernel",
    "kernel_name": "kernel",
    "funcName": "function",
}

# Lines with these are read although no wording is in them: a kernel's own words, and text from a web page.
OTHER_KEYWORDS = ("[ERROR] AICPU(", "[ERROR] CCECPU(", "\xa0", "\\u00a0", "&nbsp;")
