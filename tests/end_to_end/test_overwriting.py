"""No command loses a file, and no closed stream changes an answer."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from aicpu_extinfo_cli import destinations, locks, overwriting
from rich.cells import cell_len

import aicpu_extinfo as ext
from tests import blobs as b, models as m
from tests.conftest import EXTINFO, write

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's devices")
CPU = b.ge_cpu()


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "shape m.om --input 0 -o m.om",
        "shape m.om --input 0 -o link",
        "shape a.bin --input 0 -o d/../a.bin",
        "shape a.bin --input 0 -o hard",
        "shape a.bin --input 0 -o d/found.blob",
        "build a.json -o a.json",
        "build a.json -o m.om",
        "new --producer aclnn -o m.om",
        "new --producer ge-cpu --shapes-from a.bin -o a.bin",
        "patch a.bin --static -o m.om",
        "patch d/found.blob --shapes-from a.bin -o a.bin",
        "patch a.hex --from hex --static -o a.hex",
        "patch a.bin --plan plan.toml -o plan.toml",
        "validate a.bin --report hard",
        "validate d --glob *.blob --report d/found.blob",
        "validate --report d/found.blob hard",
        "validate --report a.hex d/found.blob --from hex",
        "validate a.bin --report link",
        "validate d/found.blob --input-data 0=input.txt --report input.txt",
        "validate a.bin --config plain.toml --report plain.toml",
        "validate m.om --write-baseline a.bin",
        "validate m.om --write-baseline plan.toml",
    ],
)
def test_no_input_and_no_model_is_lost(line, run):
    write("m.om", m.single())
    write("a.json", run("parse --format json", write("a.bin", CPU)).data)
    write("a.hex", CPU.hex())
    write("d/found.blob", b.aclnn())
    write("input.txt", "x" * 24)
    write("plan.toml", "[[edit]]\nstatic = true")
    write("plain.toml", "strict = true")
    os.symlink("m.om", "link")
    os.link("a.bin", "hard")
    before = snapshot()
    assert (run(line).code, snapshot()) == (2, before)


def test_what_may_be_replaced(run):
    write("a.bin", CPU)
    for line in [
        "patch a.bin --static -o ./a.bin",
        "shape a.bin --input 0 --as int32 -o dims",
        "validate a.bin --report r",
    ]:
        assert run(line).code == run(line).code == 0
    assert ext.parse(Path("a.bin").read_bytes()).find(ext.records.Bitmap).static


def test_dtypes_do_not_change_behind_the_users_back(run):
    half = b.aclnn([b.entry([2], 1, b.SPACES)])
    document = ext.to_json(half)
    del document["records"][-1]
    write("a.json", json.dumps(document))
    for line in ("build a.json", "patch --remove session_info"):
        refused = run(line, stdin=half)
        assert (refused.code, "from float16 to float32" in refused.err, "--force" in refused.err) == (1, True, True)
        assert run(line, "--force", stdin=half).data == half[:-25]


@on_linux
@pytest.mark.parametrize("name", ["/dev/fd/1", "/dev/stdout", "/proc/self/fd/1", "/dev/fd/3 3>&1"])
def test_appending_to_a_log_keeps_the_log(name, shell):
    write("a.bin", CPU)
    assert shell(f"echo old > log; extinfo shape a.bin --input 0 >> log -o {name}")[0] == 0
    assert Path("log").read_text() == "old\n2,3\n"


@on_linux
def test_redirected_input_is_an_input(shell):
    write("a.hex", CPU.hex()[:24])
    assert (shell("extinfo patch --from hex --shape-type 2 -o a.hex < a.hex")[0], len(Path("a.hex").read_text())) == (
        2,
        24,
    )


def test_concurrent_patches_each_take_effect_or_fail(tmp_path):
    path = write(tmp_path / "a.bin", b.ge_cpu([[0]] * 6))
    edits = [["--input", str(at), "--shape", "7"] for at in range(6)]
    processes = [subprocess.Popen([EXTINFO, "patch", path, "--in-place", *edit]) for edit in edits]
    took_effect = [process.wait(timeout=60) == 0 for process in processes]
    assert [each.shape == (7,) for each in ext.parse(path.read_bytes()).inputs] == took_effect
    assert all(took_effect) if os.name == "posix" else any(took_effect)


def test_a_file_is_itself_even_while_another_run_replaces_it(tmp_path, monkeypatch):
    path, identity_of = write(tmp_path / "a.bin", CPU), overwriting.identity_of

    def look_and_replace(file):
        identity = identity_of(file)
        write(tmp_path / "new.bin", CPU).replace(path)
        return identity

    monkeypatch.setattr(overwriting, "identity_of", look_and_replace)
    assert overwriting.is_same_file(str(path), str(path))


@on_linux
def test_only_the_files_that_are_written_are_locked(shell):
    write("d/sub/a.bin", CPU)
    os.link("d/sub/a.bin", "d/sub/twin.bin")
    write("d/sub/other", "")
    locked = "flock d flock d/sub flock d/sub/other"
    assert shell(f"{locked} timeout 30 extinfo patch d/sub/*.bin --static --in-place") == (0, "")


@on_linux
def test_a_run_says_that_it_waits_and_then_edits_the_new_file(tmp_path):
    import fcntl

    path = write(tmp_path / "a.bin", CPU)
    with open(path) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        command = ["timeout", "30", EXTINFO, "patch", path, "--static", "--in-place"]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert process.stderr.readline() == f"note: waiting for another program to release its lock on {path}\n"
        write(tmp_path / "new.bin", b.aclnn()).replace(path)
    assert (process.communicate(), process.returncode) == ((None, ""), 0)
    assert path.read_bytes() == b.aclnn().replace(b.bitmap(), b.bitmap(1))


@on_linux
def test_a_run_holds_no_lock_while_it_waits(tmp_path):
    """Through hard links, another run may want the same files in the opposite order."""
    import fcntl

    first, second = (write(tmp_path / name, CPU) for name in ("a.bin", "b.bin"))
    with open(first) as first_lock, open(second) as second_lock:
        fcntl.flock(second_lock, fcntl.LOCK_EX)
        command = ["timeout", "30", EXTINFO, "patch", first, second, "--static", "--in-place"]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert "waiting" in process.stderr.readline()
        fcntl.flock(first_lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    process.communicate()
    assert (process.returncode, CPU in (first.read_bytes(), second.read_bytes())) == (0, False)


def test_a_change_by_another_program_is_not_overwritten(run, monkeypatch):
    write_like = destinations._write_like

    def while_another_program_writes(*arguments):
        write("a.bin", b.ge_tf())
        write_like(*arguments)

    monkeypatch.setattr(destinations, "_write_like", while_another_program_writes)
    assert (run("patch --static --in-place", write("a.bin", CPU)).code, snapshot()) == (2, {Path("a.bin"): b.ge_tf()})


@on_linux
@pytest.mark.parametrize("streams", ["2>&-", "2>/dev/full", "2>&1 | head -c 0", "| head -c 0"])
@pytest.mark.parametrize(("file", "code"), [("doubled.bin", 0), ("text.bin", 1), ("gone.bin", 2)])
def test_no_stream_changes_the_exit_code_or_loses_the_report(file, code, streams, shell):
    write("doubled.bin", CPU * 2)
    write("text.bin", CPU.hex())
    assert shell(f"set -o pipefail; extinfo validate {file} --report r.xml {streams}")[0] == code
    assert ElementTree.parse("r.xml").getroot().get("tests") == "1"


@pytest.mark.parametrize(
    ("name", "start"), [("r.XML", "<?xml"), ("r.sarif", '{"$schema'), ("r.json", '{"results'), ("r", "1 blob")]
)
def test_the_name_of_a_report_gives_its_format(name, start, run):
    run("validate --report", name, stdin=CPU)
    assert Path(name).read_text().startswith(start)


def test_junit_names_never_repeat(run):
    data = m.om(m.partitions(m.graph(m.op(3, "x")), [m.ffts(0, m.ffts_context(3, CPU), m.ffts_context(3, CPU))]))
    cases = ElementTree.fromstring(run("validate --format junit", stdin=data).data).iter("testcase")
    assert len({case.get("name") for case in cases}) == 2


def test_on_windows_only_paths_are_expanded(run, monkeypatch):
    write("a.om", m.single())
    run("validate --help")  # so that nothing is imported while the platform is faked
    run("validate a.om")
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        result = run("validate *.om --op *")
    assert (result.code, result.out) == (0, "1 blob checked: ok\n")


@on_linux
def test_no_file_is_open_when_it_is_replaced(run, monkeypatch):
    replace, open_files = os.replace, []

    def as_on_windows(new, old):
        open_files.extend(os.path.realpath(each.path) for each in os.scandir("/proc/self/fd"))
        replace(new, old)

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(locks, "_spare_descriptors", lambda: 0)  # Windows has no such locks
    assert run("patch --task 0 --placement host_first --in-place", write("a.om", m.single())).code == 0
    assert (len(open_files) > 2, os.path.realpath("a.om") in open_files) == (True, False)


@pytest.mark.parametrize("line", ["validate a.om", "parse a.om", "list a.om", "info a.om", "log a.log"])
def test_chinese_text_fits_the_terminal(line, run, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    name = "模型 去重层" * 12
    write("a.om", m.single(b.ge_tf(op=name + "二"), m.op(3, name, name)))
    write("a.log", f"Node[{name}] parse ext info failed as ext info is empty.")
    assert 70 < max(map(cell_len, run(line, terminals=["stdout"]).out.splitlines())) <= 80


def test_a_slash_or_several_names_mean_a_folder(run):
    write("a.bin", CPU)
    os.symlink("a.bin", "twin.bin")
    for line in ("a.bin -o one/", "a.bin twin.bin -o two", "a.bin ./a.bin -o three", "a.bin twin.bin --in-place"):
        assert run("patch --static", line).code == 0
    assert [sorted(os.listdir(each)) for each in ("one", "two", "three")] == [
        ["a.bin"],
        ["a.bin", "twin.bin"],
        ["a.bin"],
    ]
    assert (run("patch --static -o four/", stdin=CPU).code, os.path.exists("four")) == (2, False)


@pytest.mark.parametrize("has_links", [True, False])
@pytest.mark.parametrize("destination", ["--in-place", "-o out/"])
def test_a_rename_that_fails_undoes_the_others(destination, has_links, run, monkeypatch):
    names = [write(f"{number}.bin", CPU) for number in range(5)]
    write("out/1.bin", b.aclnn())
    before, replace = snapshot(), os.replace

    def failing(new, target):
        if target.endswith("3.bin"):
            raise PermissionError(1, "Operation not permitted")
        replace(new, target)

    monkeypatch.setattr(os, "replace", failing)
    if not has_links:
        monkeypatch.setattr(os, "link", lambda *names: failing("", "3.bin"))
    result = run("patch --static", *names, destination)
    assert (result.code, "3.bin: Operation not permitted" in result.err, snapshot()) == (2, True, before)


SIGNAL_IN_THE_SECOND_CALL = """
import os, signal, sys
from aicpu_extinfo_cli.__main__ import main
name, number, calls = sys.argv.pop(1), int(sys.argv.pop(1)), []
function = getattr(os, name)
def interrupted(*arguments):
    calls.append(arguments)
    if len(calls) >= 2:
        signal.raise_signal(number)
    return function(*arguments)
setattr(os, name, interrupted)
main()
"""


@on_linux
@pytest.mark.parametrize("number", [1, 2, 15], ids=["SIGHUP", "SIGINT", "SIGTERM"])
@pytest.mark.parametrize(("during", "is_done"), [("fsync", False), ("replace", True)])
def test_a_signal_leaves_all_files_old_or_all_new(number, during, is_done, tmp_path):
    paths = [write(tmp_path / f"{each}.bin", CPU) for each in range(5)]
    command = [sys.executable, "-c", SIGNAL_IN_THE_SECOND_CALL, during, str(number), "patch", "--static", "--in-place"]
    done = subprocess.run(
        [*command, *paths], capture_output=True, text=True, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    )
    assert (done.returncode, "every file was written" in done.stderr) == (128 + number, is_done)
    assert [path.read_bytes() != CPU for path in tmp_path.iterdir()] == [is_done] * 5


@on_linux
def test_more_folders_than_descriptors(shell):
    for number in range(100):
        write(f"m/{number}/e.bin", CPU)
    assert shell("ulimit -n 64; extinfo patch m/*/e.bin --static --in-place") == (0, "")
    assert CPU not in snapshot().values()
