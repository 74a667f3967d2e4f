"""How far the runtime's own walk over a faulty blob can be trusted."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from ..blob import Blob, is_likely_header
from ..layout.record import HEADER_SIZE, RECORD_TYPES, Record, frame
from ..records import RawRecord, ShapeRecord
from ..tensor import DIM_SIZE, DTYPE_SIZE, END, ENTRY_CODEC, SPACES, Tensor
from .sense import makes_sense, record_makes_sense

_BELIEVABLE_DIMS = range(-3, 2**32 + 1)


def may_be_cut_off(blob: Blob) -> bool:
    """Whether the blob is the start of one that makes sense, and ends inside a payload."""
    if not blob.overrun or not is_likely_header(*blob.overrun):
        return False
    if not all(map(record_makes_sense, blob.records)):
        return False
    declared = RECORD_TYPES[blob.overrun[0]]
    if not declared.REPEATS:
        return True
    payload = blob.payload_at(blob.tail)
    if issubclass(declared, ShapeRecord):
        return all(_begins_a_tensor(payload[at : at + Tensor.size]) for at in range(0, len(payload), Tensor.size))
    whole_elements = payload[: len(payload) - len(payload) % declared.UNIT]
    return not whole_elements or record_makes_sense(Blob(frame(declared.TYPE, whole_elements)).records[0])


def _begins_a_tensor(data: bytes) -> bool:
    """Whether the dims are likely, as far as they are there. Headers and ids that are read as dims are far larger."""
    whole_dims = max(len(data) - DTYPE_SIZE, 0) // DIM_SIZE
    _, *slots = ENTRY_CODEC.unpack(data.ljust(Tensor.size, b"\0"))
    dims = takewhile(lambda slot: slot not in (END, SPACES), slots[:whole_dims])
    return all(dim in _BELIEVABLE_DIMS for dim in dims)


def first_wrong_offset(blob: Blob) -> int | None:
    """Where the walk leaves the writer's records. None if nothing shows that it does.

    Most bytes of a blob are zeros and end markers. So a walk that has gone wrong soon reads a header of zeros, or a
    length that runs far past the end.
    """
    records = blob.records
    for position, record in enumerate(records):
        if (record.type, record.length) == (0, 0) and not _is_confirmed(blob, position):
            return _start_of_doubt(records[:position], record.offset)
    if _ends_in_no_header(blob):
        return _start_of_doubt(records, blob.tail.offset)
    return None


def _is_confirmed(blob: Blob, position: int) -> bool:
    """Whether a usual record, or the end of the blob, is where the length of this record points."""
    if position + 1 < len(blob.records):
        return not _is_doubtful(blob.records[position + 1])
    return blob.overrun is None or is_likely_header(*blob.overrun)


def _is_doubtful(record: Record) -> bool:
    """A small dim, read as a header, is an empty record."""
    return isinstance(record, RawRecord) or not record.length


def _ends_in_no_header(blob: Blob) -> bool:
    """Bytes that follow a whole blob, or that no record comes before, show nothing about the offsets of records."""
    if not blob.overrun or not blob.records or is_likely_header(*blob.overrun):
        return False
    record_type, length = blob.overrun
    is_possible = record_type in RECORD_TYPES and RECORD_TYPES[record_type].can_have(length)
    if is_possible and not _is_doubtful(blob.records[-1]):
        return False
    return not makes_sense(Blob(bytes(blob)[: blob.tail.offset]))


def _start_of_doubt(records_before: Sequence[Record], offset: int) -> int:
    """The walk may have read a few wrong records before it met bytes that cannot be one."""
    for record in reversed(records_before):
        if record_makes_sense(record) and record.size > HEADER_SIZE:
            break
        offset = record.offset
    return offset
