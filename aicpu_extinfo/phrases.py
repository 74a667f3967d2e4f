"""Small phrases that messages and views share."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

_PREVIEW_BYTES = 16
_MOST_LISTED = 30  # names in a message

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


def folded(name: str) -> str:
    """What all spellings of a name share: session_id, sessionId, SESSION-ID and "session id" give the same."""
    return re.sub(r"[\s_.-]", "", name.lower())


def numbered(names: Iterable[str], separator: str) -> Iterator[str]:
    """`names`, with a number behind each one that is already taken."""
    uses: dict[str, int] = {}
    for name in names:
        unique = name
        while unique in uses:
            uses[name] += 1
            unique = f"{name}{separator}{uses[name]}"
        uses[unique] = 0
        yield unique


def file_stem(name: str) -> str:
    """A short form of `name` that any file system and shell takes literally."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name)[-80:].strip("_")


def unknown_name(what: str, name: str, known: Collection[str]) -> str:
    """The message for a name that is not one of `known`. It lists a short table whole, and a long one not at all."""
    from difflib import get_close_matches

    spellings = {each.lower(): each for each in known}
    is_short = len(known) <= _MOST_LISTED
    nearest = get_close_matches(name.lower(), spellings, n=1 if is_short else 3, cutoff=0.5 if is_short else 0.6)
    guess = f" (did you mean {listing(map(spellings.__getitem__, nearest), 'or')}?)" if nearest else ""
    return f"unknown {what}{guess}" + (f"; expected one of {', '.join(known)}" if is_short else "")


def json_number(value: T) -> T | str:
    """jq and JavaScript would round an integer beyond 2^53, so it is written as a string."""
    if isinstance(value, int) and abs(value) > 1 << 53:
        return str(value)
    return value
