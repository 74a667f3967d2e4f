"""Finding the patterns that a text may have, and the few words that several stages must agree on."""

import re
from functools import cache, lru_cache

from .patterns import CALLERS_AND_HEADINGS, PATTERNS, REGISTERS_AND_DUMPS, Pattern

TRACEBACK_HEAD = "Traceback (most recent call last)"  # CANN's reports spell it TraceBack
LONGEST_QUOTE = 1 << 13

# Every message of a blob parser has one of these. The rule table takes long to load, and most logs do not need it.
_OF_REFUSALS = (b"Node", b"ext_", b"xtInfo", b"extend ", b"shape", b"Assert ", b"[Parse][", b"elements", b"async_wait")
_LONGEST_CACHED = 1024
_SHORT_LINE = 130


def without_digits(text: str) -> bytes:
    """What is the same in lines that differ only in their numbers."""
    return text.encode(errors="replace").translate(None, b"0123456789")


@cache
def _keywords(with_refusals: bool) -> list[tuple[bytes, Pattern]]:
    patterns = PATTERNS
    if with_refusals:
        from .refusals import refusal_patterns

        patterns = [*PATTERNS, *refusal_patterns()]
    return [(without_digits(each.keyword), each) for each in patterns]


@lru_cache(maxsize=4096)
def _patterns_for(words: bytes) -> list[Pattern]:
    with_refusals = any(word in words for word in _OF_REFUSALS)
    return [pattern for keyword, pattern in _keywords(with_refusals) if keyword in words]


def patterns_in(text: str) -> list[Pattern]:
    """Those whose keyword is in the text. A log repeats a few lines with other numbers, so the answers are kept."""
    words = without_digits(text)
    find = _patterns_for if len(words) <= _LONGEST_CACHED else _patterns_for.__wrapped__
    return [pattern for pattern in find(words) if pattern.keyword in text]


@lru_cache(maxsize=4096)
def _says_nothing(words: bytes) -> bool:
    text = words.decode()
    return bool(
        re.search(REGISTERS_AND_DUMPS, text) or (len(text) < _SHORT_LINE and re.search(CALLERS_AND_HEADINGS, text))
    )


def says_nothing(words: str) -> bool:
    return _says_nothing(without_digits(words[:_LONGEST_CACHED]))


@cache
def keywords_below_error() -> set[str]:
    """What is of use in CANN's lines of a lower level: a few patterns, and the start of AICPU's API codes."""
    return {"50701", *(pattern.keyword for pattern in PATTERNS if pattern.is_below_error)}
