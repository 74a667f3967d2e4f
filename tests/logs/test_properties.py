"""What holds for any log, and so needs no labels."""

import io
import re
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from aicpu_extinfo import logs
from aicpu_extinfo.files import chunks, on_processes
from aicpu_extinfo.logs import search
from aicpu_extinfo.logs.read import lines
from tests.conftest import FIXTURES, write
from tests.logs.lines import FAILED, device, host

MADE_UP = [path for group in ("hard", "jobs", "incidents") for path in sorted((FIXTURES / "logs" / group).iterdir())]
PUBLIC = sorted((FIXTURES.parent.parent / "shared" / "logs" / "real").glob("*"))
LOGS = [path for path in MADE_UP + PUBLIC if path.suffix != ".json"]
each_log = pytest.mark.parametrize("path", LOGS, ids=lambda path: path.name)

DENIALS = ("no earlier failure", "No failure", "other times", "does not give", "not say why")
HEALTHY = "found no ERROR line"


def files_of(path):
    return sorted(each for each in path.rglob("*") if each.is_file()) if path.is_dir() else [path]


def answer(path):
    """All that a search finds, without the places."""
    found = logs.Search(path)
    incidents = [each for runs in found for each in logs.in_order(runs)]
    others = found.job.other_errors
    return (
        [each._replace(source="", line=0, evidence=len(each.evidence), fetch=None, follows=None) for each in incidents],
        others and (others.number, [each.text for each in others.first_of_each + others.later]),
    )


def rewritten(path, folder, change):
    for file in files_of(path):
        text = file.read_bytes().decode(errors="replace")
        write(folder / file.relative_to(path.parent), change(text))
    return folder / path.name


def first_errors(path):
    """For each process in each file: the number and the words of its first ERROR line. This is what grep shows."""
    for file in files_of(path):
        seen = set()
        for number, line in enumerate(file.read_bytes().decode(errors="replace").split("\n"), 1):
            found = re.search(r"(\[rank\d+\]: )?\[ERROR\] \w+\((\d+),", line)
            if found and found.group(1, 2) not in seen:
                seen.add(found.group(1, 2))
                yield logs.Evidence(str(file), number), line


def hidden_first_errors(path, text):
    evidence = {place for incident in logs.find_incidents(path) for place in incident.evidence}
    shown = " ".join(text.split())
    for place, line in first_errors(path):
        last_words = " ".join(line.partition("[FUNC:")[0].split()[-2:]).rstrip(".").rpartition(":")[2]
        if place not in evidence and last_words.rpartition("]")[2] not in shown:
            yield line


@each_log
def test_each_first_error_is_shown_or_explained_and_nothing_is_denied(path, run):
    text = run("log --all", path).out
    assert list(hidden_first_errors(path, text)) == []
    assert [words for words in DENIALS if words in text] == []


@each_log
def test_json_and_the_exit_code_agree_with_the_text(path, run):
    found, text = run("log --format json", path).json, run("log --all --exit-code", path)
    assert text.code == int(bool(found))
    assert [each["headline"] for each in found if each["headline"] not in text.out] == []
    assert not (found and HEALTHY in text.out)


@each_log
def test_the_search_and_the_size_of_its_blocks_change_nothing(path, monkeypatch):
    monkeypatch.setattr(lines, "SMALL_BLOCK", 1 << 30)
    from_every_line = answer(path)
    monkeypatch.setattr(lines, "SMALL_BLOCK", 0)
    for size, few_lines in ((1 << 20, 200), (1 << 20, 0), (301, 0)):
        monkeypatch.setattr(lines, "BLOCK_SIZE", size)
        monkeypatch.setattr(lines, "_FEW_LINES", few_lines)
        assert answer(path) == from_every_line


PREFIXES = ["[INFO] ", "2026-01-01 10:00:00,123 - INFO - ", "[pod/train-x7/main] ", "node1: ", "[default0]:", "0: "]


@each_log
def test_a_prefix_changes_nothing(path, tmp_path):
    if "grep" in path.name:
        return
    for number, prefix in enumerate(PREFIXES):
        copy = rewritten(path, tmp_path / str(number), lambda text, prefix=prefix: re.sub("(?m)^", prefix, text))
        assert [each._replace(worker=None) for each in answer(copy)[0]] == [
            each._replace(worker=None) for each in answer(path)[0]
        ], prefix


DEATHS = [
    "Killed",
    "run.sh: line 9: 4117 Killed                  python train.py",
    "Segmentation fault (core dumped)",
    "Bus error",
    "段错误 (核心已转储)",
    "terminate called after throwing an instance of 'std::bad_alloc'",
    "Fatal Python error: Segmentation fault",
    "E0713 06:02:00.123000 35936 api.py:869] failed (exitcode: -9) local_rank: 0 (pid: 35937) of binary: python3",
    "[launch.py:321:sigkill_handler] ['python', 'train.py'] exits with return code = -9",
    "mpirun noticed that process rank 3 with PID 0 on node a exited on signal 9 (Killed).",
    "slurmstepd: error: Detected 1 oom-kill event(s) in StepId=7.0.",
    "command terminated with exit code 137",
    "2020-12-04 13:21:47.194876: F geop_npu.cc:570] GeOp7_0GEOP::::DoRunAsync Failed",
    "ERROR 07-13 06:02:00 [executor.py:9] Worker proc VllmWorker-3 died unexpectedly, shutting down executor.",
    "make[2]: *** [CMakeFiles/op.dir/build.make:76: op.o] Error 1",
    "[node1:374576] Signal: Segmentation fault (11)",
    "*** SIGSEGV received at time=1752386520 on cpu 3 ***",
    "YOUR APPLICATION TERMINATED WITH THE EXIT STRING: Killed (signal 9)",
    "mpirun detected that one or more processes exited with non-zero status",
    "slurmstepd: error: *** JOB 12 ON n1 CANCELLED AT 2026-07-13T06:02:00 DUE TO TIME LIMIT ***",
    "AssertionError",
    "app.trainer - mylib.errors.ShapeError: rank 3 is too high",
    'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    wait()\nKeyboardInterrupt',
    'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    d[0]\nKeyError: 0',
    'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    s.recv()\nsocket.timeout: timed out',
]
NO_DEATHS = [
    "step 7 validation error: 0.25, MeanSquaredError: 0.5, failed: 0",
    "stop uploader by signal SIGTERM",
    "worker exited with code 0",
    "WARNING 07-13 06:02:00 [ops.py:21] ImportError: no module named fast_ops",
    'Exception ignored in: <function Pool.__del__>\nTraceback:\n  File "a.py", line 1\nOSError: x',
    "[WARNING] NPU out of memory, retrying with batch size 8",
    "INFO 07-13 06:02:00 [logger.py:41] Received request 7: prompt: 'my error code is 507018', params: none",
    "read 507018 samples, 0 failed",
]
STEPS = "".join(f"step {step} loss 0.{step}\n" for step in range(2000))


@pytest.mark.parametrize("steps", ["", STEPS], ids=["alone", "in a large log"])
@pytest.mark.parametrize("words", DEATHS + NO_DEATHS)
def test_a_job_that_died_never_gets_the_answer_of_a_healthy_job(words, steps, run):
    result = run("log --exit-code", stdin=f"{steps}{words}\n{steps}".encode())
    has_died = words in DEATHS
    assert result.code == int(has_died)
    assert not has_died or (words[-6:] in result.out.partition("From the end")[0] and HEALTHY not in result.out)


def test_the_end_of_a_log_is_shown_if_its_words_are_unknown(run):
    text = run("log", stdin=f"{STEPS}cannot map the ring\nclosing\nthe supervisor gives up\n".encode()).out
    assert ("cannot map the ring" in text, "closing" in text, "gives up" in text) == (True, False, True)


def test_a_traceback_that_was_cut_off_never_gets_the_answer_of_a_healthy_job(run):
    text = run("log", stdin=b'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\n').out
    assert (HEALTHY in text, "Traceback" in text) == (False, True)


def test_a_folder_with_a_skipped_file_never_gets_the_answer_of_a_healthy_job(run):
    write("job/a.log", STEPS)
    assert HEALTHY in run("log job").out
    write("job/b.log", bytes(range(256)) * 9)
    text = run("log job").out
    assert (HEALTHY in text, "not complete" in text) == (False, True)


WORDS = st.lists(st.sampled_from(["link", "disk", "queue", "lost", "full", "slow", "rank"]), min_size=2, max_size=5)
WAITED = "Notify wait execute failed, device_id=0, stream_id=2, task_id=5."
TROUBLE = {
    "unknown words": lambda words, **who: host(words, **who),
    "kernel": lambda words, **who: host(f"{FAILED}task_id=2, errcode:1, msg:{words}.", **who),
    "report": lambda words, pid, day, time: f"EZ1001: [PID: {pid}] {day}-{time}.000.001 {words}",
    "exception": lambda words, pid, **_: f"(Worker pid={pid}) ValueError: {words}",
}
PROCESSES = st.tuples(st.sampled_from([*TROUBLE, "waited"]), WORDS.map(" ".join), st.integers(1, 3), st.times())


@settings(max_examples=60)
@given(st.lists(PROCESSES, min_size=1, max_size=6), st.booleans())
def test_no_time_and_no_machine_hides_a_process(tmp_path_factory, processes, is_one_machine):
    """Whatever the guess about runs is, it only orders. And a wait is never first beside a kernel of its run."""
    folder = tmp_path_factory.mktemp("job")
    for pid, (kind, words, day, time) in enumerate(processes, 100):
        who = {"pid": pid, "day": f"2026-01-0{day}", "time": f"{time:%H:%M:%S}"}
        line = host(WAITED, **who) if kind == "waited" else TROUBLE[kind](words, **who)
        write(folder / f"node{0 if is_one_machine else pid}/debug/plog/plog-{pid}_1.log", line)
    found = logs.Search(folder)
    runs = [run for batch in found for run in batch]
    others = found.job.other_errors.first_of_each if found.job.other_errors else []
    said = {each.cause for each in logs.in_order(runs)} | {each.text for each in others}
    assert [
        words for kind, words, *_ in processes if kind != "waited" and not any(words in (x or "") for x in said)
    ] == []
    for run in runs:
        assert not (run.failures[0].only_waited and any(each.kind == "exception" for each in run.failures))


@pytest.mark.parametrize(
    "later",
    [
        "RuntimeError: Connection reset by peer",
        "terminate called after throwing an instance of 'E'\n  what():  Watchdog caught collective operation timeout",
        "2026-07-13T06:05:00Z ValueError: an exception with a later time",
    ],
)
def test_without_a_line_of_cann_the_first_failure_still_comes_first(later, run):
    write("job/node0.log", later)
    write("job/node1.log", "E0713 06:02:00.1 7 a.py:1] KeyError: 'mask'")
    assert "KeyError" in run("log job").out.partition("\n\n")[0]


def test_one_file_may_hold_several_runs(run):
    text = run("log", stdin=b"2026-06-18 09:00:00 KeyError: 'old'\n2026-06-19 10:00:00 ValueError: new\n").out
    assert text.index("ValueError") < text.index("Earlier failures") < text.index("KeyError")


def test_the_rank_that_differs_is_shown(run):
    row = "|  10.0.0.{0}({0})  |  16666  |  client  | time out |".format
    log = [host(line, pid) for pid in range(100, 140) for line in (WAITED, row(1), row(77 if pid == 131 else 2))]
    assert "10.0.0.77(77)" in run("log", stdin="\n".join(log).encode()).out


def test_a_long_quote_keeps_its_end_and_all_shortens_nothing(run):
    log = host(f"the op has {'many words ' * 300}and no kernel").encode()
    assert ["and no kernel" in run(f"log {flag}", stdin=log).out for flag in ("", "--all")] == [True, True]
    assert ["[...]" in run(f"log {flag}", stdin=log).out for flag in ("", "--all")] == [True, False]


@pytest.mark.parametrize(
    "first", ["EZ1001: the supported list is:", "ERROR: compiling stopped, reason is:[", "TypeError:"]
)
def test_a_quote_goes_on_after_a_colon(first, run):
    text = run("log", stdin=f"{STEPS}{first}\n\nSupportInfo[0] x(DT_FLOAT, ND)\n{STEPS}".encode()).out
    assert ("SupportInfo[0]" in text, "step 0 " in text) == (True, False)


def test_a_device_log_that_was_pasted_is_not_asked_for():
    log = "\n".join([host(f"{FAILED}task_id=2."), device("the entry point is null")])
    assert [(each.fetch, each.quotes) for each in logs.find_incidents(io.StringIO(log))] == [
        (None, ("the entry point is null",))
    ]


def test_a_repeated_error_is_counted_in_full_and_hides_no_code(run):
    log = [host(f"query of sensor {number} failed, ret=5") for number in range(500)]
    assert "500 error lines" in run("log", stdin="\n".join(log).encode()).out
    log.append(host("query of sensor 7 failed, ret=507018"))
    assert [each.api_code for each in logs.find_incidents(io.StringIO("\n".join(log)))] == [507018]


@pytest.mark.parametrize("bar", ["\r 50%|#####     | 5/10", "\b\b\b 50%"])
@pytest.mark.parametrize("position", [0, 1 / 3, 1])
def test_a_long_line_of_progress_bars_hides_nothing(bar, position, tmp_path, monkeypatch):
    for module in (search, chunks):
        monkeypatch.setattr(module, "CHUNK_SIZE", 50_000)
    monkeypatch.setattr(lines, "MAX_LINE_SIZE", 50_000)
    bars = [bar] * 20_000
    bars.insert(int(position * len(bars)), host(f"{FAILED}task_id=2."))
    log = write(tmp_path / "a.log", f"start\n{''.join(bars)}\n{host(f'{FAILED}task_id=3.')}\n")
    for found in (logs.find_incidents(log, on_processes), logs.find_incidents(io.BytesIO(log.read_bytes()))):
        assert [(each.line, each.task_id) for each in found] == [(2, 2), (3, 3)]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_may_open_in_chinese(encoding, tmp_path):
    text = "开始训练一个模型" * 400 + f"\n{FAILED}task_id=2.\n"
    write(tmp_path / "job" / "a.log", text.encode(encoding))
    assert [each.task_id for each in logs.find_incidents(tmp_path / "job")] == [2]


def test_the_output_of_each_host_joins_its_plog(tmp_path):
    """With 320 hosts, quadratic work would not end."""
    for node in range(320):
        line = host(f"{FAILED}task_id=2.")
        write(tmp_path / f"plog/node{node}/debug/plog/plog-7_1.log", line)
        write(tmp_path / f"stdout/node{node}.log", f"{line} kernelName=Op{node}")
    assert {(each.host, each.op) for each in logs.find_incidents(tmp_path)} == {
        (f"node{node}", f"Op{node}") for node in range(320)
    }


@pytest.mark.parametrize("command", ["log job", "scan job/a.log"])
def test_where_executable_memory_is_denied_the_error_is_one_line(command, run, monkeypatch):
    from aicpu_extinfo import scanning
    from aicpu_extinfo.files import literal_search

    def deny(*_, **__):
        raise PermissionError

    for name in ("a.log", "b.log"):
        write(Path("job", name), STEPS.encode() + b"\4")
    monkeypatch.setattr(literal_search.mmap, "mmap", deny)
    monkeypatch.setattr(literal_search.sys, "platform", "linux")
    for cached in (lines._search, scanning._anchor_rules):
        cached.cache_clear()
    result = run(command)
    assert (result.code, result.err.count("\n"), "executable memory" in result.err) == (2, 1, True)
