"""Writing files. A write that fails, or is killed, leaves the old file whole."""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from aicpu_extinfo.errors import BadValueError, Blame, RefusedError, UnreadableError
from aicpu_extinfo.files.streams import stamp_of

from .terminal import emit_bytes

_NOT_TO_A_TERMINAL = "binary data is never written to a terminal: give -o FILE, or redirect the output"
_STANDARD_OUTPUT = 1
_MAX_LINKS = 8


def descriptor_named(path: str | None) -> int | None:
    """The open file that a name such as /dev/stdout or /dev/fd/3 stands for. Opening it anew would erase a `>> log`."""
    if path is None or path == "-":
        return _STANDARD_OUTPUT
    for _ in range(_MAX_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) in ("/dev/fd", f"/proc/{os.getpid()}/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def is_standard_output(path: str | None) -> bool:
    return descriptor_named(path) == _STANDARD_OUTPUT


def write_file(path: str | None, chunks: Iterable[bytes], *, is_text: bool = False) -> None:
    """Write to `path`, or to standard output."""
    with Replacements() as replacements:
        replacements.add(path, chunks, is_text=is_text)


class Replacements:
    """New files that take their places together at the end of the `with` block, and only if it ends well."""

    def __init__(self) -> None:
        self._pending: list[tuple[str, str, tuple[int, ...] | None]] = []  # temporary file, target, expected stamp

    def __enter__(self) -> Replacements:
        return self

    def add(
        self, path: str | None, chunks: Iterable[bytes], *, is_text: bool = False, stamp: tuple[int, ...] | None = None
    ) -> None:
        """With a `stamp`, the old file must still be as it was when that was taken."""
        descriptor = descriptor_named(path)
        if path is None or descriptor == _STANDARD_OUTPUT:
            if sys.stdout.isatty() and not is_text:
                raise BadValueError(_NOT_TO_A_TERMINAL)
            emit_bytes(chunks)
            return
        with Blame(path):
            try:
                old = os.stat(path)
            except FileNotFoundError:
                old = None
            if descriptor is not None or (old and not stat.S_ISREG(old.st_mode)):  # these cannot be replaced
                with open(path if descriptor is None else os.dup(descriptor), "wb") as file:
                    if file.isatty() and not is_text:
                        raise BadValueError(_NOT_TO_A_TERMINAL)
                    file.writelines(chunks)
            elif old and not os.access(path, os.W_OK):
                raise PermissionError(errno.EACCES, "the file is read-only")
            elif not os.path.basename(path):
                raise BadValueError("expected a file's name, found a folder's")
            else:
                target = os.path.realpath(path)
                temporary = os.path.join(os.path.dirname(target), f".extinfo-{os.urandom(6).hex()}.tmp")
                self._pending.append((temporary, target, stamp))
                _write_like(old, temporary, chunks)

    def __exit__(self, failure: object, *details: object) -> None:
        try:
            for _, target, stamp in () if failure else self._pending:
                with Blame(target):
                    if stamp and stamp_of(os.stat(target)) != stamp:
                        raise UnreadableError("another program changed the file after it was read: nothing was written")
            while self._pending and not failure:
                temporary, target, _ = self._pending[-1]
                with Blame(target):
                    os.replace(temporary, target)
                self._pending.pop()
        finally:
            for temporary, _, _ in self._pending:
                with suppress(OSError):
                    os.unlink(temporary)


def _write_like(old: os.stat_result | None, path: str, chunks: Iterable[bytes]) -> None:
    with open(path, "xb", opener=lambda path, flags: os.open(path, flags, 0o600 if old else 0o666)) as file:
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())
    if old:
        with suppress(PermissionError, AttributeError):  # only root may give a file away, and Windows cannot
            os.chown(path, old.st_uid, old.st_gid)
        os.chmod(path, stat.S_IMODE(old.st_mode))


@contextmanager
def taking_turns(paths: Iterable[str]) -> Iterator[None]:
    """Make other runs of extinfo wait that would also read and then replace these files.

    The lock is on the folder, because a file that is replaced is a new file. Where there are no such locks, the stamp
    in `Replacements` makes the later run fail instead.
    """
    with ExitStack() as locks:
        for folder in sorted({os.path.dirname(os.path.realpath(path)) for path in paths}):
            with suppress(ImportError, OSError):
                import fcntl

                descriptor = os.open(folder, os.O_RDONLY)
                locks.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def write_new_files(folder: str, files: Mapping[str, bytes]) -> list[str]:
    """Write all of `files` or none, and overwrite nothing. One that is already there, with the same bytes, is left."""
    paths = {os.path.join(folder, name): data for name, data in files.items()}
    missing = [path for path in paths if not os.path.lexists(path)]
    for path in sorted(paths.keys() - missing):
        if not _holds(path, paths[path]):
            raise RefusedError(f"{path} exists and would be overwritten: choose another folder")
    os.makedirs(folder, exist_ok=True)
    with Replacements() as replacements:
        for path in missing:
            replacements.add(path, [paths[path]])
    return list(paths)


def _holds(path: str, data: bytes) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data
