"""The parts of a model's file that are read. Its weights are never among them."""

from __future__ import annotations

import os
from typing import IO, Any, NamedTuple

from ..errors import UnreadableError


class Loaded(NamedTuple):
    """Bytes from a file, and where they start in it."""

    data: Any  # indexed and sliced like bytes. It is a FileBytes for a message that holds weights
    offset: int


class FileBytes:
    """A file that is read only where it is asked for, so that what lies between, such as weights, is never touched."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.size = file.seek(0, os.SEEK_END)

    def read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        data = self._file.read(size)
        if len(data) < size:
            raise _ends_early(offset + len(data))
        return data

    def load(self, offset: int, size: int) -> Loaded:
        return Loaded(self.read(offset, size), offset)

    def __getitem__(self, offset: int) -> int:
        return self.read(offset, 1)[0]


def _ends_early(offset: int) -> UnreadableError:
    return UnreadableError("the file ends early: it was cut off while being read", offset)
