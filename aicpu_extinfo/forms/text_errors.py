"""Errors that name a place in a text."""

import re

from ..errors import FaultyError


def fault_at(text: str, position: int, message: str) -> FaultyError:
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    return FaultyError(f"line {line}, column {column}: {message}")


def refuse_first(pattern: str, text: str, message: str, start: int = 0) -> None:
    """Raise an error for the first match of `pattern`, if there is one."""
    if match := re.compile(pattern).search(text, start):
        raise fault_at(text, match.start(), f"{match[0].strip()!r:.40} {message}")
