"""Small phrases that messages and views share."""

import re
from collections.abc import Collection, Iterable
from typing import TypeVar

_PREVIEW_BYTES = 16

T = TypeVar("T")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def more_like_it(number: int) -> str:
    return f"and {number:,} more like it"


def listing(items: Iterable[str], last: str = "and") -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def bracketed(numbers: Iterable[int]) -> str:
    return str(list(numbers))


def hex_preview(data: bytes) -> str:
    if len(data) > _PREVIEW_BYTES:
        return f"{data[:_PREVIEW_BYTES].hex(' ')} ... ({count(len(data), 'byte')})"
    return data.hex(" ") or "(empty)"


def as_text(data: bytes) -> str:
    """Names are bytes in every format that we read, and nothing makes them UTF-8."""
    return data.decode(errors="backslashreplace")


def dashed(name: str) -> str:
    """The name of a rule, a reason or a kind of finding as we spell it, from a function's name or a user's text."""
    return name.strip().lower().replace("_", "-")


def file_stem(name: str) -> str:
    """A short form of `name` that any file system and shell takes literally."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name)[-80:].strip("_")


def unknown_name(what: str, name: str, known: Collection[str]) -> str:
    """The message for a name that is not one of `known`, with the nearest one that is."""
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.5)
    guess = f" (did you mean {nearest[0]}?)" if nearest else ""
    return f"unknown {what}{guess}; expected one of {', '.join(known)}"


def json_number(value: T) -> T | str:
    """jq and JavaScript would round an integer beyond 2^53, so it is written as a string."""
    if isinstance(value, int) and abs(value) > 1 << 53:
        return str(value)
    return value
