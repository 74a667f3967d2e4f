"""Starting the parser under test, and making sure that nothing it started outlives it."""

from __future__ import annotations

import errno
import os
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import IO, TypeVar

from ..errors import BadValueError, UnsupportedError

T = TypeVar("T")
R = TypeVar("R")

# A sanitizer would exit with 1, which reads as a rejection. This code tells the two apart.
SANITIZER_EXIT = 86
_SANITIZER_VARIABLES = ("ASAN_OPTIONS", "HWASAN_OPTIONS", "UBSAN_OPTIONS")
_OUTPUT_LIMIT = 4 << 20  # of more, the end is kept, where a sanitizer's report is


class Launcher:
    """Starts each parser in a process group of its own, and knows which are running."""

    def __init__(self) -> None:
        if not hasattr(os, "killpg"):
            raise UnsupportedError("testing a parser needs process groups, which Windows does not have")
        self._running: set[subprocess.Popen[bytes]] = set()

    def start(
        self,
        arguments: Sequence[str],
        stdin: IO[bytes] | None,
        output: IO[bytes],
        options: str,
        pipes: Sequence[int] = (),
    ) -> subprocess.Popen[bytes]:
        """`options` are for the parser's sanitizers."""
        # Our options follow the user's, and so win. Otherwise a report could go to a file, where we would not see it.
        ours = f"exitcode={SANITIZER_EXIT}:log_path=stderr:color=never:{options}"
        more = {name: f"{os.environ.get(name, '')}:{ours}" for name in _SANITIZER_VARIABLES}
        if pipes:
            more["EXTINFO_PIPES"] = ",".join(map(str, pipes))
        try:
            child = subprocess.Popen(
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
        self._running.add(child)
        return child

    def finish(self, child: subprocess.Popen[bytes], timeout: float) -> int | None:
        """The exit code, or None after a time-out."""
        timed_out = threading.Event()

        def give_up() -> None:
            timed_out.set()
            _kill(child)

        timer = threading.Timer(timeout, give_up)  # Popen.wait(timeout) polls, and would add to each run's time
        try:
            with _starting_a_thread():
                timer.start()
            child.wait()
        finally:
            timer.cancel()
            self.end(child)
        return None if timed_out.is_set() else child.returncode

    def end(self, child: subprocess.Popen[bytes]) -> None:
        if child in self._running:
            _kill(child)
            child.wait()
            self._running.discard(child)

    def end_all(self) -> None:
        for child in self._running.copy():
            self.end(child)


def _kill(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)


@contextmanager
def _starting_a_thread() -> Iterator[None]:
    try:
        yield
    except RuntimeError:
        message = "a thread cannot be started: raise the limit on tasks or on memory, or run fewer jobs"
        raise OSError(errno.EAGAIN, message) from None


def take_output(file: IO[bytes]) -> str:
    """What has been written since the last call."""
    descriptor = file.fileno()
    size = os.fstat(descriptor).st_size
    if not size:
        return ""
    data = os.pread(descriptor, _OUTPUT_LIMIT, max(0, size - _OUTPUT_LIMIT))
    os.ftruncate(descriptor, 0)
    os.lseek(descriptor, 0, os.SEEK_SET)  # the parser shares this position, and would write on after a gap
    return data.decode(errors="replace")


def on_threads(
    work: Callable[[T], R], items: Iterable[T], threads: int, interrupt: Callable[[], object]
) -> Generator[R, None, None]:
    """As `map`, for work that mostly waits for a parser. `Executor.map` would take all the items at once.

    If the results are not read to the end, `interrupt` is called until the work that has begun has returned.
    """
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            with _starting_a_thread():
                pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending[0].result()
                pending.popleft()
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        while not all(future.done() for future in pending):
            interrupt()
            time.sleep(0.01)
        pool.shutdown()
