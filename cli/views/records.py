"""A blob as a table that a person can read at a glance."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from aicpu_extinfo.forms.byte_parts import folded_records, summarize
from aicpu_extinfo.forms.placed import PlacedRecords, placed_records
from aicpu_extinfo.layout.fields import Span
from aicpu_extinfo.layout.record import Record, kind_of
from aicpu_extinfo.meaning.item import Item
from aicpu_extinfo.meaning.tensors import TensorInfo
from aicpu_extinfo.phrases import count, hex_preview, more_like_it
from aicpu_extinfo.records import ShapeRecord

from ..terminal import Pen
from .table import Row, table_lines

if TYPE_CHECKING:
    from aicpu_extinfo.rules.validator import Finding

_RECOVERED = "* recovered: the writer meant this record here, but the runtime reads something else."


class _Entry(NamedTuple):
    """One record, or other bytes, with a line for each of its values."""

    span: Span
    kind: str
    values: Sequence[str]


def heading(pen: Pen, item: Item) -> str:
    placed = placed_records(item)
    shown = placed.item
    facts = [count(len(item.blob), "byte") + (f" at offset {item.offset} of the file" if item.task else "")]
    if len(shown.slices) > 1:
        facts.append(f"read as {len(shown.slices)} slices")
    facts.append(f"producer {placed.producer.name if placed.producer else 'unknown'}")
    facts.append("dtypes none (see --dtypes)" if shown.numbering.name == "none" else f"dtypes {shown.numbering.name}")
    return pen.wrapped(f"{pen(item.title, 'title')}: {pen(', '.join(facts))}")


def record_table(pen: Pen, item: Item, faults: Sequence[Finding]) -> Iterator[str]:
    yield heading(pen, item)
    placed = placed_records(item)
    rows_by_offset = [(entry.span.offset, row) for entry in _entries(pen, item, placed) for row in _rows(pen, entry)]
    rows_by_offset += [(fault.offset_in_blob, _fault_row(pen, fault)) for fault in faults]
    rows = [row for _, row in sorted(rows_by_offset, key=itemgetter(0))]
    offset = "in blob" if item.task else "offset"
    yield from table_lines(pen, (offset, "size", "record", "value"), rows, right_aligned=(offset, "size"))
    if any(map(placed.is_recovered, placed.item.blob.records)):
        yield pen.wrapped(pen(_RECOVERED, "faint"))


def _rows(pen: Pen, entry: _Entry) -> Iterator[Row]:
    first, *others = entry.values
    yield str(entry.span.offset), pen(str(entry.span.size), "faint"), pen(entry.kind, "name"), first
    for value in others:
        yield "", "", "", value


def _fault_row(pen: Pen, fault: Finding) -> Row:
    return "", "", pen("error", "error"), pen(fault.message, "bad")


def _entries(pen: Pen, item: Item, placed: PlacedRecords) -> Iterator[_Entry]:
    shown = placed.item
    for record, copies in folded_records(shown.blob):
        yield from (_unclaimed(item, span) for span in placed.extra_at(record.offset))
        values = _record_lines(pen, shown, record)
        if copies:
            values.append(pen(more_like_it(copies), "faint"))
        mark = "*" if placed.is_recovered(record) else ""
        yield _Entry(placed.span_of(record), record.kind + mark, values)
    yield from (_unclaimed(item, span) for span in placed.extra_at(len(shown.blob)))
    if shown.blob.tail.size:
        yield _tail(pen, shown)


def _unclaimed(item: Item, span: Span) -> _Entry:
    return _Entry(span, "(unclaimed)", [hex_preview(item.blob.bytes_at(span))])


def _tail(pen: Pen, item: Item) -> _Entry:
    blob = item.blob
    if blob.is_padded:
        return _Entry(blob.tail, "(unclaimed)", ["zero padding"])
    if not blob.overrun:
        return _unclaimed(item, blob.tail)
    record_type, _ = blob.overrun
    tensors = [_tensor_line(pen, tensor) for tensor in item.cut_off_tensors()]
    return _Entry(blob.tail, f"({kind_of(record_type)})", tensors or [hex_preview(blob.payload_at(blob.tail))])


def _record_lines(pen: Pen, item: Item, record: Record) -> list[str]:
    if isinstance(record, ShapeRecord):
        return [_tensor_line(pen, tensor) for tensor in item.tensors_of(record)] or [pen("no tensors", "faint")]
    return [pen(summarize(record))]


def _tensor_line(pen: Pen, tensor: TensorInfo) -> str:
    facts = [pen(tensor.describe_shape(), "number")]
    if not tensor.stored.is_absent:
        facts.append(pen(tensor.describe_dtype(), "good" if tensor.data_type else "faint"))
    if (size := tensor.byte_size) is not None:
        facts.append(pen(count(size, "byte"), "faint"))
    return f"{pen(f'{tensor.position}:', 'faint')} {', '.join(facts)}"
