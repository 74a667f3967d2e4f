from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from aicpu_extinfo import Blob
from aicpu_extinfo.differences import Compared, compare

from ..options import PATH, Command, format_option, reading_options
from ..problems import FAULTY, FINE, blaming
from ..sources import Reading, Source, open_source
from ..streams import STDIN
from ..terminal import Pen, emit
from ..views.differences import CHANGED, SIGNS, difference_lines
from ..views.jsontext import json_lines

if TYPE_CHECKING:
    from aicpu_extinfo.om import Model, OpChange


@click.command("diff", cls=Command)
@click.argument("before", metavar="A", type=PATH)
@click.argument("after", metavar="B", type=PATH)
@format_option("table", "json")
@click.option("--counters", is_flag=True, help="Between models, compare session and kernel ids too.")
@reading_options
def command(before: str, after: str, style: str, counters: bool, reading: Reading) -> int:
    """Compare two blobs, or two models, field by field.

    Exits 1 if they differ. Between models, ops are paired by name, so that CI can catch one that newly falls back to
    AICPU.

    \b
    Examples:
      extinfo diff old.bin new.bin
      extinfo diff old.om new.om
      extinfo diff model.om captured.bin --op TopK
    """
    if before == after == STDIN:
        raise click.UsageError("only one of A and B can be standard input")
    old, new = _read(before, reading), _read(after, reading)
    pen = Pen(sys.stdout)
    if isinstance(old.content, Blob) or isinstance(new.content, Blob):
        differences = list(compare(_compared(old, new, reading), _compared(new, old, reading)))
        is_different = bool(differences)
        emit(
            json_lines([each._asdict() for each in differences])
            if style == "json"
            else difference_lines(pen, differences)
        )
    else:
        changes = _model_changes(old.content, new.content, reading, counters)
        is_different = bool(changes)
        emit(_changes_json(changes) if style == "json" else _changes_text(pen, changes))
    return max(old.report_unread(), new.report_unread(), FAULTY if is_different else FINE)


def _read(path: str, reading: Reading) -> Source:
    with open_source(path, reading) as source:
        return source


def _compared(source: Source, other: Source, reading: Reading) -> Compared:
    if not isinstance(other.content, Blob):  # the selectors are for the model
        reading = reading._replace(op=None, task=None)
    with blaming(source.label):
        item = source.only_item(reading)
    return Compared(item.blob, item.dtypes, item.node)


def _model_changes(old: Model, new: Model, reading: Reading, counters: bool) -> list[OpChange]:
    from aicpu_extinfo.om import diff_models
    from aicpu_extinfo.om.model import matching, nothing_matches

    before, after = (matching(model.aicpu_ops, reading.op, reading.task) for model in (old, new))
    if reading.selects and not before and not after:
        raise nothing_matches(reading.op, reading.task)
    return diff_models(before, after, dtypes=reading.dtypes, counters=counters)


def _changes_json(changes: Sequence[OpChange]) -> Iterator[str]:
    from ..views.tasks import place_json

    return json_lines(
        {"change": change, **place_json(task), "differences": [each._asdict() for each in differences]}
        for change, task, differences in changes
    )


def _changes_text(pen: Pen, changes: Sequence[OpChange]) -> Iterator[str]:
    verdicts = {"added": "added: it now runs on AICPU", "removed": "removed: it is no longer on AICPU"}
    for change, task, differences in changes:
        sign, style = SIGNS.get(change, CHANGED)
        yield pen.wrapped(pen(f"{sign} {task.title} {verdicts.get(change, change)}", style))
        yield from difference_lines(pen, differences, indent="    ")
