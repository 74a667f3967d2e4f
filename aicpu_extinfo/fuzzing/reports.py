"""Reading how a parser failed from what it printed: a sanitizer's report, or the text of an assertion."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Iterator

from .answers import Answer
from .processes import SANITIZER_EXIT
from .symptoms import Symptom

# The names that the sanitizers give to errors. `--ignore` takes them too.
SANITIZER_NAMES = (
    "misaligned-address",
    "heap-buffer-overflow",
    "stack-buffer-overflow",
    "global-buffer-overflow",
    "heap-use-after-free",
    "double-free",
    "bad-free",
    "segv",
    "unknown-crash",
    "detected-memory-leaks",
)

# ==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1234
_FATAL = re.compile(r"(?:ERROR|WARNING): (\w+Sanitizer): ?(?:attempting )?(detected memory leaks|[\w-]+)")
_SUMMARY = re.compile(r"SUMMARY: \w+Sanitizer: ([A-Za-z][\w-]*)")
# /src/parser.c:31:9: runtime error: signed integer overflow: 1 + 2
# Go begins a panic with the same two words.
_UNDEFINED = re.compile(r"(?:(?<![^\s/])([^\s/:]+):(\d+)(?::\d+)?: )?(?<!panic: )runtime error: ([a-z -]*)(.*)")
_ACCESS = re.compile(r"\b(READ|WRITE)(?: of size| memory access)")
#     #0 0x55aa in Handler::Parse(char const*) /src/handler.cc:41:9
# Without symbols, a frame has the place (/bin/parser+0x12ab), and may have no function.
_FRAME = re.compile(r"(?m)^ *#\d+ 0x\w+ +(?:in (.+?) )?(\(/.+\+0x\w+\)|/.+?|\S+)(?: \(BuildId: \w+\))?\r?$")
_LIBRARY_FUNCTION = re.compile(
    r"__|_start$|(?:call_update|make_update|free_copy)$|std::|operator (?:new|delete)|"
    r"(?:(?:mem|str)(?:n?cpy|n?cmp|n?len|n?cat|move|set|chr|n?dup)(?:_s)?|(?:[mc]|re)alloc|free|abort|raise|\w*printf)$"
)
_LIBRARY_PATH = re.compile(
    r"libsanitizer/|compiler-rt/|include/c\+\+/|sysdeps/|^\(?/usr/include/|/lib(?:c|m|stdc\+\+|c\+\+|\w+san)\.so|"
    r"extinfo_harness\.c"
)

_SIGNAL_NAMES = {each.value: each.name for each in signal.Signals}
# A shell exits with 128 and the number of the signal that ended its child. Other high codes are a parser's own.
_FATAL_SIGNALS = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP", "SIGSYS", "SIGKILL")
# What assert, glog, Rust, the C++ runtime and glibc's allocator print before they abort.
_LAST_WORDS = re.compile(r"(?i)assert|check failed|fatal|panic|what\(\)|terminate called|corrupt|detected|\w\(\): ")
_SOURCE_LINE = re.compile(r"(?<![\w+-])([\w+-]+\.(?:[ch]|cc|[ch]pp|cxx|rs)):(\d+)[:\]\d]* *")


def fatal_symptoms(answer: Answer, timeout: float) -> list[Symptom]:
    """What the sanitizers saw and, if the parser gave no verdict, why not."""
    reports = list(sanitizer_symptoms(answer.output))
    if answer.accepts is not None or is_stopped_by_sanitizer(answer.output):
        return reports
    if reports and answer.code == SANITIZER_EXIT:  # UBSan, which has been told to stop at its first report
        return reports
    return [*reports, _ending(answer, timeout)]


def _ending(answer: Answer, timeout: float) -> Symptom:
    if answer.code is None:
        return Symptom("timeout", f"{timeout:g} s")
    if answer.code == SANITIZER_EXIT:
        return Symptom("sanitizer", "a sanitizer stopped the parser, and its report was not printed")
    by_signal = crash_symptom(answer.code, answer.output)
    return by_signal or Symptom("crash", f"the parser ended the process, with exit code {answer.code}")


def is_stopped_by_sanitizer(output: str) -> bool:
    return "Sanitizer" in output and bool(_FATAL.search(output))


def sanitizer_symptoms(output: str) -> Iterator[Symptom]:
    """Each report in a run's output. UBSan goes on after a report, so there can be several."""
    if "runtime error: " in output:  # most outputs have no report, and this test is much quicker than the pattern
        yield from map(_undefined_behaviour, _UNDEFINED.finditer(output))
    if "Sanitizer" in output and (first_line := _FATAL.search(output)):
        yield _fatal_report(first_line)


def _fatal_report(first_line: re.Match[str]) -> Symptom:
    sanitizer, error = first_line.groups()
    report = first_line.string[first_line.start() :]
    # The first line is a sentence, such as "attempting free on address ...". The summary has the error's name.
    if summary := _SUMMARY.search(report):
        error = summary[1]
    function, line = _users_frame(_FRAME.findall(report))
    place = _ACCESS.findall(report)[:1]
    if function:
        place.append(f"in {function}")
    return Symptom("sanitizer", f"{sanitizer}: {error}", " ".join(place), line)


def _undefined_behaviour(found: re.Match[str]) -> Symptom:
    file, number, words, rest = found.groups("")
    text = words + rest
    if "misaligned address" in text:  # packed records cause this on nearly every line, so a file gets one symptom
        return Symptom("sanitizer", "runtime error: misaligned address", file and f"in {file}", explanation=text)
    return Symptom("sanitizer", f"runtime error: {words.strip(' -')}", "", file and f"{file}:{number}", text)


def _users_frame(frames: list[tuple[str, str]]) -> tuple[str, str]:
    """The function and line of the first frame that is not in a sanitizer, a standard library or our harness.

    If the parser frees the harness's buffer, that frame is only in the second stack, which tells who freed it.
    """
    for function, where in frames:
        name = _qualified_name(function)
        if not _LIBRARY_FUNCTION.match(name) and not _LIBRARY_PATH.search(where):
            class_and_method = "::".join(name.split("::")[-2:])
            return class_and_method, re.sub(r"(:\d+):\d+$", r"\1", os.path.basename(where.strip("()")))
    return "", ""


def _qualified_name(function: str) -> str:
    """A C++ function without its result, its template arguments and its parameters."""
    name, removed = function.replace("(anonymous namespace)::", ""), 1
    while removed:
        name, removed = re.subn(r"(?<!operator)<[^<>]*>|\[abi:\w+\]|decltype ?\([^()]*\) ", "", name)
    found = re.search(r"((?:\w+::)*(?:operator(?:\(\)|[^(]+)|[~\w.]+))(?:\(|$)", name)
    return found[1] if found else name


def crash_symptom(code: int, output: str) -> Symptom | None:
    """None unless the exit code tells of a signal."""
    if code < 0:
        return _killed_by(_SIGNAL_NAMES.get(-code, f"signal {-code}"), output)
    name = _SIGNAL_NAMES.get(code - 128, "")
    if name in _FATAL_SIGNALS:
        return _killed_by(name, output)._replace(explanation=f"exit code {code} is how a shell reports this signal")
    return None


def _killed_by(signal_name: str, output: str) -> Symptom:
    symptom = Symptom("crash", f"killed by {signal_name}")
    if signal_name not in ("SIGABRT", "SIGTRAP"):  # a parser sends only these to itself, and may have said why
        return symptom
    words, line = _last_words(output)
    return symptom._replace(place=words, line=line)


def _last_words(output: str) -> tuple[str, str]:
    """Why the parser aborted, and on which line, without what differs from one blob or process to the next."""
    said = next(filter(_LAST_WORDS.search, reversed(output.splitlines())), "")
    line = ""
    if source := _SOURCE_LINE.search(said):
        said, line = said[source.end() :] or said[: source.start()], f"{source[1]}:{source[2]}"
    if assertion := re.search(r"Assertion [`'].*", said):  # the function's whole signature stands before it
        return assertion[0].rstrip("."), line
    return re.sub(r"(?<!\w)-?(?:0x[\da-fA-F]+|\d+)", "N", " ".join(said.split()))[:200], line
