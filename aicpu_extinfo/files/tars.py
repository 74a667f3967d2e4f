"""The members of a tar file, read as a stream in bounded memory."""

from __future__ import annotations

import io
import tarfile
from collections.abc import Iterator
from typing import Any

from ..errors import UnreadableError
from .streams import Reader, pieces_of

MAX_HEADERS_SIZE = 1 << 20  # for one member. tarfile holds long names and maps of holes in memory.

_BUFFER_SIZE = 1 << 16


class _TarHeader(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        """tarfile takes a damaged or missing header for the end of the archive, and says nothing."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(error) from None


class _Bounded(io.RawIOBase):
    """A stream that refuses to be read far past `headers_start`, while that is set."""

    def __init__(self, read: Reader) -> None:
        self._read, self._position = read, 0
        self.headers_start: int | None = 0

    def read(self, size: int = _BUFFER_SIZE) -> bytes:
        if self.headers_start is not None and self._position > self.headers_start + MAX_HEADERS_SIZE:
            raise UnreadableError(f"the name and headers of a tar member may be {MAX_HEADERS_SIZE >> 20} MiB at most")
        chunk = self._read(size)
        self._position += len(chunk)
        return chunk


def tar_members(read: Reader) -> Iterator[tuple[tarfile.TarInfo, Iterator[bytes]]]:
    """Each regular file with its data, which can be read only until the next one is asked for."""
    stream = _Bounded(read)
    archive: Any = tarfile.open(fileobj=stream, mode="r|", bufsize=_BUFFER_SIZE, tarinfo=_TarHeader)  # noqa: SIM115
    while (entry := archive.next()) is not None:
        # Or memory would grow with the number of files.
        archive.members.clear()
        archive.pax_headers.clear()
        stream.headers_start = None
        if entry.isfile():
            yield entry, pieces_of(archive.extractfile(entry).read1)
        stream.headers_start = archive.offset
    # Reading on to the end makes the compression around the archive check its sum.
    stream.headers_start = None
    if any(piece.strip(b"\0") for piece in pieces_of(archive.fileobj.read)):
        raise UnreadableError("there is more data after the end of this tar file")
