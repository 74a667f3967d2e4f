"""One finding for one mistake.

After a wrong offset the runtime reads bytes that are no records, and the rules find much that is wrong with those. The
diagnosis takes the place of all such findings, and of their verdicts.
"""

from collections.abc import Callable, Iterable

from ..alignment.diagnosis import Diagnosis, diagnose
from ..meaning.item import Item
from ..runtimes import RUNTIMES, Runtime
from .framing import misaligned, record_length
from .table import Hit, Rule, RuleHit

_REPAIR = "`extinfo patch --repair` repairs this blob"


def with_one_cause(item: Item, hits_in: Callable[[Item], list[RuleHit]], *, names_repair: bool) -> list[RuleHit]:
    """The hits in a faulty blob, with its diagnosis in place of those that the mistake causes."""
    hits, diagnosis = hits_in(item), diagnose(item.blob)
    if diagnosis is None:
        return hits
    if names_repair and _can_be_repaired(item, diagnosis):
        diagnosis = diagnosis._replace(message=f"{diagnosis.message}. {_REPAIR}")
    if diagnosis.kind == "end":
        return [_with_advice(each, diagnosis) for each in hits]
    is_independent = _independence_test(diagnosis, item, hits_in)
    symptoms = [each for each in hits if not is_independent(each)]
    rule = record_length if diagnosis.kind == "unpacked" else misaligned
    cause = Hit(diagnosis.place, diagnosis.message, _sparing_all(symptoms))
    return [*filter(is_independent, hits), (rule, cause)]


def _independence_test(
    diagnosis: Diagnosis, item: Item, hits_in: Callable[[Item], list[RuleHit]]
) -> Callable[[RuleHit], bool]:
    """A hit has another cause if the blob that was meant has it too, or else if it lies before the mistake."""
    if diagnosis.reading:
        in_meant = set(map(_identity, hits_in(item.reread(diagnosis.reading.meant))))
        return lambda each: _identity(each) in in_meant
    return lambda each: _lies_before(diagnosis.place.offset, *each)


def _identity(rule_hit: RuleHit) -> tuple[str, int, str]:
    rule, hit = rule_hit
    return rule.name, hit.place.offset, hit.message


def _lies_before(offset: int, rule: Rule, hit: Hit) -> bool:
    """A hit without a size says that a record is missing, and the record may be in the part that we cannot read."""
    return hit.place.size > 0 and hit.place.offset + hit.place.size <= offset


def _sparing_all(hits: Iterable[RuleHit]) -> list[Runtime]:
    rejecting = {runtime for rule, hit in hits for runtime in rule.rejected_by if runtime not in hit.spared_by}
    return [runtime for runtime in RUNTIMES if runtime not in rejecting]


def _with_advice(rule_hit: RuleHit, diagnosis: Diagnosis) -> RuleHit:
    rule, hit = rule_hit
    if hit.place != diagnosis.place or not rule.is_framing:
        return rule_hit
    return rule, hit._replace(message=f"{hit.message}. {diagnosis.message}")


def _can_be_repaired(item: Item, diagnosis: Diagnosis) -> bool:
    """In a model, a blob must keep its length."""
    if diagnosis.reading is None:
        return False
    return not item.task or len(diagnosis.reading.meant) == len(item.blob)
