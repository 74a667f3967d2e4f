"""What `info` shows."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from aicpu_extinfo import json_number
from aicpu_extinfo.om import ModelFacts, Port
from aicpu_extinfo.phrases import bracketed, count

from ..terminal import Pen
from .flags import flag_lines
from .table import aligned_lines

Described = Sequence[tuple[str, ModelFacts]]  # each with its file

_NOT_RECORDED = "not recorded"
_LABEL_WIDTH = 12
_TYPES_SHOWN = 5
_LONGEST_PATH = 200
_NUMBER_COLUMNS = ("memory", "weights", "tasks", "inserted", "AICPU ops")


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
    headers, rows = ("SoC", *_NUMBER_COLUMNS), [list(map(pen, _cells(facts))) for _, facts in described]
    named_rows = [[name, *row] for name, row in zip(names, rows, strict=True)]
    lines = list(aligned_lines(pen, ("model", *headers), named_rows, _NUMBER_COLUMNS, _LONGEST_PATH))
    if pen.wrapped(lines[0]) != lines[0]:  # too wide for the terminal, so each name gets a line of its own
        figures = aligned_lines(pen, headers, rows, _NUMBER_COLUMNS)
        lines = [f"{name}\n  {row}" for name, row in zip([pen("model", "title"), *names], figures, strict=True)]
    yield from lines
    yield from _flags(pen, described, is_named=True)


def _cells(facts: ModelFacts) -> list[str]:
    sizes = ["-" if size is None else _size(size) for size in (facts.memory_size, facts.weight_size)]
    numbers = sum(facts.tasks.values()), _conversion_types(facts).total(), facts.aicpu_ops
    return [facts.soc or "-", *sizes, *(f"{number:,}" for number in numbers)]


def _titled(described: Described) -> Described:
    """Each model by its file. Where a file holds several, their names tell them apart."""
    in_file = Counter(source for source, _ in described)
    return [(f"{source} ({facts.name})" if in_file[source] > 1 else source, facts) for source, facts in described]


def _flags(pen: Pen, described: Described, is_named: bool) -> Iterator[str]:
    return flag_lines(pen, [(title, facts.flags_to_try) for title, facts in _titled(described)], is_named)


def facts_text(pen: Pen, described: Described) -> Iterator[str]:
    for position, (source, facts) in enumerate(described):
        if position:
            yield ""
        yield pen(source, "title")
        for label, value in (*_rows(pen, facts), *_task_rows(pen, facts)):
            yield pen.wrapped(f"  {pen(label.ljust(_LABEL_WIDTH - 2), 'faint')}{value}", " " * _LABEL_WIDTH)
    yield from _flags(pen, described, is_named=len(described) > 1)


def _rows(pen: Pen, facts: ModelFacts) -> Iterator[tuple[str, str]]:
    compiler = (facts.compiler or _NOT_RECORDED) + (f" (OPP {facts.opp})" if facts.opp else "")
    texts = {"name": facts.name, "SoC": facts.soc, "compiler": compiler, "framework": facts.framework}
    for label, text in (texts | {"command": facts.command, "shapes": facts.shapes}).items():
        yield label, pen(text or _NOT_RECORDED)
    for side, ports in (("input", facts.inputs), ("output", facts.outputs)):
        yield from ((f"{side} {position} ", _port(pen, port)) for position, port in enumerate(ports))
    yield "memory", f"working memory {_size(facts.memory_size)}, weights {_size(facts.weight_size)}"


def _task_rows(pen: Pen, facts: ModelFacts) -> Iterator[tuple[str, str]]:
    streams = f" on {count(facts.streams, 'stream')}" if facts.streams else ""
    yield "tasks", _with_tally(pen, f"{sum(facts.tasks.values()):,}{streams}", facts.tasks)
    for processor, types in facts.task_types.items():
        if processor != "AICPU":  # the last row has all of its types
            yield processor, pen(_most_frequent(types))
    has_more_flags = facts.flags_for_all_tasks != facts.flags_to_try
    yield (
        "inserted",
        _conversions(facts) + ("; `list --all` gives flags for the Casts on AI Core" if has_more_flags else ""),
    )
    yield "on AICPU", _with_tally(pen, count(facts.aicpu_ops, "op"), facts.aicpu_types) if facts.aicpu_ops else "no ops"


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
