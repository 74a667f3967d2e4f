"""What the readers of text share: errors that name a place, comments, gdb's marks, and reading many tokens quickly."""

from __future__ import annotations

import re
from collections.abc import Callable

from ..blob import MAX_BLOB_SIZE, too_large
from ..errors import FaultyError

COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)|//[^\n]*|#[^\n]*"
REPEATS = r"(?: <repeats (?P<times>\d{1,9}) times>)?"
CUT_SHORT = "gdb has cut the value short: run `set print elements unlimited`, and print it again"


class BadToken(Exception):
    """Its message says why a token spells no bytes."""


class Tokens(dict[str, bytes]):
    """The bytes that each token spells. A text has millions of tokens but few different ones, so each is read once.

    The text is taken in runs of some hundred tokens. One token at a time is ten times slower, and all at once takes
    twenty times the text's size in memory.
    """

    def __init__(self, split: Callable[[str], list[str]], read: Callable[[str], bytes]) -> None:
        self._split, self._read = split, read

    def __missing__(self, token: str) -> bytes:
        return self.setdefault(token, self._read(token))

    def spelled(self, text: str, start: int, end: int) -> bytes:
        """The bytes of one run."""
        tokens = self._split(text[start:end])
        try:
            return b"".join(map(self.__getitem__, tokens))
        except BadToken as error:
            raise error_at(text, self._first_unread(tokens, text, start), str(error)) from None

    def _first_unread(self, tokens: list[str], text: str, position: int) -> int:
        for token in tokens:
            position = text.index(token, position)
            if token not in self:
                break
            position += len(token)
        return position


def repeat_end(data: bytearray, size: int, times: str | None) -> None:
    """Follow gdb's `<repeats N times>` for the last `size` bytes."""
    if times is None:
        return
    start = len(data) - size
    if start + size * int(times) > MAX_BLOB_SIZE:
        raise too_large()
    data[start:] = data[start:] * int(times)


def line_before(text: str, position: int) -> str:
    """What stands before `position` on its line, or the end of that if the line is long."""
    return text[max(0, position - 300) : position].rpartition("\n")[2]


def error_at(text: str, position: int, message: str) -> FaultyError:
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    return FaultyError(f"line {line}, column {column}: {message}")


def refuse_first(pattern: str, text: str, message: str, start: int = 0) -> None:
    """Raise an error for the first match of `pattern`, if there is one."""
    if match := re.compile(pattern).search(text, start):
        raise error_at(text, match.start(), f"{match[0].strip()!r:.40} {message}")
