"""What a check gives."""

from typing import Literal, NamedTuple

from ..errors import Problem
from ..forms import Form
from ..rules.validator import Finding

OpFact = Literal["inputs", "outputs", "shape_type"]


class Result(NamedTuple):
    """The answer for one blob, one op or one model, or the problem that kept a file from giving one.

    It is true only if it is `ok`.
    """

    source: str
    ok: bool
    findings: tuple[Finding, ...] = ()
    op_name: str | None = None
    slices: int = 1  # how many slices the blob was read as. 0 if this result is not about a blob.
    task: tuple[int, int] | None = None  # in a model: the sub-model and the position
    error: Problem | None = None
    is_skipped: bool = False  # the file was not checked: it is excluded, or a folder search found it and it is no blob
    form: Form = "binary"  # for a blob written as text, offsets count the decoded bytes
    likely_form: Form | None = None  # for text that was checked as a binary blob: the form that would read it
    notes: tuple[str, ...] = ()
    not_compared: tuple[OpFact, ...] = ()  # for a bare blob: what the runtime compares with the op, and nobody gave

    def __bool__(self) -> bool:
        return self.ok

    @property
    def title(self) -> str:
        """The file and, in a model, the op."""
        if not self.task:
            return self.source
        submodel, position = self.task
        task = f"task {submodel}:{position}"
        if self.op_name:
            return f"{self.source}: {self.op_name} ({task})"
        return f"{self.source}: {task}"


class Results(list[Result]):
    """All the results of a check. Unlike a plain list, it is true only if each of them is `ok`."""

    @property
    def ok(self) -> bool:
        """Whether `extinfo validate` would exit 0."""
        return all(self)

    def __bool__(self) -> bool:
        return self.ok


def unchecked(source: str, problem: Problem) -> Result:
    return Result(source, False, slices=0, error=problem.with_traceback(None))
