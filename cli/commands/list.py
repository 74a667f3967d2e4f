import sys

import click

from aicpu_extinfo.words import count

from ..options import PATH, Command, format_option, selector_options
from ..sources import open_model_source
from ..streams import STDIN
from ..terminal import Pen, emit, message
from ..views.jsontext import json_lines
from ..views.tasks import csv_lines, model_heading, op_table, task_json, task_table


@click.command("list", cls=Command)
@click.argument("path", metavar="MODEL", type=PATH, default=STDIN)
@click.option("--all", "all_tasks", is_flag=True, help="Every task, with the processor that runs it.")
@format_option("table", "json", "csv")
@selector_options
def command(path: str, all_tasks: bool, style: str, op: str | None, task: str | None) -> int:
    """List a model's AICPU ops.

    Tensors are shown as the graph has them.

    \b
    Examples:
      extinfo list model.om
      extinfo list model.om --all
      extinfo list model.om --format csv > aicpu.csv
    """
    with open_model_source(path, all_tasks=all_tasks) as (source, model):
        tasks = model.select(op, task, among=model.tasks if all_tasks else None)
    pen = Pen(sys.stdout)
    if style != "table":
        emit(json_lines(map(task_json, tasks)) if style == "json" else csv_lines(tasks))
    else:
        table = (task_table if all_tasks else op_table)(pen, tasks)
        nothing = "The model has no tasks." if all_tasks else "The model has no AICPU blobs."
        emit([model_heading(pen, model, source.label), *(table if tasks else [nothing])])
    if not all_tasks and (without_blob := len(model.aicpu_ops) - len(model.blobs)):
        message("note", f"--all also shows {count(without_blob, 'AICPU op')} without a blob")
    return source.report_unread()
