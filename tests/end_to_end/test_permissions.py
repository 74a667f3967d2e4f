"""A file that is replaced stays open to the same people."""

import os
import stat
import struct
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests import blobs as b
from tests.conftest import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's users and extended attributes")

CPU = b.ge_cpu()
OWNER, TEAMMATE, TEAM, NOBODY = 61001, 61002, 61000, 65534
ACCESS_LIST, DEFAULT_LIST = "system.posix_acl_access", "system.posix_acl_default"


def list_that_admits(user):
    """As the kernel stores it: rw- for the owner, for `user` and as the mask, and nothing for anyone else."""
    entries = [(0x01, 6, -1), (0x02, 6, user), (0x04, 0, -1), (0x10, 6, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError:
        pytest.skip(f"this file system does not store {name}")


def attributes(path):
    return {name: os.getxattr(path, name) for name in os.listxattr(path)}


@contextmanager
def acting_as(user, groups):
    old_groups, old_group = os.getgroups(), os.getegid()
    os.setgroups(groups)
    os.setegid(user)
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(old_group)
        os.setgroups(old_groups)


@pytest.fixture
def patched_by_teammate(run):
    """Gives the result of the command, and then the file's bytes, group and mode."""
    if os.geteuid():
        pytest.skip("only root can act as other users")
    run("patch --static --in-place", write("a.bin", CPU))  # imports all that is needed, which others may not read

    def patch(owner, mode, groups):
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o777)
            path = write(Path(folder) / "a.bin", CPU)
            os.chown(path, owner, TEAM)
            os.chmod(path, mode)
            with acting_as(TEAMMATE, groups):
                result = run("patch --static --in-place", path)
            assert os.listdir(folder) == ["a.bin"]
            return result, (path.read_bytes(), path.stat().st_gid, stat.S_IMODE(path.stat().st_mode))

    return patch


def test_a_teammate_keeps_the_group(patched_by_teammate):
    result, file = patched_by_teammate(OWNER, 0o660, [TEAM])
    assert (result.code, file) == (0, (CPU.replace(b.bitmap(), b.bitmap(1)), TEAM, 0o660))


@pytest.mark.parametrize(
    ("owner", "groups", "words"), [(TEAMMATE, [], "you are not in its group"), (NOBODY, [TEAM], "its owner is not in")]
)
def test_nobody_is_locked_out(owner, groups, words, patched_by_teammate):
    result, file = patched_by_teammate(owner, 0o660, groups)
    assert (result.code, words in result.err, file) == (2, True, (CPU, TEAM, 0o660))
    assert patched_by_teammate(owner, 0o666, groups)[0].code == 0


def test_attributes_and_the_access_list_are_kept(run):
    path = write("a.bin", CPU)
    set_attribute(path, "user.origin", b"build 7")
    set_attribute(path, ACCESS_LIST, list_that_admits(TEAMMATE))
    before = attributes(path), path.stat().st_mode
    assert run("patch --static --in-place a.bin").code == 0
    assert (attributes(path), path.stat().st_mode) == before


def test_the_folders_default_list_admits_nobody_new(run):
    path = write("d/a.bin", CPU)
    set_attribute("d", DEFAULT_LIST, list_that_admits(TEAMMATE))
    assert run("patch --static --in-place", path).code == 0
    assert ACCESS_LIST not in attributes(path)
