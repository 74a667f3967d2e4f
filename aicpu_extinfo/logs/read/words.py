"""Finding the lines that have one of a few words. This is the only step that looks at every byte of a log.

Each word costs one pass over the text, so there are few. The other lines of a message are read because they follow a
line that was found: see `LinePicker`.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from ..tables.vocabulary import MEASUREMENT, TRACEBACK_HEAD

Hit = tuple[int, bytes]
"""A line, after its offset. A carriage return also ends a line here, because a progress bar writes no line feed."""

# Each word is followed by a regex, if not every place where it stands is of interest.
_Words = dict[str, str | None]
_WORDS: _Words = {
    "error": f"rror(?!{MEASUREMENT})",
    # Besides the words, these are the code of a report (EZ1001) and the error levels of glog (`E0713 06:02:00`),
    # TensorFlow (`.194876: E `) and onnxruntime (`[E:`).
    "E": rf"E(?:RROR|rror(?!{MEASUREMENT})|xception|XCEPTION|[A-Z0-9]\d{{4}}|\d{{3,4}} \d\d:|[ :](?<=[ \[]E.))",
    "ailed": f"ailed(?!{MEASUREMENT})(?<! 0 failed)",
    **dict.fromkeys(["FAILED", "exception", "fatal", "Fatal", "FATAL", "critical]", "CRITICAL", "错误", "失败"]),
    **dict.fromkeys([TRACEBACK_HEAD, "what():"]),
    # CANN's messages that may have none of those words. 50701 begins the codes of AICPU and AI Core.
    **dict.fromkeys(["50701", "AI CPU", "] PID[", "Assertion `", "NPU out of memory", "running on AiCpu", "W11001"]),
    **dict.fromkeys(["Node[", "ext_info"]),
}

# Most lines of a plog are below ERROR level, and many of those have a word such as "failed". They matter only if they
# describe the op that failed, or if other output was written to their end.
_BELOW_ERROR = rb"\[(?:INFO|DEBUG|WARNING|EVENT)\] [A-Z_]+\("
_WORDS_BELOW_ERROR: _Words = dict.fromkeys(["[AIC_INFO] ", "[ERROR]", TRACEBACK_HEAD])
_SAMPLE_SIZE = 4096


def hits_in(text: bytes) -> list[Hit]:
    """Whether a line is a hit depends on that line alone, so it does not matter where a log is cut into texts."""
    is_below_error = re.compile(_BELOW_ERROR).match
    if not re.search(_BELOW_ERROR, text[:_SAMPLE_SIZE]) or b"\r" in text:
        found = _lines_with(_WORDS, text)
        if b"] " not in text:
            return found
    else:
        found = _outside_lower_levels(text)
    hits = {hit for hit in found if not is_below_error(hit[1])}
    return sorted(hits.union(_lines_with(_WORDS_BELOW_ERROR, text)))


def _outside_lower_levels(plog: bytes) -> list[Hit]:
    """To drop the lines below ERROR level first is several times quicker than to search them for every word."""
    first_line = re.match(rb".*", plog)
    kept = [*filter(None, [first_line]), *re.finditer(rb"\n(?!%b).*" % _BELOW_ERROR, plog)]
    starts = [0, *accumulate(len(line[0]) for line in kept)]
    hits = []
    for offset, line in _lines_with(_WORDS, b"".join(line[0] for line in kept)):
        index = bisect(starts, offset) - 1
        hits.append((kept[index].start() + offset - starts[index], line))
    return hits


def _lines_with(words: _Words, text: bytes) -> list[Hit]:
    hits, end = [], 0
    for offset in sorted(_offsets_of(words, text)):
        if offset >= end:
            start = max(end, text.rfind(b"\n", end, offset) + 1)
            start = max(start, text.rfind(b"\r", start, offset) + 1)
            end = _end_of_line(text, offset)
            hits.append((start, text[start:end]))
    return hits


def _end_of_line(text: bytes, offset: int) -> int:
    line_break = _line_breaks().search(text, offset)
    return line_break.start() if line_break else len(text)


@cache
def _line_breaks() -> re.Pattern[bytes]:
    return re.compile(rb"[\r\n]")


def _offsets_of(words: _Words, text: bytes) -> Iterator[int]:
    """A large log repeats a few lines, so it lacks many letters. To look for one letter is ten times quicker than to
    look for a word. And `rfind` is twice as quick as `find` or a regex.
    """
    has_letter = cache(text.__contains__)
    for word, regex in words.items():
        needle = word.encode()
        offset = text.rfind(needle) if all(map(has_letter, sorted(needle))) else -1
        if regex and offset >= 0:
            matches = re.compile(regex.encode()).finditer(text, 0, _end_of_line(text, offset))
            yield from (match.start() for match in matches)
            continue
        while offset >= 0:
            yield offset
            offset = text.rfind(needle, 0, offset)
