from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

import click

from aicpu_extinfo import BlobSource, Item, ModelSource, Source, diff, only_item
from aicpu_extinfo.errors import Blame
from aicpu_extinfo.files import STDIN

from ..inputs import load_with_notes
from ..options import PATH, Reading, StrictCommand, format_option, reading_options
from ..problems import FAILED, FINE, Problems
from ..terminal import Pen, emit, message, printable
from ..views.differences import change_lines, difference_lines

if TYPE_CHECKING:
    from aicpu_extinfo.om import ModelFacts


@click.command("diff", cls=StrictCommand)
@click.argument("before", metavar="A", type=PATH)
@click.argument("after", metavar="B", type=PATH)
@click.option("--all", "all_facts", is_flag=True, help="Between models, compare what `info` shows too.")
@format_option("table", "json")
@click.option("--counters", is_flag=True, help="Between models, compare session and kernel ids too.")
@reading_options
def command(before: str, after: str, all_facts: bool, style: str, counters: bool, reading: Reading) -> int:
    """Compare two blobs, or two models, field by field.

    The exit code is 1 if A and B differ. For two models, diff compares the AICPU ops, even if the compiler has given
    them new numbers. --all also compares the SoC, the compiler, the flags of atc, the inputs and outputs, the
    memory and the task counts.

    \b
    Examples:
      extinfo diff old.bin new.bin
      extinfo diff old.om new.om --all
      extinfo diff model.om captured.bin --op TopK
    """
    if before == after == STDIN:
        raise click.UsageError("only one of A and B can be standard input")
    if folder := next(filter(os.path.isdir, (before, after)), None):
        raise click.UsageError(f"diff compares two files, but {printable(folder)} is a folder")
    unread = Problems()
    old, new = (load_with_notes(path, reading.form, unread.append) for path in (before, after))
    if isinstance(old, BlobSource) or isinstance(new, BlobSource):
        if all_facts:
            raise click.UsageError("--all compares two models, but one of A and B is a bare blob")
        return unread.report() or _diff_blobs(_only_item(old, new, reading), _only_item(new, old, reading), style)
    is_different = _diff_models(old, new, reading, style, counters=counters, all_facts=all_facts)
    code = max(unread.report(), FAILED if is_different else FINE)
    if code == FINE and not old.model.equals_apart_from_weights(new.model):
        message("note", _what_agrees(reading.selects, all_facts))
    return code


def _what_agrees(selects: bool, all_facts: bool) -> str:
    ops = "the AICPU ops that were picked" if selects else "their AICPU ops"
    agreed = f"the models differ, but they agree on {ops}"
    if all_facts:
        return f"{agreed} and on what `info` shows. Other ops are only counted, and weights are not compared"
    return f"{agreed}. Other ops and weights are not compared. To compare what `info` shows too, give --all"


def _only_item(source: Source, other: Source, reading: Reading) -> Item:
    if isinstance(other, BlobSource):
        return only_item(source, reading.dtypes, reading.op, reading.task)
    return only_item(source, reading.dtypes)  # --op and --task are meant for the model


def _diff_blobs(old: Item, new: Item, style: str) -> int:
    differences = diff(old, new)
    if style == "json":
        from ..views.jsontext import json_lines

        emit(json_lines([each._asdict() for each in differences]))
    else:
        emit(difference_lines(Pen(sys.stdout), differences))
    return FAILED if differences else FINE


def _diff_models(
    old: ModelSource, new: ModelSource, reading: Reading, style: str, *, counters: bool, all_facts: bool
) -> bool:
    from aicpu_extinfo.om import diff_facts, diff_models, matching

    from ..views.jsontext import json_lines
    from ..views.tasks import changes_json

    before, after = (matching(each.model.aicpu_ops, reading.op, reading.task) for each in (old, new))
    if reading.selects and not before and not after:
        raise new.model.nothing_matches(reading.op, reading.task)
    changes = diff_models(before, after, dtypes=reading.dtypes, counters=counters)
    differences = diff_facts(_described(old), _described(new)) if all_facts else []
    if style == "json":
        emit(json_lines(changes_json(differences, changes)))
    else:
        pen = Pen(sys.stdout)
        emit([*difference_lines(pen, differences), *change_lines(pen, changes)])
    return bool(differences or changes)


def _described(source: ModelSource) -> list[ModelFacts]:
    from aicpu_extinfo.om import describe

    with Blame(source.name):
        return describe(source.model)
