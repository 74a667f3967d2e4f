"""The `[[blob]]` entries of the settings: which of them a file takes, and which of them fit no file."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from functools import lru_cache

from ..errors import BadValueError, blamed
from ..files.folders import files_in, relative_prefix
from ..files.globs import WILDCARD, GlobIndex
from ..meaning.op import UNKNOWN_OP, Op
from .settings import Settings


class BlobEntries:
    """An entry holds however a file is reached.

    If `cases` is a link to `store`, then an entry for either folder fits both `cases/a.bin` and `store/a.bin`. So each
    path is tried as it is written, and also with the links in its folder resolved.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings, self._base = settings, settings.folder or os.curdir
        self._index = GlobIndex(
            (spelling, number)
            for number, (path, _) in enumerate(settings.blobs)
            for spelling in {path, self._with_real_folder(path)}
        )
        self._unused = set(range(len(settings.blobs)))
        self._prefixes = lru_cache(maxsize=64)(self._find_prefixes)

    def _with_real_folder(self, path: str) -> str:
        folder = _plain_folder(path)
        rest = path.removeprefix(f"{folder}/")
        if not folder or not rest:
            return path
        real_folder = os.path.realpath(os.path.join(self._base, folder))
        return f"./{glob.escape(relative_prefix(real_folder, self._base))}{rest}"

    def _find_prefixes(self, folder: str) -> set[str]:
        return {relative_prefix(each, self._base) for each in (folder, os.path.realpath(folder))}

    def _numbers_for(self, file: str) -> set[int]:
        folder, name = os.path.split(file)
        return {number for prefix in self._prefixes(folder) for number in self._index.values_for(prefix + name)}

    def op_for(self, file: str) -> Op:
        """Later entries win over earlier ones."""
        op = UNKNOWN_OP
        for number in sorted(self._numbers_for(file)):
            _, described = self._settings.blobs[number]
            op = op.overlaid(described)
        return op

    def note_file(self, file: str) -> None:
        if self._unused:
            self._unused -= self._numbers_for(file)

    def errors(self) -> Iterator[BadValueError]:
        """One for each entry that fits no file. A run may check only some files, so the others are looked for too."""
        paths = [path for path, _ in self._settings.blobs]
        # The folders that the entries name may be outside the base, or be written in another letter case.
        for folder in [*sorted({_plain_folder(paths[number]) for number in self._unused} - {""}), ""]:
            self._look_in(os.path.join(self._base, folder))
        for number in sorted(self._unused):
            message = f"blob[{number + 1}].path: {paths[number]!r} fits no file: {_advice(paths[number])}"
            yield blamed(BadValueError(message), self._settings.file)

    def _look_in(self, folder: str) -> None:
        files = files_in(folder)
        while self._unused and (file := next(files, None)):
            if os.path.isfile(file):
                self.note_file(file)


def _plain_folder(path: str) -> str:
    """The folders at the start of a glob that have no wildcard."""
    return WILDCARD.split(path)[0].rpartition("/")[0]


def _advice(path: str) -> str:
    if path.endswith("/"):
        return f"for the files in this folder, write {path + '*'!r}"
    if path.startswith("/"):
        return "paths count from the folder of the settings, so leave out the first slash"
    return "paths count from the folder of the settings"
