"""The checked-in gate: settings, the AICPU policy, and the baseline."""

import os
import subprocess
from pathlib import Path

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo.files.globs import GlobIndex
from tests import blobs as b, models as m
from tests.conftest import EXTINFO, write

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


DENY = '[aicpu]\ndeny = ["Cast"]'


@pytest.mark.parametrize("line", ["proj", ".", "proj/deep/a.om", "--force-exclude lax/a.om proj/deep/a.om"])
def test_each_path_takes_the_nearest_settings_above_it(line, run):
    write("proj/extinfo.toml", DENY)
    write("proj/deep/a.om", m.demo())
    write("lax/a.om", m.demo())
    result = run("validate --format json", line)
    assert [os.path.normpath(each["source"]) for each in result.json["results"] if not each["ok"]] == ["proj/deep/a.om"]
    assert result.err == "note: used the settings in proj/extinfo.toml\n"


def test_the_working_folder_covers_a_path_without_settings(run, monkeypatch):
    write("ci/extinfo.toml", DENY)
    write("own/extinfo.toml", 'glob = "*.model"')
    write("own/a.model", m.demo())
    write("own/data/b.model", b"")
    write("bare/a.om", m.demo())
    assert run("validate . --exclude own/data").out == "4 blobs checked: ok\n"
    monkeypatch.chdir("ci")
    assert [run("validate", path).code for path in ("../bare", "../own/a.model")] == [1, 0]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"extinfo.toml": "strict = true\n[tool.extinfo]"}, "strict: this key would not be read"),
        ({"pyproject.toml": "[tool.extinfo]\n" + DENY}, "aicpu: this key would not be read"),
        ({"pyproject.toml": "[tool.aicpu-extinfo]\nstrict = true"}, "tool.aicpu-extinfo: this table would not"),
        ({"pyproject.toml": "[tool.ExtInfo]\nstrict = true"}, "name it [tool.extinfo]"),
        ({"pyproject.toml": "[extinfo]\nstrict = true"}, "name it [tool.extinfo]"),
        ({"extinfo.toml": DENY, "pyproject.toml": "[tool.extinfo]\nstrict = true"}, "has settings too"),
    ],
)
def test_settings_that_would_not_be_read_are_an_error(files, words, run):
    for name, text in files.items():
        write(f"proj/{name}", text)
    for name in ("proj/a.bin", "proj/deep/b.bin", "other/c.bin"):
        write(name, CPU)
    for line in (".", "proj/a.bin proj/deep/b.bin other"):
        result = run("validate", line)
        assert (result.code, result.err.count(words), result.out) == (2, 1, "1 blob checked: 1 file not checked\n")


@pytest.mark.parametrize("entry", ["cases/*.bin", "a_store/a.bin"])
@pytest.mark.parametrize("path", ["cases", "cases/a.bin", "a_store", "."])
def test_a_blob_entry_holds_through_a_link(entry, path, run):
    write("a_store/a.bin", CPU)
    os.symlink("a_store", "cases")
    write("extinfo.toml", f'[[blob]]\npath = "{entry}"\ninputs = 2')
    assert run("validate", path).code == 1


def test_a_baseline_names_a_model_as_the_user_did(run, monkeypatch):
    write("store/v7/a.om", casts(m.INT32))
    write("store/v8/a.om", casts(m.INT32))
    os.mkdir("proj")
    monkeypatch.chdir("proj")
    os.symlink("../store/v7", "models")
    run("validate models --write-baseline b.toml")
    assert '[models."models/a.om"]' in Path("b.toml").read_text()
    write("released.toml", Path("b.toml").read_text().replace("models/a", "../store/v7/a"))
    assert (
        run("validate models --baseline released.toml").code == run("validate ../store/v7 --baseline b.toml").code == 0
    )
    os.unlink("models")
    os.symlink("../store/v8", "models")
    assert run("validate models --baseline b.toml").code == 0


@pytest.mark.parametrize(
    ("path", "words"), [("caes/*.bin", "fits no file"), ("cases/", "'cases/*'"), ("/cases/*", "first slash")]
)
def test_a_blob_entry_that_fits_no_file(path, words, run):
    write("extinfo.toml", f'[[blob]]\npath = "other.bin"\n[[blob]]\npath = "{path}"\ninputs = 2')
    write("cases/a.bin", CPU)
    write("x/other.bin", CPU)
    result = run("validate cases/a.bin")
    assert (result.code, "blob[2].path" in result.err, words in result.err, "blob[1]" in result.err) == (
        2,
        True,
        True,
        False,
    )
    assert run("validate", write("a.om", m.demo())).code == 0


def test_thousands_of_blob_entries(run):
    spellings = ["d/{}_a.bin", "{}_*.bin", "d/*{}_?.bin"]
    names = [f"n{number:04}" for number in range(1500)]
    entries = (
        f'[[blob]]\npath = "{spellings[at % 3].format(name)}"\ninputs = {1 + at % 2}\n' for at, name in enumerate(names)
    )
    write("extinfo.toml", "".join(entries))
    for name in names:
        write(f"d/{name}_a.bin", CPU)
    assert [each.ok for each in ext.check("d", ext.NearestSettings())] == [True, False] * 750


def test_baselines_that_are_written_at_once_lose_nothing(tmp_path):
    paths = [write(tmp_path / f"{number}.om", m.demo()) for number in range(6)]
    processes = [
        subprocess.Popen([EXTINFO, "validate", path, "--write-baseline", tmp_path / "b.toml"]) for path in paths
    ]
    assert [process.wait(timeout=60) for process in processes] == [0] * 6
    assert (tmp_path / "b.toml").read_text().count("[models.") == 6


def test_a_baseline_beside_a_gbk_name_and_a_large_tensor(run):
    write(os.fsdecode("d/模型.om".encode("gbk")), m.demo())
    write("d/input.bin", b"\x3f" * (5 << 20))
    write("b.om", m.demo())
    assert [run("validate", each, "--write-baseline b.toml").code for each in ("d", "b.om")] == [0, 0]
    assert run("validate d b.om --baseline b.toml --ignore not-a-blob").code == 0


def test_an_override_that_is_no_setting_is_refused_at_once():
    with pytest.raises(ext.BadValueError, match=r"unknown setting 'stritc' \(did you mean strict\?\)"):
        ext.NearestSettings(stritc=True)


def test_a_linked_folder_with_no_settings_takes_those_of_its_target(run):
    write("project/extinfo.toml", '[aicpu]\ndeny = ["Cast"]')
    write("project/models/a.om", casts(m.INT32))
    os.symlink("project/models", "link")
    assert run("validate link").code == 1


@pytest.mark.parametrize(
    ("name", "text"), [(".extinfo.toml", "strict = true"), ("pyproject.toml", "[tool.ext-info]\nstrict = true")]
)
def test_settings_under_a_name_that_is_nearly_right_are_refused(name, text, run):
    write(name, text)
    result = run("validate", write("a.bin", CPU))
    assert (result.code, "would not be read" in result.err) == (2, True)


@pytest.mark.parametrize("glob", ["a/b.bin", "a\\b.bin"])
def test_a_glob_with_either_separator_matches_only_a_whole_path(glob):
    index = GlobIndex([(glob, "found")])
    assert (index.values_for("a/b.bin"), index.values_for("x/a/b.bin")) == ({"found"}, set())
