"""Flags for a parser that differs from the runtimes on purpose. Each is tried on the answers that the parser gave."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..rules import RULES
from ..runtimes import GE_2020
from .defects import Defect, Suggestion
from .ignoring import RECORD_KINDS
from .oracle import Judge
from .targets import External


def with_suggestions(target: External, defects: Sequence[Defect]) -> list[Defect]:
    """The same defects after a run. Those that some flags would leave out get these flags as their `suggestion`.

    No suggestion hides a memory fault, a wrong value or a write out of place.
    """
    suggested: dict[Defect, Suggestion] = {}
    for suggestion, about in _options(target, defects):
        if about := [each for each in about if each not in suggested]:
            suggested |= dict.fromkeys(_left_out(target, suggestion, about, defects), suggestion)
    return [each._replace(suggestion=suggested.get(each, each.suggestion)) for each in defects]


def _options(target: External, defects: Sequence[Defect]) -> Iterator[tuple[Suggestion, list[Defect]]]:
    """Each with the defects that it is for. The broadest come first, and a flag that the user gave stays as it is."""
    judge = target.judge
    verdicts = [each for each in defects if each.symptom.kind in ("accepted", "rejected")]
    if all(answer.accepts is not False for _, answer, _ in target.answers):
        yield Suggestion("never rejects a blob", ignore=("accepted",)), verdicts
    if not judge.runtimes:  # `ge` and `device` alone only ask for more than the default does
        yield Suggestion("judges blobs as GE did in 2020", (GE_2020,)), verdicts
    if not judge.ignored.records:
        read = judge.records_read | {each.cause.record for each in defects if each.symptom.is_fatal}
        records = tuple(each for each in RECORD_KINDS if each in read)
        # Under these flags, an update of a skipped record may do nothing. Any other wrong answer stays.
        yield (
            Suggestion("skips some records", records=records),
            [each for each in defects if each.symptom.kind in ("accepted", "update")],
        )
    rejections = [each for each in verdicts if each.symptom.kind == "rejected" and each.cause.rule in RULES]
    yield Suggestion(ignore=tuple(dict.fromkeys(each.cause.rule for each in rejections))), rejections
    # If a function also goes wrong in another way, its change of such a field is probably a write out of place.
    faulty = {each.symptom.function for each in defects if each.is_writing and not each.symptom.may_be_meant}
    own_fields = [each for each in defects if each.symptom.may_be_meant and each.symptom.function not in faulty]
    yield Suggestion(ignore=tuple(each.symptom.place for each in own_fields)), own_fields


def _left_out(target: External, flags: Suggestion, about: list[Defect], defects: Sequence[Defect]) -> list[Defect]:
    """Those of `about` that no answer shows under the flags. None, if the flags bring a new symptom."""
    given = target.judge
    ignore, records = [*given.ignored.names, *flags.ignore], flags.records or given.ignored.records
    judge = Judge(flags.runtimes or given.runtimes, ignore=ignore, records=records, updates=given.updates)
    # All rejections have one key, so a rejection is new unless that very answer was wrong before.
    found = [each.symptom for each in defects if not each.symptom.is_vague]
    for example, answer, before in target.answers:
        for symptom in filter(judge.ignored.heeds, judge.symptoms(example, answer, target.told)):
            about = [each for each in about if each.symptom.key != symptom.key]
            if not about or all(each.key != symptom.key for each in found + before):
                return []
    return about
