import io
import os
import random
import struct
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
        ([b.name("no producer puts one here") + CPU], [0]),
        ([CPU, b.name() + b.workspace() + b.aclnn()[12:], b.mindspore(), b.aclnn_tf()], [0, 1, 2, 3]),
        ([CPU, b.indices(9), TF], [0, 2]),
        ([CPU, b.name() + b.shape_type(77) + TF[24:]], [0]),
        ([b.update_addr(5), b.aclnn(), b.update_addr(5)], [1]),
        ([b.topic(3 << 20), b.aclnn(), b.record(12, bytes(8))], [1]),
        ([TF + b.update_addr(5)], [0]),
        ([b.aclnn() + b.topic(1), b.aclnn() + b.wait(48)], [0, 1]),
        ([b.aclnn(op="Cast\0")], [0]),
        ([b.name() + b.shape_type() + b.inputs([]) + b.outputs([]) + b.update_addr()], [0]),
        (
            [CPU, b.session() + TF, b.indices(9), TF, b.indices(9, 0, 0), TF, b.record(8, b"?")],
            [0, 1, 3, 5],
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


def records_of(data):
    blob = ext.parse(data)
    return [blob.bytes_at(record) for record in blob.records]


@pytest.mark.parametrize("producer", b.BY_PRODUCER)
@pytest.mark.parametrize(
    "new", [b.workspace(64, 1 << 40), b.wait(), b.update_addr(), b.record(12, bytes(8))], ids=["11", "8", "3", "12"]
)
def test_a_new_record_at_any_place(producer, new):
    records = records_of(b.BY_PRODUCER[producer]())
    anchor = records.index(b.shape_type())
    is_known = new[0] < 12
    for place in range(len(records) + 1) if is_known else range(anchor + 1, len(records)):
        data = b"".join([*records[:place], new, *records[place:]])
        (found,) = scanning.scan(io.BytesIO(NOISE + data + bytes(40)).read)
        assert (found.offset, bytes(found.blob)) == (len(NOISE), data)
        assert found.item.producer == (ext.PRODUCERS[producer] if place else None)
        if place:
            assert bounds(b.aclnn() + data + TF) == [(0, 217), (217, len(data)), (217 + len(data), len(TF))]


@given(st.permutations([b.name(), b.bitmap(), b.topic(), b.session(), b.wait(), b.workspace(), *records_of(TF)[-2:]]))
def test_any_order_after_the_anchor(records):
    data = b.shape_type() + b"".join(records)
    assert bounds(NOISE + data + NOISE) == [(len(NOISE), len(data))]


def test_a_table_of_small_integers_holds_no_blob():
    choose = random.Random(0).choice
    rows = [[0, 4, choose(range(5)), 1, 0, 2, *(choose(range(5)) for _ in range(9))] for _ in range(3000)]
    assert bounds(b"".join(struct.pack("<15i", *row) for row in rows)) == []


def test_the_answer_does_not_depend_on_where_a_chunk_ends(tmp_path, monkeypatch):
    packed = [CPU + b.workspace(), b.aclnn_tf(), b.mindspore_early() + b.wait(), b.mindspore_early(), TF]
    path = write(tmp_path / "dump", b"".join(packed))
    for size in (1, 50, 333):
        monkeypatch.setattr(chunks, "CHUNK_SIZE", size)
        assert [bytes(found.blob) for found in scanning.scan_file(path)] == packed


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


@pytest.mark.parametrize("place", [0, 1, 100_000, 200_000])
def test_among_weights(place):
    weights = random.Random(1).randbytes(200_000)
    assert bounds(weights[:place] + CPU + weights[place:]) == [(place, len(CPU))]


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


@pytest.mark.parametrize(
    "rest", [b.workspace()[:-1], b.workspace() + b.session()[:-1], b.record(11, bytes(12)) + b.session()]
)
def test_damage_around_a_record_at_a_new_place(rest):
    (found,) = scanning.scan(io.BytesIO(NOISE + HALF + rest).read)
    assert (bytes(found.blob), found.blob.is_faulty) == (HALF + rest, True)
    assert "float32" not in [each.dtype for each in found.item.inputs]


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


def test_the_note_counts_only_the_files_that_were_written(run):
    assert [run("scan -o out", stdin=data).err for data in (CPU, CPU, CPU + TF)] == [
        "note: saved 1 blob in out\n",
        "note: nothing was written: out already holds the 1 blob\n",
        "note: saved 1 blob in out, which already held the other 1\n",
    ]
