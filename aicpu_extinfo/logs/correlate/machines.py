"""Telling the machines of a job apart by the folder tree. Containers on different machines have the same pids."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import takewhile

from ..parse.events import Event
from ..read.paths import Folder, Origin


class Machines:
    """A folder with plog files is a machine, and so are its siblings: `job/node2` beside `job/node1/plog`.

    If there is no plog at all, folders are machines if their names differ only in a number, or if they hold files of
    the same name.
    """

    def __init__(self, origins: Collection[Origin]) -> None:
        folders = _folders_of_machines(origins)
        self._shared_start = _shared_parts(folders)
        self._shared_end = _shared_parts([folder[self._shared_start :][::-1] for folder in folders])
        self._folders = folders
        # A sign is what may tie a file to a machine: a folder above the machine's, a part of its path, or a pid.
        self._by_sign: dict[object, set[Folder]] = defaultdict(set)
        for folder in folders:
            for sign in (*(folder[:depth] for depth in range(len(folder) + 1)), *folder):
                self._by_sign[sign].add(folder)
        for origin in origins:
            if origin.pid is not None and origin.folder in folders:
                self._by_sign[origin.pid].add(origin.folder)

    def of_file(self, origin: Origin) -> Folder | None:
        """`job/node1/out/train.log` and `job/stdout/node1.log` are both of `job/node1`."""
        if origin.folder in self._folders:
            return origin.folder
        above = (origin.folder[:depth] for depth in range(len(origin.folder), -1, -1))
        return self._only_one(*above, origin.name.partition(".")[0], *reversed(origin.folder))

    def of(self, event: Event) -> Folder | None:
        """A launcher logs for all machines. Then the pid must tell, and None means that it does not."""
        return self.of_file(event.stream.origin) or self._only_one(event.pid)

    def _only_one(self, *signs: object) -> Folder | None:
        return next((min(fitting) for fitting in map(self._by_sign.get, signs) if fitting and len(fitting) == 1), None)

    def name(self, folder: Folder | None) -> str | None:
        """The part of the path that tells this machine from the others."""
        if folder is None or len(self._folders) < 2:
            return None
        return "/".join(folder[self._shared_start : len(folder) - self._shared_end]) or "."


def _folders_of_machines(origins: Collection[Origin]) -> set[Folder]:
    with_plog = {_unnumbered(origin.folder) for origin in origins if origin.is_plog}
    if not with_plog:
        return _folders_with_a_twin(origins)
    return {origin.folder for origin in origins if _unnumbered(origin.folder) in with_plog}


def _folders_with_a_twin(origins: Collection[Origin]) -> set[Folder]:
    """Another folder has a file of the same name, or differs only in a number."""
    files = {(origin.name, origin.folder) for origin in origins}
    with_name = Counter(name for name, _ in files)
    alike = Counter(map(_unnumbered, {folder for _, folder in files}))
    return {folder for name, folder in files if with_name[name] > 1 or alike[_unnumbered(folder)] > 1}


def _unnumbered(folder: Folder) -> str:
    return re.sub(r"\d+", "0", "/".join(folder))


def _shared_parts(folders: Collection[Folder]) -> int:
    """How many parts at the start are the same in all."""
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*folders, strict=False))))
