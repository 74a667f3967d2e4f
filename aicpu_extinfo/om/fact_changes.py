"""What `info` would show differently for two models."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest

from ..forms.differences import Difference, between
from ..phrases import bracketed, count
from ..tensor import Side
from .facts import ModelFacts
from .placement.atc import read_flags
from .ports import Port

_NOT_RECORDED = "not recorded"


def diff_facts(
    before: Iterable[ModelFacts], after: Iterable[ModelFacts], *, all_facts: bool = True
) -> list[Difference]:
    """Compare what `describe` gives for two models. The models in a flow model or a bundle are paired in order.

    Without `all_facts`, only the SoC, the inputs and outputs and the task counts are compared.
    """
    compare = _all_differences if all_facts else _differences_in_work
    pairs = list(zip_longest(before, after))
    differences: list[Difference] = []
    for number, (old, new) in enumerate(pairs):
        if old is None or new is None:
            differences += between(f"model {number}", _model_name(old), _model_name(new))
        else:
            prefix = f"model {number} " if len(pairs) > 1 else ""
            differences += [each._replace(field=prefix + each.field) for each in compare(old, new)]
    return differences


def _model_name(facts: ModelFacts | None) -> str | None:
    if facts is None:
        return None
    return facts.name or "without a name"


def _differences_in_work(old: ModelFacts, new: ModelFacts) -> Iterator[Difference]:
    """What a model does. These facts stay the same when it is built again, under another name or in another folder."""
    yield from between("SoC", old.soc or _NOT_RECORDED, new.soc or _NOT_RECORDED)
    # An input with gears has the dim -1, and only the gears say which shapes it takes.
    if (old.gear_kind, old.gears) != (new.gear_kind, new.gears):
        yield from between("shapes", old.shapes, new.shapes)
    yield from _changed_ports(old, new)
    yield from _changed_counts(old, new)


def _all_differences(old: ModelFacts, new: ModelFacts) -> Iterator[Difference]:
    """In the order of `info`'s rows."""
    yield from _changed_entries(_heading(old), _heading(new))
    yield from _changed_command(old.command, new.command)
    yield from _changed_ports(old, new)
    yield from _changed_entries(_resources(old), _resources(new))
    yield from _changed_counts(old, new)


def _changed_entries(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Difference]:
    for field in {**old, **new}:
        yield from between(field, old.get(field), new.get(field))


def _changed_command(old: str | None, new: str | None) -> Iterator[Difference]:
    """Flag by flag, so that the order and the spelling of the flags do not count."""
    if old and new:
        return _changed_entries(_flags(old), _flags(new))
    return between("command", old or _NOT_RECORDED, new or _NOT_RECORDED)


def _changed_ports(old: ModelFacts, new: ModelFacts) -> Iterator[Difference]:
    yield from _changed_entries(_ports("input", old.inputs), _ports("input", new.inputs))
    yield from _changed_entries(_ports("output", old.outputs), _ports("output", new.outputs))


def _changed_counts(old: ModelFacts, new: ModelFacts) -> Iterator[Difference]:
    was, now = _task_counts(old), _task_counts(new)
    for field in sorted(was | now):
        yield from between(field, f"{was.get(field, 0):,}", f"{now.get(field, 0):,}")


def _heading(facts: ModelFacts) -> dict[str, str]:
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


def _ports(side: Side, ports: Iterable[Port]) -> dict[str, str]:
    return {f"{side} {position}": _port_words(port) for position, port in enumerate(ports)}


def _port_words(port: Port) -> str:
    tensor = f"{port.name} {bracketed(port.shape)} {port.dtype} {port.format}".rstrip()
    return ", ".join([tensor, *port.notes])


def _resources(facts: ModelFacts) -> dict[str, str]:
    return {
        "working memory": _size_words(facts.memory_size),
        "weights": _size_words(facts.weight_size),
        "streams": _NOT_RECORDED if facts.streams is None else str(facts.streams),
    }


def _size_words(size: int | None) -> str:
    return _NOT_RECORDED if size is None else count(size, "byte")


def _task_counts(facts: ModelFacts) -> dict[str, int]:
    counts = {f"tasks on {processor}": number for processor, number in facts.tasks.items()}
    for processor, types in facts.task_types.items():
        for op_type, number in types.items():
            counts[f"tasks on {processor} of type {op_type}"] = number
    for processor, types in facts.conversions.items():
        counts[f"inserted conversions on {processor}"] = sum(types.values())
    return counts
