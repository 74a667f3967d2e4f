"""A sub-model's tasks, and the four places in which a task keeps a blob."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .. import dtypes
from ..blob import Blob
from ..dtypes import Numbering
from ..layout import Span
from ..op import UNKNOWN_OP, Node, Op
from ..validation import Finding, Validator
from ..words import as_text
from .schema import Message, decode, numbers
from .wire import Loaded, follow

AI_CORE, AICPU, TENSORFLOW, HOST_CPU, CONTROL = "AI Core", "AICPU", "TensorFlow", "host CPU", "runtime control"

_KINDS = """Kernel EventRecord EventWait FusionStart FusionEnd KernelEx Hccl StreamSwitch StreamActive LabelSet
    LabelSwitch LabelGoto ProfilerTrace MemcpyAsync NotifyRecord NotifyWait ReduceAsync RdmaSend EventReset EndGraph
    StreamSwitchN RdmaDbSend MemcpyAddrAsync StreamLabelSwitchByIndex StreamLabelGoto ModelExit AllKernel
    ProfilerTraceEx Ffts FftsPlus Dsa Cmo Barrier NpuGetFloatStatus NpuClearFloatStatus Dvpp NpuGetDebugFloatStatus
    NpuClearDebugFloatStatus CmoAddr VectorKernel VectorAllKernel Update Nop PreprocessKernel SuperKernel
    MemEventRecord MemEventWait FusionKernel KernelLaunchV2 CcuKernel CustomKernel""".split()  # noqa: SIM905
_PROCESSORS = {"Hccl": "HCCL", "Dsa": "DSA", "Dvpp": "DVPP", "CcuKernel": "CCU", "Ffts": AI_CORE, "FftsPlus": AI_CORE}
_OTHER_KERNEL_TYPES = {1: AICPU, 5: AICPU, 9: "DVPP", 10: AICPU}

# The kernel types whose blob is read. FFTS+ has an enum of its own.
_FAMILIES = {6: "aicpu", 7: "custom", 8: "host"}
_FFTS_FAMILIES = {1: "tf", 2: "aicpu", 4: "custom"}


class Task(NamedTuple):
    """A task, or one AICPU part of an FFTS+ or fusion task."""

    submodel: int
    position: int
    kind: str
    processor: str
    offset: int  # of the blob in the file, or of the task if it has none
    op_id: int | None = None
    family: str | None = None  # aicpu, custom, host or tf, for the kernels that take a blob
    library: str = ""
    kernel: str = ""
    data: bytes = b""
    size_field: int | None = None
    node: Node | None = None
    copy_offset: int | None = None  # of the blob in the second copy of the task list
    copy_differs: bool = False

    @property
    def blob(self) -> Blob:
        return Blob(self.data)

    @property
    def name(self) -> str | None:
        return self.node.name if self.node else None

    @property
    def title(self) -> str:
        task = f"task {self.submodel}:{self.position}"
        return f"{self.node.name} ({self.node.type}, {task})" if self.node else task

    @property
    def op(self) -> Op:
        """The op, as the loader describes it to the parser."""
        if node := self.node:
            return Op(len(node.inputs), len(node.outputs), node.shape_type, node, self.size_field)
        return Op(size_field=self.size_field, missing_id=self.op_id)

    def numbering(self, choice: str = "auto") -> str | Numbering:
        """What to read the blob's dtypes with: the task tells more surely than the record order."""
        if choice == "auto" and self.family == "tf":
            return dtypes.TF
        return dtypes.GE_UNFILLED if choice in ("auto", "ge") and self.family != "tf" else choice

    def validate(self, validator: Validator | None = None, op: Op = UNKNOWN_OP, dtypes: str = "auto") -> list[Finding]:
        """Findings at positions in the file. What `op` gives takes the place of what the graph says."""
        given = {name: value for name, value in op._asdict().items() if value is not None}
        findings = (validator or Validator()).check(self.blob, self.op._replace(**given), self.numbering(dtypes))
        return [finding._replace(offset=self.offset + finding.offset) for finding in findings]


def read_tasks(loaded: Loaded, submodel: int) -> Iterator[Task]:
    for position, span in enumerate(follow(loaded, loaded.span, *numbers("TaskList", "tasks"))):
        message = decode("Task", loaded, span)
        kind = _KINDS[message.type] if message.type < len(_KINDS) else f"type {message.type}"
        processor = _PROCESSORS.get(kind, AI_CORE if "Kernel" in kind else CONTROL)
        task = Task(submodel, position, kind, processor, span.offset)
        yield from list(_aicpu_parts(task, message, loaded, span)) or [_without_blob(task, message)]


def _aicpu_parts(task: Task, message: Message, loaded: Loaded, span: Span) -> Iterator[Task]:
    def part(op_id: int, family: str, kernel: Message, outer: Span, path: list[int]) -> Task:
        return task._replace(
            processor={"tf": TENSORFLOW, "host": HOST_CPU}.get(family, AICPU),
            offset=follow(loaded, outer, *path)[-1].offset if kernel.blob else span.offset,
            op_id=op_id,
            family=family,
            library=as_text(getattr(kernel, "library", b"")),
            kernel=as_text(getattr(kernel, "name", b"")),
            data=kernel.blob,
            size_field=getattr(kernel, "blob_size", None),
        )

    if message.HasField("tf_kernel"):
        yield part(message.tf_kernel.op_id, "tf", message.tf_kernel, span, numbers("Task", "tf_kernel.blob"))
    elif message.HasField("kernel"):
        context = message.kernel.context
        if family := _FAMILIES.get(context.kernel_type):
            yield part(context.op_id, family, message.kernel, span, numbers("Task", "kernel.blob"))
    elif message.HasField("ffts"):
        outers = follow(loaded, span, *numbers("Task", "ffts.contexts"))
        for context, outer in zip(message.ffts.contexts, outers, strict=True):
            kernel = context.aicpu.kernel
            if family := _FFTS_FAMILIES.get(context.aicpu.kernel_type):
                found = part(context.op_id, family, kernel, outer, numbers("FftsContext", "aicpu.kernel.blob"))
                # No executor that needs the size to be exact runs FFTS+.
                yield found if kernel.blob_size > len(kernel.blob) else found._replace(size_field=None)
    elif message.HasField("fusion"):
        outers = follow(loaded, span, *numbers("Task", "fusion.parts"))
        for fused, outer in zip(message.fusion.parts, outers, strict=True):
            if fused.task.HasField("aicpu"):
                family = _FAMILIES.get(fused.task.aicpu.context.kernel_type, "aicpu")
                yield part(
                    message.fusion.op_id, family, fused.task.aicpu, outer, numbers("FusionPart", "task.aicpu.blob")
                )


def _without_blob(task: Task, message: Message) -> Task:
    bodies = {field.name: body for field, body in message.ListFields() if field.name != "type"}
    if not bodies:
        return task
    name = "handle_kernel" if task.kind.endswith("AllKernel") and "handle_kernel" in bodies else next(iter(bodies))
    if not name.endswith("kernel"):
        return task._replace(op_id=bodies[name].op_id)
    context = bodies[name].context
    return task._replace(op_id=context.op_id, processor=_OTHER_KERNEL_TYPES.get(context.kernel_type, AI_CORE))
