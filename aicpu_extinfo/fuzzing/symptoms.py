"""How a parser can misbehave, and reading that from a sanitizer's report."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal["crash", "sanitizer", "timeout", "accepted", "rejected", "value", "update", "property"]
KINDS: tuple[Kind, ...] = ("crash", "sanitizer", "timeout", "accepted", "rejected", "value", "update", "property")
# Beside rules and kinds, a finding can be ignored by these names that the sanitizers give.
SANITIZER_NAMES = (
    "misaligned-address",
    "heap-buffer-overflow",
    "stack-buffer-overflow",
    "segv",
    "unknown-crash",
    "detected-memory-leaks",
)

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


class Symptom(NamedTuple):
    """One way in which a parser misbehaved on one blob."""

    kind: Kind
    detail: str  # a rule, a signal, a field, or the sanitizer's name for the fault
    place: str = ""  # the record, or the place in the parser's code
    explanation: str = ""  # with this blob's values
    report: str = ""  # the sanitizer's own
    is_policy: bool = False  # we reject the blob, although the device's own parser does not

    @property
    def key(self) -> tuple[str, ...]:
        """Symptoms with the same key count as one defect."""
        if self.kind == "sanitizer" and self.place.startswith(("READ", "WRITE")):
            return self.kind, self.place  # the same access is an overflow or a SEGV, as the offset is small or large
        return self.kind, self.detail, self.place

    @property
    def names(self) -> tuple[str, str]:
        """What it can be ignored by."""
        return self.kind, self.detail.rpartition(": ")[2].replace(" ", "-").lower()

    def __str__(self) -> str:
        at = f" in {self.place}" if self.place else ""
        who_objects = "we reject by policy" if self.is_policy else "the runtime rejects"
        return {
            "crash": f"killed by {self.detail}" if self.detail.startswith("SIG") else self.detail,
            "sanitizer": ", ".join(filter(None, (self.detail, self.place))),
            "timeout": f"no answer within {self.detail}" + (f" ({self.place})" if self.place else ""),
            "accepted": f"accepts a blob that {who_objects} ({self.detail}){at}",
            "rejected": "rejects a blob that the runtime accepts" + (f" ({self.place})" if self.place else ""),
            "value": f"reads a wrong {self.detail}",
            "update": f"updates the blob wrongly{at}",
            "property": self.detail,
        }[self.kind]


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
