"""Finding blobs in any file: a core dump, a launch-argument buffer, a library."""

import re
from collections.abc import Iterable, Iterator
from typing import IO, BinaryIO, NamedTuple, cast

from .blob import MAX_BLOB_SIZE, Blob
from .errors import Blame, OnProblem, Problem, blamed
from .files.chunks import ENDLESS, Chunk, Window, chunks
from .files.parallel import Mapper
from .files.streams import PIECE_SIZE, Path, Reader, Stream, name_of, open_binary, path_of, pieces_of
from .files.unpacking import Member, OnProgress, members
from .layout.record import HEADER_CODEC, HEADER_SIZE, RECORD_TYPES, Record
from .meaning.item import Item
from .meaning.producers import PRODUCERS, Producer, guess_producer
from .records import (
    LONGEST_NAME,
    SHAPE_RECORDS,
    SHAPE_TYPES,
    Bitmap,
    IndexRecord,
    InputShape,
    OpName,
    OutputShape,
    ShapeType,
    TopicType,
)
from .tensor import Tensor

__all__ = ["Found", "scan", "scan_file"]

_TYPE_SIZE = HEADER_SIZE // 2
_LOOK_BACK = HEADER_SIZE + LONGEST_NAME + HEADER_SIZE
_LOOK_AHEAD = 64  # longer than the anchor
_LONGEST_DAMAGED = 256  # a wrong length above this is not believed, and only the header is kept
_ADDED_LATER = (Bitmap, TopicType)  # older GE releases wrote the same order without these


def _header(declared: type[ShapeType | Bitmap | TopicType]) -> bytes:
    return HEADER_CODEC.pack(declared.TYPE, declared.UNIT)


def _type(record_type: int) -> bytes:
    return HEADER_CODEC.pack(record_type, 0)[:_TYPE_SIZE]


def _any_of(choices: Iterable[bytes]) -> bytes:
    return b"(?:%b)" % b"|".join(map(re.escape, choices))


# The anchor. Every producer writes shape_type, then perhaps bitmap and topic_type, then input_shape.
# The pattern starts at the first record's length. Its type is four zeros, at which a search would stop all the time.
_ANCHOR = re.compile(
    re.escape(_header(ShapeType)[_TYPE_SIZE:])
    + b"(?<=%b)" % re.escape(_header(ShapeType))
    + _any_of(ShapeType.value.codec.pack(value) for value in (0, *SHAPE_TYPES.names))
    + _any_of(_type(declared.TYPE) for declared in (*_ADDED_LATER, InputShape))
)
_UP_TO_INPUTS = re.compile(
    b".{%d}" % (HEADER_SIZE + ShapeType.UNIT)
    + b"".join(b"(?:%b.{%d})?" % (re.escape(_header(declared)), declared.UNIT) for declared in _ADDED_LATER)
    + b"(?=%b...\0)" % re.escape(_type(InputShape.TYPE)),
    re.DOTALL,
)


def _candidates(data: bytes) -> Iterator[int]:
    position = data.find(ShapeType.UNIT)  # passes over empty pages ten times as fast as the pattern does
    while position >= 0 and (match := _ANCHOR.search(data, position)):
        yield match.start() - _TYPE_SIZE
        position = match.start() + 1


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
                yield from _with_slices_joined(_in_stream(member))
            else:
                yield from _with_slices_joined(_in_chunks(path, opened, mapper, on_progress))
    if problems:
        raise problems[0]


def _in_stream(member: Member) -> Iterator[Found]:
    window = Window(member.read)
    for start, end in _runs(window):
        yield Found(window.offset + start, Blob(window.data[start:end]), member.name)


def _in_chunks(path: str, file: BinaryIO, mapper: Mapper, on_progress: OnProgress | None) -> Iterator[Found]:
    claimed, parts = 0, chunks(path)
    for chunk, runs in zip(parts, mapper(_runs_in, parts), strict=True):
        for start, end in runs:
            if start >= claimed:  # not inside a blob that began in the chunk before
                claimed = end
                yield Found(file.seek(start), Blob(file.read(end - start)))
        if on_progress:
            on_progress(chunk.end - chunk.start)


def _with_slices_joined(runs: Iterable[Found]) -> Iterator[Found]:
    slices: list[Found] = []
    for found in runs:
        if slices and not _is_next_slice(slices, found):
            yield _joined(slices)
            slices = []
        slices.append(found)
    if slices:
        yield _joined(slices)


def _is_next_slice(slices: list[Found], found: Found) -> bool:
    first = slices[0]
    size = len(first.blob) * len(slices)
    if found.offset != first.offset + size or size + len(found.blob) > MAX_BLOB_SIZE or found.blob.is_faulty:
        return False
    producer = guess_producer(first.blob)
    return producer is not None and producer.is_compiler and _outline(first.blob) == _outline(found.blob)


def _outline(blob: Blob) -> object:
    return [(record.type, record.length) for record in blob.records], blob.op_name


def _joined(slices: list[Found]) -> Found:
    first = slices[0]
    if len(slices) == 1:
        return first
    return first._replace(blob=Blob(b"".join(bytes(found.blob) for found in slices)))


def _runs_in(chunk: Chunk) -> list[tuple[int, int]]:
    with chunk.window(_LOOK_BACK) as window:
        runs = _runs(window, chunk.start, chunk.end)
        return [(window.offset + start, window.offset + end) for start, end in runs]


def _runs(window: Window, start: int = 0, end: int = ENDLESS) -> Iterator[tuple[int, int]]:
    """The bounds of each run of records whose anchor lies from `start` to `end`. They count from the window's start."""
    position, claimed = start - window.offset, 0
    while window.offset + position < end and (window.reach(position + PIECE_SIZE // 2) or position < len(window.data)):
        searched = len(window.data)
        if not window.is_final:
            searched -= _LOOK_AHEAD
        limit = min(end - window.offset, searched)
        for anchor in _candidates(window.data):
            if max(position, claimed) <= anchor < limit and (bounds := _bounds(window, anchor, claimed)):
                _, claimed = bounds
                yield bounds
        dropped = max(0, limit - _LOOK_BACK)
        window.drop(dropped)
        position, claimed = limit - dropped, claimed - dropped


def _bounds(window: Window, anchor: int, earliest: int) -> tuple[int, int] | None:
    """Where the blob around an anchor starts and ends, or None if it is not one.

    The bytes after a blob may look like more records, and those before it like a name. So each producer's order is
    tried, with and without the name, and the longest run that one of them would write is taken.
    """
    if not _has_both_shape_headers(window, anchor):
        return None
    walked = _walk(window, anchor)
    name_at = _name_before(window.data, anchor, earliest)
    runs = []
    for producer in PRODUCERS.values():
        start = name_at if producer.order[0] == OpName.TYPE else anchor
        if start is not None and (end := _end_for(producer, window, walked, anchor)):
            runs.append((start, end))
    if not runs:
        return None
    start, end = max(runs, key=lambda run: (run[1], -run[0]))
    # Three records with no tensors are just seven small integers, which any table may hold.
    is_evident = end - start > 3 * HEADER_SIZE + ShapeType.UNIT
    if is_evident and end - start <= MAX_BLOB_SIZE:
        return start, end
    return None


def _has_both_shape_headers(window: Window, anchor: int) -> bool:
    """A cheap test that nearly every false anchor fails."""
    up_to_inputs = _UP_TO_INPUTS.match(window.data, anchor)
    if not up_to_inputs:
        return False
    _, length = HEADER_CODEC.unpack_from(window.data, up_to_inputs.end())
    outputs_at = up_to_inputs.end() + HEADER_SIZE + length
    if length % Tensor.size or length > MAX_BLOB_SIZE or not window.reach(outputs_at + _TYPE_SIZE):
        return False
    return window.data.startswith(_type(OutputShape.TYPE), outputs_at)


def _walk(window: Window, offset: int) -> dict[int, int]:
    """By type, the ends of the records that follow one another, while each is new, whole and plausible."""
    ends: dict[int, int] = {}
    lengths: dict[int, int] = {}
    while window.reach(offset + HEADER_SIZE):
        record_type, length = HEADER_CODEC.unpack_from(window.data, offset)
        declared = RECORD_TYPES.get(record_type, OpName)
        if declared is OpName or record_type in ends or length > MAX_BLOB_SIZE or not declared.can_have(length):
            break
        if issubclass(declared, IndexRecord):
            tensors = lengths.get(SHAPE_RECORDS[declared.SIDE].TYPE, 0) // Tensor.size
            if not 0 < length // declared.UNIT <= tensors:
                break
        offset += HEADER_SIZE + length
        if not window.reach(offset):
            break
        ends[record_type], lengths[record_type] = offset, length
    return ends


def _end_for(producer: Producer, window: Window, walked: dict[int, int], end: int) -> int | None:
    """Where the blob ends if this producer wrote it. None if a record is missing that the producer always writes."""
    unclaimed = list(walked)
    may_be_absent = (*producer.optional, *(declared.TYPE for declared in _ADDED_LATER))
    for record_type in producer.order:
        if record_type == OpName.TYPE:
            continue
        is_required = record_type not in may_be_absent
        if unclaimed and unclaimed[0] == record_type:
            end = walked[unclaimed.pop(0)]
        elif not unclaimed and (damaged_end := _end_of_damaged(window, end, record_type, is_required)):
            return damaged_end
        elif is_required:
            return None
    return end


def _end_of_damaged(window: Window, offset: int, expected: int, is_required: bool) -> int | None:
    """The end of a record of the expected type that is cut off or has a wrong length, if one stands here.

    Leaving it out would give a valid blob of another producer, with other dtypes.
    """
    if not window.reach(offset + HEADER_SIZE):
        rest = window.data[offset:]
        if is_required and rest and _type(expected).startswith(rest[:_TYPE_SIZE]):  # cut off in its header
            return len(window.data)
        return None
    declared = RECORD_TYPES[expected]
    record_type, length = HEADER_CODEC.unpack_from(window.data, offset)
    # After a whole blob, any small integer may equal the type of an optional record. So that needs more evidence.
    is_near = not declared.REPEATS and declared.UNIT // 2 <= length <= 2 * declared.UNIT
    if record_type != expected or not (is_required or is_near):
        return None
    end = offset + HEADER_SIZE + _believed_length(declared, length)
    window.reach(end)
    return min(end, len(window.data))


def _believed_length(declared: type[Record], length: int) -> int:
    if length <= _LONGEST_DAMAGED or (declared.can_have(length) and length <= MAX_BLOB_SIZE):
        return length
    return 0


def _name_before(data: bytes, offset: int, earliest: int) -> int | None:
    """A name holds no NUL and its header ends in one, so there is one place to look."""
    name_at = data.rfind(b"\0", max(0, offset - LONGEST_NAME - 1), offset) + 1
    start = name_at - HEADER_SIZE
    if start >= max(earliest, 0) and data[start:name_at] == HEADER_CODEC.pack(OpName.TYPE, offset - name_at):
        return start
    return None
