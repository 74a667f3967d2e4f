from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from aicpu_extinfo import UnreadableError

from ..options import PATH, Command, format_option
from ..problems import FINE, PROBLEMS, blaming, report
from ..searching import search
from ..sources import open_model_source
from ..streams import STDIN, label_of, open_binary
from ..terminal import Pen, emit

if TYPE_CHECKING:
    from aicpu_extinfo.logs import Failure

_LOG_GLOBS = ("*.log", "*.log.*", "*.txt", "*.out", "plog*")


@click.command("log", cls=Command)
@click.argument("paths", metavar="[LOG]...", type=PATH, nargs=-1)
@click.option("--model", "model_path", metavar="MODEL", type=PATH, help="Show each failed op's blob and findings.")
@format_option("text", "json")
def command(paths: Sequence[str], model_path: str | None, style: str) -> int:
    """Find the AICPU failures in a log, and put them in plain words.

    Each LOG is a file or a folder of plog files. Exits 0 when the logs were read, with or without failures.

    \b
    Examples:
      extinfo log ~/ascend/log
      extinfo log run.log --model model.om
      ./app 2>&1 | extinfo log --format json
    """
    from ..views.failures import Ops, failures_json, failures_text

    code, ops, has_read = FINE, None, False
    if model_path is not None:
        with open_model_source(model_path) as (source, model):
            ops, code = Ops(model), source.report_unread()

    def failures() -> Iterator[tuple[str, Failure]]:
        nonlocal code, has_read
        for path in paths or [STDIN]:
            for file in _files(path):
                try:
                    yield from _failures_in(file)
                    has_read = True
                except PROBLEMS as problem:
                    code = max(code, report(problem))

    if style == "json":
        emit(failures_json(failures(), ops))
    else:
        lines = failures_text(Pen(sys.stdout), failures(), ops)
        if not emit(lines) and has_read:
            emit(["No AICPU failure was found."])
    return code


def _files(path: str) -> list[str]:
    from ..folders import files_in

    if path == STDIN or not os.path.isdir(path):
        return [path]
    return list(files_in(path, _LOG_GLOBS)) or [path]


def _failures_in(path: str) -> Iterator[tuple[str, Failure]]:
    from aicpu_extinfo.logs import find_failures, find_failures_in_file

    label = label_of(path)
    with blaming(label):
        if os.path.isdir(path) and os.access(path, os.R_OK):
            raise UnreadableError(f"no file in this folder matches {', '.join(_LOG_GLOBS)}")
        with open_binary(path) as file:
            yield from ((label, failure) for failure in search(path, file, find_failures, find_failures_in_file))
