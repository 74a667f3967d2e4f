"""Writing files. A write that fails, or is killed, leaves the old file whole."""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress

from aicpu_extinfo import BadValueError, RefusedError

from .problems import blaming
from .terminal import emit_bytes

_NOT_TO_A_TERMINAL = "binary data is never written to a terminal: give -o FILE, or redirect the output"


def is_standard_output(path: str | None) -> bool:
    return path in (None, "-", "/dev/stdout")


def write_binary(path: str | None, chunks: Iterable[bytes]) -> None:
    """Write to `path`, or to standard output."""
    if path is not None and not is_standard_output(path):
        write_file(path, chunks)
    elif sys.stdout.isatty():
        raise BadValueError(_NOT_TO_A_TERMINAL)
    else:
        emit_bytes(chunks)


def write_file(path: str, chunks: Iterable[bytes]) -> None:
    with blaming(path):
        try:
            old = os.stat(path)
        except FileNotFoundError:
            old = None
        if old and not stat.S_ISREG(old.st_mode):  # a device or a pipe cannot be replaced
            with open(path, "wb") as file:
                if file.isatty():
                    raise BadValueError(_NOT_TO_A_TERMINAL)
                file.writelines(chunks)
        elif old and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "the file is read-only")
        elif not os.path.basename(path):
            raise BadValueError("expected a file's name, found a folder's")
        else:
            _replace(os.path.realpath(path), chunks, old)


def _replace(target: str, chunks: Iterable[bytes], old: os.stat_result | None) -> None:
    temporary = os.path.join(os.path.dirname(target), f".extinfo-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=lambda path, flags: os.open(path, flags, 0o600 if old else 0o666)) as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        if old:
            with suppress(PermissionError, AttributeError):  # only root may give a file away, and Windows cannot
                os.chown(temporary, old.st_uid, old.st_gid)
            os.chmod(temporary, stat.S_IMODE(old.st_mode))
        os.replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def write_new_files(folder: str, files: Mapping[str, bytes]) -> list[str]:
    """Write all of `files` or none, and overwrite nothing. One that is already there, with the same bytes, is left."""
    paths = {os.path.join(folder, name): data for name, data in files.items()}
    missing = [path for path in paths if not os.path.lexists(path)]
    for path in sorted(paths.keys() - missing):
        if not _holds(path, paths[path]):
            raise RefusedError(f"{path} exists and would be overwritten: choose another folder")
    os.makedirs(folder, exist_ok=True)
    try:
        for path in missing:
            write_file(path, [paths[path]])
    except BaseException:
        for path in missing:
            with suppress(OSError):
                os.unlink(path)
        raise
    return list(paths)


def _holds(path: str, data: bytes) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data
