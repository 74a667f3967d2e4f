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
    from .reasons import Reason
    from .submodel import Submodel

Processor = Literal["AI Core", "AICPU", "host CPU", "tiling", "HCCL", "DSA", "DVPP", "CCU", "runtime control"]
Family = Literal["aicpu", "custom", "host", "tf"]

_KINDS = """Kernel EventRecord EventWait FusionStart FusionEnd KernelEx Hccl StreamSwitch StreamActive LabelSet
    LabelSwitch LabelGoto ProfilerTrace MemcpyAsync NotifyRecord NotifyWait ReduceAsync RdmaSend EventReset EndGraph
    StreamSwitchN RdmaDbSend MemcpyAddrAsync StreamLabelSwitchByIndex StreamLabelGoto ModelExit AllKernel
    ProfilerTraceEx Ffts FftsPlus Dsa Cmo Barrier NpuGetFloatStatus NpuClearFloatStatus Dvpp NpuGetDebugFloatStatus
    NpuClearDebugFloatStatus CmoAddr VectorKernel VectorAllKernel Update Nop PreprocessKernel SuperKernel
    MemEventRecord MemEventWait FusionKernel KernelLaunchV2 CcuKernel CustomKernel""".split()  # noqa: SIM905
_TILING = _KINDS.index("PreprocessKernel")  # it works out the tiling of an AI Core op, and is not an op of its own
_PROCESSORS: dict[str, Processor] = {kind: "AI Core" for kind in _KINDS if "Kernel" in kind or "Ffts" in kind}
_PROCESSORS |= {"Hccl": "HCCL", "Dsa": "DSA", "Dvpp": "DVPP", "CcuKernel": "CCU", "PreprocessKernel": "tiling"}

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
    if message.HasField("kernel"):
        context = message.kernel.context
        if context.kernel_type not in _FAMILIES or message.type == _TILING:
            return []
        parts = [_part(context.op_id, _FAMILIES[context.kernel_type], message.kernel, BlobPlace("kernel.blob"))]
    elif message.HasField("tf_kernel"):
        parts = [_part(message.tf_kernel.op_id, "tf", message.tf_kernel, BlobPlace("tf_kernel.blob"))]
    elif message.HasField("ffts"):
        parts = list(_ffts_parts(message.ffts))
    elif message.HasField("fusion"):
        parts = list(_fusion_parts(message.fusion))
    else:
        return []
    return [Task(owner, position, _kind(message), *part) for part in parts]


def _kind(message: Message) -> str:
    number: int = message.type
    return _KINDS[number] if number < len(_KINDS) else f"type {number}"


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
    return Task(owner, position, _kind(message), *processor_and_op(message))


def processor_and_op(message: Message) -> tuple[Processor, int | None]:
    """For such a task: where it runs, and the id of its op."""
    processor = _PROCESSORS.get(_kind(message), "runtime control")
    if message.HasField("handle_kernel"):
        context = message.handle_kernel.context
    elif message.HasField("kernel"):
        context = message.kernel.context
    else:
        return processor, next((body.op_id for field, body in message.ListFields() if field.name != "type"), None)
    return "DVPP" if context.kernel_type == _DVPP_KERNEL else processor, context.op_id
