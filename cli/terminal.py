"""Writing text. Whatever came from a file goes through `printable` first, so that it stays text."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any, AnyStr

import click

from aicpu_extinfo.errors import blamed

_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True},
    "faint": {"dim": True},
    "error": {"fg": "red", "bold": True},
    "warning": {"fg": "yellow", "bold": True},
    "note": {"fg": "cyan", "bold": True},
    "good": {"fg": "green"},
    "bad": {"fg": "red"},
    "name": {"fg": "cyan"},
    "number": {"fg": "yellow"},
    "mark": {"fg": "bright_blue"},
}
_LINES_PER_WRITE = 256
# Chinese has no spaces between words, so a line may be broken after each of its characters.
_WORD = " *(?:[^ \u2e80-\uffef]+|[^ ])"

before_writing: list[Callable[[], None]] = []  # a progress bar must be taken away first


def printable(text: str) -> str:
    """`text` with control characters escaped, and with nothing that a CI runner would take as a command."""
    if not text.isprintable():
        text = re.sub(r"[^ -~]", _escaped, text)
    if "::" in text or "##" in text:
        text = re.sub(r"#(?=#\w*\[)|(?<![^\s]):(?=:)", lambda found: f"\\x{ord(found[0]):02x}", text)
    return text


def _escaped(found: re.Match[str]) -> str:
    character = found[0]
    if "\udc80" <= character <= "\udcff":  # a byte of a path that is not in the locale's encoding
        return f"\\x{ord(character) & 0xFF:02x}"
    return character if character.isprintable() else character.encode("unicode_escape").decode()


def has_colour(stream: IO[str]) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


class Pen:
    """Makes text printable and, for a terminal that wants it, coloured."""

    def __init__(self, stream: IO[str] | None = None) -> None:
        self.is_terminal = bool(stream and stream.isatty())
        self.has_colour = bool(stream and has_colour(stream))

    def __call__(self, text: str, style: str | None = None) -> str:
        text = printable(text)
        return click.style(text, **_STYLES[style]) if style and self.has_colour else text

    def wrapped(self, line: str, indent: str = "    ") -> str:
        """Broken between words for a terminal. Piped lines stay whole."""
        if not self.is_terminal:
            return line
        import shutil

        width, lines = shutil.get_terminal_size().columns, [""]
        used = 0
        for word in re.findall(_WORD, line):
            if used + columns(word) > width and used > len(indent):
                word = indent + word.lstrip()
                lines.append("")
                used = 0
            lines[-1] += word
            used += columns(word)
        return "\n".join(lines)


def columns(text: str) -> int:
    """How wide text is on a terminal. A Chinese character takes two columns, and a colour none."""
    if text.isascii():
        return len(click.unstyle(text)) if "\x1b" in text else len(text)
    from rich.cells import cell_len

    return cell_len(click.unstyle(text))


def message(level: str, text: str) -> None:
    """An error, a warning or a note, on standard error."""
    pen = Pen(sys.stderr)
    remark(pen.wrapped(f"{pen(f'{level}:', level)} {pen(text)}"))


def remark(line: str) -> None:
    """A line on standard error. If that is closed or full, the command still does its work and gives its exit code."""
    with suppress(OSError):
        _write(sys.stderr, line + "\n")


def _write(stream: IO[AnyStr], data: AnyStr) -> None:
    """A closed pipe ends the output, but not the command, so its exit code still tells the truth."""
    for prepare in before_writing:
        prepare()
    try:
        stream.write(data)
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # later output, and Python's last flush, go there
        if not isinstance(error, BrokenPipeError):
            blamed(error, "standard output")
            raise


def separated(blocks: Iterable[Iterable[str]]) -> Iterator[str]:
    """The lines of `blocks`, with an empty line between one block and the next."""
    return islice((line for block in blocks for line in chain([""], block)), 1, None)


def emit(lines: Iterable[str]) -> None:
    """Write lines to standard output."""
    remaining = iter(lines)
    while batch := list(islice(remaining, _LINES_PER_WRITE)):
        emit_text("\n".join(batch) + "\n")


def emit_text(text: str) -> None:
    _write(sys.stdout, text)


def emit_bytes(chunks: Iterable[bytes]) -> None:
    for chunk in chunks:
        _write(sys.stdout.buffer, chunk)
