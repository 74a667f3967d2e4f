"""Smaller forms of a case.

Hypothesis shrinks within a strategy, where a blob keeps all of its producer's records. A minimal blob lies outside.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..blob import Blob, Place
from ..layout.record import HEADER_SIZE, Record, frame
from ..records import InputShape, OpName, OutputShape, ShapeRecord, ShapeType, default_record
from ..strategies import Case
from ..tensor import encode_tensor

BARE_RECORDS = {each.TYPE: default_record(each.TYPE) for each in (ShapeType, InputShape, OutputShape)}
"""By type, the records of the smallest blob that has no finding."""


def shorter_lists(cases: tuple[Case, ...]) -> Iterator[tuple[Case, ...]]:
    """The last case alone, and then the list without each half, each quarter, and so on. None is empty."""
    size = len(cases) // 2
    if size:
        yield cases[-1:]
    while size:
        yield from (cases[:start] + cases[start + size :] for start in range(0, len(cases), size))
        size //= 2


def weight(case: Case) -> tuple[int, int, int]:
    """What shrinking lowers: the size, then the op's tensors, then the bytes that are not zero."""
    return len(case.data), case.inputs + case.outputs, len(case.data) - case.data.count(0)


def smaller_forms(case: Case) -> Iterator[Case]:
    """The largest cuts come first."""
    return (form for form in _forms(case) if weight(form) < weight(case))


def _forms(case: Case) -> Iterator[Case]:
    blob = Blob(case.data)
    pieces: list[Place] = [*blob.records, blob.tail]
    yield case._replace(data=b"")
    yield from (case._replace(data=blob.bytes_at(piece)) for piece in reversed(pieces))
    bare = case._replace(data=b"".join(BARE_RECORDS.values()), inputs=0, outputs=0, shape_type=1)
    yield bare._replace(data=bare.data + blob.bytes_at(blob.tail))
    yield from (_bare_but_for(record, blob, case) for record in blob.records)
    yield from (_replaced(case, piece, b"") for piece in pieces)
    for size in (1, HEADER_SIZE, blob.tail.size // 2):
        yield _replaced(case, blob.tail, blob.bytes_at(blob.tail)[:size])
    for record in blob.records:
        payload = blob.payload_at(record)
        for length in (0, 1, len(payload) // 2):
            yield _replaced(case, record, frame(record.type, payload[:length]))
        if isinstance(record, ShapeRecord):
            yield from _with_simpler_tensors(record, blob, case)
        yield _replaced(case, record, default_record(record.type))
    yield case._replace(inputs=0)
    yield case._replace(outputs=0)


def _with_simpler_tensors(record: ShapeRecord, blob: Blob, case: Case) -> Iterator[Case]:
    side, entries = f"{record.SIDE}s", [blob.bytes_at(tensor) for tensor in record.tensors]
    for kept in (*([entry] for entry in entries), entries[1:], []):
        fewer = _replaced(case, record, frame(record.type, b"".join(kept)))
        yield fewer._replace(**{side: len(kept)})  # type: ignore[arg-type]
        yield fewer
    for tensor in record.tensors:
        for shape in ((), (1,) * len(tensor.shape), tensor.shape):
            yield _replaced(case, tensor, encode_tensor(0, shape))


def _replaced(case: Case, place: Place, data: bytes) -> Case:
    return case._replace(data=case.data[: place.offset] + data + case.data[place.offset + place.size :])


def _bare_but_for(record: Record, blob: Blob, case: Case) -> Case:
    """The smallest valid blob with this one record, and with the facts of the op that the record is about."""
    records = {OpName.TYPE: b"", **BARE_RECORDS, record.type: blob.bytes_at(record)}
    return case._replace(
        data=b"".join(records.values()),
        inputs=case.inputs if record.type == InputShape.TYPE else 0,
        outputs=case.outputs if record.type == OutputShape.TYPE else 0,
        shape_type=case.shape_type if record.type == ShapeType.TYPE else 1,
    )
