from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from aicpu_extinfo.files.parallel import on_processes
from aicpu_extinfo.files.streams import STDIN
from aicpu_extinfo.phrases import count

from ..options import PATH, StrictCommand, format_option, paths_argument
from ..problems import FAILED, Problems
from ..progress import progress
from ..terminal import Pen, message

if TYPE_CHECKING:
    from aicpu_extinfo.logs.search import Search
    from aicpu_extinfo.om.model import Model

_MOST_EMPTY_FILES = 3


@click.command("log", cls=StrictCommand)
@paths_argument("[LOG]...")
@click.option("--since", metavar="TIME", help="Leave out older lines. TIME is a date and time, or an age such as 2h.")
@click.option("--model", "model_path", metavar="MODEL", type=PATH, help="Show each failed op's blob and findings.")
@click.option("--all", "in_full", is_flag=True, help="Fold and shorten nothing in the text.")
@click.option("--exit-code", is_flag=True, help="Exit 1 if CANN logged a failure, or a log has a Python traceback.")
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
    """Explain CANN's failures in logs, and quote the other errors.

    Each LOG is a file, a folder or an archive. Give the logs of all hosts and devices together: their lines are
    joined. Without --exit-code, the exit code is 0 when the logs were read.

    \b
    Examples:
      extinfo log ~/ascend/log --since 2h
      extinfo log run.log --model model.om
      tail -n +1 -F --pid=PID job.log | extinfo log
    """
    from aicpu_extinfo.logs.search import Search

    problems, model = Problems(), None
    if model_path is not None:
        from aicpu_extinfo.sources import load_model

        model = load_model(model_path, on_unread=problems.append).model
    with progress("reading", in_bytes=True) as advance:
        # A person wants to see a failure early. A script needs each failure once, however slowly the log comes.
        search = Search(paths or [STDIN], on_processes, since=since, on_progress=advance, previews=style == "text")
        if style == "json":
            has_failed = _show_json(search, model, fallbacks)
        else:
            has_failed = _show_text(search, model, in_full, since)
    problems += search.problems
    code = problems.report()
    _note_what_was_read(search)
    if exit_code and (has_failed or search.tracebacks()):
        return max(code, FAILED)
    return code


def _note_what_was_read(search: Search) -> None:
    for name in search.empty_files[:_MOST_EMPTY_FILES]:
        message("note", f"{name} is empty")
    for name in search.files_skipped:
        message("note", f"{name} is not text, and was skipped")
    if search.left_out:
        message("note", f"--since left out {count(search.left_out, 'older incident')}")
    if search.files_read > 1 or search.files_skipped or search.has_folders:
        message("note", f"{count(search.files_read, 'file')} read")


def _show_json(search: Search, model: Model | None, fallbacks: bool) -> bool:
    """Gives whether CANN logged a failure."""
    from aicpu_extinfo.logs.report.runs import by_time

    from ..views.incidents_json import JsonReport

    report, has_failed = JsonReport(model), False
    for runs in search:
        report.show(by_time(runs))
        has_failed |= bool(runs)
    report.show(search.tracebacks())
    report.show(search.fallbacks() if fallbacks else [])
    report.end()
    if any(log.error_lines for log in search.quoted_logs()):
        message("note", "the text output also quotes other error lines")
    return has_failed


def _show_text(search: Search, model: Model | None, in_full: bool, since: str | None) -> bool:
    """Gives whether CANN logged a failure."""
    from ..views.incidents import TextReport
    from ..views.log_remainder import show_remainder
    from ..views.page import Page

    page = Page(Pen(sys.stdout), in_full)
    report = TextReport(page, model)
    for runs in search:
        report.show(runs)
    show_remainder(page, search, report.has_failed, report.latest, has_since=since is not None)
    return report.has_failed
