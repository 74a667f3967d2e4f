"""JSON as lines: one record, tensor or result to a line, so that it reads well and streams."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

_NESTED_KEYS = frozenset(
    {"records", "tensors", "results", "findings", "differences", "runs", "rules", "blob", "model", "candidates"}
)
_encode = json.JSONEncoder(default=dict).encode  # by itself, `json` does not write read-only mappings


def compact(value: object) -> str:
    # A CI runner takes ##[ for a command wherever it stands.
    return _encode(value).replace("##", "#\\u0023")


def json_lines(value: Any, indent: str = "", prefix: str = "", suffix: str = "") -> Iterator[str]:
    """An iterator inside `value` is written as an array, item by item."""
    if isinstance(value, list | Iterator):
        yield from _array_lines(value, indent, prefix, suffix)
    elif isinstance(value, dict) and (nested := [key for key in _NESTED_KEYS.intersection(value) if value[key]]):
        line = prefix + "{"
        for position, (key, member) in enumerate(value.items()):
            line += f"{', ' if position else ''}{compact(key)}: "
            if key in nested:
                lines = json_lines(member, indent, line)
                line = next(lines)
                for following in lines:
                    yield line
                    line = following
                line = line.removeprefix(indent)
            else:
                line += compact(member)
        yield f"{indent}{line}}}{suffix}"
    else:
        yield f"{indent}{prefix}{compact(value)}{suffix}"


def _array_lines(items: Iterable[Any], indent: str, prefix: str, suffix: str) -> Iterator[str]:
    remaining = iter(items)
    item = next(remaining, remaining)
    if item is remaining:
        yield f"{indent}{prefix}[]{suffix}"
        return
    yield f"{indent}{prefix}["
    for following in remaining:
        yield from json_lines(item, indent + "  ", suffix=",")
        item = following
    yield from json_lines(item, indent + "  ")
    yield f"{indent}]{suffix}"
