"""What Huawei's own parsers answered."""

import json

import pytest

import aicpu_extinfo as ext
from tests.conftest import FIXTURES


def cases(name):
    loaded = [json.loads(line) for line in (FIXTURES / "cases" / name).read_text().splitlines()]
    return pytest.mark.parametrize("case", loaded, ids=[case["name"] for case in loaded])


def accepts(findings):
    return all(finding.severity != "error" for finding in findings)


@cases("verdicts.jsonl")
def test_verdict(case):
    data, op = bytes.fromhex(case["hex"]), {key: case[key] for key in ("inputs", "outputs", "shape_type")}
    assert {name: accepts(ext.validate(data, runtimes=[name], **op)) for name in case["accepts"]} == case["accepts"]
    findings = ext.validate(data, **op)
    assert accepts(findings) == (case["accepts"]["ge"] and case["accepts"]["device"])
    if case["warns"] is not None:
        assert bool(findings) == case["warns"]
    if accepts(findings):
        assert accepts(ext.validate(data)), "knowing less about the op must not add an error"


@cases("patches.jsonl")
def test_patch(case, run):
    result = run("patch", *case["args"], stdin=bytes.fromhex(case["hex"]))
    assert (result.code, result.data.hex()) == ((1, "") if case["result"] is None else (0, case["result"]))
