"""A task, and the four places in which it can keep a blob."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..blob import Blob
from ..meaning.dtypes import DTypeChoice
from ..meaning.item import Item
from ..meaning.op import UNKNOWN_OP, GraphTensor, Node, Op
from ..phrases import as_text
from ..rules.validator import Finding, Validator
from .graph import GraphOp
from .schema import Message

if TYPE_CHECKING:
    from ..meaning.op import Reason
    from .submodel import Submodel

Processor = Literal["AI Core", "AICPU", "host CPU", "tiling", "HCCL", "DSA", "DVPP", "CCU", "runtime control"]
Family = Literal["aicpu", "custom", "host", "tf"]


class _Kind(NamedTuple):
    """A type of task. It alone says which body counts: compilers from 7.0 on write an unused one beside it."""

    name: str
    body: str | None = None
    processor: Processor = "runtime control"


_OWN_ID = "id"  # in place of a body: the task's own id is that of its op
_KINDS = {
    0: _Kind("Kernel", "kernel", "AI Core"),
    1: _Kind("EventRecord", "event"),
    2: _Kind("EventWait", "event"),
    3: _Kind("FusionStart"),
    4: _Kind("FusionEnd"),
    5: _Kind("KernelEx", "tf_kernel", "AICPU"),
    6: _Kind("Hccl", "hccl", "HCCL"),
    7: _Kind("StreamSwitch", "stream_switch"),
    8: _Kind("StreamActive", "stream_active"),
    9: _Kind("LabelSet", "label_set"),
    10: _Kind("LabelSwitch"),
    11: _Kind("LabelGoto"),
    12: _Kind("ProfilerTrace"),
    13: _Kind("MemcpyAsync", "memcpy"),
    14: _Kind("NotifyRecord", _OWN_ID),
    15: _Kind("NotifyWait", _OWN_ID),
    16: _Kind("ReduceAsync"),
    17: _Kind("RdmaSend"),
    18: _Kind("EventReset"),
    19: _Kind("EndGraph"),
    20: _Kind("StreamSwitchN", "stream_switch_n"),
    21: _Kind("RdmaDbSend"),
    22: _Kind("MemcpyAddrAsync", "memcpy"),
    23: _Kind("StreamLabelSwitchByIndex", "label_switch"),
    24: _Kind("StreamLabelGoto", "label_goto"),
    25: _Kind("ModelExit"),
    26: _Kind("AllKernel", "handle_kernel", "AI Core"),
    27: _Kind("ProfilerTraceEx"),
    28: _Kind("Ffts", "first_ffts", "AI Core"),
    29: _Kind("FftsPlus", "ffts", "AI Core"),
    30: _Kind("Dsa", "dsa", "DSA"),
    31: _Kind("Cmo"),
    32: _Kind("Barrier"),
    33: _Kind("NpuGetFloatStatus", "get_status"),
    34: _Kind("NpuClearFloatStatus", "clear_status"),
    35: _Kind("Dvpp", "dvpp", "DVPP"),
    36: _Kind("NpuGetDebugFloatStatus", "get_debug_status"),
    37: _Kind("NpuClearDebugFloatStatus", "clear_debug_status"),
    38: _Kind("CmoAddr", "cmo_addr"),
    39: _Kind("VectorKernel", "kernel", "AI Core"),
    40: _Kind("VectorAllKernel", "handle_kernel", "AI Core"),
    41: _Kind("Update", "update"),
    42: _Kind("Nop"),
    43: _Kind("PreprocessKernel", "kernel", "tiling"),  # it works out an AI Core op's tiling, and is no op of its own
    44: _Kind("SuperKernel", "kernel", "AI Core"),
    45: _Kind("MemEventRecord", "event"),
    46: _Kind("MemEventWait", "event"),
    47: _Kind("FusionKernel", "fusion", "AI Core"),
    48: _Kind("KernelLaunchV2", "kernel", "AI Core"),
    49: _Kind("CcuKernel", None, "CCU"),
    50: _Kind("CustomKernel", "kernel", "AI Core"),
}

# By kernel type. Only those with a family have their blob read. FFTS+ numbers its kernel types in its own way.
_FAMILIES: dict[int, Family | None] = {1: None, 5: None, 6: "aicpu", 7: "custom", 8: "host", 10: None}
_FFTS_FAMILIES: dict[int, Family] = {1: "tf", 2: "aicpu", 4: "custom"}
_DVPP_KERNEL = 9


class BlobPlace(NamedTuple):
    """The way from a task to its blob, as dotted field names. The offset is looked for only when it is needed."""

    path: str
    parts: str | None = None  # in an FFTS+ or fusion task: the repeated field, which `path` goes on from
    part: int = 0


class Task(NamedTuple):
    """A task, or one AICPU part of an FFTS+ or fusion task."""

    owner: Submodel
    position: int
    kind: str
    processor: Processor
    op_id: int | None = None
    family: Family | None = None  # for the kernels that take a blob
    library: str = ""
    kernel: str = ""
    data: bytes = b""
    size_field: int | None = None
    blob_place: BlobPlace | None = None
    ffts_op_id: int | None = None  # of the op that a whole FFTS+ task belongs to

    @property
    def submodel(self) -> int:
        """The number of its sub-model, counted through the whole file."""
        return self.owner.number

    @property
    def place(self) -> str:
        """SUBMODEL:POSITION."""
        return f"{self.owner.number}:{self.position}"

    @property
    def is_aicpu(self) -> bool:
        """Whether it makes its op an AICPU op. Kernels of that engine that run on the host count too."""
        return self.processor in ("AICPU", "host CPU")

    @property
    def is_ffts(self) -> bool:
        """Whether it is a part of an FFTS+ task, whose blob may have slices."""
        return self.ffts_op_id is not None

    @property
    def offset(self) -> int:
        """Where the blob is in the file, or the task if it has none."""
        return self.owner.offset_of(self)

    @property
    def blob(self) -> Blob:
        """The blob, which is empty if the task has none."""
        return Blob(self.data)

    @property
    def graph_op(self) -> GraphOp | None:
        """Its op in the graph, with the edges to others."""
        return self.owner.op_of(self)

    @property
    def node(self) -> Node | None:
        """Its op, as the loader sees it."""
        return self.owner.node_of(self)

    @property
    def name(self) -> str | None:
        """Its op's name."""
        op = self.graph_op
        return op.name if op else None

    @property
    def op_type(self) -> str | None:
        """Its op's type."""
        op = self.graph_op
        return op.type if op else None

    @property
    def names(self) -> tuple[str, ...]:
        """What it can be selected by: its op's name and type."""
        op = self.graph_op
        return (op.name, op.type) if op else ()

    @property
    def title(self) -> str:
        """How a message names it."""
        op = self.graph_op
        return f"{op.name} ({op.type}, task {self.place})" if op else f"task {self.place}"

    @property
    def signature(self) -> str:
        """Its op's type and dtypes, which stay the same when the compiler renames or reorders ops."""
        op = self.graph_op
        return signature_of(op.type, op.inputs, op.outputs) if op else "(an op that is not in the graph)"

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """Why its op is likely to be on AICPU. Empty for any other task."""
        from .reasons import reasons_for

        return reasons_for(self)

    @property
    def needs_check(self) -> bool:
        """Whether it has a blob, or must have one."""
        return bool(self.data or (self.family and self.node and self.node.is_dynamic))

    @property
    def op(self) -> Op:
        """The op, as the loader describes it to the parser."""
        if node := self.node:
            return Op(len(node.inputs), len(node.outputs), node.shape_type, node, self.size_field)
        return Op(size_field=self.size_field, missing_id=self.op_id)

    def item(self, dtypes: DTypeChoice = "auto", source: str | None = None) -> Item:
        """Its blob in context."""
        return Item(self.blob, dtypes, self.op, source, self)

    def validate(
        self, validator: Validator | None = None, op: Op = UNKNOWN_OP, dtypes: DTypeChoice = "auto"
    ) -> list[Finding]:
        """Findings at positions in the file. What `op` gives takes the place of what the graph says."""
        return (validator or Validator()).check(self.item(dtypes), op)

    def __repr__(self) -> str:
        return f"<Task {self.place}: {self.kind} on {self.processor}>"


def signature_of(op_type: str, inputs: Sequence[GraphTensor], outputs: Sequence[GraphTensor]) -> str:
    given, made = (", ".join(each.dtype.name for each in side if not each.is_absent) for side in (inputs, outputs))
    return f"{op_type}({given}) -> {made or 'nothing'}"


def aicpu_tasks_in(owner: Submodel, position: int, message: Message) -> list[Task]:
    """The AICPU parts of one stored task. Most have none."""
    kind = _kind_of(message)
    if kind.body == "kernel":
        context = message.kernel.context
        if context.kernel_type not in _FAMILIES or kind.processor == "tiling":
            return []
        parts = [_part(context.op_id, _FAMILIES[context.kernel_type], message.kernel, BlobPlace("kernel.blob"))]
    elif kind.body == "tf_kernel":
        parts = [_part(message.tf_kernel.op_id, "tf", message.tf_kernel, BlobPlace("tf_kernel.blob"))]
    elif kind.body == "ffts":
        parts = list(_ffts_parts(message.ffts))
    elif kind.body == "fusion":
        parts = list(_fusion_parts(message.fusion))
    else:
        return []
    return [Task(owner, position, kind.name, *part) for part in parts]


def _kind_of(message: Message) -> _Kind:
    return _KINDS.get(message.type) or _Kind(f"type {message.type}")


_Part = tuple[Processor, int, Family | None, str, str, bytes, int | None, BlobPlace, int | None]  # the rest of a Task


def _part(op_id: int, family: Family | None, kernel: Message, place: BlobPlace, ffts_op_id: int | None = None) -> _Part:
    library, name = (as_text(getattr(kernel, field, b"")) for field in ("library", "name"))
    blob, size = (kernel.blob, getattr(kernel, "blob_size", None)) if family else (b"", None)
    if ffts_op_id is not None and size is not None and size <= len(blob):
        size = None  # no executor that needs the size to be exact runs FFTS+
    return "host CPU" if family == "host" else "AICPU", op_id, family, library, name, blob, size, place, ffts_op_id


def _ffts_parts(ffts: Message) -> Iterator[_Part]:
    for index, context in enumerate(ffts.contexts):
        if context.HasField("aicpu"):
            place = BlobPlace("aicpu.kernel.blob", "ffts.contexts", index)
            family = _FFTS_FAMILIES.get(context.aicpu.kernel_type)
            yield _part(context.op_id, family, context.aicpu.kernel, place, ffts.op_id)


def _fusion_parts(fusion: Message) -> Iterator[_Part]:
    for index, fused in enumerate(fusion.parts):
        if fused.task.HasField("aicpu"):
            family = _FAMILIES.get(fused.task.aicpu.context.kernel_type) or "aicpu"
            yield _part(fusion.op_id, family, fused.task.aicpu, BlobPlace("task.aicpu.blob", "fusion.parts", index))


def other_task(owner: Submodel, position: int, message: Message) -> Task:
    """A stored task that has no AICPU part."""
    return Task(owner, position, _kind_of(message).name, *processor_and_op(message))


def processor_and_op(message: Message) -> tuple[Processor, int | None]:
    """For such a task: where it runs, and the id of its op."""
    _, body, processor = _kind_of(message)
    if body == _OWN_ID:
        return processor, message.id
    if body is None or not message.HasField(body):
        return processor, None
    if body not in ("kernel", "handle_kernel"):
        return processor, getattr(message, body).op_id
    context = getattr(message, body).context
    if context.kernel_type == _DVPP_KERNEL:
        processor = "DVPP"
    return processor, context.op_id
