"""Incidents as one JSON array, with an object on each line. Each batch is written as soon as it comes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from aicpu_extinfo.logs.report.incidents import Incident
from aicpu_extinfo.logs.report.matching import OpFinder, OpMatch

from ..terminal import emit, emit_text
from .jsontext import compact

if TYPE_CHECKING:
    from aicpu_extinfo.om.model import Model
    from aicpu_extinfo.om.tasks import Task


class JsonReport:
    def __init__(self, model: Model | None) -> None:
        self._finder = model and OpFinder(model)
        self._match_json = cache(_match_json)  # many incidents name the same op
        self._is_open = False

    def show(self, batch: Sequence[Incident]) -> None:
        emit(map(self._line, batch))

    def _line(self, incident: Incident) -> str:
        members = _incident_json(incident)
        if self._finder:
            members |= self._match_json(self._finder.find(incident))
        # The comma comes first, so that a line is whole before the next incident is known.
        start = ", " if self._is_open else "[ "
        self._is_open = True
        return start + compact(members)

    def end(self) -> None:
        emit_text("]\n" if self._is_open else "[]\n")


def _incident_json(incident: Incident) -> dict[str, object]:
    members = incident._asdict()
    members["evidence"] = [{"source": source, "line": line} for source, line in incident.evidence]
    members["details"] = [{"name": name, "value": value} for name, value in incident.details]
    members["follows"] = incident.follows and incident.follows._asdict()
    return members


def _match_json(match: OpMatch) -> dict[str, object]:
    from .findings import finding_json
    from .tasks import blob_json, place_json, task_json

    def op_json(task: Task) -> dict[str, object]:
        findings = [finding_json(each, in_model=True) for each in task.validate()] if task.needs_check else []
        return task_json(task) | {"findings": findings, "blob": blob_json(task.item()) if task.data else None}

    return {"model": list(map(op_json, match.tasks)), "candidates": list(map(place_json, match.candidates))}
