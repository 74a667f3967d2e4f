"""Taking turns with other runs of extinfo that would also read and then replace a file."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from aicpu_extinfo.files.streams import Stamp, stamp_of

from .overwriting import identity_of
from .terminal import message


@contextmanager
def taking_turns(paths: Collection[str]) -> Iterator[dict[str, Stamp]]:
    """Locks each file, and gives its stamp. Where a lock cannot be had, the stamp makes the later run fail."""
    with ExitStack() as locks:
        if paths and os.name == "posix":
            _lock_all(sorted(map(os.path.realpath, paths))[: _spare_descriptors()], locks)
        yield {path: stamp_of(path) for path in paths}


def _spare_descriptors() -> int:
    """Each lock keeps a file open, and the usual limit of 1,024 is less than a glob may match."""
    import resource

    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2


def _lock_all(paths: Sequence[str], locks: ExitStack) -> None:
    """We never wait while we hold a lock, so two runs never wait for each other.

    Locking in the order of the names would not be enough: through hard links, two runs may know the same files by
    names that sort differently.
    """
    announced = set()
    while busy := _lock_until_busy(paths, locks):
        locks.close()
        if busy not in announced:
            announced.add(busy)
            message("note", f"waiting for another program to release its lock on {busy}")
        _wait_for(busy)


def _lock_until_busy(paths: Sequence[str], locks: ExitStack) -> str | None:
    """The first file that another program has locked, or None if there is none."""
    held: set[object] = set()
    for path in paths:
        try:
            _lock(path, held, locks)
        except BlockingIOError:
            return _lockable(path)
        except OSError:  # we may not read the file, or its file system has no locks
            continue
    return None


def _lockable(path: str) -> str:
    """A file that does not exist yet has nothing to lock but its folder."""
    return path if os.path.isfile(path) else os.path.dirname(path)


def _lock(path: str, held: set[object], locks: ExitStack) -> None:
    """Another run may replace the file just before we get its lock. So we go on until we hold the one with this name.

    A file that we hold already, through a hard link, must not be locked again.
    """
    import fcntl

    while identity_of(target := _lockable(path)) not in held:
        descriptor = os.open(target, os.O_RDONLY)
        locks.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        held.add(identity_of(descriptor))


def _wait_for(target: str) -> None:
    import fcntl

    with suppress(OSError), ExitStack() as stack:
        descriptor = os.open(target, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
