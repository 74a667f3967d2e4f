"""Whether an edit to a stored blob reaches the kernel. The runtime overwrites some fields, and never reads others."""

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


def _no(reason: str) -> Doubt:
    return Doubt("no effect", reason)


def _depends(reason: str) -> Doubt:
    return Doubt("depends", reason)


def _static(doubt: Doubt) -> dict[Loader, Doubt]:
    return {"static kernel": doubt, "static tf": doubt, "static ffts": doubt}


_OVERWRITES_SESSION = _no("the runtime overwrites the session id, the kernel id and the flag")

# For each field, or each record class, the loaders under which an edit does not simply take effect.
_BY_LOADER: dict[object, dict[Loader, Doubt]] = {
    SessionInfo: dict.fromkeys(("static kernel", "static ffts", "dynamic"), _OVERWRITES_SESSION),
    Bitmap.static: _static(_no("the static loader overwrites bit 0 of the bitmap")),
    TopicType.placement: {
        "static ffts": _no("FFTS+ takes the placement from its task, not from the blob"),
        "dynamic": _depends("the hybrid executor uses the placement, and RT2 does not"),
    },
    TopicType.qos: {
        "static tf": _no("the static loader does not use the QoS of a TensorFlow kernel"),
        "static ffts": _no("FFTS+ takes the QoS from its task, not from the blob"),
        "dynamic": _depends("the hybrid executor uses the QoS, and RT2 does not"),
    },
    WorkspaceInfo: {
        **_static(_no("the static loader overwrites the workspace size and address")),
        "dynamic": _depends("only RT2 keeps the workspace size and address, and only for an op that does not log"),
    },
}
_BY_LOADER[TopicType.qos_enabled] = _BY_LOADER[TopicType.qos]
_NEVER_READ = (Bitmap.other_bits, TopicType.other_bits, AsyncWait.timeout, AsyncWait.reserved)
_SINGLE_OP = _depends("this is a single-op model, and the single-op executor treats the field in its own way")
_UNKNOWN_OP = _no("the op is not in the graph, so the model does not load")


def doubts_about(task: Task, item: Item, edits: Edits) -> list[Doubt]:
    node = task.node
    if node is None:
        return [_UNKNOWN_OP]
    if node.loader == "dynamic ffts":
        return [_depends("in a dynamic graph, RT2 may take an FFTS+ blob from an attribute of the op instead")]
    doubts = [_about_field(target, task, node) for each in assignments_of(edits) for target in _parts_of(each, item)]
    if any(tensor.dtype is not None for tensor in edits.tensors):
        doubts.append(_read_by_tensorflow_only("dtypes", task))
    if _changes_dims(edits):
        doubts.append(_about_dims(item, node, edits))
    return list(dict.fromkeys(filter(None, doubts)))


def _parts_of(assignment: Assignment, item: Item) -> list[RecordField]:
    """To set a whole word is to set those of its bits that change."""
    (declared, word), value = assignment
    record = item.blob.find(declared)
    if not (isinstance(record, FixedRecord) and isinstance(value, int)) or word in record.FIELDS:
        return [assignment.target]
    bits = (field for field in record.FIELDS if field.word is word)
    return [RecordField(declared, field) for field in bits if field.extract(value) != getattr(record, field.name)]


def _read_by_tensorflow_only(what: str, task: Task) -> Doubt | None:
    return None if task.family == "tf" else _no(f"a native kernel does not read {what} from its blob")


def _about_field(target: RecordField, task: Task, node: Node) -> Doubt | None:
    record, field = target
    if record is OpName:
        return _read_by_tensorflow_only("the op name", task)
    if record is UpdateAddr:
        return _read_by_tensorflow_only(record.KIND, task)
    if field in _NEVER_READ:
        return _read_by_tensorflow_only(target.name, task)
    if record is AsyncWait:
        return _no("the runtime overwrites a blocking op's wait type and event id") if node.is_blocking else None
    doubt = _BY_LOADER.get(field, _BY_LOADER.get(record, {})).get(node.loader)
    # The single-op executor overwrites the session, sets bit 0 at a dynamic launch only, and ignores the QoS.
    differs = field in (Bitmap.static, TopicType.qos, TopicType.qos_enabled) or (record is SessionInfo and not doubt)
    return _SINGLE_OP if node.in_single_op_model and differs else doubt


def _changes_dims(edits: Edits) -> bool:
    return edits.shapes_from is not None or any(each.shape is not None or each.ranges for each in edits.tensors)


def _about_dims(item: Item, node: Node, edits: Edits) -> Doubt | None:
    if not node.in_dynamic_graph:
        doubt = _about_dims_in_static_graph(item, node, edits)
        return _SINGLE_OP if doubt and node.in_single_op_model else doubt
    if node.has_unknown_dims:
        return _no("the executor overwrites this op's dims at each launch")
    if node.has_all_shape or node.is_forced_dynamic:
        return _depends("RT2 gives these dims to the kernel, and the hybrid executor overwrites them")
    return None


def _about_dims_in_static_graph(item: Item, node: Node, edits: Edits) -> Doubt | None:
    in_later_slice = node.loader == "static ffts" and len(item.slices) > 1 and edits.occurrence not in (None, 0)
    if node.has_all_shape and not in_later_slice:
        return _no("the loader overwrites this op's dims from the graph")
    if node.loader == "static tf" or not item.blob.find(Bitmap):
        return None
    if node.loader == "static ffts":
        return _depends("the kernel reads these dims only if the loader finds that its addresses can change")
    return _no("the loader marks the blob as static, and the kernel then ignores its dims")
