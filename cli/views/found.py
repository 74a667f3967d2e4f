"""The blobs that a scan found."""

from collections.abc import Iterable, Iterator

from aicpu_extinfo.meaning.item import Slice
from aicpu_extinfo.meaning.tensors import TensorInfo
from aicpu_extinfo.parsing import faults
from aicpu_extinfo.phrases import bracketed, json_number
from aicpu_extinfo.scanning import Found

from ..terminal import Pen
from .table import Row, table_lines


def found_json(blobs: Iterable[Found]) -> Iterator[str]:
    from .jsontext import json_lines

    return json_lines(map(_blob_json, blobs))


def _blob_json(found: Found) -> dict[str, object]:
    item = found.item
    slices = list(map(_slice_json, item.slices))
    return {
        "offset": found.offset,
        "size": len(found.blob),
        "member": found.member,
        "producer": item.producer and item.producer.name,
        "op_name": item.op_name,
        **slices[0],
        "slices": slices,
        "damaged": found.blob.is_faulty,
        "faults": [{"rule": each.rule, "offset": each.offset, "message": each.message} for each in faults(item)],
    }


def _slice_json(one: Slice) -> dict[str, object]:
    return {"inputs": list(map(_tensor_json, one.inputs)), "outputs": list(map(_tensor_json, one.outputs))}


def _tensor_json(tensor: TensorInfo) -> dict[str, object]:
    return {"dtype": tensor.dtype, "shape": None if tensor.shape is None else list(map(json_number, tensor.shape))}


def found_table(pen: Pen, blobs: Iterable[Found]) -> Iterator[str]:
    rows = [row for found in blobs for row in _rows(pen, found)]
    return table_lines(pen, ("offset", "size", "producer", "name", "shapes"), rows, ("offset", "size"))


def _rows(pen: Pen, found: Found) -> Iterator[Row]:
    item = found.item
    shapes = [pen(_shapes(each), "number") for each in item.slices]
    if len(shapes) > 1:
        shapes = [f"read as {len(shapes)} slices:", *shapes]
    first, *rest = shapes + [pen(f"damaged: {fault.message}", "bad") for fault in faults(item)]
    offset = f"{found.member}+{found.offset}" if found.member else str(found.offset)
    yield (
        pen(offset),
        str(len(found.blob)),
        item.producer.name if item.producer else "",
        pen(item.op_name or "", "name"),
        first,
    )
    yield from (("", "", "", "", line) for line in rest)


def _shapes(one: Slice) -> str:
    return f"{_side(one.inputs)} -> {_side(one.outputs)}"


def _side(tensors: Iterable[TensorInfo]) -> str:
    return " ".join("?" if each.shape is None else bracketed(each.shape) for each in tensors) or "none"
