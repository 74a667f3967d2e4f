"""The edits to one file, worked out and checked, but not yet written."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .blob import Blob
from .editing.edits import Edits
from .editing.patch import dtype_notes, patch
from .errors import Blame
from .meaning.item import Item
from .sources import BlobSource, Source


class Edited(NamedTuple):
    """One blob before and after its edits. `notes` are the doubts that did not stop them."""

    before: Item
    after: Blob
    notes: tuple[str, ...] = ()


class Change(NamedTuple):
    """One file with its edited blobs. A file that no edit applies to has none."""

    source: Source
    blobs: tuple[Edited, ...]

    @property
    def alters_bytes(self) -> bool:
        """Whether the new file differs from the old one."""
        return any(edited.after != edited.before.blob for edited in self.blobs)

    def chunks(self) -> Iterator[bytes]:
        """The whole new file. A model is copied once, however many of its blobs change."""
        if isinstance(self.source, BlobSource):
            yield bytes(self.blobs[0].after if self.blobs else self.source.blob)
            return
        from .om import Task, Write, patched_copy

        writes = [Write(before.task, after) for before, after, _ in self.blobs if isinstance(before.task, Task)]
        with Blame(self.source.name), self.source.open() as file:
            yield from patched_copy(file, writes)


def edit_source(source: Source, edits: Iterable[tuple[Item, Sequence[Edits]]], *, force: bool = False) -> Change:
    """Apply to each of the file's blobs its own sets of edits, one after another."""
    with Blame(source.name):
        return Change(source, tuple(_edit(item, steps, force) for item, steps in edits))


def _edit(item: Item, steps: Sequence[Edits], force: bool) -> Edited:
    current = item
    notes: list[str] = []
    for edits in steps:
        if item.task:
            from .om.patching import patch_item

            result, doubts = patch_item(current, edits, force)
            notes += doubts
        else:
            result = patch(current, edits, force=force)
            notes += dtype_notes(edits, result)
        current = current.with_blob(result)
    return Edited(item, current.blob, tuple(dict.fromkeys(notes)))
