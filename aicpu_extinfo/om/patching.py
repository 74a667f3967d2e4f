"""Same-length edits to the blobs in a model."""

from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple, cast

from ..arguments import DTypeChoice
from ..blob import Blob
from ..editing.edits import Edits
from ..editing.options import edits_or_flags
from ..editing.patch import apply_edits, require_no_harm, starting_point
from ..errors import RefusedError
from ..meaning.item import Item
from .effects import Doubt, doubts_about
from .submodel import Submodel
from .tasks import Task

_CHUNK_SIZE = 1 << 20


class Write(NamedTuple):
    """A task's new blob. `notes` say where the effect of the edit depends on the executor."""

    task: Task
    blob: Blob
    notes: tuple[str, ...] = ()


def patch_model(
    tasks: Iterable[Task], edits: Edits, *, dtypes: DTypeChoice = "auto", force: bool = False
) -> list[Write]:
    """Apply `edits` to each task's blob. Unless forced, refuse an edit that would have no effect or do harm."""
    return [Write(task, *patch_item(task.item(dtypes), edits, force)) for task in tasks]


def patch_item(item: Item, edits: Edits, force: bool) -> tuple[Blob, tuple[str, ...]]:
    """The new blob for an item of a model, and the notes on its effect."""
    task = cast(Task, item.task)
    try:
        edits = edits_or_flags(edits, {})
        result = apply_edits(starting_point(item, edits), edits, force)
        _require_same_length(item.blob, result)
        doubts = doubts_about(task, item, edits)
        if not force:
            _require_effect(doubts)
            _require_editable(task.owner)
            require_no_harm(item, result)
    except RefusedError as error:
        error.message = f"{task.title}: {error.message}"
        raise
    notes = (f"the effect depends on the executor: {doubt.reason}" for doubt in doubts if doubt.effect == "depends")
    return result, tuple(notes)


def _require_same_length(old: Blob, new: Blob) -> None:
    if len(new) != len(old):
        raise RefusedError(f"the blob's length would go from {len(old)} to {len(new)}, but in a model it must stay")


def _require_effect(doubts: list[Doubt]) -> None:
    for doubt in doubts:
        if doubt.effect == "no effect":
            raise RefusedError(f"{doubt.reason}, so the edit would have no effect", argument="force")


def _require_editable(submodel: Submodel) -> None:
    if submodel.is_signed:
        raise RefusedError("the model's header holds a signature, which the edit may break", argument="force")
    if submodel.copy_differs:
        message = "the model's two copies of its tasks differ, so only the one that the loader reads can be edited"
        raise RefusedError(message, argument="force")


def patched_copy(file: IO[bytes], writes: Iterable[Write]) -> Iterator[bytes]:
    """The whole model in chunks, with the new blobs in both stored copies and every other byte as it was."""
    places = {
        offset: bytes(write.blob)
        for write in writes
        for offset in write.task.owner.offsets_of_copies(write.task.stored)
    }
    position = file.seek(0)
    for offset, data in sorted(places.items()):
        for start in range(position, offset, _CHUNK_SIZE):
            yield file.read(min(_CHUNK_SIZE, offset - start))
        yield data
        position = file.seek(offset + len(data))
    while chunk := file.read(_CHUNK_SIZE):
        yield chunk
