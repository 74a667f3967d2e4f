"""Whole scenarios, and what must not change their incidents."""

import json
import os
import re
import select
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from aicpu_extinfo import logs
from tests.conftest import EXTINFO, FIXTURES, write
from tests.logs.lines import NOTHING_FOUND

SCENARIOS = FIXTURES / "logs" / "incidents"
EXPECTED = json.loads((SCENARIOS / "expected.json").read_text())
each_scenario = pytest.mark.parametrize("name", EXPECTED)


def files_of(name):
    path = SCENARIOS / name
    return sorted(path.rglob("*.log")) if path.is_dir() else [path]


def gist(paths):
    """The incidents, without the places of their lines."""
    found = logs.find_incidents(paths, all_engines=False, fallbacks=True)
    return [each._replace(source="", line=0, evidence=(), fetch=in_root(each.fetch)) for each in found]


def in_root(path):
    return path and path[path.index("debug/") :]


def rewritten(name, change):
    with tempfile.TemporaryDirectory() as folder:
        for file in files_of(name):
            write(Path(folder, file.relative_to(SCENARIOS)), change(file.read_text(encoding="utf-8").splitlines()))
        return gist(folder)


@each_scenario
def test_scenario(name, run):
    on_any_engine = run("log --fallbacks --format json", SCENARIOS / name).json
    found = [each for each in on_any_engine if each["engine"] == "aicpu"]
    assert len(found) == len(EXPECTED[name])
    for incident, expected in zip(found, EXPECTED[name], strict=True):
        if expected.get("cause") and expected["cause"] in (incident["cause"] or ""):
            incident = incident | {"cause": expected["cause"]}
        assert {key: incident[key] for key in expected} == expected
        assert incident["evidence"][0] == {"source": incident["source"], "line": incident["line"]}
    failures = run("log --format json", SCENARIOS / name).json
    assert failures == [each for each in on_any_engine if each["kind"] != "fallback"]
    text = run("log --exit-code", SCENARIOS / name)
    assert (text.code, NOTHING_FOUND in text.out) == (int(bool(failures)), not failures)


def in_json(line):
    return json.dumps({"log": line + "\n", "stream": "stderr", "time": "2025-01-01T00:00:00Z"})


def wrapped(line):
    """After every comma of a message that a key follows."""
    is_message = re.search(r"kernel execut|during AI ?CPU|engine process failed|Task run failed|to tsdaemon", line)
    return re.sub(r", (?=(?:fault )?\w+[=:\[])", ",\n    ", line) if is_message else line


CHANGES = {
    "crlf": lambda lines: "\r\n".join(lines),
    "utf-16": lambda lines: "\n".join(lines).encode("utf-16"),
    "non-breaking spaces": lambda lines: "\n".join(lines).replace(" ", "\xa0"),
    "colours": lambda lines: "\n".join(f"\x1b[31m{line}\x1b[0m" for line in lines),
    "json lines": lambda lines: "\n".join(map(in_json, lines)),
    "one json string": lambda lines: json.dumps({"message": "\n".join(lines)}),
    "wrapped": lambda lines: "\n".join(map(wrapped, lines)),
    "blank lines": lambda lines: "\n\n".join(lines),
}


@each_scenario
@pytest.mark.parametrize("change", CHANGES)
def test_the_form_of_the_lines_changes_nothing(name, change):
    pairs = zip(rewritten(name, CHANGES[change]), gist(SCENARIOS / name), strict=True)
    for changed, original in pairs:  # in one line, a quote may go to a neighbour as well
        assert changed._replace(quotes=original.quotes) == original
        assert set(original.quotes) <= set(changed.quotes) or change == "one json string"


PREFIXES = ["", "app_1  | ", "[rank3]: ", "08:15:02.123  ", "2025-01-31T08:15:02Z stderr F ", "> ", "    "]
UNRELATED = [
    "",
    "loss=0.5, lr=0.001",
    "epoch 3: loss=0.507018, aicpu ops: 4, failed: 0",
    "[INFO] RUNTIME(99991,x):2025-01-31-08:15:02.123.456 [a.cc:1]99991 Init:Current aicpu mode is online",
    "[ERROR] HCCL(99992,y):2025-01-31-08:15:02.123.456 [b.cc:2] link failed, device_id=7, stream_id=1, task_id=3",
    '  File "train.py", line 9, in step',
]


@pytest.mark.parametrize("name", [name for name in EXPECTED if "grep" not in name])
@settings(max_examples=25)
@given(st.sampled_from(PREFIXES), st.sampled_from(["\n", "\r\n"]), st.randoms())
@pytest.mark.slow
def test_prefixes_line_ends_and_unrelated_lines_change_nothing(name, prefix, end, chance):
    def change(lines):
        mixed = [each for line in lines for each in (*chance.sample(UNRELATED, chance.randrange(3)), line)]
        return "".join(prefix + line + end for line in mixed)

    def without_quotes(incidents):
        return [each._replace(quotes=(), details=()) for each in incidents]

    assert without_quotes(rewritten(name, change)) == without_quotes(gist(SCENARIOS / name))


@pytest.mark.parametrize("name", [name for name in EXPECTED if (SCENARIOS / name).is_dir()])
@settings(max_examples=5)
@given(st.data())
def test_the_order_of_the_files_changes_nothing(name, data):
    files = data.draw(st.permutations(files_of(name)))
    assert gist(files) == gist([*files, SCENARIOS / name]) == gist(SCENARIOS / name)


@pytest.mark.parametrize("name", [name for name in EXPECTED if (SCENARIOS / name).is_dir()])
def test_nor_does_their_order_in_an_archive(name, tmp_path):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        for file in reversed(files_of(name)):
            archive.add(file, file.relative_to(SCENARIOS))
    assert gist(tmp_path / "a.tar.gz") == gist(SCENARIOS / name)


@each_scenario
def test_a_log_that_stops_anywhere_invents_nothing(name, tmp_path):
    whole, text = gist(files_of(name)[0]), files_of(name)[0].read_bytes()
    tasks = {each.task_id for each in whole} | {None}
    victims = {each.surfaced_in for each in whole} - {each.op_name for each in whole} - {None}
    for end in range(0, len(text), 37):
        found = gist(write(tmp_path / files_of(name)[0].name, text[:end]))
        assert len(found) <= len(whole) + 1
        assert not any(each.op_name in victims for each in found)
        assert all(any(str(task).startswith(str(each.task_id)) for task in tasks) for each in found)


def test_the_file_to_fetch_is_named_and_is_never_one_that_was_given(tmp_path):
    both = SCENARIOS / "16-host-and-device"
    (alone,), (joined,) = gist(both / "debug" / "plog"), gist(both)
    assert (alone.fetch, joined.fetch) == ("debug/device-1/device-88215_*.log", None)
    shutil.copytree(both / "debug" / "plog", tmp_path / "plog")
    write(tmp_path / "device-1" / "device-88215_20250915200358247.log", "[INFO] nothing of use\n")
    assert [each.fetch for each in gist(tmp_path)] == [None]
    assert "debug/plog/plog-" in gist(SCENARIOS / "06-codes-only.log")[0].fetch


def test_the_same_failure_on_many_devices_is_one_block(run):
    line = (
        "[ERROR] RUNTIME({0}1,a): Aicpu kernel execute failed, device_id={0}, stream_id=7, task_id=2, kernelName=Sort\n"
    )
    text = run("log", stdin="".join(map(line.format, (3, 1, 2))).encode()).out
    assert (text.partition("ends with")[0].count("Sort"), text.splitlines()[0]) == (
        1,
        "Sort failed on devices 1, 2 and 3",
    )


def test_among_many_failures_each_line_joins_its_own(tmp_path):
    host = "[ERROR] RUNTIME(77,a):2025-01-31-08:{:02}:00.00{}.000 [a.cc:1]77 {}\n"
    device = "[ERROR] {}(9,aicpu_scheduler):1970-01-01-00:{:02}:0{}.000.000 [k.cc:1][f][tid:5] {}\n"
    plog = device_log = ""
    for task in range(40):
        plog += host.format(task, 0, f"retCode=0x2a, [aicpu {'exception' if task % 3 else 'timeout'}]")
        plog += host.format(task, 1, f"Aicpu kernel execute failed, device_id=0, stream_id=1, task_id={task}.")
        device_log += device.format("AICPU", task, 0, "an old complaint")
        device_log += device.format("AICPU", task, 5, f"bad index {task}")
        closing = f"Aicpu engine process failed, result[1], opName[Gather], streamId[1], taskId[{task}]."
        device_log += device.format("CCECPU", task, 5, closing)
    write(tmp_path / "plog" / "plog-77_1.log", plog)
    write(tmp_path / "device-0" / "device-77_1.log", device_log)
    assert [(each.task_id, each.kind, each.cause) for each in gist(tmp_path)] == [
        (task, "exception" if task % 3 else "timeout", f"bad index {task}") for task in range(40)
    ]


def test_fallbacks_come_last(run):
    text = run("log", SCENARIOS / "28-fallbacks.log", SCENARIOS / "01-torch-report.log").out
    assert text.index("open so failed") < text.index("fallen back") < text.rindex("float32")


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot wait for a pipe")
def test_a_live_program_is_answered_before_it_ends():
    command = [EXTINFO, "log"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write((SCENARIOS / "04-joined.log").read_bytes() + b"\n")
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 60)[0]
        assert b"sampler/Multinomial" in process.stdout.readline()
        assert b"Multinomial failed" not in process.communicate(timeout=60)[0]
