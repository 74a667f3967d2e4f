"""What can go wrong, as a message and an exit code."""

from collections.abc import Iterator
from contextlib import contextmanager

from aicpu_extinfo.errors import PROBLEMS, Argument, ExtInfoError, FaultyError, Problem, RefusedError, source_of

from .terminal import message

FINE, FAILED, MISUSE = 0, 1, 2

# The library names the argument that would help. This is the same for the command line.
_ADVICE: dict[Argument, str] = {
    "add": "`patch --add {value}` inserts one",
    "dtypes": "give a number, or choose the numbering with --dtypes",
    "force": "--force writes it anyway",
    "form": "leave out --from for a binary blob",
    "glob": "see --glob",
    "occurrence": "give --occurrence {value}",
    "op": "pick one with --op or --task",
}


def describe(problem: Problem) -> str:
    if isinstance(problem, ExtInfoError):
        advice = problem.argument and _ADVICE[problem.argument].format(value=problem.value)
        return f"{problem}; {advice}" if advice else str(problem)
    if isinstance(problem, OSError):
        return problem.strerror or str(problem)
    return "there is not enough memory for this input"


def exit_code(problem: Problem) -> int:
    return FAILED if isinstance(problem, FaultyError | RefusedError) else MISUSE


def report(problem: Problem) -> int:
    source = source_of(problem)
    message("error", f"{source}: {describe(problem)}" if source else describe(problem))
    return exit_code(problem)


class Problems(list[Problem]):
    """Those that do not stop a command. They are told after its answer, where they are not overlooked."""

    @contextmanager
    def caught(self) -> Iterator[None]:
        """A problem ends only this block."""
        try:
            yield
        except PROBLEMS as problem:
            self.append(problem.with_traceback(None))

    def report(self) -> int:
        return max(map(report, self), default=FINE)
