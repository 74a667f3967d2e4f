"""What a file holds, as far as its start tells. A program asks this before it replaces the file."""

from typing import Literal

from ..blob import Blob, begins_like_a_blob
from ..errors import ExtInfoError
from ..files.kinds import HEAD_SIZE, JSON_FORM, describe_file, kind_of_file
from ..files.streams import Path


def content_of(path: Path) -> Literal["model", "blob", "blob as text", "text", "binary file"]:
    """What the file at `path` holds."""
    with open(path, "rb") as file:
        head = file.read(HEAD_SIZE)
    kind, blob = kind_of_file(head), Blob(head)
    if kind == "model":
        return "model"
    # A few small integers, as in a shape tensor, can read as one or two records.
    if len(blob.records) > 2 and begins_like_a_blob(blob):
        return "blob"
    if kind != "text":
        return "binary file"
    if _spells_a_blob(head):
        return "blob as text"
    return "text"


def _spells_a_blob(text: bytes) -> bool:
    from .text import decode_if_blob

    try:
        decoded = decode_if_blob(text)
    except ExtInfoError:  # a dump, of which we have read only the start
        return True
    if decoded:
        return len(decoded.data) > 16
    return JSON_FORM in (describe_file(text) or "")
