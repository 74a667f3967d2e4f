"""The edits to one file, worked out and checked, but not yet written."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .blob import Blob
from .editing.edits import Edits
from .editing.patch import dtype_notes, new_findings, patch, starting_point
from .errors import Blame
from .meaning.item import Item, numbering_of
from .rules.validator import Finding
from .sources import BlobSource, Source


class Edited(NamedTuple):
    """One blob before and after its edits."""

    before: Item
    after: Blob
    start: Item  # `before`, repaired if that was asked for. The other edits apply to this.
    notes: tuple[str, ...] = ()  # what a repair changed, and the doubts that did not stop the edits

    @property
    def new_findings(self) -> list[Finding]:
        """What `validate` finds after the edits, and did not find before them."""
        return new_findings(self.start, self.after)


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
        from .om.patching import Write, patched_copy
        from .om.tasks import Task

        writes = [Write(each.before.task, each.after) for each in self.blobs if isinstance(each.before.task, Task)]
        with Blame(self.source.name), self.source.open() as file:
            yield from patched_copy(file, writes)


def edit_source(source: Source, edits: Iterable[tuple[Item, Sequence[Edits]]], *, force: bool = False) -> Change:
    """Apply to each of the file's blobs its own sets of edits, one after another."""
    with Blame(source.name):
        return Change(source, tuple(_edit(item, steps, force) for item, steps in edits))


def _edit(item: Item, steps: Sequence[Edits], force: bool) -> Edited:
    start = current = item
    notes: list[str] = []
    for edits in steps:
        result, doubts = _apply(current, edits, force)
        if edits.repair and current.blob.is_faulty:
            from .editing.repairing import describe_repair

            notes.append(f"repaired: {describe_repair(current)}")
            start = current = starting_point(current, edits)
        notes += doubts
        current = current.with_blob(result)
    notes += _numbering_notes(start, current.blob)
    return Edited(item, current.blob, start, tuple(dict.fromkeys(notes)))


def _apply(item: Item, edits: Edits, force: bool) -> tuple[Blob, Sequence[str]]:
    """The new blob, and the doubts about it."""
    if item.task:
        from .om.patching import patch_item

        return patch_item(item, edits, force)
    result = patch(item, edits, force=force)
    return result, dtype_notes(edits, result)


def _numbering_notes(item: Item, result: Blob) -> list[str]:
    """Readers guess a bare blob's numbering from the order of its records, which an edit can change."""
    was, now = numbering_of(item.blob).name, numbering_of(result).name
    if item.task or was == now or was != item.numbering.name:
        return []
    return [f"the new record order implies dtypes {now}; read the result with --dtypes {was}"]
