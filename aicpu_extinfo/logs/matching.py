"""Finding an incident's op in a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .incident import Incident

if TYPE_CHECKING:
    from ..om import Model, Task


class Match(NamedTuple):
    """The op that the log names, or else the ops that it could be."""

    tasks: tuple[Task, ...] = ()
    candidates: tuple[Task, ...] = ()


def find_in_model(incident: Incident, model: Model) -> Match:
    """By name, and else by type. Task ids are never used: they are not known to match positions in the file."""
    if named := model.aicpu_ops_named(incident.op_name):
        return Match(tasks=named)
    # The device logs a built-in op's type as its name, and the host logs it as the kernel's name.
    for op_type in (incident.op_type, incident.kernel, incident.op_name):
        if of_type := model.aicpu_ops_of_type(op_type):
            return Match(candidates=of_type)
    return Match()
