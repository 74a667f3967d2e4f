from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from aicpu_extinfo.files import STDIN, on_processes
from aicpu_extinfo.phrases import count

from ..options import PATH, StrictCommand, format_option, paths_argument
from ..problems import FAILED, FINE, Problems
from ..progress import progress
from ..terminal import Pen, message

if TYPE_CHECKING:
    from aicpu_extinfo.logs import Search
    from aicpu_extinfo.om import Model


@click.command("log", cls=StrictCommand)
@paths_argument("[LOG]...")
@click.option("--since", metavar="TIME", help="Leave out older lines. TIME is a date and time, or an age such as 2h.")
@click.option("--model", "model_path", metavar="MODEL", type=PATH, help="Show each failed op's blob and findings.")
@click.option("--all", "in_full", is_flag=True, help="Fold and shorten nothing in the text.")
@click.option("--exit-code", is_flag=True, help="Exit 1 if a failure was found.")
@click.option("--fallbacks", is_flag=True, help="In JSON, also give the warnings that an op fell back to AICPU.")
@format_option("text", "json")
def command(
    paths: Sequence[str],
    since: str | None,
    model_path: str | None,
    in_full: bool,
    exit_code: bool,
    fallbacks: bool,
    style: str,
) -> int:
    """Find what failed first in a job, where, and why.

    Each LOG is a file, a folder or an archive. Give the logs of all hosts and devices together: their lines are
    joined. Without --exit-code, the exit code is 0 when the logs were read.

    \b
    Examples:
      extinfo log ~/ascend/log --since 2h
      extinfo log run.log --model model.om
      ./app 2>&1 | tee /dev/stderr | extinfo log
    """
    from aicpu_extinfo.logs import Search

    problems, model = Problems(), None
    if model_path is not None:
        from aicpu_extinfo import load_model

        model = load_model(model_path, on_unread=problems.append).model
    with progress("reading", in_bytes=True) as advance:
        search = Search(paths or [STDIN], on_processes, since=since, on_progress=advance)
        if style == "json":
            has_failed = _show_json(search, model, fallbacks)
        else:
            has_failed = _show_text(search, model, in_full, since)
    for name in search.empty_files[:3]:
        message("note", f"{name} is empty")
    problems += search.problems
    code = problems.report()
    for name in search.files_skipped:
        message("note", f"{name} is not text, and was skipped")
    if search.job.left_out:
        message("note", f"--since left out {count(search.job.left_out, 'older incident')}")
    if search.files_read > 1 or search.files_skipped or search.has_folders:
        message("note", f"{count(search.files_read, 'file')} read")
    return max(code, FAILED if exit_code and has_failed else FINE)


def _show_json(search: Search, model: Model | None, fallbacks: bool) -> bool:
    from aicpu_extinfo.logs import in_order

    from ..views.incidents_json import JsonReport

    report, has_failed = JsonReport(model), False
    for runs in search:
        report.show(in_order(runs))
        has_failed |= bool(runs)
    report.show(search.job.fallbacks() if fallbacks else [])
    report.end()
    if others := search.job.other_errors:
        message("note", f"the text output also quotes {count(others.number, 'error line')} outside any incident")
    return has_failed


def _show_text(search: Search, model: Model | None, in_full: bool, since: str | None) -> bool:
    from ..views.incidents import TextReport
    from ..views.log_remainder import show_remainder
    from ..views.page import Page

    page = Page(Pen(sys.stdout), in_full)
    report = TextReport(page, model)
    for runs in search:
        report.show(runs)
    show_remainder(page, search, report.has_failed, report.latest, " in that time" if since else "")
    return report.has_failed
