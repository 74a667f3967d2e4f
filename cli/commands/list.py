from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import click

from aicpu_extinfo import BadValueError, ModelSource, om

from ..inputs import for_each_model, may_be_many
from ..options import Command, format_option, paths_argument, selector_options
from ..problems import Problems
from ..terminal import Pen, emit
from ..views.task_lists import Listing, joined, listing_of


@click.command("list", cls=Command)
@paths_argument("PATH...")
@click.option("--all", "all_tasks", is_flag=True, help="Every task, with the processor that runs it.")
@format_option("table", "json", "csv")
@selector_options
def command(paths: Sequence[str], all_tasks: bool, style: str, op: str | None, task: str | None) -> int:
    """List a model's AICPU ops, and why each is there.

    A model does not store why an op is on AICPU, so the reasons are inferred. Tensors are shown as the graph has them.
    Each PATH is a model or a folder.

    \b
    Examples:
      extinfo list model.om
      extinfo list model.om --all
      extinfo list models/ --format csv > aicpu.csv
    """
    problems, request = Problems(), _TaskFilter(all_tasks, op, task, may_be_many(paths))
    if style == "table":
        has_match = _list_text(paths, request, problems)
    else:
        has_match = _list_rows(paths, request, problems, style)
    if not has_match and request.selects and not problems:
        raise BadValueError("no model has a task that matches; without --op and --task, all are listed")
    return problems.report()


class _TaskFilter(NamedTuple):
    all_tasks: bool
    op: str | None
    task: str | None
    is_many: bool

    @property
    def selects(self) -> bool:
        return self.op is not None or self.task is not None

    def tasks_of(self, source: ModelSource) -> list[om.Task]:
        """Among many models, one without a match is no error."""
        model = source.model
        tasks = model.all_tasks if self.all_tasks else model.aicpu_ops
        if self.is_many:
            return om.matching(tasks, self.op, self.task)
        return model.select(self.op, self.task, among=tasks)


def _list_text(paths: Sequence[str], request: _TaskFilter, problems: Problems) -> bool:
    pen = Pen(sys.stdout)

    def work(source: ModelSource) -> Listing | None:
        tasks = request.tasks_of(source)
        if request.selects and not tasks:
            return None
        return listing_of(pen, source, tasks, all_tasks=request.all_tasks, names_file=request.is_many)

    listings = [each for each in for_each_model(paths, work, problems) if each]
    emit(joined(pen, listings, request.is_many))
    return bool(listings)


def _list_rows(paths: Sequence[str], request: _TaskFilter, problems: Problems, style: str) -> bool:
    from ..views.jsontext import json_lines
    from ..views.tasks import csv_lines, task_json

    def work(source: ModelSource) -> list[dict[str, Any]]:
        origin = {"source": source.name} if request.is_many else {}
        return [origin | task_json(task) for task in request.tasks_of(source)]

    by_model = for_each_model(paths, work, problems)
    rows = [row for each in by_model for row in each]
    if rows or (by_model and not request.selects):
        emit(json_lines(rows) if style == "json" else csv_lines(rows, has_source=request.is_many))
    return bool(rows)
