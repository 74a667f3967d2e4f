"""The short form in which the runtime traces an op's tensors."""

from collections.abc import Iterator

from ..meaning.item import BlobLike, DTypes, as_item
from ..meaning.tensors import TensorInfo
from ..phrases import bracketed
from ..records import ShapeRecord
from .placed import placed_records


def trace_lines(blob: BlobLike, dtypes: DTypes = "auto") -> Iterator[str]:
    """A line for each shape record. What is not known is left out."""
    item = placed_records(as_item(blob, dtypes)).item
    for record in item.blob.records:
        if isinstance(record, ShapeRecord):
            yield f"{record.SIDE} tensor: {', '.join(map(_trace, item.tensors_of(record)))}".rstrip()


def _trace(tensor: TensorInfo) -> str:
    facts = {
        "datatype": tensor.data_type and tensor.data_type.ge_name,
        "shape": tensor.shape is not None and bracketed(tensor.shape),
        "format": tensor.in_graph and tensor.in_graph.format,
    }
    return f"[{tensor.position}]: [{', '.join(f'{name}: {value}' for name, value in facts.items() if value)}]"
