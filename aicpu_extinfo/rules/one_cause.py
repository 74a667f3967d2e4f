"""One finding for one mistake.

After a wrong offset the runtime reads bytes that are no records, and the rules find much that is wrong with those. The
diagnosis takes the place of all such findings, and of their verdicts.
"""

from collections.abc import Callable, Iterable

from ..alignment.diagnosis import Diagnosis, diagnose
from ..blob import Blob
from ..meaning.item import Item
from ..runtimes import RUNTIMES, Runtime
from .framing import misaligned, record_length
from .table import Hit, RuleHit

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
    return _with_symptoms_replaced(hits, diagnosis, _hits_without_mistake(diagnosis, item, hits_in))


def _with_symptoms_replaced(hits: list[RuleHit], diagnosis: Diagnosis, without_mistake: list[RuleHit]) -> list[RuleHit]:
    """A hit that would be there without the mistake has another cause, and stays."""
    unrelated = set(map(_identity, without_mistake))
    kept = [each for each in hits if _identity(each) in unrelated]
    symptoms = [each for each in hits if _identity(each) not in unrelated]
    rule = record_length if diagnosis.kind == "unpacked" else misaligned
    cause = Hit(diagnosis.place, diagnosis.message, _sparing_all(symptoms))
    return [*kept, (rule, cause)]


def _hits_without_mistake(diagnosis: Diagnosis, item: Item, hits_in: Callable[[Item], list[RuleHit]]) -> list[RuleHit]:
    """The hits in the blob that was meant or, if we do not know that blob, in the records before the mistake."""
    if diagnosis.reading:
        return hits_in(item.reread(diagnosis.reading.meant))
    before = item.with_blob(Blob(bytes(item.blob)[: diagnosis.place.offset]))
    # A hit without a size says that a record is missing, but the record may be in the part that we cannot read.
    return [(rule, hit) for rule, hit in hits_in(before) if hit.place.size]


def _identity(rule_hit: RuleHit) -> tuple[str, int, str]:
    rule, hit = rule_hit
    return rule.name, hit.place.offset, hit.message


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
