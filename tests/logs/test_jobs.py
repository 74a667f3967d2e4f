"""Whole jobs: every engine, several hosts and several runs."""

import json
import shutil
from datetime import datetime, timedelta

import pytest

from aicpu_extinfo import logs
from aicpu_extinfo.files import chunks
from aicpu_extinfo.files.parallel import on_processes
from aicpu_extinfo.logs import search
from tests.conftest import FIXTURES, Word, write
from tests.logs.lines import FAILED, device, host

JOBS = FIXTURES / "logs" / "jobs"
EXPECTED = {
    folder / name: case
    for folder in (JOBS, FIXTURES / "logs" / "hard", FIXTURES / "logs" / "quoted")
    for name, case in json.loads((folder / "expected.json").read_text()).items()
}


def agrees(incident, key, expected):
    if expected is True:
        return incident[key] is not None
    if key in ("cause", "host", "fetch") and expected:
        return expected in (incident[key] or "")
    return incident[key] == expected


@pytest.mark.parametrize("path", EXPECTED, ids=lambda path: path.name)
def test_job(path, run):
    case, found = EXPECTED[path], run("log --format json", path).json
    if "one_of" in case:
        assert any(all(agrees(each, key, value) for key, value in case["one_of"].items()) for each in found)
    if "incidents" in case:
        assert len(found) == len(case["incidents"])
        for incident, expected in zip(found, case["incidents"], strict=True):
            assert {key: incident[key] for key in expected if not agrees(incident, key, expected[key])} == {}
    text = run("log", path).out.replace(str(path), "")
    assert [words for words in case.get("shows", ()) if words not in text] == []
    assert [words for words in case.get("hides", ()) if words in text] == []
    assert case.get("begins", "") in "\n".join(text.splitlines()[:4])
    assert len(text.splitlines()) <= case.get("most_lines", 40)


@pytest.mark.parametrize("name", ["three-hosts", "same-ids-on-two-hosts", "an-older-run"])
def test_an_archive_of_a_job_gives_what_its_folder_gives(name, tmp_path):
    def gist(path):
        found = logs.find_incidents(path)
        return [(each.op, each.host, each.cause, each.run, each.follows is None) for each in found]

    assert gist(shutil.make_archive(str(tmp_path / "job"), "gztar", JOBS, name)) == gist(JOBS / name)


def test_64_devices_fit_one_screen(run):
    for node in range(8):
        for number in range(8):
            ids = f"Aicpu kernel execute failed, device_id={number}, stream_id=7, task_id=2"
            line = host(f"{ids}, soName=libccl_kernel.so, errorCode=0x28.", number + 100, time=f"10:30:0{number}")
            if (node, number) == (5, 3):
                line = host(f"{ids}, kernelName=ScatterNd.", 103)
            write(f"job/node{node}/ascend/log/debug/plog/plog-{number + 100}_20260101100000000.log", line)
    lines = run("log job").out.splitlines()
    assert lines[0] == "ScatterNd failed on node5, device 3; 63 others timed out 30 minutes later"
    assert len(lines) < 12


CLOSING = device("Aicpu engine process failed, result[1], opName[Sort], streamId[7], taskId[2].")
PLOG, DEVICE_LOG = "debug/plog/plog-7_20260101100000000.log", "debug/device-0/device-7_20260101100000000.log"


@pytest.mark.parametrize(
    ("on_host", "on_device"),
    [
        (f"asys/dfx/log/host/cann/{PLOG}", "asys/dfx/log/device/dev-os-0/run/device-app-7/device-app-7_1.log"),
        (f"a/log/{PLOG}", f"b/{DEVICE_LOG}"),
        ("job/out.txt", "copied/device.txt"),
        ("work/train.log", f"home/ascend/log/{DEVICE_LOG}"),
    ],
)
def test_the_files_of_one_machine_are_joined_wherever_they_are(on_host, on_device, tmp_path):
    write(tmp_path / on_host, host(f"{FAILED}task_id=2."))
    write(tmp_path / on_device, device("k is too large") + "\n" + CLOSING)
    assert [(each.pid, each.cause, each.host) for each in logs.find_incidents(tmp_path)] == [
        (7, "k is too large", None)
    ]


def test_the_output_of_each_machine_is_told_apart_and_a_launcher_goes_by_the_pid(tmp_path):
    write(tmp_path / "job" / "node1" / "train.log", host(f"{FAILED}task_id=2."))
    write(tmp_path / "job" / "node2" / "train.log", host(f"{FAILED}task_id=2."))
    assert [each.host for each in logs.find_incidents(tmp_path)] == ["node1", "node2"]
    write(tmp_path / "job" / "node2" / "plog" / "plog-8_1.log", host(f"{FAILED}task_id=3.", pid=8))
    write(tmp_path / "job" / "all.txt", host(f"{FAILED}task_id=3, kernelName=Sort.", pid=8))
    assert [(each.host, each.op) for each in logs.find_incidents(tmp_path) if each.pid == 8] == [("node2", "Sort")]


def test_a_container_has_the_same_pid_in_each_run(run):
    for day, cause in ((1, "the old cause"), (2, "the new cause")):
        stamp = f"2026010{day}100000000"
        write(f"log/debug/plog/plog-7_{stamp}.log", host(f"{FAILED}task_id=2.", day=f"2026-01-0{day}"))
        write(f"log/debug/device-0/device-7_{stamp}.log", device(cause) + "\n" + CLOSING)
    found = run("log log --format json").json
    assert [(each["run"], each["cause"]) for each in found] == [(1, "the old cause"), (2, "the new cause")]
    text = run("log log").out
    assert text.index("the new cause") < text.index("Earlier failures") < text.index("the old cause")


def test_a_task_that_waited_never_follows_a_failure_from_before_its_process_began(tmp_path):
    write(tmp_path / PLOG, host(f"{FAILED}task_id=2."))
    write(tmp_path / "debug/plog/plog-8_20260101104000000.log", host("ErrCode=107020", pid=8, time="10:40:00"))
    assert [each.follows is None for each in logs.find_incidents(tmp_path)] == [True, False]
    write(tmp_path / "run/plog/plog-8_20260101100500000.log", host("begin", pid=8, level="INFO"))
    assert [each.follows is None for each in logs.find_incidents(tmp_path)] == [True, True]


@pytest.mark.parametrize(
    ("since", "tasks"),
    [
        ("2025-12-31", [1, 2, 3]),
        ("2026-01-01 10:00:01", [2, 3]),
        ("2026/1/1T11:30", [3]),
        ("2h", [3]),
        ("5 MIN", []),
        ("2025-12-30T10:00:00.123456789Z", [1, 2, 3]),
        ("2026-01-03T10:00:00+08:00", [3]),
    ],
)
def test_since(since, tasks, run):
    recent = datetime.now() - timedelta(hours=1)
    times = [{}, {"time": "11:00:00"}, {"day": f"{recent:%Y-%m-%d}", "time": f"{recent:%H:%M:%S}"}]
    log = write("a.log", "\n".join(host(f"{FAILED}task_id={task}.", **time) for task, time in enumerate(times, 1)))
    result = run("log --format json --since", Word(since), log)
    assert ([each["task_id"] for each in result.json], "left out" in result.err) == (tasks, len(tasks) < 3)
    assert ("no failure of CANN in that time" in run("log --since", Word(since), log).out) == (not tasks)


@pytest.mark.parametrize("since", ["yesterday", "2026-13-01", "2", "999999999w", "1M", "0001-01-01T00:00:00+08:00"])
def test_a_time_that_cannot_be_read_is_refused(since, run):
    result = run("log --since", Word(since), stdin=b"ok\n")
    assert (result.code, result.out, "is not a time" in result.err) == (2, "", True)


def test_many_different_failures_get_a_line_each(run):
    log = "\n".join(host(f"{FAILED}task_id={task}, kernelName=Op{task}.") for task in range(40))
    text = run("log", stdin=log.encode()).out
    assert (text.count("\n  next"), "Op21 failed" in text, "and 18 more" in text) == (6, True, True)


def test_a_large_file_is_read_in_chunks_with_the_same_result(monkeypatch, tmp_path):
    chatter = host("all is well, timeout=5", level="INFO") + "\n"
    log = write(
        tmp_path / "a.log", "".join(f"{chatter * task}{host(f'{FAILED}task_id={task}.')}\n" for task in range(40))
    )
    whole = logs.find_incidents(log)
    assert [each.line for each in whole] == [(task + 1) * (task + 2) // 2 for task in range(40)]
    for module in (search, chunks):
        monkeypatch.setattr(module, "CHUNK_SIZE", 1009)
    assert logs.find_incidents(log, on_processes) == whole


REAL = FIXTURES.parent.parent / "shared" / "logs" / "real"


@pytest.mark.skipif(not REAL.exists(), reason="the public logs are not in the repository")
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ai-core-2024", [("aicore", None, 0, "timeout or trap error", False)]),
        ("ai-core-2025", [("aicore", None, 0, "write address of the MTE instruction is out of range", False)]),
        ("hccl-on-aicpu", [("hccl", "worker-0", 11, "type:SDMA", False), ("hccl", "worker-1", 3, "", True)]),
    ],
)
def test_public_logs(name, expected):
    found = logs.find_incidents(REAL / name)
    for incident, (engine, machine, number, cause, follows) in zip(found, expected, strict=True):
        assert (incident.engine, incident.host, incident.device_id) == (engine, machine, number)
        assert (cause in (incident.cause or ""), incident.follows is not None) == (True, follows)


WAITED = "Aicpu kernel execute failed, device_id=3, stream_id=7, task_id=2, soName=libccl_kernel.so, errorCode=0x28."


def test_a_failure_takes_its_time_from_the_line_that_torch_adds(run):
    out_of_memory = "RuntimeError: NPU out of memory.\n[ERROR] 2026-01-01-10:00:00 (PID:9, Device:1, RankID:1) ERR00100"
    write("job/a.log", host(WAITED, time="10:30:00"))
    write("job/out.txt", out_of_memory)
    assert run("log job").out.startswith("A request for memory failed on device 1; 1 other timed out 30 minutes later")


def test_an_error_that_its_process_survived_is_not_the_first_failure(run):
    lines = [host("ErrCode=207001", time="09:50:00"), host(WAITED, time="10:30:00")]
    lines += [host(f"{FAILED}task_id=2, kernelName=Sort.", pid=8, time="09:59:00")]
    assert run("log", stdin="\n".join(lines).encode()).out.startswith("Sort failed on device 0; 1 other")


def test_what_a_process_logged_before_it_waited_is_quoted(tmp_path):
    log = write(tmp_path / "a.log", host("the port is taken") + "\n" + host(WAITED, time="10:30:00"))
    assert [each.quotes for each in logs.find_incidents(log)] == [("the port is taken",)]


def test_unknown_words_come_before_the_ranks_that_waited(run):
    lines = [host("the ring broke", pid=8, time=f"10:0{minute}:00") for minute in (0, 1)]
    text = run("log", stdin="\n".join([*lines, host(WAITED, time="10:30:00")]).encode()).out
    assert text.startswith("A process logged an error; 1 other timed out 30 minutes later")
    assert text.partition("ends with")[0].count("the ring broke") == 1


def test_a_launchers_line_stays_apart_if_its_pid_is_on_several_machines(tmp_path):
    for node in (1, 2):
        write(tmp_path / f"node{node}" / PLOG, host(f"{FAILED}task_id={node}."))
    write(tmp_path / "launcher.out", host(f"{FAILED}task_id=2, kernelName=Sort."))
    assert {each.host: each.op for each in logs.find_incidents(tmp_path)} == {
        "node1": None,
        "node2": None,
        None: "Sort",
    }


def test_numbered_files_with_one_pid_keep_their_own_causes(tmp_path):
    for node in (1, 2):
        lines = [host(f"{FAILED}task_id=2.", time=f"10:00:0{node}"), device(f"cause {node}"), CLOSING]
        write(tmp_path / f"node{node}.log", "\n".join(lines))
    assert [each.cause for each in logs.find_incidents(tmp_path)] == ["cause 1", "cause 2"]


def test_a_later_run_that_did_not_fail_is_mentioned(run):
    write(f"log/{PLOG}", host(f"{FAILED}task_id=2."))
    assert "began later" not in run("log log").out
    write("log/run/plog/plog-9_20260301120000000.log", host("begin", pid=9, level="INFO"))
    assert "began later, at 2026-03-01-12:00:00" in run("log log").out


@pytest.mark.parametrize("parent", ["dfx", "dfx/log", "dfx/log/host"])
def test_a_parent_folder_called_dfx_merges_no_hosts(parent, tmp_path):
    for node in ("node1", "node2"):
        write(tmp_path / parent / node / PLOG, host(f"{FAILED}task_id=2."))
    assert [each.host for each in logs.find_incidents(tmp_path)] == ["node1", "node2"]
