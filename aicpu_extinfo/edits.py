"""Single edits. Each returns a new blob, and changes only the bytes that the runtime's own update would change."""

from __future__ import annotations

import bisect
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypeVar

from .blob import Blob, Splice, shape_type_in
from .dtypes import NONE, Numbering
from .errors import BadValueError, RefusedError
from .layout import Field, Record, Span, frame, kind_of
from .meaning import is_computed_side, tensor_meanings
from .producers import COMMON_ORDER, numbering_of, producer_of
from .records import (
    DEPEND_SHAPE_RANGE,
    KINDS,
    SHAPE_RECORDS,
    InputIndex,
    InputShape,
    OpName,
    default_record,
    read_record_type,
)
from .tensor import SIDES, Shape, Side, Tensor, encode_tensor
from .words import count

R = TypeVar("R", bound=Record)


class TensorEdit(NamedTuple):
    """What to change in one tensor. `ranges` holds a (minimum, maximum) for each dim."""

    side: Side
    position: int
    shape: Sequence[int] | None = None
    dtype: str | int | None = None
    ranges: Sequence[tuple[int, int]] | None = None


def pick(blob: Blob, declared: type[R], occurrence: int | None = None) -> R:
    """The one record of a type, or the one that `occurrence` picks among several."""
    record = _pick(blob, declared.TYPE, occurrence)
    if not isinstance(record, declared):
        raise RefusedError(f"{record.kind} has a length that its type cannot have", record.offset)
    return record


def _pick(blob: Blob, record_type: int, occurrence: int | None) -> Record:
    copies = [record for record in blob.records if record.type == record_type]
    if not copies:
        name = KINDS.name(record_type)
        raise RefusedError(f"the blob has no {kind_of(record_type)} record; `patch --add {name}` inserts one")
    is_picked = len(copies) == 1 if occurrence is None else 0 <= occurrence < len(copies)
    if not is_picked:
        choices = f"0 to {len(copies) - 1}" if len(copies) > 1 else "0"
        raise RefusedError(f"{kind_of(record_type)} occurs {count(len(copies), 'time')}: give --occurrence {choices}")
    return copies[occurrence or 0]


def slice_of(blob: Blob, record: Record) -> Sequence[Record]:
    return next(records for records in blob.slices if record.offset <= records[-1].offset)


def tensor_at(tensors: Sequence[Tensor], side: Side, position: int) -> Tensor:
    if not 0 <= position < len(tensors):
        raise RefusedError(f"{side} {position} is out of range: the blob has {count(len(tensors), side)}, from 0")
    return tensors[position]


def set_field(blob: Blob, field: Field, value: int | str, *, occurrence: int | None = None) -> Blob:
    """Set one field, such as `SessionInfo.kernel_id` or `TopicType.placement`."""
    record = pick(blob, field.owner, occurrence)
    word = field.insert(record[field.word.position], field.read(value))
    return blob.spliced([(field.span(record), field.codec.pack(word))])


def set_op_name(blob: Blob, name: str | bytes, *, occurrence: int | None = None) -> Blob:
    payload = name if isinstance(name, bytes) else name.encode(errors="surrogateescape")
    return blob.spliced([(pick(blob, OpName, occurrence), frame(OpName.TYPE, payload))])


def set_tensors(
    blob: Blob,
    edits: Collection[TensorEdit],
    *,
    dtypes: str | Numbering = "auto",
    occurrence: int | None = None,
    force: bool = False,
) -> Blob:
    """Set shapes and dtypes. `force` allows an output's shape under DEPEND_COMPUTE."""
    if len({(edit.side, edit.position) for edit in edits}) < len(edits):
        raise BadValueError("a tensor has two edits, and one would be lost")
    numbering = numbering_of(blob, dtypes) if any(edit.dtype is not None for edit in edits) else NONE
    splices: list[Splice] = []
    for side in dict.fromkeys(edit.side for edit in edits):
        if side not in SIDES:
            raise BadValueError(f"expected input or output, found {side!r}")
        record = pick(blob, SHAPE_RECORDS[side], occurrence)
        shape_type = shape_type_in(blob.records if occurrence is None else slice_of(blob, record))
        for edit in edits:
            if edit.side == side:
                tensor = tensor_at(record.tensors, side, edit.position)
                word = tensor.dtype if edit.dtype is None else numbering.word(edit.dtype)
                splices.append((tensor, encode_tensor(word, _new_shape(tensor, edit, shape_type, force), tensor.slots)))
    return blob.spliced(splices)


def _new_shape(tensor: Tensor, edit: TensorEdit, shape_type: int | None, force: bool) -> Shape:
    if edit.shape is not None and is_computed_side(edit.side, shape_type) and not force:
        raise RefusedError(
            f"under DEPEND_COMPUTE the shape of output {edit.position} comes from running the op, not from the blob; "
            "--force writes it anyway"
        )
    shape = tensor.shape if edit.shape is None else tuple(edit.shape)
    if edit.ranges is None:
        return shape
    if edit.side != "output" or shape_type != DEPEND_SHAPE_RANGE:
        raise RefusedError("a range applies only to an output under DEPEND_SHAPE_RANGE")
    if len(edit.ranges) > len(shape):
        raise RefusedError(f"{count(len(edit.ranges), 'range')} for output {edit.position}, of rank {len(shape)}")
    bounded = [maximum if dim < 0 else dim for dim, (_, maximum) in zip(shape, edit.ranges, strict=False)]
    return (*bounded, *shape[len(bounded) :])


def copy_shapes(blob: Blob, template: Blob, *, occurrence: int | None = None, force: bool = False) -> Blob:
    """Take every shape from `template`, which must have as many tensors. Dtypes stay."""
    edits = []
    for side, declared in SHAPE_RECORDS.items():
        ours = pick(blob, declared, occurrence).tensors
        try:
            theirs = pick(template, declared, occurrence if len(template.slices) > 1 else None)
        except RefusedError as error:
            raise RefusedError(f"in the template, {error}") from None
        if len(theirs.tensors) != len(ours):
            raise RefusedError(f"the template has {count(len(theirs.tensors), side)}, but the blob has {len(ours)}")
        for source in tensor_meanings(theirs, numbering_of(template), template.shape_type):
            if source.tensor.shape == ours[source.position].shape:
                continue
            if source.shape is None and not force:
                raise RefusedError(f"the template's {source.title} is {source.describe_shape()}; --force copies it")
            edits.append(TensorEdit(side, source.position, source.tensor.shape))
    return set_tensors(blob, edits, occurrence=occurrence, force=force)


def drop_inputs(blob: Blob, positions: Iterable[int], *, occurrence: int | None = None) -> Blob:
    """Remove inputs, all numbered as they are now, and renumber the index list."""
    record = pick(blob, InputShape, occurrence)
    dropped = {position: tensor_at(record.tensors, "input", position) for position in positions}
    kept = b"".join(blob.bytes_at(tensor) for position, tensor in enumerate(record.tensors) if position not in dropped)
    splices: list[Splice] = [(record, frame(record.type, kept))]
    gaps = sorted(dropped)
    for listed in slice_of(blob, record):
        if isinstance(listed, InputIndex):
            indices = [index - bisect.bisect(gaps, index) for index in listed.indices if index not in dropped]
            splices.append((listed, InputIndex.encode(indices)))
    return blob.spliced(splices)


def remove_record(blob: Blob, kind: str | int, *, occurrence: int | None = None) -> Blob:
    return blob.spliced([(_pick(blob, read_record_type(kind), occurrence), b"")])


def add_record(blob: Blob, kind: str | int) -> Blob:
    """Insert a default record where the blob's producer would put it. Every slice gets one, so it stays sliced."""
    record_type = read_record_type(kind)
    if any(record.type == record_type for record in blob.records):
        raise RefusedError(f"the blob already has a {kind_of(record_type)} record")
    producer = producer_of(blob)
    order = producer.order if producer and record_type in producer.order else COMMON_ORDER
    earlier = order[: order.index(record_type)] if record_type in order else None
    splices: list[Splice] = []
    for records in blob.slices:
        ends = [record.offset + record.size for record in records if earlier is None or record.type in earlier]
        start = records[0].offset if records else 0
        splices.append((Span(max(ends, default=start), 0), default_record(record_type)))
    return blob.spliced(splices)
