"""What `info` would show differently for two models."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest

from ..forms.differences import Difference, between
from ..phrases import bracketed, count
from .facts import ModelFacts
from .placement.atc import read_flags
from .ports import Port

_NOT_RECORDED = "not recorded"


def diff_facts(before: Iterable[ModelFacts], after: Iterable[ModelFacts]) -> list[Difference]:
    """Compare what `describe` gives for two models. The models in a flow model or a bundle are paired in order."""
    pairs = list(zip_longest(before, after))
    differences: list[Difference] = []
    for number, (old, new) in enumerate(pairs):
        if old is None or new is None:
            differences += _of_entries(_title(number, old), _title(number, new))
        else:
            prefix = f"model {number} " if len(pairs) > 1 else ""
            differences += [each._replace(field=prefix + each.field) for each in _fact_differences(old, new)]
    return differences


def _title(number: int, facts: ModelFacts | None) -> dict[str, str]:
    return {f"model {number}": facts.name or "without a name"} if facts else {}


def _fact_differences(old: ModelFacts, new: ModelFacts) -> Iterator[Difference]:
    yield from _of_entries(_origin(old), _origin(new))
    if old.command and new.command:
        yield from _of_entries(_flags(old.command), _flags(new.command))
    else:
        yield from between("command", old.command or _NOT_RECORDED, new.command or _NOT_RECORDED)
    for part in (_ports, _sizes):
        yield from _of_entries(part(old), part(new))
    was, now = _counts(old), _counts(new)
    for field in sorted(was | now):
        yield from between(field, f"{was.get(field, 0):,}", f"{now.get(field, 0):,}")


def _of_entries(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Difference]:
    for field in {**old, **new}:
        yield from between(field, old.get(field), new.get(field))


def _origin(facts: ModelFacts) -> dict[str, str]:
    texts = {
        "name": facts.name,
        "SoC": facts.soc,
        "compiler": facts.compiler,
        "OPP": facts.opp,
        "framework": facts.framework,
        "shapes": facts.shapes,
    }
    return {field: text or _NOT_RECORDED for field, text in texts.items()}


def _flags(command: str) -> dict[str, str]:
    return {f"atc --{name}": value or "no value" for name, value in read_flags(command).items()}


def _ports(facts: ModelFacts) -> dict[str, str]:
    sides = {"input": facts.inputs, "output": facts.outputs}
    return {f"{side} {at}": _port(port) for side, ports in sides.items() for at, port in enumerate(ports)}


def _port(port: Port) -> str:
    return ", ".join([f"{port.name} {bracketed(port.shape)} {port.dtype} {port.format}".rstrip(), *port.notes])


def _sizes(facts: ModelFacts) -> dict[str, str]:
    sizes = {"working memory": facts.memory_size, "weights": facts.weight_size}
    texts = {field: _NOT_RECORDED if size is None else count(size, "byte") for field, size in sizes.items()}
    return texts | {"streams": _NOT_RECORDED if facts.streams is None else str(facts.streams)}


def _counts(facts: ModelFacts) -> dict[str, int]:
    counts = {f"tasks on {processor}": number for processor, number in facts.tasks.items()}
    for processor, types in facts.task_types.items():
        counts |= {f"tasks on {processor} of type {op_type}": number for op_type, number in types.items()}
    for processor, types in facts.conversions.items():
        counts[f"inserted conversions on {processor}"] = sum(types.values())
    return counts
