"""Finding the files in a folder."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

_NEVER = "(?!)"


@lru_cache(maxsize=1024)
def glob_pattern(globs: tuple[str, ...], root: str = "", *, anchored: bool = False) -> re.Pattern[str]:
    """Globs ignore letter case. Unless anchored, one may match the end of a path, from the start of any name in it."""
    tidied = (glob.removeprefix(root).replace("\\", "/").removeprefix("./").rstrip("/") for glob in globs)
    # A star already matches across folders, so `**/` adds only that there may be no folder at all.
    spellings = [each for glob in tidied for each in {glob, glob.replace("**/", "")}]
    alternatives = "|".join(map(fnmatch.translate, spellings)) or _NEVER
    return re.compile(f"{'' if anchored else '(?:.*/)?'}(?:{alternatives})", re.IGNORECASE | re.DOTALL)


def relative_name(path: str, base: str) -> str:
    """`path` as seen from the folder `base`, with forward slashes."""
    real_path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    try:
        return os.path.relpath(real_path, os.path.realpath(base)).replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        return real_path.replace(os.sep, "/")


def is_chosen(name: str, globs: Sequence[str], excludes: Sequence[str]) -> bool:
    """Whether a search would find the file at the relative path `name`."""
    excluded, parts = glob_pattern(tuple(excludes)).match, name.split("/")
    levels = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
    return bool(glob_pattern(tuple(globs)).match(name)) and not any(map(excluded, levels))


def files_in(folder: str, globs: Sequence[str], excludes: Sequence[str] = (), base: str | None = None) -> Iterator[str]:
    """The matching files at any depth, in order, through links but never twice through one folder.

    Globs see each path from `base`, or else from `folder`. A folder that cannot be listed is yielded like a file, so
    that opening it tells the user why.
    """
    root = os.path.join(folder, "")
    above = "" if base is None else f"{relative_name(root, base)}/".removeprefix("./")
    wanted, excluded = glob_pattern(tuple(globs), root).match, glob_pattern(tuple(excludes), root).match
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
        prefix = os.path.join(current, "")
        inside = above + prefix.removeprefix(root).replace(os.sep, "/")
        if excludes:
            files, folders = ([name for name in names if not excluded(inside + name)] for names in (files, folders))
        yield from [prefix + name for name in files if wanted(inside + name)]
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
