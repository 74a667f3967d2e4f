"""Reading the entries of one stream into events.

Each error line of CANN is quoted, even if we do not know its words. A known message adds an event, and may mark the
quote as explained. A program's own lines are left to `quotes/`, unless they have a message or a code of CANN's.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from ..read.entries import Entry
from ..tables import fields as f
from ..tables.engines import AI_CORE, AICPU, ERROR_LINES, HCCL, MEMORY
from ..tables.fields import Fields
from ..tables.patterns import JoinRole, Pattern
from ..tables.times import is_before, to_the_minute
from ..tables.vocabulary import LONGEST_QUOTE, keywords_below_error, says_nothing
from .error_reports import HAS_REPORT_CODE, ErrorReports
from .events import MANY_QUOTES, ErrorLine, Event, is_of_device, thinned
from .messages import Level, code_event, level_of, messages_in, words_of
from .rest_of_message import RestOfMessage

_RUN_NO_KERNEL = ("HCCL", "TSCH", "KERNEL")  # modules of the device. The last is Linux.
_IDS = (f.DEVICE, f.STREAM, f.TASK, f.WIDE_TASK)
_HAS_WORDS = re.compile(r"[^\W_]")

Messages = list[tuple[Pattern, Event]]


class Reading(NamedTuple):
    """What became of an entry."""

    group: Event | None = None  # the error lines of its process, if it is one of them
    may_go_on: bool = False  # the next lines may belong to it, whatever their words


class StreamReader:
    """Takes the entries of one stream in order, and gives their events to `take`."""

    def __init__(self, take: Callable[[Event], None], since: str | None) -> None:
        self._take, self._since = take, since
        self._reports, self._rest = ErrorReports(), RestOfMessage()
        self._last_task = Fields()
        self._is_after_frame = False
        self._groups: dict[object, tuple[object, Event]] = {}  # the latest error lines of each process, with their key

    def read(self, entry: Entry) -> Reading:
        if entry.header and not entry.header.is_error:
            return self._read_below_error(entry)
        words = words_of(entry)
        if not _HAS_WORDS.search(words):
            return Reading(self._group_of(entry) if entry.header else None)
        if is_of_device(entry):
            return self._read_on_device(entry, words)
        return self._read_on_host(entry, words)

    def flush(self) -> None:
        """Events that were given out may be merged from now on, so later lines begin new ones."""
        self._groups.clear()

    def _read_below_error(self, entry: Entry) -> Reading:
        """A retry that succeeds logs the words of a failure at a lower level. A failure on AICPU is never retried."""
        if is_of_device(entry) or not any(keyword in entry.text for keyword in keywords_below_error()):
            return Reading()
        events = self._events_of(entry, messages_in(entry), is_error=False)
        self._give(entry, [event for event in events if event.engine in (AICPU, None)])
        gives_a_reason = any(f.LINE_TEXT in event.fields and not event.engine for event in events)
        return Reading(self._quote(entry, words_of(entry)) if gives_a_reason else None, bool(events))

    def _read_on_device(self, entry: Entry, words: str) -> Reading:
        """A kernel may use the host's words in a message of its own. Only HCCL logs the same on both sides."""
        known = [pair for pair in messages_in(entry) if pair[0].role is not JoinRole.HOST or pair[0].engine is HCCL]
        is_error = level_of(entry) is Level.ERROR
        if known:
            self._give_known_on_device(entry, words, known)
        elif is_error and not (entry.header and entry.header.module in _RUN_NO_KERNEL):
            self._take(Event(entry, Fields({f.KERNEL_WORDS: words[:LONGEST_QUOTE]}), role=JoinRole.DEVICE))
        group = self._quote(entry, words, _is_explained(words, known)) if is_error else None
        return Reading(group, may_go_on=bool(known))

    def _give_known_on_device(self, entry: Entry, words: str, known: Messages) -> None:
        for _, event in known:
            if event.role is JoinRole.REFUSAL:
                event.fields[f.KERNEL_WORDS] = words[:LONGEST_QUOTE]
            self._take(event)

    def _read_on_host(self, entry: Entry, words: str) -> Reading:
        level = level_of(entry)
        begins_report = self._reports.note_start(entry, words)
        messages = _messages_on_host(entry, level)
        if self._is_python_source(entry, words) and not messages and not HAS_REPORT_CODE.search(words):
            self._reports.extend(entry)
            return Reading(self._quote(entry, words, is_explained=True) if entry.header else None)

        events = self._events_of(entry, messages, level is Level.ERROR)
        if head := self._reports.read_head(entry, events, level is Level.WARNING):
            return self._read_head(entry, *head, events, _is_explained(words, messages))
        self._give(entry, events)
        group = self._quote_on_host(entry, words, events, _is_explained(words, messages))
        is_in_report = group is not None and not entry.header
        return Reading(group, may_go_on=bool(begins_report or messages or events or is_in_report))

    def _is_python_source(self, entry: Entry, words: str) -> bool:
        """A frame of a traceback, or the line of source after it. A number there is not a code that a call gave."""
        is_source = self._is_after_frame and "   " in entry.text and not entry.is_of_report
        self._is_after_frame = 'File "' in words and '", line ' in words
        return is_source or self._is_after_frame

    def _read_head(self, entry: Entry, head: Event, message: str, events: list[Event], is_explained: bool) -> Reading:
        self._give(entry, [head, *events])
        self._rest.begin(entry)
        return Reading(self._quote_message(entry, message, events, is_explained), may_go_on=True)

    def _quote_on_host(self, entry: Entry, words: str, events: list[Event], is_explained: bool) -> Event | None:
        is_rest = self._rest.includes(entry, words) and not is_explained
        is_entry_of_report = entry.is_of_report and " " in words
        if entry.header or is_rest or is_entry_of_report or _tells_of_failure(entry, events):
            return self._quote_message(entry, words, events, is_explained)
        return self._group_of(entry) if is_explained and self._is_part_of_report(entry, events) else None

    def _is_part_of_report(self, entry: Entry, events: list[Event]) -> bool:
        """Such as `launch failed for Add`, or a heading. The program's quotes need not repeat those."""
        if events:
            return events[0].role is not JoinRole.FALLBACK
        report = self._reports.around(entry)
        return report is not None and report.has_head

    def _quote_message(self, entry: Entry, text: str, events: list[Event], is_explained: bool) -> Event | None:
        if core_error := _core_error(events):
            return self._quote(entry, core_error)
        if not is_explained:
            self._rest.note_quote(entry, text)
        return self._quote(entry, text, is_explained) if text else self._group_of(entry)

    def _events_of(self, entry: Entry, messages: Messages, is_error: bool) -> list[Event]:
        events = [event for pattern, event in messages if self._fill_in(entry, pattern, event)]
        report = self._reports.around(entry)
        if code := code_event(entry, is_error and not (report and report.is_warning)):
            if not events and code.engine and not code.engine.runs_kernels:
                code.fields[f.LINE_TEXT] = words_of(entry)[:LONGEST_QUOTE]
            events.append(code)
        return events

    def _fill_in(self, entry: Entry, pattern: Pattern, event: Event) -> bool:
        """Some messages only make sense with the lines around them. Gives whether the event stands by itself."""
        if pattern.role is JoinRole.CONTEXT:
            self._reports.add_context(entry, event.fields)
            return False
        if pattern.continues:
            event.fields |= self._last_task
            return bool(self._last_task)
        if f.TASK in event.fields:
            self._last_task = Fields({key: event.fields[key] for key in _IDS if key in event.fields})
        return True

    def _give(self, entry: Entry, events: list[Event]) -> None:
        for event in events:
            if not event.is_of_device:
                event.report = self._reports.extend(entry)
            self._take(event)

    def _quote(self, entry: Entry, text: str, is_explained: bool = False) -> Event | None:
        if group := self._group_of(entry):
            group.quotes.append(ErrorLine(entry.place, text[:LONGEST_QUOTE], is_explained))
            group.times += 1
            if len(group.quotes) > MANY_QUOTES:
                group.quotes = thinned(group.quotes)
        return group

    def _group_of(self, entry: Entry) -> Event | None:
        """The error lines that a process logs in one minute, or in one report, are one event."""
        pid, time = (entry.header.pid, entry.header.time) if entry.header else (None, None)
        if is_before(time, self._since):
            return None
        report = self._reports.around(entry)
        process, key = (pid, is_of_device(entry), report is None), report or to_the_minute(time)
        latest_key, latest = self._groups.get(process, (None, None))
        if latest_key == key:
            return latest
        if latest:
            latest.quotes = thinned(latest.quotes)
        group = Event(entry, Fields(), ERROR_LINES)
        group.report = report
        self._groups[process] = key, group
        self._take(group)
        return group


def _messages_on_host(entry: Entry, level: Level) -> Messages:
    """A program that warns of a lack of memory goes on with less."""
    return [pair for pair in messages_in(entry) if not (level is Level.WARNING and pair[0].engine is MEMORY)]


def _tells_of_failure(entry: Entry, events: list[Event]) -> bool:
    """For a line without a header: it proves a failure, or it is an error with a message or a code that we know."""
    return any(event.engine or level_of(entry) is Level.ERROR for event in events)


def _core_error(events: list[Event]) -> str | None:
    """The words among a core's registers. Each core may have other words, and only one can be the cause."""
    of_cores = (event.fields.first(f.CORE_ERROR, f.HOST_WORDS) for event in events if event.engine is AI_CORE)
    return next(filter(None, of_cores), None)


def _is_explained(words: str, messages: Messages) -> bool:
    """Whether an incident will tell all that the words say."""
    for pattern, event in messages:
        is_read_in_full = pattern.role is not JoinRole.HOST or not event.is_generic or f.GE_OP in event.fields
        if (is_read_in_full or pattern.continues) and not pattern.is_cause:
            return True
    return says_nothing(words)
