"""Finding the files in a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

Choose = Callable[[str, list[str], list[str]], tuple[list[str], list[str]]]
"""Is given a folder and the names of its files and folders, and gives those of each that are wanted."""


def relative_name(path: str, base: str) -> str:
    """`path` as seen from the folder `base`, with forward slashes.

    Links keep the names that the user gave them. Only the part of the path that leads to `base`, or to a folder above
    it, is resolved, because one folder can be reached by several ways.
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
        if choose:
            files, folders = choose(current, files, folders)
        prefix = os.path.join(current, "")
        yield from [prefix + name for name in files]
        pending += [prefix + name for name in reversed(folders)]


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
