"""A sub-model's tasks as they are stored, and the four places in which one can keep a blob."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import chain
from typing import Literal, NamedTuple

from ..phrases import as_text
from .file_bytes import Loaded
from .schema import Message, decode, numbers
from .task_kinds import OWN_ID, TASK_KINDS, Processor, TaskKind
from .wire import follow, runs_of_fields

Family = Literal["aicpu", "custom", "host", "tf"]

# By kernel type. Only those with a family have their blob read. FFTS+ numbers its kernel types in its own way.
_FAMILIES: dict[int, Family | None] = {1: None, 5: None, 6: "aicpu", 7: "custom", 8: "host", 10: None}
_FFTS_FAMILIES: dict[int, Family] = {1: "tf", 2: "aicpu", 4: "custom"}
_DVPP_KERNEL = 9


class BlobPlace(NamedTuple):
    """The way from a task to its blob, as field numbers. The offset is looked for only when it is needed."""

    to_parts: tuple[int, ...]  # empty, unless it is an FFTS+ or fusion task
    part: int
    to_blob: tuple[int, ...]


_IN_KERNEL = BlobPlace((), 0, numbers("Task", "kernel.blob"))
_IN_TF_KERNEL = BlobPlace((), 0, numbers("Task", "tf_kernel.blob"))


class StoredTask(NamedTuple):
    """A task, or one AICPU part of an FFTS+ or fusion task, without its graph."""

    position: int
    kind: str
    processor: Processor
    op_id: int | None = None
    family: Family | None = None  # for the kernels that take a blob
    library: str = ""
    kernel: str = ""
    data: bytes = b""
    size_field: int | None = None
    blob_place: BlobPlace | None = None  # every AICPU task has one
    ffts_op_id: int | None = None  # of the op that a whole FFTS+ task belongs to


class TaskList:
    """The TASK_INFO partition."""

    def __init__(self, loaded: Loaded) -> None:
        self.loaded = loaded
        runs = [run for run, _ in runs_of_fields(loaded, 0, len(loaded.data))]
        messages = chain.from_iterable(decode("TaskList", loaded, *run).tasks for run in runs)
        self.every_task: list[StoredTask] = []
        for position, message in enumerate(messages):
            self.every_task += _read_task(position, message)
        self.on_aicpu = [task for task in self.every_task if task.blob_place]
        self._follow = cache(partial(follow, loaded))  # each list of tasks or of parts is walked once

    def offset_of(self, task: StoredTask) -> int:
        """Where its blob is in the file, or the task if it has none."""
        where = self._follow(0, len(self.loaded.data), *numbers("TaskList", "tasks"))[task.position]
        if task.blob_place and task.data:
            to_parts, index, to_blob = task.blob_place
            where = follow(self.loaded, *self._follow(*where, *to_parts)[index], *to_blob)[-1]
        start, _ = where
        return self.loaded.offset + start


def _read_task(position: int, message: Message) -> list[StoredTask]:
    """The task itself or, if it has AICPU parts, one entry for each of those."""
    name, body, processor = TASK_KINDS.get(message.type) or TaskKind(f"type {message.type}")
    if body == OWN_ID:
        return [StoredTask(position, name, processor, message.id)]
    if body is None or not (message.HasField(body) or body == "tf_kernel"):
        return [StoredTask(position, name, processor)]
    content = getattr(message, body)
    if body in ("kernel", "handle_kernel"):
        context = content.context
        kernel_type = context.kernel_type
        task = StoredTask(position, name, "DVPP" if kernel_type == _DVPP_KERNEL else processor, context.op_id)
        if kernel_type in _FAMILIES and body == "kernel" and processor != "tiling":
            return [_part(task, context.op_id, _FAMILIES[kernel_type], content, _IN_KERNEL)]
        return [task]
    task = StoredTask(position, name, processor, content.op_id)
    if body == "tf_kernel":
        return [_part(task, content.op_id, "tf", content, _IN_TF_KERNEL)]
    if body == "ffts":
        return list(_ffts_parts(task, content)) or [task]
    if body == "fusion":
        return list(_fusion_parts(task, content)) or [task]
    return [task]


def _ffts_parts(task: StoredTask, ffts: Message) -> Iterator[StoredTask]:
    for index, context in enumerate(ffts.contexts):
        if context.HasField("aicpu"):
            place = BlobPlace(numbers("Task", "ffts.contexts"), index, numbers("FftsContext", "aicpu.kernel.blob"))
            family = _FFTS_FAMILIES.get(context.aicpu.kernel_type)
            part = _part(task, context.op_id, family, context.aicpu.kernel, place)
            if (part.size_field or 0) <= len(part.data):
                part = part._replace(size_field=None)  # no executor that needs the size to be exact runs FFTS+
            yield part._replace(ffts_op_id=ffts.op_id)


def _fusion_parts(task: StoredTask, fusion: Message) -> Iterator[StoredTask]:
    for index, fused in enumerate(fusion.parts):
        if fused.task.HasField("aicpu"):
            place = BlobPlace(numbers("Task", "fusion.parts"), index, numbers("FusionPart", "task.aicpu.blob"))
            family = _FAMILIES.get(fused.task.aicpu.context.kernel_type) or "aicpu"
            yield _part(task, fusion.op_id, family, fused.task.aicpu, place)


def _part(task: StoredTask, op_id: int, family: Family | None, kernel: Message, place: BlobPlace) -> StoredTask:
    library, function = (as_text(getattr(kernel, field, b"")) for field in ("library", "name"))
    processor: Processor = "host CPU" if family == "host" else "AICPU"
    part = StoredTask(task.position, task.kind, processor, op_id, family, library, function, blob_place=place)
    return part._replace(data=kernel.blob, size_field=getattr(kernel, "blob_size", None)) if family else part
