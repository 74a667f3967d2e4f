"""The checked-in gate: settings, the AICPU policy, and the baseline."""

import os
from pathlib import Path

import pytest

import aicpu_extinfo as ext

from . import blobs as b
from . import models as m
from .conftest import write

CPU = b.ge_cpu()
WARNED = CPU + b.session()


def findings(result):
    return [(each["op_name"], finding["rule"]) for each in result.json["results"] for finding in each["findings"]]


def test_the_nearest_settings_are_read_and_flags_win(run, monkeypatch):
    write("pyproject.toml", "[tool.extinfo]\nstrict = true")
    write("sub/pyproject.toml", "[project]\nname = 'extinfo-user'")
    write("lax/extinfo.toml", "")
    write("lax/pyproject.toml", "[tool.extinfo]\nstrict = true")
    monkeypatch.chdir("sub")
    lines = ["", "--no-strict", "--isolated", "--ignore duplicate-record", "--config ../lax/extinfo.toml"]
    assert [run("validate", line, stdin=WARNED).code for line in lines] == [1, 0, 0, 0, 0]
    assert run("validate --config ../lax/pyproject.toml", stdin=WARNED).code == 1
    monkeypatch.chdir("../lax")
    assert run("validate", stdin=WARNED).code == 0


def test_paths_count_from_the_file(run, monkeypatch):
    write(
        "extinfo.toml",
        """exclude = ["cases/old"]
        glob = "*.blob"
        runtimes = ["GE"]
        [[blob]]
        path = "cases/*"
        shape-type = "depend_in_shape"
        [[blob]]
        path = "cases/topk_*.blob"
        inputs = 2""",
    )
    for name in ("cases/topk_1.blob", "cases/cast.blob", "cases/old/topk_0.blob", "cases/a.bin", "x/cases/topk_2.blob"):
        write(name, CPU)
    monkeypatch.chdir("cases")
    results = run("validate . ../x --format json").json["results"]
    assert [(os.path.basename(each["source"]), each["ok"]) for each in results] == [
        ("cast.blob", True),
        ("topk_1.blob", False),
        ("topk_2.blob", True),
    ]
    assert run("validate topk_1.blob --inputs 1").code == 0
    assert [each.ok for each in ext.check("topk_1.blob", ext.find_settings())] == [False]


def test_the_hook_obeys_the_same_file(run):
    write("extinfo.toml", 'exclude = ["data/"]')
    write("data/x.bin", b"\1")
    write("a.bin", CPU)
    assert [run("validate data/x.bin", more).code for more in ("", "a.bin --force-exclude", "--force-exclude")] == [
        1,
        0,
        0,
    ]
    assert "ok" not in run("validate data/x.bin --force-exclude").out


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ('allow = ["topk", "Ca*"]', []),
        ("allow = []", [("head/topk", "op-not-allowed"), ("head/cast", "op-not-allowed")]),
        ('allow = ["*"]\ndeny = ["Cast"]', [("head/cast", "op-not-allowed")]),
        ('shape-types = [1, "depend_const_value"]', []),
        ("shape-types = [2]", [("head/topk", "shape-type-not-allowed"), ("head/cast", "shape-type-not-allowed")]),
        ("max-ops = 2", []),
        ("max-ops = 1", [(None, "too-many-ops")]),
    ],
)
def test_policy(policy, expected, run):
    write("extinfo.toml", f"[aicpu]\n{policy}")
    result = run("validate --format json", write("a.om", m.demo()))
    assert (result.code, findings(result)) == (bool(expected), expected)
    assert run("validate a.om", *(f"--ignore {rule}" for _, rule in expected)).code == 0


@pytest.mark.parametrize("style", ["text", "json", "junit", "sarif", "github"])
def test_every_report_has_a_policy_finding_with_its_reasons(style, run):
    write("extinfo.toml", '[aicpu]\ndeny = ["Cast"]\nmax-ops = 0')
    write("a.om", m.om(m.partitions(m.graph(m.op(3, "a", outs=[m.tensor([2])])), [m.kernel(3)])))
    result = run("validate a.om --format", style)
    assert result.code == 1
    assert all(words in result.out for words in ("op-not-allowed", "output 0 is int64", "at most 0 ops"))


def casts(*dtypes, first_id=1):
    ids = range(first_id, first_id + len(dtypes))
    ops = [m.op(at, f"trans_Cast_{at}", ins=[m.tensor([2, 3], dtype)]) for at, dtype in zip(ids, dtypes, strict=True)]
    return m.om(m.partitions(m.graph(*ops), [m.kernel(at, CPU) for at in ids] + [m.task(0)]))


STORED_BASELINE = """\
# The AICPU ops that each model may have. `extinfo validate --write-baseline` writes this file.
version = 1

[models."../models/a.om"]
"Cast(int32) -> float32" = 2
"Cast(int64) -> float32" = 1

[models."../models/模型 \\"b\\".om"]
"""


def test_the_baseline_is_short_and_sorted(run):
    write("models/a.om", casts(m.INT64, m.INT32, m.INT32))
    write('models/模型 "b".om', casts())
    write("models/c.bin", CPU)
    os.mkdir("ci")
    assert run("validate models --write-baseline ci/b.toml").code == 0
    assert Path("ci/b.toml").read_text(encoding="utf-8") == STORED_BASELINE
    assert run("validate models/a.om --write-baseline ci/b.toml").code == 0
    assert Path("ci/b.toml").read_text(encoding="utf-8") == STORED_BASELINE


@pytest.mark.parametrize(
    ("name", "data", "failing", "is_loose"),
    [
        ("a.om", casts(m.INT32, m.INT64, m.INT32, first_id=40), 0, False),
        ("a.om", casts(m.INT64), 0, True),
        ("a.om", casts(m.INT32, m.INT32, m.INT64, m.FLOAT32), 1, False),
        ("a.om", casts(m.INT64, m.INT64), 2, True),
        ("new.om", casts(m.INT32), 1, False),
    ],
    ids=["renumbered and reordered", "fewer", "a new kind", "one more of a kind", "a model that is not named"],
)
def test_version_1_of_the_baseline_as_users_have_stored_it(name, data, failing, is_loose, run):
    write("ci/b.toml", "\ufeff" + STORED_BASELINE.replace("\n", "\r\n"))
    write("ci/extinfo.toml", '[aicpu]\nbaseline = "b.toml"')
    path = write(f"models/{name}", data)
    for flag in ("--baseline ci/b.toml", "--config ci/extinfo.toml"):
        result = run("validate --format json", path.absolute(), flag)
        assert [rule for _, rule in findings(result)] == ["not-in-baseline"] * failing
        assert (result.code, "tightened" in result.err) == (bool(failing), is_loose)


def test_a_baseline_is_not_written_from_part_of_the_models(run):
    write("d/a.om", casts(m.INT32))
    write("d/b.om", casts(m.INT32)[:-1])
    write("e/a.bin", CPU)
    assert [run("validate", each, "--write-baseline b.toml").code for each in "de"] == [2, 2]
    assert not Path("b.toml").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("stict = true", "stict: unknown key (did you mean strict?)"),
        ("[aicpu]\nmax_ops = 1", "aicpu.max_ops: unknown key (did you mean max-ops?)"),
        ('strict = "yes"', "strict: expected true or false"),
        ('ignore = ["stray-byte"]', "did you mean stray-bytes"),
        ("runtimes = []", "runtimes: expected one or more"),
        ("[aicpu]\nmax-ops = -1", "aicpu.max-ops: expected 0 to"),
        ("[aicpu]\nallow = [1]", "aicpu.allow: expected text"),
        ("aicpu = 1", "aicpu: expected a table"),
        ("[blob]\npath = 'a'", "blob: expected tables that begin with [[blob]]"),
        ("[[blob]]\ninputs = 1", "blob[1].path: this key is missing"),
        ("version = 2", "this release reads version 1, found 2"),
        ("strict = ", "not a valid TOML file"),
    ],
)
def test_a_fault_names_the_file_the_key_and_what_is_accepted(text, words, run):
    write("extinfo.toml", text)
    result = run("validate", stdin=CPU)
    assert (result.code, result.err.startswith("error: extinfo.toml: "), words in result.err) == (2, True, True)


@pytest.mark.parametrize(
    ("text", "words"),
    [("", "version: this release"), ('version = 1\n[models.a]\nx = "many"', "models.a.x: expected a whole number")],
)
def test_a_fault_in_the_baseline(text, words, run):
    result = run("validate --baseline", write("b.toml", text), stdin=casts())
    assert (result.code, f"b.toml: {words}" in result.err) == (2, True)
    assert run("validate --baseline gone.toml", stdin=casts()).code == 2
