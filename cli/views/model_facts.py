"""What `info` shows."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from aicpu_extinfo.om.facts import ModelFacts
from aicpu_extinfo.om.ports import Port
from aicpu_extinfo.phrases import bracketed, count, json_number

from ..terminal import Pen
from .flags import ModelFlags, flag_lines
from .table import Row, aligned_lines, labelled_line

Described = Sequence[tuple[str, ModelFacts]]  # each with its file

_NOT_RECORDED = "not recorded"
_TYPES_SHOWN = 5
_LONGEST_PATH = 200
_NUMBER_COLUMNS = ("memory", "weights", "tasks", "inserted", "AICPU ops")
_COLUMNS = ("SoC", *_NUMBER_COLUMNS)


def facts_json(described: Described) -> Iterator[str]:
    from .jsontext import json_lines

    return json_lines({"source": source} | _facts_json(facts) for source, facts in described)


def _facts_json(facts: ModelFacts) -> dict[str, object]:
    members = facts._asdict()
    for side, ports in (("inputs", facts.inputs), ("outputs", facts.outputs)):
        members[side] = [port._asdict() | {"shape": list(map(json_number, port.shape))} for port in ports]
    return members


def facts_table(pen: Pen, described: Described) -> Iterator[str]:
    if not described:
        return
    names = [pen(title, "name") for title, _ in _titled(described)]
    rows = [list(map(pen, _cells(facts))) for _, facts in described]
    lines = _names_beside_rows(pen, names, rows)
    is_too_wide = pen.wrapped(lines[0]) != lines[0]
    yield from _names_above_rows(pen, names, rows) if is_too_wide else lines
    yield from _flags(pen, described, is_named=True)


def _names_beside_rows(pen: Pen, names: Sequence[str], rows: Sequence[Row]) -> list[str]:
    named_rows = [[name, *row] for name, row in zip(names, rows, strict=True)]
    return list(aligned_lines(pen, ("model", *_COLUMNS), named_rows, _NUMBER_COLUMNS, _LONGEST_PATH))


def _names_above_rows(pen: Pen, names: Sequence[str], rows: Sequence[Row]) -> list[str]:
    lines = aligned_lines(pen, _COLUMNS, rows, _NUMBER_COLUMNS)
    return [f"{name}\n  {line}" for name, line in zip([pen("model", "title"), *names], lines, strict=True)]


def _cells(facts: ModelFacts) -> list[str]:
    sizes = ["-" if size is None else _size(size) for size in (facts.memory_size, facts.weight_size)]
    numbers = sum(facts.tasks.values()), _conversion_types(facts).total(), facts.aicpu_ops
    return [facts.soc or "-", *sizes, *(f"{number:,}" for number in numbers)]


def _titled(described: Described) -> Described:
    """Each model by its file. Where a file holds several, their names tell them apart."""
    in_file = Counter(source for source, _ in described)
    return [(f"{source} ({facts.name})" if in_file[source] > 1 else source, facts) for source, facts in described]


def _flags(pen: Pen, described: Described, is_named: bool) -> Iterator[str]:
    return flag_lines(pen, [ModelFlags(title, facts.flags_to_try) for title, facts in _titled(described)], is_named)


def facts_text(pen: Pen, described: Described) -> Iterator[str]:
    for position, (source, facts) in enumerate(described):
        if position:
            yield ""
        yield pen(source, "title")
        for label, value in (*_build_rows(pen, facts), *_data_rows(pen, facts), *_task_rows(pen, facts)):
            yield labelled_line(pen, label, value)
    yield from _flags(pen, described, is_named=len(described) > 1)


def _build_rows(pen: Pen, facts: ModelFacts) -> Iterator[tuple[str, str]]:
    compiler = facts.compiler or _NOT_RECORDED
    if facts.opp:
        compiler += f" (OPP {facts.opp})"
    texts = {
        "name": facts.name,
        "SoC": facts.soc,
        "compiler": compiler,
        "framework": facts.framework,
        "command": facts.command,
        "shapes": facts.shapes,
    }
    for label, text in texts.items():
        yield label, pen(text or _NOT_RECORDED)


def _data_rows(pen: Pen, facts: ModelFacts) -> Iterator[tuple[str, str]]:
    for side, ports in (("input", facts.inputs), ("output", facts.outputs)):
        for position, port in enumerate(ports):
            yield f"{side} {position}", _port(pen, port)
    yield "memory", f"working memory {_size(facts.memory_size)}, weights {_size(facts.weight_size)}"


def _task_rows(pen: Pen, facts: ModelFacts) -> Iterator[tuple[str, str]]:
    total = f"{sum(facts.tasks.values()):,}"
    if facts.streams:
        total += f" on {count(facts.streams, 'stream')}"
    yield "tasks", _with_tally(pen, total, facts.tasks)
    for processor, types in facts.task_types.items():
        if processor != "AICPU":  # the last row has all of its types
            yield processor, pen(_most_frequent(types))
    inserted = _conversions(facts)
    if facts.flags_for_all_tasks != facts.flags_to_try:
        inserted += "; `list --all` gives flags for the Casts on AI Core"
    yield "inserted", inserted
    aicpu_ops = count(facts.aicpu_ops, "op") if facts.aicpu_ops else "no ops"
    yield "on AICPU", _with_tally(pen, aicpu_ops, facts.aicpu_types)


def _port(pen: Pen, port: Port) -> str:
    tensor = f"{pen(bracketed(port.shape), 'number')} {pen(port.dtype, 'good')} {pen(port.format)}".rstrip()
    return f"{pen(port.name, 'name')}: {', '.join([tensor, *port.notes])}"


def _size(size: int | None) -> str:
    if size is None:
        return _NOT_RECORDED
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size >> shift > 0:
            return f"{size / (1 << shift):.1f} {unit}"
    return count(size, "byte")


def _conversion_types(facts: ModelFacts) -> Counter[str]:
    return sum(map(Counter, facts.conversions.values()), Counter())


def _conversions(facts: ModelFacts) -> str:
    """Such as "4 conversions (3 TransData, 1 Cast): 4 of 12 AI Core tasks"."""
    types = _conversion_types(facts)
    if not types:
        return "no conversions"
    shares = (
        f"{sum(counts.values()):,} of {count(facts.tasks[processor], f'{processor} task')}"
        for processor, counts in facts.conversions.items()
    )
    return f"{count(types.total(), 'conversion')} ({_tally(dict(types.most_common()))}): {', '.join(shares)}"


def _most_frequent(counts: Mapping[str, int]) -> str:
    shown = dict(islice(counts.items(), _TYPES_SHOWN))
    others = sum(counts.values()) - sum(shown.values())
    return _tally(shown) + (f", {others:,} of other types" if others else "")


def _with_tally(pen: Pen, total: str, counts: Mapping[str, int]) -> str:
    return pen(f"{total}: {_tally(counts)}") if counts else total


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items())
