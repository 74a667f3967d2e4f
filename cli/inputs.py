"""Telling the user how an input was read."""

from aicpu_extinfo.errors import UnreadableError
from aicpu_extinfo.sources import Form, Source, load

from .problems import FINE, report
from .terminal import message


def load_with_notes(path: str, form: Form | None) -> Source:
    source = load(path, form)
    if form is None and source.form != "binary":
        message("note", f"{source.name}: read as text ({source.form}); --from binary turns this off")
    for note in source.notes:
        message("note", f"{source.name}: {note}")
    hint_at_form(source.name, source.likely_form)
    return source


def hint_at_form(name: str, likely_form: Form | None) -> None:
    if likely_form:
        message("note", f"{name}: this looks like text: try --from {likely_form}")


def report_unread_parts(source: Source) -> int:
    """For a command that has shown what it could read of a model."""
    try:
        source.require_whole()
    except UnreadableError as error:
        return report(error)
    return FINE
