"""The fuzzer against a C parser with switchable bugs."""

import math
import re
import shutil
import struct
import subprocess
from itertools import product
from pathlib import Path

import pytest

from aicpu_extinfo import BadValueError, Edits, TensorEdit, fuzzing
from aicpu_extinfo.fuzzing.corpus import harness_files
from tests import blobs as b
from tests.conftest import ROOT, Word, write
from tests.fuzzing.conftest import WAIT

SAVED = sorted(Path(__file__).parent.glob("saved-by-*/*"))  # a folder for each of some bugs
OF_THIS_PARSER = [folder for folder in SAVED if not folder.name.startswith("updater-")]
UPDATES = Edits([TensorEdit("input", 0, [6])], kernel_id=9)
UPDATE_FLAGS = Word("--kernel-id 9 --input 0 --shape 6")
SEEDS = range(2)

pytestmark = pytest.mark.usefixtures("nameless_reports")

# Each bug, and words of its finding. The device itself accepts what those marked "ge" let through.
BUGS = {
    "lax-session": "(record-length) in session_info",
    "surplus-inputs": "(tensor-count) in input_shape",
    "rejects-unknown": "rejects a blob that the runtime accepts (unknown-record)",
    "rank-7": "wrong input shape",
    "past-the-marker": "wrong input shape",
    "dims-32": "wrong input shape",
    "swapped-ids": "wrong session_info session_id",
    "id-32": "wrong session_info session_id",
    "update-offset": "updates the blob wrongly in session_info",
    "update-without-marker": "updates the blob wrongly in input_shape",
    "read-past-the-end": "heap-buffer-overflow, READ",
    "write-past-the-end": "heap-buffer-overflow, WRITE",
    "hang": "no answer within",
}
ONLY_UNDER_GE = {
    "lax-update-addr": "(record-length) in update_addr",
    "any-shape-type": "(shape-type-mismatch)",
    "stray-bytes": "(stray-bytes)",
}


def hunt(program, scratch, seed, runtimes=None, timeout=10, count=200):
    judge = fuzzing.Judge(runtimes, updates=UPDATES)
    return fuzzing.hunt(fuzzing.Harness(program, str(scratch), timeout, judge=judge), count, seed)


@pytest.mark.parametrize("bug", BUGS | ONLY_UNDER_GE)
@pytest.mark.slow
def test_the_sweep_alone_finds_each_bug_and_gives_it_one_finding(bug, program, tmp_path, monkeypatch):
    monkeypatch.setenv("BUG", bug)
    runtimes = ["ge"] if bug in ONLY_UNDER_GE else None
    defects = list(hunt(program, tmp_path, 0, runtimes, 0.15 if bug == "hang" else 10, count=0))
    assert any((BUGS | ONLY_UNDER_GE)[bug] in str(defect) for defect in defects)
    assert len(fuzzing.grouped(defects)) == 1


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_nothing_is_found_when_the_bugs_are_off(seed, program, tmp_path):
    assert list(hunt(program, tmp_path, seed, ["ge"] if seed % 2 else None)) == []


@pytest.mark.slow
def test_findings_are_saved_and_replayed(program, run, monkeypatch):
    monkeypatch.setenv("BUG", "write-past-the-end")
    result = run("fuzz --examples 0 --jobs 2 -o found --ignore overwrite --harness", program)
    (report,) = Path("found").glob("*.txt")
    assert (result.code, "AddressSanitizer" in report.read_text(), "cut-off workspace_info" in result.out) == (
        1,
        True,
        True,
    )
    shell_line = next(line for line in result.out.splitlines() if program in line)
    assert b"WRITE of size 8" in subprocess.run(shell_line, shell=True, capture_output=True, timeout=WAIT).stderr
    assert run("fuzz --replay found --harness", program).code == 1
    assert run("fuzz --examples 0 --ignore sanitizer,overwrite --harness", program).code == 0
    monkeypatch.delenv("BUG")
    assert run("fuzz --replay found --harness", program)[:2] == (0, b"1 example from found: no findings\n")


def test_version_1_of_a_finding_as_users_have_stored_it(program, run, monkeypatch):
    write("found/update-0.bin", b.ge_cpu())
    write(
        "found/update-0.json",
        """{"version": 1, "inputs": 1, "outputs": 1, "shape_type": 1, "runtimes": ["ge"],
            "expect_patch": "--kernel-id 9 --input 0 --shape 6", "kind": "update", "finding": "updates wrongly"}""",
    )
    assert run("fuzz --replay found --harness", program).code == 0
    monkeypatch.setenv("BUG", "update-offset")
    assert "kernel_id: expected 9, found 2304" in run("fuzz --replay found --harness", program).out
    write("found/update-0.json", '{"version": 2}')
    assert run("fuzz --replay found --harness", program).code == 2


@pytest.mark.parametrize("folder", OF_THIS_PARSER, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
@pytest.mark.slow
def test_findings_that_a_release_saved_replay_and_can_be_known(folder, program, run, monkeypatch):
    def fuzz(*flags):
        return run("fuzz --timeout", "0.15" if folder.name == "hang" else "10", "--harness", program, *flags)

    if folder.name == "read-past-the-end":  # since 0.3.0, the name of the function is saved
        monkeypatch.delenv("ASAN_OPTIONS")
    assert fuzz("--replay", folder).code == 0
    monkeypatch.setenv("BUG", folder.name)
    assert fuzz("--replay", folder).code == 1
    assert fuzz("--replay", folder, "--expect-patch", UPDATE_FLAGS, "--known", folder).code == 0
    result = fuzz("--examples 0 --runtime ge --expect-patch", UPDATE_FLAGS, "--known", folder)
    assert (result.code, "1 known finding" in result.out) == (0, True)


@pytest.mark.parametrize(
    ("facts", "complaint"),
    [
        ("[", "not JSON"),
        ('{"version": 1, "inputs": 1, "outputs": -1}', "outputs: expected 0 to"),
        ('{"version": 1, "earlier": [{"hex": "x"}]}', "earlier[0].hex: "),
    ],
)
def test_a_damaged_finding_names_the_file_and_the_key(facts, complaint, run):
    write("found/a.bin", b.ge_cpu())
    write("found/a.json", facts)
    result = run("fuzz --exec true --replay found")
    assert (result.code, f"found/a.json: {complaint}" in result.err) == (2, True)


def test_an_id_that_0_3_0_saved_as_cut_to_32_bits_hides_none_cut_to_16(program, run, monkeypatch):
    monkeypatch.setenv("BUG", "id-16")
    result = run(
        "fuzz --examples 0 --known", Path(__file__).with_name("saved-by-0.3.0") / "id-32", "--harness", program
    )
    assert (result.code, "the parser read 65535" in result.out) == (1, True)


@pytest.mark.slow
def test_a_known_value_hides_no_other_fault_in_the_same_field(program, run, monkeypatch):
    monkeypatch.setenv("BUG", "rank-7")
    run("fuzz --examples 0 -o known --harness", program)
    monkeypatch.setenv("BUG", "dims-32")
    assert "input shape (other dims)" in run("fuzz --examples 0 --known known --harness", program).out


@pytest.mark.slow
def test_a_known_value_hides_no_worse_fault_of_the_same_kind(compile_parser, run, tmp_path):
    source = (ROOT / "docs" / "examples" / "parser.c").read_text()

    def parser(name, mask):
        changed = write(tmp_path / f"{name}.c", source.replace('", session_id);', f'", session_id & {mask});'))
        return compile_parser("cc", "-DFIXED", "-fsanitize=address", source=changed)

    narrow, broken = parser("narrow", "0xffffffff"), parser("broken", "0")
    assert run("fuzz --examples 0 -o known --harness", narrow).code == 1
    assert [run("fuzz --examples 0 --known known --harness", each).code for each in (narrow, broken)] == [0, 1]


@pytest.mark.slow
def test_as_cpp_and_as_a_command(compile_parser, run, monkeypatch):
    program = compile_parser("c++", "-x", "c++")
    monkeypatch.setenv("BUG", "update-offset")
    command = Word(f"{program} @@ {{inputs}} {{outputs}} {{shape_type}} {{out}}")
    result = run("fuzz --examples 0 --exec", command, "--expect-patch", UPDATE_FLAGS)
    assert run("fuzz --examples 0 --harness", program, "--expect-patch", UPDATE_FLAGS).out.endswith(
        result.out.splitlines(keepends=True)[-1]
    )
    assert re.search(
        r"\n[\d,]+ examples with seed 0, \d+ updates compared, [\d,]+ values compared: 1 finding", result.out
    )


def test_a_time_limit_ends_an_endless_run(program, run):
    assert run("fuzz --time 0.5 --ignore overwrite --harness", program).out.endswith("no findings\n")


@pytest.mark.slow
def test_as_a_libfuzzer_target_with_our_seeds(compile_parser, run, monkeypatch):
    program = compile_parser("clang", "-fsanitize=fuzzer,address")
    assert run("fuzz --corpus seeds --examples 5").code == 0
    command = [program, "-runs=0", "-dict=seeds/extinfo.dict", "seeds"]
    assert subprocess.run(command, capture_output=True, timeout=WAIT).returncode == 0
    monkeypatch.setenv("BUG", "write-past-the-end")
    assert b"WRITE of size 8" in subprocess.run(command, capture_output=True, timeout=WAIT).stderr


@pytest.mark.parametrize(
    "line",
    [
        "--harness true",
        "--harness true --exec true",
        "--exec true --expect-patch=--static",
        "--exec {out} --expect-patch=--nope",
        "--exec true --ignore nope",
        "--ignore timeout",
        "--exec true --ignore exception:",
        "--exec true --replay .",
        "--exec true --known missing",
        "--exec true --records nope",
        "--exec true --ignore record-length:nope",
        "--exec true --ignore nope:bitmap",
        "--records bitmap",
        "--known .",
        f"--replay {SAVED[0]}",
        f"--exec true --replay {__file__}",
    ],
)
def test_misuse(line, run):
    assert run("fuzz", line).code == 2


def test_write_harness(run):
    assert run("fuzz --write-harness h").code == 0
    assert {path.name: path.read_bytes() for path in Path("h").iterdir()} == harness_files()


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        *product(["--timeout", "--time", "--examples", "--jobs", "--seed"], ["nan", "-inf", "-1", "soon"]),
        *product(["--timeout", "--examples", "--jobs", "--seed"], ["inf", "1e999", "9" * 30]),
        *product(["--timeout", "--time", "--jobs"], ["0"]),
    ],
)
def test_a_number_that_cannot_bound_a_run(flag, value, run):
    result = run("fuzz --exec true", f"{flag}={value}")
    assert (result.code, flag in result.err, "expected" in result.err) == (2, True, True)


@pytest.mark.parametrize("limit", [{"seconds": math.nan}, {"count": -1}, {"jobs": 0}])
def test_the_library_refuses_those_numbers_too(limit):
    with pytest.raises(BadValueError, match="expected"):
        next(fuzzing.hunt(fuzzing.Command("false", "."), **limit))
    with pytest.raises(BadValueError, match="seconds"):
        fuzzing.Harness("parser", timeout=math.nan)


def test_misaligned_is_no_rule_that_a_parser_could_ignore(run):
    result = run("fuzz --exec true --ignore misaligned")
    assert (result.code, "payload-overrun" in result.err, "misaligned-address" in result.err) == (2, True, True)


@pytest.mark.parametrize("compiler", ["gcc -x c -std=c99", "g++ -x c++", "clang -x c -std=c99", "clang++ -x c++"])
@pytest.mark.slow
def test_the_harness_compiles_without_a_warning(compiler, tmp_path):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"needs {compiler.split()[0]}")
    (source,) = [write(tmp_path / name, data) for name, data in harness_files().items()]
    flags = "-O2 -Wall -Wextra -Wconversion -Wshadow -pedantic -c"
    command = [*compiler.split(), *flags.split(), source]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=WAIT)
    assert (done.returncode, done.stderr) == (0, "")


def test_libfuzzer_cannot_give_a_parser_an_op_that_does_not_exist(compile_parser, tmp_path):
    """With one file and no facts, the harness reads that file as libFuzzer's entry point does."""
    source = """#include <stdint.h>
        #include <stdio.h>
        int extinfo_parse(uint8_t *blob, size_t size, uint32_t inputs, uint32_t outputs, int32_t shape_type) {
            return !blob || !printf("%zu %u %u %d", size, inputs, outputs, shape_type);
        }"""
    program = compile_parser("cc", source=write(tmp_path / "facts.c", source))

    def given(*facts):
        seed = write(tmp_path / "a.seed", b"abc" + struct.pack("<IIi", *facts) + b"EXTI")
        return tuple(map(int, subprocess.run([program, seed], capture_output=True, timeout=WAIT).stdout.split()))

    assert given(260, 0, 4) == (3, 260, 0, 4)
    size, inputs, outputs, shape_type = given(2**32 - 1, 2**31 + 5, -(2**31))
    assert (size, inputs < 1000, outputs < 1000, shape_type in range(5)) == (3, True, True, True)
