"""Everything that the library raises on purpose."""

from collections.abc import Callable
from typing import Literal, TypeVar

Argument = Literal["add", "dtypes", "force", "form", "glob", "occurrence", "op"]


class ExtInfoError(ValueError):
    """The base of our errors.

    `offset` is the byte at fault, and `source` the file, where they are known. If an argument would help, `argument`
    is its name and `value` a value that works. The command line turns those two into the name of a flag.
    """

    def __init__(
        self, message: str, offset: int | None = None, *, argument: Argument | None = None, value: str | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.offset = offset
        self.argument = argument
        self.value = value
        self.source: str | None = None

    def __str__(self) -> str:
        return self.message if self.offset is None else f"offset {self.offset}: {self.message}"


class FaultyError(ExtInfoError):
    """A blob, or its JSON or text form, is not well formed."""


class RefusedError(ExtInfoError):
    """The request is well formed, but does not apply to this blob."""


class BadValueError(ExtInfoError):
    """An argument makes no sense, whatever the blob."""


class UnreadableError(ExtInfoError):
    """The input is damaged, past a limit, or of a kind that gives no answer."""


class UnsupportedError(ExtInfoError):
    """This system does not allow what the work needs."""


# What can go wrong with one input, without stopping the work on the others.
PROBLEMS = (ExtInfoError, OSError, MemoryError)
Problem = ExtInfoError | OSError | MemoryError
OnProblem = Callable[[Problem], object]


_P = TypeVar("_P", bound=Problem)


def blamed(problem: _P, source: str | None) -> _P:
    """`problem`, with `source` as its file unless it already names one."""
    if not vars(problem).get("source"):
        vars(problem)["source"] = source
    return problem


def source_of(problem: Problem) -> str | None:
    """The file that a problem is about."""
    source: str | None = getattr(problem, "source", None) or getattr(problem, "filename", None)
    return source


class Blame:
    """A `with` block whose problems are `blamed` on `source`."""

    def __init__(self, source: str | None) -> None:
        self._source = source

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, problem: BaseException | None, traceback: object) -> None:
        if isinstance(problem, PROBLEMS):
            blamed(problem, self._source)
