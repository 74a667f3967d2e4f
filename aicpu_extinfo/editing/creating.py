"""New blobs, as a producer would write them, or with one chosen fault."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ..arguments import in_order, several, whole
from ..blob import MAX_BLOB_SIZE, Blob, too_large
from ..errors import BadValueError, RefusedError
from ..layout.record import frame
from ..meaning.item import DTypes, as_blob
from ..meaning.op import Op
from ..meaning.producers import Producer, ProducerName, producer_named
from ..records import SHAPE_RECORDS, OpName, ShapeType, read_record_type
from ..rules.validator import validate
from ..tensor import SIDES, ZERO_SLOTS, Side, Tensor, encode_tensor
from .assignments import RecordField
from .breaking import NEED_A_TENSOR, broken, read_fault
from .edits import Edits, assignments_of
from .operations import TensorEdit, read_tensor_edits
from .options import edits_or_flags
from .patch import patch
from .typed_shapes import read_shape

if TYPE_CHECKING:
    from typing_extensions import Unpack  # type checkers bring this module along

    from .keywords import EditKeywords

DEFAULT_OP_NAME = "op"

CountOrShapes = int | Iterable[Sequence[int]] | None


def new(
    producer: ProducerName,
    edits: Edits | None = None,
    *,
    inputs: CountOrShapes = None,
    outputs: CountOrShapes = None,
    fault: str | None = None,
    dtypes: DTypes = "auto",
    force: bool = False,
    **flags: Unpack[EditKeywords],
) -> Blob:
    """A producer's default blob, with `edits` or the flags of `extinfo patch` applied.

    `inputs` and `outputs` are each a count or a list of shapes. Without one, there are as many tensors as the edits
    and the fault need. A record that the producer writes only for some ops is there if an edit sets one of its fields.

    `fault` is one of `FAULTS`. The blob then breaks that rule, for the op that the other arguments describe.
    """
    maker, edits = producer_named(producer), edits_or_flags(edits, flags)
    counts: dict[Side, int] = {}
    for side, given in zip(SIDES, (inputs, outputs), strict=True):
        edits, counts[side] = _with_tensors(edits, side, given)
    rule = None if fault is None else read_fault(fault)
    if rule in NEED_A_TENSOR and inputs is None and not any(counts.values()):
        counts["input"] = 1
    blob = patch(_default_blob(maker, counts, edits), edits, dtypes=dtypes, force=force)
    if rule is None:
        return blob
    return _with_fault(blob, rule, Op(counts["input"] - len(set(edits.drop_inputs)), counts["output"], blob.shape_type))


def _with_tensors(edits: Edits, side: Side, given: CountOrShapes) -> tuple[Edits, int]:
    """The edits with any shapes that are given for one side, and the number of tensors on that side."""
    if given is None:
        return edits, _tensors_needed(side, edits)
    if not isinstance(given, Iterable):
        return edits, whole(given)
    shapes = in_order(given, "a count, or a list of shapes such as [(4, 8)]")
    return _with_shapes(edits, side, shapes), len(shapes)


def _with_fault(blob: Blob, rule: str, op: Op) -> Blob:
    """The edits may have left a blob on which the fault does not show, so the validator has the last word."""
    result = broken(blob, rule, _plainest)
    if all(finding.rule != rule for finding in validate(result, op=op)):
        raise RefusedError(f"no blob with these edits can break the rule {rule}")
    return result


def _plainest(options: Sequence[object]) -> object:
    if not options:
        raise RefusedError("this fault needs a tensor with a shape, and the blob has none")
    return options[0]


def _with_shapes(edits: Edits, side: Side, shapes: list[object]) -> Edits:
    """A tensor may get its shape from the list, and its dtype from an edit."""
    if not all(isinstance(shape, Iterable) for shape in shapes):
        raise BadValueError(f"{side}s: expected a list of shapes such as [(4, 8)], found {shapes!r:.60}")
    listed = dict(enumerate(map(read_shape, shapes)))
    tensors = [
        edit._replace(shape=listed.pop(edit.position, None)) if edit.side == side and edit.shape is None else edit
        for edit in read_tensor_edits(edits.tensors)
    ]
    return edits._replace(tensors=tensors + [TensorEdit(side, *each) for each in listed.items()])


def _tensors_needed(side: Side, edits: Edits) -> int:
    if edits.shapes_from is not None:
        template = as_blob(edits.shapes_from)
        return len({"input": template.inputs, "output": template.outputs}[side])
    return max((whole(tensor.position) + 1 for tensor in edits.tensors if tensor.side == side), default=0)


def _default_blob(producer: Producer, counts: dict[Side, int], edits: Edits) -> bytes:
    assigned = dict(assignments_of(edits))
    shape_type = whole(assigned.get(RecordField(ShapeType, ShapeType.value), ShapeType.value.default))
    added = set(map(read_record_type, several(edits.add, "a list of records")))
    wanted = {*producer.required, *({target.record.TYPE for target in assigned} - added)}
    records = {each: producer.default_record(each) for each in producer.order if each in wanted}
    if OpName.TYPE in records:
        records[OpName.TYPE] = frame(OpName.TYPE, DEFAULT_OP_NAME.encode())
    for side, declared in SHAPE_RECORDS.items():
        records[declared.TYPE] = frame(declared.TYPE, _default_entries(producer, side, shape_type, counts[side]))
    return b"".join(records.values())


def _default_entries(producer: Producer, side: Side, shape_type: int, tensors: int) -> bytes:
    if tensors < 0:
        raise BadValueError(f"expected 0 or more {side}s, found {tensors}")
    if tensors * Tensor.size > MAX_BLOB_SIZE:
        raise too_large()
    shape = ZERO_SLOTS if producer.leaves_blank(side, shape_type) else ()
    return encode_tensor(producer.numbering.word("float32"), shape, producer.slots_for(side)) * tensors
