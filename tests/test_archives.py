"""Compressed files and archives, which `log` and `scan` read in the same way."""

import bz2
import gzip
import io
import lzma
import random
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from aicpu_extinfo.files import unpacking

from . import blobs as b
from .conftest import write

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
