import sys

import click

from aicpu_extinfo import load_model
from aicpu_extinfo.errors import Blame
from aicpu_extinfo.files import STDIN

from ..options import PATH, Command, format_option, selector_options
from ..problems import Problems
from ..terminal import Pen, emit
from ..views import tasks as views


@click.command("list", cls=Command)
@click.argument("path", metavar="MODEL", type=PATH, default=STDIN)
@click.option("--all", "all_tasks", is_flag=True, help="Every task, with the processor that runs it.")
@format_option("table", "json", "csv")
@selector_options
def command(path: str, all_tasks: bool, style: str, op: str | None, task: str | None) -> int:
    """List a model's AICPU ops, and why each is there.

    A model does not store why an op is on AICPU, so the reasons are inferred. Tensors are shown as the graph has them.

    \b
    Examples:
      extinfo list model.om
      extinfo list model.om --all
      extinfo list model.om --format csv > aicpu.csv
    """
    unread = Problems()
    source = load_model(path, on_unread=unread.append)
    model = source.model
    pen = Pen(sys.stdout)
    with Blame(source.name):
        tasks = model.select(op, task, among=model.all_tasks if all_tasks else model.aicpu_ops)
        if style != "table":
            emit(views.tasks_json(tasks) if style == "json" else views.csv_lines(tasks))
        elif tasks:
            table = (views.task_table if all_tasks else views.op_table)(pen, tasks)
            emit([views.model_heading(pen, model, source.name), *table])
        else:
            nothing = "The model has no tasks." if all_tasks else "No op runs on AICPU, so there are no AICPU blobs."
            emit([views.model_heading(pen, model, source.name), *([] if model.external_files else [nothing])])
    return unread.report()
