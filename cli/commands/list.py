from __future__ import annotations

import sys
from collections.abc import Sequence
from itertools import chain

import click

from aicpu_extinfo import BadValueError, ModelSource, om

from ..inputs import for_each_model, may_be_many
from ..options import StrictCommand, format_option, paths_argument, selector_options
from ..problems import Problems
from ..terminal import Pen, emit
from ..views.task_lists import Listing, joined, listing_of


@click.command("list", cls=StrictCommand)
@paths_argument("PATH...")
@click.option(
    "--all", "all_tasks", is_flag=True, help="List every task, and mark the conversions that the compiler inserted."
)
@format_option("table", "json", "csv")
@selector_options
def command(paths: Sequence[str], all_tasks: bool, style: str, op: str | None, task: str | None) -> int:
    """List a model's AICPU ops, and why each is there.

    A model does not store why an op is on AICPU, so extinfo infers the reasons from the graph. The shapes and dtypes
    come from the graph too. Each PATH is a model or a folder.

    \b
    Examples:
      extinfo list model.om
      extinfo list model.om --all
      extinfo list models/ --format csv > aicpu.csv
    """
    problems, is_many, selects = Problems(), may_be_many(paths), (op, task) != (None, None)
    pen = Pen(sys.stdout)

    def tasks_of(source: ModelSource) -> list[om.Task]:
        tasks = source.model.all_tasks if all_tasks else source.model.aicpu_ops
        if is_many:  # a model without a match is then no error
            return om.matching(tasks, op, task)
        return source.model.select(op, task, among=tasks)

    def as_text(source: ModelSource) -> Listing | None:
        tasks = tasks_of(source)
        if selects and not tasks:
            return None
        return listing_of(pen, source, tasks, all_tasks=all_tasks, names_file=is_many)

    if style == "table":
        listings = list(filter(None, for_each_model(paths, as_text, problems)))
        has_match, lines = bool(listings), joined(pen, listings, is_many)
    else:
        from ..views.jsontext import json_lines
        from ..views.tasks import csv_lines, task_rows

        by_model = for_each_model(paths, lambda source: task_rows(source.name, tasks_of(source), is_many), problems)
        rows = list(chain.from_iterable(by_model))
        has_match = bool(rows if selects else by_model)
        lines = json_lines(rows) if style == "json" else csv_lines(rows, has_source=is_many)
    if has_match:
        emit(lines)
    elif not problems:
        raise BadValueError("no model has a task that matches. To list all tasks, leave out --op and --task")
    return problems.report()
