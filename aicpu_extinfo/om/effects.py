"""Whether an edit to a stored blob reaches the kernel. The runtime overwrites some fields, and never reads others."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..editing.assignments import Assignment, RecordField
from ..editing.edits import Edits, assignments_of
from ..layout.record import FixedRecord
from ..meaning.item import Item
from ..meaning.op import Loader, Node
from ..records import AsyncWait, Bitmap, OpName, SessionInfo, TopicType, UpdateAddr, WorkspaceInfo
from .tasks import Task


class Doubt(NamedTuple):
    """An edit that does not simply take effect. "depends" is short for: it depends on the executor."""

    effect: Literal["no effect", "depends"]
    reason: str


def _no_effect(reason: str) -> Doubt:
    return Doubt("no effect", reason)


def _depends(reason: str) -> Doubt:
    return Doubt("depends", reason)


def _in_static_graphs(doubt: Doubt) -> dict[Loader, Doubt]:
    return {"static kernel": doubt, "static tf": doubt, "static ffts": doubt}


_OVERWRITES_SESSION = _no_effect("the runtime overwrites the session id, the kernel id and the flag")

# For each field, or each record class, the loaders under which an edit does not simply take effect.
_BY_LOADER: dict[object, dict[Loader, Doubt]] = {
    SessionInfo: dict.fromkeys(("static kernel", "static ffts", "dynamic"), _OVERWRITES_SESSION),
    Bitmap.static: _in_static_graphs(_no_effect("the static loader overwrites bit 0 of the bitmap")),
    TopicType.placement: {
        "static ffts": _no_effect("FFTS+ takes the placement from its task, not from the blob"),
        "dynamic": _depends("the hybrid executor uses the placement, and RT2 does not"),
    },
    TopicType.qos: {
        "static tf": _no_effect("the static loader does not use the QoS of a TensorFlow kernel"),
        "static ffts": _no_effect("FFTS+ takes the QoS from its task, not from the blob"),
        "dynamic": _depends("the hybrid executor uses the QoS, and RT2 does not"),
    },
    WorkspaceInfo: {
        **_in_static_graphs(_no_effect("the static loader overwrites the workspace size and address")),
        "dynamic": _depends("only RT2 keeps the workspace size and address, and only for an op that does not log"),
    },
}
_BY_LOADER[TopicType.qos_enabled] = _BY_LOADER[TopicType.qos]
_NEVER_READ = (Bitmap.other_bits, TopicType.other_bits, AsyncWait.timeout, AsyncWait.reserved)
_OVERWRITES_WAIT = _no_effect("the runtime overwrites a blocking op's wait type and event id")
_SINGLE_OP = _depends("this is a single-op model, and the single-op executor treats the field in its own way")
_UNKNOWN_OP = _no_effect("the op is not in the graph, so the model does not load")


def doubts_about(task: Task, item: Item, edits: Edits) -> list[Doubt]:
    """Each reason why the edits may not reach the kernel, once."""
    node = task.node
    if node is None:
        return [_UNKNOWN_OP]
    if node.loader == "dynamic ffts":
        return [_depends("in a dynamic graph, RT2 may take an FFTS+ blob from an attribute of the op instead")]
    return list(dict.fromkeys(filter(None, _about_each_edit(task, node, item, edits))))


def _about_each_edit(task: Task, node: Node, item: Item, edits: Edits) -> Iterator[Doubt | None]:
    for assignment in assignments_of(edits):
        for target in _fields_set_by(assignment, item):
            yield _about_field(target, task, node)
    if any(tensor.dtype is not None for tensor in edits.tensors):
        yield _read_by_tensorflow_only("dtypes", task)
    if _changes_dims(edits):
        yield _about_dims(item, node, edits)


def _fields_set_by(assignment: Assignment, item: Item) -> list[RecordField]:
    """An assignment can set a whole word of bit fields, such as the bitmap. Then only the bits that change count."""
    (declared, word), value = assignment
    record = item.blob.find(declared)
    if not isinstance(record, FixedRecord) or not isinstance(value, int) or word in record.FIELDS:
        return [assignment.target]
    bits = (field for field in record.FIELDS if field.word is word)
    return [RecordField(declared, field) for field in bits if field.extract(value) != getattr(record, field.name)]


def _read_by_tensorflow_only(what: str, task: Task) -> Doubt | None:
    return None if task.family == "tf" else _no_effect(f"a native kernel does not read {what} from its blob")


def _about_field(target: RecordField, task: Task, node: Node) -> Doubt | None:
    record, field = target
    if record is OpName:
        return _read_by_tensorflow_only("the op name", task)
    if record is UpdateAddr:
        return _read_by_tensorflow_only(record.KIND, task)
    if field in _NEVER_READ:
        return _read_by_tensorflow_only(target.name, task)
    if record is AsyncWait:
        return _OVERWRITES_WAIT if node.is_blocking else None
    return _by_loader(target, node)


def _by_loader(target: RecordField, node: Node) -> Doubt | None:
    record, field = target
    doubts = _BY_LOADER.get(field) or _BY_LOADER.get(record, {})
    doubt = doubts.get(node.loader)
    if node.in_single_op_model and _single_op_executor_differs(target, doubt):
        return _SINGLE_OP
    return doubt


def _single_op_executor_differs(target: RecordField, loaders_doubt: Doubt | None) -> bool:
    """That executor overwrites the session, sets bit 0 of the bitmap only at a dynamic launch, and ignores the QoS."""
    record, field = target
    if record is SessionInfo:
        return loaders_doubt is None  # any other loader overwrites the session too
    return field in (Bitmap.static, TopicType.qos, TopicType.qos_enabled)


def _changes_dims(edits: Edits) -> bool:
    return edits.shapes_from is not None or any(each.shape is not None or each.ranges for each in edits.tensors)


def _about_dims(item: Item, node: Node, edits: Edits) -> Doubt | None:
    if not node.in_dynamic_graph:
        doubt = _about_dims_in_static_graph(item, node, edits)
        return _SINGLE_OP if doubt and node.in_single_op_model else doubt
    if node.has_unknown_dims:
        return _no_effect("the executor overwrites this op's dims at each launch")
    if node.has_all_shape or node.is_forced_dynamic:
        return _depends("RT2 gives these dims to the kernel, and the hybrid executor overwrites them")
    return None


def _about_dims_in_static_graph(item: Item, node: Node, edits: Edits) -> Doubt | None:
    if node.has_all_shape and not _edits_later_slice(item, node, edits):
        return _no_effect("the loader overwrites this op's dims from the graph")
    # Only a native kernel skips the dims, and only if the bitmap tells it to.
    if node.loader == "static tf" or not item.blob.find(Bitmap):
        return None
    if node.loader == "static ffts":
        return _depends("the kernel reads these dims only if the loader finds that its addresses can change")
    return _no_effect("the loader marks the blob as static, and the kernel then ignores its dims")


def _edits_later_slice(item: Item, node: Node, edits: Edits) -> bool:
    """The FFTS+ loader writes the graph's dims only into the first slice."""
    return node.loader == "static ffts" and len(item.slices) > 1 and edits.occurrence not in (None, 0)
