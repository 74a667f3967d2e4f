from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from aicpu_extinfo.files import STDIN, on_processes
from aicpu_extinfo.phrases import count

from ..options import PATH, Command, format_option, paths_argument
from ..problems import Problems
from ..progress import progress
from ..terminal import Pen, message

if TYPE_CHECKING:
    from aicpu_extinfo.logs import Search
    from aicpu_extinfo.om import Model


@click.command("log", cls=Command)
@paths_argument("[LOG]...")
@click.option("--since", metavar="TIME", help="Leave out what is older: a date, a date and time, or an age such as 2h.")
@click.option("--model", "model_path", metavar="MODEL", type=PATH, help="Show each failed op's blob and findings.")
@click.option("--all", "all_engines", is_flag=True, help="In JSON, give every engine's failures, not only AICPU's.")
@click.option("--fallbacks", is_flag=True, help="In JSON, also give the warnings that an op fell back to AICPU.")
@format_option("text", "json")
def command(
    paths: Sequence[str], since: str | None, model_path: str | None, all_engines: bool, fallbacks: bool, style: str
) -> int:
    """Find what failed first in a job, where, and why.

    Each LOG is a file, a folder or an archive. Give the logs of all hosts and devices together: their lines are
    joined. Exits 0 when the logs were read, with or without failures.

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
            _show_json(search, model, all_engines, fallbacks)
        else:
            _show_text(search, model, since)
    for name in search.empty_files[:3]:
        message("note", f"{name} is empty")
    problems += search.problems
    code = problems.report()
    for name in search.files_skipped:
        message("note", f"{name} is not text, and was skipped")
    if search.left_out:
        message("note", f"--since left out {count(search.left_out, 'older incident')}")
    if search.files_read > 1 or search.files_skipped or search.has_folders:
        message("note", f"{count(search.files_read, 'file')} read")
    return code


def _show_json(search: Search, model: Model | None, all_engines: bool, fallbacks: bool) -> None:
    from aicpu_extinfo.logs import is_wanted

    from ..views.incidents_json import JsonReport

    report, elsewhere = JsonReport(model), 0
    for batch in search:
        report.show([each for each in batch if is_wanted(each, all_engines=all_engines, fallbacks=fallbacks)])
        elsewhere += sum(not is_wanted(each, all_engines=all_engines, fallbacks=True) for each in batch)
    report.end()
    if elsewhere:
        message("note", f"--all adds {count(elsewhere, 'failure')} of other engines than AICPU")


def _show_text(search: Search, model: Model | None, since: str | None) -> None:
    from ..views.incidents import TextReport

    report = TextReport(Pen(sys.stdout), model)
    for batch in search:
        report.show(batch)
    in_time = " in that time" if since else ""
    if report.latest:
        if started := search.start_after(report.latest):
            report.say(f"A later run began at {started}, and logged no failure that we know.")
        if strays := search.stray_lines:
            title = f"Other processes, or other times, have {count(strays.number, 'more ERROR line')}."
            report.show_error_lines(title, strays, most=2)
    elif errors := search.error_lines:
        title = f"No failure that we know was found{in_time}, but there are errors: {count(errors.number, 'line')}."
        report.show_error_lines(title, errors, most=5)
    elif search.files_read and not search.problems:
        report.say(f"No failure and no ERROR line was found{in_time}.")
