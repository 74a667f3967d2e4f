"""Which files a command may replace."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from aicpu_extinfo.blob import Blob, begins_like_a_blob
from aicpu_extinfo.errors import BadValueError, Blame, ExtInfoError
from aicpu_extinfo.files.kinds import HEAD_SIZE, kind_of_file
from aicpu_extinfo.files.streams import STDIN

from .destinations import descriptor_named

Content = Literal["model", "blob", "report", "shape"]


def _identity(path: str) -> tuple[int, int] | None:
    """The file and not its name, so that links, `..` and a redirected standard input count."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == STDIN else os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def is_same_file(destination: str, path: str) -> bool:
    identity = _identity(os.path.join(os.curdir, destination))  # as a destination, "-" is not standard input
    return identity is not None and identity == _identity(path)


def require_safe(destination: str | None, content: Content, inputs: Iterable[str | None] = ()) -> None:
    """Refuse to replace one of the command's inputs, a model with anything else, or a blob with what is not one."""
    require_all_safe([(destination, content)], inputs)


def require_all_safe(writes: Iterable[tuple[str | None, Content]], inputs: Iterable[str | None]) -> None:
    """The same for many destinations. Each input is looked at once."""
    replaced = [(path, new) for path, new in writes if path and descriptor_named(path) is None and os.path.isfile(path)]
    read = {_identity(path) for path in inputs if path is not None} - {None} if replaced else set()
    for path, content in replaced:
        with Blame(path):
            if _identity(path) in read:
                raise BadValueError("this file is an input of the command, and would be lost: choose another name")
            if (old := _precious_content(path, content)) and old != content:
                raise BadValueError(f"this file is a {old}, and would be replaced by a {content}: choose another name")


def _precious_content(path: str, new: Content) -> str | None:
    with suppress(OSError), open(path, "rb") as file:
        head = file.read(HEAD_SIZE)
        kind, blob = kind_of_file(head), Blob(head)
        if kind == "model":
            return "model"
        if new == "model":
            return None
        # A few small integers, as `shape` itself writes them, can read as one or two records.
        if (len(blob.records) > 2 and begins_like_a_blob(blob)) or (
            kind == "text" and new != "blob" and _spells_a_blob(head)
        ):
            return "blob"
        if new == "report" and kind != "text":
            return "binary file"
    return None


def _spells_a_blob(text: bytes) -> bool:
    from aicpu_extinfo.files.kinds import describe_file
    from aicpu_extinfo.forms.text import decode_if_blob

    try:
        decoded = decode_if_blob(text)
    except ExtInfoError:  # a dump, of which we have read only the start
        return True
    return len(decoded.data) > 16 if decoded else "blob's JSON form" in (describe_file(text) or "")
