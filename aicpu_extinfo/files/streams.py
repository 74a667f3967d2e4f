"""Opening an input: a file, a pipe, or standard input."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import IO, Any, BinaryIO, cast

from ..errors import BadValueError, UnreadableError
from .kinds import HEAD_SIZE

Path = str | os.PathLike[str]
Stamp = tuple[int, ...]

STDIN = "-"
MAX_PIPED_SIZE = 2 << 30  # a pipe may never end
PIECE_SIZE = 1 << 18  # stays in the processor's cache between reading and searching

Reader = Callable[[int], bytes]
"""A binary file's `read` method: it gives up to that many bytes, and none at the end."""

_ENOUGH_TO_TELL = 512


def pieces_of(read: Reader) -> Iterator[bytes]:
    return iter(lambda: read(PIECE_SIZE), b"")


class Stream(io.RawIOBase):
    """Pieces of data as a file. Its `head` can be looked at before it is read."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        start = b""
        for piece in pieces:
            start += piece
            # A live program may write one line and then wait, so a whole line of text is enough to tell.
            if len(start) >= _ENOUGH_TO_TELL or (start.endswith(b"\n") and b"\0" not in start):
                break
        self.head = start[:HEAD_SIZE]
        self._piece, self._position = start, 0

    def readable(self) -> bool:
        return True

    def read(self, size: int = PIECE_SIZE) -> bytes:
        if self._position >= len(self._piece):
            self._piece, self._position = next(self._pieces, b""), 0
        self._position += size
        return self._piece[self._position - size : self._position]

    def readinto(self, buffer: Any) -> int:
        chunk = self.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)


def name_of(source: Path | IO[Any]) -> str:
    """How a message names an input."""
    if isinstance(source, (str, os.PathLike)):
        return "<stdin>" if source == STDIN else os.fspath(source)
    if not hasattr(source, "read"):
        raise BadValueError(f"expected a path, found {source!r:.60}")
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "<stream>"


def as_paths(paths: Path | Iterable[Path]) -> list[str]:
    """One path or many, as a list."""
    given = paths if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    return [STDIN if path == STDIN else name_of(path) for path in given]


def open_binary(source: Path | IO[Any]) -> AbstractContextManager[BinaryIO]:
    """A file that is open already stays open. If it gives text, that is read as UTF-8."""
    if source == STDIN:
        if sys.stdin.isatty():
            raise BadValueError("no input: name a file, or pipe one in")
        return nullcontext(sys.stdin.buffer)
    if isinstance(source, str | os.PathLike):
        return open(source, "rb", buffering=HEAD_SIZE)
    if isinstance(source.read(0), bytes):
        return nullcontext(cast(BinaryIO, source))
    texts = iter(lambda: source.read(PIECE_SIZE), "")
    return nullcontext(cast(BinaryIO, Stream(text.encode(errors="backslashreplace") for text in texts)))


def path_of(source: Path | IO[Any], opened: BinaryIO) -> str | None:
    """A path by which any process can open the same data again. None for a pipe, and for what /proc makes up."""
    if source == STDIN or not isinstance(source, str | os.PathLike) or not size_of(opened):
        return None
    return os.path.realpath(source)


def mode_of(file: BinaryIO) -> int:
    try:
        return os.fstat(file.fileno()).st_mode
    except (OSError, AttributeError):  # not a real file
        return 0


def size_of(file: BinaryIO) -> int | None:
    """None for a pipe or a device."""
    return os.fstat(file.fileno()).st_size if stat.S_ISREG(mode_of(file)) else None


def stamp_of(file: Path | int) -> Stamp:
    """Of a path or a descriptor. It changes when the file is made, written to, replaced or removed."""
    try:
        status = os.stat(file)
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


def too_long_for_a_pipe() -> UnreadableError:
    limit = f"{MAX_PIPED_SIZE >> 30} GiB"
    return UnreadableError(f"only {limit} are read from a pipe: save the data in a file, which may have any size")


def seekable_copy(read: Reader, expected_size: int, head: bytes = b"") -> BinaryIO:
    """A temporary file with what the pipe gives. It ends soon after the expected size, even if the pipe does not."""
    if expected_size > MAX_PIPED_SIZE:
        raise too_long_for_a_pipe()
    import tempfile

    copy = tempfile.TemporaryFile()  # noqa: SIM115
    copy.write(head)
    while copy.tell() <= expected_size and (chunk := read(PIECE_SIZE)):
        copy.write(chunk)
    return copy
