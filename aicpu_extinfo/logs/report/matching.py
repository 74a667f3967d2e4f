"""Finding an incident's op in a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .incidents import Incident

if TYPE_CHECKING:
    from ...om import Model, Task


class OpMatch(NamedTuple):
    """The op that the log names, or else the ops that it could be."""

    tasks: tuple[Task, ...] = ()
    candidates: tuple[Task, ...] = ()


class OpFinder:
    """Finds an op by name, or else by type. Task ids are not known to match positions in a model."""

    def __init__(self, model: Model) -> None:
        from ...om.tasks import one_for_each_op

        self._by_name: dict[str | None, list[Task]] = {}
        self._by_type: dict[str | None, list[Task]] = {}
        for task in model.aicpu_ops:
            self._by_name.setdefault(task.name, []).append(task)
        for task in one_for_each_op(model.aicpu_ops):
            self._by_type.setdefault(task.op_type, []).append(task)

    def find(self, incident: Incident) -> OpMatch:
        if incident.op_name and incident.op_name in self._by_name:
            return OpMatch(tasks=tuple(self._by_name[incident.op_name]))
        # The device logs a built-in op's type as its name, and the host logs it as the kernel's name.
        for op_type in filter(None, (incident.op_type, incident.kernel, incident.op_name)):
            if op_type in self._by_type:
                return OpMatch(candidates=tuple(self._by_type[op_type]))
        return OpMatch()
