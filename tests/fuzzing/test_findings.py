"""One finding for each defect, none hidden, and a green run: against a C++ handler with the habits of real ones."""

import re
import shlex
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings

from aicpu_extinfo import fuzzing, strategies
from tests import blobs as b
from tests.conftest import Word, write
from tests.fuzzing.conftest import headlines, suggested

SOURCE = Path(__file__).with_name("buggy_handler.cc")
RECORDS = "--records input_shape,output_shape,session_info"
UPDATE = ("--expect-patch", Word("--output 0 --shape 4,8"))

pytestmark = pytest.mark.slow  # even to compile the handler takes two seconds


@pytest.fixture(scope="module")
def handler(compile_parser):
    return compile_parser("c++", "-x", "c++", "-fsanitize=address", source=SOURCE)


@pytest.fixture
def fuzz(handler, run, monkeypatch):
    def invoke(bugs, *flags, examples=0):
        monkeypatch.setenv("BUG", bugs)
        return run(f"fuzz --examples {examples} -o found --harness", handler, *flags)

    return invoke


def test_a_missing_bounds_check_is_one_finding_and_hides_no_other_on_its_lines(fuzz):
    result = fuzz("no-bounds long-name", RECORDS)
    cut_off, null = headlines(result)
    assert ("heap-buffer-overflow" in cut_off, result.out.count("cause: a payload that is cut off")) == (True, 1)
    assert "also: accepts a blob that it should reject (payload-overrun)" in result.out
    assert "AddressSanitizer: heap-buffer-overflow, READ in Handler::Load at" in result.out
    assert null == "AddressSanitizer: SEGV, READ in Handler::Load"


def test_faults_are_named_by_what_they_are_and_by_the_users_code(fuzz):
    assert headlines(fuzz("in-a-map double-free", RECORDS)) == [
        "AddressSanitizer: heap-buffer-overflow, READ in Handler::Index",
        "AddressSanitizer: double-free, in Handler::Free",
    ]


def test_aborts_are_told_apart_by_their_assertion(fuzz):
    first, second = headlines(fuzz("asserts", RECORDS))
    assert ("type != 0xFFFFFFFF" in first, "length != 5000" in second) == (True, True)


def test_the_wrong_writes_of_one_update_are_one_finding(fuzz):
    result = fuzz("updates no-marker wrong-dtype own-kernel-id", RECORDS, *UPDATE)
    assert (len(headlines(result)), "--ignore" in result.out) == (1, False)
    assert sorted(re.findall(r"updates the blob wrongly in (.*)", result.out)) == [
        "output_shape.dtype (a change that was not asked for)",
        "output_shape.shape (no end marker)",
        "session_info.kernel_id (a change that was not asked for)",
    ]


def test_a_field_that_the_parser_sets_can_be_ignored(fuzz):
    flags = RECORDS, *UPDATE, "--ignore Session_Info.kernel-id"
    assert fuzz("updates own-kernel-id", *flags).code == 0
    assert fuzz("updates own-kernel-id no-marker", *flags).code == 1
    assert fuzz("updates own-kernel-id", "--replay found").code == 0  # it is judged as it was found


def test_only_the_device_leaves_a_static_blob_alone(fuzz):
    (finding,) = headlines(fuzz("updates", RECORDS, *UPDATE, "--runtime ge"))
    assert finding.endswith("output_shape.shape (the old value stays)")


def test_a_bug_that_needs_an_earlier_blob_is_saved_with_it(fuzz, run, nameless_reports):
    result = fuzz("stale-session", RECORDS)
    assert ["heap-use-after-free" in each for each in headlines(result)] == [True]
    assert "after: 1 earlier blob" in result.out
    _, *words = shlex.split(re.search(r"extinfo fuzz .*", result.out)[0])
    assert run(*map(Word, words)).code == 1
    assert "only a harness" in run("fuzz --replay found --exec true").err
    assert fuzz("stale-session", RECORDS, "--known found --seed 2", examples=20).code == 0
    assert fuzz("", "--replay found").code == 0


def test_rejections_are_one_finding_with_flags_that_work(fuzz):
    flags = RECORDS, "--runtime device --ignore accepted"
    result = fuzz("", *flags)
    assert headlines(result) == ["rejects a blob that the runtime accepts (stray-bytes)"]
    assert "bytes are left over\n" in [path.read_text() for path in Path("found").glob("*.txt")]
    assert suggested(result) == ["--ignore stray-bytes,tensor-count,record-length"]
    assert fuzz("", *flags, *suggested(result)).code == 0


def test_skipped_records_are_one_finding_with_flags_that_work(fuzz):
    result = fuzz("")
    assert (headlines(result), suggested(result)) == (["skips some records"], [RECORDS])
    assert fuzz("", "--known found").out.endswith("1 known finding left out: no findings\n")
    result = fuzz("", RECORDS, examples=200)
    assert (result.code, result.err, "values compared" in result.out) == (0, "", True)


def test_an_old_runtime_is_suggested_only_if_it_explains_every_answer(fuzz):
    result = fuzz("as-in-2020")
    assert (len(headlines(result)), suggested(result)) == (1, ["--runtime ge-2020"])
    assert fuzz("as-in-2020", "--runtime ge-2020").code == 0
    assert "ge-2020" not in fuzz("as-in-2020 checks-bitmap").out


def test_a_parser_that_tolerates_stray_bytes_is_not_told_to_count_its_shapes(fuzz):
    assert fuzz("stray-bytes", RECORDS).code == 0


def test_a_rule_can_be_ignored_for_one_record(fuzz):
    result = fuzz("", f"{RECORDS},bitmap,topic_type --ignore record-length:bitmap")
    assert headlines(result) == ["accepts a blob that it should reject (record-length) in topic_type"]


def test_known_findings_survive_another_seed_and_moved_lines(fuzz, compile_parser, run, tmp_path):
    assert len(headlines(fuzz("asserts", RECORDS))) == 2
    moved = write(tmp_path / "moved.cc", "\n" * 9 + SOURCE.read_text())
    program = compile_parser("c++", "-x", "c++", "-fsanitize=address", source=moved)
    result = run("fuzz --known found --seed 7 --examples 0", RECORDS, "--harness", program)
    assert (result.code, result.err) == (0, "")
    assert result.out.endswith("2 known findings left out: no findings\n")


def test_only_other_findings_fail_the_run_and_they_do_not_become_known(fuzz, nameless_reports):
    fuzz("double-free", RECORDS)
    assert fuzz("double-free", "--known found --replay found").code == 0
    for _ in range(2):
        result = fuzz("long-name", RECORDS, "--known found")
        assert ["SEGV" in each for each in headlines(result)] == [True]
        assert re.search(r"gone from this run: found/sanitizer-\w+.bin \(.*double-free", result.err)


def test_an_empty_folder_of_known_findings(fuzz):
    Path("none").mkdir()
    assert fuzz("", RECORDS, "--known none").code == 0


def test_a_finding_that_cannot_be_saved_is_shown(fuzz):
    write("found", "a file")
    result = fuzz("asserts", RECORDS)
    assert (result.code, len(headlines(result)), "cannot be saved" in result.err) == (1, 2, True)
    assert "bytes ffffffff00000000" in result.out


def test_a_wrapper_script_hides_no_crash(handler, run, monkeypatch):
    monkeypatch.setenv("BUG", "asserts")
    write("wrapper", f'#!/bin/sh\n{handler} "$@"\nexit $?\n').chmod(0o755)
    result = run("fuzz --examples 0 --harness wrapper", RECORDS)
    assert (len(headlines(result)), "exit code 134" in result.out, result.err) == (2, True, "")


def test_a_run_that_checks_little_says_so(fuzz):
    assert "cut the sweep short, after 1 of" in fuzz("", RECORDS, "--time 0.000001").err
    few = fuzz("", RECORDS, "--expect-patch", Word("--workspace-size 5")).err
    assert re.search(r"skipped \d+ of \d+ accepted blobs.*no workspace_info", few)


def test_a_property_test_survives_a_crash_and_shrinks(handler, monkeypatch, nameless_reports):
    monkeypatch.setenv("BUG", "asserts")
    given_last = []

    @settings(report_multiple_bugs=False, phases=[Phase.generate, Phase.shrink])
    @given(strategies.faulty_blobs("unknown-record", "mindspore-early"))
    def check(parser, case):
        given_last[:] = [case]
        assert parser.parse(case).accepts

    with fuzzing.Harness(Path(handler)) as parser:
        with pytest.raises(AssertionError, match="type != 0xFFFFFFFF"):
            check(parser)
        assert (b"\xff" * 4 in given_last[0].data, given_last[0].inputs) == (True, 1)
        assert parser.parse(b.ge_cpu()).written == b.ge_cpu()
