"""Running a command on the models in files and folders."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from aicpu_extinfo import ModelSource, load_model
from aicpu_extinfo.errors import PROBLEMS, Blame
from aicpu_extinfo.files import STDIN
from aicpu_extinfo.om import model_files

from .problems import Problems

T = TypeVar("T")


def may_be_many(paths: Sequence[str]) -> bool:
    """The form of the output follows from the command line, not from how many models a folder holds today."""
    return len(paths) > 1 or any(path != STDIN and os.path.isdir(path) for path in paths)


def for_each_model(paths: Sequence[str], work: Callable[[ModelSource], T], problems: Problems) -> list[T]:
    """The result for each model that can be read."""
    results = []
    for path in model_files(paths or [STDIN], problems.append):
        try:
            source = load_model(path, on_unread=problems.append, may_stay_open=True)
            with Blame(source.name):
                results.append(work(source))
        except PROBLEMS as problem:
            problems.append(problem.with_traceback(None))
    return results
