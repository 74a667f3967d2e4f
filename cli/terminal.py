"""Writing text. Whatever came from a file goes through `printable` first, so that it stays text."""

import os
import re
import sys
from collections.abc import Iterable
from itertools import islice
from typing import IO, Any, AnyStr

import click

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


def printable(text: str) -> str:
    """`text` with control characters spelt out, and with nothing that a CI runner would take as a command."""
    if not text.isprintable():
        text = re.sub(r"[^ -~]", _spelt_out, text)
    if "::" in text or "##" in text:
        text = re.sub(r"#(?=#\w*\[)|(?<![^\s]):(?=:)", lambda found: f"\\x{ord(found[0]):02x}", text)
    return text


def _spelt_out(found: re.Match[str]) -> str:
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
        for word in re.findall(r" *[^ ]+", line):
            size = len(click.unstyle(word))
            if used + size > width and used > len(indent):
                word = indent + word.lstrip()
                lines.append("")
                used, size = 0, len(click.unstyle(word))
            lines[-1] += word
            used += size
        return "\n".join(lines)


def message(level: str, text: str) -> None:
    """An error, a warning or a note, on standard error."""
    pen = Pen(sys.stderr)
    print(pen.wrapped(f"{pen(f'{level}:', level)} {pen(text)}"), file=sys.stderr)


def _write(stream: IO[AnyStr], data: AnyStr) -> bool:
    """False at a closed pipe, which ends the output but not the command: its exit code still tells the truth."""
    try:
        stream.write(data)
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or Python would flush, and fail, again
        if isinstance(error, BrokenPipeError):
            return False
        vars(error)["source"] = "standard output"
        raise
    return True


def emit(lines: Iterable[str]) -> bool:
    """Write lines to standard output, and tell whether there were any."""
    had_lines = False
    remaining = iter(list(lines) if sys.stdout.isatty() else lines)  # let a progress bar finish first
    while batch := list(islice(remaining, _LINES_PER_WRITE)):
        had_lines = True
        if not _write(sys.stdout, "\n".join(batch) + "\n"):
            break
    return had_lines


def emit_bytes(chunks: Iterable[bytes]) -> None:
    for chunk in chunks:
        if not _write(sys.stdout.buffer, chunk):
            break
