"""Mistakes that a writer makes in one place: one wrong length, or stray bytes after one record.

After either, the rest of the blob is as it should be. So we look for the offsets from which the rest can be read, and
ask how the bytes before each could have come about.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from itertools import takewhile

from ..blob import Blob
from ..layout.fields import Span
from ..layout.record import HEADER_CODEC, HEADER_SIZE, RECORD_TYPES, frame
from .gaps import may_hold_integers
from .readings import Reading
from .sense import makes_sense, possible_headers, record_makes_sense

# A wrong length can point at bytes that happen to read as a record or two, so the last record is not the only suspect.
_MOST_SUSPECTS = 4
# The right offset is one of the first after the suspect. A limit keeps the time linear for any input.
_MOST_RESTARTS = 8


def slips_in(blob: Blob) -> Iterator[Reading]:
    """Each reading with one wrong length, or with one run of stray bytes, that makes sense."""
    restarts = _restarts(bytes(blob))
    for offset in _suspects(blob):
        first = bisect_left(restarts, offset + HEADER_SIZE)
        for restart in restarts[first : first + _MOST_RESTARTS]:
            candidates = _with_wrong_length(blob, offset, restart), _with_stray_bytes(blob, offset, restart)
            yield from (reading for reading in candidates if reading and makes_sense(reading.meant))


def _suspects(blob: Blob) -> list[int]:
    """The offsets of the first header that makes no sense, and of the few before it."""
    offsets = [0, *(record.offset + record.size for record in takewhile(record_makes_sense, blob.records))]
    return [offset for offset in offsets[-_MOST_SUSPECTS:] if offset + HEADER_SIZE <= len(blob)]


def _restarts(data: bytes) -> list[int]:
    """In order, each offset from which possible headers lead exactly to the end. The end itself is the last."""
    restarts = {len(data)}
    for offset, length in reversed(list(possible_headers(data))):
        if offset + HEADER_SIZE + length in restarts:
            restarts.add(offset)
    return sorted(restarts)


def _with_wrong_length(blob: Blob, offset: int, restart: int) -> Reading | None:
    """The record at `offset` really ends at `restart`."""
    record_type, _ = HEADER_CODEC.unpack_from(bytes(blob), offset)
    record = Span(offset, restart - offset)
    if record_type not in RECORD_TYPES or not RECORD_TYPES[record_type].can_have(record.size - HEADER_SIZE):
        return None
    return Reading(blob.spliced([(record, frame(record_type, blob.payload_at(record)))]), record, ())


def _with_stray_bytes(blob: Blob, offset: int, restart: int) -> Reading | None:
    """The record at `offset` is right, and the bytes from its end to `restart` belong to no record."""
    _, length = HEADER_CODEC.unpack_from(bytes(blob), offset)
    end = offset + HEADER_SIZE + length
    stray = Span(end, restart - end)
    if stray.size <= 0 or may_hold_integers(blob.bytes_at(stray)):
        return None
    return Reading(blob.spliced([(stray, b"")]), stray, (stray,))
