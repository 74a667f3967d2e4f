"""The update functions, silence and staleness, against a C parser with switchable bugs."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo import fuzzing
from aicpu_extinfo.fuzzing.causes import reason_to_refuse
from aicpu_extinfo.fuzzing.examples import Update, case_of
from aicpu_extinfo.fuzzing.sweep import sweep
from aicpu_extinfo.fuzzing.targets import External
from aicpu_extinfo.fuzzing.updates import is_static
from tests import blobs as b
from tests.conftest import write
from tests.fuzzing.conftest import WAIT, headlines, suggested

RECORDS = "--records input_shape,output_shape,session_info"


@pytest.fixture(scope="module")
def updater(compile_parser):
    return compile_parser("cc", "-fsanitize=address", source=Path(__file__).with_name("buggy_updater.c"))


@pytest.fixture
def fuzz(updater, run, monkeypatch, nameless_reports):
    def invoke(bugs, flags="--examples 0"):
        monkeypatch.setenv("BUG", bugs)
        return run("fuzz -o found", RECORDS, flags, "--harness", updater)

    return invoke


def test_the_sweep_has_every_rank_and_index_and_one_past_the_last():
    calls = {
        (each.update.side, each.update.number, len(each.update.dims))
        for each in sweep(["extinfo_set_shape"])
        if each.update and (each.case.inputs, each.case.outputs) == (3, 2)
    }
    assert calls >= {(side, index, rank) for side in ("input", "output") for index in range(4) for rank in range(10)}
    assert not any(side is None for side, _, _ in calls)


@pytest.mark.slow
def test_a_correct_handler_has_no_finding(fuzz):
    result = fuzz("parses-again only-if-on", "--seed 3")  # neither is a bug
    assert (result.code, result.err) == (0, "")
    assert re.search(r"1,\d+ updates compared", result.out)


@pytest.mark.slow
def test_a_marker_after_8_dims_is_one_finding_that_repeats_and_cannot_be_ignored(fuzz):
    result = fuzz("ninth-slot")
    assert (len(headlines(result)), "heap-buffer-overflow" in result.out, "--ignore" in result.out) == (1, True, False)
    saved = [json.loads(path.read_text())["update"] for path in Path("found").glob("*.json")]
    assert set(saved) == {"--input 0 --shape 1,1,1,1,1,1,1,1"}
    shell_line = re.search(r".*buggy_updater.* --shape .*", result.out)[0]
    assert b"WRITE of size 8" in subprocess.run(shell_line, shell=True, capture_output=True, timeout=WAIT).stderr
    assert (fuzz("ninth-slot", "--replay found").code, fuzz("", "--replay found").code) == (1, 0)


@pytest.mark.slow
def test_bugs_with_different_causes_are_different_findings(fuzz):
    result = fuzz("silent-at-8 stale-id other-copy any-rank own-kernel-id")
    assert sorted(headlines(result)) == [
        "prints no output shape for some blobs",
        "reads a wrong session_info session_id (from an earlier blob)",
        "updates the blob wrongly in extinfo_set_shape (it must refuse, but returns 0)",
        "updates the blob wrongly in extinfo_set_shape (it updates one copy of a record, and reads another)",
        "updates the blob wrongly in session_info.kernel_id (a change that was not asked for)",
    ]
    assert suggested(result) == ["--ignore session_info.kernel_id"]
    assert "after: 1 earlier blob" in result.out
    assert fuzz("silent-at-8 stale-id other-copy any-rank own-kernel-id", "--replay found").out.endswith("5 findings\n")


@pytest.mark.slow
def test_a_field_that_is_partly_overwritten_is_not_offered_to_ignore(fuzz):
    result = fuzz("nine-bytes clears-slots no-scalar")
    for words in ("session_info.kernel_id", "dead_slots", "it refuses what `patch` does"):
        assert words in result.out
    assert "on purpose" not in result.out


@pytest.mark.slow
def test_a_known_id_cut_to_32_bits_hides_none_cut_to_16(fuzz):
    assert "expected 4294967297, found 1" in fuzz("id-32").out
    assert fuzz("id-32", "--known found --replay found").code == 0
    assert "expected 65537, found 1" in fuzz("id-16", "--known found --examples 0").out


@pytest.mark.parametrize(
    ("update", "code", "result"),
    [
        ("--output 0 --shape 4,8", 0, bytes(ext.patch(b.ge_cpu(), output=0, shape=(4, 8)))),
        ("--input 0 --shape [-1,8]", 0, b.ge_cpu([[-1, 8]])),
        ("--output 1 --shape []", 1, b.ge_cpu()),
    ],
)
def test_the_harness_makes_one_update_from_its_command_line(update, code, result, updater, tmp_path):
    command = [updater, write(tmp_path / "a.bin", b.ge_cpu()), "1", "1", "1", tmp_path / "out", *update.split()]
    assert subprocess.run(command, capture_output=True, timeout=WAIT).returncode == code
    assert (tmp_path / "out").read_bytes() == result


@pytest.mark.parametrize(
    ("update", "complaint"),
    [
        ("--session-id 7", "needs extinfo_set_session_id"),
        ("--sideways 0 --shape 1", "found/a.json: update: "),
        (f"--input 0 --shape {2**64}", "found/a.json: update: "),
        ("", "found/a.json: update: "),
    ],
)
def test_a_saved_update_that_cannot_be_made(update, complaint, program, run):
    write("found/a.bin", b.ge_cpu())
    write("found/a.json", json.dumps({"version": 1, "inputs": 1, "outputs": 1, "shape_type": 1, "update": update}))
    result = run("fuzz --replay found --harness", program)
    assert (result.code, complaint in result.err) == (2, True)


def test_the_harness_tells_which_functions_it_has(updater, program):
    assert fuzzing.Harness(updater).update_functions() == ("extinfo_set_shape", "extinfo_set_session_id")
    assert fuzzing.Harness(program).update_functions() == ()


@pytest.mark.parametrize(
    ("bug", "words"),
    [
        ("or-flag", "session_info flag: expected True, found 3"),
        ("same-id", "session_info flag: expected True, found False"),
        ("silent-id", "prints no session_info session_id for some blobs"),
        ("no-unknown-rank", "--shape -2"),
    ],
)
@pytest.mark.slow
def test_bugs_that_show_only_at_a_corner(bug, words, fuzz):
    result = fuzz(bug)
    assert (len(headlines(result)), words in result.out, suggested(result)) == (1, True, [])


@pytest.mark.slow
def test_what_ge_does_on_purpose_is_named_with_a_flag_that_allows_nothing_else(fuzz):
    habits = "zeroes-workspace own-kernel-id rank-as-scalar"
    flags = suggested(fuzz(habits))
    assert flags == ["--ignore zeroed-workspace", "--ignore session_info.kernel_id", "--ignore unknown-rank-as-scalar"]
    assert fuzz(habits, " ".join(flags)).code == 0
    result = fuzz("fills-workspace", " ".join(["--examples 0", *flags]))
    assert (headlines(result), suggested(result)) == (["changes workspace_info.workspace_size while it parses"], [])


@pytest.mark.slow
def test_a_parser_that_acts_as_the_device_does_is_offered_that_runtime():
    class Device(External):
        """It has the device's verdicts, and does not update a static blob."""

        def update_functions(self):
            return ["extinfo_set_shape"]

        def _run_afresh(self, example, earlier=(), options=""):
            case, update = example.case, example.update
            answer = fuzzing.Answer(case.accepted_by("device"), "", written=case.data)
            if not (update and answer.accepts):
                return answer
            if is_static(ext.Blob(case.data)) or reason_to_refuse(example):
                return answer._replace(to_update=answer._replace(accepts=False))
            result = ext.patch(case.data, update.edits._replace(occurrence="all"), force=True)
            return answer._replace(to_update=answer._replace(written=bytes(result)))

    target = Device("device", None, None, timeout=1)
    defects = fuzzing.with_suggestions(target, list(fuzzing.hunt(target, count=0)))
    assert {each.suggestion.runtimes for each in defects} == {("device",)}
    assert list(fuzzing.hunt(Device("device", None, fuzzing.Judge("device"), timeout=1), count=0)) == []


@pytest.mark.parametrize(("bug", "place"), [("clears-id", "session_info.session_id"), ("sets-bit", "bitmap.static")])
@pytest.mark.slow
def test_a_parse_that_changes_the_blob(bug, place, fuzz):
    result = fuzz(bug)
    assert (headlines(result), suggested(result)) == ([f"changes {place} while it parses"], [])
    assert (fuzz(bug, "--replay found").code, fuzz("", "--replay found").code) == (1, 0)


@pytest.mark.slow
def test_a_known_overwrite_hides_none_in_another_field(fuzz):
    fuzz("sets-bit")
    result = fuzz("sets-bit clears-id", "--known found --examples 20")
    assert headlines(result) == ["changes session_info.session_id while it parses"]


@pytest.mark.slow
def test_a_parse_that_clears_the_new_id_is_not_said_to_read_another_copy(updater, monkeypatch):
    monkeypatch.setenv("BUG", "clears-id")
    both_ids_are_zero = b.aclnn() + b.record(5, bytes(17)) * 2
    with fuzzing.Harness(updater) as parser:
        symptoms = parser.probe(fuzzing.Example(case_of(both_ids_are_zero), update=Update(None, 7)))
    assert [each for each in symptoms if each.kind == "update"] == []


@pytest.mark.parametrize("bug", ["id-32", "no-scalar", "stale-id"])
@pytest.mark.slow
def test_updates_and_earlier_blobs_as_0_4_0_saved_them(bug, fuzz):
    folder = Path(__file__).with_name("saved-by-0.4.0") / f"updater-{bug}"
    shutil.copytree(folder, "saved")
    assert (fuzz("", "--replay saved").code, fuzz(bug, "--replay saved").code) == (0, 1)
    assert fuzz(bug, "--known saved --examples 0").out.endswith("1 known finding left out: no findings\n")
