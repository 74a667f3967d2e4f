"""Flags for a parser that differs from the runtimes on purpose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..rules import RULES
from ..runtimes import DEVICE, GE_2020
from .defects import Defect, Suggestion
from .ignoring import RECORD_KINDS
from .oracle import Judge
from .symptoms import EXCEPTION, Symptom
from .targets import External

Proposal = tuple[Suggestion, list[Defect]]  # flags, and the defects that they are meant to leave out

# To its caller, a parser that has lost the length check of a record looks like one that skips the record. But those of
# Huawei's parsers that skip records on purpose nearly all skip three types or more.
_FEWEST_SKIPPED = 3


def with_suggestions(target: External, defects: Sequence[Defect]) -> list[Defect]:
    """The same defects after a run. Those that some flags would leave out get these flags as their `suggestion`.

    No suggestion hides a memory error, a wrong value or a write out of place.
    """
    suggested = {each: _allowance(each) for each in defects if _may_be_on_purpose(each, defects, target)}
    for propose in (_never_rejects, _is_another_runtime, _skips_records, _is_stricter):  # the broadest first
        for flags, meant in propose(target, defects):
            meant = [each for each in meant if each not in suggested]
            suggested |= dict.fromkeys(_left_out(target, flags, meant, defects), flags)
    return [each._replace(suggestion=suggested.get(each, each.suggestion)) for each in defects]


def _may_be_on_purpose(defect: Defect, defects: Sequence[Defect], target: External) -> bool:
    symptom = defect.symptom
    if not symptom.allowed_by:
        return False
    if symptom.is_exception:
        return target.judge.may_reject(defect.example, target.told)
    if symptom.kind == "update" and symptom.is_unasked:
        # If the function also goes wrong in another way, then this change is probably a write out of place.
        return not any(_is_a_bug_in(symptom.function, each) for each in defects)
    return True


def _is_a_bug_in(function: str, defect: Defect) -> bool:
    return defect.is_in_an_update and defect.symptom.function == function and not defect.symptom.allowed_by


def _allowance(defect: Defect) -> Suggestion:
    name = defect.symptom.allowed_by
    if defect.symptom.is_exception:
        return Suggestion(f"crashes with an uncaught {name.removeprefix(EXCEPTION)}", ignore=(name,))
    return Suggestion(ignore=(name,))


def _never_rejects(target: External, defects: Sequence[Defect]) -> Iterator[Proposal]:
    if all(judged.answer.accepts is not False for judged in target.answers):
        yield Suggestion("never rejects a blob", ignore=("accepted",)), _of_kinds(defects, "accepted")


def _is_another_runtime(target: External, defects: Sequence[Defect]) -> Iterator[Proposal]:
    """These are the only two ways in which a runtime asks for less than the default does."""
    if not target.judge.runtimes:
        yield Suggestion("judges blobs as GE did in 2020", (GE_2020,)), _of_kinds(defects, "accepted", "rejected")
        yield Suggestion("does not update the shapes of a static blob", (DEVICE,)), _of_kinds(defects, "update")


def _skips_records(target: External, defects: Sequence[Defect]) -> Iterator[Proposal]:
    if target.judge.ignored.records:
        return
    read = target.judge.tally.records_read | {each.cause.record for each in defects if each.symptom.is_fatal}
    unchecked = {each.cause.record for each in _of_kinds(defects, "accepted") if each.cause.record}
    if len(unchecked - read) >= _FEWEST_SKIPPED:
        records = tuple(each for each in RECORD_KINDS if each in read)
        # Under this flag, an update of a skipped record may do nothing.
        yield Suggestion("skips some records", records=records), _of_kinds(defects, "accepted", "update")


def _is_stricter(target: External, defects: Sequence[Defect]) -> Iterator[Proposal]:
    """The parser rejects blobs for rules that are only warnings. To ignore a rule must not hide a missing check."""
    harmless = RULES.keys() - {each.cause.rule for each in _of_kinds(defects, "accepted")}
    rejections = [each for each in _of_kinds(defects, "rejected") if each.cause.rule in harmless]
    yield Suggestion(ignore=tuple(dict.fromkeys(each.cause.rule for each in rejections))), rejections


def _of_kinds(defects: Sequence[Defect], *kinds: str) -> list[Defect]:
    return [each for each in defects if each.symptom.kind in kinds]


def _left_out(target: External, flags: Suggestion, meant: list[Defect], defects: Sequence[Defect]) -> list[Defect]:
    """Those of `meant` that no answer of the run shows under the flags. None, if the flags bring a new symptom."""
    judge = _judge_with(flags, target.judge)
    # All rejections have one key. So a rejection is new, unless that very answer was a wrong rejection before.
    found = [each.symptom for each in defects if not each.symptom.is_vague]
    for example, answer, before in target.answers:
        if not meant:
            break
        for symptom in judge.symptoms(example, answer, target.told):
            if not _is_among(symptom, found + before):
                return []
            meant = [each for each in meant if each.symptom.key != symptom.key]
    return meant


def _is_among(symptom: Symptom, others: list[Symptom]) -> bool:
    return any(each.key == symptom.key for each in others)


def _judge_with(flags: Suggestion, given: Judge) -> Judge:
    return Judge(
        flags.runtimes or given.runtimes,
        ignore=[*given.ignored.names, *flags.ignore],
        records=flags.records or given.ignored.records,
        updates=given.updates,
    )
