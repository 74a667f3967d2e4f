"""Rules on whether a blob fits its op."""

from collections.abc import Iterator

from ..layout.fields import Span
from ..layout.record import Record
from ..meaning.item import Item
from ..meaning.op import UNKNOWN_OP
from ..phrases import count
from ..records import SHAPE_RECORDS, SHAPE_TYPES, ShapeRecord, ShapeType
from ..runtimes import DEVICE, GE_2020, HOSTS, RUNTIMES, Runtime
from ..tensor import SIDES
from .scope import Scope
from .table import Hit, Logged, rule

_OTHER_SHAPE_TYPE = "the op has shape type {expected_type} but its blob says {found_type}"


@rule(
    ShapeType,
    """The blob's shape type is not the op's.

    The host compares the blob's shape type with the op's attribute `_unknown_shape_type`. If the op has no such
    attribute, the host expects 0. The device ignores the value.

    Set the blob's shape type with `extinfo patch --shape-type`, or correct the op's attribute.""",
    HOSTS,
    [
        Logged("Node[{op}] parse ext shape type failed as need {expected_type} but {found_type}.", _OTHER_SHAPE_TYPE),
        Logged("Node:{op} parse ext shape type failed as need:{expected_type} but got:{found_type}", _OTHER_SHAPE_TYPE),
        Logged("Assert (*type == unknown_type_) failed", "the op's shape type differs from its blob's"),
    ],
)
def shape_type_mismatch(record: ShapeType, scope: Scope) -> Iterator[Hit]:
    expected = scope.op.shape_type
    if expected is not None and expected != record.value:
        message = f"expected the op's shape type {SHAPE_TYPES.name(expected)}, found {SHAPE_TYPES.name(record.value)}"
        yield Hit(ShapeType.value.span(record), message)


def _count_lines(side: str) -> list[Logged]:
    meaning = f"the op has {{count:{side}}} but its blob describes {{entries}}"
    vague = f"the blob does not describe as many {side}s as the op has"
    return [
        Logged(
            f"Node[{{op}}] parse ext {side} shape failed as infoLen must be "
            f"{side}_num[{{count}}]*sizeof(ShapeAndType)[68] but {{length}}.",
            meaning,
        ),
        Logged(f"Assert (aicpu_ext_info.infoLen == ({side}_num_ * sizeof(AicpuShapeAndType))) failed", vague),
        Logged(f"Assert (aicpuExtInfo.infoLen == ({side}Num_ * sizeof(AicpuShapeAndType))) failed", vague),
    ]


@rule(
    ShapeRecord,
    """A shape record does not have one entry for each of the op's tensors.

    The host checks every shape record, but `ge-2020` skips the outputs if the shape type is DEPEND_COMPUTE. The device
    checks the records only in dynamic mode. An absent optional input needs an entry only if the op has
    `optional_input_placeholder`.

    Rebuild the blob for this op. If an input has become an attribute, remove its entry with `extinfo patch
    --drop-input`.""",
    RUNTIMES,
    [
        *_count_lines("input"),
        *_count_lines("output"),
        Logged(
            "Node[{op}] parse ext shape failed as infoLen must be tensor_num[{count}]*sizeof(ShapeAndType)[68] "
            "but {length}.",
            "the op has {count:tensor} on one side but its blob describes {entries}",
        ),
        Logged(
            "Node:{op} parse {record} failed as aicpu_ext_info->infoLen:{length} and need_len:{size}",
            "the op needs {size:byte} of {record} but its blob has {length}",
        ),
        Logged(
            "Node:{op} parse aicpu_ext_info {record} failed, aicpu_ext_info->infoLen:{length} need_len:{size}",
            "the op needs {size:byte} of {record} but its blob has {length}",
        ),
    ],
)
def tensor_count(record: ShapeRecord, scope: Scope) -> Iterator[Hit]:
    side = record.SIDE
    expected = scope.op.tensor_count(side)
    if expected is not None and expected != len(record.tensors):
        spared_by: list[Runtime] = []
        if not scope.device_miscounts(side):
            spared_by.append(DEVICE)
        if scope.is_computed(side):
            spared_by.append(GE_2020)
        yield Hit(record, f"the op has {count(expected, side)} but its blob describes {len(record.tensors)}", spared_by)


@rule(
    Scope,
    """The device would collect the wrong number of shapes.

    The device starts in static mode. A shape_type record switches the device to dynamic mode, and a bitmap record can
    set either mode. The device collects shapes only while it is in dynamic mode. If the device is in dynamic mode at
    the end of the blob, it must have one shape for each tensor of the op. So the device rejects a blob in which a shape
    record is missing, is repeated or comes too early. The host accepts such a blob. If you do not give the op's numbers
    of inputs and outputs, a record that comes too early is only a warning.

    Write one input_shape record and one output_shape record, after shape_type and bitmap.""",
    [DEVICE],
    [
        Logged(
            "Input shape_and_type size error, input size[{inputs}], input shape_and_type size[{input_entries}], "
            "output size[{outputs}], output shape_and_type size[{output_entries}].",
            "the op has {inputs:input} and {outputs:output} but the device collected {input_entries} and "
            "{output_entries} from its blob",
        )
    ],
    only_if=lambda scope: scope.op is not UNKNOWN_OP or bool(scope.skipped),
)
def device_shape_count(scope: Scope, _: Scope) -> Iterator[Hit]:
    if not scope.is_dynamic or scope.blob.overrun:
        return
    for side, declared in SHAPE_RECORDS.items():
        if scope.op.tensor_count(side) is None:
            for record in scope.skipped.values():
                if record.type == declared.TYPE and record.length:
                    yield Hit(record, f"the device skips {record.kind}, as it is not yet in dynamic mode", [DEVICE])
        elif scope.device_miscounts(side):
            yield from _miscounted(declared, scope)


def _miscounted(declared: type[ShapeRecord], scope: Scope) -> Iterator[Hit]:
    expected, collected = scope.op.tensor_count(declared.SIDE) or 0, scope.collected(declared.SIDE)
    records = [record for record in scope.records if record.type == declared.TYPE]
    if any(_breaks_another_rule(record, expected, scope) for record in records):
        return
    message = f"the op has {count(expected, declared.SIDE)} but the device collects {collected}: {declared.KIND}"
    if not records:
        yield Hit(scope.start, f"{message} is missing")
    elif collected:
        yield Hit(records[-1], f"{message} is repeated")
    else:
        yield Hit(records[-1], f"{message} comes before the switch to dynamic mode")


def _breaks_another_rule(record: Record, expected: int, scope: Scope) -> bool:
    """Then tensor-count or record-length names the cause."""
    if isinstance(record, ShapeRecord):
        return len(record.tensors) != expected
    return record.offset not in scope.skipped


@rule(
    Item,
    """A blob has several slices, but its task is not an FFTS+ task.

    Only FFTS+ gives the device one slice at a time. For any other task the device reads all slices as one blob. In
    dynamic mode the device then collects too many shapes, and fails. In static mode this is only a warning.

    Compile the model again. If a tool rewrote the blob, check that the tool did not write the blob twice.""",
    [DEVICE],
    only_if=lambda item: item.task is not None,
)
def unexpected_slices(item: Item, scope: Scope) -> Iterator[Hit]:
    if scope.is_sliced and item.task and not item.task.is_ffts:
        slices, as_one = item.blob.slices, Scope(item, item.blob.records, is_sliced=False)
        second = slices[1][0].offset
        message = f"expected one slice in a task that is not FFTS+, found {len(slices)}"
        is_rejected = any(map(as_one.device_miscounts, SIDES))
        yield Hit(Span(second, len(item.blob) - second), message, [] if is_rejected else [DEVICE])
