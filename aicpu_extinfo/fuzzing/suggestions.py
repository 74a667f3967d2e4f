"""Flags for a parser that differs from the runtimes on purpose. Each is tried on the answers that the parser gave."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator, Sequence

from ..rules import RULES
from ..runtimes import RUNTIMES
from .defects import Defect, Suggestion
from .ignoring import RECORD_KINDS
from .oracle import Judge
from .targets import External


def with_suggestions(target: External, defects: Sequence[Defect]) -> list[Defect]:
    """The same defects after a run. Those that some flags would leave out get these flags as their `suggestion`.

    No suggestion hides a memory fault, a wrong value or a wrong update.
    """
    before = dict(_wrong_answers(target, Suggestion())) if defects else {}
    suggested: dict[Defect, Suggestion] = {}
    # Of two that leave a defect out, the one that leaves out more wins, and else the simpler.
    options = {each: _left_out(target, each, about, before) for each, about in _options(target, defects) if about}
    for suggestion in sorted(options, key=lambda each: -len(options[each])):
        if not suggested.keys() & options[suggestion]:
            suggested |= dict.fromkeys(options[suggestion], suggestion)
    return [each._replace(suggestion=suggested.get(each)) for each in defects]


def _options(target: External, defects: Sequence[Defect]) -> Iterator[tuple[Suggestion, list[Defect]]]:
    """Each with the defects that it is for. The simplest come first, and a flag that the user gave stays as it is."""
    judge = target.judge
    verdicts = [each for each in defects if each.symptom.kind in ("accepted", "rejected")]
    if all(answer.accepts is not False for _, answer in target.answers):
        yield Suggestion("never rejects a blob", ignore=("accepted",)), verdicts
    for runtime in () if judge.runtimes else RUNTIMES:
        yield Suggestion(f"judges blobs as the runtime {runtime} does", (runtime,)), verdicts
    if not judge.ignored.records:
        read = judge.records_read | {each.cause.record for each in defects if each.symptom.is_fatal}
        yield Suggestion("skips some records", records=tuple(each for each in RECORD_KINDS if each in read)), verdicts
    rejections = [each for each in verdicts if each.symptom.kind == "rejected" and each.cause.rule in RULES]
    yield Suggestion(ignore=tuple({each.cause.rule: 0 for each in rejections})), rejections
    # If a function also goes wrong in another way, its change of such a field is probably a write out of place.
    faulty = {each.symptom.function for each in defects if each.is_writing and not each.symptom.may_be_meant}
    own_fields = [each for each in defects if each.symptom.may_be_meant and each.symptom.function not in faulty]
    yield Suggestion(ignore=tuple(each.symptom.place for each in own_fields)), own_fields


def _wrong_answers(target: External, flags: Suggestion) -> Iterator[tuple[Hashable, Hashable]]:
    """Under other flags, each symptom as a pair: what tells it apart, and its key. All rejections have one key."""
    given = target.judge
    ignore, records = [*given.ignored.names, *flags.ignore], flags.records or given.ignored.records
    judge = Judge(flags.runtimes or given.runtimes, ignore=ignore, records=records, updates=given.updates)
    for example, answer in target.answers:
        for symptom in filter(judge.ignored.heeds, judge.symptoms(example, answer, target.told)):
            yield example.case if symptom.is_vague else symptom.key, symptom.key


def _left_out(target: External, flags: Suggestion, defects: list[Defect], before: Container[Hashable]) -> list[Defect]:
    """None, if the flags bring a new symptom."""
    remaining = set()
    for symptom, key in _wrong_answers(target, flags):
        if symptom not in before:
            return []
        remaining.add(key)
    return [each for each in defects if each.symptom.key not in remaining]
