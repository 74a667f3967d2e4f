"""Every byte of a blob, assigned to a labelled part."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from ..blob import Blob
from ..layout.fields import Span, Text
from ..layout.record import HEADER_SIZE, FixedRecord, Record, VariableRecord, kind_of
from ..meaning.item import BlobLike, DTypes, Item, as_item
from ..meaning.tensors import TensorInfo
from ..phrases import as_text, bracketed, count, hex_preview, more_like_it
from ..records import Bitmap, MalformedRecord, RawRecord, ShapeRecord, TopicType
from ..tensor import END, MAX_RANK, SPACES
from .placed import placed_records

Role = Literal["header", "value", "dim", "marker", "dead", "raw", "repeats", "unclaimed"]

MAX_REPEATS = 3  # of one record in a row, before they are folded
_MODES = ("dynamic", "static")
_FILLERS = {frozenset([0]): "zeros", frozenset([SPACES]): "spaces", frozenset([END]): "end markers"}


class Part(NamedTuple):
    """Some bytes of a blob, and what they are."""

    span: Span
    role: Role
    label: str


def describe_values(record: Record) -> dict[str, str]:
    """A record's values in words, by name. For a shape record, see `Item.tensors_of`."""
    if isinstance(record, FixedRecord):
        return {field.name: field.notation.describe(getattr(record, field.name)) for field in record.FIELDS}
    ((name, value),) = record.values().items()
    if holds_text(record):
        return {name: as_text(value)}
    if isinstance(value, bytes):
        return {name: hex_preview(value)}
    return {name: bracketed(value)}


def holds_text(record: Record) -> bool:
    return isinstance(record, VariableRecord) and isinstance(type(record).PAYLOAD, Text)


def summarize(record: Record) -> str:
    """A record's values on one line. Bit fields that are off are left out."""
    if isinstance(record, ShapeRecord):
        return count(len(record.tensors), "tensor")
    if isinstance(record, TopicType) and record.placement_in_2021:
        return f"{record.value}: {record.placement_in_2021} in the layout of 2021, device_only today"
    if isinstance(record, Bitmap) and not record.other_bits:
        return _MODES[record.static]
    values = describe_values(record)
    if isinstance(record, FixedRecord) and len(values) > 1:
        return ", ".join(f"{name} {values[name]}" for name in _fields_in_use(record))
    (value,) = values.values()
    return value


def _fields_in_use(record: FixedRecord) -> list[str]:
    first, *others = record.FIELDS
    return [first.name, *(field.name for field in others if field.word is field or getattr(record, field.name))]


def folded_records(blob: Blob) -> Iterator[tuple[Record, int]]:
    """Each record, and how many copies of it follow and are not shown."""
    for _, group in groupby(blob.records, blob.bytes_at):
        same = list(group)
        if len(same) > MAX_REPEATS:
            yield same[0], len(same) - 1
        else:
            yield from ((record, 0) for record in same)


def parts(blob: BlobLike, dtypes: DTypes = "auto") -> Iterator[Part]:
    """The parts in order. Together they cover the blob exactly."""
    placed = placed_records(as_item(blob, dtypes))
    for part in _parts_of(placed.item):
        yield from map(_unclaimed, placed.extra_at(part.span.offset))
        if part.role == "header" and placed.is_recovered(part.span):
            part = part._replace(label=f"{part.label} (recovered)")
        yield part._replace(span=placed.span_of(part.span))
    yield from map(_unclaimed, placed.extra_at(len(placed.item.blob)))


def _parts_of(item: Item) -> Iterator[Part]:
    for record, copies in folded_records(item.blob):
        yield _header(record.offset, record.type, record.length)
        yield from _payload_parts(item, record)
        if copies:
            yield Part(Span(record.offset + record.size, copies * record.size), "repeats", more_like_it(copies))
    yield from _tail_parts(item.blob)


def _unclaimed(span: Span) -> Part:
    return Part(span, "unclaimed", f"unclaimed: {count(span.size, 'byte')}")


def _header(offset: int, record_type: int, length: int) -> Part:
    return Part(Span(offset, HEADER_SIZE), "header", f"{kind_of(record_type)}, {count(length, 'byte')}")


def _tail_parts(blob: Blob) -> Iterator[Part]:
    rest = blob.tail
    if blob.overrun:
        yield _header(rest.offset, *blob.overrun)._replace(role="unclaimed")
        rest = Span(rest.offset + HEADER_SIZE, rest.size - HEADER_SIZE)
    if blob.is_padded:
        yield Part(rest, "unclaimed", "zero padding")
    elif rest.size:
        yield _unclaimed(rest)


def _payload_parts(item: Item, record: Record) -> Iterator[Part]:
    payload = Span(record.offset + HEADER_SIZE, record.length)
    if isinstance(record, ShapeRecord):
        for tensor in item.tensors_of(record):
            yield from _tensor_parts(tensor)
    elif isinstance(record, FixedRecord) and len(record.WORDS) > 1:
        for word in record.WORDS:
            yield Part(word.span(record), "value", f"{word.name} {word.notation.describe(record[word.position])}")
    elif not payload.size:
        return
    elif isinstance(record, MalformedRecord):
        yield Part(payload, "raw", "payload of a wrong length")
    elif isinstance(record, RawRecord):
        yield Part(payload, "raw", "payload")
    else:
        yield Part(payload, "value", summarize(record))


def _tensor_parts(tensor: TensorInfo) -> Iterator[Part]:
    stored, shape = tensor.stored, tensor.shape
    yield Part(stored.dtype_span, "value", f"{tensor.title}: {tensor.describe_dtype()}")
    if shape is None:
        yield Part(stored.slot_span(0, MAX_RANK), "dead", tensor.describe_shape())
        return
    for axis, dim in enumerate(shape):
        yield Part(stored.slot_span(axis), "dim", f"dim {axis}: {dim}")
    if len(shape) < MAX_RANK:
        yield Part(stored.slot_span(len(shape)), "marker", "end marker")
    if dead := stored.dead_slots:
        content = _FILLERS.get(frozenset(dead), "stale")
        yield Part(stored.slot_span(len(shape) + 1, len(dead)), "dead", f"{count(len(dead), 'dead slot')} ({content})")
