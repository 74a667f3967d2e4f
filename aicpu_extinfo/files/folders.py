"""Finding the files in a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

Choose = Callable[[str, list[str], list[str]], tuple[list[str], list[str]]]
"""Is given a folder and the names of its files and folders, and gives those of each that are wanted."""

_VERSION_CONTROL = (".git", ".hg", ".svn")
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")  # it may have any name


def relative_name(path: str, base: str) -> str:
    """`path` as seen from the folder `base`, with forward slashes.

    If `models` is a link to `/store/v7`, the name stays `models/a.om`, so it still holds when the link is changed.
    But `base` itself may be reached through a link. So the path is cut at the last folder that is `base` or lies above
    it, and only the links before the cut are resolved.
    """
    real_base = os.path.join(os.path.realpath(base), "")
    above, rest = os.path.abspath(path), ""
    while not real_base.startswith(os.path.join(os.path.realpath(above), "")):
        above, name = os.path.split(above)
        if not name:  # on another Windows drive
            return os.path.abspath(path).replace(os.sep, "/")
        rest = os.path.join(name, rest)
    return os.path.relpath(os.path.join(os.path.realpath(above), rest), real_base).replace(os.sep, "/")


def relative_prefix(folder: str, base: str) -> str:
    """What stands before a file's own name in its `relative_name`."""
    return f"{relative_name(folder, base)}/".removeprefix("./")


def files_in(folder: str, choose: Choose | None = None) -> Iterator[str]:
    """The files at any depth, in order, through links but never twice through one folder.

    The folders of version control and Python environments are left out, unless `folder` itself is one.
    A folder that cannot be listed is yielded like a file, so that opening it tells the user why.
    """
    pending, seen = [folder], set()
    while pending:
        current = pending.pop()
        try:
            status = os.stat(current)
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            files, folders = _listing(current)
        except OSError:
            yield current
            continue
        if current != folder and _belongs_to_a_tool(current, files, folders):
            continue
        if choose:
            files, folders = choose(current, files, folders)
        prefix = os.path.join(current, "")
        yield from [prefix + name for name in files]
        pending += [prefix + name for name in reversed(folders)]


def _belongs_to_a_tool(folder: str, files: list[str], folders: list[str]) -> bool:
    is_environment = any(mark in files or mark in folders for mark in _MARKS_OF_AN_ENVIRONMENT)
    return is_environment or os.path.basename(folder) in _VERSION_CONTROL


def _listing(folder: str) -> tuple[list[str], list[str]]:
    files, folders = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink() and not os.path.exists(entry):
                files.append(entry.name)  # broken or looping: opening it will say so
            elif entry.is_file():  # a named pipe would block forever
                files.append(entry.name)
            elif entry.is_dir():
                folders.append(entry.name)
    files.sort()
    return files, sorted(folders)
