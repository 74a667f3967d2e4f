"""Same-length edits to the blobs in a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from ..blob import Blob
from ..errors import RefusedError
from ..patching import Edits, patch
from ..records import AsyncWait, Bitmap, SessionInfo, WorkspaceInfo
from .tasks import Task

_CHUNK_SIZE = 1 << 20


class Write(NamedTuple):
    """A task's new blob."""

    task: Task
    blob: Blob


def patch_model(tasks: Iterable[Task], edits: Edits, *, dtypes: str = "auto", force: bool = False) -> list[Write]:
    """Apply `edits` to each task's blob. Unless forced, an edit that the loader would overwrite is refused."""
    writes = []
    for task in tasks:
        try:
            writes.append(Write(task, _patch_task(task, edits, dtypes, force)))
        except RefusedError as error:
            offset = None if error.offset is None else task.offset + error.offset
            raise RefusedError(f"{task.title}: {error.message}", offset) from None
    return writes


def _patch_task(task: Task, edits: Edits, dtypes: str, force: bool) -> Blob:
    blob, numbering = task.blob, task.numbering(dtypes)
    result = patch(blob, edits, dtypes=numbering, force=True)
    if len(result) != len(blob):
        raise RefusedError(f"the blob's length would go from {len(blob)} to {len(result)}, but in a model it must stay")
    if force:
        return result
    for reason in _why_in_vain(task, edits):
        raise RefusedError(f"{reason}, so the edit would have no effect; --force writes it anyway")
    if task.copy_differs:
        raise RefusedError("the model's two copies of its tasks differ; --force edits the one in TASK_INFO alone")
    return patch(blob, edits, dtypes=numbering, op=task.op)


def _why_in_vain(task: Task, edits: Edits) -> Iterator[str]:
    node = task.node
    sets_dims = any(edit.shape is not None or edit.ranges is not None for edit in edits.tensors)
    if (sets_dims or edits.shapes_from is not None) and (node is None or node.loader_writes_dims):
        yield "the loader overwrites this op's dims from the graph or the live tensors"
    is_static_tf = task.kind == "KernelEx" and node is not None and not node.is_dynamic
    for field, _ in edits.fields():
        if field.owner is SessionInfo and not is_static_tf:
            yield "the loader overwrites the session id, the kernel id and the flag"
        elif field is Bitmap.static:
            yield "the static loader and the single-op executor overwrite bit 0 of the bitmap"
        elif field.owner is AsyncWait and (node is None or node.is_blocking):
            yield "the loader overwrites a blocking op's wait type and event id"
        elif field.owner is WorkspaceInfo:
            yield "the loader overwrites the workspace size and address"


def patched_copy(file: BinaryIO, writes: Iterable[Write]) -> Iterator[bytes]:
    """The whole model in chunks, with the new blobs in both stored copies and every other byte as it was."""
    places = sorted(
        (offset, blob.to_bytes())
        for task, blob in writes
        for offset in (task.offset, task.copy_offset)
        if offset is not None
    )
    position = file.seek(0)
    for offset, data in places:
        for start in range(position, offset, _CHUNK_SIZE):
            yield file.read(min(_CHUNK_SIZE, offset - start))
        yield data
        position = file.seek(offset + len(data))
    while chunk := file.read(_CHUNK_SIZE):
        yield chunk
