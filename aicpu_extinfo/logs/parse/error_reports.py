"""Finding where CANN's error reports begin and end in a program's output, and whose they are."""

from __future__ import annotations

import re

from ..read.entries import Entry
from ..read.lines import REACH
from ..tables import codes, fields as f
from ..tables.fields import Fields
from ..tables.times import LOGGED_TIME
from ..tables.vocabulary import LONGEST_QUOTE, TRACEBACK_HEAD
from .events import ErrorReport, Event
from .messages import add_code

# A report may open with the first of these lines. Its head is like one of the others, and may follow some entries.
#     E39999: Inner Error!
#     E39999: [PID: 4117] 2025-04-08-09:14:27.301.084 The error from device...
#     [PID: 4117] 2026-07-30-12:49:05.812.054 Execution_Error(E30008): AI CPU operator...
_HEAD = (
    rf"(?<![\w=/.\-])(?:(?P<code>{codes.REPORT_CODE})(?::|(?=\[PID)|(?<=9999) ) *)?"
    rf"(?:\[PID: ?(?:(?P<pid>\d{{1,10}})|\w{{0,10}})\] *)?(?P<time>{LOGGED_TIME})? *"
    rf"(?:[\w/]{{0,80}}\((?P<titled>{codes.REPORT_CODE})\): *|(?(code)|(?!)))"
    r"(?P<opening>(?:Inner Error|Internal error)(?:, Please contact support engineer)?!?)?"
)
_LONGEST_TITLE = 200  # with the pid and the time, before a code in parentheses
HAS_REPORT_CODE = re.compile(codes.REPORT_CODE)


class ErrorReports:
    """The reports of one stream, one after the other."""

    def __init__(self) -> None:
        self._latest = ErrorReport(is_warning=False)
        self._ends = 0  # the last line that may still belong to it

    def around(self, entry: Entry) -> ErrorReport | None:
        return self._latest if entry.place.line <= self._ends and not entry.header else None

    def begin(self, entry: Entry, is_warning: bool = False) -> None:
        self._latest, self._ends = ErrorReport(is_warning), entry.place.line + 2 * REACH

    def note_start(self, entry: Entry, words: str) -> bool:
        """Gives whether the entry opens a report. torch_npu prints the first of these if a call fails at exit.

        [W npu.cpp:316] Warning: NPU warning, error code is 100037[Error]:
        [ERROR] SESSION(4117,python):... Ascend error occurred, error message:
        Traceback (most recent call last):
        """
        is_warning = "NPU warning, error code" in words
        if is_warning or words.startswith(TRACEBACK_HEAD):
            self.begin(entry, is_warning)
            return True
        if entry.header and words.endswith(":"):
            self.begin(entry)
            self._latest.fields.add(f.PID, entry.header.pid)
            self._latest.fields.add(f.TIME, entry.header.time)
            return True
        return False

    def extend(self, entry: Entry) -> ErrorReport | None:
        """Gives the report that the entry is now a part of. A line with a header says itself whose it is."""
        if self.around(entry):
            self._ends = entry.place.line + 2 * REACH
        elif not entry.header:
            self.begin(entry)
        return self.around(entry)

    def add_context(self, entry: Entry, fields: Fields) -> None:
        """Another pid shows that another report has begun."""
        if self._latest.fields.get(f.PID) not in (None, fields.get(f.PID)):
            self.begin(entry)
        if report := self.extend(entry):
            report.fields = Fields(fields | report.fields)

    def read_head(self, entry: Entry, others: list[Event], is_warning: bool) -> tuple[Event, str] | None:
        """The event of a report's head, and its message. `others` are the events of that message."""
        code_at = HAS_REPORT_CODE.search(entry.text)
        head = code_at and re.compile(_HEAD).search(entry.text, max(0, code_at.start() - _LONGEST_TITLE))
        if not head:
            return None
        if is_warning or self._is_of_next_report(head):
            self.begin(entry, is_warning)
        report = self.extend(entry)
        if report:
            _note_head(report, head)
        name, message = head["code"] or head["titled"], entry.text[head.end() :].strip()
        event = Event(entry, Fields({f.REPORT_CODE: name}))
        code = codes.report_code(name)
        if not (report and report.is_warning and code.is_generic):
            add_code(event, code)
        _add_message(event, code, message, others)
        return event, message

    def _is_of_next_report(self, head: re.Match[str]) -> bool:
        """torch_npu's own line ends what the exception says. The report after it may be about an earlier error."""
        has_ended = self._latest.has_head or f.USES_TORCH in self._latest.fields
        return has_ended and any(head.group("opening", "pid", "time"))


def _note_head(report: ErrorReport, head: re.Match[str]) -> None:
    report.has_head |= not head["opening"]
    for field, text in ((f.PID, head["pid"]), (f.TIME, head["time"])):
        if text:
            report.fields[field] = field.parse(text)


def _add_message(head: Event, code: codes.Code, message: str, others: list[Event]) -> None:
    """If the message itself proves a failure on some engine, the report adds little more than its code."""
    proven = [each.engine for each in others if each.engine and not each.is_generic]
    if message and not (code.is_generic and proven):
        head.fields[f.REPORT_TEXT] = message[:LONGEST_QUOTE]
    if any(engine is not head.engine for engine in proven):
        head.is_generic = True
