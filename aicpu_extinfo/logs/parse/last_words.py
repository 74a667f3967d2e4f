"""What any program logs when it fails, whatever its words: a level, an exception, a signal or an exit code.

Nothing here depends on the patterns, so it holds for logs whose wordings we have never seen.
"""

import re

from ..read.entries import Entry, Evidence
from ..read.headers import HEADER_START, LONGEST_PREFIX
from ..read.lines import REACH
from ..tables.vocabulary import says_nothing
from .events import LONGEST_QUOTE, Quote

TAIL_LINES = 40
_LONGEST_SOURCE = 200

# The first level in a line counts. Besides the plain words there are glog's `E0713 06:02:00`, TensorFlow's `: E ` and
# onnxruntime's `[E:`. A metric such as `error: 0.25` is no level.
_LEVEL = re.compile(
    r"(?P<warning>\bWARN(?:ING)?\b|Warning: |\bW\d{3,4} \d\d:|\d: W |\[W[: ])|"
    r"\b(?:ERROR|CRITICAL|FATAL)\b|\bE\d{3,4} \d\d:|\d: [EF] |\[E[: ]|\[FAIL|Error\]|"
    r"Traceback \(most|(?:rror\]?|xception): (?!\d)"
)

_FRAME = r'File "([^"]{1,1024})", line (\d{1,9})(?:, (in \S{1,200}))?'
_EXCEPTION = r"(?:\w{1,80}\.){0,12}(?:[A-Z]\w{0,80}Error|(?:[A-Z]\w{0,80})?Exception)"
# Outside a traceback, only a logger's name or tags may stand before it: `[worker] app - KeyError: 'lm_head'`.
_RAISED = (
    rf"(?:\[[^\]]{{0,120}}\]:? ?|[\w.]{{1,80}}(?: - |:)){{0,6}}(?P<exception>{_EXCEPTION}(?:: (?!\d).*|\('.*|:?$))"
)
# After a frame, any prefix may, and a class may have any name: `socket.timeout: timed out`, `KeyboardInterrupt`.
_RAISED_AFTER_FRAME = (
    rf"(?P<exception>(?<![\w.'\"])(?<!except ){_EXCEPTION}(?:: .*|:?$)|"
    r"^(?:(?:[a-z_]\w{0,80}\.){1,12}\w{1,80}: .*|(?:\w{1,80}\.){0,12}(?:[A-Z][a-z]{1,40}){2,9}(?:: .*|$)))"
)
_DIED = (
    # A shell: `run.sh: line 9: 4117 Killed    python train.py`
    r"(?:^|\d )(?:Killed|Aborted|Bus error|段错误|已杀死)(?:$|  | \(| process)|"
    r"Segmentation fault|core dumped\)|核心已转储|"
    # C++ and Python, before they abort
    r"terminate called|^what\(\): |Fatal Python error: |"
    # A signal handler or a launcher: `*** SIGSEGV received`, `Signal: Aborted (6)`, `exited on signal 9`
    r"(?:\*\*\*|died|killed|terminated|[Rr]eceived|[Cc]aught|exited|Signal \d).{0,30} SIG(?:KILL|SEGV|ABRT|BUS)|"
    r"Signal: \w.{0,30}\(\d|exited on signal|\(signal [1-9]|"
    # A launcher: `failed (exitcode: -9) local_rank: 0 (pid: 35937)`, `has exited with non-zero code: -6`
    r"(?:[Ee]xit ?code|[Ee]xited with (?:code|status)|with return code|returncode)[ :=]{1,20}-?[1-9]\d{0,2}\b|"
    r"exited with non-zero|"
    # Kubernetes, Slurm, Ray, vLLM, atc and make
    r"OOMKilled|oom[-_]kill|CANCELLED AT|A worker died|killed due to|died unexpectedly|ATC run failed|"
    r"\*\*\* \[.{0,400}\] Error \d"
)
_TENSORFLOW_ABORTS = r"\d: F "  # 2020-12-04 13:21:47.194876: F geop_npu.cc:570] DoRunAsync Failed
_TROUBLE = (
    r"(?i)(?:fail(?:ed|ure|s)?|\berrors?|\berr)\b(?![:=] ?\d)|exception\b|invalid|timed? ?out\b(?![:=])|cannot|unable|"
    r"not found|no such|undefined|terminated|abort(?:ed|ing)?\b|失败|错误|异常"
)
_REASON = r"(?i)\bnot? |exceed|should|must|mismatch|missing|expected|Possible Cause|Solution|^(?:host|rank) +: "
_LOGGERS_TIME = r"(\d\d)[-/]?(\d\d)[ T_-](\d\d:\d\d:\d\d)"


def loggers_time(text: str) -> str | None:
    """Month, day and time, from `2026-07-13T06:02:00Z`, `ERROR 07-13 06:02:00` or `E0713 06:02:00`.

    Of several prefixes, the last is the program's own.
    """
    found = re.findall(_LOGGERS_TIME, text[:LONGEST_PREFIX])
    return "-".join(found[-1]) if found else None


def level_of(entry: Entry) -> tuple[bool, bool]:
    """Whether an entry is an error, and whether it is a warning."""
    if entry.header:
        return entry.header.is_error, False
    level = _LEVEL.search(entry.text)
    return bool(level and not level["warning"]), bool(level and level["warning"])


def tells_of_trouble(words: str) -> bool:
    """A guess. It decides only which lines are quoted from the end of a log, or as the rest of a message."""
    return bool(re.search(_TROUBLE, words))


def may_give_reason(words: str) -> bool:
    return words.count(" ") > 1 and (tells_of_trouble(words) or bool(re.search(_REASON, words)))


def has_died(entry: Entry, words: str) -> bool:
    """Whether a shell, a launcher or a runtime says that a process ended in a signal or with an error."""
    return not entry.header and bool(re.search(_DIED, words) or re.search(_TENSORFLOW_ABORTS, entry.text))


class Tracebacks:
    """Follows the Python tracebacks of one stream."""

    def __init__(self) -> None:
        self.frame: str | None = None  # the latest, with its line of source
        self._ends = 0  # the last line that may still belong to it
        self._is_ignored = False
        self._source_comes_from: object = None  # after a frame: the pid in its header, or True if it has none

    def read(self, entry: Entry, words: str) -> tuple[bool, str | None]:
        """Whether the entry is only a frame or its source, and the exception that the entry raises."""
        line, writer = entry.place.line, entry.header.pid if entry.header else True
        if line > self._ends:
            self.frame, self._is_ignored, self._source_comes_from = None, False, None
        if words.startswith("Exception ignored"):  # Python prints what a destructor raised, and goes on
            self._is_ignored, self._ends = True, line + REACH
        frames = re.findall(_FRAME, words) if 'File "' in words else ()
        is_source = self._source_comes_from == writer and "   " in entry.text and not entry.is_of_report
        self._source_comes_from = None
        if frames:
            self.frame = "{}:{} {}".format(*frames[-1]).strip()
            self._ends, self._source_comes_from = line + REACH, writer
        if exception := self._exception_in(words, entry.header is not None):
            self._ends = 0
            return False, None if self._is_ignored else exception
        if is_source and not frames:
            self.frame = f"{self.frame}: {words.rpartition('   ')[2].strip()[:_LONGEST_SOURCE]}"
        return bool(frames or is_source), None

    def _exception_in(self, words: str, has_header: bool) -> str | None:
        if self.frame and not words.startswith("raise "):
            found = re.search(_RAISED_AFTER_FRAME, words)
        elif has_header or not ("Error" in words or "Exception" in words):  # CANN has functions such as GetError
            return None
        else:
            found = re.match(_RAISED, words)
        return found["exception"] if found else None


def unread_end(tail: bytes, end: Evidence, lines_read: set[int]) -> list[Quote]:
    """Of the last lines of a log that no other quote has: those that tell of trouble, and the last before its end.

    A job may die in a way that we do not know. The reader then still sees what `tail` would show.
    """
    lines = tail.decode(errors="backslashreplace").split("\n")[-TAIL_LINES:]
    texts = [line.rstrip().rpartition("\r")[2].strip() for line in lines]
    quotes = [
        Quote(Evidence(end.source, line), text[:LONGEST_QUOTE], is_explained=not tells_of_trouble(text))
        for line, text in enumerate(texts, end.line - len(texts) + 1)
        if text and not re.search(HEADER_START, text) and not says_nothing(text)
    ]
    unread = [each for each in quotes if each.place.line not in lines_read]
    return [each for each in unread if not each.is_explained or (each is unread[-1] and each in quotes[-2:])]
