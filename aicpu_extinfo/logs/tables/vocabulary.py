"""Finding the patterns that a text may have, and the keywords by which a search finds the lines that matter."""

import re
from functools import cache, lru_cache

from .patterns import CALLERS_AND_HEADINGS, PATTERNS, REGISTERS_AND_DUMPS, Pattern

# The search of a large log finds the lines with one of these. Its time grows with their number, and with how often the
# first four letters of each occur in a healthy log. So some begin in the middle of a word.
SEARCH_KEYWORDS = (
    # What any program logs when it fails.
    *("ERROR", "CRITICAL", "FATAL", "EXCEPTION", ": E ", ": F ", "[E:", "xception", 'File "', "Traceback", "rror code"),
    *("Segmentation", "re dumped", "Killed", "Aborted", "段错误", "已杀死", "核心已转储", "terminate called", " SIG"),
    *("om-kill", "om_kill", "xit code", "xitcode", "xited ", "th return code", "ATC run fa", "rrorCode", "[FUNC:"),
    *("returncode", " died", "*** [", "[FAIL", "Signal: ", "(signal ", "CANCELLED", "killed due", "Root Cause ("),
    # These may stand in the middle of any other keyword.
    *("&nbsp;", "\\u00"),
    # CANN writes every pattern after a level or inside a report. These are the ones that programs also print alone.
    *("l execut", "k execut", "Task run ", "U execution", "happen error", "serial number is", "errorStr", "times out"),
    *("u timeout", "ut of memory", "origin_op_name", "taskid: ", "] PID[", "Launch kernel f", "Kernel Run f", "Assert"),
    *("h failed for", "l aclnn", "r name is ", "on AiCore", "igh-priority", "AIC_INFO", "Fault RAS", "ne process fa"),
    *("d as infoLen", "ext_info", "ExtInfo", "[Parse][", "ncName="),
)
# A healthy job may log `error: 0.25` or `loss 0.507018` on every line, so these are regular expressions.
SEARCH_REGEXES = (
    r'rror(\]|: [^0-9]|:? ?[\r\n\\"]|\(\x27)',
    *(rf"[^0-9.]{start}[0-9]{{2}}[^0-9]" for start in (5070, 5079, 2070, 1070)),
)
# The head of a report, `EZ1001:`, and of an error line in glog's layout, `E0713 06:02:00` or `[E713 06:02:00`.
# To ask for their digits would make the search ten times slower, so `IS_CODE` checks each match. EB is also in DEBUG.
SEARCH_CODES = (
    *(rf"E{module}.{{4}}[:)\[ ]" for module in "123456789ACDEFGHIJKLMOPQZ"),
    *("EB0", "EB9", "E0.{3} .{2}:", "E1.{3} .{2}:", r"\[E.{3} .{2}:", r"\[E "),
)
IS_CODE = rb"E\w\d{3}|\[E"

# Every message of a blob parser has one of these. The rule table takes long to load, and most logs do not need it.
_OF_REFUSALS = (b"Node", b"ext_", b"xtInfo", b"extend ", b"shape", b"Assert ", b"[Parse][", b"elements", b"async_wait")
_LONGEST_CACHED = 1024
_SHORT_LINE = 130


def shape_of(text: str) -> bytes:
    """What is the same in lines that differ only in their numbers."""
    return text.encode(errors="replace").translate(None, b"0123456789")


@cache
def _by_shape(with_refusals: bool) -> list[tuple[bytes, Pattern]]:
    patterns = PATTERNS
    if with_refusals:
        from .refusals import refusal_patterns

        patterns = [*PATTERNS, *refusal_patterns()]
    return [(shape_of(each.keyword), each) for each in patterns]


@lru_cache(maxsize=4096)
def _patterns_for(shape: bytes) -> list[Pattern]:
    with_refusals = any(word in shape for word in _OF_REFUSALS)
    return [pattern for keyword, pattern in _by_shape(with_refusals) if keyword in shape]


def patterns_in(text: str) -> list[Pattern]:
    """Those whose keyword is in the text. A log repeats a few lines with other numbers, so the answers are kept."""
    shape = shape_of(text)
    find = _patterns_for if len(shape) <= _LONGEST_CACHED else _patterns_for.__wrapped__
    return [pattern for pattern in find(shape) if pattern.keyword in text]


@lru_cache(maxsize=4096)
def _says_nothing(shape: bytes) -> bool:
    text = shape.decode()
    return bool(
        re.search(REGISTERS_AND_DUMPS, text) or (len(text) < _SHORT_LINE and re.search(CALLERS_AND_HEADINGS, text))
    )


def says_nothing(words: str) -> bool:
    return _says_nothing(shape_of(words[:_LONGEST_CACHED]))


@cache
def keywords_below_error() -> set[str]:
    """What is of use in CANN's lines of a lower level: a few patterns, and the start of AICPU's API codes."""
    return {"50701", *(pattern.keyword for pattern in PATTERNS if pattern.is_below_error)}
