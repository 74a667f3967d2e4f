"""How far the runtime's own walk over a faulty blob can be trusted."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from ..blob import Blob, is_likely_header
from ..layout.record import HEADER_SIZE, RECORD_TYPES, Record, frame
from ..records import IndexRecord, OpName, RawRecord, ShapeRecord, ShapeType
from ..tensor import DIM, DIM_SIZE, DTYPE_SIZE, END, ENTRY_CODEC, SPACES, Tensor
from .sense import makes_sense, record_makes_sense

_END_MARKER = DIM.build(END)
_BELIEVABLE_DIMS = range(-3, 2**32 + 1)


def may_be_cut_off(blob: Blob) -> bool:
    """Whether the blob is the start of one that makes sense, and ends inside a payload."""
    if not blob.overrun or not is_likely_header(*blob.overrun):
        return False
    declared = RECORD_TYPES[blob.overrun[0]]
    return all(map(record_makes_sense, blob.records)) and _begins_a_payload(declared, blob.payload_at(blob.tail))


def _begins_a_payload(declared: type[Record], data: bytes) -> bool:
    if not declared.REPEATS:
        return True
    if issubclass(declared, ShapeRecord):
        return all(_begins_a_tensor(data[at : at + Tensor.size]) for at in range(0, len(data), Tensor.size))
    whole_elements = data[: len(data) - len(data) % declared.UNIT]
    return not whole_elements or record_makes_sense(Blob(frame(declared.TYPE, whole_elements)).records[0])


def _begins_a_tensor(data: bytes) -> bool:
    """Whether the dims are likely, as far as they are there. Headers and ids that are read as dims are far larger."""
    whole_dims = max(len(data) - DTYPE_SIZE, 0) // DIM_SIZE
    _, *slots = ENTRY_CODEC.unpack(data.ljust(Tensor.size, b"\0"))
    dims = takewhile(lambda slot: slot not in (END, SPACES), slots[:whole_dims])
    return all(dim in _BELIEVABLE_DIMS for dim in dims)


def first_wrong_offset(blob: Blob) -> int | None:
    """Where the walk leaves the writer's records. None if nothing shows that it does.

    Most bytes of a blob are zeros and end markers. So a walk that has gone wrong soon reads one of those as a record,
    or meets a length that runs far past the end.
    """
    records = blob.records
    has_shape_type = blob.find(ShapeType) is not None
    for position, record in enumerate(records):
        # Eight zeros read as an empty shape_type. That can be what the writer wrote only if it wrote no other.
        is_zeros = (record.type, record.length) == (0, 0) and (has_shape_type or not _is_confirmed(blob, position))
        if is_zeros or _holds_a_stray_marker(blob, record):
            return _start_of_doubt(records[:position], record.offset)
    if _ends_in_no_header(blob):
        return _start_of_doubt(records, blob.tail.offset)
    return None


def _holds_a_stray_marker(blob: Blob, record: Record) -> bool:
    return isinstance(record, IndexRecord | OpName) and _END_MARKER in blob.bytes_at(record)


def _is_confirmed(blob: Blob, position: int) -> bool:
    """Whether a usual record, or the end of the blob, is where the length of this record points."""
    if position + 1 < len(blob.records):
        return not _is_doubtful(blob.records[position + 1])
    return blob.overrun is None or is_likely_header(*blob.overrun)


def _is_doubtful(record: Record) -> bool:
    """Whether the record is unknown, malformed or empty. Dims that are read as headers give such records."""
    return isinstance(record, RawRecord) or not record.length


def _ends_in_no_header(blob: Blob) -> bool:
    """Whether the last length points at bytes that no writer wrote as a header.

    If the records before them are already a whole blob, those bytes are only extra, and no offset is wrong.
    """
    if not blob.overrun or not blob.records or _may_be_header(blob, *blob.overrun):
        return False
    return not makes_sense(Blob(bytes(blob)[: blob.tail.offset]))


def _may_be_header(blob: Blob, record_type: int, length: int) -> bool:
    """Whether a writer may have written the header that runs past the end."""
    declared = RECORD_TYPES.get(record_type)
    if declared is None or not declared.can_have(length):
        return False
    if issubclass(declared, IndexRecord):  # a newline before a header reads as an output index list
        return _begins_a_payload(declared, blob.payload_at(blob.tail))
    return is_likely_header(record_type, length) or not _is_doubtful(blob.records[-1])


def _start_of_doubt(records_before: Sequence[Record], offset: int) -> int:
    """The walk may have read a few wrong records before it met bytes that cannot be one."""
    for record in reversed(records_before):
        if record_makes_sense(record) and record.size > HEADER_SIZE:
            break
        offset = record.offset
    return offset
