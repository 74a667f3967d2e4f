"""New blobs, as a producer would write them."""

from __future__ import annotations

from ..arguments import several, whole
from ..blob import MAX_BLOB_SIZE, Blob, too_large
from ..errors import BadValueError
from ..layout.record import frame
from ..meaning.item import DTypes, as_blob
from ..meaning.producers import Producer, ProducerName, producer_named
from ..records import SHAPE_RECORDS, OpName, ShapeType, read_record_type
from ..tensor import ZERO_SLOTS, Side, Tensor, encode_tensor
from .assignments import RecordField
from .edits import Edits, assignments_of
from .options import edits_or_flags
from .patch import patch

DEFAULT_OP_NAME = "op"


def new(
    producer: ProducerName,
    edits: Edits | None = None,
    *,
    inputs: int | None = None,
    outputs: int | None = None,
    dtypes: DTypes = "auto",
    force: bool = False,
    **flags: object,
) -> Blob:
    """A producer's default blob, with `edits` or the flags of `extinfo patch` applied.

    Without a count, there are as many tensors as the edits need. A record that the producer writes only for some ops
    is there if an edit sets one of its fields.
    """
    maker, edits = producer_named(producer), edits_or_flags(edits, flags)
    assigned = dict(assignments_of(edits))
    shape_type = assigned.get(RecordField(ShapeType, ShapeType.value), ShapeType.value.default)
    added = set(map(read_record_type, several(edits.add, "a list of records")))
    wanted = {target.record.TYPE for target in assigned} - added
    records = {each: maker.default_record(each) for each in maker.order if each in maker.required or each in wanted}
    if OpName.TYPE in records:
        records[OpName.TYPE] = frame(OpName.TYPE, DEFAULT_OP_NAME.encode())
    for (side, declared), given in zip(SHAPE_RECORDS.items(), (inputs, outputs), strict=True):
        tensors = _tensor_count(side, given, edits)
        records[declared.TYPE] = frame(declared.TYPE, _default_entry(maker, side, whole(shape_type)) * tensors)
    return patch(b"".join(records.values()), edits, dtypes=dtypes, force=force)


def _tensor_count(side: Side, given: int | None, edits: Edits) -> int:
    if given is None:
        given = _tensors_needed(side, edits)
    tensors = whole(given)
    if tensors < 0:
        raise BadValueError(f"expected 0 or more {side}s, found {tensors}")
    if tensors * Tensor.size > MAX_BLOB_SIZE:
        raise too_large()
    return tensors


def _tensors_needed(side: Side, edits: Edits) -> int:
    if edits.shapes_from is not None:
        template = as_blob(edits.shapes_from)
        return len({"input": template.inputs, "output": template.outputs}[side])
    return max((whole(tensor.position) + 1 for tensor in edits.tensors if tensor.side == side), default=0)


def _default_entry(producer: Producer, side: Side, shape_type: int) -> bytes:
    shape = ZERO_SLOTS if producer.leaves_blank(side, shape_type) else ()
    return encode_tensor(producer.numbering.word("float32"), shape, producer.slots_for(side))
