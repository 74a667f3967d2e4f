"""Spreading a long job over the cores, with the results in order and in bounded memory."""

from __future__ import annotations

import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

T = TypeVar("T")
R = TypeVar("R")

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or a function that does the same on several cores."""

_SOLO_SECONDS = 0.03  # about what it costs to start the workers
_MAX_PROCESSES, _MAX_THREADS = 8, 4
_job: Callable[[Any], Any]  # in a worker process: what to do with each item


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_threads(work: Callable[[T], R], items: Iterable[T], threads: int | None = None) -> Iterator[R]:
    """As `map`, for work that is mostly done outside the interpreter: reading, searching, or waiting."""
    remaining, threads = iter(items), threads or min(cores(), _MAX_THREADS)
    first_two = list(islice(remaining, 2))
    if len(first_two) < 2 or threads == 1:
        yield from map(work, chain(first_two, remaining))
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        yield from _in_order(pool, work, chain(first_two, remaining), 2 * threads)


def on_processes(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """As `map`. Once the job proves long, other processes do the rest."""
    remaining, deadline = iter(items), 0.0
    for done, item in enumerate(remaining, 1):
        deadline = deadline or time.monotonic() + _SOLO_SECONDS
        yield work(item)
        if time.monotonic() > deadline and cores() > 1:
            yield from _spread(work, remaining, batch_size=done)


def _spread(work: Callable[[T], R], items: Iterator[T], batch_size: int) -> Iterator[R]:
    batches = iter(lambda: list(islice(items, batch_size)), [])
    first_two = list(islice(batches, 2))
    if len(first_two) < 2:
        yield from map(work, chain(*first_two))
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    workers = min(cores(), _MAX_PROCESSES)
    with ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(work,)) as pool:
        try:
            for results in _in_order(pool, _work_on, chain(first_two, batches), 2 * workers):
                yield from results
        except BrokenExecutor:
            raise ChildProcessError("a worker process was killed, perhaps for lack of memory") from None


def _in_order(pool: Executor, work: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """`Executor.map` would take all the items at once. If `items` raises, the results so far still come first."""
    pending: deque[Future[R]] = deque()
    remaining = iter(items)
    while True:
        try:
            pending.append(pool.submit(work, next(remaining)))
        except Exception as end:
            yield from (future.result() for future in pending)
            if isinstance(end, StopIteration):
                return
            raise
        if len(pending) >= ahead:
            yield pending.popleft().result()


def _start_worker(work: Callable[[Any], Any]) -> None:
    """A worker leaves Ctrl-C to its parent, and ends with it, even if the parent is killed."""
    import multiprocessing
    import threading

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _job
    _job = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _work_on(batch: list[Any]) -> list[Any]:
    return list(map(_job, batch))
