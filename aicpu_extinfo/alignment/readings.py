"""One way to read a faulty blob, and how a mistake gives one."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import NamedTuple

import construct as cs

from ..blob import Blob
from ..layout.fields import Span
from ..layout.record import HEADER, HEADER_SIZE, RECORD_TYPES, Record, frame
from ..records import IndexRecord, OpName
from .gaps import may_begin_a_header, may_continue_a_name, may_hold_a_record, may_hold_integers
from .mistakes import Mistake
from .sense import makes_sense

_TYPE_SIZE = HEADER.type.sizeof()


class Reading(NamedTuple):
    """The blob that a writer may have meant. A reading only leaves bytes out and corrects integers: it adds nothing."""

    meant: Blob
    start: Span  # the first bytes that are wrong: a whole record, or bytes between records
    extra: tuple[Span, ...]  # the bytes that it leaves out, in order

    @property
    def first_record(self) -> Record:
        """The record where the mistake begins, or the one before the first stray bytes. It has not moved."""
        last_offset = self.start.offset
        if self.start in self.extra:
            last_offset -= 1
        return [record for record in self.meant.records if record.offset <= last_offset][-1]


def may_lose_data(reading: Reading, blob: Blob) -> bool:
    """Whether the reading rests on one gap, which may be what is left of something that the writer meant."""
    if reading.extra != (reading.start,):
        return False
    gap = blob.bytes_at(reading.start)
    if may_hold_integers(gap) or may_continue_a_name(reading.first_record, gap):
        return True
    return reading.start.end == len(blob) and may_begin_a_header(gap, reading.meant)


def hides_an_end(reading: Reading, blob: Blob) -> bool:
    """Whether padding inside a payload may have been taken for letters of a name, or for indices of a list.

    Only zeros show where those end. A writer that pads with uninitialised memory anywhere does so there too.
    """
    has_open_end = any(isinstance(record, OpName | IndexRecord) for record in reading.meant.records)
    return has_open_end and any(any(blob.bytes_at(gap)) for gap in reading.extra)


class _ReadRecord(NamedTuple):
    meant: bytes
    written: Span  # with any padding after it
    extra: list[Span]


def reading_under(mistake: Mistake, blob: Blob) -> Reading | None:
    """The blob that was meant if the writer made this mistake. None if that blob does not make sense."""
    pieces: list[bytes] = []
    extra: list[Span] = []
    start = None
    try:
        for record in _records_under(mistake, bytes(blob)):
            pieces.append(record.meant)
            extra += record.extra
            start = start or _first_wrong_bytes(record, blob)
            if start is None and len(pieces) > len(RECORD_TYPES):
                # A whole slice was written rightly, and slices are all alike. So we need not read on.
                return None
    except (cs.ConstructError, OverflowError):  # Python cannot even ask for 2^63 bytes
        return None
    meant = Blob(b"".join(pieces))
    if start is None or not makes_sense(meant):
        return None
    return Reading(meant, start, tuple(extra))


def _records_under(mistake: Mistake, data: bytes) -> Iterator[_ReadRecord]:
    stream = io.BytesIO(data)
    while (offset := stream.tell()) < len(data):
        extra: list[Span] = []
        parsed = mistake.layout.parse_stream(stream, extra=extra)
        if parsed.type not in RECORD_TYPES or not RECORD_TYPES[parsed.type].can_have(len(parsed.payload)):
            raise cs.ValidationError("no record of a known type starts here")
        if any(may_hold_a_record(data[gap.offset : gap.end]) for gap in extra):
            raise cs.ValidationError("this may be data, not padding")
        if longer_by := parsed.payload_start - offset - HEADER_SIZE:
            # Views show extra bytes at the end of a part as a part of their own. So these are noted after the type.
            extra.insert(0, Span(offset + _TYPE_SIZE, longer_by))
        yield _ReadRecord(frame(parsed.type, parsed.payload), Span(offset, stream.tell() - offset), extra)


def _first_wrong_bytes(record: _ReadRecord, blob: Blob) -> Span | None:
    """The record if it was written wrongly. Else the padding after it, if it has any."""
    if not blob.bytes_at(record.written).startswith(record.meant):
        return record.written
    return next(iter(record.extra), None)
