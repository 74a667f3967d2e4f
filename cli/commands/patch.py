from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from itertools import chain

import click

from aicpu_extinfo.changes import Change, edit_source
from aicpu_extinfo.editing.edits import Edits
from aicpu_extinfo.errors import BadValueError, Blame
from aicpu_extinfo.files.streams import STDIN, Stamp
from aicpu_extinfo.sources import BlobSource, ModelSource

from ..destinations import Replacements, is_standard_output
from ..edit_options import edit_options, repair_option, template_of
from ..inputs import load_with_notes
from ..locks import taking_turns
from ..options import PATH, InputFlags, StrictCommand, force_option, input_options, out_option, paths_argument
from ..overwriting import Content, is_same_file, require_all_safe
from ..progress import progress
from ..terminal import Pen, emit, message
from ..views.new_findings import warn_of


@click.command("patch", cls=StrictCommand)
@paths_argument("[FILE]...")
@edit_options
@repair_option
@click.option("--plan", metavar="FILE", type=PATH, help="Take the edits for each op from a TOML file.")
@out_option("FILE|DIR/", "Write the result to this file or folder. Default: standard output.")
@click.option("--in-place", is_flag=True, help="Replace FILE with the result.")
@force_option()
@input_options
def command(
    paths: Sequence[str],
    edits: Edits,
    plan: str | None,
    out: str | None,
    in_place: bool,
    force: bool,
    input_flags: InputFlags,
) -> None:
    """Edit a blob, and keep all its other bytes.

    Save the result with -o or --in-place, or redirect the output. If the output is a terminal, `patch` only shows what
    would change. `patch` checks all edits before it writes any file.

    An index is a tensor's position in FILE before any edit. The first tensor is 0.

    In a model, choose the blobs with --op or --task. An edit cannot change the length of a blob in a model.

    \b
    Examples:
      extinfo patch blob.bin --output 0 --shape 4,8 -o new.bin
      extinfo patch misaligned.bin --repair -o good.bin
      extinfo patch blob.bin --session-id 7 --static --in-place
      extinfo patch blob.bin --set topic_type.host_cpu=true -o new.bin
      extinfo patch model.om --op TopK --placement host_first -o new.om
      extinfo patch blobs/*.bin --plan plan.toml -o adapted/
    """
    paths = paths or [STDIN]
    _check_edits(edits, plan, input_flags)
    if in_place:
        _check_in_place(paths, out, input_flags)
    folder = _folder_named(out, paths)
    jobs = _jobs(paths, out, folder, in_place)
    paths, destinations = list(jobs), list(jobs.values())
    is_preview = destinations[0] is None and sys.stdout.isatty()
    with taking_turns(_replaced(jobs)) as stamps:
        changes, other_inputs = _changes(paths, edits, plan, input_flags, force)
        if is_preview:
            emit(_preview(Pen(sys.stdout), changes))
        elif destinations[0] is None and len(paths) > 1:
            raise click.UsageError("several files need --in-place or -o DIR")
        else:
            _require_safe(changes, paths, destinations, other_inputs)
            _write(changes, destinations, stamps, folder)
    _point_out_surprises(changes, edits)
    if is_preview:
        message("note", "nothing was saved: add -o or --in-place")


def _check_edits(edits: Edits, plan: str | None, input_flags: InputFlags) -> None:
    if plan is None and edits.is_empty:
        raise click.UsageError("no edit is given")
    if plan is not None and (edits != Edits() or input_flags.selects):
        raise click.UsageError("--plan cannot be used with edit flags, --op or --task: write those in the plan")


def _check_in_place(paths: Sequence[str], out: str | None, input_flags: InputFlags) -> None:
    if out is not None or STDIN in paths or input_flags.form not in (None, "binary"):
        raise click.UsageError("--in-place needs a binary FILE, and cannot be used with -o or --from")
    for path in paths:
        if os.path.exists(path) and not os.path.isfile(path):
            raise click.UsageError(f"--in-place needs a regular file, and {path} is not one")


def _folder_named(out: str | None, paths: Sequence[str]) -> str | None:
    if out is not None and (len(paths) > 1 or out.endswith(("/", os.sep)) or os.path.isdir(out)):
        return out
    return None


def _jobs(paths: Sequence[str], out: str | None, folder: str | None, in_place: bool) -> dict[str, str | None]:
    """Each input with its destination. Two names for one file count once only if they lead to one destination too."""
    by_real_paths: dict[object, tuple[str, str | None]] = {}
    for path in paths:
        destination = _destination(path, out, folder, in_place)
        real_paths = os.path.realpath(path), destination and os.path.realpath(destination)
        by_real_paths.setdefault(real_paths, (path, destination))
    jobs = dict(by_real_paths.values())
    if folder is not None:
        _require_different_names(list(jobs), folder)
    return jobs


def _destination(path: str, out: str | None, folder: str | None, in_place: bool) -> str | None:
    if in_place:
        return path
    if folder is not None:
        return os.path.join(folder, os.path.basename(path))
    return out


def _require_different_names(paths: Sequence[str], folder: str) -> None:
    """Some file systems ignore letter case."""
    names = {os.path.basename(path).lower() for path in paths}
    if STDIN in paths or is_standard_output(folder) or len(names) < len(paths):
        raise click.UsageError("-o DIR needs files with different names")


def _replaced(jobs: dict[str, str | None]) -> list[str]:
    return [path for path, each in jobs.items() if each and path != STDIN and is_same_file(each, path)]


def _changes(
    paths: Sequence[str], edits: Edits, plan: str | None, input_flags: InputFlags, force: bool
) -> tuple[list[Change], Sequence[str | None]]:
    """With the other files that were read for them."""
    if plan is None:
        return [_change(path, edits, input_flags, force) for path in paths], [template_of(edits)]
    from aicpu_extinfo.plans import apply_plan, read_plan

    form = input_flags.form or "binary"
    read = read_plan(plan, form=form)
    return apply_plan(read, paths, form=form, dtypes=input_flags.dtypes, force=force), read.files


def _change(path: str, edits: Edits, input_flags: InputFlags, force: bool) -> Change:
    source = load_with_notes(path, input_flags.form or "binary")
    if isinstance(source, ModelSource) and not input_flags.selects:
        with Blame(source.name):
            raise BadValueError("pick the blobs to patch with --op or --task; --op '*' picks them all")
    items = source.items(input_flags.dtypes, input_flags.op, input_flags.task)
    return edit_source(source, [(item, [edits]) for item in items], force=force)


def _require_safe(
    changes: Sequence[Change], paths: Sequence[str], destinations: Sequence[str | None], others: Sequence[str | None]
) -> None:
    writes: list[tuple[str | None, Content]] = []
    for change, path, destination in zip(changes, paths, destinations, strict=True):
        is_model = isinstance(change.source, ModelSource)
        is_text = isinstance(change.source, BlobSource) and change.source.form != "binary"
        # A file may replace itself, unless it is text, which binary data would replace.
        if is_text or not (destination and is_same_file(destination, path)):
            writes.append((destination, "model" if is_model else "blob"))
    require_all_safe(writes, [*others, *paths])


def _write(
    changes: Sequence[Change],
    destinations: Sequence[str | None],
    stamps: dict[str, Stamp],
    folder: str | None,
) -> None:
    if folder is not None:
        os.makedirs(folder, exist_ok=True)
    with Replacements() as replacements:
        for change, destination in zip(changes, destinations, strict=True):
            stamp = stamps.get(change.source.name)
            if change.alters_bytes or stamp is None:
                replacements.add(destination, _chunks(change), stamp=stamp)


def _chunks(change: Change) -> Iterator[bytes]:
    with progress("copying", in_bytes=True) as advance:
        for chunk in change.chunks():
            yield chunk
            advance(len(chunk))


def _preview(pen: Pen, changes: Sequence[Change]) -> Iterator[str]:
    from aicpu_extinfo.forms.differences import diff

    from ..views.differences import difference_lines

    for edited in chain.from_iterable(change.blobs for change in changes):
        start = edited.start
        yield pen(start.title, "title")
        yield from difference_lines(pen, diff(start, start.with_blob(edited.after)))


def _point_out_surprises(changes: Sequence[Change], edits: Edits) -> None:
    if not any(change.alters_bytes for change in changes):
        is_only_repair = edits == Edits(repair=True)
        reason = "there is nothing to repair" if is_only_repair else "the blob already held these values"
        message("note", f"no byte changed: {reason}")
    for edited in chain.from_iterable(change.blobs for change in changes):
        for note in edited.notes:
            message("note", f"{edited.before.title}: {note}")
        warn_of(edited.new_findings, edited.before.title)
