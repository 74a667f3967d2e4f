from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import click

from aicpu_extinfo.errors import BadValueError
from aicpu_extinfo.sources import ModelSource

from ..inputs import for_each_model, may_be_many
from ..options import StrictCommand, format_option, paths_argument, selector_options
from ..problems import Problems
from ..terminal import Pen, emit

# `extinfo --help` imports each command, and need not load protobuf. So the functions import what reads models.
if TYPE_CHECKING:
    from aicpu_extinfo.om.tasks import Task

    from ..views.task_lists import Listing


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
    request, problems = _Request(paths, may_be_many(paths), all_tasks, op, task), Problems()
    lines = _as_text(request, problems) if style == "table" else _as_data(request, style, problems)
    if lines is not None:
        emit(lines)
    elif not problems:
        raise BadValueError("no model has a task that matches. To list all tasks, leave out --op and --task")
    return problems.report()


class _Request(NamedTuple):
    paths: Sequence[str]
    is_many: bool
    all_tasks: bool
    op: str | None
    task: str | None

    @property
    def selects(self) -> bool:
        return self.op is not None or self.task is not None

    def tasks_in(self, source: ModelSource) -> list[Task]:
        from aicpu_extinfo.om.model import matching

        tasks = source.model.all_tasks if self.all_tasks else source.model.aicpu_ops
        if self.is_many:  # a model without a match is then no error
            return matching(tasks, self.op, self.task)
        return source.model.select(self.op, self.task, among=tasks)


def _as_text(request: _Request, problems: Problems) -> Iterator[str] | None:
    """None if no model could be read, or none has a task that matches."""
    from ..views.task_lists import joined, listing_of

    pen = Pen(sys.stdout)

    def listing_if_any(source: ModelSource) -> Listing | None:
        tasks = request.tasks_in(source)
        if request.selects and not tasks:
            return None
        return listing_of(pen, source, tasks, all_tasks=request.all_tasks, names_file=request.is_many)

    listings = list(filter(None, for_each_model(request.paths, listing_if_any, problems)))
    return joined(pen, listings, request.is_many) if listings else None


def _as_data(request: _Request, style: str, problems: Problems) -> Iterator[str] | None:
    """As `_as_text`, for JSON and CSV."""
    from ..views.jsontext import json_lines
    from ..views.tasks import csv_lines, task_rows

    by_model = for_each_model(
        request.paths, lambda source: task_rows(source.name, request.tasks_in(source), request.is_many), problems
    )
    rows = list(chain.from_iterable(by_model))
    if not by_model or (request.selects and not rows):
        return None
    return json_lines(rows) if style == "json" else csv_lines(rows, has_source=request.is_many)
