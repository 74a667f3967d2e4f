"""A blob from its JSON form, checked."""

from __future__ import annotations

from typing import BinaryIO

from ..arguments import DTypeChoice
from ..blob import Blob
from ..documents import MAX_JSON_SIZE
from ..errors import FaultyError, UnreadableError
from ..files.kinds import describe_file
from ..forms.jsonform import Json, read_document
from ..rules.validator import errors_in, validate
from .patch import refuse_for, require_same_dtypes


def build(document: Json | str | bytes | BinaryIO, *, dtypes: DTypeChoice = "auto", force: bool = False) -> Blob:
    """As `from_json`. Unless forced, refuse a result that has an error, or whose dtypes would read as other types."""
    if hasattr(document, "read"):
        document = document.read(MAX_JSON_SIZE + 1)
    try:
        item = read_document(document, dtypes)
    except FaultyError:
        if isinstance(document, bytes) and b'"records"' not in document and (kind := describe_file(document)):
            raise UnreadableError(kind) from None
        raise
    if not force:
        refuse_for("the result fails validation", errors_in(validate(item.blob)))
        require_same_dtypes(item.blob, item.numbering)
    return item.blob
