"""No way of asking gives an "ok" that was not earned."""

import os
import re

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo.gate.file_check import CheckOptions
from aicpu_extinfo.gate.run import stream_results
from tests import blobs as b, models as m
from tests.conftest import write

CPU = b.ge_cpu()

WAYS_TO_ASK = [
    bool,
    all,
    lambda results: results.ok,
    lambda results: all(each.ok for each in results),
    lambda results: not [each for each in results if not each],
]


@pytest.mark.parametrize(
    ("paths", "is_ok"),
    [
        (["good.bin", "good.om"], True),
        (["bad.bin"], False),
        (["good.bin", "bad.bin", "good.om"], False),
        (["good.bin", "gone.bin"], False),
        (["cut.om"], False),
        (["empty"], False),
        ([], False),
    ],
)
def test_every_way_to_ask_gives_the_same_answer_each_time(paths, is_ok, run):
    for name, data in {"good.bin": CPU, "bad.bin": CPU + b"\n", "good.om": m.demo(), "cut.om": m.demo()[:-1]}.items():
        write(name, data)
    os.mkdir("empty")
    results = ext.check(paths)
    assert {ask(results) for ask in WAYS_TO_ASK * 2} == {is_ok}


def test_the_keywords_are_the_flags(run):
    path = write("a.bin", CPU)
    assert ext.check(path, inputs=1, outputs=1, shape_type="depend_in_shape")
    assert not any(ext.check(path, **{keyword: 2}) for keyword in ("inputs", "outputs", "shape_type"))
    assert [each.op_name for each in ext.check(write("a.om", m.demo()), op="TopK")] == ["head/topk"]
    with pytest.raises(ext.BadValueError, match="expected an op's name or type"):
        ext.check(path, op=ext.Op(inputs=2))


def test_the_command_gets_a_result_before_the_next_file_is_read(run):
    paths = [write("a.om", m.single()), write("b.om", m.single())]
    results = stream_results(paths, ext.Settings(), CheckOptions(), force_exclude=False, parallel=False)
    assert next(results).ok
    os.unlink("b.om")
    assert isinstance(next(results).error, FileNotFoundError)


ALL_FLAGS = "Give --inputs, --outputs and --shape-type"
OR_SETTINGS = ", or [[blob]] entries in the settings"


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ("a.bin", f"the tensor counts and the shape type of 1 bare blob. {ALL_FLAGS}"),
        ("a.bin a.om", f"the tensor counts and the shape type of 1 bare blob. {ALL_FLAGS}"),
        ("a.bin a.bin", f"the tensor counts and the shape type of 2 bare blobs. {ALL_FLAGS}{OR_SETTINGS}"),
        ("a.bin --inputs 1", "the output count and the shape type of 1 bare blob. Give --outputs and --shape-type"),
        ("a.bin --shape-type 1", "the tensor counts of 1 bare blob. Give --inputs and --outputs"),
        ("a.bin --ignore tensor-count", "the shape type of 1 bare blob. Give --shape-type"),
        ("a.bin --inputs 1 --outputs 1 --shape-type 1", None),
        ("counted.bin", "the shape type of 1 bare blob. Give --shape-type"),
        ("counted.bin --shape-type 1", None),
        (
            "counted.bin a.bin",
            f"the tensor counts of 1 bare blob; the shape type of 2 bare blobs. {ALL_FLAGS}{OR_SETTINGS}",
        ),
        ("a.om", None),
        ("bad.bin gone.bin", None),
    ],
)
def test_one_note_says_what_was_not_compared(line, note, run):
    for name, data in {"a.bin": CPU, "counted.bin": CPU, "bad.bin": CPU + b"\n", "a.om": m.demo()}.items():
        write(name, data)
    write("extinfo.toml", '[[blob]]\npath = "counted.bin"\ninputs = 1\noutputs = 1')
    for style in ("--format text", "--format json", "--report r.xml"):
        result = run("validate", line, style)
        notes = [each for each in result.err.splitlines() if "not compared" in each]
        assert notes == ([f"note: not compared with the op: {note}"] if note else [])
        assert "not compared" not in result.out


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("extinfo.toml", None),
        ("models/extinfo.toml", "strict = true\n"),
        ("pyproject.toml", "[tool.extinfo]\nstrict = true\n"),
    ],
)
def test_the_note_on_a_new_baseline_says_how_to_put_it_in_force(file, text, run):
    write("models/a.om", m.single())
    if text:
        write(file, text)
    note = run("validate models --write-baseline b.toml --baseline b.toml").err
    entry, table = re.search(rf"has no effect .* write (.*) under (.*) in {file}", note).groups()
    write(file, f"{text or ''}{table}\n{entry}")
    assert "no effect" not in run("validate models --write-baseline ./b.toml").err
    assert "no effect" in run("validate models --write-baseline other.toml").err
    write("models/a.om", m.demo())
    assert "not-in-baseline" in run("validate models").out
