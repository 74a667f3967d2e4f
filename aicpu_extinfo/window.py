"""Searching input of any size in constant memory: a sliding view of a stream, and a file cut into stretches."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

CHUNK_SIZE = 1 << 18  # stays in the processor's cache between passes
STRETCH_SIZE = 1 << 22
ENDLESS = 1 << 63

Reader = Callable[[int], bytes]  # gives about so many more bytes, and none at the end


class Window:
    def __init__(self, read: Reader, offset: int = 0) -> None:
        self._read = read
        self.data = bytearray()
        self.offset = offset  # of `data` in the stream
        self.is_final = False

    def reach(self, size: int) -> bool:
        """Read on until `data` has `size` bytes. False if the stream ends first."""
        while len(self.data) < size and not self.is_final:
            chunk = self._read(CHUNK_SIZE)
            self.data += chunk
            self.is_final = not chunk
        return len(self.data) >= size

    def drop(self, size: int) -> None:
        del self.data[:size]
        self.offset += size


class Stretch(NamedTuple):
    """A part of a file that can be searched by itself, in any process."""

    path: str
    start: int
    end: int

    @contextmanager
    def window(self, look_back: int) -> Iterator[Window]:
        with open(self.path, "rb", buffering=0) as file:
            yield Window(file.read, file.seek(max(0, self.start - look_back)))


Mapper = Callable[[Callable[[Stretch], Any], Sequence[Stretch]], Iterable[Any]]  # `map`, or a pool's


def stretches(path: str | os.PathLike[str]) -> list[Stretch]:
    size = os.path.getsize(path)
    return [Stretch(os.fspath(path), at, min(size, at + STRETCH_SIZE)) for at in range(0, size, STRETCH_SIZE)]
