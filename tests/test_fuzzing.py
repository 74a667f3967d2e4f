import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import find

import aicpu_extinfo as ext
from aicpu_extinfo import fuzzing, strategies
from aicpu_extinfo.fuzzing import targets

from .conftest import EXTINFO, Word, write


def script(body):
    """A parser in Python, whose blob is `data`."""
    path = write("parser.py", f"import os, sys, time\ndata = sys.stdin.buffer.read()\n{body}")
    return f"{shlex.quote(sys.executable)} -IS {path}"


def fuzz(run, command, flags=""):
    result = run("fuzz -o found", flags, "--exec", Word(command))
    return result, {path.name: path.read_bytes() for path in Path("found").glob("*")}


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state[:1] not in ("", "Z")


def test_our_own_parser_holds_and_everything_is_covered(tmp_path):
    done = subprocess.run([EXTINFO, "fuzz"], cwd=tmp_path, capture_output=True, text=True)
    counts = {
        words[1]: int(words[0])
        for words in map(str.split, done.stdout.splitlines())
        if len(words) == 2 and words[0].isdigit()
    }
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])
    assert set(counts) > {*strategies.FAULTS, "workspace_info"}
    assert min(counts.values()) > 0


@pytest.mark.parametrize("broken", [lambda case: False, lambda case: 1 / 0])
def test_a_broken_property_is_a_finding(broken, run, monkeypatch):
    monkeypatch.setitem(targets._PROPERTIES, "planted", broken)
    result = run("fuzz --examples 3")
    assert (result.code, result.out.count("planted"), len(os.listdir("fuzz-findings"))) == (1, 1, 1)


def test_a_parser_that_accepts_everything(run):
    result, found = fuzz(run, "true {} {inputs} {outputs} {shape_type}")
    assert (result.code, min(map(len, found.values())), max(map(len, found.values()))) == (1, 0, 12)
    assert all(f"({rule})" in result.out for rule in ("payload-overrun", "tensor-count", "shape-type-mismatch"))
    assert fuzz(run, "true {} {inputs} {outputs} {shape_type}")[0] == result


def test_a_command_is_judged_by_what_it_is_told(run):
    result, _ = fuzz(run, "true {}", "--runtime device")
    assert [rule for rule in ("payload-overrun", "stray-bytes", "tensor-count") if rule in result.out] == [
        "payload-overrun"
    ]


def test_a_parser_that_rejects_everything(run):
    result, _ = fuzz(run, "false", "--examples 30")
    assert "rejects a blob that the runtime accepts (it is sound)" in result.out
    assert "false < found/rejected-" in result.out


def test_a_crash_on_rank_8(run):
    body = """
while len(data) >= 8:
    size = 8 + int.from_bytes(data[4:8], "little")
    for at in range(12, min(size, len(data)) - 63, 68) if data[:4] == b"\\1\\0\\0\\0" else ():
        if all(data[at + slot : at + slot + 8] != bytes(7) + b"\\x80" for slot in range(0, 64, 8)):
            os.abort()
    data = data[size:]
"""
    result, found = fuzz(run, script(body), "--examples 60")
    (crash,) = (ext.parse(data) for name, data in found.items() if name.startswith("crash"))
    assert ("SIGABRT" in result.out, len(crash), len(crash.inputs[0].shape)) == (True, 76, 8)


def test_a_hung_child_and_its_children_are_killed(run):
    result, found = fuzz(run, "sh -c 'sleep 60 & echo $! >> pids; wait'", "--timeout 0.2")
    assert (result.code, "no answer within 0.2 s" in result.out, list(found.values())) == (1, True, [b""])
    assert not any(map(is_alive, Path("pids").read_text().split()))


@pytest.mark.parametrize(
    ("report", "symptom"),
    [
        (
            "==1==ERROR: AddressSanitizer: heap-buffer-overflow on 0x1\n"
            "SUMMARY: AddressSanitizer: heap-buffer-overflow a.c:3 in walk\n",
            "AddressSanitizer: heap-buffer-overflow in walk",
        ),
        ("a.c:3:5: runtime error: signed integer overflow: 1 + 2", "runtime error: signed integer overflow"),
        ("==1==ERROR: LeakSanitizer: detected memory leaks", "LeakSanitizer: detected"),
    ],
)
def test_a_sanitizers_report_is_a_finding_whatever_the_exit_code(report, symptom, run):
    result, _ = fuzz(run, script(f"sys.stderr.write({report!r})"), "--examples 2")
    assert f"finding: {symptom}\n" in result.out


@pytest.mark.parametrize("command", ["./missing {}", "'", " ", "/dev/null"])
def test_a_command_that_cannot_start(command, run):
    result, found = fuzz(run, command)
    assert (result.code, found) == (2, {})


def test_ctrl_c_keeps_what_was_found(tmp_path):
    command = "sh -c 'test -e crashed && touch waiting && sleep 60; touch crashed; kill -SEGV $$'"
    with subprocess.Popen(
        [EXTINFO, "fuzz", "--timeout", "60", "--exec", command], cwd=tmp_path, stdout=subprocess.PIPE
    ) as process:
        while not (tmp_path / "waiting").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert b"SIGSEGV" in process.stdout.read()
    assert (process.returncode, len(os.listdir(tmp_path / "fuzz-findings"))) == (1, 1)


def test_corpus(run):
    assert run("fuzz --corpus seeds --examples 80").code == 0
    files = {path.name: path.read_bytes() for path in Path("seeds").iterdir()}
    assert files == fuzzing.corpus_files(80) != fuzzing.corpus_files(80, seed=1)
    assert b'session_info_1="\\x05\\x00\\x00\\x00\\x11\\x00\\x00\\x00"\n' in files.pop("extinfo.dict")
    assert len(set(files.values())) == len(files) > 60


def test_strategies_reach_the_corners_and_shrink():
    assert find(strategies.shapes(), lambda shape: len(shape) == 8) == (1,) * 8
    assert find(strategies.sound_blobs("mindspore-early"), lambda case: True)[1:4] == (0, 0, 1)
    assert (
        b"\xff" * 8
        in find(strategies.sound_blobs("aclnn"), lambda case: ext.parse(case.data).session.kernel_id == 2**64 - 1).data
    )
    assert find(strategies.faulty_blobs("payload-overrun"), lambda case: b"\xf8\xff\xff\xff" in case.data).rule
    with pytest.raises(ext.BadValueError):
        strategies.faulty_blobs("size-field")
