from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence

import click

import aicpu_extinfo as ext
from aicpu_extinfo import BlobSource

from ..inputs import load_with_notes
from ..options import Command, Reading, file_argument, format_option, reading_options
from ..problems import FAILED, FINE, Problems
from ..terminal import Pen, emit, message


@click.command("parse", cls=Command)
@file_argument
@format_option("table", "hex", "trace", "json", "c")
@reading_options
def command(path: str, style: str, reading: Reading) -> int:
    """Show what a blob says.

    FILE is a blob, a model, or a blob as text: the output of xxd, hexdump, od or gdb, a C array, or a Python literal.
    A faulty blob is shown as far as it can be read, with the fault marked, and exits 1.

    \b
    Examples:
      extinfo parse blob.bin
      extinfo parse blob.bin --format hex
      extinfo parse model.om --op TopK --format json
      xxd blob.bin | extinfo parse
    """
    unread = Problems()
    source = load_with_notes(path, reading.form, unread.append)
    items = source.items(reading.dtypes, reading.op, reading.task)
    parsed = [(item, ext.faults(item)) for item in items]
    pen = Pen(sys.stdout)
    if style == "json":
        emit(_json(items, is_bare=isinstance(source, BlobSource)))
    elif style == "c":
        emit(_c(items))
    else:
        emit(_text(pen, parsed, style))
    if not items:
        message("note", f"{source.name}: the model has no AICPU blobs")
    if style not in ("table", "hex") or not pen.is_terminal:  # otherwise the faults are in sight already
        for item, faults in parsed:
            _report_faults(item, faults)
    return max(unread.report(), FAILED if any(faults for _, faults in parsed) else FINE)


def _report_faults(item: ext.Item, faults: Sequence[ext.Finding]) -> None:
    for fault in faults:
        in_blob = f" ({fault.offset_in_blob} in the blob)" if item.task else ""
        message("error", f"{item.title}: offset {fault.offset}{in_blob}: {fault.message}")


def _json(items: Sequence[ext.Item], is_bare: bool) -> Iterator[str]:
    from ..views.jsontext import json_lines

    if is_bare:
        return json_lines(ext.to_json(items[0]))
    from ..views.tasks import blob_json

    return json_lines(map(blob_json, items))


def _c(items: Sequence[ext.Item]) -> Iterator[str]:
    from ..views.tasks import unique_places

    places = unique_places(item.task for item in items if item.task)
    for item in items:
        yield from ext.c_lines(item, name=f"ext_info_{next(places)}" if item.task else "ext_info")


def _text(pen: Pen, parsed: Sequence[tuple[ext.Item, Sequence[ext.Finding]]], style: str) -> Iterator[str]:
    for position, (item, faults) in enumerate(parsed):
        if position:
            yield ""
        if style == "trace":
            if item.task:
                yield pen(item.title, "title")
            yield from map(pen, ext.trace_lines(item))
        elif style == "hex":
            from ..views.hexdump import hex_dump

            yield from hex_dump(pen, item, faults)
        else:
            from ..views.records import record_table

            yield from record_table(pen, item, faults)
