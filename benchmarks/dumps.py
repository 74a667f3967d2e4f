"""Searching a memory dump for blobs."""

import os
import random
import sysconfig
from pathlib import Path

from aicpu_extinfo.scanning import scan_file
from tests import blobs

from .blobs import mixed_blobs
from .timing import cost, extinfo, grep, medians, speedup

_MIB = 1 << 20
_SHAPE_TYPE_1 = r"\x04\x00\x00\x00\x01\x00\x00\x00"


def _write_dump(path, mebibytes):
    """Noise, zeros and machine code in turn, a MiB of each, and a blob after every third MiB."""
    folders = [Path(sysconfig.get_path("platlib")), Path(sysconfig.get_path("stdlib"), "lib-dynload")]
    libraries = sorted((library for folder in folders for library in folder.rglob("*.so")), key=os.path.getsize)
    code = b"".join(library.read_bytes() for library in libraries[-3:])
    with open(path, "wb") as file:
        for blob in mixed_blobs(mebibytes // 3 + 1):
            start = random.randrange(len(code) - _MIB)
            file.writelines([os.urandom(_MIB), bytes(_MIB), code[start : start + _MIB], blob])
        os.fsync(file)  # so that the disk is not written while we time
    return path


def _scanning_near_matches(path, mebibytes):
    near = blobs.shape_type() + blobs.bitmap() + blobs.inputs([])[:8]
    path.write_bytes(near * (mebibytes * _MIB // len(near)))
    return lambda: list(scan_file(path))


def run(folder):
    dump, scan = _write_dump(folder / "dump", 2048), extinfo("scan dump", folder)
    peer = grep(f"-obUaP {_SHAPE_TYPE_1} dump", folder)
    ours, in_library, theirs = medians(scan, lambda: list(scan_file(dump)), peer, rounds=7)
    yield speedup(f"`scan`, 2 GiB ({scan.peak_memory()})", ours, "`grep -obUaP`, one pattern", theirs)
    yield speedup("`scan_file`, one core", in_library, "the same", theirs)
    large, small = medians(*(_scanning_near_matches(folder / str(size), size) for size in (10, 1)), rounds=3)
    yield cost("`scan_file`, 10 MiB of near-matches", large, "a tenth", small)
