"""Reading through compression and archives, as a stream. Nothing is unpacked to disk."""

from __future__ import annotations

import io
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO, NamedTuple, cast

from ..errors import UnreadableError
from .kinds import HEAD_SIZE, Kind, kind_of_file
from .streams import MAX_PIPED_SIZE, mode_of, seekable_copy, size_of, too_long_for_a_pipe

MAX_LAYERS = 6  # a .tar.gz is two
MAX_UNPACKED_SIZE = 16 << 30  # for one input
MAX_NESTED_ZIP_SIZE = 256 << 20  # a zip file is read from its end, so one inside another layer is held in memory

Reader = Callable[[int], bytes]
"""A binary file's `read` method: it gives up to that many bytes, and none at the end."""

_COMPRESSED: tuple[Kind, ...] = ("gzip", "bzip2", "xz", "lzma", "zstd")
_ENOUGH_TO_TELL = 512


class Member(NamedTuple):
    """A plain file, or one inside an archive. It can be read only until the next member is asked for."""

    name: str | None  # inside the archives, with ":" between their levels
    kind: Kind
    head: bytes
    read: Reader  # from the start, with the head
    is_unpacked: bool


class _Stream(io.RawIOBase):
    """A `read` method as a file whose start has been looked at."""

    def __init__(self, read: Reader) -> None:
        self._read = read
        head = b""
        # A live program may write one line and then wait, so a whole line of text is enough to tell.
        while len(head) < _ENOUGH_TO_TELL and (chunk := read(HEAD_SIZE)):
            head += chunk
            if head.endswith(b"\n") and b"\0" not in head:
                break
        self.head = self._unread = head

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if not self._unread:
            return self._read(size)
        chunk, self._unread = self._unread[:size], self._unread[size:]
        return chunk

    def readinto(self, buffer: Any) -> int:
        chunk = self.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)


def members(file: BinaryIO, on_progress: Callable[[int], object] | None = None) -> Iterator[Member]:
    """The plain files in an open file or pipe. `on_progress` is given each number of bytes read from it."""
    is_pipe, is_device, total = size_of(file) is None, stat.S_ISCHR(mode_of(file)), 0
    read_some: Reader = getattr(file, "read1", file.read) if is_pipe else file.read  # read1 does not wait for more

    def read(size: int) -> bytes:
        nonlocal total
        if is_pipe and total > MAX_PIPED_SIZE:
            raise too_long_for_a_pipe()
        chunk = read_some(size)
        total += len(chunk)
        if chunk and is_device:
            raise UnreadableError("this is a device, which may never end: copy the part that matters into a file")
        if on_progress:
            on_progress(len(chunk))
        return chunk

    stream = _Stream(read)
    if kind_of_file(stream.head) != "zip":
        yield from _Unpacker().open(stream, None, 0)
    elif not is_pipe:
        yield from _Unpacker().open_zip(file, None, 0)
    else:
        with seekable_copy(file, stream.head, MAX_PIPED_SIZE) as copy:
            yield from _Unpacker().open_zip(copy, None, 0)


def stream_members(read: Reader) -> Iterator[Member]:
    """The same for a `read` method."""
    return _Unpacker().open(_Stream(read), None, 0)


class _Unpacker:
    def __init__(self) -> None:
        self._unpacked = 0

    def open(self, stream: _Stream, name: str | None, layers: int) -> Iterator[Member]:
        kind = kind_of_file(stream.head)
        if kind in ("text", "binary", "model"):
            yield Member(name, kind, stream.head, stream.read, layers > 0)
        elif layers == MAX_LAYERS:
            raise _unreadable(name, f"there are more than {MAX_LAYERS} layers of archives and compression")
        elif kind in _COMPRESSED:
            with _decompressed(kind, io.BufferedReader(stream)) as inner:
                yield from self._open_inner(inner, kind, name, layers)
        elif kind == "tar":
            yield from self._open_tar(stream, name, layers)
        elif kind == "zip":
            data = io.BufferedReader(stream).read(MAX_NESTED_ZIP_SIZE + 1)
            if len(data) > MAX_NESTED_ZIP_SIZE:
                raise _unreadable(
                    name, f"a zip file inside another file may be {MAX_NESTED_ZIP_SIZE >> 20} MiB at most"
                )
            yield from self.open_zip(io.BytesIO(data), name, layers)
        else:
            raise _unreadable(name, f"this is a {kind} file, which we cannot unpack: unpack it first")

    def _open_inner(self, inner: IO[bytes], kind: Kind, name: str | None, layers: int) -> Iterator[Member]:
        def read(size: int) -> bytes:
            # read1 hands over what is there before a cut, where read would drop it with the error.
            with _reading(kind, name):
                chunk = cast(io.BufferedIOBase, inner).read1(size)
            if kind != "tar":  # its members are not larger than the file
                self._unpacked += len(chunk)
            if self._unpacked > MAX_UNPACKED_SIZE:
                raise _too_much(name)
            return chunk

        return self.open(_Stream(read), name, layers + 1)

    def open_zip(self, file: IO[bytes], name: str | None, layers: int) -> Iterator[Member]:
        import zipfile

        with _reading("zip", name):
            archive = zipfile.ZipFile(file)
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_SIZE:
            raise _too_much(name)
        for entry in archive.infolist():
            if not entry.filename.endswith("/"):  # `is_dir` fails on an empty name
                inner_name = _joined(name, entry.filename)
                with _reading("zip", inner_name):
                    inner = archive.open(entry)
                yield from self._open_inner(inner, "zip", inner_name, layers)

    def _open_tar(self, stream: _Stream, name: str | None, layers: int) -> Iterator[Member]:
        import tarfile

        class Entry(tarfile.TarInfo):
            @classmethod
            def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
                """tarfile takes a damaged or missing header for the end of the archive, and says nothing."""
                try:
                    return super().fromtarfile(archive)
                except tarfile.HeaderError as error:
                    if type(error).__name__ == "EOFHeaderError":
                        raise
                    raise tarfile.ReadError(error) from None

        with _reading("tar", name):
            archive: Any = tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16, tarinfo=Entry)  # noqa: SIM115
        while True:
            with _reading("tar", name):
                entry = archive.next()
            if entry is None:
                break
            archive.members.clear()  # or memory would grow with the number of files
            if entry.size > MAX_UNPACKED_SIZE and entry.issparse():
                raise _too_much(name)
            if entry.isfile():
                yield from self._open_inner(archive.extractfile(entry), "tar", _joined(name, entry.name), layers)
        # Reading on to the end makes the compression around the archive check its sum.
        while rest := archive.fileobj.read(1 << 16):
            if rest.strip(b"\0"):
                raise _unreadable(name, "there is more data after the end of this tar file")


def _decompressed(kind: Kind, file: IO[bytes]) -> Any:
    if kind == "gzip":
        import gzip

        return gzip.open(file)
    if kind == "bzip2":
        import bz2

        return bz2.open(file)
    if kind != "zstd":
        import lzma

        return lzma.open(file)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.open(file)


@contextmanager
def _reading(kind: Kind, name: str | None) -> Iterator[None]:
    try:
        yield
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:  # each library has several errors of its own, with no common base
        raise _unreadable(name, f"the {kind} data is cut off or damaged: {error}") from None


def _joined(outer: str | None, inner: str) -> str:
    return inner if outer is None else f"{outer}:{inner}"


def _too_much(name: str | None) -> UnreadableError:
    return _unreadable(name, f"one input may unpack to {MAX_UNPACKED_SIZE >> 30} GiB at most: unpack it first")


def _unreadable(name: str | None, message: str) -> UnreadableError:
    return UnreadableError(message if name is None else f"{name}: {message}")
