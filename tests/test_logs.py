import gzip
import io
import json
import re

import pytest

from aicpu_extinfo import logs, window
from aicpu_extinfo.logs import folding
from aicpu_extinfo.logs.wordings import WORDINGS

from . import models as m
from .conftest import FIXTURES, write

SAMPLE = (FIXTURES / "logs" / "failures.log").read_bytes()
EXPECTED = json.loads((FIXTURES / "logs" / "expected.json").read_text())
FAILED = "Aicpu kernel execute failed, device_id=0, stream_id=7, "


def failures(text):
    return list(logs.find_failures(io.BytesIO(text if isinstance(text, bytes) else text.encode()).read))


def outline(found):
    return [{key: getattr(failure, key) for key in EXPECTED[0]} for failure in found]


@pytest.mark.parametrize(
    "data",
    [SAMPLE, SAMPLE.replace(b"\n", b"\r\n"), SAMPLE.rstrip(), b"\xff\x80\0" + SAMPLE, SAMPLE.decode().encode("utf-16")],
    ids=["plain", "crlf", "no final newline", "not utf-8", "utf-16"],
)
def test_sample(data, tmp_path):
    assert outline(failures(data)) == outline(logs.find_failures_in_file(write(tmp_path / "a.log", data))) == EXPECTED


def test_joined_into_one_line():
    assert outline(failures(SAMPLE.replace(b"\n", b" "))) == [each | {"line": 1} for each in EXPECTED]


@pytest.mark.parametrize("filler", [b"x", b"\n"])
def test_no_boundary_splits_a_message(filler, tmp_path, monkeypatch):
    monkeypatch.setattr(window, "STRETCH_SIZE", window.CHUNK_SIZE)
    for boundary in (window.CHUNK_SIZE - 8192, window.CHUNK_SIZE):
        for padding in range(boundary - len(SAMPLE), boundary, 61):
            data = filler * padding + SAMPLE + filler * 9000
            expected = [each | {"line": each["line"] + padding * (filler == b"\n")} for each in EXPECTED]
            found = failures(data)
            assert (outline(found), [each.times for each in found[:2]]) == (expected, [2, 1])
            assert list(logs.find_failures_in_file(write(tmp_path / "a.log", data))) == found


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
    assert "device-side log" in failure.message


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
        ("[Parse][KernelExtInfo] failed, kernel_ext_info_size=217, op:a.", None, "should stand before"),
    ],
)
def test_parser_message(line, rule, message):
    (failure,) = failures(line)
    assert (failure.op_name, failure.rule) == ("a", rule)
    assert message in failure.message


@pytest.mark.parametrize("wording", WORDINGS, ids=lambda wording: wording.logged.line[:50])
def test_every_declared_wording_is_found(wording):
    line = re.sub(r"\{\w+\}", "7", wording.logged.line.replace("{record}", "extend topictype"))
    (failure,) = failures(f"[ERROR] GE(1,a): {line}[FUNC:Parse]")
    assert failure.rule == wording.rule or wording.rule == "stray-bytes"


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
        "Assert *type == unknown_type_ failed\n"
        "[Parse][ExtShapeType] failed.\n"
        "[Parse][KernelExtInfo] failed, kernel_ext_info_size=217, op:b.\n"
    )
    assert [(each.line, each.op_name, each.times) for each in found] == [
        (1, "a", 2),
        (3, None, 1),
        (4, "a", 1),
        (5, "b", 1),
    ]


def test_only_so_many_failures_are_remembered(monkeypatch):
    monkeypatch.setattr(folding, "MAX_OPEN_FAILURES", 2)
    found = failures("".join(f"{FAILED}task_id={task}\n" for task in (1, 2, 1, 3, 1)))
    assert [(each.task_id, each.times) for each in found] == [(1, 2), (2, 1), (3, 1), (1, 1)]


def test_folders_and_files_that_cannot_be_read(run):
    write("log/debug/plog/plog-1.log", SAMPLE)
    write("log/old.log.gz", gzip.compress(SAMPLE))
    write("log/empty.log", b"")
    write("other/core", SAMPLE)
    result = run("log log other --format json")
    assert (result.code, [each["line"] for each in result.json]) == (2, [each["line"] for each in EXPECTED])
    assert all(words in result.err for words in ("zcat", "empty.log is empty", "other: no file in this folder"))


def test_a_model_is_joined_by_name_and_never_by_task_id(run):
    log = (
        f"{FAILED}task_id=1\n{FAILED}task_id=1, fault op_name=nope\n{FAILED}task_id=9, fault op_name=head/topk".replace(
            "=1\n", "=3\n"
        )
    )
    write("a.om", m.demo())
    result = run("log --format json --model a.om", stdin=log.encode())
    assert [[each["task"] for each in failure["model"]] for failure in result.json] == [[], [], [1]]
    assert "task ids do not tell positions" in run("log --model a.om", stdin=log.encode()).out
