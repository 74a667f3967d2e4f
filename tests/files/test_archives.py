"""Compressed files and archives, which `log` and `scan` read in the same way."""

import bz2
import gzip
import io
import lzma
import random
import sys
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from aicpu_extinfo.files import unpacking
from tests import blobs as b
from tests.conftest import write

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FILLER = random.Random(0).randbytes(20_000).hex().encode() + b"\n"
CONTENTS = {
    "log": FILLER + b"Aicpu kernel execute failed, device_id=0, stream_id=7, task_id=2\n" + FILLER,
    "scan": FILLER + b.ge_cpu() + FILLER,
}


def tar(data, name="dir/a"):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        folder, entry = tarfile.TarInfo("dir"), tarfile.TarInfo(name)
        folder.type, entry.size = tarfile.DIRTYPE, len(data)
        archive.addfile(folder)
        archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def zipped(data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("dir/", "")
        archive.writestr("../z", data)
    return file.getvalue()


PACKERS = {
    "gzip": (gzip.compress, None),
    "two gzip streams": (lambda data: gzip.compress(data[:999]) + gzip.compress(data[999:]), None),
    "bzip2": (bz2.compress, None),
    "xz": (lzma.compress, None),
    "zstd": (zstd.compress, None),
    "tar": (tar, "dir/a"),
    "zip": (zipped, "../z"),
    "tar.gz": (lambda data: gzip.compress(tar(data)), "dir/a"),
    "gz in tar in zip": (lambda data: zipped(tar(gzip.compress(data))), "../z:dir/a"),
    "zip in tar.xz": (lambda data: lzma.compress(tar(zipped(data))), "dir/a:../z"),
}


@pytest.mark.parametrize("command", CONTENTS)
@pytest.mark.parametrize(("pack", "member"), PACKERS.values(), ids=PACKERS)
def test_it_is_read_and_nothing_is_unpacked_to_disk(command, pack, member, run):
    data = pack(CONTENTS[command])
    (named,), (piped,) = (
        run(command, write("a", data), "--format json").json,
        run(command, "--format json", stdin=data).json,
    )
    if command == "log":
        assert (named["source"], named["line"], piped["line"]) == (f"a:{member}" if member else "a", 2, 2)
    else:
        assert (named["member"], named["offset"], piped) == (member, len(FILLER), named)
    assert [path.name for path in Path().iterdir()] == ["a"]


@pytest.mark.parametrize("command", CONTENTS)
@pytest.mark.parametrize("kept", [0.1, 0.5, 0.8])
@pytest.mark.parametrize("name", PACKERS)
def test_one_that_is_cut_off_is_an_error(command, kept, name, run):
    data = PACKERS[name][0](FILLER * 2)
    result = run(command, write("a", data[: int(len(data) * kept)]))
    assert (result.code, "cut off or damaged" in result.err, "was found" in result.out) == (2, True, False)


@pytest.mark.parametrize("command", CONTENTS)
def test_what_stands_before_the_cut_is_still_given(command, run):
    result = run(command, "--format json", stdin=gzip.compress(CONTENTS[command])[:-2000])
    assert (result.code, len(result.json)) == (2, 1)


def test_a_tar_that_ends_between_two_members_is_cut_off(run):
    assert run("log", stdin=tar(b"x" * 512)[:1536]).code == 2


def layers(data, depth):
    return layers(gzip.compress(data), depth - 1) if depth else data


@pytest.mark.parametrize("command", CONTENTS)
def test_limits(command, run, monkeypatch):
    assert run(command, stdin=layers(FILLER, unpacking.MAX_LAYERS)).code == 0
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_SIZE", 1 << 20)
    monkeypatch.setattr(unpacking, "MAX_NESTED_ZIP_SIZE", 1000)
    for data, words in [
        (layers(FILLER, unpacking.MAX_LAYERS + 1), "layers"),
        (gzip.compress(FILLER * 99), "may unpack to"),
        (zipped(FILLER * 99), "may unpack to"),
        (tar(zipped(FILLER)), "inside another file"),
        (b"7z\xbc\xaf\x27\x1c" + FILLER, "7z file"),
    ]:
        result = run(command, stdin=data)
        assert (result.code, words in result.err) == (2, True)


@pytest.mark.parametrize("line", ["parse", "validate", "list", "patch --static"])
def test_other_commands_say_what_it_is(line, run):
    result = run(line, stdin=gzip.compress(b.ge_cpu()))
    assert (result.code, "gzip file" in result.err) == (2, True)


def tar_of(files):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


@pytest.mark.parametrize("command", CONTENTS)
@pytest.mark.parametrize("pack", [tar_of, zip_of, lambda files: gzip.compress(tar_of(files))])
def test_a_bad_member_hides_no_other(command, pack, run):
    files = {"a.gz": gzip.compress(FILLER)[:-99], "b.7z": b"7z\xbc\xaf\x27\x1c" + FILLER, "c": CONTENTS[command]}
    result = run(command, write("x", pack(files)), "--format json")
    errors = [line.split(": ")[2] for line in result.err.splitlines() if line.startswith("error")]
    assert (result.code, len(result.json), errors) == (2, 1, ["a.gz", "b.7z"])


def test_a_cut_through_several_layers_is_one_error(run):
    data = gzip.compress(tar_of({"a.gz": gzip.compress(FILLER * 9)}))
    assert run("log", stdin=data[: len(data) // 2]).err.count("error") == 1


@pytest.mark.parametrize("command", CONTENTS)
@pytest.mark.parametrize("compress", [lzma.compress, bz2.compress, zstd.compress, gzip.compress])
def test_no_later_stream_is_dropped(command, compress, run):
    first, second = compress(FILLER), compress(CONTENTS[command])
    padded = run(command, "--format json", stdin=first + bytes(8) + second + bytes(4))
    assert (padded.code, len(padded.json)) == (0, 1)
    assert run(command, stdin=first + b"?" + second[1:]).code == 2


def with_zip_field(offset, value):
    """A field of the member's local header, and the same in the directory, where it stands two bytes later."""
    data = bytearray(zip_of({"a": FILLER}))
    data[offset] = data[data.rindex(b"PK\1\2") + offset + 2] = value
    return bytes(data)


def with_long_window():
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 30})
    return compressor.compress(FILLER) + compressor.flush()


def sparse_tar(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for number in range(members):
            entry = tarfile.TarInfo(str(number))
            entry.pax_headers = {"GNU.sparse.size": "600000", "GNU.sparse.map": "600000,0"}
            archive.addfile(entry)
    return file.getvalue()


REFUSED = {
    "is encrypted": lambda: with_zip_field(6, 1),
    "Deflate64": lambda: with_zip_field(8, 9),
    "window of over 128 MiB": with_long_window,
    "headers of a tar member": lambda: gzip.compress(tar_of({"a": b"", "n" * (2 << 20): b""})),
    "may unpack to": lambda: sparse_tar(6),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_refusal_gives_the_true_cause(words, run, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_SIZE", 3 << 20)
    result = run("scan", stdin=REFUSED[words]())
    assert (result.code, words in result.err, "damaged" in result.err) == (2, True, False)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_member_of_any_method_takes_little_memory(method, run):
    data = zip_of({"a": bytes(24 << 20) + b.ge_cpu()}, method)
    run("scan", stdin=b"")
    tracemalloc.start()
    result = run("scan --format json", stdin=data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert ([each["offset"] for each in result.json], peak < 16 << 20) == ([24 << 20], True)
    checksum_at = data.rindex(b"PK\1\2") + 16
    assert "checksum" in run("scan", stdin=data[:checksum_at] + b"oops" + data[checksum_at + 4 :]).err
