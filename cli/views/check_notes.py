"""What `validate` says about the limits of its own answer."""

import os
from collections import Counter
from collections.abc import Mapping

from aicpu_extinfo.files.folders import relative_name
from aicpu_extinfo.gate.results import OpFact
from aicpu_extinfo.gate.settings import OWN_FILE, SHARED_FILE, Settings
from aicpu_extinfo.phrases import count, listing

_FACTS: dict[OpFact, tuple[str, str]] = {
    "inputs": ("the input count", "--inputs"),
    "outputs": ("the output count", "--outputs"),
    "shape_type": ("the shape type", "--shape-type"),
}


def not_compared_note(blobs_by_facts: Mapping[tuple[OpFact, ...], int]) -> str:
    """The settings may describe some ops and not others, so each fact has its own number of blobs."""
    blobs: Counter[OpFact] = Counter()
    for facts, number in blobs_by_facts.items():
        blobs.update(dict.fromkeys(facts, number))
    open_facts = [fact for fact in _FACTS if fact in blobs]
    facts_by_number: dict[int, list[OpFact]] = {}
    for fact in open_facts:
        facts_by_number.setdefault(blobs[fact], []).append(fact)
    parts = (f"{_named(facts)} of {count(number, 'bare blob')}" for number, facts in facts_by_number.items())
    advice = f"Give {listing(_FACTS[fact][1] for fact in open_facts)}"
    if sum(blobs_by_facts.values()) > 1:
        advice += ", or [[blob]] entries in the settings"
    return f"not compared with the op: {'; '.join(parts)}. {advice}"


def _named(facts: list[OpFact]) -> str:
    names = [_FACTS[fact][0] for fact in facts]
    if facts[:2] == ["inputs", "outputs"]:
        names[:2] = ["the tensor counts"]
    return listing(names)


def unused_baseline_note(baseline: str, settings: Settings) -> str:
    file = settings.file or OWN_FILE
    table = "tool.extinfo.aicpu" if os.path.basename(file) == SHARED_FILE else "aicpu"
    entry = f'baseline = "{relative_name(baseline, settings.folder or os.curdir)}"'
    return f"the baseline has no effect until you give --baseline, or write {entry} under [{table}] in {file}"
