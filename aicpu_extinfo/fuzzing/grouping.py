"""Sorting defects into groups, so that one bug is shown as one finding."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from .causes import CUT_OFF
from .defects import Defect

_MOST_CHECKS = 8  # of about 13 that a parser needs


def grouped(defects: Iterable[Defect]) -> list[list[Defect]]:
    """The defects of each finding. Memory faults, crashes and hangs come first, among the findings and within each.

    A parser that gets the usual form of a record wrong also fails on its odd forms, in many ways. All of that is one
    finding. If it rejects the plain blob itself, or checks almost nothing, no two defects can be told apart.
    """
    defects = sorted(defects, key=lambda each: not each.symptom.is_fatal)
    plain = [each for each in defects if each.example.tier == "plain" and not each.symptom.may_be_meant]
    leaders = {each.subject: each.group for each in plain if each.subject}
    unchecked = [each for each in defects if each.symptom.kind == "accepted" and not each.suggestion.records]
    is_all_one = len(unchecked) >= _MOST_CHECKS or any(
        each.symptom.kind == "rejected" and not each.subject for each in plain
    )
    groups: dict[Hashable, list[Defect]] = {}
    for defect in defects:
        group = defect.group if defect.cause == CUT_OFF else leaders.get(defect.subject, defect.group)
        groups.setdefault(defect.suggestion if any(defect.suggestion) else is_all_one or group, []).append(defect)
    return list(groups.values())
