"""Opening an input: a file, a pipe, or standard input."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import BinaryIO

from aicpu_extinfo import BadValueError, UnreadableError

STDIN = "-"
HEAD_SIZE = 8192  # holds any ordinary blob, and tells what a longer file is
MAX_PIPED_SIZE = 2 << 30  # a pipe need never end


def label_of(path: str) -> str:
    return "<stdin>" if path == STDIN else path


def open_binary(path: str) -> AbstractContextManager[BinaryIO]:
    if path != STDIN:
        return open(path, "rb", buffering=HEAD_SIZE)
    if sys.stdin.isatty():
        raise BadValueError("no input: name a FILE, or pipe one in")
    return nullcontext(sys.stdin.buffer)


def mode_of(file: BinaryIO) -> int:
    try:
        return os.fstat(file.fileno()).st_mode
    except OSError:  # not a real file
        return 0


def size_of(file: BinaryIO) -> int | None:
    """None for a pipe or a device."""
    return os.fstat(file.fileno()).st_size if stat.S_ISREG(mode_of(file)) else None


def too_long_for_a_pipe() -> UnreadableError:
    return UnreadableError(
        f"only {MAX_PIPED_SIZE >> 30} GiB are read from a pipe: name a file, which may have any size"
    )


@contextmanager
def seekable(file: BinaryIO, head: bytes, expected_size: int) -> Iterator[BinaryIO]:
    """`file` itself or, for a pipe, a temporary copy that ends soon after the expected size."""
    if size_of(file) is not None:
        yield file
        return
    if expected_size > MAX_PIPED_SIZE:
        raise too_long_for_a_pipe()
    import tempfile

    with tempfile.TemporaryFile() as copy:
        copy.write(head)
        while copy.tell() <= expected_size and (chunk := file.read(1 << 20)):
            copy.write(chunk)
        yield copy
