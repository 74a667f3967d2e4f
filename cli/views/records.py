"""A blob as a table that a person can read at a glance."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import aicpu_extinfo as ext
from aicpu_extinfo import Item, Record, TensorInfo, folded_records, kind_of, summarize
from aicpu_extinfo.phrases import count, hex_preview, more_like_it
from aicpu_extinfo.records import ShapeRecord

from ..terminal import Pen
from .table import Row, table_lines


def heading(pen: Pen, item: Item) -> str:
    facts = [count(len(item.blob), "byte") + (f" at offset {item.offset} of the file" if item.task else "")]
    if len(item.slices) > 1:
        facts.append(f"read as {len(item.slices)} slices")
    facts.append(f"producer {item.producer.name if item.producer else 'unknown'}")
    facts.append("dtypes none (see --dtypes)" if item.numbering.name == "none" else f"dtypes {item.numbering.name}")
    return pen.wrapped(f"{pen(item.title, 'title')}: {pen(', '.join(facts))}")


def record_table(pen: Pen, item: Item, faults: Sequence[ext.Finding]) -> Iterator[str]:
    yield heading(pen, item)
    placed = list(_placed_rows(pen, item))
    placed += [(fault.offset_in_blob, ("", "", pen("error", "error"), pen(fault.message, "bad"))) for fault in faults]
    rows = [row for _, row in sorted(placed, key=lambda pair: pair[0])]
    offset = "in blob" if item.task else "offset"
    yield from table_lines(pen, (offset, "size", "record", "value"), rows, right_aligned=(offset, "size"))


def _placed_rows(pen: Pen, item: Item) -> Iterator[tuple[int, Row]]:
    def rows(offset: int, size: int, kind: str, values: Sequence[str]) -> Iterator[tuple[int, Row]]:
        yield offset, (str(offset), pen(str(size), "faint"), pen(kind, "name"), values[0])
        yield from ((offset, ("", "", "", value)) for value in values[1:])

    blob = item.blob
    for record, copies in folded_records(blob):
        values = _record_lines(pen, item, record)
        if copies:
            values.append(pen(more_like_it(copies), "faint"))
        yield from rows(record.offset, record.size, record.kind, values)
    if blob.overrun:
        record_type, _ = blob.overrun
        values = [_tensor_line(pen, tensor) for tensor in item.cut_off_tensors()]
        yield from rows(*blob.tail, f"({kind_of(record_type)})", values or [hex_preview(blob.payload_at(blob.tail))])
    elif blob.tail.size:
        value = "zero padding" if blob.is_padded else hex_preview(blob.bytes_at(blob.tail))
        yield from rows(*blob.tail, "(unclaimed)", [value])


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
