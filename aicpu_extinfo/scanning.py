"""Finding blobs in any file: a core dump, a launch-argument buffer, a library."""

from collections.abc import Iterable, Iterator
from typing import IO, BinaryIO, NamedTuple, cast

from .blob import MAX_BLOB_SIZE, Blob
from .errors import Blame, OnProblem, Problem, blamed
from .files.chunks import ENDLESS, Chunk, Window, chunks
from .files.parallel import Mapper
from .files.streams import PIECE_SIZE, Path, Reader, Stream, name_of, open_binary, path_of, pieces_of
from .files.unpacking import OnProgress, members
from .meaning.carving import LONGEST_HEAD, LOOK_AHEAD, anchors_in, extent_around, is_next_slice
from .meaning.item import Item

__all__ = ["Found", "scan", "scan_file"]


class Found(NamedTuple):
    """A blob in a file. If `blob.is_faulty`, its last record is damaged or cut off."""

    offset: int
    blob: Blob
    member: str | None = None  # of an archive. `offset` then counts from the start of that member.

    @property
    def item(self) -> Item:
        """The blob with its slices and its dtype numbering."""
        return Item(self.blob)


def scan(read: Reader) -> Iterator[Found]:
    """The blobs in a stream, at any alignment. `read` is a binary file's `read` method."""
    return scan_file(cast(BinaryIO, Stream(pieces_of(read))))


def scan_file(
    file: Path | IO[bytes],
    mapper: Mapper = map,
    *,
    on_progress: OnProgress | None = None,
    on_problem: OnProblem | None = None,
) -> Iterator[Found]:
    """The same for a path or an open file, which may be compressed or an archive.

    A plain file is searched in chunks, which `mapper` may spread over the cores. A damaged part does not end the
    search: it is given to `on_problem`, or else raised at the end.
    """
    problems: list[Problem] = []
    report, name = on_problem or problems.append, name_of(file)
    with Blame(name), open_binary(file) as opened:
        path = path_of(file, opened)
        for member in members(opened, lambda problem: report(blamed(problem, name)), on_progress):
            if member.is_unpacked or path is None:
                runs = _runs(Window(member.read))
            else:
                runs = _runs_of_file(path, mapper, on_progress)
            yield from _with_slices_joined(_without_overlaps(runs, member.name))
    if problems:
        raise problems[0]


class _Run(NamedTuple):
    """The records around one anchor. The blob begins at one of `starts`, and `data` at the first of them."""

    starts: list[int]
    data: bytes


def _runs_of_file(path: str, mapper: Mapper, on_progress: OnProgress | None) -> Iterator[_Run]:
    parts = chunks(path)
    for chunk, runs in zip(parts, mapper(_runs_in, parts), strict=True):
        yield from runs
        if on_progress:
            on_progress(chunk.end - chunk.start)


def _runs_in(chunk: Chunk) -> list[_Run]:
    with chunk.window(LONGEST_HEAD) as window:
        return list(_runs(window, chunk.start, chunk.end))


def _runs(window: Window, start: int = 0, end: int = ENDLESS) -> Iterator[_Run]:
    """Those whose anchor lies from `start` to `end` in the stream."""
    run_end = 0
    for anchor in _anchors(window, start, end):
        if anchor >= run_end and (extent := extent_around(window, anchor - window.offset)):
            run_end = window.offset + extent.end
            yield _Run([window.offset + each for each in extent.starts], window.data[extent.starts[0] : extent.end])


def _anchors(window: Window, start: int, end: int) -> Iterator[int]:
    """Their offsets in the stream. The window slides along, and holds the bytes before each anchor that is given."""
    while start < end:
        window.reach(start - window.offset + PIECE_SIZE // 2)
        is_last_piece, stop = window.is_final, window.offset + len(window.data)
        if not is_last_piece:
            stop -= LOOK_AHEAD  # an anchor here may be cut in two, so it is left for the next round
        for anchor in anchors_in(window.data):
            if start <= window.offset + anchor < min(stop, end):
                yield window.offset + anchor
        if is_last_piece:
            return
        window.drop(max(0, stop - LONGEST_HEAD - window.offset))
        start = stop


def _without_overlaps(runs: Iterable[_Run], member: str | None) -> Iterator[Found]:
    """A record that adjoins two anchors belongs to the earlier one."""
    taken_up_to = 0
    for starts, data in runs:
        if free := [start for start in starts if start >= taken_up_to]:
            taken_up_to = starts[0] + len(data)
            yield Found(free[0], Blob(data[free[0] - starts[0] :]), member)


def _with_slices_joined(runs: Iterable[Found]) -> Iterator[Found]:
    slices: list[Found] = []
    for found in runs:
        if slices and not _continues(slices, found):
            yield _joined(slices)
            slices = []
        slices.append(found)
    if slices:
        yield _joined(slices)


def _continues(slices: list[Found], found: Found) -> bool:
    first = slices[0]
    size = len(first.blob) * len(slices)
    if found.offset != first.offset + size or size + len(found.blob) > MAX_BLOB_SIZE:
        return False
    return is_next_slice(first.blob, found.blob)


def _joined(slices: list[Found]) -> Found:
    first = slices[0]
    if len(slices) == 1:
        return first
    return first._replace(blob=Blob(b"".join(bytes(found.blob) for found in slices)))
