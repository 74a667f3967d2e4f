"""A large graph is read from its file in runs. It must give the same answers as one in memory."""

import gc
import os
from pathlib import Path

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo import om
from aicpu_extinfo.om import file_bytes, wire
from aicpu_extinfo.sources import load_model
from tests import models as m
from tests.conftest import FIXTURES, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="only there does a graph stay in its file")
LINES = ["info --format json", "list", "list --all --format json", "validate"]


def count_as_large(monkeypatch, run_size=100):
    monkeypatch.setattr(file_bytes, "LARGE_GRAPH", 0)
    monkeypatch.setattr(wire, "_RUN", run_size)


@pytest.mark.parametrize("run_size", [1, 700])
def test_the_answers_are_the_same(run_size, run, monkeypatch):
    expected = [run(line, FIXTURES / "models") for line in LINES]
    count_as_large(monkeypatch, run_size)
    assert [run(line, FIXTURES / "models") for line in LINES] == expected


def test_damage_is_found_at_the_same_place(run, monkeypatch):
    data = m.demo()
    for at in range(330, 1100, 13):
        write(f"models/{at}.om", data[:at] + b"\xff" + data[at + 1 :])
    expected = run("list models --all")
    count_as_large(monkeypatch)
    assert (run("list models --all"), expected.err.count("offset") > 10) == (expected, True)


@pytest.mark.parametrize("run_size", [1, 200, 10_000])
def test_an_op_without_an_id_or_a_name_does_not_shift_the_others(run_size, monkeypatch):
    monkeypatch.setattr(wire, "_RUN", run_size)
    ops = m.graph(m.op(5, "a", "A"), m.op(0, "b", "B"), m.field(6, m.field(21, 9)), m.op(7, "d", "D"))
    model = om.read_model(m.om(m.partitions(ops, [m.kernel(7, kernel_type=2)])))
    assert [(op.id, op.name, op.type) for op in model.ops] == [(5, "a", "A"), (0, "b", "B"), (9, "", ""), (7, "d", "D")]


def test_patch_and_diff(run, monkeypatch):
    run("patch --op TopK --qos 1 -o expected.om", write("a.om", m.demo()))
    count_as_large(monkeypatch)
    assert run("patch a.om --op TopK --qos 1 --in-place").code == 0
    assert Path("a.om").read_bytes() == Path("expected.om").read_bytes()
    assert run("diff a.om expected.om") == (0, b"", "")
    write("b.om", Path("a.om").read_bytes().replace(b"head/matmul", b"head/MATMUL"))
    assert "the models agree on" in run("diff a.om b.om").err


def test_a_file_that_is_overwritten(tmp_path, monkeypatch):
    count_as_large(monkeypatch)
    path = write(tmp_path / "a.om", m.demo())
    in_memory, in_file = load_model(path).model, load_model(path, may_stay_open=True).model
    write(path, m.demo(with_fallback=True))
    assert om.describe(in_memory)[0].aicpu_ops == 2
    with pytest.raises(ext.UnreadableError, match="another program changed the file"):
        om.describe(in_file)


def test_the_file_is_closed_with_its_model(monkeypatch):
    count_as_large(monkeypatch)
    gc.collect()
    before = len(os.listdir("/dev/fd"))
    source = load_model(FIXTURES / "models" / "model.om", may_stay_open=True)
    while_open = len(os.listdir("/dev/fd"))
    del source
    gc.collect()
    assert (while_open, len(os.listdir("/dev/fd"))) == (before + 1, before)
