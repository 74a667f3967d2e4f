"""Single edits. Each returns a new blob, and changes only the bytes that the runtime's own update would change."""

from bisect import bisect
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar, cast

from ..arguments import in_order, several, whole
from ..blob import Blob, Splice, shape_type_in
from ..errors import BadValueError, RefusedError
from ..layout.fields import Field, Span
from ..layout.record import Record, frame, kind_of
from ..meaning.dtypes import NONE
from ..meaning.item import BlobLike, DTypes, Item, as_blob, as_item, numbering_of
from ..meaning.producers import COMMON_ORDER, Producer, guess_producer, lacks_shape
from ..meaning.selection import Occurrence, pick, pick_any, shape_record_for, tensor_at
from ..meaning.tensors import TensorInfo
from ..phrases import count
from ..records import (
    DEPEND_SHAPE_RANGE,
    SHAPE_RECORDS,
    InputIndex,
    InputShape,
    ShapeRecord,
    default_record,
    read_record_type,
)
from ..tensor import Shape, Side, Tensor, encode_tensor
from .assignments import Assignment
from .typed_shapes import read_ranges

R = TypeVar("R", bound=Record)


class TensorEdit(NamedTuple):
    """What to change in one tensor. `ranges` holds a (minimum, maximum) for each dim."""

    side: Side
    position: int
    shape: Sequence[int] | None = None
    dtype: str | int | None = None
    ranges: Sequence[tuple[int, int]] | None = None


def _in_slices(blob: Blob, records: Sequence[R]) -> Iterator[tuple[list[R], Sequence[Record]]]:
    """`records`, grouped by slice, each group with all the records of its slice."""
    offsets = {record.offset: record for record in records}
    for neighbours in blob.slices:
        if group := [offsets[each.offset] for each in neighbours if each.offset in offsets]:
            yield group, neighbours


def set_field(blob: BlobLike, field: Field, value: int | str, *, occurrence: Occurrence = None) -> Blob:
    """Set one field, such as `SessionInfo.kernel_id` or `TopicType.placement`."""
    if not isinstance(field, Field):
        raise BadValueError(f"expected a field such as SessionInfo.kernel_id, found {field!r:.60}")
    blob, number = as_blob(blob), field.read(value)
    return blob.spliced(
        (field.span(record), field.codec.pack(field.insert(record[field.word.position], number)))
        for record in pick(blob, field.owner, occurrence)
    )


def assign(blob: Blob, assignment: Assignment, *, occurrence: Occurrence = None) -> Blob:
    (declared, field), value = assignment
    if isinstance(value, bytes):
        return blob.spliced((record, frame(record.type, value)) for record in pick(blob, declared, occurrence))
    return set_field(blob, cast(Field, field), value, occurrence=occurrence)


def read_tensor_edits(edits: Iterable[TensorEdit]) -> list[TensorEdit]:
    listed = several(edits, "a list of TensorEdit")
    if not all(isinstance(edit, TensorEdit) for edit in listed):
        raise BadValueError(f"expected a list of TensorEdit, found {edits!r:.60}")
    return listed


def set_tensors(
    blob: BlobLike,
    edits: Collection[TensorEdit],
    *,
    dtypes: DTypes = "auto",
    occurrence: Occurrence = None,
    force: bool = False,
) -> Blob:
    """Set shapes and dtypes. `force` allows an output's shape under DEPEND_COMPUTE."""
    edits = read_tensor_edits(edits)
    if len({(edit.side, edit.position) for edit in edits}) < len(edits):
        raise BadValueError("a tensor has two edits, and one would be lost")
    numbering = NONE
    if any(edit.dtype is not None for edit in edits):
        numbering = numbering_of(blob, dtypes)
    blob = as_blob(blob)
    producer = guess_producer(blob)
    splices: list[Splice] = []
    for edit, tensor, shape_type in _edited_tensors(blob, edits, occurrence):
        word = tensor.dtype
        if edit.dtype is not None:
            word = numbering.word(edit.dtype)
        shape = _new_shape(producer, tensor, edit, shape_type, force)
        splices.append((tensor, encode_tensor(word, shape, tensor.slots)))
    return blob.spliced(splices)


def _edited_tensors(
    blob: Blob, edits: Collection[TensorEdit], occurrence: Occurrence
) -> Iterator[tuple[TensorEdit, Tensor, int | None]]:
    """Each edit with each tensor that it means, and the shape type that holds there."""
    for side in dict.fromkeys(edit.side for edit in edits):
        for record, shape_type in _with_shape_types(blob, pick(blob, shape_record_for(side), occurrence), occurrence):
            for edit in edits:
                if edit.side == side:
                    yield edit, tensor_at(record.tensors, side, edit.position), shape_type


def _with_shape_types(blob: Blob, records: list[R], occurrence: Occurrence) -> list[tuple[R, int | None]]:
    """Each record with the shape type of its slice."""
    if occurrence is None:  # then the record occurs only once, so the blob has one slice
        return [(records[0], blob.shape_type)]
    typed = ((group, shape_type_in(neighbours)) for group, neighbours in _in_slices(blob, records))
    return [(record, shape_type) for group, shape_type in typed for record in group]


def _new_shape(
    producer: Producer | None, tensor: Tensor, edit: TensorEdit, shape_type: int | None, force: bool
) -> Shape:
    if edit.shape is None:
        shape = tensor.shape
    elif not force and lacks_shape(producer, tensor, edit.side, shape_type):
        raise _computed(edit.position)
    else:
        shape = tuple(in_order(edit.shape, "a shape such as (4, 8)"))
    if edit.ranges is None:
        return shape
    return _with_maxima(shape, edit, shape_type)


def _with_maxima(shape: Shape, edit: TensorEdit, shape_type: int | None) -> Shape:
    """Each unknown dim becomes the maximum of its range, because the host must allocate for the largest output."""
    if edit.side != "output" or shape_type != DEPEND_SHAPE_RANGE:
        raise RefusedError("a range applies only to an output, and only if the shape type is DEPEND_SHAPE_RANGE")
    maxima = [maximum for _, maximum in read_ranges(edit.ranges)]
    if len(maxima) > len(shape):
        raise RefusedError(f"{count(len(maxima), 'range')} given, but output {edit.position} has rank {len(shape)}")
    bounded = [maximum if dim < 0 else dim for dim, maximum in zip(shape, maxima, strict=False)]
    return (*bounded, *shape[len(bounded) :])


def _computed(position: int) -> RefusedError:
    message = f"the shape type is DEPEND_COMPUTE, so the kernel gives the shape of output {position}, not the blob"
    return RefusedError(message, argument="force")


def copy_shapes(blob: Blob, template: BlobLike, *, occurrence: Occurrence = None, force: bool = False) -> Blob:
    """Take every shape from `template`, which must have as many tensors. Dtypes stay.

    A sliced template gives each slice the shapes of its own slice. Any other gives its shapes to every slice.
    """
    item, source = Item(blob), as_item(template)
    splices: list[Splice] = []
    for side, declared in SHAPE_RECORDS.items():
        ours = pick(blob, declared, occurrence)
        for record, tensors in zip(ours, _template_tensors(source, declared, occurrence, len(ours)), strict=True):
            if len(tensors) != len(record.tensors):
                raise RefusedError(
                    f"the template has {count(len(tensors), side)}, but the blob has {len(record.tensors)}"
                )
            for old, new in zip(item.tensors_of(record), tensors, strict=True):
                if old.stored.shape != new.stored.shape:
                    splices.append((old.stored, _copied(old, new, force)))
    return blob.spliced(splices)


def _template_tensors(
    template: Item, declared: type[ShapeRecord], occurrence: Occurrence, needed: int
) -> list[tuple[TensorInfo, ...]]:
    if len(template.slices) == 1:
        return _picked_from(template, declared, None) * needed
    tensors = _picked_from(template, declared, occurrence)
    if len(tensors) != needed:
        raise RefusedError(f"the template has {count(len(tensors), 'slice')}, but the blob has {needed}")
    return tensors


def _picked_from(template: Item, declared: type[ShapeRecord], occurrence: Occurrence) -> list[tuple[TensorInfo, ...]]:
    try:
        return list(map(template.tensors_of, pick(template.blob, declared, occurrence)))
    except RefusedError as error:
        raise RefusedError(f"in the template, {error}") from None


def _copied(old: TensorInfo, new: TensorInfo, force: bool) -> bytes:
    if new.shape is None and not force:
        raise RefusedError(f"the template's {new.title} is {new.describe_shape()}", argument="force")
    if old.is_computed and not force:
        raise _computed(old.position)
    return encode_tensor(old.stored.dtype, new.stored.shape, old.stored.slots)


def drop_inputs(blob: Blob, positions: Collection[int], *, occurrence: Occurrence = None) -> Blob:
    """Remove inputs, all numbered as they are now, and renumber the index list."""
    dropped = set(map(whole, positions))
    splices: list[Splice] = []
    for group, neighbours in _in_slices(blob, pick(blob, InputShape, occurrence)):
        splices += [(record, _without_tensors(blob, record, dropped)) for record in group]
        splices += [(each, _renumbered(each, dropped)) for each in neighbours if isinstance(each, InputIndex)]
    return blob.spliced(splices)


def _without_tensors(blob: Blob, record: InputShape, dropped: set[int]) -> bytes:
    for position in sorted(dropped):
        tensor_at(record.tensors, "input", position)  # refuses an input that is not there
    kept = (tensor for position, tensor in enumerate(record.tensors) if position not in dropped)
    return frame(record.type, b"".join(map(blob.bytes_at, kept)))


def _renumbered(index_list: InputIndex, dropped: set[int]) -> bytes:
    """Each index moves down by the number of dropped inputs before it."""
    gaps = sorted(dropped)
    return InputIndex.encode(index - bisect(gaps, index) for index in index_list.indices if index not in dropped)


def remove_record(blob: Blob, kind: str | int, *, occurrence: Occurrence = None) -> Blob:
    return blob.spliced((record, b"") for record in pick_any(blob, read_record_type(kind), occurrence))


def add_record(blob: Blob, kind: str | int) -> Blob:
    """Insert a default record where the blob's producer would put it. Every slice gets one, so it stays sliced."""
    record_type = read_record_type(kind)
    if any(record.type == record_type for record in blob.records):
        raise RefusedError(f"the blob already has the record {kind_of(record_type)}")
    order, added = _order_with(record_type, guess_producer(blob)), default_record(record_type)
    return blob.spliced((Span(_place_for(record_type, order, records), 0), added) for records in blob.slices)


def _order_with(record_type: int, producer: Producer | None) -> tuple[int, ...]:
    if producer and record_type in producer.order:
        return producer.order
    return COMMON_ORDER


def _place_for(record_type: int, order: tuple[int, ...], records: Sequence[Record]) -> int:
    """After the last of `records` that comes earlier in the order. A type that no producer writes goes to the end."""
    if not records:
        return 0
    earlier = records
    if record_type in order:
        earlier = [record for record in records if record.type in order[: order.index(record_type)]]
    return max((record.offset + record.size for record in earlier), default=records[0].offset)
