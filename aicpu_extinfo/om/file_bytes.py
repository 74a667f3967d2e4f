"""The parts of a model's file that are read. Its weights are never among them."""

import os
import weakref
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any, NamedTuple

from ..errors import UnreadableError
from ..files.streams import stamp_of

LARGE_GRAPH = 4 << 20
_PIECE = 256 << 10


class Loaded(NamedTuple):
    """Bytes from a file, and where they start in it."""

    # Bytes, or an object that is indexed like bytes and reads from the file. That is for a message that is large, or
    # that holds weights.
    data: Any
    offset: int

    def part(self, start: int, end: int) -> "Loaded":
        return Loaded(self.data[start:end], self.offset + start)

    def pieces(self) -> Iterator[bytes]:
        return (self.data[start : start + _PIECE] for start in range(0, len(self.data), _PIECE))


class FileBytes:
    """A file that is read only where it is asked for, so that what lies between, such as weights, is never touched."""

    def __init__(self, file: IO[bytes], may_stay_open: bool) -> None:
        self._file, self._may_stay_open = file, may_stay_open
        self.size = file.seek(0, os.SEEK_END)

    def read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        data = self._file.read(size)
        if len(data) < size:
            raise UnreadableError("the file ends early: it was cut off while being read", offset + len(data))
        return data

    def load(self, offset: int, size: int) -> Loaded:
        return Loaded(self.read(offset, size), offset)

    def load_graph(self, offset: int, size: int) -> Loaded:
        """A graph can have hundreds of megabytes, of which little is needed twice. So a large one stays in the file.

        Filling that much fresh memory is slower than reading parts of the file again. On Windows the graph is always
        loaded, because no program could replace the file while it is open.
        """
        if self._may_stay_open and size >= LARGE_GRAPH and os.name == "posix":
            return Loaded(_FileView(self._kept_open, offset, size), offset)
        return self.load(offset, size)

    @cached_property
    def _kept_open(self) -> "_OpenFile":
        return _OpenFile(self._file)

    def __getitem__(self, offset: int) -> int:
        return self.read(offset, 1)[0]


class _OpenFile:
    """A file that stays open after the caller has closed its own handle, and notices if another program changes it.

    `mmap` would be simpler, but the system kills a process that touches a mapped file after it has shrunk.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)
        self._stamp = stamp_of(self._descriptor)

    def read(self, offset: int, size: int) -> bytes:
        data = os.pread(self._descriptor, size, offset)
        if len(data) < size or stamp_of(self._descriptor) != self._stamp:
            raise UnreadableError("another program changed the file while it was being read")
        return data


class _FileView:
    """A part of an open file, which is indexed and sliced like bytes."""

    def __init__(self, file: _OpenFile, offset: int, size: int) -> None:
        self._file, self._offset, self._size = file, offset, size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, where: int | slice) -> int | bytes:
        if isinstance(where, int):
            return self._file.read(self._offset + where, 1)[0]
        start, end, _ = where.indices(self._size)
        return self._file.read(self._offset + start, end - start)
