"""Reading a command's inputs, and telling the user how each was read."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from aicpu_extinfo.errors import Blame, OnProblem
from aicpu_extinfo.files.streams import STDIN
from aicpu_extinfo.forms import Form
from aicpu_extinfo.sources import BlobSource, ModelSource, Source, load, load_model

from .problems import Problems
from .terminal import message


def load_with_notes(path: str, form: Form | None, on_unread: OnProblem | None = None) -> Source:
    source = load(path, form, on_unread=on_unread)
    if isinstance(source, BlobSource):
        if form is None and source.form != "binary":
            message("note", f"{source.name}: read as text ({source.form}); --from binary turns this off")
        for note in source.notes:
            message("note", f"{source.name}: {note}")
        hint_at_form(source.name, source.likely_form)
    return source


def hint_at_form(name: str, likely_form: Form | None) -> None:
    if likely_form:
        message("note", f"{name}: this looks like text: try --from {likely_form}")


T = TypeVar("T")


def may_be_many(paths: Sequence[str]) -> bool:
    """The form of the output follows from the command line, not from how many models a folder holds today."""
    return len(paths) > 1 or any(path != STDIN and os.path.isdir(path) for path in paths)


def for_each_model(paths: Sequence[str], work: Callable[[ModelSource], T], problems: Problems) -> list[T]:
    """The result for each model that can be read."""
    from aicpu_extinfo.om.folders import model_files

    results = []
    for path in model_files(paths or [STDIN], problems.append):
        with problems.caught():
            source = load_model(path, on_unread=problems.append, may_stay_open=True)
            with Blame(source.name):
                results.append(work(source))
    return results
