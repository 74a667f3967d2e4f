import io
import os
import platform
import random
import shutil
import struct
import subprocess
import sys
import threading
import zipfile

import pytest
from hypothesis import given, strategies as st

import aicpu_extinfo as ext
from aicpu_extinfo import scanning, strategies
from aicpu_extinfo.files import chunks, parallel
from tests import blobs as b
from tests.conftest import write

CPU, TF = b.ge_cpu(), b.ge_tf()
NOISE = random.Random(0).randbytes(5000)


def bounds(data):
    return [(found.offset, len(found.blob)) for found in scanning.scan(io.BytesIO(data).read)]


@given(
    strategies.sound_blobs(),
    st.sampled_from([b"", bytes(67), b" " * 9, NOISE]),
    st.sampled_from([b"", bytes(99), NOISE]),
)
def test_exact_bounds(case, before, after):
    is_bare_headers = len(case.data) == 28
    assert bounds(before + case.data + after) == ([] if is_bare_headers else [(len(before), len(case.data))])


@pytest.mark.parametrize(
    ("pieces", "found"),
    [
        ([CPU, TF, b.aclnn(), b.aclnn(), b.mindspore_early()], [0, 1, 2, 3, 4]),
        ([TF * 2, b.ge_tf(op="Cost"), CPU, b.ge_cpu([])], [0, 1, 2, 3]),
        ([b.ge_tf(op=""), b.ge_tf(op="n" * 4096)], [0, 1]),
        ([b.name("no producer puts one here"), CPU], [1]),
        ([b.name() + b.shape_type() + b.inputs([]) + b.outputs([]) + b.update_addr()], [0]),
        (
            [CPU, b.session(), TF, b.indices(9), TF, b.indices(9, 0, 0), TF, b.record(8, b"?")],
            [0, 2, 4, 6],
        ),
        ([CPU[:191]], [0]),
        ([CPU[:-1]], [0]),
        ([TF + b.wait()[:-1]], [0]),
        ([CPU[:116], NOISE], []),
        ([b.shape_type(77) + CPU[12:]], []),
        ([struct.pack("<7i", 0, 4, 1, 1, 0, 2, 0), bytes(1 << 20), NOISE], []),
    ],
    ids=lambda value: "",
)
def test_neighbours(pieces, found):
    assert bounds(b"".join(pieces)) == [(len(b"".join(pieces[:at])), len(pieces[at])) for at in found]


@pytest.mark.slow
def test_no_boundary_splits_a_blob(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_SIZE", chunks.PIECE_SIZE)
    for blob in (TF * 2, b.ge_tf([b.entry([1])] * 9000)):
        for padding in range(chunks.PIECE_SIZE - 300, chunks.PIECE_SIZE + 1, 7):
            path = write(tmp_path / "dump", b"\4" * padding + blob + bytes(9) + CPU)
            expected = [(padding, len(blob)), (padding + len(blob) + 9, len(CPU))]
            assert (
                bounds(path.read_bytes())
                == [(each.offset, len(each.blob)) for each in scanning.scan_file(path)]
                == expected
            )


def test_near_matches():
    near = b.shape_type() + b.bitmap() + struct.pack("<iI", 1, 68 * 60_000)
    assert bounds(near * 150_000 + CPU) == [(len(near) * 150_000, len(CPU))]


def runs_and_process(chunk, search=scanning._runs_in):
    write(f"searched-by/{os.getpid()}", "")
    return search(chunk)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_large_file_is_shared_between_processes(run, monkeypatch):
    monkeypatch.setattr(scanning, "_runs_in", runs_and_process)
    monkeypatch.setattr(parallel, "_SOLO_SECONDS", 0)
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    monkeypatch.setattr(chunks, "CHUNK_SIZE", 1000)
    result = run("scan --format json", write("dump", (NOISE + TF) * 3))
    assert [each["offset"] for each in result.json] == [5000, 10204, 15408]
    assert set(os.listdir("searched-by")) - {str(os.getpid())}, "no worker process took part"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("allowed", [0, 1])
def test_where_no_thread_and_few_processes_can_start(allowed, run, monkeypatch):
    fork, forks = os.fork, []

    def limited_fork():
        forks.append(None)
        if len(forks) > allowed:
            raise BlockingIOError
        return fork()

    monkeypatch.setattr(os, "fork", limited_fork)
    monkeypatch.setattr(threading.Thread, "start", None)
    monkeypatch.setattr(parallel, "_SOLO_SECONDS", 0)
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    monkeypatch.setattr(chunks, "CHUNK_SIZE", 1000)
    result = run("scan --format json", write("dump", (NOISE + TF) * 3))
    assert ([each["offset"] for each in result.json], len(forks)) == ([5000, 10204, 15408], allowed + 1)


@pytest.mark.skipif(not shutil.which("qemu-x86_64") or platform.machine() != "x86_64", reason="needs qemu-user")
@pytest.mark.parametrize(("command", "words"), [("scan", b"ge-tf"), ("log", b"task 2")])
def test_on_a_processor_without_sse4(command, words):
    data = b"Aicpu kernel execute failed, device_id=0, stream_id=7, task_id=2\n" if command == "log" else TF
    qemu = ["qemu-x86_64", "-cpu", "qemu64", sys.executable, "-m", "aicpu_extinfo_cli", command]
    assert words in subprocess.run(qemu, input=b"filler\n" * 100_000 + data, capture_output=True, check=True).stdout


HALF = b.aclnn_tf([b.entry([2, 3], 1, b.SPACES)])  # with its session it is float16, and without it float32


@pytest.mark.parametrize(
    ("session", "after"),
    [(b.record(5, bytes(24)), NOISE), (b.session()[:-3], b""), (b.session()[:8], b""), (b.session()[:3], b"")],
    ids=["unpacked", "cut in the payload", "cut after the header", "cut in the header"],
)
def test_a_damaged_record_is_kept_and_marked(session, after, run):
    (found,) = run("scan -o out --format json", write("dump", NOISE + HALF + session + after)).json
    assert (found["size"], found["damaged"]) == (len(HALF + session), True)
    assert "float32" not in [each["dtype"] for each in found["inputs"]]
    assert "damaged" in run("scan dump").out
    assert run("validate out").code == 1


def test_a_doubled_blob_is_shown_whole(run):
    (found,) = run("scan --format json", stdin=NOISE + CPU + b.ge_cpu([[7]])).json
    assert [each["inputs"][0]["shape"] for each in found["slices"]] == [[2, 3], [7]]
    assert "read as 2 slices" in run("scan", stdin=CPU * 2).out
    assert "read as 2 slices" in run("validate", stdin=CPU * 2).err
    assert len(ext.read(CPU * 2)[0].slices) == 2


def test_an_om2_archive(run, tmp_path):
    with zipfile.ZipFile("a.om2", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../a/manifest.json", "{}")
        archive.writestr("../a/lib.so", NOISE + CPU)
    data = (tmp_path / "a.om2").read_bytes()
    for result in (run("scan a.om2 --format json -o out"), run("scan --format json", stdin=data)):
        assert [(each["member"], each["offset"], each["size"]) for each in result.json] == [("../a/lib.so", 5000, 217)]
    assert [path.read_bytes() for path in (tmp_path / "out").iterdir()] == [CPU]
    assert run("scan", stdin=data[:-30]).code == 2
