from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import click

from aicpu_extinfo.files.streams import STDIN
from aicpu_extinfo.meaning.item import Item
from aicpu_extinfo.parsing import faults
from aicpu_extinfo.phrases import file_stem, numbered

from ..inputs import load_with_notes
from ..options import InputFlags, StrictCommand, format_option, input_options, paths_argument
from ..problems import FAILED, FINE, Problems
from ..terminal import Pen, emit, message, separated


@click.command("parse", cls=StrictCommand)
@paths_argument("[FILE]...")
@format_option("table", "hex", "trace", "json", "c")
@click.option("--name", metavar="NAME", help="The name of the array, for --format c. Default: ext_info.")
@input_options
def command(paths: Sequence[str], style: str, name: str | None, input_flags: InputFlags) -> int:
    """Show the records of a blob.

    FILE is a blob or a model. A blob may also be text: the output of xxd, hexdump, od or gdb, a C array, or a Python
    literal. If a blob is damaged, `parse` shows the part that it can read, marks the fault, and exits 1.

    \b
    Examples:
      extinfo parse blob.bin
      extinfo parse blobs/*.bin --format hex
      extinfo parse blob.bin --format c --name topk_blob
      extinfo parse model.om --op TopK --format json
      xxd blob.bin | extinfo parse
    """
    if name is not None and style != "c":
        raise click.UsageError("--name names a C array, so it needs --format c")
    problems = Problems()
    by_file = list(_read(paths or [STDIN], input_flags, problems))
    if not by_file:
        return problems.report()
    items = list(chain.from_iterable(by_file))
    pen = Pen(sys.stdout)
    emit(_lines(pen, items, style, name, is_many=len(paths) > 1))
    faulty = [item for item in items if item.blob.is_faulty]
    if not _shows_faults(pen, style):
        _report_faults(faulty)
    return max(problems.report(), FAILED if faulty else FINE)


def _lines(pen: Pen, items: Sequence[Item], style: str, name: str | None, *, is_many: bool) -> Iterator[str]:
    if style == "json":
        return _json(items, is_many)
    if style == "c":
        return _c(items, name, is_many)
    return separated(_blob_lines(pen, item, style, is_many) for item in items)


def _shows_faults(pen: Pen, style: str) -> bool:
    """Whether the user sees the faults in the output. Output that is piped may never be looked at."""
    return pen.is_terminal and style in ("table", "hex")


def _read(paths: Sequence[str], input_flags: InputFlags, problems: Problems) -> Iterator[list[Item]]:
    """The blobs of each file that can be read."""
    for path in paths:
        with problems.caught():
            source = load_with_notes(path, input_flags.form, problems.append)
            items = source.items(input_flags.dtypes, input_flags.op, input_flags.task)
            if not items:
                message("note", f"{source.name}: the model has no AICPU blobs")
            yield items


def _report_faults(items: Iterable[Item]) -> None:
    for item in items:
        for fault in faults(item):
            in_blob = f" ({fault.offset_in_blob} in the blob)" if item.task else ""
            message("error", f"{item.title}: offset {fault.offset}{in_blob}: {fault.message}")


def _json(items: Sequence[Item], is_many: bool) -> Iterator[str]:
    from ..views.jsontext import json_lines
    from ..views.tasks import blob_json

    blobs = (({"source": item.source} if is_many else {}) | blob_json(item) for item in items)
    is_one_bare_blob = not is_many and items and not items[0].task
    return json_lines(next(blobs) if is_one_bare_blob else blobs)


def _c(items: Sequence[Item], name: str | None, is_many: bool) -> Iterator[str]:
    """A name that is given for one blob is kept as it is. Any other gets the file and the task behind it."""
    from aicpu_extinfo.forms.c_array import c_lines

    if name is not None and len(items) == 1:
        return c_lines(items[0], name=name)
    names = numbered(((name or "ext_info") + _suffix(item, is_many) for item in items), "_")
    return (line for item, each in zip(items, names, strict=True) for line in c_lines(item, name=each))


def _suffix(item: Item, names_file: bool) -> str:
    suffix = ""
    if names_file:
        stem, _ = os.path.splitext(os.path.basename(item.source or ""))
        suffix = f"_{file_stem(stem) or 'blob'}"
    if item.task:
        suffix += f"_{item.task.submodel}_{item.task.position}"
    return suffix


def _blob_lines(pen: Pen, item: Item, style: str, is_many: bool) -> Iterator[str]:
    if is_many and item.task:  # a task's title does not name its model
        yield pen(f"In {item.source}:", "faint")
    if style == "trace":
        from aicpu_extinfo.forms.trace import trace_lines

        if item.task or is_many:
            yield pen(item.title, "title")
        yield from map(pen, trace_lines(item))
    elif style == "hex":
        from ..views.hexdump import hex_dump

        yield from hex_dump(pen, item, faults(item))
    else:
        from ..views.records import record_table

        yield from record_table(pen, item, faults(item))
