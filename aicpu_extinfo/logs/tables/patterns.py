"""The wordings that we know. Each is one entry: a line that shows it, a text to search for, and what the line proves.

The examples have real wordings and made-up values, and the tests run each of them. A named group in a regex gives the
field of that name. Where two patterns match at the same place, the first one wins. Every repeat has a bound, so no
line takes more than linear time.
"""

import re
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from .codes import HARDWARE, REPORT_CODE, TIMEOUT, WAIT
from .engines import AI_CORE, AICPU, HCCL, MEMORY, OTHER, Engine
from .fields import CUSTOM_KERNEL, ENDS_TASK, NOT_LOADED, TIMED_OUT, USES_TORCH, LogField
from .times import LOGGED_TIME


class JoinRole(Enum):
    """How a line is joined to others."""

    HOST = auto()  # by its task's ids, or if it has none, to the nearest failure of its process
    DEVICE = auto()  # to the lines that the same thread of the AICPU scheduler logs about one task
    REFUSAL = auto()  # a parser refused a blob: by the op and the reason
    FALLBACK = auto()  # a warning: by the op
    CONTEXT = auto()  # it says whose the lines around it are


class Pattern(NamedTuple):
    example: str
    keyword: str  # must stand before the first comma, if a line can be wrapped there
    regex: str = ""  # if it is more than the keyword
    implies: tuple[LogField[bool], ...] = ()
    engine: Engine | None = None  # on which it proves a failure. A code in the line may name another engine.
    role: JoinRole = JoinRole.HOST
    has_keys: bool = True  # pairs such as `stream_id=7` follow
    is_generic: bool = False  # it is also logged after a failure on any other engine
    is_cause: bool = False  # the whole line says why, so it is always quoted
    continues: bool = False  # it has no ids, and is about the task of the line before it
    is_below_error: bool = False  # CANN logs it at a lower level than ERROR
    is_counted: bool = False  # each one adds to an incident's `times`
    rule: str | None = None
    meaning: str = ""  # for a parser's message: a template for the same in plain words


_N = r"\d{1,10}"
_AICPU = "(?:AI ?CPU|[Aa]icpu)"
_CORE = r"(?:fftsplus )?(?:aicore|aivec(?:tor)?|ai core|vector core)"
_NAME = r"[^\s,\[\]]{1,1024}"
_IN_BRACKETS = r"(?:[^\[\]]|\[[^\[\]]{0,64}\]){0,1024}"
_FFTS = r"(?i:fftsplus) task execut(?:e|ion) failed"
_EXCEPTION_INFO = rf"stream id=(?P<stream>{_N}),[^\[]{{0,60}}?task id=(?P<task>{_N}), ?task type="

_aicpu, _ai_core = partial(Pattern, engine=AICPU), partial(Pattern, engine=AI_CORE)
_generic = partial(Pattern, engine=OTHER, is_generic=True)
_cause = partial(Pattern, has_keys=False, is_cause=True)
_device = partial(Pattern, role=JoinRole.DEVICE, has_keys=False)


def _task_lines(example: str, types: str, engine: Engine, implies: tuple[LogField[bool], ...] = ()) -> list[Pattern]:
    """The runtime logs these for a task of any type. `types` are its names for the types of one engine."""
    of_type = rf"(?=[^\[]{{0,160}}?\b(?:sqe_|task_)?type=\d{{1,3}} ?[(\[](?i:{types})[)\]])"
    line = partial(Pattern, implies=implies, engine=engine, is_generic=engine is OTHER)
    rest = f"stream_id=7, task_id=2, type={example}"
    return [
        line(f"Task run failed, {rest}", "Task run ", f"Task run (?:failed|(?P<timed_out>timeout)){of_type}"),
        line(f"Task exception! {rest}", "ask exception!", f"[Tt]ask exception!{of_type}"),
        line(f"Real fault task, {rest}", "Real fault task", f"Real fault task{of_type}"),
        line(f"Task execution failed, {rest}", "ask execut", rf"\b(?:The t|T)ask execution failed{of_type}"),
    ]


_ON_AICPU = [
    # The runtime logs this one to four times for a task, each time with other keys.
    _aicpu(
        "Aicpu kernel execute failed, device_id=0, stream_id=7, task_id=2, fault op_name=head/topk.",
        "kernel execut",
        rf"{_AICPU} kernel execut(?:e|ion) failed",
        is_counted=True,
    ),
    # The only line on the host that has the kernel's own code. People cut its ids out with three dots.
    _aicpu(
        "The error from device(0), serial number is 4, an exception occurred during AICPU execution, errcode:1.",
        "The error from device(",
        rf"serial number is (?P<serial>{_N}), ?an exception occurred during {_AICPU} execution",
    ),
    _aicpu(
        "An exception occurred during AICPU execution, stream_id:7, task_id:2, errcode:1, msg:bad.",
        "CPU execution",
        rf"exception (?:occurred )?during (?:fftsplus )?{_AICPU} execution|{_AICPU} execution(?= \.\.\.)",
    ),
    *_task_lines("1(aicpu)", "(?:kernel_)?aicpu(?:_[dh])?", AICPU),
    # Older releases give only the number of the type.
    _aicpu(
        "Task exception! device_id=0, stream_id=7, task_id=2, type=1, retCode=0x2a.",
        "ask exception!",
        r"[Tt]ask exception!(?=[^\[]{0,160}?\b(?:task_)?type=1(?![\d(]))",
    ),
    _aicpu(
        "FftsPlus task execution failed, stream_id=7, task_id=2, err_type=6[fftsplus aicpu error].",
        "ask execut",
        rf"{_FFTS}(?=.{{0,160}}?aicpu (?:error|exception))",
    ),
    _aicpu(
        "The fast ring buffer reports an AI CPU task error, stream_id=7, task_id=2.", "reports an AI CPU task error"
    ),
    _aicpu("aicpu model retCode=0x2a, task_id=2, stream_id=7.", "aicpu model retCode", "aicpu model (?=retCode)"),
    _aicpu("Dvpp task error, stream_id=7, task_id=2.", "Dvpp task error"),  # DVPP's kernels run on AICPU
    # The later ids in this line are those of other tasks.
    _aicpu(
        "Exception info:TGID=9, stream id=7, task id=2, task type=aicpu kernel, recently received task id=5",
        "Exception info:TGID",
        f"{_EXCEPTION_INFO}aicpu kernel",
    ),
    _aicpu(
        "The AI CPU operator Sort that times out is on device 0 stream 7. The task ID is 2, the so name is a.so, and "
        "the entry function for executing this AI CPU operator is Run.",
        " that times out is on device",
        rf"The AI CPU operator (?P<kernel>\S{{0,256}}) ?that times out is on device (?P<device>{_N}) "
        rf"stream (?P<stream>{_N})(?:\. The task ID is| task) (?P<task>{_N})"
        r"(?:, ?the so name is ?(?P<library>[^\s,]{0,256}), ?and the entry function for executing this AI CPU "
        r"operator is ?(?P<function>\w{0,256}))?",
        TIMEOUT,
    ),
    # Each later call repeats the failure with one of these, and with no ids.
    _aicpu("rtStreamSynchronize failed, reason=[aicpu exception]", "aicpu exception", r"(?:\[|reason=)aicpu exception"),
    _aicpu("retCode=0x28, [aicpu timeout].", "aicpu timeout", r"(?:\[|reason=)aicpu timeout", TIMEOUT),
    _aicpu(
        "[Error]: The aicpu execution is abnormal.",
        "The aicpu execution ",
        "The aicpu execution (?:is abnormal|(?P<timed_out>times out))",
    ),
    _aicpu("AICPU Kernel task happen error, retCode=0x2a.", "AICPU Kernel task happen error"),
    _aicpu("AI CPU kernel task execution failed, retCode=0x2a.", "AI CPU kernel task execution failed"),
    _aicpu(
        "An error occurred in the AI CPU task, retCode=0x2a.",
        "error occurred in the ",
        "An error occurred in the AI CPU (?:kernel )?task",
    ),
    _aicpu(
        "An error message was received from AI CPU, AI CPU error code=0x2a.",
        "error message was received from AI CPU",
        r"error message was received from AI CPU(?:, ?AI CPU error code=(?P<host_code>\w{1,12}))?",
    ),
    _aicpu(
        "AI CPU operator execution time out.",
        "AI CPU operator execution time",
        "AI CPU operator execution timed? out",
        TIMEOUT,
    ),
]

_ON_AI_CORE = [
    _ai_core(
        "Aicore kernel execute failed, device_id=0, stream_id=7, task_id=2, fault kernel_name=Add_1a2b.",
        "kernel execut",
        "(?:[Aa]icore|AI ?Core|Fusion) kernel execut(?:e|ion) failed",
        is_counted=True,
    ),
    _ai_core(
        "fftsplus task execute failed, dev_id=0, stream_id=7, task_id=2, fault kernel_name=Add_1a2b.",
        "ask execut",
        rf"{_FFTS}(?=.{{0,200}}?kernel_name=|.{{0,160}}?{_CORE} (?:error|exception))",
    ),
    *_task_lines("0(KERNEL_AICORE)", "(?:kernel_)?(?:aicore|aivec|aic|aiv)", AI_CORE),
    _ai_core(
        "The fast ring buffer reports an AI Core task error, stream_id=7, task_id=2.",
        "Core task error",
        "reports an? (?:AI|Vector) Core task error",
    ),
    _ai_core(
        "Exception info:TGID=9, stream id=7, task id=2, task type=aicore kernel",
        "Exception info:TGID",
        f"{_EXCEPTION_INFO}ai(?:core|vector|v) kernel",
    ),
    # Each faulty core logs two lines of registers. The second ends with the cause.
    _ai_core(
        "serial number is 4, there is an aivec error exception, core id is 7, error code = 0x800000",
        "serial number is",
        rf"(?:there is an? (?:exception of )?|the error is ){_CORE} error",
        has_keys=False,
    ),
    # It says only that no error bit was set, so any other core's words are better.
    _ai_core("errorStr: timeout or trap error.", "errorStr: ", "errorStr: (?P<host_words>timeout or trap error)"),
    _ai_core(
        "errorStr: The DDR address of the MTE instruction is out of range. fixp_error0 info: 0x1",
        "errorStr: ",
        r"errorStr: (?=(?P<core_error>.{1,600}?)\.? ?(?:fixp_error0|subErrType|$))",
        has_keys=False,
    ),
    _ai_core(
        "error string = VEC instruction error: the ub address is not aligned., dump info: pc start: 0x1",
        "error string = ",
        r"error string = (?=(?P<core_error>.{1,600}?)[., ]{0,3}(?:dump info|$))",
        has_keys=False,
    ),
    # Each later call repeats the failure with one of these, and with no ids.
    _ai_core("AIV Kernel happen error, retCode=0x31.", "AIV Kernel happen error"),
    _ai_core(
        "Vector Core kernel execution failed, retCode=0x31.",
        "Core kernel ",
        "(?:AI|Vector) Core kernel (?:task )?execution failed",
    ),
    _ai_core("reason=[vector core exception]", "core exception", r"(?:\[|reason=)(?:aicore|vector core) exception"),
    _ai_core("reason=[aicore timeout]", "core timeout", r"(?:\[|reason=)(?:aicore|vector core) timeout", TIMEOUT),
]


def _hccl(example: str, keyword: str, regex: str = "", implies: tuple[LogField[bool], ...] = ()) -> Pattern:
    """HCCL's own lines. Their ids are not the runtime's, but a tag such as `tag[AllReduce_1]` names the collective."""
    regex = (regex or re.escape(keyword)) + r"(?=(?:.{0,400}?\btag\[(?P<op_type>[A-Z][A-Za-z]{2,30})_)?)"
    return _cause(example, keyword, regex, implies, HCCL, is_generic=not implies)


_wait = partial(Pattern, implies=WAIT, engine=HCCL)
_OF_TYPE = r"(?:Task run failed, ?)?base (?:information )?is.{0,120}?[tT]ype[:\[]"
_BETWEEN_RANKS = [
    # A task that waits for another rank fails only when its time is up. On Ascend 950, the CCU runs the collectives.
    *_task_lines("7(notify wait)", "notify[ _]wait|event[ _]wait", HCCL, WAIT),
    _wait(
        "Task run failed, stream_id=7, task_id=2, sqe_type=3(place holder), sqSwStatus=0x105",
        "Task run ",
        r"Task run (?:failed|timeout)(?=[^\[]{0,200}?sqSwStatus=0x105\b)|Task run timeout(?=[^\[]{0,200}?CCU_LAUNCH)",
    ),
    _wait("CCU Launch task error, device_id=0, retCode=0x228, [ccu timeout].", "ccu timeout", r"[\[=]ccu timeout"),
    _wait(
        "fftsplus task execute failed, stream_id=7, task_id=2, err_type=13[hccl fftsplus timeout]",
        "ask execut",
        rf"{_FFTS}(?=.{{0,160}}?timeout\])",
    ),
    _wait(
        "Notify wait execute failed, device_id=0, stream_id=7, task_id=2.",
        "Notify wait execut",
        "Notify wait execut(?:e|ion) failed",
    ),
    _wait(
        "serial number is 4, notify wait timeout occurred during task execution, stream_id:7, task_id:2",
        "serial number is",
        "(?:wait|fftsplus task) timeout occurred during task execution",
    ),
    _hccl(
        "Task run failed, base information is streamID:[3], taskID[7], taskType[Notify Wait], tag[AllReduce_1]",
        "base i",
        rf"{_OF_TYPE}(?i:notify ?wait)|\[Timeout\].{{0,40}}?base information is",
        WAIT,
    ),
    _hccl("The wait execution of the Notify register times out.", "Notify register", "Notify register (?:t|w)", WAIT),
    _hccl(
        "Task {devId: 1} run failed of exception, info:[streamId :140 errorCode :261]",
        "run failed of exception",
        r"run failed of exception.{0,120}?errorCode ?:261\b",
        WAIT,
    ),
    # A rank that waits to connect.
    _hccl("topo exchange server get socket timeout! timeout[120 s]", "et socket timeout", "", WAIT),
    _hccl("Wait timeout for sockets recv, size[4], recvSize[0]", "timeout for sockets recv", "", WAIT),
    _hccl("wait socket establish timeout, role[1] rank[10] timeout[130]", "socket establish timeout", "", WAIT),
    _hccl("connected p2p timeout, timeout:120 s.", "connected p2p timeout", "", WAIT),
    _wait("|  comm error, device[2]", "comm error, device[", r"comm error, device\[(?P<current_device>\d{1,4})\]"),
    # Faults of the rank itself, or of its link.
    _hccl(
        "base information is streamId:149, type:SDMA, localRank:1, remoteRank:2",
        "base i",
        f"{_OF_TYPE}(?i:sdma|rdma|memcpy|reduce)",
    )._replace(is_generic=False),
    _hccl("[Heartbeat]cqe err status[12]", "cqe err", "cqe err(?:or)? status")._replace(is_generic=False),
    # HCCL logs these after any fault, its own or another engine's.
    _hccl("Task run failed, base information is taskID[7]", "base i", "Task run failed, ?base information is"),
    _hccl("Task {devId: 1} run failed of exception, idx:[0]", "run failed of exception"),
    _hccl("Task from HCCL run failed.", "Task from HCCL run failed"),
    _hccl("hccl aicpu task error, retCode=1.", "hccl aicpu task error"),
    _hccl("[InitGroupStage][RanktableDetect] the ranks differ", "Stage]", r"\[Init(?:Group|Channel)Stage\]"),
    _hccl("Transport init error! createLink para:rank[0]", "Transport init error"),
    _hccl("[Recv][RaSocket]errNo[0x000000000500000d] recv fail", "errNo[0x0000000005"),
    _hccl("RuntimeError: HCCL function error: HcclAllReduce, error code is 9", "HCCL function error"),
    Pattern(
        "opData information is timeStamp:[1], deviceId[3], index[0]",
        "opData information is",
        r"opData information is.{0,80}?deviceId\[(?P<current_device>\d{1,4})\]",
    ),
]

_memory = partial(Pattern, engine=MEMORY, is_cause=True)
_OF_MEMORY = [
    _memory(
        "NPU out of memory. Tried to allocate 2.00 GiB (NPU 0; 60.97 GiB total capacity)",
        "out of memory",
        r"NPU out of memory(?:.{0,80}?\(NPU (?P<current_device>\d{1,4});)?",
    ),
    # The driver's other codes, such as "not supported", are no lack of memory.
    _memory(
        "halMemAlloc failed:size=9(Byte), drvRetCode=6, device_id=0!",
        "halMemAlloc failed",
        r"halMemAlloc failed(?=.{0,240}?drvRetCode=6\b)",
    ),
    _memory("Memory not enough: free memory size[1] is smaller than required size[2].", "Memory not enough"),
]

# A hardware fault makes the running task fail on whatever engine it is. So it is a part of that failure.
_hardware = partial(_generic, implies=HARDWARE)
_OF_HARDWARE = [
    _hardware(
        "Fault RAS occurs in the system: [event_id:0x80e01801] HBM multi-bit ECC error.",
        "Fault RAS occurs",
        "(?=(?P<hardware_words>Fault RAS occurs.{0,600}))F",
    ),
    _hardware("HBM MULTI BIT ECC, device_id=0, event_id=0x80e01801.", "HBM MULTI BIT ECC", is_cause=True),
    _hardware("Device[3] lost heartbeat.", " heartbeat", "Device.{0,20}? los(?:t|es the) heartbeat", is_cause=True),
]

_ELSEWHERE = [
    _cause(
        "serial number is 4, there is a sdma error", "sdma error", "there is an? (?:fftsplus )?sdma error", (), OTHER
    ),
    Pattern(
        "Memory async copy failed, stream_id=7, task_id=2.", "Memory async copy failed", engine=OTHER, is_cause=True
    ),
    _cause("An error occurred during DVPP task execution", "during DVPP task execution", engine=OTHER, has_keys=True),
    # These name the task that launched the graph, which is never the one at fault. So their ids are not read.
    _generic(
        "Task exception! device_id=0, stream_id=7, task_id=2, type=13, retCode=0x91.",
        "ask exception!",
        r"[Tt]ask exception!(?=[^\[]{0,160}?\btype=13\b)",
        has_keys=False,
    ),
    _generic("model execute task failed, device_id=0, model stream_id=7.", "model execute task failed", has_keys=False),
    _generic("ModelToAicpu task execution failed, stream_id=7.", "ModelToAicpu task execution failed", has_keys=False),
    _generic("reason=[the model stream execute failed]", "model stream execute failed", has_keys=False),
    # A task of a type that we do not know.
    *_task_lines("30(CMO)", r"[\w +]{1,40}", OTHER),
    _generic("Task exception! stream_id=7, task_id=2, type=4.", "ask exception!", "[Tt]ask exception!"),
    _generic("fftsplus task execute failed, stream_id=7, task_id=2.", "ask execut", _FFTS),
    _generic(
        "The fast ring buffer reports an error, stream_id=7, task_id=2.",
        "ring buffer reports a",
        "ring buffer reports (?:an|a kernel task) error",
    ),
    _generic("Exception info:TGID=9, stream id=7, task id=2, task type=memcpy", "Exception info:TGID", _EXCEPTION_INFO),
    # The frameworks log these for a task of any engine. GE gives the op's name before and after fusion.
    _generic(
        "origin_op_name [a], op_name [b], error_info: task_id 2, stream_id 7, tid 9, device_id 0",
        "origin_op_name [",
        rf"origin_op_name \[{_IN_BRACKETS}\], ?op_name \[(?P<ge_op>{_IN_BRACKETS})\], ?(?:error_info: ?)?"
        rf"task_id (?P<wide_task>{_N}), ?stream_id (?P<stream>{_N})(?:, ?tid {_N}, ?device_id (?P<device>{_N}))?",
    ),
    _generic("Task fail infos task_id: 2, stream_id: 7, tid: 9, device_id: 0, retcode: 507011", "Task fail infos "),
    _generic(
        "RuntimeError: call aclnnAdd failed, detail:",
        "call aclnn",
        r"call (?P<called_op>aclnn\w{1,256}) failed(?P<uses_torch>, detail)?",
        is_cause=True,
    ),
    # The newest runtime also writes its reports into the plog.
    _generic(
        "Too many streams. ErrorCode=EE1023.", "ErrorCode=E", f"ErrorCode=(?P<report_code>{REPORT_CODE})", is_cause=True
    ),
]

# These prove nothing by their words. A code among their keys may.
_DETAILS = [
    Pattern(
        "Kernel task happen error, retCode=0x26.", "Kernel task happen error", "(?<!AICPU )Kernel task happen error"
    ),
    Pattern(
        "An error occurred in the kernel task, retCode=0x26.",
        "error occurred in the ",
        "error occurred in the kernel task(?=, ?retCode)",
    ),
    Pattern(
        "taskid: 2, streamid: 7, deviceid: 0, retcode: 507018", "taskid: ", r"\b(?=taskid: ?\d)"
    ),  # a program's own
    # What is left of a line whose start was cut off.
    Pattern("soName=libcpu_kernels.so, kernelName=Sort, errorCode=0x2a", "errorCode=", r"\b(?=(?:so|kernel)Name=)"),
    Pattern("soName=libcpu_kernels.so, funcName=RunCpuKernel, kernelName=Sort", "funcName=", r"\b(?=soName=)"),
    Pattern("origin_op_name [a]", "origin_op_name [", rf"origin_op_name \[(?P<ge_op>{_IN_BRACKETS})\](?!,)"),
    _cause("GetNext error may be caused by slow data processing.", "GetNext error may be", is_below_error=True),
    # An AI Core kernel stops at its assertion with a trap. The runtime then says only "timeout or trap error".
    Pattern(
        "[ASSERT] gather.h:137: Assertion `(0 <= val)' Index 596 out of range[0 37)!",
        "Assertion `",
        r"(?=(?P<assertion>Assertion `.{0,2000}))A",
        has_keys=False,
    ),
    # When an AI Core kernel fails, CANN logs its op, and then a line for each tensor.
    Pattern(
        "[AIC_INFO] node_name:GatherV3AiCore, node_type:aclnnIndexSelect_0_L0, stream_id:7, task_id:2",
        "[AIC_INFO] node_name",
        rf"node_name:(?P<ge_op>[^,]{{0,1024}}), ?node_type:(?P<op_type>[^,]{{0,256}}), ?stream_id:(?P<stream>{_N}), ?"
        rf"task_id:(?P<wide_task>{_N})",
        is_below_error=True,
    ),
    Pattern(
        "[AIC_INFO] input:0;shape:[37,5];format:ND;dtype:DT_FLOAT16;addr:0x1200",
        "[AIC_INFO] ",
        r"\[AIC_INFO\] (?P<tensors>(?:in|out)put:\d{1,4};shape:\[[-\d,]{0,200}\];format:\w{1,40};dtype:\w{1,40})",
        continues=True,
        is_below_error=True,
    ),
    # MindSpore names the op on the line after `Task fail infos`.
    Pattern(
        "Dump node (Default/Cast-op4) task error input/output data to: ./dump",
        "Dump node (",
        r"Dump node \((?P<ge_op>\S{1,1024})\) task error",
        continues=True,
    ),
    Pattern(
        "Other info[0]:time=2024-06-11-10:27:45.662.054, function=proc_aicpu_task_done, error code=0x2a",
        "Other info[0]:time",
        rf"Other info\[0\]:time=(?P<device_time>{LOGGED_TIME}).{{0,160}}?error code=(?P<host_code>\w{{1,12}})",
        continues=True,
    ),
    # Launches are asynchronous, so the op in these may be a later one than the op that failed.
    Pattern(
        "Launch kernel failed: Default/Cast-op4",
        "Launch kernel failed: ",
        rf"Launch kernel failed: (?P<launched_op>{_NAME})",
    ),
    Pattern(
        "Kernel Run failed. opType: 27, Add",
        "Kernel Run failed. opType",
        rf"Kernel Run failed\. opType: ?{_N}, ?(?P<launched_op>\w{{1,256}})",
    ),
    Pattern("launch failed for Add, errno:1.", "launch failed for ", r"launch failed for (?P<launched_op>\w{1,256}),"),
    Pattern("OpName:[aclnnAdd_0] it broke", "OpName:[aclnn", r"OpName:\[(?P<called_op>aclnn[A-Za-z0-9]{1,256})"),
    Pattern(
        "the current working operator name is aclnnAdd.",
        "working operator name is ",
        r"working operator name is (?P<called_op>\w{1,256})",
        (USES_TORCH,),
    ),
    # torch_npu ends each exception with the first line. The second stands above `Exception info`.
    Pattern(
        "[ERROR] 2025-01-31-08:15:02 (PID:9, Device:0, RankID:0) ERR00100 PTA call acl api failed",
        " (PID:",
        rf"(?:(?P<time>{LOGGED_TIME}) )?\(PID:(?P<pid>{_N}), ?Device:(?P<current_device>{_N})?",
        (USES_TORCH,),
        role=JoinRole.CONTEXT,
    ),
    Pattern("DEVICE[4] PID[9]:", "] PID[", rf"DEVICE\[(?P<device>{_N})\] PID\[(?P<pid>{_N})\]", role=JoinRole.CONTEXT),
]

_RESULT_AND_TASK = (
    rf"(?:, ?result\[(?P<result>-?{_N})\])?(?:, ?opName\[(?P<device_op>{_IN_BRACKETS})\])?"
    rf"(?:, ?streamId\[(?P<stream>{_N})\], ?taskId\[(?P<task>{_N})\])?"
)
_ends_task = partial(_device, implies=(ENDS_TASK,), engine=AICPU)
_ends_in_timeout = partial(_ends_task, implies=(ENDS_TASK, TIMED_OUT), has_keys=True)
_ON_DEVICE = [
    _ends_task(
        "Aicpu engine process failed, result[1], opName[Sort], streamId[7], taskId[2].",
        "Aicpu engine process failed",
        f"Aicpu engine process failed{_RESULT_AND_TASK}",
    ),
    _ends_task(
        "Execute aicpu custom kernel failed, result[1], opName[MyOp], streamId[7], taskId[2].",
        "aicpu custom kernel failed",
        f"Execute aicpu custom kernel failed{_RESULT_AND_TASK}",
        implies=(ENDS_TASK, CUSTOM_KERNEL),
    ),
    # The line above follows this one, except in older releases.
    _device(
        "Aicpu cust engine process failed, result[1].",
        "cust engine process failed",
        f"Aicpu cust engine process failed{_RESULT_AND_TASK}",
        implies=(CUSTOM_KERNEL,),
        engine=AICPU,
    ),
    # The scheduler's monitor logs these.
    _ends_in_timeout(
        "Send timeout to tsdaemon, thread index[3], op name[Sort], stream_id=7, task_id=2, timeOut:28, tickFreq:1.",
        " timeout to tsdaemon",
        rf"Send (?:stream task |model )?timeout to tsdaemon(?:.{{0,120}}?op name=?\[(?P<device_op>{_IN_BRACKETS})\])?",
    ),
    _ends_in_timeout("Send stream task timeout, model id[1]", "Send stream task timeout,"),
    _ends_in_timeout("Send model timeout, model id[1]", "Send model timeout,"),
    _ends_in_timeout("Op timeout occurred, stream_id=7, task_id=2.", "Op timeout occurred"),
    _device(
        "WaitId[3] task timeout, the queue is empty.",
        "] task timeout",
        r"(?P<kernel_words>WaitId\[\d{1,10}\] task timeout.{0,200})",
        TIMEOUT,
        AICPU,
    ),
    # A TensorFlow kernel states its op and its cause in one line.
    _device(
        "AICPUKernelAndDevice::Run failure, kernel_id=0, op_name=ids, op_type=Unique, error=Invalid argument: rank 2.",
        "AICPUKernelAndDevice::Run failure",
        r"AICPUKernelAndDevice::Run failure(?:, ?kernel_id=\d{1,20}, ?op_name=(?P<tf_op>[^,]{0,1024})"
        r"(?:, ?op_type=(?P<op_type>\w{0,256}), ?error=(?P<kernel_words>.{0,4096}))?)?",
        engine=AICPU,
    ),
    # The closing line that follows these may have any result, even that of a kernel's inner error.
    _device(
        "Get RunCpuKernel api from libmy_kernels.so failed.",
        " api from ",
        rf"Get (?P<function>\w{{1,256}}) api from (?P<library>{_NAME}) failed",
        (NOT_LOADED,),
        is_cause=True,
    ),
    _device(
        "Open so failed when get api, soFile[/usr/lib64/libmy_kernels.so], ret[1].",
        "Open so failed",
        r"soFile\[(?:[^\]]{0,1024}/)?(?P<library>[^\]/]{1,256})\]",
        (NOT_LOADED,),
        is_cause=True,
    ),
    # These stand between the cause and the closing line, and only pass the failure on.
    _device(
        "call aicpu api RunCpuKernel in libcpu_kernels.so failed, ret:1.",
        "call aicpu api ",
        rf"call aicpu api (?P<function>\w{{1,256}}) in (?P<library>{_NAME}) failed",
    ),
    _device(
        "Call tf api return failed:5, input param to tf api:0x1",
        "Call tf api return failed",
        rf"Call tf api return failed(?:: ?(?P<tf_code>{_N}))?",
    ),
    _device("[sessionID:0] Failed to Run kernel, kernel_id=0.", "Failed to Run kernel,"),
    _device("[sessionID:0] Run kernel on session failed.", "on session failed"),
    _device("[sessionID:0] Invoke TFOperateAPI failed.", "TFOperateAPI failed"),
]

_fallback = partial(Pattern, role=JoinRole.FALLBACK, has_keys=False, is_counted=True, is_below_error=True)
_FALLBACKS = [
    _fallback(  # from torch_npu
        "kernel [Sort] can not support dtype int32 or int64 on AiCore, Now this kernel is running on AiCpu.",
        "int32 or int64 on AiCore",
        r"kernel \[(?P<op_type>\w{1,256})\] can not support dtype int32 or int64 on AiCore",
    ),
    _fallback(  # from atc
        "W11001: Op [/head/NonZero] does not hit the high-priority operator information library",
        "igh-priority",
        rf"\bOp (?:\[(?P<op>{_IN_BRACKETS})\]|(?P<ge_op>{_NAME})) does not hit the high-priority",
    ),
    _fallback(  # from atc, in 2021
        "W11001: High-priority service of op[/head/NonZero] is invalid",
        "igh-priority",
        rf"High-priority service of op ?\[(?P<op>{_IN_BRACKETS})\] is invalid",
    ),
]

PATTERNS = [
    *_ON_AICPU,
    *_ON_AI_CORE,
    *_BETWEEN_RANKS,
    *_OF_MEMORY,
    *_OF_HARDWARE,
    *_ELSEWHERE,
    *_DETAILS,
    *_ON_DEVICE,
    *_FALLBACKS,
]

# These lines come with every failure of their kind, and say nothing about it. So they are not quoted.
REGISTERS_AND_DUMPS = (
    r"report error module_type|\[AIC(?:PU)?_INFO\]|extend info from device|The dha\(mata\) info|"
    r"\[Exception\] (?:begin|end|the begin|exception info|tensor type|dump) "
)
# The same holds for these, but only for a short line. A longer line may say more.
CALLERS_AND_HEADINGS = (
    r"tilingKey = |call trace: hcclRet|_LINK_ERROR_INFO_|Trace[Bb]ack \(most|Rectify the fault|(?i:failure abort)|"
    r"abort failure mode|is A(?:BORT|bort)|sync stream fail|[Ss]ynchronize(?: execute| device| streams?)? fail|"
    r"Synchronize streams|Execute model failed|Assert \(\((?:rt_ret\)|DoRtStreamSync)|Ascend error occurred|"
    r"he above exception|Kernel Run failed\. opType|^launch failed for |^Launch kernel failed: |Dump node \(|"
    r"model (?:stream )?execute (?:task )?failed|^EXCEPTION TASK|^\[\]:$|"
    r"Kernel error:$|Error Message(?: is )?:$"
)
