"""Searching input of any size in constant memory: a sliding view of a stream, and a file cut into chunks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from .streams import PIECE_SIZE, Path, Reader

CHUNK_SIZE = 1 << 24
ENDLESS = 1 << 63


class Window:
    """The part of a stream that is in memory."""

    def __init__(self, read: Reader, offset: int = 0) -> None:
        self._read = read
        self.data = b""
        self.offset = offset  # of `data` in the stream
        self.is_final = False

    def reach(self, size: int) -> bool:
        """Read on until `data` has `size` bytes. False if the stream ends first."""
        pieces, total = [self.data], len(self.data)
        while total < size and not self.is_final:
            pieces.append(self._read(PIECE_SIZE))
            total += len(pieces[-1])
            self.is_final = not pieces[-1]
        self.data = b"".join(pieces)
        return total >= size

    def drop(self, size: int) -> None:
        self.data = self.data[size:]
        self.offset += size


class _FileWindow(Window):
    """A file can be read again from any place, which is quicker than joining the new bytes to those that are left."""

    def __init__(self, file: BinaryIO, offset: int) -> None:
        super().__init__(file.read, offset)
        self._file = file

    def reach(self, size: int) -> bool:
        if len(self.data) < size and not self.is_final:
            wanted = max(size, len(self.data) + PIECE_SIZE)
            self._file.seek(self.offset)
            self.data = self._file.read(wanted)
            self.is_final = len(self.data) < wanted
        return len(self.data) >= size


class Chunk(NamedTuple):
    """A part of a file that can be searched by itself, in any thread or process."""

    path: str
    start: int
    end: int

    @contextmanager
    def window(self, look_back: int) -> Iterator[Window]:
        with open(self.path, "rb") as file:
            yield _FileWindow(file, max(0, self.start - look_back))


def chunks(path: Path) -> list[Chunk]:
    size = os.path.getsize(path)
    return [Chunk(os.fspath(path), at, min(size, at + CHUNK_SIZE)) for at in range(0, size, CHUNK_SIZE)]
