"""Taking turns with other runs of extinfo that would also read and then replace a file."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

from aicpu_extinfo.files import Stamp, stamp_of

from .overwriting import identity_of
from .terminal import message


@contextmanager
def taking_turns(paths: Collection[str]) -> Iterator[dict[str, Stamp]]:
    """Locks each file, and gives its stamp. Where a lock cannot be had, the stamp makes the later run fail."""
    with ExitStack() as locks:
        if paths and os.name == "posix":
            held: set[object] = set()
            # Every run locks in the same order, so two runs never wait for each other.
            for path in sorted(map(os.path.realpath, paths))[: _spare_descriptors()]:
                with suppress(OSError):
                    _lock(path, held, locks)
        yield {path: stamp_of(path) for path in paths}


def _spare_descriptors() -> int:
    """Each lock keeps a file open, and the usual limit of 1,024 is less than a glob may match."""
    import resource

    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2


def _lock(path: str, held: set[object], locks: ExitStack) -> None:
    """The run before us puts a new file in place of the one that we waited for. So we go on until we hold today's.

    A file that does not exist yet has nothing to lock but its folder.
    """
    import fcntl

    while True:
        target = path if os.path.isfile(path) else os.path.dirname(path)
        if identity_of(target) in held:  # also through a hard link, where a second lock would wait for our first
            return
        descriptor = os.open(target, os.O_RDONLY)
        locks.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            message("note", f"waiting for another program to release its lock on {target}")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        held.add(identity_of(descriptor))
