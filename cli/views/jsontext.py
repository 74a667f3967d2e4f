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
    elif isinstance(value, dict) and (nested := _nested_keys(value)):
        yield from _object_lines(value, nested, indent, prefix, suffix)
    else:
        yield f"{indent}{prefix}{compact(value)}{suffix}"


def _nested_keys(members: dict[str, Any]) -> list[str]:
    return [key for key in _NESTED_KEYS.intersection(members) if members[key]]


def _object_lines(members: dict[str, Any], nested: list[str], indent: str, prefix: str, suffix: str) -> Iterator[str]:
    """Members share one line. A nested member ends that line, and the next members follow its closing bracket."""
    open_line, comma = prefix + "{", ""
    for key, member in members.items():
        open_line += f"{comma}{compact(key)}: "
        comma = ", "
        if key not in nested:
            open_line += compact(member)
            continue
        lines = json_lines(member, indent, prefix=open_line)
        last = next(lines)
        for following in lines:
            yield last
            last = following
        open_line = last.removeprefix(indent)
    yield f"{indent}{open_line}}}{suffix}"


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
