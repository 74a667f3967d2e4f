"""Rules on the values inside records. No parser checks these, so the harm comes later."""

from collections.abc import Iterator

from ..blob import first
from ..layout.record import FixedRecord
from ..meaning import dtypes
from ..meaning.tensors import SPILLED_WORDS
from ..phrases import bracketed, count
from ..records import SHAPE_RECORDS, Bitmap, InputIndex, OpName, OutputIndex, ShapeRecord, TopicType
from ..tensor import (
    ABSENT_DTYPE,
    DIMS,
    DUMMY_SHAPE,
    MAX_RANK,
    SPACES,
    UNKNOWN_DIM,
    UNKNOWN_RANK,
    Side,
    Tensor,
    byte_size,
)
from .scope import OddShape, Scope
from .table import Hit, Logged, rule

_UNMAPPED = -1  # what MindSpore stores for a type that it has no number for


@rule(
    OddShape,
    """A shape seems to lack its end marker.

    Without INT64_MIN after the last dim, a parser reads the padding as dims, and the tensor gets rank 8. `validate`
    reports this if the last two slots are zero, or if the last slot holds spaces. The rule skips the outputs of a
    DEPEND_COMPUTE op, because producers leave those shapes blank.

    Write the shape again with `extinfo patch --shape`.""",
)
def missing_end_marker(odd: OddShape, scope: Scope) -> Iterator[Hit]:
    shape = odd.tensor.shape
    if len(shape) == MAX_RANK and (shape[-2:] == (0, 0) or shape[-1] == SPACES):
        yield Hit(odd.tensor, f"{odd.title}: expected an end marker, found the 8 dims {bracketed(shape)}")


@rule(
    OddShape,
    """A dim is negative, and is not a special value such as -1.

    -1 is an unknown dim. -2 (unknown rank) and -3 (dummy shape) are valid only as the whole shape: [-2] or [-3].

    Write the shape again with `extinfo patch --shape`.""",
)
def invalid_dim(odd: OddShape, scope: Scope) -> Iterator[Hit]:
    shape = odd.tensor.shape
    if min(shape) < UNKNOWN_DIM and shape not in (UNKNOWN_RANK, DUMMY_SHAPE):
        message = f"{odd.title}: expected dims of -1 or more, or just [-2], found {bracketed(shape)}"
        yield Hit(odd.tensor.slot_span(shape.index(min(shape))), message)


@rule(
    OddShape,
    """A tensor's element count, or its size in bytes, overflows an int64.

    GE cannot calculate the size of such a tensor. The dims are usually uninitialised memory.

    Write the shape again with `extinfo patch --shape`.""",
)
def size_overflow(odd: OddShape, scope: Scope) -> Iterator[Hit]:
    shape, dtype = odd.tensor.shape, scope.item.numbering.dtypes.get(odd.tensor.dtype)
    if min(shape) > 0 and byte_size(shape, (dtype and dtype.bits) or 1) is None:
        message = f"{odd.title}: expected a size up to {DIMS.stop - 1}, found {bracketed(shape)}, which overflows"
        yield Hit(odd.tensor, message)


@rule(
    ShapeRecord,
    """A tensor's dtype number does not exist in the blob's numbering.

    The number may come from another numbering: GE, TensorFlow and MindSpore agree only on int32, uint8 and int64. This
    rule accepts the numbers that producers write for an absent tensor, or for a type that their numbering lacks.

    Set the dtype with `extinfo patch --dtype`, or name the numbering with `--dtypes`.""",
)
def unknown_dtype(record: ShapeRecord, scope: Scope) -> Iterator[Hit]:
    numbering = scope.item.numbering
    known = numbering.dtypes
    for position, tensor in enumerate(record.tensors):
        word = tensor.dtype
        if word != 0 and word not in known and not _is_left_by_producer(tensor, record.SIDE, numbering):
            message = f"{record.SIDE} {position}: expected a dtype of the {numbering.name} numbering, found {word}"
            yield Hit(tensor.dtype_span, message)


def _is_left_by_producer(tensor: Tensor, side: Side, numbering: dtypes.Numbering) -> bool:
    """Whether a producer may have left this word, which names no dtype. An unknown one may have left any."""
    word = tensor.dtype
    may_be_ge_cpu = numbering in (dtypes.GE_UNFILLED, dtypes.MINDSPORE)
    return (
        numbering is dtypes.NONE
        or (word == ABSENT_DTYPE and tensor.is_absent)
        or (word == _UNMAPPED and numbering is dtypes.MINDSPORE)
        or (word in SPILLED_WORDS and may_be_ge_cpu and side == "output")
    )


@rule(
    Scope,
    """An index list names a tensor that the op does not have.

    The device does not check the indices while it parses the blob. A bad input index has no effect. A bad output index
    causes a failure after the kernel has run.

    Set the list with `extinfo patch --set RECORD.indices=0,1`.""",
    only_if=lambda scope: InputIndex.TYPE in scope.types or OutputIndex.TYPE in scope.types,
)
def index_out_of_range(scope: Scope, _: Scope) -> Iterator[Hit]:
    for declared in (InputIndex, OutputIndex):
        side = declared.SIDE
        tensors = scope.op.tensor_count(side)
        if tensors is None and (shapes := first(scope.records, SHAPE_RECORDS[side])):
            tensors = len(shapes.tensors)
        for record in scope.records:
            if isinstance(record, declared) and tensors is not None and max(record.indices, default=-1) >= tensors:
                yield Hit(record, f"index {max(record.indices)} is too large for an op with {count(tensors, side)}")


@rule(
    tuple(each for each in FixedRecord.__subclasses__() if each.ENUMS),
    """An enum or a flag has a value that no known release defines.

    Parsers accept the value, but the kernel's behaviour is then undefined. The shape type 0 also breaks this rule. GE
    assumes 0 for an op that has no shape type, but no producer writes 0 into a blob.

    Set the field with `extinfo patch --set`.""",
)
def unknown_value(record: FixedRecord, scope: Scope) -> Iterator[Hit]:
    for field in record.ENUMS:
        value = record[field.position]
        if value not in field.notation.names:
            expected = ", ".join(field.notation.names.values())
            yield Hit(field.span(record), f"{record.kind} {field.name}: expected one of {expected}, found {value}")


@rule(
    TopicType,
    """The topic_type record has the old layout of 2021.

    In 2021 the whole value was the placement, from 0 to 3. Now the placement is in bits 4 and 5, so today's runtimes
    read 1, 2 and 3 as device_only, and give no message.

    Write the record again: `extinfo patch --remove topic_type --add topic_type --placement P`.""",
    logged=[
        Logged(
            f"Node[{{op}}] parse ext {words} {{value}}.",
            "a runtime of 2021 was given the topic type {value}, which is in today's form",
        )
        for words in (
            "shape type failed as need 0 1 2 3 but",
            "topic type failed as need 0 1 2 3 but",
            "topic type failed because it requires 0 1 2 3 but got",
        )
    ],
)
def old_topic_type(record: TopicType, scope: Scope) -> Iterator[Hit]:
    if placement := record.placement_in_2021:
        message = f"expected a placement in bits 4 and 5, found {record.value}: {placement} in 2021, device_only today"
        yield Hit(TopicType.value.span(record), message)


_WITH_UNUSED_BITS: tuple[type[Bitmap | TopicType], ...] = (Bitmap, TopicType)


@rule(
    _WITH_UNUSED_BITS,
    """The bitmap or the topic type has bits set that nothing reads or writes.

    The bits may come from a newer release, or from uninitialised memory.

    Clear the bits with `extinfo patch --set RECORD.other_bits=0`.""",
)
def unused_bits(record: Bitmap | TopicType, scope: Scope) -> Iterator[Hit]:
    if record.other_bits and not (isinstance(record, TopicType) and record.placement_in_2021):
        yield Hit(record, f"{record.kind}: expected the unused bits to be 0, found {record.other_bits:#x}")


@rule(
    OpName,
    """The op name holds a NUL byte.

    The record's length says where the name ends, so the name needs no NUL. A NUL becomes part of the name. If the op
    fails, the runtime's log line stops at the NUL.

    Write the name again with `extinfo patch --op-name`.""",
)
def nul_in_op_name(record: OpName, scope: Scope) -> Iterator[Hit]:
    if b"\0" in record.name:
        yield Hit(record, f"expected a name without NUL, found one at position {record.name.index(0)}")
