"""Starting the parser under test, and making sure that nothing it started outlives it."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, NamedTuple, TypeVar

from ..errors import BadValueError

T = TypeVar("T")
R = TypeVar("R")

# UBSan exits with 1 when it is set to stop, which would read as a rejection. This code tells the two apart.
SANITIZER_EXIT = 86
_OUTPUT_LIMIT = 1 << 18  # from each end


class Run(NamedTuple):
    """What one blob did to the parser."""

    accepts: bool | None  # None if it gave no verdict
    output: str  # standard output and standard error
    code: int | None = 0  # how the process ended: negative for a signal, and None for a time-out
    written: bytes | None = None  # the blob after the parser's updates


def start(
    arguments: Sequence[str], stdin: IO[bytes] | None, output: IO[bytes], pipes: Sequence[int] = ()
) -> subprocess.Popen[bytes]:
    more: Mapping[str, str] = {"UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:{os.environ.get('UBSAN_OPTIONS', '')}"}
    if pipes:
        more = {**more, "EXTINFO_PIPES": ",".join(map(str, pipes))}
    try:
        return subprocess.Popen(
            arguments,
            stdin=stdin or subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={**os.environ, **more},
            pass_fds=pipes,
            start_new_session=True,
        )
    except OSError as error:
        raise BadValueError(f"{arguments[0]} cannot be started: {error.strerror}") from None


def kill(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)


def finish(child: subprocess.Popen[bytes], timeout: float) -> int | None:
    """The exit code, or None after a time-out."""
    timed_out = threading.Event()

    def give_up() -> None:
        timed_out.set()
        kill(child)

    timer = threading.Timer(timeout, give_up)  # Popen.wait(timeout) polls, and would add to each run's time
    try:
        timer.start()
        child.wait()
    finally:
        timer.cancel()
        kill(child)
        child.wait()
    return None if timed_out.is_set() else child.returncode


def take_output(file: IO[bytes]) -> str:
    """What has been written since the last call."""
    descriptor = file.fileno()
    size = os.fstat(descriptor).st_size
    if not size:
        return ""
    data = os.pread(descriptor, min(size, _OUTPUT_LIMIT), 0)
    if size > _OUTPUT_LIMIT:
        start = max(_OUTPUT_LIMIT, size - _OUTPUT_LIMIT)
        data = data.rpartition(b"\n")[0] + b"\n" + os.pread(descriptor, _OUTPUT_LIMIT, start)
    os.ftruncate(descriptor, 0)
    os.lseek(descriptor, 0, os.SEEK_SET)  # the parser shares this position, and would write on after a gap
    return data.decode(errors="replace")


def on_threads(work: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """As `map`, for work that mostly waits for a parser. `Executor.map` would take all the items at once."""
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
