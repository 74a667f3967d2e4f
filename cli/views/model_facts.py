"""What `info` shows."""

from collections.abc import Iterator, Mapping, Sequence

from aicpu_extinfo import json_number
from aicpu_extinfo.om import ModelFacts, Port
from aicpu_extinfo.phrases import bracketed, count

from ..terminal import Pen
from .jsontext import json_lines

Described = Sequence[tuple[str, ModelFacts]]  # each with its file

_NOT_RECORDED = "not recorded"
_LABEL_WIDTH = 12


def facts_json(described: Described) -> Iterator[str]:
    return json_lines({"source": source} | _facts_json(facts) for source, facts in described)


def _facts_json(facts: ModelFacts) -> dict[str, object]:
    members = {key: dict(value) if isinstance(value, Mapping) else value for key, value in facts._asdict().items()}
    for side, ports in (("inputs", facts.inputs), ("outputs", facts.outputs)):
        members[side] = [port._asdict() | {"shape": list(map(json_number, port.shape))} for port in ports]
    return members


def facts_text(pen: Pen, described: Described) -> Iterator[str]:
    for position, (source, facts) in enumerate(described):
        if position:
            yield ""
        yield pen(source, "title")
        for label, value in _rows(pen, facts):
            yield pen.wrapped(f"  {pen(label.ljust(_LABEL_WIDTH - 2), 'faint')}{value}", " " * _LABEL_WIDTH)


def _rows(pen: Pen, facts: ModelFacts) -> Iterator[tuple[str, str]]:
    compiler = (facts.compiler or _NOT_RECORDED) + (f" (OPP {facts.opp})" if facts.opp else "")
    texts = {"name": facts.name, "SoC": facts.soc, "compiler": compiler, "framework": facts.framework}
    for label, text in (texts | {"command": facts.command, "shapes": _shapes(facts)}).items():
        yield label, pen(text or _NOT_RECORDED)
    for side, ports in (("input", facts.inputs), ("output", facts.outputs)):
        yield from ((f"{side} {position} ", _port(pen, port)) for position, port in enumerate(ports))
    yield "memory", f"working memory {_size(facts.memory_size)}, weights {_size(facts.weight_size)}"
    streams = f" on {count(facts.streams, 'stream')}" if facts.streams else ""
    yield "tasks", pen(f"{sum(facts.tasks.values()):,}{streams}{_tally(facts.tasks)}")
    yield "on AICPU", pen(count(facts.aicpu_ops, "op") + _tally(facts.aicpu_types)) if facts.aicpu_ops else "no ops"


def _shapes(facts: ModelFacts) -> str:
    words = []
    if facts.is_dynamic:
        words.append("dynamic")
    elif not facts.gears:
        words.append("static")
    if facts.gears:
        gears = ", ".join(str(gear[0]) if len(gear) == 1 else bracketed(gear) for gear in facts.gears)
        words.append(f"{count(len(facts.gears), 'gear')} of {facts.gear_kind or 'shape'}: {gears}")
    if facts.is_single_op:
        words.append("a single-op model")
    if facts.submodels > 1:
        words.append(count(facts.submodels, "sub-model"))
    return "; ".join(words)


def _port(pen: Pen, port: Port) -> str:
    notes = [f"{port.aipp} AIPP"] if port.aipp else []
    if port.ranges and min(port.shape, default=0) < 0:
        notes.append("range " + ",".join(":".join(map(str, pair)) for pair in port.ranges))
    if port.is_helper:
        notes.append("a helper that the compiler added")
    tensor = f"{pen(bracketed(port.shape), 'number')} {pen(port.dtype, 'good')} {pen(port.format)}".rstrip()
    return f"{pen(port.name, 'name')}: {', '.join([tensor, *notes])}"


def _size(size: int | None) -> str:
    if size is None:
        return _NOT_RECORDED
    for unit, shift in (("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if size >> shift > 0:
            return f"{size / (1 << shift):.1f} {unit}"
    return count(size, "byte")


def _tally(counts: Mapping[str, int]) -> str:
    return ": " + ", ".join(f"{number:,} {name}" for name, number in counts.items()) if counts else ""
