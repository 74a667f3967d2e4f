"""The smaller forms of an example, which shrinking tries."""

from __future__ import annotations

from collections.abc import Iterator

from ..blob import Blob, Place
from ..layout.record import HEADER_SIZE, Record, frame
from ..records import OpName, ShapeRecord, default_record
from ..strategies import Case
from ..tensor import SIDES, encode_tensor
from .defects import BARE_RECORDS
from .examples import Example, Update, case_of, tensor_count, with_count


def smaller_examples(example: Example) -> Iterator[Example]:
    """The largest cuts come first."""
    case, update = example.case, example.update
    for other in _other_cases(case):
        if _weight(other) < _weight(case):
            yield example._replace(case=other, update=update and _moved(update, case, other))
    if update and (dims := update.dims):
        for simpler in (dims[: len(dims) // 2], dims[:-1], (1,) * len(dims)):
            yield example._replace(update=update._replace(dims=simpler))


def _weight(case: Case) -> tuple[int, int, int]:
    """What shrinking lowers: the size, then the op's tensors, then the bytes that are not zero."""
    return len(case.data), case.inputs + case.outputs, -case.data.count(0)


def _moved(update: Update, old: Case, new: Case) -> Update:
    """Keep the update's distance from the last tensor. If index 3 of 3 tensors failed, then try index 1 of 1."""
    if not update.side:
        return update
    distance = tensor_count(old, update.side) - update.number
    if distance < 0:  # an index far out of range probably fails for its own value
        return update
    return update._replace(number=max(tensor_count(new, update.side) - distance, 0))


def _other_cases(case: Case) -> Iterator[Case]:
    blob = Blob(case.data)
    pieces: list[Place] = [blob.tail, *reversed(blob.records)]
    for piece in pieces:
        yield _bare_case_with(piece, blob)
        yield case._replace(data=blob.bytes_at(piece))
    for piece in pieces:
        yield _replaced(case, piece, b"")
    for size in (1, HEADER_SIZE):
        yield _replaced(case, blob.tail, blob.bytes_at(blob.tail)[:size])
    for record in blob.records:
        yield from _with_simpler_record(case, blob, record)
    for side in SIDES:
        yield with_count(case, side, 0)
        yield with_count(case, side, 1)


def _bare_case_with(piece: Place, blob: Blob) -> Case:
    """The smallest valid blob, and one piece of `blob`.

    The piece takes the place of the bare record of its type. A name goes first, and any other piece goes last.
    """
    by_type: dict[int | None, bytes] = {OpName.TYPE: b""}
    by_type.update(BARE_RECORDS.items())
    by_type[piece.type if isinstance(piece, Record) else None] = blob.bytes_at(piece)
    return case_of(b"".join(by_type.values()))


def _with_simpler_record(case: Case, blob: Blob, record: Record) -> Iterator[Case]:
    for length in (0, 1, record.length // 2):
        yield _replaced(case, record, frame(record.type, blob.payload_at(record)[:length]))
    yield _replaced(case, record, default_record(record.type))
    if isinstance(record, ShapeRecord):
        yield from _with_simpler_tensors(case, blob, record)


def _with_simpler_tensors(case: Case, blob: Blob, record: ShapeRecord) -> Iterator[Case]:
    entries = list(map(blob.bytes_at, record.tensors))
    for kept in ([], entries[-1:], entries[len(entries) // 2 :], entries[1:], entries[:-1]):
        yield with_count(_replaced(case, record, frame(record.type, b"".join(kept))), record.SIDE, len(kept))
    for tensor in record.tensors[:3]:  # if a defect needs more tensors, their values hardly matter
        for shape in ((), (1,) * len(tensor.shape), tensor.shape):
            yield _replaced(case, tensor, encode_tensor(0, shape))


def _replaced(case: Case, place: Place, data: bytes) -> Case:
    return case._replace(data=case.data[: place.offset] + data + case.data[place.offset + place.size :])
