"""What can go wrong, as a message and an exit code."""

from collections.abc import Iterator
from contextlib import contextmanager

from aicpu_extinfo import ExtInfoError, FaultyError, RefusedError

from .terminal import message

FINE, FAULTY, MISUSE = 0, 1, 2

PROBLEMS = (ExtInfoError, OSError, MemoryError)
Problem = ExtInfoError | OSError | MemoryError


def describe(problem: Problem) -> str:
    if isinstance(problem, OSError):
        return problem.strerror or str(problem)
    return "there is not enough memory for this input" if isinstance(problem, MemoryError) else str(problem)


def exit_code(problem: Problem) -> int:
    return FAULTY if isinstance(problem, FaultyError | RefusedError) else MISUSE


def report(problem: Problem) -> int:
    source = getattr(problem, "source", None) or getattr(problem, "filename", None)
    message("error", f"{source}: {describe(problem)}" if source else describe(problem))
    return exit_code(problem)


@contextmanager
def blaming(source: str) -> Iterator[None]:
    """Name `source` in any problem that does not name a file yet."""
    try:
        yield
    except PROBLEMS as problem:
        vars(problem).setdefault("source", source)
        raise
