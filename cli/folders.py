"""Finding the files in a folder."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence

_NEVER = "(?!)"


def _pattern(globs: Sequence[str], root: str) -> re.Pattern[str]:
    """A glob may match the end of a path, from the start of any name in it."""
    tidied = (glob.removeprefix(root).removeprefix("./").removeprefix("**/").rstrip("/") for glob in globs)
    return re.compile(f"(?:.*/)?(?:{'|'.join(map(fnmatch.translate, tidied)) or _NEVER})", re.IGNORECASE | re.DOTALL)


def files_in(folder: str, globs: Sequence[str], excludes: Sequence[str] = ()) -> Iterator[str]:
    """The matching files at any depth, in order, through links but never twice through one folder.

    A folder that cannot be listed is yielded like a file, so that opening it tells the user why.
    """
    root = os.path.join(folder, "")
    wanted, excluded = _pattern(globs, root).match, _pattern(excludes, root).match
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
        inside = prefix.removeprefix(root).replace(os.sep, "/")
        yield from (prefix + name for name in files if wanted(inside + name) and not excluded(inside + name))
        pending += [prefix + name for name in reversed(folders) if not excluded(inside + name)]


def _listing(folder: str) -> tuple[list[str], list[str]]:
    files, folders = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink() and not os.path.exists(entry):
                files.append(entry.name)  # broken or looping: opening it will say so
            elif entry.is_dir():
                folders.append(entry.name)
            elif entry.is_file():  # a named pipe would block for ever
                files.append(entry.name)
    files.sort()
    return files, sorted(folders)
