"""Reading the entries of one stream into events.

The answer has two layers. `last_words` finds what the log says: each error line is quoted, and each exception and fatal
signal is an event. `messages` adds what we know. It may mark a quote as explained, and never takes one away.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from ..read.entries import Entry
from ..read.lines import REACH
from ..tables import fields as f
from ..tables.engines import AI_CORE, AICPU, ERROR_LINES, HCCL, MEMORY, PROGRAM
from ..tables.fields import Fields
from ..tables.patterns import JoinRole, Pattern
from ..tables.times import is_before
from ..tables.vocabulary import keywords_below_error, says_nothing
from .error_reports import HAS_REPORT_CODE, ErrorReports
from .events import LONGEST_QUOTE, MANY_QUOTES, Event, Quote, is_of_device, thinned
from .last_words import Tracebacks, has_died, level_of, loggers_time, may_give_reason
from .messages import code_event, messages_in, words_of

_RUN_NO_KERNEL = ("HCCL", "TSCH", "KERNEL")  # modules of the device. The last is Linux.
_LONGEST_EXCEPTION = 8  # lines
_IDS = (f.DEVICE, f.STREAM, f.TASK, f.WIDE_TASK)
_HAS_WORDS = re.compile(r"[^\W_]")


class StreamReader:
    """Takes the entries of one stream in order, and gives their events to `take`."""

    def __init__(self, take: Callable[[Event], None], since: str | None) -> None:
        self._take, self._since = take, since
        self._tracebacks, self._reports = Tracebacks(), ErrorReports()
        self._message_ends = 0  # the last line that may still be a part of an exception's or a report's message
        self._reason_ends = 0  # the same, if the latest line was quoted and ended with a colon
        self._last_task = Fields()
        self._error_lines: dict[object, tuple[object, Event]] = {}  # the latest group of each process, with its key
        self.only_counted_in: Event | None = None  # such a group, if the latest entry was nothing but an error line

    def read(self, entry: Entry) -> bool:
        """Gives whether the entry was an error, or a part of one."""
        self.only_counted_in = None
        is_error, is_warning = level_of(entry)
        if entry.header and not is_error:
            self._read_below_error(entry)
            return False
        words = words_of(entry)
        if not _HAS_WORDS.search(words):
            return is_error
        if is_of_device(entry):
            self._read_on_device(entry, words, is_error)
            return is_error
        return self._read_on_host(entry, words, is_error, is_warning)

    def flush(self) -> None:
        """Events that were given out may be merged from now on, so later lines begin new ones."""
        self._error_lines.clear()

    def _read_below_error(self, entry: Entry) -> None:
        """A retry that succeeds logs the words of a failure at a lower level. A failure on AICPU is never retried."""
        if not is_of_device(entry) and any(keyword in entry.text for keyword in keywords_below_error()):
            events = self._events_of(entry, messages_in(entry), is_error=False)
            self._give(entry, [event for event in events if event.engine in (AICPU, None)])
            if any(f.LINE_TEXT in event.fields and not event.engine for event in events):
                self._quote(entry, words_of(entry), is_explained=False)

    def _read_on_device(self, entry: Entry, words: str, is_error: bool) -> None:
        """A kernel may use the host's words in a message of its own. Only HCCL logs the same on both sides."""
        known = [pair for pair in messages_in(entry) if pair[0].role is not JoinRole.HOST or pair[0].engine is HCCL]
        events = [event for _, event in known]
        if is_error and not known and not (entry.header and entry.header.module in _RUN_NO_KERNEL):
            events = [Event(entry, Fields(), role=JoinRole.DEVICE)]
        for event in events:
            if not known or event.role is JoinRole.REFUSAL:
                event.fields[f.KERNEL_WORDS] = words[:LONGEST_QUOTE]
        self._give(entry, events)
        if is_error:
            self._quote(entry, words, _is_explained(words, known))

    def _read_on_host(self, entry: Entry, words: str, is_error: bool, is_warning: bool) -> bool:
        self._reports.note_start(entry, words)
        # A program that warns of a lack of memory goes on with less.
        messages = [pair for pair in messages_in(entry) if not (is_warning and pair[0].engine is MEMORY)]
        is_frame, exception = self._tracebacks.read(entry, words)
        if is_frame and not messages and not HAS_REPORT_CODE.search(words):
            self._reports.extend(entry)
            if is_error:
                self._quote(entry, words, is_explained=True)
            return True
        is_explained = _is_explained(words, messages)
        is_in_message = not is_explained and self._is_in_message(entry.place.line, words)

        events = self._events_of(entry, messages, is_error)
        head, text = self._reports.read_head(entry, events, is_warning) or (None, words)
        ending = self._ending(entry, words, None if is_warning else exception)
        events = [event for event in (head, *events, ending) if event]
        self._give(entry, events)
        if head or exception or words.startswith("Root Cause ("):  # torchrun then names the host and the rank
            self._message_ends = entry.place.line + (REACH if head else _LONGEST_EXCEPTION)

        is_of_report = head or (entry.is_of_report and " " in words)
        if not (is_error or is_of_report or is_in_message or any(event.engine for event in events)):
            return bool(events)
        if words.endswith((":", "[")) and not is_explained:
            self._reason_ends = entry.place.line + REACH
        if core_error := _core_error(events):
            self._quote(entry, core_error, is_explained=False)
        elif text:
            group = self._quote(entry, text, is_explained or bool(ending))
            is_plain = not (events or messages or self._reason_ends or self._reports.around(entry))
            self.only_counted_in = group if is_plain else None
        return True

    def _is_in_message(self, line: int, words: str) -> bool:
        """A quote must not stop before its point. After a colon, that is the next line, unless it is `loss=0.5`."""
        is_after_colon, self._reason_ends = line <= self._reason_ends and "=" not in words, 0
        return is_after_colon or (line <= self._message_ends and may_give_reason(words))

    def _events_of(self, entry: Entry, messages: list[tuple[Pattern, Event]], is_error: bool) -> list[Event]:
        """Some lines only make sense with the lines around them."""
        events = []
        for pattern, event in messages:
            if pattern.role is JoinRole.CONTEXT:
                self._reports.add_context(entry, event.fields)
            elif not pattern.continues:
                events.append(event)
            elif self._last_task:
                event.fields |= self._last_task
                events.append(event)
            if f.TASK in event.fields and not pattern.continues:
                self._last_task = Fields({key: event.fields[key] for key in _IDS if key in event.fields})
        report = self._reports.around(entry)
        if code := code_event(entry, is_error and not (report and report.is_warning)):
            if not events and code.engine and not code.engine.runs_kernels:
                code.fields[f.LINE_TEXT] = words_of(entry)[:LONGEST_QUOTE]
            events.append(code)
        return events

    def _ending(self, entry: Entry, words: str, exception: str | None) -> Event | None:
        """A launcher names the process that ended: `failed (exitcode: -9) local_rank: 0 (pid: 35937)`."""
        if not exception and not has_died(entry, words):
            return None
        ending = Event(entry, Fields(), PROGRAM)
        ending.last_words.append(Quote(entry.place, (exception or words)[:LONGEST_QUOTE]))
        ending.fields.add(f.LOGGERS_TIME, loggers_time(entry.text))
        if exception and "ChildFailedError" not in exception:  # that frame is the launcher's
            ending.fields.add(f.FRAME, self._tracebacks.frame)
        elif pid := re.search(r"\(pid: \[?(\d{1,10})", words):
            ending.fields[f.PID] = int(pid[1])
            self._reports.begin(entry)
        return ending

    def _give(self, entry: Entry, events: list[Event]) -> None:
        for event in events:
            if not event.is_of_device:
                event.report = self._reports.extend(entry)
            self._take(event)

    def _quote(self, entry: Entry, text: str, is_explained: bool) -> Event | None:
        """The error lines that a process logs in one minute, or in one report, are one event."""
        pid, time = (entry.header.pid, entry.header.time) if entry.header else (None, None)
        if self._since and is_before(time, self._since):
            return None
        report = self._reports.around(entry)
        process, key = (pid, is_of_device(entry), report is None), report or (time or "")[: len("2026-03-14-09:26")]
        latest_key, event = self._error_lines.get(process, (None, None))
        if event and (latest_key != key or len(event.quotes) > MANY_QUOTES):
            event.quotes = thinned(event.quotes)
        if not event or latest_key != key:
            event = Event(entry, Fields(), ERROR_LINES)
            event.report = report
            self._error_lines[process] = key, event
            self._take(event)
        event.quotes.append(Quote(entry.place, text[:LONGEST_QUOTE], is_explained))
        event.times += 1
        return event


def _core_error(events: list[Event]) -> str | None:
    """The words among a core's registers. Each core may have other words, and only one can be the cause."""
    of_cores = (event.fields.first(f.CORE_ERROR, f.HOST_WORDS) for event in events if event.engine is AI_CORE)
    return next(filter(None, of_cores), None)


def _is_explained(words: str, messages: list[tuple[Pattern, Event]]) -> bool:
    """Whether an incident will tell all that the words say."""
    for pattern, event in messages:
        is_read_in_full = pattern.role is not JoinRole.HOST or not event.is_generic or f.GE_OP in event.fields
        if (is_read_in_full or pattern.continues) and not pattern.is_cause:
            return True
    return says_nothing(words)
