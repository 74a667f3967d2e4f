"""Flags for a parser that differs from the runtimes on purpose. Each is tried on the answers that the parser gave."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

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
    verdicts = [each for each in defects if each.symptom.kind in ("accepted", "rejected")]
    rejections = [each for each in verdicts if each.symptom.kind == "rejected"]
    own_fields = [each for each in defects if _is_own_field(each, defects)]
    rules = dict.fromkeys(each.cause.rule for each in rejections if each.cause.rule in RULES)
    suggested: dict[Defect, Suggestion] = {}
    for wanted, options in (
        (own_fields, [Suggestion(ignore=tuple(each.symptom.place for each in own_fields))]),
        (rejections, [Suggestion(ignore=tuple(rules))]),
        (verdicts, list(_other_parsers(target, defects))),
    ):
        if wanted:
            before = set(_wrong_answers(target, Suggestion()))
            left_out = {each: _left_out(wanted, before, _wrong_answers(target, each)) for each in options}
            best = max(left_out, key=lambda each: len(left_out[each]))
            suggested |= dict.fromkeys(left_out[best], best)
    return [each._replace(suggestion=suggested.get(each)) for each in defects]


def _is_own_field(defect: Defect, defects: Sequence[Defect]) -> bool:
    """If the same function also goes wrong in another way, the change is probably a write out of place."""
    alike = (each.symptom for each in defects if each.is_writing and each.symptom.function == defect.symptom.function)
    return defect.symptom.may_be_meant and all(each.may_be_meant for each in alike)


def _other_parsers(target: External, defects: Sequence[Defect]) -> Iterator[Suggestion]:
    """The simplest come first. A flag that the user gave stays as it is."""
    judge = target.judge
    if all(answer.accepts is not False for _, answer in target.answers):
        yield Suggestion("never rejects a blob", ignore=("accepted",))
    read = judge.records_read | {each.cause.record for each in defects if each.symptom.is_fatal}
    records = () if judge.ignored.records else tuple(kind for kind in RECORD_KINDS if kind in read)
    for runtime in () if judge.runtimes else RUNTIMES:
        yield Suggestion(f"judges blobs as the runtime {runtime} does", (runtime,))
    yield Suggestion("does not check the records that it skips", records=records)
    for runtime in () if judge.runtimes else RUNTIMES:
        yield Suggestion(f"judges blobs as the runtime {runtime} does, but skips some records", (runtime,), records)


def _wrong_answers(target: External, flags: Suggestion) -> Iterator[tuple[Hashable, Hashable]]:
    """The key of each symptom under other flags. All rejections have one key, so each comes with its case."""
    given = target.judge
    judge = Judge(
        flags.runtimes or given.runtimes,
        ignore=[*given.ignored.names, *flags.ignore],
        records=flags.records or given.ignored.records,
        updates=given.updates,
    )
    for example, answer in target.answers:
        for symptom in filter(judge.ignored.heeds, judge.symptoms(example, answer, target.told)):
            yield symptom.key, symptom.is_vague and example.case


def _left_out(
    defects: list[Defect], before: set[tuple[Hashable, Hashable]], after: Iterator[tuple[Hashable, Hashable]]
) -> list[Defect]:
    """None, if the flags bring a new symptom."""
    remaining = set()
    for key, case in after:
        if (key, case) not in before:
            return []
        remaining.add(key)
    return [each for each in defects if each.symptom.key not in remaining]
