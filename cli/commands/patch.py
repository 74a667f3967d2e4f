from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import click

import aicpu_extinfo as ext
from aicpu_extinfo.patching import Edits, patch

from ..destinations import write_binary
from ..edit_options import edit_options
from ..options import Command, file_argument, occurrence_option, out_option, reading_options
from ..sources import Item, Reading, Source, item_of, open_source
from ..streams import STDIN, size_of
from ..terminal import Pen, emit, message

if TYPE_CHECKING:
    from aicpu_extinfo.om import Model

Changes = Sequence[tuple[Item, ext.Blob]]


@click.command("patch", cls=Command)
@file_argument
@edit_options
@occurrence_option
@out_option("FILE", "Write the result here. Default: standard output.")
@click.option("--in-place", is_flag=True, help="Replace FILE.")
@click.option("--force", is_flag=True, help="Write what the runtime would reject or ignore.")
@reading_options
def command(path: str, edits: Edits, out: str | None, in_place: bool, force: bool, reading: Reading) -> None:
    """Change a blob, and disturb no other byte.

    Tensors are numbered as in FILE, from 0. With no destination, a terminal shows what would change. In a model,
    --op or --task picks the blobs, and their lengths must stay.

    \b
    Examples:
      extinfo patch blob.bin --output 0 --shape 4,8 -o new.bin
      extinfo patch blob.bin --session-id 7 --static --in-place
      extinfo patch --add async_wait --event-id 3 < blob.bin > new.bin
      extinfo patch model.om --op TopK --placement host_first -o new.om
    """
    if edits == Edits(occurrence=edits.occurrence):
        raise click.UsageError("no edit is given")
    if in_place and (out is not None or path == STDIN or reading.text_form):
        raise click.UsageError("--in-place needs a binary FILE, and goes with neither -o nor --from")
    destination = path if in_place else out
    with open_source(path, reading) as source:
        if in_place and size_of(source.file) is None:
            raise ext.BadValueError("--in-place needs a regular file")
        if isinstance(source.content, ext.Blob):
            item = source.only_item(reading)
            result = patch(item.blob, edits, dtypes=item.dtypes, force=force)
            changes: Changes = [(item, result)]
            chunks: Iterable[bytes] = [result.to_bytes()]
        else:
            changes, chunks = _patch_model(source, source.content, edits, reading, force)
        if destination is None and sys.stdout.isatty():
            emit(_preview(Pen(sys.stdout), changes))
            message("note", "nothing was saved: add -o FILE or --in-place")
        else:
            write_binary(destination, chunks)
    _point_out_surprises(changes)


def _patch_model(
    source: Source, model: Model, edits: Edits, reading: Reading, force: bool
) -> tuple[Changes, Iterable[bytes]]:
    from aicpu_extinfo.om import patch_model, patched_copy

    from ..progress import progress

    if not reading.selects:
        raise ext.BadValueError("pick the blobs to patch with --op or --task; --op '*' picks them all")
    writes = patch_model(model.select(reading.op, reading.task), edits, dtypes=reading.dtypes, force=force)
    if model.is_signed:
        message("warning", f"{source.label}: the header holds a signature, which the edit may break")

    def chunks() -> Iterator[bytes]:
        with progress("copying", size_of(source.file), in_bytes=True) as advance:
            for chunk in patched_copy(source.file, writes):
                yield chunk
                advance(len(chunk))

    return [(item_of(task, reading.dtypes), blob) for task, blob in writes], chunks()


def _preview(pen: Pen, changes: Changes) -> Iterator[str]:
    from ..views.differences import difference_lines

    for item, result in changes:
        yield pen(item.label, "title")
        yield from difference_lines(pen, ext.diff(item.blob, result, dtypes=item.dtypes))


def _point_out_surprises(changes: Changes) -> None:
    if all(item.blob == result for item, result in changes):
        message("note", "no byte changed: the blob already held these values")
    for item, result in changes:
        before, after = (ext.numbering_of(blob, item.dtypes).name for blob in (item.blob, result))
        if before != after:
            message("note", f"the new record order reads as dtypes {after}; give --dtypes {before} from now on")
