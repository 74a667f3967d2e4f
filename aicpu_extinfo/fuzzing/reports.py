"""Reading what a sanitizer printed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from .symptoms import Symptom

_FATAL = re.compile(r"(?:ERROR|WARNING): (\w+Sanitizer): ?(detected memory leaks|[\w-]+)")
_UNDEFINED = re.compile(r"(?m)^(?:(\S+?):(\d+)(?::\d+)?: )?.{0,400}?runtime error: (.*)")
_ACCESS = re.compile(r"\b(READ|WRITE)(?: of size| memory access)")
_FRAME = re.compile(r"(?m)^ *#(\d+) 0x\w+ +(?:in (.{1,2000}?) )?(\(\S+\+0x\w+\)|\S+)(?: \(BuildId: \w+\))?\r?$")
_SUMMARY = re.compile(r"SUMMARY: \w+: \S+ (\S+) in (.*)")
_LIBRARY_FUNCTION = re.compile(
    r"__(?:interceptor|asan|msan|lsan|ubsan|sanitizer|libc|GI_|gnu_cxx|mem|str)|(?:[\w*&]+ )*(?:std::|__gnu_cxx::)|"
    r"operator (?:new|delete)|"
    r"(?:mem|str)(?:n?cpy|n?cmp|n?len|move|set|chr|n?dup)\b|(?:[mc]|re)alloc\b|free\b|abort\b|raise\b|\w*printf"
)
_LIBRARY_PATH = re.compile(r"sanitizer|compiler-rt|^\(?/usr/(?:include|lib|bin/\.\./)|^\(?/lib|sysdeps/|lib(?:a|ub)san")


def sanitizer_symptoms(output: str) -> Iterator[Symptom]:
    """Each report in a run's output. UBSan goes on after a report, so there can be several."""
    if "runtime error: " in output:
        for found in _UNDEFINED.finditer(output):
            file, line, text = os.path.basename(found[1] or ""), found[2], found[3]
            if "misaligned address" in text:  # packed records cause this on nearly every line, so it is one for a file
                yield Symptom("sanitizer", "runtime error: misaligned address", file and f"in {file}", text, found[0])
            else:
                words = re.match(r"[a-z -]*", text)
                detail = f"runtime error: {words[0].strip() if words else ''}"
                yield Symptom("sanitizer", detail, file and f"at {file}:{line}", text, found[0])
    if fatal := "Sanitizer" in output and _FATAL.search(output):
        report = output[output.rfind("\n", 0, fatal.start()) + 1 :]
        access = _ACCESS.search(report)
        place = " ".join(filter(None, (access and access[1], _users_frame(report))))
        yield Symptom("sanitizer", f"{fatal[1]}: {fatal[2]}", place, report=report)


def _users_frame(report: str) -> str | None:
    """The first frame of the first stack that is in neither a sanitizer nor a standard library."""
    frames = []
    for position, (number, function, where) in enumerate(_FRAME.findall(report)):
        if int(number) != position:  # a later stack, which tells where the memory was allocated
            break
        if not _LIBRARY_FUNCTION.match(function) and not _LIBRARY_PATH.search(where.rpartition("/")[0] + "/"):
            frames.append((function, where))
    if not frames and (summary := _SUMMARY.search(report)):
        frames = [(summary[2], summary[1])]
    if not frames:
        return None
    function, where = frames[0]
    file_and_line = re.sub(r"(:\d+):\d+$", r"\1", os.path.basename(where.strip("()")))
    return f"in {function} at {file_and_line}" if function else f"at {file_and_line}"
