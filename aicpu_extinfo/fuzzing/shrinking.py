"""Smaller forms of a case.

Hypothesis shrinks within a strategy, where a blob keeps all of its producer's records. A minimal blob lies outside.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..blob import Blob
from ..layout.fields import Span
from ..layout.record import HEADER_SIZE, frame
from ..records import ShapeRecord, default_record
from ..strategies import Case
from ..tensor import encode_tensor


def weight(case: Case) -> tuple[int, int, int]:
    """What shrinking lowers: the size, then the op's tensors, then the bytes that are not zero."""
    return len(case.data), case.inputs + case.outputs, len(case.data) - case.data.count(0)


def smaller_forms(case: Case) -> Iterator[Case]:
    """The largest cuts come first."""
    return (form for form in _forms(case) if weight(form) < weight(case))


def _forms(case: Case) -> Iterator[Case]:
    blob = Blob(case.data)
    pieces: list[Span] = [Span(record.offset, record.size) for record in blob.records] + [blob.tail]

    def replaced(span: Span, data: bytes) -> Case:
        return case._replace(data=blob.spliced([(span, data)]).to_bytes())

    yield case._replace(data=b"")
    yield from (case._replace(data=blob.bytes_at(piece)) for piece in reversed(pieces))
    yield from (replaced(piece, b"") for piece in pieces)
    for size in (1, HEADER_SIZE, blob.tail.size // 2):
        yield replaced(blob.tail, blob.bytes_at(blob.tail)[:size])
    for record, span in zip(blob.records, pieces, strict=False):
        payload = blob.payload_at(record)
        for length in (0, 1, len(payload) // 2):
            yield replaced(span, frame(record.type, payload[:length]))
        if isinstance(record, ShapeRecord):
            side, entries = f"{record.SIDE}s", [blob.bytes_at(tensor) for tensor in record.tensors]
            for kept in (*([entry] for entry in entries), entries[1:], []):
                fewer = replaced(span, frame(record.type, b"".join(kept)))
                yield fewer._replace(**{side: len(kept)})  # type: ignore[arg-type]
                yield fewer
            for tensor in record.tensors:
                for shape in ((), (1,) * len(tensor.shape), tensor.shape):
                    yield replaced(Span(tensor.offset, tensor.size), encode_tensor(0, shape))
        yield replaced(span, default_record(record.type))
    yield case._replace(inputs=0)
    yield case._replace(outputs=0)
