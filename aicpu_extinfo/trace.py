"""The short form in which the runtime traces an operator's tensors."""

from collections.abc import Iterator

from .blob import Blob, shape_type_in
from .dtypes import Numbering
from .meaning import TensorMeaning, tensor_meanings
from .op import Node
from .producers import numbering_of
from .records import ShapeRecord
from .words import bracketed


def trace_lines(blob: Blob, dtypes: str | Numbering = "auto", node: Node | None = None) -> Iterator[str]:
    """A line for each shape record. What is not known is left out."""
    numbering = numbering_of(blob, dtypes)
    for records in blob.slices:
        shape_type = shape_type_in(records)
        for record in records:
            if isinstance(record, ShapeRecord):
                tensors = map(_trace, tensor_meanings(record, numbering, shape_type, node))
                yield f"{record.SIDE} tensor: {', '.join(tensors)}".rstrip()


def _trace(meaning: TensorMeaning) -> str:
    facts = {
        "datatype": meaning.dtype and meaning.dtype.ge_name,
        "shape": None if meaning.shape is None else bracketed(meaning.shape),
        "format": meaning.in_graph and meaning.in_graph.format,
    }
    return f"[{meaning.position}]: [{', '.join(f'{name}: {value}' for name, value in facts.items() if value)}]"
