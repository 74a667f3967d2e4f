"""Opening an input: a file, a pipe, or standard input."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import BinaryIO

from ..errors import BadValueError, UnreadableError
from .kinds import HEAD_SIZE

Path = str | os.PathLike[str]

STDIN = "-"
MAX_PIPED_SIZE = 2 << 30  # a pipe may never end


def name_of(path: Path) -> str:
    """How a message names an input."""
    if not isinstance(path, str | os.PathLike):
        raise BadValueError(f"expected a path, found {path!r:.60}")
    return "<stdin>" if path == STDIN else os.fspath(path)


def as_paths(paths: Path | Iterable[Path]) -> list[str]:
    """One path or many, as a list."""
    given = paths if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    return [STDIN if path == STDIN else name_of(path) for path in given]


def open_binary(path: Path) -> AbstractContextManager[BinaryIO]:
    if path != STDIN:
        return open(path, "rb", buffering=HEAD_SIZE)
    if sys.stdin.isatty():
        raise BadValueError("no input: name a file, or pipe one in")
    return nullcontext(sys.stdin.buffer)


def mode_of(file: BinaryIO) -> int:
    try:
        return os.fstat(file.fileno()).st_mode
    except OSError:  # not a real file
        return 0


def size_of(file: BinaryIO) -> int | None:
    """None for a pipe or a device."""
    return os.fstat(file.fileno()).st_size if stat.S_ISREG(mode_of(file)) else None


def stamp_of(status: os.stat_result) -> tuple[int, ...]:
    """This changes when the file is written to or replaced."""
    return status.st_ino, status.st_size, status.st_mtime_ns


def too_long_for_a_pipe() -> UnreadableError:
    limit = f"{MAX_PIPED_SIZE >> 30} GiB"
    return UnreadableError(f"only {limit} are read from a pipe: name a file, which may have any size")


def seekable_copy(pipe: BinaryIO, head: bytes, expected_size: int) -> BinaryIO:
    """A temporary file with what the pipe gives. It ends soon after the expected size, even if the pipe does not."""
    if expected_size > MAX_PIPED_SIZE:
        raise too_long_for_a_pipe()
    import tempfile

    copy = tempfile.TemporaryFile()  # noqa: SIM115
    copy.write(head)
    while copy.tell() <= expected_size and (chunk := pipe.read(1 << 20)):
        copy.write(chunk)
    return copy
