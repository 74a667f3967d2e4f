"""Reading through compression and archives, as a stream. Nothing is unpacked to disk.

An archive behaves as a folder does: a member that cannot be read is reported, and the others are still given.
"""

from __future__ import annotations

import io
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, BinaryIO, NamedTuple

from ..errors import OnProblem, UnreadableError
from .decompressing import COMPRESSED, decompressed
from .kinds import FileKind, kind_of_file, packing_of
from .streams import MAX_PIPED_SIZE, Reader, Stream, mode_of, pieces_of, seekable_copy, size_of, too_long_for_a_pipe

MAX_LAYERS = 6  # a .tar.gz is two
MAX_UNPACKED_SIZE = 16 << 30  # for one input
MAX_NESTED_ZIP_SIZE = 256 << 20  # a zip file is read from its end, so one inside another layer is held in memory

OnProgress = Callable[[int], object]
"""Is given each number of bytes that have been read."""


class Member(NamedTuple):
    """A plain file, or one inside an archive. It can be read only until the next member is asked for."""

    name: str | None  # inside the archives, with ":" between their levels
    head: bytes
    read: Reader  # from the start. At a damaged place the data ends, and the problem is reported.
    is_unpacked: bool

    @property
    def kind(self) -> FileKind:
        return kind_of_file(self.head)


def members(
    file: BinaryIO, on_problem: OnProblem, on_progress: OnProgress | None = None, *, limits_pipe: bool = True
) -> Iterator[Member]:
    """The plain files in an open file or pipe.

    `limits_pipe=False` lifts the limit on the size of a pipe. A running job would die if we stopped reading its output.
    """
    outermost = _Layer(None, None, on_problem)
    stream = Stream(outermost.guarded(_pieces_of_input(file, on_progress, limits_pipe), None))
    if packing_of(stream.head) != "zip":
        yield from outermost.members(stream)
    elif size_of(file) is not None:
        yield from outermost.zip_members(file)
    else:
        with seekable_copy(stream.read, MAX_PIPED_SIZE) as copy:
            if copy.tell() > MAX_PIPED_SIZE:
                raise too_long_for_a_pipe()
            yield from outermost.zip_members(copy)


def _pieces_of_input(file: BinaryIO, on_progress: OnProgress | None, limits_pipe: bool) -> Iterator[bytes]:
    is_pipe, is_device = size_of(file) is None, stat.S_ISCHR(mode_of(file))
    read: Reader = getattr(file, "read1", file.read) if is_pipe else file.read  # read1 does not wait for more
    total = 0
    for piece in pieces_of(read):
        if is_device:
            raise UnreadableError("this is a device, which may never end: copy the part that matters into a file")
        if is_pipe and limits_pipe and total >= MAX_PIPED_SIZE:
            raise too_long_for_a_pipe()
        total += len(piece)
        if on_progress:
            on_progress(len(piece))
        yield piece


class _Layer:
    """The input itself, or something that is packed in it."""

    def __init__(self, outer: _Layer | None, name: str | None, on_problem: OnProblem) -> None:
        self._name, self._on_problem = name, on_problem
        self._layers: tuple[_Layer, ...] = (*outer._layers, self) if outer else (self,)  # from the outermost
        self._has_failed = False
        self._unpacked = 0  # counted in the outermost layer

    @property
    def _is_cut_short(self) -> bool:
        return any(layer._has_failed for layer in self._layers)

    @contextmanager
    def _reporting(self, kind: FileKind | None) -> Iterator[None]:
        """Where one layer fails, those inside it are cut off as well. Only the first failure is reported."""
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # each library has several errors of its own, with no common base
            if kind is None and not isinstance(error, UnreadableError):
                raise
            cause = str(error)
            if not isinstance(error, UnreadableError):
                cause = f"the {kind} data is cut off or damaged: {error}"
            self._fail(cause)

    def _fail(self, cause: str) -> None:
        if not self._is_cut_short:
            self._has_failed = True
            self._on_problem(UnreadableError(cause if self._name is None else f"{self._name}: {cause}"))

    def guarded(self, pieces: Iterator[bytes], kind: FileKind | None) -> Iterator[bytes]:
        with self._reporting(kind):
            for piece in pieces:
                # Only decompression counts against the limit here. Tar makes nothing larger but sparse files.
                if kind not in (None, "tar") and not self._may_unpack(len(piece)):
                    return
                yield piece

    def _may_unpack(self, size: int) -> bool:
        outermost = self._layers[0]
        outermost._unpacked += size
        if outermost._unpacked > MAX_UNPACKED_SIZE:
            outermost._fail(_too_much())
        return outermost._unpacked <= MAX_UNPACKED_SIZE

    def members(self, stream: Stream) -> Iterator[Member]:
        kind, depth = packing_of(stream.head), len(self._layers) - 1
        if kind is None:
            if stream.head or not self._is_cut_short:
                yield Member(self._name, stream.head, stream.read, depth > 0)
        elif depth == MAX_LAYERS:
            self._fail(f"there are more than {MAX_LAYERS} layers of archives and compression")
        elif kind in COMPRESSED:
            yield from self._inside(None, decompressed(kind, io.BufferedReader(stream)), kind)
        elif kind == "tar":
            yield from self._tar_members(stream)
        elif kind == "zip":
            yield from self._nested_zip_members(stream)
        else:
            self._fail(f"this is a {kind} file, which extinfo cannot read: unpack it first")

    def _inside(self, name: str | None, pieces: Iterator[bytes], kind: FileKind) -> Iterator[Member]:
        names = [each for each in (self._name, name) if each is not None]
        inner = _Layer(self, ":".join(names) if names else None, self._on_problem)
        # A tar file that ends inside a member ends for all later members too.
        blamed = self if kind == "tar" else inner
        return inner.members(Stream(blamed.guarded(pieces, kind)))

    def _tar_members(self, stream: Stream) -> Iterator[Member]:
        from .tars import tar_members

        with self._reporting("tar"):
            for entry, pieces in tar_members(stream.read):
                if not self._may_unpack(entry.size if entry.issparse() else 0):
                    return
                yield from self._inside(entry.name, pieces, "tar")

    def _nested_zip_members(self, stream: Stream) -> Iterator[Member]:
        data = io.BytesIO()
        for piece in pieces_of(stream.read):
            if data.tell() + data.write(piece) > MAX_NESTED_ZIP_SIZE:
                self._fail(f"a zip file inside another file may be {MAX_NESTED_ZIP_SIZE >> 20} MiB at most")
                return
        yield from self.zip_members(data)

    def zip_members(self, file: IO[bytes]) -> Iterator[Member]:
        import zipfile

        from .zips import member_pieces

        with self._reporting("zip"):
            archive = zipfile.ZipFile(file)
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_SIZE:
                raise UnreadableError(_too_much())
            for entry in archive.infolist():
                if not entry.filename.endswith("/") and self._may_unpack(0):  # `is_dir` fails on an empty name
                    yield from self._inside(entry.filename, member_pieces(archive, entry), "zip")


def _too_much() -> str:
    return f"one input may unpack to {MAX_UNPACKED_SIZE >> 30} GiB at most: unpack it first"
