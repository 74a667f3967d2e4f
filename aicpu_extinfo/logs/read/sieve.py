"""Finding the lines that matter by themselves. This is the only step that looks at every byte of a log.

A large log repeats a few lines with other numbers. So each digit is replaced by 0, and only the different lines that
are left are looked at: the templates. That is much quicker than one pass over the whole text for each word. Ids and
addresses in hex still make many templates, so the words are searched in outlines, where a to f are 0 as well.

Whether a line is found depends on that line alone, so it does not matter where a log is cut into blocks. The other
lines of a message are read because they follow a line that was found: see `LinePicker`.
"""

import io
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, compress, repeat
from typing import NamedTuple

from ..tables.codes import REPORT_CODE
from ..tables.error_words import is_error_line
from ..tables.vocabulary import TRACEBACK_HEAD, patterns_in

Span = tuple[int, int]
"""Where a line starts and ends."""

# A carriage return also ends a line here, because a progress bar writes no line feed.
_TO_TEMPLATE = bytes.maketrans(b"123456789\r", b"000000000\n")

_TO_OUTLINE = bytes.maketrans(b"abcdef", b"000000")

# A template is looked at only if it has one of these words, in any letter case. CANN writes each message after
# `[ERROR]` or inside a report. The last row is for the messages that programs print alone, or that people paste so.
_WORDS = (
    *("error", "fail", "exception", "fatal", "critical", "错误", "失败", TRACEBACK_HEAD.lower(), "what():", "aic_info"),
    *("killed", "segmentation fault", "core dumped", "[errno "),
    *("timeout", "times out", "aicpu", "out of memory", "assertion `", "] pid[", "high-priority", "node[", "ext_info"),
)
_OUTLINES_OF_WORDS = [word.encode().translate(_TO_OUTLINE) for word in _WORDS]
# Or one of these: a report's code or an error level of one letter (`EZ1001`, `E0713`, `: F `, `[E:`), six digits,
# or the name of a signal.
_SIGNS = (rb"E(?:\w?000|[ :])", rb"F (?<=: F )", rb"000000(?<![\w.]000000)(?![\w.])", rb"SIG[A-Z]")
_HAS_CODE = rf"\b{REPORT_CODE}|(?i:\bret\w*|result|code|code is|err\w*|fail\w*|exception|异常)\W{{1,4}}\d{{6}}\b"

# Most lines of a plog are below ERROR level, and many of those have a word such as "failed". They matter only with one
# of the certain words: if they describe the op that failed, or if other output was written to their end.
_BELOW_ERROR = rb"\[(?:INFO|DEBUG|WARNING|EVENT)\] [A-Z_]+\("
_CERTAIN_WORDS = (b"[AIC_INFO] ", b"[ERROR]", TRACEBACK_HEAD.encode())
_SAMPLE_SIZE = 4096  # tells whether a block is from a plog

# The same outlines come in every block. So we remember for each whether it has one of the words.
_has_a_word: dict[bytes, bool] = {}
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 8192, 1024


class Sifted(NamedTuple):
    hits: list[tuple[int, int, bytes]]  # each line that was found, after the line feeds before it and its offset
    line_feeds: int


def sift(text: bytes) -> Sifted:
    has_only_line_feeds = b"\r" not in text
    if has_only_line_feeds and re.search(_BELOW_ERROR, text[:_SAMPLE_SIZE]):
        return _numbered(_spans_in_plog(text), text)
    templates = _templates_of(text)
    spans = _spans_that_matter(templates)
    if not spans and has_only_line_feeds and text.endswith(b"\n"):  # as in most blocks, and then the lines are counted
        return Sifted([], len(templates))
    return _numbered(spans, text)


def _numbered(spans: list[Span], text: bytes) -> Sifted:
    hits, line_feeds, counted = [], 0, 0
    for start, end in spans:
        line_feeds += _line_feeds_in(text[counted:start])
        counted = start
        hits.append((line_feeds, start, text[start:end]))
    return Sifted(hits, line_feeds + _line_feeds_in(text[counted:]))


def _line_feeds_in(text: bytes) -> int:
    """This is three times as quick as `count`."""
    return len(text) - len(text.replace(b"\n", b""))


def _templates_of(text: bytes) -> list[bytes]:
    """Each is as long as its line."""
    return io.BytesIO(text.translate(_TO_TEMPLATE)).readlines()


def _spans_that_matter(templates: list[bytes]) -> list[Span]:
    wanted = set(filter(_is_wanted, _with_a_word(set(templates))))
    if not wanted:
        return []
    with_starts = zip(accumulate(map(len, templates), initial=0), templates, strict=False)
    found = compress(with_starts, map(wanted.__contains__, templates))
    return [(start, start + len(template.rstrip(b"\n"))) for start, template in found]


def _with_a_word(templates: set[bytes]) -> Iterator[bytes]:
    """Those that may have one of the words or signs. An outline has every word that its template has."""
    outlines = list(map(bytes.translate, templates, repeat(_TO_OUTLINE)))
    has_a_word = {outline: _has_a_word.get(outline) for outline in set(outlines)}
    if new := [outline for outline, answer in has_a_word.items() if answer is None]:
        has_a_word |= _searched_and_remembered(new)
    return compress(templates, map(has_a_word.__getitem__, outlines))


def _searched_and_remembered(outlines: list[bytes]) -> dict[bytes, bool]:
    """One search of all of them together is much quicker than a search of each."""
    with_a_word = _lines_with_a_word(b"\n".join(outlines))
    answers = {outline: outline.rstrip(b"\n") in with_a_word for outline in outlines}
    if len(_has_a_word) > _MOST_REMEMBERED:
        _has_a_word.clear()
    _has_a_word.update(answer for answer in answers.items() if len(answer[0]) <= _LONGEST_REMEMBERED)
    return answers


def _lines_with_a_word(outlines: bytes) -> set[bytes]:
    lower_case = outlines.lower().translate(_TO_OUTLINE)
    spans = [span for word in _OUTLINES_OF_WORDS for span in _lines_with(word, lower_case)]
    for sign in _SIGNS:
        spans += [_line_at(found.start(), outlines) for found in re.finditer(rb"%b.*" % sign, outlines)]
    return {outlines[start:end] for start, end in spans}


def _is_wanted(template: bytes) -> bool:
    """A line with a harmless word, such as `validation error: 0.25`, may come in every block."""
    decide = _matters if len(template) <= _LONGEST_REMEMBERED else _matters.__wrapped__
    return decide(template.rstrip(b"\n"))


@lru_cache(maxsize=_MOST_REMEMBERED)
def _matters(template: bytes) -> bool:
    if any(word in template for word in _CERTAIN_WORDS):
        return True
    if re.match(_BELOW_ERROR, template):
        return False
    text = template.decode(errors="replace")
    return is_error_line(text) or bool(patterns_in(text) or re.search(_HAS_CODE, text))


def _spans_in_plog(plog: bytes) -> list[Span]:
    """A plog has too many templates, because of its addresses and names. So the lower levels are dropped first."""
    certain = {span for word in _CERTAIN_WORDS for span in _lines_with(word, plog)}
    others = {found.span(1) for found in re.finditer(rb"\n(?!%b)(.+)" % _BELOW_ERROR, plog)}
    if not re.match(_BELOW_ERROR, plog):
        others.add(_line_at(0, plog))
    return sorted([*certain, *_those_that_matter(list(others - certain), plog)])


def _those_that_matter(spans: list[Span], text: bytes) -> list[Span]:
    lines = [text[start:end] + b"\n" for start, end in spans]
    by_new_start = dict(zip(accumulate(map(len, lines), initial=0), spans, strict=False))
    return [by_new_start[start] for start, _ in _spans_that_matter(_templates_of(b"".join(lines)))]


def _lines_with(word: bytes, text: bytes) -> Iterator[Span]:
    """From the last to the first, because `rfind` is twice as quick as `find`."""
    start = len(text)
    while (offset := text.rfind(word, 0, start)) >= 0:
        start, end = _line_at(offset, text)
        yield start, end


def _line_at(offset: int, text: bytes) -> Span:
    end = text.find(b"\n", offset)
    return text.rfind(b"\n", 0, offset) + 1, len(text) if end < 0 else end
