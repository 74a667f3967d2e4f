"""Which files a command may replace."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from aicpu_extinfo.errors import BadValueError, Blame
from aicpu_extinfo.files.streams import STDIN

from .destinations import descriptor_named

Content = Literal["model", "blob", "report", "shape"]


def identity_of(path: str | int) -> tuple[int, int] | None:
    """The file and not its name, so that links, `..` and a redirected standard input count."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == STDIN else os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def is_same_file(destination: str, path: str) -> bool:
    """The names are compared too, because another run may replace the file between the two looks at it."""
    identity = identity_of(os.path.join(os.curdir, destination))  # as a destination, "-" is not standard input
    if identity is None:
        return False
    return identity == identity_of(path) or (path != STDIN and os.path.realpath(destination) == os.path.realpath(path))


def require_safe(destination: str | None, content: Content, inputs: Iterable[str | None] = ()) -> None:
    """Refuse to replace one of the command's inputs, a model with anything else, or a blob with a report or a shape."""
    require_all_safe([(destination, content)], inputs)


def require_all_safe(writes: Iterable[tuple[str | None, Content]], inputs: Iterable[str | None]) -> None:
    """The same for many destinations. Each input is looked at once."""
    replaced = [(path, new) for path, new in writes if path and descriptor_named(path) is None and os.path.isfile(path)]
    if not replaced:
        return
    read = set(map(identity_of, filter(None, inputs))) - {None}
    for path, content in replaced:
        with Blame(path):
            if identity_of(path) in read:
                raise BadValueError("this file is an input of the command, and would be lost: choose another name")
            if (old := _precious_content(path, content)) and old != content:
                raise BadValueError(f"this file is a {old}, and would be replaced by a {content}: choose another name")


def _precious_content(path: str, new: Content) -> str | None:
    """What the file holds, if that is worth more than `new`."""
    from aicpu_extinfo.forms.contents import content_of

    with suppress(OSError):
        old = content_of(path)
        if old == "model" or (old == "blob" and new != "model"):
            return old
        if old == "blob as text" and new in ("report", "shape"):
            return "blob"
        if old == "binary file" and new == "report":
            return old
    return None
