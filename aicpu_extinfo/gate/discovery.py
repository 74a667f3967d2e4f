"""Which files the `glob` and `exclude` of the settings choose."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from typing import Literal

from ..errors import PROBLEMS, OnProblem
from ..files.folders import files_in, relative_name, relative_prefix
from ..files.globs import glob_pattern
from ..files.streams import STDIN
from .settings import NearestSettings, Settings


def is_folder(path: str) -> bool:
    return path != STDIN and os.path.isdir(path)


def files_to_check(paths: Iterable[str], settings: Settings | NearestSettings) -> Iterator[str]:
    """`paths`, with the files that the settings choose in place of each folder."""
    for path in paths:
        if is_folder(path):
            yield from chosen_in(path, settings)
        else:
            yield path


def chosen_in(root: str, settings: Settings | NearestSettings, on_problem: OnProblem | None = None) -> Iterator[str]:
    """With `on_problem`, a folder whose settings have a fault is left out, and the search goes on."""

    def choose(folder: str, files: list[str], folders: list[str]) -> tuple[list[str], list[str]]:
        try:
            is_wanted = _matcher("glob", folder, root, settings)
            is_excluded = _matcher("exclude", folder, root, settings)
        except PROBLEMS as problem:
            if on_problem is None:
                raise
            on_problem(problem)
            return [], []
        return list(filterfalse(is_excluded, filter(is_wanted, files))), list(filterfalse(is_excluded, folders))

    return files_in(root, choose)


def _matcher(
    key: Literal["glob", "exclude"], folder: str, root: str, settings: Settings | NearestSettings
) -> Callable[[str], object]:
    """Tells whether a name in `folder` matches one of the key's globs. The search began at `root`."""
    here = settings.of_folder(folder)
    globs, base = tuple(getattr(here, key)), here.folder
    if not globs:
        return lambda name: False
    if isinstance(settings, NearestSettings) and key in settings.overrides:
        # A flag counts from where the search began, also in a folder with settings of its own.
        base = settings.of_folder(root).folder
    prefix, pattern = relative_prefix(folder, base or root), glob_pattern(globs, os.path.join(root, ""))
    return lambda name: pattern.match(prefix + name)


def is_chosen(file: str, settings: Settings) -> bool:
    """Whether a search of the settings' folder would find the file."""
    name = relative_name(file, settings.folder or os.curdir)
    parts = name.split("/")
    levels = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
    is_excluded = any(map(glob_pattern(tuple(settings.exclude)).match, levels))
    return not is_excluded and bool(glob_pattern(tuple(settings.glob)).match(name))
