"""A blob as a table that a person takes in at a glance."""

from collections.abc import Iterator, Sequence

from aicpu_extinfo import Blob, Finding, numbering_of, producer_of
from aicpu_extinfo.anatomy import runs, summarize
from aicpu_extinfo.dtypes import NONE, Numbering
from aicpu_extinfo.layout import Record, frame, kind_of
from aicpu_extinfo.meaning import TensorMeaning, tensor_meanings
from aicpu_extinfo.op import Node
from aicpu_extinfo.records import SHAPE_RECORDS, ShapeRecord
from aicpu_extinfo.tensor import Tensor
from aicpu_extinfo.words import count, hex_preview, more_like_it

from ..sources import Item
from ..terminal import Pen
from .table import Row, table_lines


def heading(pen: Pen, item: Item, numbering: Numbering) -> str:
    producer, slices = producer_of(item.blob), len(item.blob.slices)
    facts = [count(len(item.blob), "byte") + (f" at offset {item.offset}" if item.task else "")]
    facts += [count(slices, "slice")] if slices > 1 else []
    facts.append(f"producer {producer.name if producer else 'unknown'}")
    facts.append("dtypes none (see --dtypes)" if numbering is NONE else f"dtypes {numbering.name}")
    return pen.wrapped(f"{pen(item.label, 'title')}: {pen(', '.join(facts))}")


def record_table(pen: Pen, item: Item, faults: Sequence[Finding]) -> Iterator[str]:
    numbering = numbering_of(item.blob, item.dtypes)
    yield heading(pen, item, numbering)
    placed = list(_placed_rows(pen, item.blob, numbering, item.node))
    placed += [(fault.offset, ("", "", pen("error", "error"), pen(fault.message, "bad"))) for fault in faults]
    rows = [row for _, row in sorted(placed, key=lambda pair: pair[0])]
    yield from table_lines(pen, ("offset", "size", "record", "value"), rows, right_aligned=("offset", "size"))


def _placed_rows(pen: Pen, blob: Blob, numbering: Numbering, node: Node | None) -> Iterator[tuple[int, Row]]:
    def rows(offset: int, size: int, kind: str, values: Sequence[str]) -> Iterator[tuple[int, Row]]:
        yield offset, (str(offset), pen(str(size), "faint"), pen(kind, "name"), values[0])
        yield from ((offset, ("", "", "", value)) for value in values[1:])

    padding = blob.zero_padding
    for record, copies, shape_type in runs(blob):
        values = _values(pen, record, numbering, shape_type, node)
        yield from rows(
            record.offset, record.size, record.kind, values + [pen(more_like_it(copies), "faint")] * (copies > 0)
        )
    if padding.size:
        yield from rows(*padding, "(unclaimed)", ["zeros"])
    elif blob.overrun:
        values = _values(pen, whole, numbering, blob.shape_type, node) if (whole := _whole_entries(blob)) else []
        preview = hex_preview(blob.payload_at(blob.tail))
        yield from rows(*blob.tail, f"({kind_of(blob.overrun[0])})", values or [preview])
    elif blob.tail.size:
        yield from rows(*blob.tail, "(unclaimed)", [hex_preview(blob.bytes_at(blob.tail))])


def _whole_entries(blob: Blob) -> Record | None:
    """What is left of a shape record that was cut off."""
    payload = blob.payload_at(blob.tail)
    whole = payload[: len(payload) - len(payload) % Tensor.size]
    for declared in SHAPE_RECORDS.values():
        if whole and blob.overrun and blob.overrun[0] == declared.TYPE and declared.can_have(blob.overrun[1]):
            return Blob(frame(declared.TYPE, whole)).records[0]
    return None


def _values(pen: Pen, record: Record, numbering: Numbering, shape_type: int | None, node: Node | None) -> list[str]:
    if not isinstance(record, ShapeRecord):
        return [pen(summarize(record))]
    lines = [_tensor_line(pen, meaning) for meaning in tensor_meanings(record, numbering, shape_type, node)]
    return lines or [pen("no tensors", "faint")]


def _tensor_line(pen: Pen, meaning: TensorMeaning) -> str:
    facts = [pen(meaning.describe_shape(), "number")]
    if not meaning.tensor.is_absent:
        facts.append(pen(meaning.describe_dtype(), "good" if meaning.dtype else "faint"))
    if (size := meaning.byte_size) is not None:
        facts.append(pen(count(size, "byte"), "faint"))
    return f"{pen(f'{meaning.position}:', 'faint')} {', '.join(facts)}"
