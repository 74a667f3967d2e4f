import os
import sys

import click

from aicpu_extinfo.files.streams import STDIN
from aicpu_extinfo.forms.differences import diff
from aicpu_extinfo.meaning.item import Item
from aicpu_extinfo.sources import BlobSource, ModelSource, Source, only_item

from ..inputs import load_with_notes
from ..options import PATH, InputFlags, StrictCommand, format_option, input_options
from ..problems import FAILED, FINE, Problems
from ..terminal import Pen, emit, message, printable
from ..views.differences import agreement, change_lines, difference_lines


@click.command("diff", cls=StrictCommand)
@click.argument("before", metavar="A", type=PATH)
@click.argument("after", metavar="B", type=PATH)
@click.option("--all", "all_facts", is_flag=True, help="Between models, compare the rest of what `info` shows too.")
@format_option("table", "json")
@click.option("--counters", is_flag=True, help="Between models, compare session and kernel ids too.")
@input_options
def command(before: str, after: str, all_facts: bool, style: str, counters: bool, input_flags: InputFlags) -> int:
    """Compare two blobs, or two models, field by field.

    The exit code is 1 if A and B differ. For two models, diff compares the SoC, the inputs and outputs, the task counts
    and the AICPU ops. With --op or --task, it compares only those ops. It never compares weights.

    \b
    Examples:
      extinfo diff old.bin new.bin
      extinfo diff old.om new.om
      extinfo diff model.om captured.bin --op TopK
    """
    _require_two_files(before, after)
    unread = Problems()
    old, new = (load_with_notes(path, input_flags.form, unread.append) for path in (before, after))
    if isinstance(old, ModelSource) and isinstance(new, ModelSource):
        code = _diff_models(old, new, input_flags, style, counters=counters, all_facts=all_facts)
        return max(code, unread.report())
    if all_facts:
        raise click.UsageError("--all compares two models, but one of A and B is a bare blob")
    if unread:
        return unread.report()
    return _diff_blobs(_only_item(old, new, input_flags), _only_item(new, old, input_flags), style)


def _require_two_files(before: str, after: str) -> None:
    if before == after == STDIN:
        raise click.UsageError("only one of A and B can be standard input")
    for path in (before, after):
        if os.path.isdir(path):
            raise click.UsageError(f"diff compares two files, but {printable(path)} is a folder")


def _only_item(source: Source, other: Source, input_flags: InputFlags) -> Item:
    """--op and --task are meant for the model. If there is none, they reach a bare blob, which refuses them."""
    if isinstance(source, BlobSource) and isinstance(other, ModelSource):
        return only_item(source, input_flags.dtypes)
    return only_item(source, input_flags.dtypes, input_flags.op, input_flags.task)


def _diff_blobs(old: Item, new: Item, style: str) -> int:
    differences = diff(old, new)
    if style == "json":
        from ..views.jsontext import json_lines

        emit(json_lines([each._asdict() for each in differences]))
    else:
        emit(difference_lines(Pen(sys.stdout), differences))
    return FAILED if differences else FINE


def _diff_models(
    old: ModelSource, new: ModelSource, input_flags: InputFlags, style: str, *, counters: bool, all_facts: bool
) -> int:
    from aicpu_extinfo.om.comparing import compare_models

    from ..views.jsontext import json_lines
    from ..views.tasks import comparison_json

    comparison = compare_models(
        old.model,
        new.model,
        op=input_flags.op,
        task=input_flags.task,
        all_facts=all_facts,
        counters=counters,
        dtypes=input_flags.dtypes,
    )
    if style == "json":
        emit(json_lines(comparison_json(comparison)))
    else:
        pen = Pen(sys.stdout)
        emit([*difference_lines(pen, comparison.facts), *change_lines(pen, comparison.ops)])
    if comparison:
        return FAILED
    if not old.model.equals_apart_from_weights(new.model):
        message("note", agreement(picks_ops=input_flags.selects, all_facts=all_facts))
    return FINE
