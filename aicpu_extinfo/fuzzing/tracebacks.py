"""Recognising an uncaught exception or a panic in what a command printed.

Most languages then exit with a small code such as 1, which alone would read as a rejection.
"""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from .symptoms import EXCEPTION, Symptom


class _Language(NamedTuple):
    """How one language reports that a program has died."""

    report: re.Pattern[str]  # gives `message`, and the exception's `name` if the language has one
    frame: re.Pattern[str]  # gives `file` and `line`, and the `function` if it is printed
    is_innermost_last: bool = False


_LANGUAGES = {
    # Traceback (most recent call last):
    #   File "parser.py", line 7, in parse
    # struct.error: unpack requires a buffer of 8 bytes
    "Python": _Language(
        re.compile(
            r"(?m)Traceback \(most recent call last\).*\n"
            r"(?:[ │╰].*\n)*"  # the frames; `rich` draws a box around them
            r"(?:(?P<name>[\w.<>]+)(?:: (?P<message>.*))?$)?"
        ),
        re.compile(r'File "(?P<file>.+)", line (?P<line>\d+), in (?P<function>.+)'),
        is_innermost_last=True,
    ),
    # thread 'main' panicked at src/main.rs:7:20:
    # index out of bounds: the len is 4 but the index is 8
    "Rust": _Language(
        re.compile(r"(?m)^thread '.*'(?: \(\d+\))? panicked at (?:\S+:\n)?(?P<message>.*)"),
        re.compile(r"(?P<file>[\w./-]+\.rs):(?P<line>\d+)"),
    ),
    # panic: runtime error: slice bounds out of range [:8] with capacity 4
    #
    # goroutine 1 [running]:
    # main.parse(...)
    #         /src/main.go:7 +0x1d
    "Go": _Language(
        re.compile(r"(?m)^(?:panic|fatal error): (?P<message>.*)\n(?:.*\n){1,8}?(?:goroutine \d+|runtime stack:)"),
        re.compile(r"(?m)^(?P<function>\S+)\(.*\)\n\t(?P<file>.+):(?P<line>\d+)"),
    ),
    # Exception in thread "main" java.nio.BufferUnderflowException
    #         at Parser.parse(Parser.java:7)
    "Java": _Language(
        re.compile(r'Exception in thread ".*?" (?P<name>[\w.$]+)(?:: (?P<message>.*))?'),
        re.compile(r"\tat (?P<function>[\w.$<>]+)\((?P<file>[\w$.]+):(?P<line>\d+)\)"),
    ),
    # RangeError [ERR_OUT_OF_RANGE]: The value of "offset" is out of range.
    #     at parse (/src/parser.js:7:20)
    "JavaScript": _Language(
        re.compile(r"(?m)^(?P<name>\w*(?:Error|Exception))(?: \[\w+\])?(?:: (?P<message>.*))?\n    at "),
        re.compile(r"    at (?:(?P<function>.+) \()?(?P<file>.+):(?P<line>\d+):\d+"),
    ),
}
_LIBRARY_FILE = re.compile(r"/lib/python3[\d.]+/|^<frozen |^node:|/src/(?:runtime|encoding)/")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # Python 3.13 colours a traceback if FORCE_COLOR is set, as it often is in CI


def exception_symptom(output: str) -> Symptom | None:
    """The exception or the panic that a command's output tells of, if any."""
    output = _COLOUR.sub("", output).replace("\r\n", "\n")
    for language in _LANGUAGES.values():
        # If one exception led to another, the last one ended the program.
        if reports := list(language.report.finditer(output)):
            return _symptom(language, reports[-1])
    return None


def _symptom(language: _Language, report: re.Match[str]) -> Symptom:
    # Rust and Go have no classes of panic. The members of a Python exception group are indented, and so not found.
    name = report.groupdict(default="exception").get("name", "panic")
    place, line = _users_frame(language, report.string[report.start() :])
    message = (report["message"] or "")[:200]
    return Symptom("crash", f"uncaught {name}", place, line, message, allowed_by=EXCEPTION + name, has_ended=True)


def _users_frame(language: _Language, report: str) -> tuple[str, str]:
    """The function and line of the innermost frame that is not in a library."""
    frames = [frame.groupdict() for frame in language.frame.finditer(report)]
    if language.is_innermost_last:
        frames.reverse()
    for frame in frames:
        if not _LIBRARY_FILE.search(frame["file"]):
            place = f"in {frame['function']}" if frame.get("function") else ""
            return place, f"{PurePosixPath(frame['file']).name}:{frame['line']}"
    return "", ""
