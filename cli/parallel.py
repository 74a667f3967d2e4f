"""Spreading a long job over the cores."""

import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_SOLO_SECONDS = 0.1  # starting workers costs about half of this
_MAX_WORKERS = 8


def ordered_map(work: Callable[[T], R], items: Iterable[T], *, may_spread: bool) -> Iterator[R]:
    """As `map`, in bounded memory. Once the job proves long, other processes do the rest."""
    remaining, deadline = iter(items), 0.0
    for done, item in enumerate(remaining, 1):
        deadline = deadline or time.monotonic() + _SOLO_SECONDS
        yield work(item)
        if may_spread and time.monotonic() > deadline:
            yield from spread(work, remaining, max(1, done // 2))


def spread(work: Callable[[T], R], items: Iterator[T], batch_size: int) -> Iterator[R]:
    """As `map`, in bounded memory, on every core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers, batch = min(cores, _MAX_WORKERS), list(islice(items, batch_size))
    if workers == 1 or len(batch) < batch_size:
        yield from map(work, chain(batch, items))
        return
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    pending: deque[Future[list[R]]] = deque()
    with ProcessPoolExecutor(workers, initializer=_follow_the_parent) as pool:
        while batch or pending:
            try:
                while batch and len(pending) < 2 * workers:
                    pending.append(pool.submit(_work_on, work, batch))
                    batch = list(islice(items, batch_size))
                yield from pending.popleft().result()
            except BrokenExecutor:
                raise ChildProcessError("a worker process was killed, perhaps for lack of memory") from None


def _follow_the_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and ends with it, even if that is killed."""
    import multiprocessing
    import threading

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _work_on(work: Callable[[T], R], batch: list[T]) -> list[R]:
    return [work(item) for item in batch]
