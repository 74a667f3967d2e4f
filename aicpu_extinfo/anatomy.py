"""Every byte of a blob, assigned to a labelled part."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from .blob import Blob, shape_type_in
from .dtypes import Numbering
from .layout import HEADER_SIZE, FixedRecord, Record, Span, kind_of
from .meaning import TensorMeaning, tensor_meanings
from .op import Node
from .producers import numbering_of
from .records import Bitmap, IndexRecord, MalformedRecord, OpName, ShapeRecord, TopicType
from .tensor import MAX_RANK, SPACES
from .words import as_text, bracketed, count, hex_preview, more_like_it

Role = Literal["header", "value", "dim", "marker", "dead", "raw", "repeats", "unclaimed"]

MAX_REPEATS = 3  # of one record in a row, before they are folded


class Part(NamedTuple):
    span: Span
    role: Role
    label: str


def describe_values(record: Record) -> dict[str, str]:
    """A record's values in words, by name. For a shape record, see `tensor_meanings`."""
    if isinstance(record, FixedRecord):
        return {field.name: field.notation.describe(getattr(record, field.name)) for field in record.FIELDS}
    if isinstance(record, OpName):
        return {"name": as_text(record.name)}
    return {
        name: hex_preview(value) if isinstance(value, bytes) else bracketed(value)
        for name, value in record.values().items()
    }


def summarize(record: Record) -> str:
    """A record's values on one line. Bit fields that are off are left out."""
    values = describe_values(record)
    if isinstance(record, TopicType) and record.placement_in_2021:
        return f"{record.value}: {record.placement_in_2021} in the form of 2021, device_only today"
    if isinstance(record, Bitmap) and not record.other_bits:
        return "static" if record.static else "dynamic"
    if len(values) == 1:
        return next(iter(values.values()))
    if isinstance(record, FixedRecord):
        for field in record.FIELDS[1:]:
            if field.word is not field and not getattr(record, field.name):
                del values[field.name]
    return ", ".join(f"{name} {value}" for name, value in values.items())


def runs(blob: Blob) -> Iterator[tuple[Record, int, int | None]]:
    """Each record before any zero padding, how many copies of it are folded in behind it, and its shape type."""
    end = blob.zero_padding.offset
    for records in blob.slices:
        shape_type = shape_type_in(records)
        for _, group in groupby((record for record in records if record.offset < end), blob.bytes_at):
            same = list(group)
            if len(same) > MAX_REPEATS:
                yield same[0], len(same) - 1, shape_type
            else:
                yield from ((record, 0, shape_type) for record in same)


def parts(blob: Blob, dtypes: str | Numbering = "auto", node: Node | None = None) -> Iterator[Part]:
    """The parts in order. Together they cover the blob exactly."""
    numbering, padding = numbering_of(blob, dtypes), blob.zero_padding
    for record, copies, shape_type in runs(blob):
        yield _header(record.offset, record.type, record.length)
        yield from _payload_parts(record, numbering, shape_type, node)
        if copies:
            yield Part(Span(record.offset + record.size, copies * record.size), "repeats", more_like_it(copies))
    if padding.size:
        yield Part(padding, "unclaimed", "zero padding")
    elif blob.overrun:
        yield _header(blob.tail.offset, *blob.overrun)._replace(role="unclaimed")
        if size := blob.tail.size - HEADER_SIZE:
            yield Part(Span(blob.tail.offset + HEADER_SIZE, size), "unclaimed", f"unclaimed: {count(size, 'byte')}")
    elif blob.tail.size:
        yield Part(blob.tail, "unclaimed", f"unclaimed: {count(blob.tail.size, 'byte')}")


def _header(offset: int, record_type: int, length: int) -> Part:
    return Part(Span(offset, HEADER_SIZE), "header", f"{kind_of(record_type)}, {count(length, 'byte')}")


def _payload_parts(record: Record, numbering: Numbering, shape_type: int | None, node: Node | None) -> Iterator[Part]:
    payload = Span(record.offset + HEADER_SIZE, record.length)
    if isinstance(record, ShapeRecord):
        for meaning in tensor_meanings(record, numbering, shape_type, node):
            yield from _tensor_parts(meaning)
    elif isinstance(record, FixedRecord) and len(record.WORDS) > 1:
        for word in record.WORDS:
            yield Part(word.span(record), "value", f"{word.name} {word.notation.describe(record[word.position])}")
    elif isinstance(record, FixedRecord | IndexRecord | OpName):
        if payload.size:
            yield Part(payload, "value", summarize(record))
    elif payload.size:
        yield Part(payload, "raw", "payload of a wrong length" if isinstance(record, MalformedRecord) else "payload")


def _tensor_parts(meaning: TensorMeaning) -> Iterator[Part]:
    tensor = meaning.tensor
    yield Part(tensor.dtype_span, "value", f"{meaning.title}: {meaning.describe_dtype()}")
    if meaning.shape is None:
        yield Part(tensor.slot_span(0, MAX_RANK), "dead", meaning.describe_shape())
        return
    rank = len(meaning.shape)
    for axis, dim in enumerate(meaning.shape):
        yield Part(tensor.slot_span(axis), "dim", f"dim {axis}: {dim}")
    if rank < MAX_RANK:
        yield Part(tensor.slot_span(rank), "marker", "end marker")
    if dead := tensor.dead_slots:
        content = "zeros" if not any(dead) else "spaces" if set(dead) == {SPACES} else "stale"
        yield Part(tensor.slot_span(rank + 1, len(dead)), "dead", f"{count(len(dead), 'dead slot')} ({content})")
