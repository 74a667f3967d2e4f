"""The failures in a log, with what a model says about their ops."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from aicpu_extinfo import faults
from aicpu_extinfo.logs import Failure
from aicpu_extinfo.words import count

from ..sources import item_of
from ..terminal import Pen
from .findings import finding_line
from .jsontext import json_lines
from .records import record_table
from .tasks import blob_json, task_json

if TYPE_CHECKING:
    from aicpu_extinfo.om import Model, Task

Failures = Iterable[tuple[str, Failure]]  # each with its file


class Ops:
    """A model's blobs by op name. The runtime's task ids are not known to match positions in the file."""

    def __init__(self, model: Model) -> None:
        self._by_name: dict[str | None, list[Task]] = {}
        for task in model.blobs:
            self._by_name.setdefault(task.name, []).append(task)

    def of(self, failure: Failure) -> list[Task]:
        return self._by_name.get(failure.op_name, []) if failure.op_name else []


def failures_json(failures: Failures, ops: Ops | None) -> Iterator[str]:
    return json_lines(
        {"source": source, **failure._asdict(), **({"model": list(map(_op_json, ops.of(failure)))} if ops else {})}
        for source, failure in failures
    )


def _op_json(task: Task) -> dict[str, object]:
    findings = [finding._asdict() for finding in task.validate()]
    return task_json(task) | {"findings": findings, "blob": blob_json(item_of(task))}


def failures_text(pen: Pen, failures: Failures, ops: Ops | None) -> Iterator[str]:
    for position, (source, failure) in enumerate(failures):
        if position:
            yield ""
        repeats = f" ({count(failure.times, 'time')})" if failure.times > 1 else ""
        name = pen(failure.op_name, "name") if failure.op_name else "an op that the line does not name"
        yield pen.wrapped(f"{pen(f'{source}:{failure.line}', 'title')}: {name}{repeats}")
        facts = {"device": failure.device_id, "stream": failure.stream_id, "task": failure.task_id}
        more = {"flip": failure.flip_num, "library": failure.library, "kernel": failure.kernel}
        if known := ", ".join(f"{key} {value}" for key, value in (facts | more).items() if value is not None):
            yield pen.wrapped(f"  {pen(known)}", "  ")
        see = pen(f" (extinfo explain {failure.rule})", "faint") if failure.rule else ""
        yield pen.wrapped(f"  {pen(failure.message)}{see}", "  ")
        if ops:
            yield from _in_model(pen, failure, ops.of(failure))


def _in_model(pen: Pen, failure: Failure, tasks: list[Task]) -> Iterator[str]:
    if not failure.op_name:
        yield pen.wrapped(
            "  without a name it cannot be found in the model: task ids do not tell positions there", "  "
        )
    elif not tasks:
        yield "  no op of this name has a blob in the model"
    for task in tasks:
        yield ""
        item = item_of(task)
        yield from record_table(pen, item, faults(item.blob))
        findings = task.validate()
        yield from (finding_line(pen, finding, "in the model") for finding in findings)
        if not findings:
            yield pen("The stored blob has no finding.", "good")
