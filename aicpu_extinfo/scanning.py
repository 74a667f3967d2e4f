"""Finding whole blobs in any file: a core dump, a launch-argument buffer, a library."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple

from .blob import MAX_BLOB_SIZE, Blob
from .errors import UnreadableError
from .layout import HEADER_CODEC, HEADER_SIZE, RECORD_TYPES
from .producers import PRODUCERS, producer_of
from .records import (
    LONGEST_NAME,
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
from .window import CHUNK_SIZE, ENDLESS, Mapper, Reader, Stretch, Window, stretches

_LOOK_BACK = HEADER_SIZE + LONGEST_NAME + HEADER_SIZE
_LOOK_AHEAD = 64  # longer than the anchor


def _header(declared: type[ShapeType | Bitmap | TopicType]) -> bytes:
    return HEADER_CODEC.pack(declared.TYPE, declared.UNIT)


def _anchor() -> re.Pattern[bytes]:
    """Every producer writes shape_type, then perhaps bitmap and topic_type, then input_shape.

    The pattern starts in the middle of the first header, since a run of zeros would match its start everywhere.
    """
    header = _header(ShapeType)
    value = b"[%b]\0\0\0" % re.escape(bytes([0, *SHAPE_TYPES.names]))
    optional = b"".join(b"(?:%b.{%d})?" % (re.escape(_header(record)), record.UNIT) for record in (Bitmap, TopicType))
    inputs = re.escape(HEADER_CODEC.pack(InputShape.TYPE, 0)[:4]) + b"...\0"
    return re.compile(b"%b(?<=%b)%b%b%b" % (re.escape(header[4:]), re.escape(header), value, optional, inputs), re.S)


def _order(order: tuple[int, ...], optional: tuple[int, ...]) -> re.Pattern[bytes]:
    # Older GE releases wrote the same order without the records that came later.
    optional += (Bitmap.TYPE, TopicType.TYPE)
    return re.compile(b"".join(re.escape(bytes([each])) + b"?" * (each in optional) for each in order))


_ANCHOR, _ANCHOR_BYTE = _anchor(), ShapeType.UNIT
_ORDERS = [_order(producer.order, producer.optional) for producer in PRODUCERS.values()]


class Found(NamedTuple):
    offset: int
    blob: Blob
    member: str | None = None  # of an om2 archive; `offset` then counts from that member's start


def scan(read: Reader) -> Iterator[Found]:
    """The blobs in a stream, at any alignment. `read` is a binary file's `read` method."""
    window = Window(read)
    runs = (Found(window.offset + start, Blob(window.data[start:end])) for start, end in _runs(window))
    return _with_slices_joined(runs)


def scan_file(path: str | os.PathLike[str], mapper: Mapper = map) -> Iterator[Found]:
    """The same for a regular file, in stretches that `mapper` may hand to other processes."""

    def runs(file: IO[bytes]) -> Iterator[Found]:
        for start, end in chain.from_iterable(mapper(_runs_in, stretches(path))):
            if start >= file.tell():  # not inside a blob that began in the stretch before
                yield Found(file.seek(start), Blob(file.read(end - start)))

    with open(path, "rb") as file:
        yield from _with_slices_joined(runs(file))


def scan_archive(file: IO[bytes]) -> Iterator[Found]:
    """The blobs in each member of a ZIP archive, such as an om2 model. Untried on a real om2 file."""
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                with archive.open(member) as opened:
                    yield from (found._replace(member=member.filename) for found in scan(opened.read))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise UnreadableError(f"this ZIP archive cannot be read: {error}") from None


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
    """Whether `found` is the next FFTS+ slice of the same op."""
    (offset, first, _), size = slices[0], len(slices[0].blob) * len(slices)
    if found.offset != offset + size or size + len(found.blob) > MAX_BLOB_SIZE:
        return False
    outlines = [
        ([record[:3] for record in blob.records], blob.op_name, blob.shape_type) for blob in (first, found.blob)
    ]
    producer = producer_of(first)
    return outlines[0] == outlines[1] and producer is not None and producer.is_compiler


def _joined(slices: list[Found]) -> Found:
    if len(slices) == 1:
        return slices[0]
    return Found(slices[0].offset, Blob(b"".join(found.blob.to_bytes() for found in slices)))


def _runs_in(stretch: Stretch) -> list[tuple[int, int]]:
    with stretch.window(_LOOK_BACK) as window:
        return [(window.offset + start, window.offset + end) for start, end in _runs(window, *stretch[1:])]


def _runs(window: Window, start: int = 0, end: int = ENDLESS) -> Iterator[tuple[int, int]]:
    """The bounds, in the window as it then stands, of each run of records whose anchor lies from `start` to `end`."""
    position, claimed = start - window.offset, 0
    while window.offset + position < end and window.reach(position + 1):
        window.reach(position + CHUNK_SIZE // 2)
        data, size = window.data, len(window.data)
        limit = min(end - window.offset, size if window.is_final else size - _LOOK_AHEAD)
        nearest = data.find(_ANCHOR_BYTE, position, limit)  # far quicker than `re` over a run of zeros
        position = limit if nearest < 0 else nearest
        while position < limit and (match := _ANCHOR.search(data, position, size)) and match.start() < limit:
            position = match.start() + 1
            if bounds := _bounds(window, match.start() - HEADER_SIZE // 2, match.end() - HEADER_SIZE, claimed):
                position = claimed = bounds[1]
                yield bounds
        position = max(position, limit)
        dropped = max(0, position - _LOOK_BACK)
        window.drop(dropped)
        position, claimed = position - dropped, claimed - dropped


def _bounds(window: Window, shape_type_at: int, inputs_at: int, earliest: int) -> tuple[int, int] | None:
    _, length = HEADER_CODEC.unpack_from(window.data, inputs_at)
    outputs_at = inputs_at + HEADER_SIZE + length
    if length % Tensor.size or length > MAX_BLOB_SIZE or shape_type_at < earliest:
        return None
    if not window.reach(outputs_at + HEADER_SIZE) or window.data[outputs_at] != OutputShape.TYPE:
        return None
    types, ends = _walk(window, shape_type_at)
    name_at = _name_before(window.data, shape_type_at, earliest)
    candidates = [(shape_type_at, types)] + ([(name_at, bytes([OpName.TYPE]) + types)] if name_at is not None else [])
    fitting = [
        (ends[match.end() - 1 - (start < shape_type_at)], -start)
        for start, listed in candidates
        for order in _ORDERS
        if (match := order.match(listed))
    ]
    if not fitting:
        return None
    end, start = max(fitting)[0], -max(fitting)[1]
    # Three records with no tensors are just seven small integers, which any table may hold.
    is_evident = end - start > 3 * HEADER_SIZE + ShapeType.UNIT
    return (start, end) if is_evident and end - start <= MAX_BLOB_SIZE else None


def _walk(window: Window, offset: int) -> tuple[bytes, list[int]]:
    """The types and ends of the records that follow one another, while each is new, whole and plausible."""
    lengths: dict[int, int] = {}
    ends = []
    while window.reach(offset + HEADER_SIZE):
        record_type, length = HEADER_CODEC.unpack_from(window.data, offset)
        declared = RECORD_TYPES.get(record_type, OpName)
        if declared is OpName or record_type in lengths or length > MAX_BLOB_SIZE or not declared.can_have(length):
            break
        if issubclass(declared, IndexRecord):
            shapes = InputShape if declared.SIDE == "input" else OutputShape
            if not 0 < length // declared.UNIT <= lengths.get(shapes.TYPE, 0) // Tensor.size:
                break
        offset += HEADER_SIZE + length
        if not window.reach(offset):
            break
        lengths[record_type] = length
        ends.append(offset)
    return bytes(lengths), ends


def _name_before(data: bytearray, offset: int, earliest: int) -> int | None:
    """A name holds no NUL and its header ends in one, so there is one place to look."""
    name_at = data.rfind(b"\0", max(0, offset - LONGEST_NAME - 1), offset) + 1
    start = name_at - HEADER_SIZE
    is_name = start >= max(earliest, 0) and data[start:name_at] == HEADER_CODEC.pack(OpName.TYPE, offset - name_at)
    return start if is_name else None
