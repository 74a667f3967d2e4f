"""Globs for paths. They ignore letter case, and a star matches across folders."""

from __future__ import annotations

import fnmatch
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Generic, TypeVar

T = TypeVar("T")

WILDCARD = re.compile(r"[*?]|\[.*\]")
_NEVER = "(?!)"


def _spellings(glob: str) -> set[str]:
    """A star already matches across folders, so `**/` adds only that there may be no folder at all."""
    tidied = glob.replace("\\", "/").removeprefix("./").rstrip("/")
    return {tidied, tidied.replace("**/", "")}


def _has_separator(glob: str) -> bool:
    return "/" in glob or "\\" in glob


def _compiled(spellings: Iterable[str], is_anchored: bool) -> re.Pattern[str]:
    alternatives = (_regex(spelling, is_anchored) for spelling in spellings)
    return re.compile("|".join(alternatives) or _NEVER, re.IGNORECASE | re.DOTALL)


def _regex(spelling: str, is_anchored: bool) -> str:
    """A glob that is not anchored may follow any folders. A star at its start matches those already."""
    folders = "" if is_anchored or spelling.startswith("*") else "(?:.*/)?"
    return folders + fnmatch.translate(spelling)


@lru_cache(maxsize=64)
def glob_pattern(globs: tuple[str, ...], root: str = "") -> re.Pattern[str]:
    """Matches the end of a path, from the start of any name in it. A glob may begin with `root`, which is left out."""
    spellings = [spelling for glob in globs for spelling in sorted(_spellings(glob.removeprefix(root)))]
    return _compiled(spellings, is_anchored=False)


class GlobIndex(Generic[T]):
    """Thousands of globs, each with a value. One with a slash must match a whole path, and any other its end.

    Each glob is filed under its rarest piece of plain text, and is tried only on a path that has this piece.
    """

    def __init__(self, globs: Iterable[tuple[str, T]]) -> None:
        entries = [(each, _has_separator(glob), value) for glob, value in globs for each in _spellings(glob)]
        uses = Counter(piece for spelling, _, _ in entries for piece in WILDCARD.split(spelling.lower()))
        self._by_piece: dict[str, list[tuple[re.Pattern[str], T]]] = {}
        for spelling, is_anchored, value in entries:
            rarest = min(filter(None, WILDCARD.split(spelling.lower())), key=uses.__getitem__, default="")
            self._by_piece.setdefault(rarest, []).append((_compiled([spelling], is_anchored), value))
        self._lengths = set(map(len, self._by_piece))

    def values_for(self, path: str) -> set[T]:
        lower = path.lower()
        pieces = {lower[start : start + length] for length in self._lengths for start in range(len(lower))}
        candidates = (entry for piece in self._by_piece.keys() & pieces for entry in self._by_piece[piece])
        return {value for pattern, value in candidates if pattern.match(path)}
