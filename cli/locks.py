"""Taking turns with other runs of extinfo that would also read and then replace a file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from aicpu_extinfo.files import Stamp, stamp_of


@contextmanager
def taking_turns(paths: Iterable[str]) -> Iterator[dict[str, Stamp]]:
    """Waits for its turn, and gives each file's stamp. Where there are no locks, the stamp makes the later run fail.

    The lock is on a folder, because a file that is replaced is a new file. One lock covers any number of files: it is
    on the deepest folder that holds them all. A shared lock on each folder above that one keeps out a run whose
    files are spread more widely.
    """
    real_paths = {path: os.path.realpath(path) for path in paths}
    with ExitStack() as locks:
        if real_paths and os.name == "posix":
            deepest = os.path.commonpath([os.path.dirname(path) for path in real_paths.values()])
            for folder in _from_the_root_to(deepest):
                _lock(folder, locks, is_shared=folder != deepest)
        yield {path: stamp_of(path) for path in real_paths}


def _from_the_root_to(folder: str) -> list[str]:
    above = os.path.dirname(folder)
    return [folder] if above == folder else [*_from_the_root_to(above), folder]


def _lock(folder: str, locks: ExitStack, is_shared: bool) -> None:
    import fcntl

    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        locks.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX)
