"""Reading single messages. Whole scenarios are in test_incidents.py."""

import io
import json
import re

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo import logs
from aicpu_extinfo.logs import job
from aicpu_extinfo.logs.read import blocks
from aicpu_extinfo.logs.report.runs import by_time
from tests import models as m
from tests.conftest import FIXTURES, write
from tests.logs.lines import FAILED

SAMPLE = (FIXTURES / "logs" / "failures.log").read_bytes()
EXPECTED = json.loads((FIXTURES / "logs" / "expected.json").read_text())


def failures(text):
    return logs.find_incidents(io.BytesIO(text) if isinstance(text, bytes) else io.StringIO(text), all_engines=False)


def outline(found):
    return [{key: getattr(failure, key) for key in EXPECTED[0]} for failure in found]


@pytest.mark.parametrize(
    "data",
    [
        SAMPLE,
        SAMPLE.replace(b"\n", b"\r\n"),
        SAMPLE.rstrip(),
        b"\xff\x80\0" + SAMPLE,
        SAMPLE.decode().encode("utf-16"),
        b"\xff\0" + SAMPLE,
    ],
    ids=["plain", "crlf", "no final newline", "not utf-8", "utf-16", "stray ff 00"],
)
def test_sample(data, tmp_path):
    assert (
        outline(failures(data))
        == outline(logs.find_incidents(write(tmp_path / "a.log", data), all_engines=False))
        == EXPECTED
    )


def test_joined_into_one_line():
    assert outline(failures(SAMPLE.replace(b"\n", b" "))) == [each | {"line": 1} for each in EXPECTED]


def test_no_boundary_splits_a_message(monkeypatch):
    for size in (7, 64, 509):
        monkeypatch.setattr(blocks, "BLOCK_SIZE", size)
        found = failures(b"\n" * 100 + SAMPLE)
        assert outline(found) == [each | {"line": each["line"] + 100} for each in EXPECTED]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("task_pos=5, flip_num=2, fault op_name=a, extend_info=.", {"task_id": 5, "flip_num": 2, "op_name": "a"}),
        ("task_id=1, fault op_name=a\x1b[0m\r 50% done", {"op_name": "a"}),
        ("flip_task_id=131077", {"task_id": 5, "flip_num": 2}),
        (
            "task_id=1, fault so_name=lib.so, fault kernel_name=Run, fault op_name=a/b.",
            {"library": "lib.so", "kernel": "Run", "op_name": "a/b"},
        ),
        ("extend_info=(info_type:4, info_len:6, msg_info:模型).", {"op_name": "模型"}),
        (
            "task_id=1, extend_info=(info_type:4, info_len:13, msg_info:a), task_id=9).",
            {"op_name": "a), task_id=9", "task_id": 1},
        ),
        ("fault op_name=x, extend_info=(info_type:0, info_len:4, msg_info:\1\0\0\0).", {"op_name": "x"}),
        ("extend_info=(info_type:SHAPE_TYPE, info_len:4, msg_info:1).", {"op_name": None}),
    ],
)
def test_kernel_failure(keys, expected):
    (failure,) = failures(FAILED + keys)
    assert {key: getattr(failure, key) for key in expected} == expected


@pytest.mark.parametrize(
    ("line", "rule", "message"),
    [
        (
            "Node[a] ext_info format error,parse not reach end, offset=300, ext_info_len=235.",
            "payload-overrun",
            "end at offset 300",
        ),
        ("Node:a ext_info format error, parse not reach end, offset=8, ext_info_len9", "stray-bytes", "has 9 bytes"),
        ("[OM2] Node[a] parse ext shape type failed as infoLen must be 4 but 0.", "zero-padding", "zero padding"),
        (
            "Node[a] parse bit_map info failed as infoLen must be 8 but 4.",
            "record-length",
            "a bitmap record has 4 bytes instead of 8",
        ),
        (
            "Node[a] parse ext shape type failed as need 3 but 1.",
            "shape-type-mismatch",
            "depend_shape_range but its blob says depend_in_shape",
        ),
        (
            "Node[b] is fine. Node[a] parse ext input shape failed as infoLen must be "
            "input_num[1]*sizeof(ShapeAndType)[68] but 72.",
            "tensor-count",
            "the op has 1 input but its blob describes 1 and 4 bytes more",
        ),
        (
            "[Check][Size]Node[a(Cast)] task def kernel_ext_info.size = 217,but kernel_ext_info_size = 0.",
            "size-field",
            "says 0",
        ),
        ("[Get][Output] Node[a] index out of range! index = 2, output_num = 2", None, "asked for output 2"),
        ("[Parse][KernelExtInfo] failed, kernel_ext_info_size=217, op:a.", None, "should come before"),
    ],
)
def test_parser_message(line, rule, message):
    (failure,) = failures(line)
    assert (failure.op_name, failure.rule) == ("a", rule)
    assert message in failure.message


LOGGED = [(rule.name, logged.line) for rule in ext.RULES.values() for logged in rule.logged]


@pytest.mark.parametrize(("rule", "template"), LOGGED, ids=[line[:50] for _, line in LOGGED])
def test_every_wording_of_a_rule_is_found(rule, template):
    line = re.sub(r"\{\w+\}", "7", template.replace("{record}", "extend topictype"))
    (failure,) = failures(f"[ERROR] GE(1,a): {line}[FUNC:Parse]")
    assert failure.rule == rule or rule == "stray-bytes"


def test_what_is_no_failure():
    assert not failures(
        "Aicore kernel execute failed, device_id=0, stream_id=1, task_id=2\n"
        "stream_id=1, task_id=2, flip_num=1, flip_task_id=65538\n"
        "Node[a] parse ext input shape success infoLen=68. Ext infoType=1, infoLen=68.\n"
    )


def test_folding():
    found = failures(
        f"{FAILED}task_id=2, fault op_name=[FUNC:GetError]\n"
        f"{FAILED}task_id=2, flip_num=0, fault op_name=a, extend_info=.\n"
        "[Parse][ExtBitMap] failed.\n"
        f"{FAILED}task_id=2, flip_num=1, fault op_name=a, extend_info=.\n"
        "Assert (*type == unknown_type_) failed\n"
        "[Parse][ExtShapeType] failed.\n"
        "[Parse][KernelExtInfo] failed, kernel_ext_info_size=217, op:b.\n"
    )
    assert [(each.line, each.op_name, each.times) for each in found] == [
        (1, "a", 2),
        (3, None, 1),
        (4, "a", 1),
        (5, "b", 1),
    ]


def test_only_so_many_incidents_are_held(monkeypatch):
    monkeypatch.setattr(job, "MAX_OPEN_EVENTS", 400)
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 4096)
    text = "".join(f"[ERROR] RUNTIME(5,a): {FAILED}task_id={task}, fault op_name=a\n" * 2 for task in range(2000))
    batches = list(map(by_time, logs.Search(io.StringIO(text))))
    assert max(map(len, batches)) < 600
    assert [(each.task_id, each.times) for batch in batches for each in batch] == [(task, 2) for task in range(2000)]


@pytest.mark.parametrize(
    "line",
    [
        FAILED + "task_id=1, fault op_name=a" + " " * 2_000_000 + "b",
        FAILED + "task_id=1" + ", a=" * 500_000,
        FAILED + "task_id=1 " + "Node[" * 400_000 + "] parse ext",
        FAILED + 'task_id=1 {"' + '\\"' * 1_000_000,
        "[" * 2_000_000 + FAILED + "task_id=1",
        (FAILED + "task_id=1 ") * 20_000,
    ],
    ids=["spaces", "keys", "brackets", "quotes", "prefix", "repeats"],
)
@pytest.mark.slow
def test_a_hostile_line_still_gives_its_incident(line):
    """At these sizes, quadratic work would not end."""
    assert [each.task_id for each in failures(line)] == [1]


def test_every_text_file_in_a_folder_is_read(run):
    write("log/job.err", FAILED + "task_id=1")
    write("log/deep/stderr", FAILED + "task_id=2")
    write("log/empty.log", b"")
    write("log/core", bytes(range(256)) * 9)
    write("other/a.om", m.demo())
    result = run("log log other --format json")
    assert (result.code, sorted(each["task_id"] for each in result.json)) == (2, [1, 2])
    assert all(
        words in result.err
        for words in ("3 files read", "core is not text", "a.om is not text", "is empty", "other: there is no text")
    )


@pytest.mark.parametrize(
    ("before", "zeros", "encoding"),
    [(0, 40, "utf-8"), (0, 20_000, "utf-8"), (1, 8, "utf-8"), (300, 4096, "utf-8"), (1, 4096, "utf-16")],
)
def test_a_run_of_zeros_hides_no_log(before, zeros, encoding, run):
    start, rest = ("step ok\n" * before).encode(encoding), (FAILED + "task_id=1\n").encode(encoding)
    write("log/a.log", start + bytes(zeros) + rest)
    assert [each["task_id"] for each in run("log log --format json").json] == [1]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (m.demo(), "a model, not a log"),
        (bytes(range(256)), "extinfo scan"),
        (SAMPLE.decode().encode("utf-16-le"), "byte-order mark"),
    ],
    ids=["model", "binary", "utf-16"],
)
def test_what_is_not_a_log_is_never_nothing_found(data, words, run):
    result = run("log", write("a.log", data))
    assert (result.code, result.out, words in result.err) == (2, "", True)


def test_a_model_is_joined_by_name_then_by_type_and_never_by_task_id(run):
    keys = ["task_id=1", "task_id=3, fault op_name=nope", "task_id=4, kernelName=Cast"]
    keys += ["task_id=8, fault op_name=head/topk", "task_id=9, fault op_name=head/topk, kernelName=TopK"]
    log = "".join(f"{FAILED}{each}\n" for each in keys).encode()
    write("a.om", m.demo())
    found = run("log --format json --model a.om", stdin=log).json
    assert [[each["task"] for each in failure["model"]] for failure in found] == [[], [], [], [1], [1]]
    assert [[each["op_name"] for each in failure["candidates"]] for failure in found] == [[], [], ["head/cast"], [], []]
    text = run("log --model a.om", stdin=log).out
    assert (text.count("input_shape"), "is shown above" in text, "task ids are not positions" in text) == (
        1,
        True,
        True,
    )


def incidents_in(*lines):
    return logs.find_incidents(io.StringIO("\n".join(lines)))


def test_errcode_0_has_no_meaning():
    [incident] = incidents_in(
        "an exception occurred during AICPU execution, stream_id:7, task_id:2, errcode:0, msg:failed"
    )
    assert incident.message == "An AICPU kernel failed."


def test_a_name_ends_at_the_punctuation_of_a_note():
    [incident] = incidents_in("`Aicpu kernel execute failed, device_id=0, stream_id=7, task_id=2, kernelName=Unique`。")
    assert incident.kernel == "Unique"


def test_a_call_that_failed_after_a_kernel_is_not_its_cause():
    report = "[PID: 7] 2026-07-25-16:54:01.555.555 AclNN_Runtime_Error(EZ9903): Assert (Launch() == 0) failed"
    [incident] = incidents_in(report, "    launch failed, runtime result = 507018.[FUNC:Report][FILE:log.cpp][LINE:1]")
    assert (incident.engine, incident.cause, incident.quotes[0]) == ("aicpu", None, "Assert (Launch() == 0) failed")


def test_a_timeout_after_an_exception_on_ai_core_is_no_timeout():
    [incident] = incidents_in(
        "Aicore kernel execute failed, device_id=0, stream_id=4, task_id=2, fault kernel_name=Gather",
        "Message info[0]:RTS_HWTS: Aicore timeout, slot_id=18, stream_id=4, task_id=2",
        "wait for compute device to finish failed, runtime result = 507015",
    )
    assert incident.kind == "exception"
