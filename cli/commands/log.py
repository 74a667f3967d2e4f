from __future__ import annotations

import sys
from collections.abc import Sequence

import click

from aicpu_extinfo.files import STDIN
from aicpu_extinfo.phrases import count

from ..options import PATH, Command, format_option, paths_argument
from ..problems import Problems
from ..progress import progress
from ..terminal import Pen, emit, message


@click.command("log", cls=Command)
@paths_argument("[LOG]...")
@click.option("--model", "model_path", metavar="MODEL", type=PATH, help="Show each failed op's blob and findings.")
@click.option("--fallbacks", is_flag=True, help="In JSON, also give the warnings that an op fell back to AICPU.")
@format_option("text", "json")
def command(paths: Sequence[str], model_path: str | None, fallbacks: bool, style: str) -> int:
    """Find the op and the cause of an AICPU failure.

    Each LOG is a file, a folder or an archive. Give host and device logs together: their lines are joined. Exits 0
    when the logs were read, with or without failures.

    \b
    Examples:
      extinfo log ~/ascend/log
      extinfo log run.log --model model.om
      ./app 2>&1 | extinfo log
    """
    from aicpu_extinfo.logs import Search

    from ..views.incidents import JsonReport, TextReport

    problems, model = Problems(), None
    if model_path is not None:
        from aicpu_extinfo import load_model

        model = load_model(model_path, on_unread=problems.append).model
    view = JsonReport(model, fallbacks) if style == "json" else TextReport(Pen(sys.stdout), model)
    with progress("reading", in_bytes=True) as advance:
        search = Search(paths or [STDIN], on_progress=advance)
        for batch in search:
            view.show(batch)
    view.end()
    for name in search.empty_files[:3]:
        message("note", f"{name} is empty")
    problems += search.problems
    code = problems.report()
    read = count(search.files_read, "file") + " read"
    for name in search.files_skipped:
        message("note", f"{name} is not text, and was skipped")
    if isinstance(view, TextReport) and not view.failures and search.files_read and not search.problems:
        emit(["No AICPU failure was found."])
    if search.files_read > 1 or search.files_skipped or search.has_folders:
        message("note", read)
    return code
