import sys
from collections.abc import Iterator, Sequence

import click

import aicpu_extinfo as ext

from ..options import Command, file_argument, format_option, reading_options
from ..problems import FAULTY, FINE
from ..sources import Item, Reading, open_source
from ..terminal import Pen, emit, message

Parsed = Sequence[tuple[Item, Sequence[ext.Finding]]]


@click.command("parse", cls=Command)
@file_argument
@format_option("table", "hex", "trace", "json")
@reading_options
def command(path: str, style: str, reading: Reading) -> int:
    """Show what a blob says.

    FILE is a blob or a model. A faulty blob is shown as far as it can be read, with the fault marked, and exits 1.

    \b
    Examples:
      extinfo parse blob.bin
      extinfo parse blob.bin --format hex
      extinfo parse model.om --op TopK --format json
      echo 00000000 04000000 01000000 | extinfo parse --from hex
    """
    with open_source(path, reading) as source:
        parsed = [(item, ext.faults(item.blob)) for item in source.items(reading)]
    pen = Pen(sys.stdout)
    emit(_json(parsed, isinstance(source.content, ext.Blob)) if style == "json" else _text(pen, parsed, style))
    if not parsed:
        message("note", f"{source.label}: the model has no AICPU blobs")
    if style in ("json", "trace") or not pen.is_terminal:  # otherwise the faults are in sight already
        for item, faults in parsed:
            for fault in faults:
                message("error", f"{item.label}: offset {item.offset + fault.offset}: {fault.message}")
    return max(source.report_unread(), FAULTY if any(faults for _, faults in parsed) else FINE)


def _json(parsed: Parsed, is_bare: bool) -> Iterator[str]:
    from ..views.jsontext import json_lines

    if is_bare:
        return json_lines(ext.to_json(parsed[0][0].blob, parsed[0][0].dtypes))
    from ..views.tasks import blob_json

    return json_lines(blob_json(item) for item, _ in parsed)


def _text(pen: Pen, parsed: Parsed, style: str) -> Iterator[str]:
    from ..views.hexdump import hex_dump
    from ..views.records import record_table

    for position, (item, faults) in enumerate(parsed):
        if position:
            yield ""
        if style == "trace":
            yield from [pen(item.label, "title")] if item.task else []
            yield from map(pen, ext.trace_lines(item.blob, item.dtypes, item.node))
        else:
            yield from (hex_dump if style == "hex" else record_table)(pen, item, faults)
