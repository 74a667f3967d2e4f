"""Spreading a long job over the cores, with the results in order and in bounded memory."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or a function that does the same on several cores."""

_SOLO_SECONDS = 0.02  # about what it costs to start the workers
_MAX_PROCESSES = 8


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def on_processes(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """As `map`. Once the job proves long, other processes do the rest."""
    remaining, deadline = iter(items), 0.0
    for done, item in enumerate(remaining, 1):
        deadline = deadline or time.monotonic() + _SOLO_SECONDS
        yield work(item)
        if time.monotonic() > deadline and cores() > 1:
            yield from _spread(work, remaining, batch_size=done)  # so a batch takes about as long as we have worked
            return


def _spread(work: Callable[[T], R], items: Iterator[T], batch_size: int) -> Iterator[R]:
    """Each worker has one batch at a time, and they take turns. So the results come back in order.

    The standard library's pools would start threads, and they hang where a limit on tasks does not allow that.
    """
    batches = iter(lambda: list(islice(items, batch_size)), [])
    first_batches = list(islice(batches, min(cores(), _MAX_PROCESSES)))
    workers: list[_Worker] = []
    try:
        if len(first_batches) > 1:
            with suppress(OSError):  # the system allows no more processes
                workers.extend(_Worker(work) for _ in first_batches)
        waiting = chain(first_batches, batches)
        if workers:
            yield from _in_turns(workers, waiting)
        else:
            yield from map(work, chain.from_iterable(waiting))
    finally:
        for worker in workers:
            worker.stop()


def _in_turns(workers: list[_Worker], batches: Iterator[list[Any]]) -> Iterator[Any]:
    busy = deque(workers)
    for worker in workers:
        worker.give(next(batches))
    while busy:
        worker = busy.popleft()
        results = worker.take()
        if batch := next(batches, None):
            worker.give(batch)
            busy.append(worker)
        yield from results


class _Worker:
    """A process that does `work` on each item of the batches that it is given."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        import multiprocessing

        # A fork starts at once, with everything imported. It is safe, because we start no threads.
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
        self._pipe, its_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(work, its_end, self._pipe), daemon=True)
        with its_end:
            self._process.start()

    def give(self, batch: list[Any]) -> None:
        with suppress(ConnectionError):  # `take` says that the worker is gone
            self._pipe.send(batch)

    def take(self) -> list[Any]:
        try:
            answer: list[Any] | Exception = self._pipe.recv()
        except (EOFError, ConnectionError):
            raise ChildProcessError("a worker process was killed, perhaps for lack of memory") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _serve(work: Callable[[Any], Any], pipe: Any, parents_end: Any) -> None:
    """A worker leaves Ctrl-C to its parent. It ends when the pipe closes, so also if the parent is killed."""
    parents_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):
        while True:
            batch = pipe.recv()
            try:
                answer: object = list(map(work, batch))
            except Exception as error:
                answer = error
            pipe.send(answer)
