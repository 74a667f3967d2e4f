"""Sorting defects into groups, so that one bug is shown as one finding."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from ..records import InputIndex, InputShape, OutputIndex, OutputShape, ShapeType
from ..rules.fit import device_shape_count
from ..rules.framing import zero_padding
from .causes import CUT_OFF
from .defects import Defect

_MOST_CHECKS = 8  # of about 13 that a parser needs
# These rules name no record, but the check of one record serves them. Zeros read as shape_type records of length 0.
_RECORD_OF_RULE = {zero_padding.name: ShapeType.KIND, device_shape_count.name: InputShape.KIND}
_AS_INPUT = {OutputShape.KIND: InputShape.KIND, OutputIndex.KIND: InputIndex.KIND}


def grouped(defects: Iterable[Defect]) -> list[list[Defect]]:
    """The defects that one change to the parser would probably fix are in one list.

    Memory errors, crashes and hangs come first, among the lists and within each.
    """
    defects = sorted(defects, key=lambda each: not each.symptom.is_fatal)
    are_all_one = _checks_almost_nothing(defects) or any(map(_rejects_the_plain_blob, defects))
    # A parser that gets the plain form of a record wrong also fails on that record's odd forms, in many ways.
    leaders = {_subject(each): each for each in defects if _is_wrong_in_a_plain_record(each)}
    groups: dict[Hashable, list[Defect]] = {}
    for defect in defects:
        key: Hashable
        if any(defect.suggestion):
            key = defect.suggestion
        elif are_all_one:
            key = None
        elif defect.cause == CUT_OFF:  # one check in the loop over the records serves all of them
            key = CUT_OFF
        else:
            key = _likely_bug(leaders.get(_subject(defect), defect))
        groups.setdefault(key, []).append(defect)
    return list(groups.values())


def _checks_almost_nothing(defects: list[Defect]) -> bool:
    """Then the parser has probably stopped reading early, and no two defects can be told apart."""
    unchecked = [each for each in defects if each.symptom.kind == "accepted" and not each.suggestion.records]
    return len(unchecked) >= _MOST_CHECKS


def _rejects_the_plain_blob(defect: Defect) -> bool:
    return defect.example.tier == "plain" and defect.symptom.kind == "rejected" and not _subject(defect)


def _is_wrong_in_a_plain_record(defect: Defect) -> bool:
    return defect.example.tier == "plain" and bool(_subject(defect)) and not defect.symptom.allowed_by


def _likely_bug(defect: Defect) -> Hashable:
    """The same for the defects that probably have one bug behind them."""
    if defect.symptom.kind == "rejected":
        return "rejected"
    if defect.cause.rule in _RECORD_OF_RULE:
        return _RECORD_OF_RULE[defect.cause.rule]
    if defect.cause.record and defect.cause.rule:  # one check serves a record's length and its number of tensors
        return _subject(defect)
    if defect.cause.rule:
        return defect.cause
    if subject := _subject(defect):
        return defect.is_in_an_update, subject
    return defect.identity


def _subject(defect: Defect) -> str:
    """The record that the parser gets wrong. Inputs and outputs count as one, because the same code serves both."""
    symptom = defect.symptom
    if symptom.update:
        record = symptom.update.record.KIND
    elif symptom.kind in ("update", "overwrite"):  # what a parse writes may land in any record
        record = symptom.kind
    else:
        record = symptom.record or defect.cause.record or defect.example.record or ""
    return _AS_INPUT.get(record, record)
