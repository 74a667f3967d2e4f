"""Validating one file, as a job that another process can run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from aicpu_extinfo import BadValueError, Blob, Finding, Op, Validator

from .problems import FAULTY, FINE, MISUSE, PROBLEMS, describe, exit_code
from .sources import Reading, is_model, open_model, read_blob, text_hint, unread_parts
from .streams import HEAD_SIZE, label_of, open_binary


class Result(NamedTuple):
    """The answer for one blob, or the problem that kept a file from giving one."""

    source: str
    code: int = FINE
    op_name: str | None = None
    findings: Sequence[Finding] = ()
    task: tuple[int, int] | None = None  # sub-model and position
    problem: str | None = None
    hint: str | None = None
    is_text: bool = False  # offsets then count the decoded bytes, not the file's

    @property
    def title(self) -> str:
        if not self.task:
            return self.source
        task = f"task {self.task[0]}:{self.task[1]}"
        return f"{self.source}: {self.op_name} ({task})" if self.op_name else f"{self.source}: {task}"


class Check:
    def __init__(self, op: Op, runtimes: Sequence[str], ignore: Sequence[str], strict: bool, reading: Reading) -> None:
        self._op, self._strict, self._reading = op, strict, reading
        self._validator = Validator(runtimes, ignore)

    def __call__(self, file: tuple[str, bool]) -> list[Result]:
        """`file` is a path, and whether a folder search found it."""
        path, was_found = file
        source = label_of(path)
        try:
            with open(path, "rb", buffering=0) if was_found else open_binary(path) as opened:
                head = opened.read(HEAD_SIZE)
                if is_model(path, head):
                    return list(self._check_model(source, opened, head))
                return [self._check_blob(source, opened, head, was_found)]
        except PROBLEMS as problem:
            return [Result(source, exit_code(problem), problem=describe(problem))]

    def _check_blob(self, source: str, file: BinaryIO, head: bytes, was_found: bool) -> Result:
        text_form = self._reading.text_form
        self._reading.require_no_selector()
        # A raw tensor is told by its start, so a long one is not read to its end.
        may_be_other = was_found and not text_form
        if may_be_other and len(head) == HEAD_SIZE and (other := self._validator.check_start(Blob(head))) is not None:
            return Result(source, self._code(other), findings=other)
        blob = read_blob(file, head, text_form)
        findings = self._validator.check(blob, self._op, self._reading.dtypes)
        if not findings:
            return Result(source, FINE, blob.op_name)
        if may_be_other and (other := self._validator.check_start(blob)) is not None:
            findings = other
        hint = text_hint(blob, text_form)
        return Result(source, self._code(findings), blob.op_name, findings, hint=hint, is_text=bool(text_form))

    def _check_model(self, source: str, file: BinaryIO, head: bytes) -> Iterator[Result]:
        with open_model(file, head) as (model, _):
            tasks = model.select(self._reading.op, self._reading.task, among=model.checkable)
        if self._op.data_files and len(tasks) != 1:
            raise BadValueError(f"tensor data belongs to one blob, found {len(tasks)}: pick one with --op or --task")
        for task in tasks:
            findings = task.validate(self._validator, self._op, self._reading.dtypes)
            yield Result(source, self._code(findings), task.name, findings, (task.submodel, task.position))
        if unread := unread_parts(model):
            yield Result(source, MISUSE, problem=unread)

    def _code(self, findings: Sequence[Finding]) -> int:
        return FAULTY if any(self._strict or finding.severity == "error" for finding in findings) else FINE
