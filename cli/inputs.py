"""Telling the user how an input was read."""

from aicpu_extinfo import BlobSource, Form, Source, load
from aicpu_extinfo.errors import OnProblem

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
