"""Folding the repeats of a failure into one."""

from collections import deque
from collections.abc import Iterable, Iterator

from .failure import Failure

MAX_OPEN_FAILURES = 10_000  # a repeat is folded unless this many other failures came between
_ECHO_DISTANCE = 10  # in lines


class _Open:
    """A failure that may still be repeated."""

    __slots__ = ("failure", "keys", "last_line")

    def __init__(self, failure: Failure) -> None:
        self.failure, self.last_line = failure, failure.line
        self.keys: list[object] = []

    def agrees_with(self, other: Failure) -> bool:
        return all(None in pair or pair[0] == pair[1] for pair in zip(self.failure[2:-1], other[2:-1], strict=True))

    def is_echoed_by(self, other: Failure) -> bool:
        return (
            self.failure.task_id is None and other.line - self.last_line <= _ECHO_DISTANCE and self.agrees_with(other)
        )

    def absorb(self, other: Failure, times: int) -> None:
        known = (theirs if ours is None else ours for ours, theirs in zip(self.failure, other, strict=True))
        self.failure = Failure._make(known)._replace(times=self.failure.times + times)
        self.last_line = other.line


def folded(failures: Iterable[tuple[Failure, bool]]) -> Iterator[Failure]:
    """A repeat says the same, or names the same task in a shorter wording, or is a caller's echo of the line before."""
    queue: deque[_Open] = deque()
    index: dict[object, _Open] = {}
    latest = None
    for failure, is_echo in failures:
        said, task = failure[1:], (failure.device_id, failure.stream_id, failure.task_id)
        if is_echo and latest and latest.is_echoed_by(failure):
            latest.absorb(failure, times=0)
            continue
        latest = index.get(said) or (index.get(task) if failure.task_id is not None else None)
        if latest and latest.agrees_with(failure):
            latest.absorb(failure, times=1)
            continue
        latest = index[said] = index[task] = _Open(failure)
        latest.keys = [said, task]
        queue.append(latest)
        if len(queue) > MAX_OPEN_FAILURES:
            oldest = queue.popleft()
            for key in oldest.keys:
                if index.get(key) is oldest:
                    del index[key]
            yield oldest.failure
    yield from (entry.failure for entry in queue)
