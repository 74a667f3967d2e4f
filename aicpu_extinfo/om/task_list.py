"""A sub-model's tasks as they are stored, and the four places in which one can keep a blob."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from itertools import chain, count, repeat
from operator import attrgetter
from typing import Literal, NamedTuple

from ..phrases import as_text
from .bulk import make_all
from .file_bytes import Loaded
from .schema import Message, decode, field_number, field_numbers
from .task_kinds import OWN_ID, TASK_KINDS, Processor, TaskKind
from .wire import Range, follow, ranges_of, runs_of_fields

Family = Literal["aicpu", "custom", "host", "tf"]

# The kernel types that run on AICPU. The loader reads a blob only for those that have a family.
_FAMILIES: dict[int, Family | None] = {1: None, 5: None, 6: "aicpu", 7: "custom", 8: "host", 10: None}
_FFTS_FAMILIES: dict[int, Family] = {1: "tf", 2: "aicpu", 4: "custom"}  # FFTS+ has kernel types of its own
_DVPP_KERNEL = 9
_KERNEL_TYPES_OFF_AI_CORE = {*_FAMILIES, _DVPP_KERNEL}
_KERNEL_BODIES = ("kernel", "handle_kernel")  # these have a context, which holds the op's id and the kernel's type
_TASK_FIELD = field_number("TaskList", "tasks")


class BlobPath(NamedTuple):
    """The way from a task to its blob, as field numbers. The offset is looked for only when it is needed."""

    to_parts: tuple[int, ...]  # empty, unless it is an FFTS+ or fusion task
    part: int
    to_blob: tuple[int, ...]


_IN_KERNEL = BlobPath((), 0, field_numbers("Task", "kernel.blob"))
_IN_TF_KERNEL = BlobPath((), 0, field_numbers("Task", "tf_kernel.blob"))


class StoredTask(NamedTuple):
    """A task, or one AICPU part of an FFTS+ or fusion task, without its graph."""

    position: int
    kind: str
    processor: Processor
    op_id: int | None
    family: Family | None = None  # for the kernels that take a blob
    library: str = ""
    kernel: str = ""
    data: bytes = b""
    size_field: int | None = None
    blob_path: BlobPath | None = None  # every AICPU task has one, even without a blob
    ffts_op_id: int | None = None  # of the op that a whole FFTS+ task belongs to


class TaskList:
    """The TASK_INFO partition."""

    def __init__(self, loaded: Loaded) -> None:
        self.loaded = loaded
        self._runs = list(runs_of_fields(loaded, 0, len(loaded.data)))
        messages = chain.from_iterable(decode("TaskList", loaded, run.start, run.end).tasks for run in self._runs)
        self._kinds: list[TaskKind] = []
        self._op_ids: list[int | None] = []
        self._read_in_full: dict[int, list[StoredTask]] = {}  # by position
        self._skim(messages)
        self.on_aicpu = [task for tasks in self._read_in_full.values() for task in tasks if task.blob_path]
        self._find_parts = cache(partial(follow, loaded))  # an FFTS+ task can have thousands, so it is walked once

    def _skim(self, messages: Iterable[Message]) -> None:
        """Nearly all tasks are plain: their kind and their op's id say all that we need. Only the rest get a reader.

        An id of 0 needs a reader too, because protobuf also gives 0 for a body that is missing.
        """
        for position, message in enumerate(messages):
            kind = TASK_KINDS.get(message.type) or TaskKind(f"type {message.type}")
            body, op_id = kind.body, None
            if body in _KERNEL_BODIES:
                context = getattr(message, body).context
                if context.kernel_type not in _KERNEL_TYPES_OFF_AI_CORE:
                    op_id = context.op_id
            elif body and body not in _READERS:
                op_id = getattr(message, body).op_id
            if body and not op_id:
                self._read_in_full[position] = _READERS.get(body, _read_plain)(position, kind, message)
            self._kinds.append(kind)
            self._op_ids.append(op_id)

    @cached_property
    def every_task(self) -> list[StoredTask]:
        names, processors = map(attrgetter("name"), self._kinds), map(attrgetter("processor"), self._kinds)
        defaults = map(repeat, StoredTask._field_defaults.values())
        tasks: list[StoredTask] = []
        for task in make_all(StoredTask, zip(count(), names, processors, self._op_ids, *defaults)):
            if task.position in self._read_in_full:
                tasks += self._read_in_full[task.position]
            else:
                tasks.append(task)
        return tasks

    @cached_property
    def _task_ranges(self) -> list[Range]:
        return ranges_of(chain.from_iterable(run.fields for run in self._runs), _TASK_FIELD)

    def offset_of(self, task: StoredTask) -> int:
        """Where its blob is in the file, or the task if it has none."""
        where = self._task_ranges[task.position]
        if task.blob_path and task.data:
            to_parts, part, to_blob = task.blob_path
            where = self._find_parts(*where, *to_parts)[part]
            where = follow(self.loaded, *where, *to_blob)[-1]
        start, _ = where
        return self.loaded.offset + start


# Each reader gives the task itself or, if the task has AICPU parts, one entry for each of those.


def _read_plain(position: int, kind: TaskKind, message: Message) -> list[StoredTask]:
    """A task of which we need only the op's id. Some tasks belong to no op."""
    op_id = None
    if kind.body and message.HasField(kind.body):
        op_id = getattr(message, kind.body).op_id
    return [StoredTask(position, kind.name, kind.processor, op_id)]


def _read_own_id(position: int, kind: TaskKind, message: Message) -> list[StoredTask]:
    return [StoredTask(position, kind.name, kind.processor, message.id)]


def _read_kernel(position: int, kind: TaskKind, message: Message) -> list[StoredTask]:
    """The same type of task runs AI Core kernels and AICPU kernels. The kernel's own type tells them apart."""
    name, body, processor = kind
    if not message.HasField(body):
        return [StoredTask(position, name, processor, None)]
    kernel = getattr(message, body)
    context = kernel.context
    kernel_type = context.kernel_type
    if kernel_type == _DVPP_KERNEL:
        processor = "DVPP"
    task = StoredTask(position, name, processor, context.op_id)
    # A tiling task runs on AICPU too, but it only prepares an op of AI Core. So it is no AICPU op.
    if kernel_type in _FAMILIES and body == "kernel" and processor != "tiling":
        return [_on_aicpu(task, _FAMILIES[kernel_type], kernel, _IN_KERNEL)]
    return [task]


def _read_tf_kernel(position: int, kind: TaskKind, message: Message) -> list[StoredTask]:
    task = StoredTask(position, kind.name, kind.processor, message.tf_kernel.op_id)
    return [_on_aicpu(task, "tf", message.tf_kernel, _IN_TF_KERNEL)]


def _read_ffts(position: int, kind: TaskKind, message: Message) -> list[StoredTask]:
    (task,) = _read_plain(position, kind, message)
    contexts = enumerate(message.ffts.contexts)
    return [_ffts_part(task, index, context) for index, context in contexts if context.HasField("aicpu")] or [task]


def _ffts_part(task: StoredTask, index: int, context: Message) -> StoredTask:
    path = BlobPath(field_numbers("Task", "ffts.contexts"), index, field_numbers("FftsContext", "aicpu.kernel.blob"))
    part = _on_aicpu(task, _FFTS_FAMILIES.get(context.aicpu.kernel_type), context.aicpu.kernel, path)
    # The executors that need an exact size do not run FFTS+. So the size matters only if it reaches past the blob.
    if (part.size_field or 0) <= len(part.data):
        part = part._replace(size_field=None)
    return part._replace(op_id=context.op_id, ffts_op_id=task.op_id)


def _read_fusion(position: int, kind: TaskKind, message: Message) -> list[StoredTask]:
    (task,) = _read_plain(position, kind, message)
    fused = enumerate(part.task for part in message.fusion.parts)
    return [_fusion_part(task, index, each.aicpu) for index, each in fused if each.HasField("aicpu")] or [task]


def _fusion_part(task: StoredTask, index: int, kernel: Message) -> StoredTask:
    path = BlobPath(field_numbers("Task", "fusion.parts"), index, field_numbers("FusionPart", "task.aicpu.blob"))
    return _on_aicpu(task, _FAMILIES.get(kernel.context.kernel_type) or "aicpu", kernel, path)


def _on_aicpu(task: StoredTask, family: Family | None, kernel: Message, path: BlobPath) -> StoredTask:
    """`task`, with what its AICPU kernel adds. Not each type of kernel has each field."""
    return task._replace(
        processor="host CPU" if family == "host" else "AICPU",
        family=family,
        library=as_text(getattr(kernel, "library", b"")),
        kernel=as_text(getattr(kernel, "name", b"")),
        data=kernel.blob if family else b"",
        size_field=getattr(kernel, "blob_size", None) if family else None,
        blob_path=path,
    )


_READERS: dict[str, Callable[[int, TaskKind, Message], list[StoredTask]]] = {
    OWN_ID: _read_own_id,
    "kernel": _read_kernel,
    "handle_kernel": _read_kernel,
    "tf_kernel": _read_tf_kernel,
    "ffts": _read_ffts,
    "fusion": _read_fusion,
}
