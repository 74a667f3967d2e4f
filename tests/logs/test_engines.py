"""Failures on every engine, and lines that prove none. The wordings are real, and the values are made up."""

import io

import pytest

from aicpu_extinfo import logs
from tests.logs.lines import FAILED, device, host


def found(*lines):
    return logs.find_incidents(io.StringIO("\n".join(lines)))


IDS = "device_id=1, stream_id=2, task_id=3"
CORE = "the error is aivec error, core id is 4, error code = 0x1"
BASE = "[TaskExceptionHandler]Task run failed, base information is streamID:[3], taskID[7]"


@pytest.mark.parametrize(
    ("line", "engine", "kind", "task"),
    [
        (f"The fast ring buffer reports an AI CPU task error, {IDS}, kernel_name=none.", "aicpu", "exception", 3),
        (f"The fast ring buffer reports an AI Core task error, {IDS}, kernel_name=A.", "aicore", "exception", 3),
        (f"The fast ring buffer reports an error, {IDS}, sqe_type=9, kernel_name=none.", "other", "exception", 3),
        ("Task run timeout, stream_id=2, pos=3, task_sn=9, task_type=1(KERNEL_AICPU).", "aicpu", "timeout", 3),
        (f"Real fault task, {IDS}, type=1[KERNEL_AICPU].", "aicpu", "exception", 3),
        (f"Real task exception! {IDS}, task_type=0 (KERNEL_AICORE)", "aicore", "exception", 3),
        (f"FftsPlus task execution failed, {IDS}, err_type=6[fftsplus aicpu error].", "aicpu", "exception", 3),
        (f"fftsplus task execute failed, {IDS}, err_type=13[hccl fftsplus timeout]", "hccl", "timeout", 3),
        ("aicpu model retCode=0x2a,[aicpu exception], task_id=3, stream_id=2.", "aicpu", "exception", None),
        ("An error occurred in the AI CPU kernel task, retCode=0x28, streamId=2, taskId=3.", "aicpu", "timeout", 3),
        ("taskid: 3, streamid: 2, tid: 9, deviceid: 1, retcode: 507018", "aicpu", "exception", 3),
        (f"[DFX_INFO]AI Core kernel execution failed, {IDS}, fault kernel_name=A.", "aicore", "exception", 3),
        (f"An error occurs on the device(chipId:0), the serial number is 1, {CORE}", "aicore", "exception", None),
        ("An error occurred in the kernel task, retCode=0x25, [aicore timeout].", "aicore", "timeout", None),
        (f"Task run failed, {IDS}, sqe_type=7(notify wait), errType=0x4(task timeout)", "hccl", "timeout", 3),
        (f"{BASE}, taskType[Notify Wait], tag[AllReduce_1]", "hccl", "timeout", None),
        (f"{BASE}, taskType[Memcpy], tag[AllReduce_1]", "hccl", "error", None),
        ("[drv api] halMemAlloc failed:size=9(Byte), drvRetCode=6, device_id=0!", "memory", "error", None),
        (f"Memory async copy failed, {IDS}, length=4096.", "other", "exception", 3),
        ("rtMalloc:ErrCode=507054, desc=[hbm Multi-bit ECC error], InnerCode=0x7150099", "other", "error", None),
        ("Too many streams. ErrorCode=EE1023.", "other", "error", None),
        (f"ModelToAicpu task execution failed, {IDS}.", "other", "error", None),
    ],
)
def test_a_line_proves_a_failure_of_its_engine(line, engine, kind, task):
    (incident,) = found(host(line))
    assert (incident.engine, incident.kind, incident.pid) == (engine, kind, 7)
    assert task in (None, incident.task_id)


@pytest.mark.parametrize(
    "head",
    [
        "EQ4552: it broke",
        "EQ4552: [PID: 7] 2026-01-01-10:00:00.000.001 it broke",
        "EQ4552[PID: 7] 2026-01-01-10:00:00.000.001 New_Fault(EQ4552):  it broke",
        "RuntimeError: call aclnnAdd failed, detail:EQ4552: 2026-01-01-10:00:00.000.001 it broke",
        "(Worker pid=7) ERROR 01-01 10:00:00 [a.py:1] [PID: 7] 2026-01-01-10:00:00 New_Fault(EQ4552): it broke",
        "E19999: Internal error!\nE19999  it broke[FUNC:f][FILE:f.cc][LINE:1]",
    ],
)
def test_any_report_is_a_failure_with_its_own_message(head):
    (incident,) = found("step ok\n" * 50 + head)
    assert (incident.engine, incident.kind, incident.cause) == ("other", "error", "it broke")
    assert incident.report_code in head


@pytest.mark.parametrize(
    "line",
    [
        host("ErrCode=207000, desc=[feature not support], InnerCode=0x7110008"),
        host("halMemAlloc failed:size=9(Byte), drvRetCode=6, device_id=0!", level="WARNING"),
        host("add error_code E19999 success", level="INFO"),
        device("avg_us: prep=5.3", module="AICPU"),
        "[ERROR] TBE Subprocess[task_distribute] raise error[], main process disappeared!",
        "gcc: error: no input files",
    ],
)
def test_what_proves_nothing_is_counted_and_quoted(line, run):
    assert not found(line)
    text = run("log", stdin=f"start\n{line}\n{line}\n".encode()).out
    is_error = "ERROR" in line or "error:" in line
    assert (f"{line}  (2 lines like this)" in text) == is_error


def test_a_failure_on_ai_core_never_takes_the_lines_of_one_on_aicpu():
    on_core = host("Aicore kernel execute failed, device_id=0, stream_id=7, task_id=2, fault kernel_name=Add.")
    lines = [
        on_core,
        host("ErrCode=507018, desc=[aicpu exception]"),
        host(f"{FAILED}task_id=2."),
        host("ErrCode=507015"),
    ]
    assert [(each.engine, each.api_code) for each in found(*lines)] == [("aicore", 507015), ("aicpu", 507018)]


def test_what_only_came_of_a_failure_is_no_failure_of_its_own():
    (incident,) = found(
        host(f"{FAILED}task_id=2."),
        host("Notify wait execute failed, device_id=0, stream_id=9, task_id=5."),
        host("ErrCode=507046, desc=[stream sync timeout]"),
        "EZ9903: [PID: 7] 2026-01-01-10:00:01.000.001 the launch was refused",
    )
    assert (incident.engine, incident.kind, incident.task_id, incident.follows) == ("aicpu", "exception", 2, None)


def test_the_lines_of_its_own_process_are_quoted_and_the_others_are_counted(run):
    lines = [
        host("an old complaint", time="08:00:00"),
        host("[Dump][Exception] the disk is full"),
        host("another process's trouble", pid=8),
        host("report error module_type=0, module_name=E39999"),
        host(f"{FAILED}task_id=2."),
        "[ASSERT] gather.h:137: Assertion `(0 <= val)' Index 596 is out of range",
    ]
    assert [(each.cause, each.quotes) for each in found(*lines)] == [
        (lines[-1].partition("137: ")[2], ("[Dump][Exception] the disk is full",))
    ]
    text = run("log", stdin="\n".join(lines).encode()).out
    assert f"error:\n    1  {lines[0]}\n    3  {lines[2]}\nIt ends with:" in text


CLOSING = "Aicpu engine process failed, result[1], opName[Sort], streamId[7], taskId[2]."


@pytest.mark.parametrize(
    "lines",
    [
        [device("k is too large", thread=6), device(CLOSING)],
        [device("k is too large").replace(" [k.cc", "\n    [k.cc").replace("] k is", "]\n    k is"), device(CLOSING)],
        [
            "[ERROR] AICPU(pid,pName):DateTimeMS [a.cc:1][f][tid:5] k is too large",
            "[ERROR] AICPU(pid,pName):DateTimeMS [a.cc:1][f][tid:6] of another task",
            f"[ERROR] CCECPU(pid,pName):DateTimeMS [a.cc:1][f][tid:5] {CLOSING}",
        ],
    ],
    ids=["another thread", "wrapped after the header", "no pid"],
)
def test_the_cause_is_found_in_any_layout(lines):
    assert [each.cause for each in found(*lines)] == ["k is too large"]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([f"{FAILED}task_id=2, kernelName=Sort."], "msnpureport"),
        ([f"{FAILED}task_id=2.", "[ERROR] 2026-01-01-10:00:00 (PID:7, Device:0, RankID:0)"], "ASCEND_LAUNCH_BLOCKING"),
        ([f"{FAILED}task_id=2, errcode:11002."], "package"),
        ([device("k is too large"), device(CLOSING)], "a message from the device. Check"),
        ([f"Aicore kernel execute failed, {IDS}.", "sync failed, ret=507054"], "hardware"),
        (["Node[a] ext_info format error, parse not reach end, offset=300, ext_info_len=235."], "length"),
        ([f"Aicore kernel execute failed, {IDS}."], None),
        ([f"Notify wait execute failed, {IDS}."], None),
        (["RuntimeError: NPU out of memory."], None),
    ],
)
def test_advice_is_given_only_where_the_log_supports_it(lines, words):
    (incident,) = found(*lines)
    assert words in incident.next_step if words else incident.next_step is None
    assert ("torch_npu" in (incident.next_step or "")) == (words == "ASCEND_LAUNCH_BLOCKING")


def test_the_entry_point_stands_for_a_kernel_with_no_name():
    own, common = (found(host(f"{FAILED}task_id=2, funcName={name}."))[0] for name in ("Probe", "RunCpuKernel"))
    assert (own.op, common.op) == ("Probe", None)


def test_a_code_joins_the_task_of_its_own_thread_where_pid_and_time_are_blank():
    line = "[ERROR] RUNTIME(pid,pName):DateTimeMS [a.cc:1]{} f:{}".format
    lines = [line(1, "retCode=0x28, [aicpu timeout]"), line(1, f"{FAILED}task_id=1."), line(2, f"{FAILED}task_id=2.")]
    lines += [line(3, f"{FAILED}task_id=3, errorCode=0x28.")]
    assert [each.kind for each in found(*lines)] == ["timeout", "exception", "timeout"]


@pytest.mark.parametrize(("code", "op", "surfaced_in"), [(561000, "Cast", None), (507011, None, "Cast")])
def test_an_op_is_at_fault_only_if_its_own_call_was_refused(code, op, surfaced_in):
    (incident,) = found("EZ9999: 2026-01-01-10:00:00.000.001 no binary", f"launch failed for Cast, errno:{code}.")
    assert (incident.op, incident.surfaced_in) == (op, surfaced_in)


def test_quotes_in_a_message_are_not_json():
    words = 'fault_info["Failed to connect agent[1,3]"]'
    assert found("  " + host(words), host(f"{FAILED}task_id=2."))[0].quotes == (words,)


def test_all_lines_of_a_reports_message_are_quoted_wherever_it_stands():
    report = ["E39999  the package was refused, error stack:", "Check head tag failed, ret=279", "step 5, loss 0.1"]
    assert found(*["step ok"] * 50, *report)[0].quotes == ("Check head tag failed, ret=279",)


@pytest.mark.parametrize("level", ["INFO", "DEBUG", "WARNING", "EVENT"])
def test_an_error_that_was_joined_to_a_line_of_a_lower_level_is_read(level):
    chatter = [host("all is well", level=level)] * 50
    (incident,) = found(*chatter, chatter[0] + host(f"{FAILED}task_id=2."), *chatter)
    assert (incident.line, incident.task_id) == (51, 2)


def test_the_head_of_a_report_came_before_its_other_entries(run):
    lines = ["error code is 507013", "EL0004: [PID: 7] 2026-01-01-10:00:00.000.001 Failed to allocate memory."]
    lines += [f"Memory async copy failed, {IDS}[FUNC:GetError]"]
    assert run("log", stdin="\n".join(lines).encode()).out.startswith("A request for memory failed")


def test_a_wrong_setting_of_hccl_is_not_blamed_on_other_ranks():
    (incident,) = found("EI0001: Value 1000 for environment variable HCCL_RDMA_SL is invalid.")
    assert (incident.engine, incident.next_step, "setting" in incident.message) == ("hccl", None, True)
