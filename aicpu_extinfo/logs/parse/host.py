"""The events in the lines of one stream on the host.

A line with a header says whose it is. A line without one belongs to the process last seen, or to the next one if none
was seen yet. In an error report only the head has a pid and a time, and entries may stand before it. So events may
have to wait.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable

from ..read.entries import without_prefix
from ..read.headers import Header, ReportHead, report_head_of
from ..read.lines import LONGEST_MESSAGE
from ..tables import codes, fields as f
from ..tables.engines import AICPU
from ..tables.fields import Fields
from ..tables.patterns import Pattern, Role
from .device import device_event
from .events import IN_DEVICE_RUN, LONGEST_QUOTE, UNKNOWN_WORDS, Event, Line, LogStream, event_of
from .messages import Message, with_code

_MAX_WAITING = 200
_TELLS_OF_TROUBLE = re.compile(
    r"(?i)(?:fail|error)(?!\w*[:=] ?0\b)|exception|invalid|timeout|not |exceed|should|must|Possible Cause|Solution"
)
_OF_A_TRACEBACK = re.compile(r'File "|raise |return |if |Exception in thread|\w+ = ')
_REPORT = Pattern("", is_generic=True)


class HostLines:
    def __init__(self, stream: LogStream, take: Callable[[Event], None]) -> None:
        self.stream, self._take = stream, take
        self.runtime_pids: set[int] = set()  # the processes whose plog lines are here
        in_wrapper = re.findall(r"pid=(\d{1,10})", stream.wrapper)
        self._pid = int(in_wrapper[-1]) if in_wrapper else stream.origin.pid
        self._has_seen_pid = False
        self._waiting: list[Event] | None = []  # not None while a later line may still tell whose these are
        self._report = 0
        self._report_time: str | None = None
        self._is_before_head = False
        self._message_ends = 0  # the last line that may still be a part of the head's message
        self._passed_over: deque[Line] = deque(maxlen=LONGEST_MESSAGE)  # they may say why a later line failed
        self._last_task = Fields()  # whose ids a sequel goes by
        self._block_device: int | None = None  # from `DEVICE[D] PID[P]`, for the task that follows

    def read(self, line: Line, messages: list[Message]) -> None:
        if line.header and not line.header.is_error:  # a retry that succeeds logs the same words at a lower level
            self._read_messages(line, [each for each in messages if each.engine in (AICPU, None)])
            return
        is_worth_quoting = bool(line.header) or self._is_in_report(line)
        if head := report_head_of(line.words):
            self._begin_report(line, head)
            line, is_worth_quoting = line._replace(words=line.words[head.end :].strip()), True
            messages = [_message_of_report(head, line.words, messages), *messages]
        if is_worth_quoting and not any(map(_explains, messages)):
            messages = [*messages, Message(UNKNOWN_WORDS, Fields())]
        if not is_worth_quoting:
            self._look_back(line, messages)
        self._read_messages(line, messages)

    def _look_back(self, line: Line, messages: list[Message]) -> None:
        """Without headers, only their place ties a program's own words to the failure that it then reports."""
        if not messages and _tells_of_trouble(line.words):
            self._passed_over.append(line)
        elif any(each.engine for each in messages):
            for earlier in self._passed_over:
                if earlier.place[1] >= line.place[1] - LONGEST_MESSAGE:
                    self._read_messages(earlier, [Message(UNKNOWN_WORDS, Fields())])
            self._passed_over.clear()

    def flush(self) -> None:
        """Give up the events that were still waiting to learn their process."""
        self._release(None)

    def _is_in_report(self, line: Line) -> bool:
        """A message may have several lines, and only its last has the suffix."""
        if line.is_of_report:
            self._message_ends = 0
            return " " in line.words
        return line.place[1] <= self._message_ends and _tells_of_trouble(line.words)

    def _begin_report(self, line: Line, head: ReportHead) -> None:
        if head.is_opening or not self._is_before_head:
            self._report += 1
        self._is_before_head, self._report_time = head.is_opening, head.time
        self._message_ends = 0 if head.is_opening or line.is_of_report else line.place[1] + LONGEST_MESSAGE
        if head.is_opening and self._has_seen_pid:
            self._release(None)
            self._waiting = []
        for event in self._waiting or ():
            if event.report == self._report:
                event.facts.add(f.TIME, head.time)
        if head.pid is not None:
            self._learn_pid(head.pid)

    def _read_messages(self, line: Line, messages: list[Message]) -> None:
        if not line.header:
            line = line._replace(words=without_prefix(line.words))
        elif messages and messages[0].wording is not UNKNOWN_WORDS:  # any other program may log between our lines
            self._note_header(line.header)
        for message in messages:
            role = message.wording.role
            if role in IN_DEVICE_RUN:  # pasted without its header
                self._take(device_event(line._replace(header=None), message))
            elif role is not Role.NOISE and (role is not Role.SEQUEL or self._last_task):
                self._read_message(line, message)

    def _note_header(self, header: Header) -> None:
        if header.pid is None:
            return
        if self._waiting is not None:  # after a report whose process is known, a plog line says nothing about it
            self._release(None if self._has_seen_pid else header.pid)
        self._pid, self._has_seen_pid, self._report_time = header.pid, True, None
        if header.module == "RUNTIME":
            self.runtime_pids.add(header.pid)

    def _read_message(self, line: Line, message: Message) -> None:
        self._add_context(message)
        facts, header = message.facts, line.header
        if header:
            facts.add(f.PID, self._pid if header.pid is None else header.pid)
            facts.add(f.TIME, header.time)
            self._take(event_of(line, message, self._report if message.wording is _REPORT else None))
            return
        facts.add(f.PID, self._pid)
        facts.add(f.TIME, self._report_time)
        event = event_of(line, message, self._report)
        if self._waiting is None:
            self._take(event)
            return
        self._waiting.append(event)
        if len(self._waiting) > _MAX_WAITING:
            self._release(None)

    def _add_context(self, message: Message) -> None:
        """Some facts stand on the lines before."""
        facts, role = message.facts, message.wording.role
        if role is Role.PROCESS:
            self._block_device = facts.get(f.DEVICE)
            self._learn_pid(facts[f.PID])
        elif role is Role.SEQUEL:
            for fact in (f.DEVICE, f.STREAM, f.TASK):
                facts.add(fact, self._last_task.get(fact))
            self._last_task = Fields()
        elif f.TASK in facts:
            if message.wording.keyword.startswith("Exception info"):
                facts.add(f.DEVICE, self._block_device)
            self._last_task = facts

    def _learn_pid(self, pid: int) -> None:
        self._release(pid)
        self._pid, self._has_seen_pid = pid, True

    def _release(self, pid: int | None) -> None:
        waiting = self._waiting or []
        # With no process seen at all, later events go on waiting for the first one.
        self._waiting = None if pid is not None or self._has_seen_pid else []
        for event in waiting:
            if pid is not None:
                event.facts[f.PID] = pid
            self._take(event)


def _tells_of_trouble(text: str) -> bool:
    """The program's own output may follow a report."""
    words = without_prefix(text)
    return words.count(" ") > 1 and bool(_TELLS_OF_TROUBLE.search(words)) and not _OF_A_TRACEBACK.match(words)


def _explains(message: Message) -> bool:
    """Whether we know enough of a line to leave its words out."""
    return message.wording.role is not Role.ECHO and (message.engine is not None or f.API_CODE not in message.facts)


def _message_of_report(head: ReportHead, text: str, others: list[Message]) -> Message:
    """If its words prove a task's failure, the report only adds its code to that."""
    code = codes.report_code(head.code)
    message = with_code(Message(_REPORT, Fields({f.REPORT_CODE: head.code})), code)
    proofs = [each for each in others if each.engine]
    if text and not head.is_opening and not (proofs and code.is_generic):
        message.facts[f.REPORT_TEXT] = text[:LONGEST_QUOTE]
    if code.engine is not AICPU and not all(each.is_generic for each in proofs):
        return message._replace(is_generic=True)
    return message
