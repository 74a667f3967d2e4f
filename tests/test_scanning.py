import io
import random
import struct
import zipfile

import pytest
from aicpu_extinfo_cli import searching
from hypothesis import given
from hypothesis import strategies as st

from aicpu_extinfo import scanning, strategies, window

from . import blobs as b
from .conftest import write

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
            [CPU, b.session(), TF, b.indices(9), TF, b.indices(9, 0, 0), TF, b.record(8, b"?"), TF, b.wait()[:-1]],
            [0, 2, 4, 6, 8],
        ),
        ([CPU[:191]], []),
        ([CPU[:-1]], []),
        ([CPU[:116], NOISE], []),
        ([b.shape_type(77) + CPU[12:]], []),
        ([struct.pack("<7i", 0, 4, 1, 1, 0, 2, 0), bytes(1 << 20), NOISE], []),
    ],
    ids=lambda value: "",
)
def test_neighbours(pieces, found):
    assert bounds(b"".join(pieces)) == [(len(b"".join(pieces[:at])), len(pieces[at])) for at in found]


def test_no_boundary_splits_a_blob(tmp_path, monkeypatch):
    monkeypatch.setattr(window, "STRETCH_SIZE", window.CHUNK_SIZE)
    for blob in (TF * 2, b.ge_tf([b.entry([1])] * 9000)):
        for padding in range(window.CHUNK_SIZE - 300, window.CHUNK_SIZE + 1, 7):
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


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_large_file_is_shared_between_processes(run, monkeypatch):
    monkeypatch.setattr(searching, "_WORTH_SPREADING", 1)
    monkeypatch.setattr(window, "STRETCH_SIZE", 1000)
    result = run("scan --format json", write("dump", (NOISE + TF) * 3))
    assert [each["offset"] for each in result.json] == [5000, 10204, 15408]


def test_an_om2_archive(run, tmp_path):
    with zipfile.ZipFile("a.om2", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../a/manifest.json", "{}")
        archive.writestr("../a/lib.so", NOISE + CPU)
    data = (tmp_path / "a.om2").read_bytes()
    for result in (run("scan a.om2 --format json -o out"), run("scan --format json", stdin=data)):
        assert [(each["member"], each["offset"], each["size"]) for each in result.json] == [("../a/lib.so", 5000, 217)]
        assert "untried" in result.err
    assert [path.read_bytes() for path in (tmp_path / "out").iterdir()] == [CPU]
    assert run("scan", stdin=data[:-30]).code == 2
