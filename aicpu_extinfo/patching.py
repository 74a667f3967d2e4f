"""A whole set of edits, applied and checked: what `patch`, `new` and `build` do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import edits as edit
from .blob import MAX_BLOB_SIZE, Blob, too_large
from .dtypes import Numbering
from .edits import TensorEdit
from .errors import BadValueError, RefusedError
from .layout import Field, frame
from .op import UNKNOWN_OP, Op
from .producers import Producer, numbering_of, producer_named
from .records import (
    SHAPE_RECORDS,
    AsyncWait,
    Bitmap,
    OpName,
    SessionInfo,
    ShapeType,
    TopicType,
    UpdateAddr,
    WorkspaceInfo,
)
from .tensor import ZERO_SLOTS, Side, Tensor, encode_tensor
from .validation import Finding, errors_in, faults, validate

DEFAULT_OP_NAME = "op"


class Edits(NamedTuple):
    """The edit flags of `extinfo patch`. Tensors are numbered as in the blob before the patch."""

    tensors: Sequence[TensorEdit] = ()
    session_id: int | None = None
    kernel_id: int | None = None
    session_flag: bool | None = None
    static: bool | None = None
    event_id: int | None = None
    workspace_size: int | None = None
    workspace_addr: int | None = None
    shape_type: int | str | None = None
    placement: int | str | None = None
    qos: int | None = None
    update_addr: int | str | None = None
    op_name: str | bytes | None = None
    shapes_from: Blob | None = None
    drop_inputs: Sequence[int] = ()
    add: Sequence[str | int] = ()
    remove: Sequence[str | int] = ()
    occurrence: int | None = None

    def fields(self) -> Iterator[tuple[Field, int | str]]:
        """The fields that these edits set, in order."""
        for name, field in FIELD_EDITS.items():
            value = getattr(self, name)
            if value is not None:
                if field in _SWITCHES_ON:
                    yield _SWITCHES_ON[field], 1
                yield field, value


FIELD_EDITS = {
    "session_id": SessionInfo.session_id,
    "kernel_id": SessionInfo.kernel_id,
    "session_flag": SessionInfo.flag,
    "static": Bitmap.static,
    "event_id": AsyncWait.wait_id,
    "workspace_size": WorkspaceInfo.workspace_size,
    "workspace_addr": WorkspaceInfo.workspace_addr,
    "shape_type": ShapeType.value,
    "placement": TopicType.placement,
    "qos": TopicType.qos,
    "update_addr": UpdateAddr.value,
}
_SWITCHES_ON = {SessionInfo.session_id: SessionInfo.flag, AsyncWait.wait_id: AsyncWait.wait_type}


def patch(
    blob: Blob, edits: Edits, *, dtypes: str | Numbering = "auto", op: Op = UNKNOWN_OP, force: bool = False
) -> Blob:
    """Apply `edits`. Unless forced, refuse a result that is faulty, or that has an error which `blob` did not have."""
    try:
        result = _apply(blob, edits, dtypes, force)
    except RefusedError as error:
        for fault in faults(blob):  # the likelier cause of a record that seems to be missing
            raise RefusedError(f"{fault.message}; and {error.message}", fault.offset) from None
        raise
    if not force:
        _refuse("the result would be faulty", faults(result))
        if errors := errors_in(validate(result, op=op)):
            before = Counter(error.rule for error in errors_in(validate(blob, op=op)))
            new_rules = Counter(error.rule for error in errors) - before
            _refuse("the runtime would reject the result", [error for error in errors if error.rule in new_rules])
    return result


def require_valid(blob: Blob) -> None:
    _refuse("the result fails validation", errors_in(validate(blob)))


def _refuse(verdict: str, findings: Sequence[Finding]) -> None:
    if findings:
        raise RefusedError(f"{verdict}: {findings[0].message}; --force writes it anyway", findings[0].offset)


def _apply(blob: Blob, edits: Edits, dtypes: str | Numbering, force: bool) -> Blob:
    occurrence = edits.occurrence
    if lost := {tensor.position for tensor in edits.tensors if tensor.side == "input"}.intersection(edits.drop_inputs):
        raise RefusedError(f"input {min(lost)} is both edited and dropped")
    if any(tensor.dtype is not None for tensor in edits.tensors):
        dtypes = numbering_of(blob, dtypes)  # now, since adding or removing a record can change the guess
    for kind in edits.remove:
        blob = edit.remove_record(blob, kind, occurrence=occurrence)
    for kind in edits.add:
        blob = edit.add_record(blob, kind)
    for field, value in edits.fields():
        blob = edit.set_field(blob, field, value, occurrence=occurrence)
    if edits.op_name is not None:
        blob = edit.set_op_name(blob, edits.op_name, occurrence=occurrence)
    if edits.shapes_from is not None:
        blob = edit.copy_shapes(blob, edits.shapes_from, occurrence=occurrence, force=force)
    if edits.tensors:
        blob = edit.set_tensors(blob, edits.tensors, dtypes=dtypes, occurrence=occurrence, force=force)
    if edits.drop_inputs:
        blob = edit.drop_inputs(blob, edits.drop_inputs, occurrence=occurrence)
    return blob


NO_EDITS = Edits()


def new(
    producer: str,
    edits: Edits = NO_EDITS,
    *,
    inputs: int | None = None,
    outputs: int | None = None,
    dtypes: str | Numbering = "auto",
    force: bool = False,
) -> Blob:
    """A producer's default blob with `edits` applied. Without a count, there are as many tensors as the edits need."""
    maker = producer_named(producer)
    shape_type = ShapeType.value.read(ShapeType.value.default if edits.shape_type is None else edits.shape_type)
    records = {record_type: maker.default_record(record_type) for record_type in maker.required}
    if OpName.TYPE in records:
        records[OpName.TYPE] = frame(OpName.TYPE, DEFAULT_OP_NAME.encode())
    for (side, declared), given in zip(SHAPE_RECORDS.items(), (inputs, outputs), strict=True):
        tensors = _tensors_needed(side, edits) if given is None else given
        if tensors < 0:
            raise BadValueError(f"expected 0 or more {side}s, found {tensors}")
        if tensors * Tensor.size > MAX_BLOB_SIZE:
            raise too_large()
        records[declared.TYPE] = frame(declared.TYPE, _default_entry(maker, side, shape_type) * tensors)
    return patch(Blob(b"".join(records.values())), edits, dtypes=dtypes, force=force)


def _tensors_needed(side: Side, edits: Edits) -> int:
    if edits.shapes_from is not None:
        return len(edits.shapes_from.inputs if side == "input" else edits.shapes_from.outputs)
    return max((tensor.position + 1 for tensor in edits.tensors if tensor.side == side), default=0)


def _default_entry(producer: Producer, side: Side, shape_type: int) -> bytes:
    is_blank = producer.leaves_blank(side, shape_type)
    return encode_tensor(producer.numbering.word("float32"), ZERO_SLOTS if is_blank else (), producer.blank_slots)
