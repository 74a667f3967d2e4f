"""Whether bytes are what a writer could have meant.

A runtime accepts much more than this. But a repair is a choice among many ways to cut the same bytes, and only a strict
test leaves one of them.
"""

import re
from collections.abc import Iterator, Sequence

from ..blob import Blob
from ..layout.record import HEADER, HEADER_CODEC, RECORD_TYPES, FixedRecord, Record, type_of
from ..records import ALWAYS_WRITTEN, LONGEST_NAME, IndexRecord, OpName, RawRecord, ShapeRecord
from ..tensor import END, SPACE_SLOTS, UNKNOWN_DIM, ZERO_SLOTS, Tensor

# Bytes that are read from a wrong offset give far larger numbers than these.
_USUAL_DIMS = range(UNKNOWN_DIM, 2**31)

_TYPES = b"|".join(re.escape(HEADER.type.build(record_type)) for record_type in RECORD_TYPES)
# It looks ahead, because headers may overlap. It passes over eight zeros, which are most of a blob and never a header.
_KNOWN_TYPE = re.compile(rb"(?!\0{8})(?=(?:%s)....)" % _TYPES, re.DOTALL)


def makes_sense(blob: Blob) -> bool:
    """Whether the lengths add up, each record makes sense, and each slice has the required records and none twice."""
    if blob.is_faulty:
        return False
    if not all(map(_is_complete, blob.slices)) or not all(map(record_makes_sense, blob.records)):
        return False
    return all(map(_names_only_its_tensors, blob.slices))


def _is_complete(records: Sequence[Record]) -> bool:
    types = set(map(type_of, records))
    return len(types) == len(records) and types >= ALWAYS_WRITTEN


def _names_only_its_tensors(records: Sequence[Record]) -> bool:
    tensors = {record.SIDE: len(record.tensors) for record in records if isinstance(record, ShapeRecord)}
    lists = (record for record in records if isinstance(record, IndexRecord))
    return all(index < tensors[each.SIDE] for each in lists for index in each.indices)


def record_makes_sense(record: Record) -> bool:
    """Whether the record has a known type, a length that fits the type, and likely values."""
    if isinstance(record, FixedRecord):
        return not record.has_undefined_enum
    if isinstance(record, ShapeRecord):
        return all(map(_is_tensor, record.tensors))
    if isinstance(record, IndexRecord):
        return _is_index_list(record.indices)
    if isinstance(record, OpName):
        return is_name(record.name)
    return not isinstance(record, RawRecord)


def _is_tensor(entry: Tensor) -> bool:
    """Whether the entry has an end marker in one of its slots, is blank, or has eight likely dims."""
    if END in entry.slots or entry.slots in (ZERO_SLOTS, SPACE_SLOTS):
        return True
    # If an entry of a lower rank is read from a wrong offset, it shows no marker either, and ends in its unused slots.
    return entry.slots[-2:] != (0, 0) and all(dim in _USUAL_DIMS for dim in entry.slots)


def _is_index_list(indices: Sequence[int]) -> bool:
    return len(set(indices)) == len(indices)


def is_name(name: bytes) -> bool:
    try:
        return 0 < len(name) <= LONGEST_NAME and name.decode().isprintable()
    except UnicodeDecodeError:
        return False


def possible_headers(data: bytes) -> Iterator[tuple[int, int]]:
    """Each offset that holds a known type and a length which that type can have, with the length."""
    for found in _KNOWN_TYPE.finditer(data):
        record_type, length = HEADER_CODEC.unpack_from(data, found.start())
        if RECORD_TYPES[record_type].can_have(length):
            yield found.start(), length
