"""The blobs that a scan found."""

from collections.abc import Iterable, Iterator

from aicpu_extinfo import numbering_of, producer_of
from aicpu_extinfo.jsonform import exact
from aicpu_extinfo.meaning import TensorMeaning, tensor_meanings
from aicpu_extinfo.records import SHAPE_RECORDS
from aicpu_extinfo.scanning import Found
from aicpu_extinfo.tensor import SIDES, Side
from aicpu_extinfo.words import bracketed

from ..terminal import Pen
from .jsontext import json_lines
from .table import Row, table_lines


def _tensors(found: Found, side: Side) -> Iterable[TensorMeaning]:
    record = found.blob.find(SHAPE_RECORDS[side])
    return tensor_meanings(record, numbering_of(found.blob), found.blob.shape_type) if record else ()


def _producer(found: Found) -> str | None:
    producer = producer_of(found.blob)
    return producer.name if producer else None


def found_json(blobs: Iterable[Found]) -> Iterator[str]:
    return json_lines(
        {
            "offset": found.offset,
            "size": len(found.blob),
            "member": found.member,
            "producer": _producer(found),
            "op_name": found.blob.op_name,
            **{f"{side}s": list(map(_tensor_json, _tensors(found, side))) for side in SIDES},
        }
        for found in blobs
    )


def _tensor_json(meaning: TensorMeaning) -> dict[str, object]:
    shape = None if meaning.shape is None else list(map(exact, meaning.shape))
    return {"dtype": meaning.numbering.label(meaning.tensor.dtype), "shape": shape}


def found_table(pen: Pen, blobs: Iterable[Found]) -> Iterator[str]:
    if rows := [_row(pen, found) for found in blobs]:
        yield from table_lines(pen, ("offset", "size", "producer", "name", "shapes"), rows, ("offset", "size"))


def _row(pen: Pen, found: Found) -> Row:
    offset = f"{found.member}+{found.offset}" if found.member else str(found.offset)
    shapes = " -> ".join(" ".join(map(_brief, _tensors(found, side))) or "none" for side in SIDES)
    name = pen(found.blob.op_name or "", "name")
    return pen(offset), str(len(found.blob)), _producer(found) or "", name, pen(shapes, "number")


def _brief(meaning: TensorMeaning) -> str:
    return "?" if meaning.shape is None else bracketed(meaning.shape)
