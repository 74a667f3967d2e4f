"""Where a blob starts and ends among other bytes.

A blob has no magic and no size. So we look for its shape_type record, the *anchor*, and take the records that adjoin
it on both sides. Their order may be one that we have never seen:

    ... other bytes | op_name | shape_type | bitmap | input_shape | output_shape | session_info | other bytes ...
                    <- head --|-- anchor --|------------------------ walk --------------------->

A type occurs only once in a blob, so a type that comes a second time belongs to a neighbour.
"""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..blob import MAX_BLOB_SIZE, Blob
from ..files.chunks import Window
from ..layout.record import HEADER_CODEC, HEADER_SIZE, RECORD_TYPES, FixedRecord, Record
from ..records import (
    LONGEST_NAME,
    SHAPE_RECORDS,
    SHAPE_TYPES,
    Bitmap,
    IndexRecord,
    InputShape,
    OpName,
    OutputShape,
    ShapeRecord,
    ShapeType,
    TopicType,
)
from ..tensor import Tensor
from .producers import guess_producer, next_types

_WORD_SIZE = HEADER_SIZE // 2  # a header is two words: the type and the length
_FIXED_RECORDS = [declared for declared in RECORD_TYPES.values() if issubclass(declared, FixedRecord)]
_BOTH_SHAPES = frozenset({InputShape.TYPE, OutputShape.TYPE})
_FUTURE_TYPES = range(max(RECORD_TYPES) + 1, 32)  # Huawei numbers the types one after another
_LONGEST_DOUBTFUL = 256  # a longer length is believed only if the record's type can have it
_SHORT_PAYLOAD = 2 * _WORD_SIZE  # a table of small integers often holds such a record by chance
_SAMPLE_STEP = 1021  # a prime, so that it does not always hit the same byte of a table's entries

LONGEST_HEAD = HEADER_SIZE + LONGEST_NAME + sum(HEADER_SIZE + declared.UNIT for declared in _FIXED_RECORDS)
LOOK_AHEAD = 64  # more than the search looks at from the start of an anchor


def _header(declared: type[FixedRecord]) -> bytes:
    return HEADER_CODEC.pack(declared.TYPE, declared.UNIT)


def _word(value: int) -> bytes:
    return value.to_bytes(_WORD_SIZE, "little")


def _any_of(choices: Iterable[bytes]) -> bytes:
    return b"(?:%b)" % b"|".join(map(re.escape, choices))


def _anchor_pattern() -> re.Pattern[bytes]:
    """A shape_type record, and the header after it.

    Memory is full of small integers, and Python must look at each match. So the pattern is as strict as it can be.
    """
    next_headers = [
        _any_of(_header(declared) for declared in _FIXED_RECORDS if declared is not ShapeType),
        _any_of(map(_word, _BOTH_SHAPES)) + b"...\0",
        re.escape(_word(OpName.TYPE)) + b"..\0\0[!-~]",
        _any_of(map(_word, _FUTURE_TYPES)) + b"[^\0]\0\0\0",
    ]
    # The pattern starts at the record's length. Its type is four zeros, at which the search would stop all the time.
    header = re.escape(_word(ShapeType.UNIT)) + b"(?<=%b)" % re.escape(_header(ShapeType))
    value = _any_of(map(_word, (0, *SHAPE_TYPES.names)))
    return re.compile(header + b"(?=%b(?:%b))" % (value, b"|".join(next_headers)), re.DOTALL)


_ANCHOR = _anchor_pattern()
_FIXED_SIZES = {_header(declared): HEADER_SIZE + declared.UNIT for declared in _FIXED_RECORDS}


def anchors_in(data: bytes) -> list[int]:
    """The offsets at which a blob's shape_type record may stand."""
    if not _may_hold_an_anchor(data):
        return []
    return [match.start() - _WORD_SIZE for match in _ANCHOR.finditer(data)]


def _may_hold_an_anchor(data: bytes) -> bool:
    """The pattern looks at every byte. Most of a dump is empty pages and weights, which can be ruled out faster."""
    if ShapeType.UNIT not in data:
        return False
    # `rfind` jumps over bytes that are not in the header. That halves the time, but only where zeros are rare.
    sample = data[::_SAMPLE_STEP]
    has_few_zeros = sample.count(0) < len(sample) // 16
    return not has_few_zeros or data.rfind(_header(ShapeType)) >= 0


class Extent(NamedTuple):
    """A run of records. Its first ones may turn out to be the end of the blob before it, so it has several starts."""

    starts: list[int]  # of each record of the head, and lastly of the anchor
    end: int


class _Step(NamedTuple):
    """One record of the walk. It is doubtful unless `is_certain`: the bytes may only look like a record."""

    type: int
    length: int
    end: int
    is_certain: bool


def extent_around(window: Window, anchor: int) -> Extent | None:
    """None if there is no blob here. Offsets count from the start of `window.data`."""
    if not _has_both_shape_headers(window, anchor):
        return None
    has_name = any(record_type == OpName.TYPE for record_type, _ in _records_before(window.data, anchor))
    steps = _with_damaged_end(window, _own_steps(window, _walk(window, anchor, has_name)), has_name)
    if not _is_evidently_a_blob(steps, has_name):
        return None
    starts, end = _starts(window.data, anchor, {step.type for step in steps}), steps[-1].end
    if end - starts[0] > MAX_BLOB_SIZE:
        return None
    return Extent(starts, end)


def is_next_slice(first: Blob, following: Blob) -> bool:
    """For an FFTS+ task, GE writes one whole blob for each thread, back to back. Together they are the task's blob."""
    producer = guess_producer(first)
    is_from_ge = producer is not None and producer.is_compiler
    return is_from_ge and not following.is_faulty and _outline(first) == _outline(following)


def _outline(blob: Blob) -> object:
    return [(record.type, record.length) for record in blob.records], blob.op_name


def blob_at_start(data: bytes) -> Blob | None:
    """The blob that `data` begins with, and all its slices."""
    window, slices, end = Window(io.BytesIO(data).read), list[Blob](), 0
    for anchor in anchors_in(data):
        extent = extent_around(window, anchor)
        if extent is None or end not in extent.starts:
            break
        blob = Blob(data[end : extent.end])
        if slices and not is_next_slice(slices[0], blob):
            break
        slices.append(blob)
        end = extent.end
    return Blob(data[:end]) if slices else None


def _headers(window: Window, offset: int) -> Iterator[tuple[int, int, int]]:
    """The type, length and end of each record from `offset` on, while its header is one that a blob may have."""
    seen = set()
    while window.reach(offset + HEADER_SIZE):
        record_type, length = HEADER_CODEC.unpack_from(window.data, offset)
        if record_type in seen or not _is_believable(record_type, length):
            return
        seen.add(record_type)
        offset += HEADER_SIZE + length
        yield record_type, length, offset


def _is_believable(record_type: int, length: int) -> bool:
    if record_type not in RECORD_TYPES:
        return record_type in _FUTURE_TYPES and length <= _LONGEST_DOUBTFUL
    longest = LONGEST_NAME if record_type == OpName.TYPE else MAX_BLOB_SIZE
    return length <= _LONGEST_DOUBTFUL or (length <= longest and RECORD_TYPES[record_type].can_have(length))


def _has_both_shape_headers(window: Window, anchor: int) -> bool:
    """A cheap test that nearly every false anchor fails. The second record may be damaged, so only its type counts."""
    missing = set(_BOTH_SHAPES)
    for record_type, _, end in _headers(window, anchor):
        missing.discard(record_type)
        if len(missing) == 1 and _has_at(window, end, _word(*missing)):
            return True
    return False


def _has_at(window: Window, offset: int, expected: bytes) -> bool:
    return window.reach(offset + len(expected)) and window.data.startswith(expected, offset)


def _walk(window: Window, anchor: int, has_name: bool) -> list[_Step]:
    """The whole records from the anchor on."""
    steps: list[_Step] = []
    for record_type, length, end in _headers(window, anchor):
        if (has_name and record_type == OpName.TYPE) or not window.reach(end):
            break
        start = end - length - HEADER_SIZE
        is_certain = record_type in RECORD_TYPES and _is_certain(window.data, start, steps, has_name)
        steps.append(_Step(record_type, length, end, is_certain))
    return steps


def _is_certain(data: bytes, offset: int, before: Sequence[_Step], has_name: bool) -> bool:
    """Whether the record at `offset` is surely one. Its type is a known one."""
    record_type, length = HEADER_CODEC.unpack_from(data, offset)
    declared = RECORD_TYPES[record_type]
    if not declared.can_have(length):
        return False
    if issubclass(declared, ShapeRecord | ShapeType):
        return True
    if issubclass(declared, IndexRecord):
        shapes = sum(step.length for step in before if step.type == SHAPE_RECORDS[declared.SIDE].TYPE)
        indices: int = length // declared.UNIT
        return 0 < indices <= shapes // Tensor.size
    # Where a producer writes this type, the header is evidence enough, and a wrong value is for `validate` to report.
    return record_type in _expected_after(before, has_name) or _is_more_than_chance(data, offset)


def _expected_after(steps: Sequence[_Step], has_name: bool) -> Mapping[int, bool]:
    name = [OpName.TYPE] if has_name else []
    return next_types((*name, *(step.type for step in steps)))


def _is_more_than_chance(data: bytes, offset: int) -> bool:
    """For a well-formed record at a place where no producer is known to write it.

    The integers 3, 4, 5 are a well-formed update_addr record. So a short record must also have a value that is in use.
    """
    _, length = HEADER_CODEC.unpack_from(data, offset)
    (record,) = Blob(data[offset : offset + HEADER_SIZE + length]).records
    if isinstance(record, OpName):
        name: str = record.name.decode(errors="surrogateescape")
        return bool(name) and name.isprintable()
    if length > _SHORT_PAYLOAD:
        return True
    if isinstance(record, TopicType) and record.placement_in_2021:
        return True
    if isinstance(record, Bitmap | TopicType):
        return not record.other_bits
    if isinstance(record, FixedRecord):
        return not record.has_undefined_enum
    return False


def _own_steps(window: Window, steps: list[_Step]) -> list[_Step]:
    """Without those at the end that are doubtful, or that begin the next blob.

    A doubtful record before a certain one is kept. Ending there could give a valid blob of another producer.
    """
    types = [step.type for step in steps]
    if OpName.TYPE in types and _has_at(window, steps[-1].end, _header(ShapeType)):
        name_at = types.index(OpName.TYPE)
        if _BOTH_SHAPES.issubset(types[:name_at]):
            steps = steps[:name_at]
    last_certain = max(number for number, step in enumerate(steps) if step.is_certain)
    return steps[: last_certain + 1]


def _with_damaged_end(window: Window, steps: list[_Step], has_name: bool) -> list[_Step]:
    """Add a last record that is cut off, or that has a wrong length at a place where a producer writes its type.

    Leaving it out could give a valid blob of another producer, with other dtypes.
    """
    offset, taken = steps[-1].end, {step.type for step in steps}
    cut_off = _type_of_cut_off(window, offset)
    if cut_off is not None and cut_off not in taken:
        return [*steps, _Step(cut_off, 0, len(window.data), is_certain=False)]
    for record_type, is_required in _expected_after(steps, has_name).items():
        if record_type not in taken and (end := _end_of_damaged(window, offset, record_type, is_required)):
            return [*steps, _Step(record_type, 0, end, is_certain=False)]
    return steps


def _type_of_cut_off(window: Window, offset: int) -> int | None:
    """If the data ends inside a record of fixed size, after a header that is right."""
    if not window.reach(offset + HEADER_SIZE):
        return None
    record_type: int = HEADER_CODEC.unpack_from(window.data, offset)[0]
    size = _FIXED_SIZES.get(window.data[offset : offset + HEADER_SIZE])
    if size is None or window.reach(offset + size):
        return None
    return record_type


def _end_of_damaged(window: Window, offset: int, expected: int, is_required: bool) -> int | None:
    if not window.reach(offset + HEADER_SIZE):
        rest = window.data[offset:]
        is_cut_in_header = bool(rest) and _word(expected).startswith(rest[:_WORD_SIZE])
        return len(window.data) if is_required and is_cut_in_header else None
    record_type, length = HEADER_CODEC.unpack_from(window.data, offset)
    if record_type != expected:
        return None
    # After a whole blob, any small integer may equal the type of an optional record. So that needs more evidence.
    if not is_required and not _is_near_its_size(RECORD_TYPES[expected], length):
        return None
    end = offset + HEADER_SIZE
    if _is_believable(record_type, length):
        end += length
    window.reach(end)
    return min(end, len(window.data))


def _is_near_its_size(declared: type[Record], length: int) -> bool:
    return not declared.REPEATS and declared.UNIT // 2 <= length <= 2 * declared.UNIT


def _is_evidently_a_blob(steps: Sequence[_Step], has_name: bool) -> bool:
    """Without a tensor, a session or a name, the records are just a few small integers, which any table may hold."""
    types = {step.type for step in steps}
    if not types >= _BOTH_SHAPES:
        return False
    has_long_record = any(step.is_certain and step.length > _SHORT_PAYLOAD for step in steps)
    return has_long_record or (has_name and Bitmap.TYPE in types)


def _starts(data: bytes, anchor: int, walked: set[int]) -> list[int]:
    starts, taken = [anchor], set(walked)
    for record_type, start in _records_before(data, anchor):
        if record_type in taken:  # it belongs to the blob before this one
            break
        taken.add(record_type)
        starts.insert(0, start)
    return starts


def _records_before(data: bytes, offset: int) -> Iterator[tuple[int, int]]:
    """The type and start of each record, going backwards. Only a name or a record of fixed size can be read so."""
    seen = {ShapeType.TYPE}
    while (start := _start_of_record_before(data, offset)) is not None:
        record_type, _ = HEADER_CODEC.unpack_from(data, start)
        if record_type in seen:
            return
        seen.add(record_type)
        yield record_type, start
        offset = start


def _start_of_record_before(data: bytes, end: int) -> int | None:
    if (start := _start_of_name(data, end)) is not None:
        return start
    for header, size in _FIXED_SIZES.items():
        start = end - size
        if start >= 0 and data.startswith(header, start) and _is_more_than_chance(data, start):
            return start
    return None


def _start_of_name(data: bytes, end: int) -> int | None:
    """A name's header ends in a NUL. The name holds none, unless its writer has copied the one that ends a C string."""
    for text_end in (end, end - 1):
        name_at = data.rfind(b"\0", max(0, end - LONGEST_NAME - 1), max(0, text_end)) + 1
        start = name_at - HEADER_SIZE
        if start >= 0 and data[start:name_at] == HEADER_CODEC.pack(OpName.TYPE, end - name_at):
            return start
    return None
