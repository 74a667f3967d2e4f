"""Whether bytes that a reading leaves out may be something that the writer meant. A repair must never lose those.

Padding that comes back at each record proves itself, whatever its bytes are. A single gap has no such proof, so it
must also look like nothing that a record holds.
"""

from __future__ import annotations

from ..blob import Blob
from ..layout.record import RECORD_TYPES, Record
from ..meaning.producers import guess_producer
from ..records import OpName, SessionInfo, ShapeType
from ..tensor import Tensor
from .sense import possible_headers


def may_hold_a_record(padding: bytes) -> bool:
    """Whether the bytes hold a possible header, so that removing them could remove a record.

    Without this test, padding to 32 bytes would also fit a blob that is padded to 16, by swallowing its small records.
    """
    return any(possible_headers(padding))


def may_hold_integers(gap: bytes) -> bool:
    """Whether the bytes may be a header or a tensor, which always have both zeros and other bytes.

    A filler has only one value. Uninitialised memory is taken as stray only if it is short and has no zero.
    """
    if len(set(gap)) == 1:
        return False
    return 0 in gap or len(gap) >= Tensor.size


def may_continue_a_name(before: Record, gap: bytes) -> bool:
    return isinstance(before, OpName) and b" " <= gap[:1] <= b"~"


def may_begin_a_header(tail: bytes, before: Blob) -> bool:
    """Whether a blob may be cut off after the first byte of a type.

    A zero begins a shape_type record, and a newline begins an output index list. But both are far more often stray.
    """
    if len(tail) != 1 or tail[0] == ShapeType.TYPE:
        return False
    if tail == b"\n":
        # GE's CPU engine writes that list before the session. If the session is missing, the newline may be the list.
        return guess_producer(before) is None and not before.find(SessionInfo)
    return tail[0] in RECORD_TYPES
