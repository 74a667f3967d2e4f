"""Reading a file's entries into clues: each message, with who logged it and when."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from . import codes, facts as f
from .engines import AICPU, Engine
from .entries import Entry, without_prefix
from .facts import Fact, Facts
from .headers import Header, ReportHead, header_of, report_head_of
from .messages import Message, vocabulary, with_code
from .origins import Origin, origin_of
from .tally import Place, Tally
from .wordings import Role, Wording

_MAX_WAITING = 200  # clues that wait to learn their process
_LONGEST_QUOTE = 1000
_LONGEST_MESSAGE = 12  # in lines
_SAYS_ERROR = re.compile(r"\b(?:ERROR|CRITICAL|FATAL)\b|(?:[Ee]rror\]?|Exception): |Assertion `|Segmentation fault")

_UNKNOWN = Message(Wording("", role=Role.QUOTE), Facts())
_OF_KERNEL = Message(Wording("", role=Role.WORDS), Facts())
_REPORT = Wording("", is_vague=True)
IN_DEVICE_RUN = (Role.CLOSING, Role.KERNEL, Role.WORDS, Role.RELAY)


class Speaker(NamedTuple):
    """A file, or the lines of it that stand behind one launcher's prefix or one path from grep."""

    source: str
    wrapper: str
    origin: Origin


class Clue(NamedTuple):
    """One message of one line."""

    role: Role
    proves: Engine | None
    is_vague: bool
    facts: Facts
    cut: Fact[Any] | None
    times: int
    place: Place
    speaker: Speaker
    thread: str | None
    report: int | None  # which of its speaker's error reports it is in
    is_of_device: bool
    quote: str | None  # its words, if they are worth showing


class _Worker:
    """What is known about the lines of one speaker."""

    def __init__(self, speaker: Speaker) -> None:
        self.speaker = speaker
        in_wrapper = re.findall(r"pid=(\d{1,10})", speaker.wrapper)
        self.pid = int(in_wrapper[-1]) if in_wrapper else speaker.origin.pid  # later, of the process last seen
        self.has_seen_pid = False
        self.waiting: list[Clue] | None = []  # not None while a later line may still tell whose these are
        self.report = 0
        self.message_ends = 0  # the last line that may still be a part of the head's message
        self.is_before_head = False
        self.time: str | None = None  # of the report's head
        self.task = Facts()  # the ids that a sequel goes by
        self.device: int | None = None  # of a `DEVICE[D] PID[P]` block


class Clues:
    """Takes a file's entries in order, and gives their clues to `take`."""

    def __init__(self, source: str, origin: Origin, number: int, take: Callable[[Clue], None], errors: Tally) -> None:
        self._source, self._origin, self._number = source, origin, number
        self._take, self._errors = take, errors
        self._vocabulary = vocabulary()
        self._workers: dict[tuple[str, str | None], _Worker] = {}
        self.origins = {origin}  # the files that this one is, or quotes

    def read(self, entry: Entry) -> None:
        header = header_of(entry.text)
        worker = self._workers.get((entry.wrapper, entry.path)) or self._new_worker(entry)
        text = entry.text[header.end :] if header else entry.text
        messages = self._vocabulary.messages_in(text)
        if entry.is_of_report:
            text = text.removesuffix(".")
        if header.is_error if header else _SAYS_ERROR.search(text):
            self._errors.add(self._place(entry), entry.text, header and header.time)
        if worker.speaker.origin.is_device_log or (header and header.is_of_device):
            self._read_device(entry, header, text, messages, worker.speaker)
            return
        head = None
        if header and not header.is_error:  # a retry that succeeds logs the same words at a lower level
            messages = [each for each in messages if each.proves in (AICPU, None)]
        elif head := report_head_of(text):
            messages = [self._begin_report(worker, head, text, messages), *messages]
            text = text[head.end :]
        self._read_host(entry, header, text, messages, worker, bool(head))

    def _new_worker(self, entry: Entry) -> _Worker:
        origin = self._origin
        if entry.path is not None:
            # grep may have run anywhere, so its paths are taken to be beside the file that holds them.
            origin = origin_of(entry.path, is_here=False)
            origin = origin._replace(folder=self._origin.folder + origin.folder)
            self.origins.add(origin)
        speaker = Speaker(entry.path or self._source, entry.wrapper, origin)
        self._workers[entry.wrapper, entry.path] = worker = _Worker(speaker)
        return worker

    def _place(self, entry: Entry) -> Place:
        return self._number, entry.line, self._source

    def _read_device(
        self, entry: Entry, header: Header | None, text: str, messages: list[Message], speaker: Speaker
    ) -> None:
        known: dict[Fact[Any], object] = {f.PID: speaker.origin.pid, f.DEVICE: speaker.origin.device}
        if header:
            known |= {f.SCHEDULER_PID: header.pid, f.DEVICE_TIME: header.time}
        is_error = header.is_error if header else "ERROR" in text
        ours = [each for each in messages if _is_read_on_device(each, is_error)]
        if is_error and not ours and not any(each.wording.role is Role.NOISE for each in messages):
            ours = [_UNKNOWN if header and header.module in ("HCCL", "TSCH", "KERNEL") else _OF_KERNEL]
        for message in ours:
            facts = _merged(known, message, text)
            if message.wording.role in (Role.WORDS, Role.PARSER):
                facts[f.CAUSE] = text[:4096].strip()
            self._take(self._clue(entry, message, facts, speaker, header, None, True, text))

    def _begin_report(self, worker: _Worker, head: ReportHead, text: str, messages: list[Message]) -> Message:
        """The entries from a report's opening line to its head belong to the head's process."""
        if not worker.is_before_head or head.is_opening:
            worker.report += 1
        worker.is_before_head, worker.time = head.is_opening, head.time
        if head.is_opening and worker.has_seen_pid:
            self._release(worker, None)
            worker.waiting = []
        for clue in worker.waiting or ():
            if head.time and clue.report == worker.report:
                clue.facts[f.TIME] = head.time
        if head.pid is not None:
            self._learn_pid(worker, head.pid)
        return _message_of_report(head, text[head.end :].strip(), messages)

    def _read_host(
        self, entry: Entry, header: Header | None, text: str, messages: list[Message], worker: _Worker, is_head: bool
    ) -> None:
        is_in_report = is_head or entry.is_of_report or (entry.line <= worker.message_ends and " " in text)
        if entry.is_of_report or is_head:  # a message may have several lines, and only its last has the suffix
            goes_on = not entry.is_of_report and not worker.is_before_head
            worker.message_ends = entry.line + _LONGEST_MESSAGE if goes_on else 0
        if header and header.pid is not None and messages:
            self._note_header(worker, header)
        if not header:
            text = without_prefix(text)
        is_explained = any(_explains(each) for each in messages)
        if not is_explained and (header.is_error if header else is_in_report):
            messages = [*messages, _UNKNOWN]
        for message in messages:
            self._read_message(entry, header, text, message, worker)
        if worker.waiting and len(worker.waiting) > _MAX_WAITING:
            self._release(worker, None)

    def _note_header(self, worker: _Worker, header: Header) -> None:
        # After a report whose process is known, a plog line says nothing about that report.
        self._release(worker, None if worker.has_seen_pid else header.pid)
        worker.pid, worker.has_seen_pid, worker.time = header.pid, True, None
        if header.module == "RUNTIME" and not worker.speaker.origin.is_plog:
            self.origins.add(worker.speaker.origin._replace(pid=header.pid, has_runtime_lines=True))

    def _read_message(self, entry: Entry, header: Header | None, text: str, message: Message, worker: _Worker) -> None:
        role, origin = message.wording.role, worker.speaker.origin
        if role is Role.NOISE or (role is Role.SEQUEL and not worker.task):
            return
        if role in IN_DEVICE_RUN:  # pasted without its header
            facts = _merged({f.PID: origin.pid, f.DEVICE: origin.device}, message, text)
            self._take(self._clue(entry, message, facts, worker.speaker, None, None, True, text))
            return
        if role is Role.PROCESS:
            worker.device = message.facts.get(f.DEVICE)
            self._learn_pid(worker, message.facts[f.PID])
        facts = self._facts_on_host(header, text, message, worker)
        report = None if header and message.wording is not _REPORT else worker.report
        clue = self._clue(entry, message, facts, worker.speaker, header, report, False, text)
        if worker.waiting is None or header:
            self._take(clue)
        else:
            worker.waiting.append(clue)

    def _facts_on_host(self, header: Header | None, text: str, message: Message, worker: _Worker) -> Facts:
        known: dict[Fact[Any], object] = {f.PID: worker.pid, f.TIME: worker.time}
        if header:
            known = {f.PID: worker.pid if header.pid is None else header.pid, f.TIME: header.time}
        if message.wording.role is Role.SEQUEL:
            known |= worker.task
        elif message.wording.keyword.startswith("Exception info"):
            known[f.DEVICE] = worker.device
        facts = _merged(known, message, text)
        if f.TASK in message.facts:
            worker.task = Facts({fact: facts[fact] for fact in (f.DEVICE, f.STREAM, f.TASK) if fact in facts})
        elif message.wording.role is Role.SEQUEL:
            worker.task = Facts()
        return facts

    def _clue(
        self,
        entry: Entry,
        message: Message,
        facts: Facts,
        speaker: Speaker,
        header: Header | None,
        report: int | None,
        is_of_device: bool,
        text: str,
    ) -> Clue:
        wording, _, proves, is_vague, cut = message
        quote = facts.first(f.CORE_ERROR, f.REPORT_TEXT, f.LINE_TEXT)
        if wording.role in (Role.QUOTE, Role.WORDS):
            quote = text[:_LONGEST_QUOTE].strip()
        said = wording.role, proves, is_vague, facts, cut, int(wording.is_counted)
        thread = header.thread if header else None
        return Clue(*said, self._place(entry), speaker, thread, report, is_of_device, quote)

    def _learn_pid(self, worker: _Worker, pid: int) -> None:
        self._release(worker, pid)
        worker.pid, worker.has_seen_pid = pid, True

    def _release(self, worker: _Worker, pid: int | None) -> None:
        waiting = worker.waiting or []
        # With no process seen at all, later clues go on waiting for the first one.
        worker.waiting = None if pid is not None or worker.has_seen_pid else []
        for clue in waiting:
            if pid is not None:
                clue.facts[f.PID] = pid
            self._take(clue)

    def flush(self) -> None:
        """Give up the clues that were still waiting to learn their process."""
        for worker in self._workers.values():
            self._release(worker, None)


def _merged(known: dict[Fact[Any], object], message: Message, text: str) -> Facts:
    facts = Facts({fact: value for fact, value in known.items() if value is not None})
    facts.update(message.facts)
    if message.wording.is_cause:
        facts[f.LINE_TEXT] = text[:_LONGEST_QUOTE].strip()
    return facts


def _is_read_on_device(message: Message, is_error: bool) -> bool:
    if message.wording.role is Role.HOST:  # HCCL logs on both sides. Anything else there is a kernel's own words.
        return is_error and message.wording.proves is not None and message.wording.proves.runs_on_both_sides
    return message.wording.role in (*IN_DEVICE_RUN, Role.SCHEDULER, Role.PARSER)


def _explains(message: Message) -> bool:
    """Whether we know enough of a line to leave its words out."""
    return message.wording.role is not Role.ECHO and (message.proves is not None or f.API_CODE not in message.facts)


def _message_of_report(head: ReportHead, text: str, others: list[Message]) -> Message:
    code = codes.report_code(head.code)
    facts = Facts({f.REPORT_CODE: head.code})
    message = with_code(Message(_REPORT, facts), code)
    proofs = [each for each in others if each.proves]
    is_about_a_task = any(not each.is_vague for each in proofs)
    if text and not head.is_opening and not (proofs and code.is_vague):
        facts[f.REPORT_TEXT] = text[:_LONGEST_QUOTE]
    return message._replace(is_vague=True) if is_about_a_task and code.proves is not AICPU else message
