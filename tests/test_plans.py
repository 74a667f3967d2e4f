from pathlib import Path

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo.editing.options import BLOB_OPTIONS
from aicpu_extinfo.om import patching
from tests import blobs as b, models as m
from tests.conftest import write
from tests.end_to_end.test_overwriting import snapshot

STORED_PLAN = """\
[[edit]]
op = "TopK"
when = "static"
op-name = "TopKD"
drop-input = [1]
output.0.shape = [4, 8]

[[edit]]
op = "TopKD"
dynamic = true

[[edit]]
op = "Top*"
when = "dynamic"
input.0.dtype = "int64"

[[edit]]
session-id = 7
"""


def topk(first=(2, 3), op="TopK"):
    return b.aclnn([b.entry(first, 3, b.SPACES), b.entry([], 3, b.SPACES)], op=op)


def test_version_1_as_users_have_stored_it(run):
    write("plan.toml", "\ufeff" + STORED_PLAN.replace("\n", "\r\n"))
    flags = {
        write("static.bin", topk()): "--op-name TopKD --drop-input 1 --output 0 --shape 4,8",
        write("dynamic.bin", topk([-1, 3])): "--input 0 --dtype int64",
        write("done.bin", topk(op="TopKD").replace(b.bitmap(), b.bitmap(1))): "--dynamic",
        write("other.bin", b.ge_cpu()): "",
    }
    expected = {path.name: run("patch --session-id 7", path, more).data for path, more in flags.items()}
    changes = ext.apply_plan(ext.read_plan("plan.toml"), flags)
    assert {change.source.name: b"".join(change.chunks()) for change in changes} == expected
    assert run("patch --plan plan.toml -o out", *flags).code == 0
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == expected
    assert run("patch --plan plan.toml --in-place", *flags).code == 0
    assert {path.name: path.read_bytes() for path in flags} == expected


def test_every_flag_of_patch_is_a_key(run):
    write("plan.toml", "[[edit]]\nnope = 1")
    known = run("patch --plan plan.toml", stdin=topk()).err
    assert all(f" {option.name}" in known and f"--{option.name}" in run("patch --help").out for option in BLOB_OPTIONS)


def test_slices_and_templates(run):
    write("plans/t.bin", b.ge_cpu([[7, 7]]))
    write("plans/p.toml", "[[edit]]\noccurrence = 0\nshapes-from = 't.bin'\n[[edit]]\noccurrence = 1\nshape-type = 2")
    assert run("patch --plan plans/p.toml", stdin=b.ge_cpu() * 2).data == b.ge_cpu([[7, 7]]) + b.ge_cpu(kind=2)


def test_ranges_and_every_slice(run):
    write("plan.toml", "[[edit]]\noccurrence = 'all'\noutput.0.range = [[1, 16], [8, 8]]")
    before, after = (b.ge_cpu(outs=[[first, 8]], kind=3) * 2 for first in (-1, 16))
    by_flags = run("patch --occurrence ALL --output 0 --range 1:16,8:8", stdin=before)
    assert run("patch --plan plan.toml", stdin=before).data == by_flags.data == after


def test_a_model_is_copied_once(run, monkeypatch):
    copies, patched_copy = [], patching.patched_copy
    monkeypatch.setattr(patching, "patched_copy", lambda *given: copies.append(1) or patched_copy(*given))
    write("plan.toml", "[[edit]]\nop = 'TopK'\nqos = 1\n[[edit]]\ntask = 3\nplacement = 'host_first'")
    assert run("patch --plan plan.toml -o new.om", write("a.om", m.demo())).code == 0
    topics = [item.blob.find(ext.records.TopicType).value for item in ext.read("new.om")]
    assert (topics, len(copies)) == ([0x100, 0x30], 1)


@pytest.mark.parametrize(
    ("entries", "code", "words"),
    [
        ("op_name = 'x'", 2, "plan.toml: edit[2].op_name: unknown key (did you mean op-name?)"),
        ("output.0.shap = [1]", 2, "edit[2].output.0.shap: unknown key (did you mean shape?)"),
        ("output.first.shape = [1]", 2, "edit[2].output.first: expected a whole number"),
        ("qos = 9", 2, "edit[2].qos: expected 0 to 7"),
        ("when = 'never'\nqos = 1", 2, "edit[2].when: expected one of the values static, dynamic"),
        ("static = true\ndynamic = true", 2, "not both"),
        ("op = 'TopK'", 2, "edit[2]: this entry changes nothing"),
        ("op = 'Nope'\nqos = 1", 2, "plan.toml: edit[2]: this entry matches no blob"),
        ("kernel-id = 2", 1, "edit[1] and edit[2] set kernel-id to different values"),
        ("op = 'Late'\ndrop-input = 5", 1, "z.bin: input 5 is out of range"),
    ],
)
def test_nothing_is_written_unless_everything_can_be(entries, code, words, run):
    write("plan.toml", f"[[edit]]\nkernel-id = 1\n[[edit]]\n{entries}")
    write("a.bin", topk())
    write("z.bin", topk(op="Late"))
    before = snapshot()
    for destination in ("--in-place", "-o out"):
        result = run("patch a.bin z.bin --plan plan.toml", destination)
        assert (result.code, words in result.err, snapshot()) == (code, True, before)


@pytest.mark.parametrize("line", ["a.bin --static", "a.bin --op x", "a.bin d/a.bin -o out", "a.bin b.bin", "gone.bin"])
def test_misuse(line, run):
    write("plan.toml", "[[edit]]\nkernel-id = 1")
    for name in ("a.bin", "b.bin", "d/a.bin"):
        write(name, topk())
    assert run("patch --plan plan.toml", line).code == 2
