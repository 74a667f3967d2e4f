"""Rules on the bytes alone: do the records tile the blob, and can each have its length?"""

from collections.abc import Iterator

from ..blob import Blob
from ..layout import HEADER_CODEC, HEADER_SIZE, RECORD_TYPES, WRAPPING_LENGTH, Span, kind_of
from ..records import (
    LONGEST_NAME,
    AsyncWait,
    InputShape,
    MalformedRecord,
    OpName,
    OutputShape,
    SessionInfo,
    UnknownRecord,
)
from ..runtimes import DEVICE, GE_2020, HOSTS, RUNTIMES
from ..words import count, hex_preview
from .scope import Scope
from .table import Hit, Logged, rule

# What a C compiler makes of each struct when it is not packed.
_UNPACKED_SIZES = {SessionInfo.TYPE: 24, AsyncWait.TYPE: 24, InputShape.TYPE: 72, OutputShape.TYPE: 72}

_IS_EMPTY = "the blob is empty"
_WRONG_LENGTH = "a {record} record has {length:byte} instead of {size}"
_NOT_TILED = "the records end at offset {offset}, but the blob has {size:byte}"


@rule(
    Blob,
    """The blob has no bytes.

    The host refuses it. The device would run without shapes, which is counted as a rejection too. In a model this is
    reported for dynamic ops alone, since the static loader allows it.

    Check the step that wrote the blob. `extinfo new` makes a sound one.""",
    RUNTIMES,
    [
        Logged("Node[{op}] parse ext info failed as ext info is empty.", _IS_EMPTY),
        Logged("Node:{op} ext_info is empty", _IS_EMPTY),
        Logged("extInfoLen is invalid, valid range is", "the blob is shorter than one record header"),
    ],
    is_framing=True,
)
def empty_blob(blob: Blob, scope: Scope) -> Iterator[Hit]:
    if not len(blob):
        yield Hit(Span(0, 0), "expected at least one record, found an empty blob")


@rule(
    Blob,
    """A record's payload runs past the end of the blob.

    The blob is cut off, or a length is wrong. The host rejects it after reading out of bounds. The device does not
    notice, and can loop for ever on a length near 2^32, so this is an error under every runtime.

    Get the whole blob, or mend the length. Integers are little-endian, and a length leaves out the 8-byte header.""",
    RUNTIMES,
    [
        Logged(
            "Node[{op}] ext_info format error, parse not reach end, offset={offset}, ext_info_len={size}.", _NOT_TILED
        ),
        Logged("Node:{op} ext_info format error, parse not reach end, offset={offset}, ext_info_len{size}", _NOT_TILED),
        Logged("Assert offset == ext_info_len_ failed", "the records do not end where the blob ends"),
        Logged("Assert offset == extInfoLen_ failed", "the records do not end where the blob ends"),
    ],
    is_framing=True,
)
def payload_overrun(blob: Blob, scope: Scope) -> Iterator[Hit]:
    if blob.overrun:
        record_type, length = blob.overrun
        found = blob.tail.size - HEADER_SIZE
        message = f"{kind_of(record_type)} declares {count(length, 'byte')} of payload, found {found:,}"
        yield Hit(blob.tail, message + _overrun_cause(blob.bytes_at(blob.tail), record_type, length))


def _overrun_cause(tail: bytes, record_type: int, length: int) -> str:
    if _is_big_endian(tail):
        return ": the header makes sense as big-endian, but blobs are little-endian"
    if not tail.strip():
        return ": these bytes are white space, as a text tool adds"
    if length >= WRAPPING_LENGTH:
        return ": this length wraps the device's 32-bit offset"
    if _is_likely_header(record_type, length):
        return f": the blob is cut off, {count(HEADER_SIZE + length - len(tail), 'byte')} short"
    return ": this is probably not a record header"


def _is_big_endian(data: bytes) -> bool:
    length, record_type = HEADER_CODEC.unpack(data[:HEADER_SIZE][::-1])
    return _is_likely_header(record_type, length) and HEADER_SIZE + length <= len(data)


def _is_likely_header(record_type: int, length: int) -> bool:
    if record_type == OpName.TYPE:
        return 0 < length <= LONGEST_NAME
    return length > 0 and record_type in RECORD_TYPES and RECORD_TYPES[record_type].can_have(length)


@rule(
    Blob,
    """One to seven bytes follow the last record.

    Records are packed and must end exactly where the blob ends. The device ignores a remainder that is too short for
    a header; the host does not. Its logged offset is then below the blob's length.

    Cut the extra bytes off. A newline comes from `echo` or an editor, and zeros from rounding the size up.""",
    HOSTS,
    payload_overrun.logged[:1],
    is_framing=True,
)
def stray_bytes(blob: Blob, scope: Scope) -> Iterator[Hit]:
    tail = blob.bytes_at(blob.tail)
    if not tail or blob.overrun or blob.zero_padding.size:
        return
    if not tail.strip(b"\r\n"):
        cause = "a trailing newline"
    elif not any(tail):
        cause = "zero padding"
    else:
        cause = "stray bytes, or a record cut off in its header"
    yield Hit(
        blob.tail, f"expected the end of the blob, found {count(len(tail), 'byte')} ({hex_preview(tail)}): {cause}"
    )


@rule(
    Blob,
    """The blob ends in eight or more zero bytes.

    A blob has no terminator. Each eight zeros read as a shape_type record of length 0, which every parser rejects.

    Cut the zeros off, and pass the blob's own length instead of its buffer's.""",
    RUNTIMES,
    [
        Logged(
            "Node[{op}] parse ext shape type failed as infoLen must be 4 but 0.",
            "a shape_type record has no payload, which is how zero padding reads",
        )
    ],
    is_framing=True,
)
def zero_padding(blob: Blob, scope: Scope) -> Iterator[Hit]:
    padding = blob.zero_padding
    if padding.size:
        found = f"{count(padding.size, 'byte')} of zero padding"
        records = count(padding.size // HEADER_SIZE, "empty shape_type record")
        yield Hit(padding, f"expected a record or the end of the blob, found {found}, which reads as {records}")


@rule(
    MalformedRecord,
    """A record has a length that its type cannot have.

    Each runtime checks only the types that it reads: `ge` skips the index lists, `device` skips update_addr and, in
    static mode, the shapes, and `ge-2020` knows just shape_type, the shapes and session_info.

    Pack the structs: a session is 17 bytes, not 24, and a tensor entry 68, not 72.""",
    RUNTIMES,
    [
        Logged("Node[{op}] parse {record} failed as infoLen must be {size} but {length}.", _WRONG_LENGTH),
        Logged("Node:{op} parse {record} failed as infoLen must be {size} but got:{length}", _WRONG_LENGTH),
        Logged("Parse {record} failed, as info length must be [{size}], but got [{length}].", _WRONG_LENGTH),
        Logged("Parse {record} failed, as info length must be [{size}], but {length}.", _WRONG_LENGTH),
        Logged(
            "Parse extend info length[{length}] failed, must be integer multiple of the [{size}].",
            "a shape record has {length:byte}, which is no multiple of {size}",
        ),
        Logged(
            "Parse unknown shape index extend info length[{length}] failed, must be integer multiple of the [{size}].",
            "an index list has {length:byte}, which is no multiple of {size}",
        ),
        Logged("Assert aicpu_ext_info.infoLen == sizeof(", "a fixed-size record has the wrong length"),
    ],
    is_framing=True,
)
def record_length(record: MalformedRecord, scope: Scope) -> Iterator[Hit]:
    declared = RECORD_TYPES[record.type]
    expected = f"a multiple of {declared.UNIT}" if declared.REPEATS else declared.UNIT
    message = f"{record.kind} must have {expected} bytes, found {record.length:,}"
    unpacked = _UNPACKED_SIZES.get(record.type)
    if unpacked and (record.length % unpacked == 0 if declared.REPEATS else record.length == unpacked):
        message += f": an unpacked struct has {unpacked} bytes"
    spared_by = [runtime for runtime in RUNTIMES if runtime not in declared.CHECKED_BY]
    if record.offset in scope.skipped:
        spared_by.append(DEVICE)
    if declared is OutputShape and scope.is_computed("output"):
        spared_by.append(GE_2020)
    yield Hit(record, message, spared_by)


def begins_like_a_blob(blob: Blob) -> bool:
    """Whether one of the first headers is one that a producer might write, in either byte order."""
    for record in blob.records[:3]:
        is_text = not isinstance(record, OpName) or (b"\0" not in record.name.rstrip(b"\0") and record.name[:1] > b" ")
        if is_text and _is_likely_header(record.type, record.length):
            return True
    if blob.records:
        return not blob.is_faulty and not any(isinstance(record, UnknownRecord) for record in blob.records)
    if blob.overrun:
        return _is_likely_header(*blob.overrun) or _is_big_endian(blob.to_bytes())
    return not len(blob)


@rule(
    Blob,
    """A file that a folder search found does not even begin like a blob.

    Ascend projects also keep raw tensors as `*.bin`. Such a file gets this one finding, in place of many.

    Narrow the search with `--glob` or `--exclude`.""",
    RUNTIMES,
)
def not_a_blob(blob: Blob, scope: Scope) -> Iterator[Hit]:
    if not begins_like_a_blob(blob):
        message = "this does not begin like a blob, and may be a raw tensor: choose files with --glob or --exclude"
        yield Hit(Span(0, min(len(blob), HEADER_SIZE)), message)
