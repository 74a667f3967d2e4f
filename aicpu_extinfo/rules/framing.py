"""Rules on the bytes alone: do the lengths add up to the blob's size, and can each record have its length?"""

from collections.abc import Iterator
from operator import attrgetter

from ..blob import Blob, is_likely_header
from ..layout.fields import Span
from ..layout.record import HEADER_SIZE, RECORD_TYPES, WRAPPING_LENGTH, kind_of
from ..phrases import count, hex_preview
from ..records import MalformedRecord, OutputShape
from ..runtimes import DEVICE, GE_2020, HOSTS, RUNTIMES, Runtime
from .scope import ForeignFile, Scope
from .table import Hit, Logged, diagnosed_rule, rule

_is_faulty = attrgetter("is_faulty")

_IS_EMPTY = "the blob is empty"
_WRONG_LENGTH = "a {record} record has {length:byte} instead of {size}"
_WRONG_END = "the records end at offset {offset}, but the blob has {size:byte}"


@rule(
    Blob,
    """The blob has no bytes.

    The host rejects an empty blob. The device would run the kernel without shapes, and `validate` treats that as a
    rejection too. In a model, this rule applies only to a dynamic op in a dynamic graph. Other ops need no blob.

    Check the step that wrote the blob. `extinfo new` makes a valid blob.""",
    RUNTIMES,
    [
        Logged("Node[{op}] parse ext info failed as ext info is empty.", _IS_EMPTY),
        Logged("Node:{op} ext_info is empty", _IS_EMPTY),
        Logged("Assert (!ext_info.empty()) failed", _IS_EMPTY),
        Logged("Assert (!extInfo.empty()) failed", _IS_EMPTY),
        Logged("extInfoLen is invalid, valid range is", "the blob is shorter than one record header"),
    ],
    only_if=_is_faulty,
    is_framing=True,
)
def empty_blob(blob: Blob, scope: Scope) -> Iterator[Hit]:
    if not len(blob):
        yield Hit(Span(0, 0), "expected at least one record, found an empty blob")


@rule(
    Blob,
    """A record's payload runs past the end of the blob.

    The blob is cut off, or a length is wrong. The host rejects the blob, but only after it has read past the end. For a
    workspace_info record, the host also writes past the end. The device does not notice the fault, and can loop forever
    on a length near 2^32. So this is an error under every runtime.

    Get the whole blob, or fix the length.""",
    RUNTIMES,
    [
        Logged(
            "Node[{op}] ext_info format error, parse not reach end, offset={offset}, ext_info_len={size}.", _WRONG_END
        ),
        Logged("Node:{op} ext_info format error, parse not reach end, offset={offset}, ext_info_len{size}", _WRONG_END),
        Logged("Assert (offset == ext_info_len_) failed", "the records do not end where the blob ends"),
        Logged("Assert (offset == extInfoLen_) failed", "the records do not end where the blob ends"),
    ],
    only_if=_is_faulty,
    is_framing=True,
)
def payload_overrun(blob: Blob, scope: Scope) -> Iterator[Hit]:
    if blob.overrun:
        record_type, length = blob.overrun
        found = blob.tail.size - HEADER_SIZE
        message = f"{kind_of(record_type)} declares {count(length, 'byte')} of payload, found {found:,}"
        yield Hit(blob.tail, message + _overrun_cause(blob.bytes_at(blob.tail), record_type, length))


def _overrun_cause(tail: bytes, record_type: int, length: int) -> str:
    if not tail.strip():
        return ": these bytes are white space, as a text tool adds"
    if length >= WRAPPING_LENGTH:
        return ": this length wraps the device's 32-bit offset"
    if is_likely_header(record_type, length):
        return f": the blob is cut off, {count(HEADER_SIZE + length - len(tail), 'byte')} short"
    return ": this is probably not a record header"


misaligned = diagnosed_rule(
    "misaligned",
    """A record does not start where the length before it says.

    The format has no alignment: each record starts at the byte after the payload before it. After one wrong offset, the
    runtime reads bytes that are not records. So `validate` gives one finding, at the first wrong offset, and reports
    nothing that was read after it. If one mistake of the writer explains the whole blob, the finding names that
    mistake. The finding is an error under each runtime that rejects the blob.

    Correct the writer as the finding says. `extinfo patch --repair` writes the blob that was meant.""",
)


@rule(
    Blob,
    """One to seven bytes follow the last record.

    Records are packed and must end exactly where the blob ends. The device ignores extra bytes that are too few for a
    record header. The host rejects them, and logs an offset that is less than the blob's length.

    Remove the extra bytes, or run `extinfo patch --repair`. A newline usually comes from `echo` or an editor. Zeros
    usually come from a size that was rounded up.""",
    HOSTS,
    payload_overrun.logged[:1],
    only_if=_is_faulty,
    is_framing=True,
)
def stray_bytes(blob: Blob, scope: Scope) -> Iterator[Hit]:
    tail = blob.bytes_at(blob.tail)
    if not tail or blob.overrun or blob.is_padded:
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

    A blob has no terminator. A parser reads eight zero bytes as a shape_type record of length 0, and every parser
    rejects such a record.

    Remove the zeros, or run `extinfo patch --repair`. Pass the length of the blob, not the size of the buffer that
    holds the blob.""",
    RUNTIMES,
    [
        Logged(
            "Node[{op}] parse ext shape type failed as infoLen must be 4 but 0.",
            "a shape_type record has no payload, which is how zero padding reads",
        )
    ],
    only_if=_is_faulty,
    is_framing=True,
)
def zero_padding(blob: Blob, scope: Scope) -> Iterator[Hit]:
    if blob.is_padded:
        padding = blob.tail
        found = f"{count(padding.size, 'byte')} of zero padding"
        records = count(padding.size // HEADER_SIZE, "empty shape_type record")
        yield Hit(padding, f"expected a record or the end of the blob, found {found}, which reads as {records}")


@rule(
    MalformedRecord,
    """A record has the wrong length for its type.

    Each runtime checks only the record types that it reads. `ge` skips the index lists. `device` skips update_addr, and
    in static mode also the shape records. `ge-2020` reads only shape_type, the shape records and session_info.

    Declare the structs as packed. A session has 17 bytes, not 24. A tensor entry has 68 bytes, not 72.""",
    RUNTIMES,
    [
        Logged("Node[{op}] parse {record} failed as infoLen must be {size} but {length}.", _WRONG_LENGTH),
        Logged("Node:{op} parse {record} failed as infoLen must be {size} but got:{length}", _WRONG_LENGTH),
        Logged("Parse {record} failed, as info length must be [{size}], but got [{length}].", _WRONG_LENGTH),
        Logged("Parse {record} failed, as info length must be [{size}], but {length}.", _WRONG_LENGTH),
        Logged(
            "Parse extend info length[{length}] failed, must be integer multiple of the [{size}].",
            "a shape record has {length:byte}, which is not a multiple of {size}",
        ),
        Logged(
            "Parse unknown shape index extend info length[{length}] failed, must be integer multiple of the [{size}].",
            "an index list has {length:byte}, which is not a multiple of {size}",
        ),
        Logged("Assert (aicpu_ext_info.infoLen == sizeof({word})) failed", "a fixed-size record has the wrong length"),
    ],
    is_framing=True,
)
def record_length(record: MalformedRecord, scope: Scope) -> Iterator[Hit]:
    declared = RECORD_TYPES[record.type]
    expected = f"a multiple of {declared.UNIT}" if declared.REPEATS else str(declared.UNIT)
    spared_by: list[Runtime] = [runtime for runtime in RUNTIMES if runtime not in declared.CHECKED_BY]
    if record.offset in scope.skipped:
        spared_by.append(DEVICE)
    if declared is OutputShape and scope.is_computed("output"):
        spared_by.append(GE_2020)
    yield Hit(record, f"{record.kind} must have {expected} bytes, found {record.length:,}", spared_by)


@rule(
    ForeignFile,
    """`validate` found a file in a folder, and the file does not begin like a blob.

    Ascend projects also keep raw tensors as `*.bin`. For such a file, `validate` reports only this finding.

    Choose the files with `--glob` or `--exclude`. With `--ignore not-a-blob`, `validate` skips such files.""",
    RUNTIMES,
)
def not_a_blob(file: ForeignFile, scope: Scope) -> Iterator[Hit]:
    yield Hit(Span(0, min(len(file.head), HEADER_SIZE)), "this does not begin like a blob, and may be a raw tensor")
