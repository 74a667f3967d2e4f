"""Reading a file's entries into clues: each message, with who logged it and when."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from .drafts import Draft
from .entries import Entry
from .messages import Message, vocabulary
from .wordings import TIME, Role, Wording

_HEADER = re.compile(
    rf"\[(?P<level>[A-Z]{{4,8}})\] ?(?P<module>\w{{1,20}})\((?P<pid>\d{{1,10}})(?:,(?P<program>[^)]{{0,80}}))?\)"
    rf"(?::(?P<time>{TIME}))? ?"
    r"(?:(?:\[[^\]]{0,200}\] ?){1,4}?(?:\[(?:tid:)?(?P<tid>\d{1,10})\]|(?<=\])(?P<host_tid>\d{1,10}) )"
    r"|\[[^\]]{0,200}\])?"
    r"(?: ?\[(?:AICPU_PROCESSER|TFAdapter)\])? ?"
)
_PLOG_PATH = re.compile(r"plog-(?P<pid>\d{1,10})_\d")
_DEVICE_PATH = re.compile(r"(?:device-(?P<device>\d{1,4})[/\\])?device-(?P<app>app-)?(?P<pid>\d{1,10})_\d[^/\\]*$")
_MOST_DEVICES = 64
_MAX_WAITING = 200  # clues that wait to learn their process

_KERNEL_WORDS = Wording("", "", "device")
_ON_DEVICE: tuple[Role, ...] = ("closing", "kernel", "device", "relay")


class Origin(NamedTuple):
    """What a log file's path says. The pid in a device log's name is the host's."""

    pid: str | None = None
    device: str | None = None
    is_device_log: bool = False


@lru_cache(maxsize=256)
def origin_of(path: str) -> Origin:
    if plog := _PLOG_PATH.search(path.rpartition("/")[2]):
        return Origin(plog["pid"])
    named = _DEVICE_PATH.search(path)
    if not named:
        return Origin()
    # In the name of a firmware log, the number is the device's.
    is_firmware = named["pid"] == named["device"] if named["device"] else int(named["pid"]) < _MOST_DEVICES
    return Origin(None if is_firmware and not named["app"] else named["pid"], named["device"], True)


class _Worker:
    """What is known about the lines behind one wrapper."""

    def __init__(self, pid: str | None) -> None:
        self.pid = pid  # of the process last seen, or at first the one in the wrapper or the path
        self.has_seen_pid = False
        self.waiting: list[Draft] | None = []  # not None while a later line may still tell whose these are
        self.report = 0
        self.time: str | None = None  # of the report's head
        self.device: str | None = None  # of a `DEVICE[D] PID[P]` block
        self.task: dict[str, str] = {}  # the ids that a sequel goes by


class Clues:
    """Takes a file's entries in order, and gives their clues. Each clue is a draft of one line."""

    def __init__(self, source: str, path: str, number: int) -> None:
        self._source, self._origin, self._number = source, origin_of(path), number
        self._vocabulary = vocabulary()
        self._workers: dict[tuple[str, str | None], _Worker] = {}
        self.origins = {self._origin}  # the plog and device files that this one is, or quotes

    def of_entry(self, entry: Entry) -> Iterator[Draft]:
        header = _HEADER.match(entry.text)
        messages = self._vocabulary.messages_in(entry.text, header.end() if header else 0)
        origin = self._origin
        if entry.path is not None:
            origin = origin_of(entry.path)
            self.origins.add(origin)
        if header and (header["module"] == "CCECPU" or (header["program"] or "").startswith("aicpu")):
            yield from self._on_device(entry, header, messages, origin)
        elif messages:
            yield from self._on_host(entry, header, messages, origin)

    def _clue(self, entry: Entry, message: Message, context: dict[str, str | None], thread: object) -> Draft:
        facts = {name: value for name, value in context.items() if value}
        facts.update(message.facts)
        speaker = entry.path or self._source, entry.wrapper
        return Draft(message, facts, (self._number, entry.line, self._source), speaker, thread)

    def _on_device(
        self, entry: Entry, header: re.Match[str], messages: tuple[Message, ...], origin: Origin
    ) -> Iterator[Draft]:
        context = {"pid": origin.pid, "device": origin.device, "dpid": header["pid"], "device_time": header["time"]}
        ours = [each for each in messages if each.wording.role in (*_ON_DEVICE, "scheduler", "parser")]
        if not ours and header["level"] == "ERROR" and header["module"] in ("AICPU", "CCECPU"):
            ours = [Message(_KERNEL_WORDS, {})]
        for message in ours:
            is_cause = message.wording.role in ("device", "parser")
            words = entry.text[header.end() :][:4096].strip() if is_cause else None
            yield self._clue(entry, message, context | {"cause": words}, header["tid"])

    def _on_host(
        self, entry: Entry, header: re.Match[str] | None, messages: tuple[Message, ...], origin: Origin
    ) -> Iterator[Draft]:
        worker = self._worker(entry, origin)
        if header:
            # After a report whose process is known, a plog line says nothing about that report.
            yield from self._release(worker, None if worker.has_seen_pid else header["pid"])
            worker.pid, worker.has_seen_pid, worker.time = header["pid"], True, None
            if header["module"] == "RUNTIME":
                self.origins.add(Origin(header["pid"]))
        for message in messages:
            role = message.wording.role
            if role in ("report", "head", "process"):
                yield from self._note_context(worker, message)
            elif role in _ON_DEVICE:  # pasted without its header
                yield self._clue(entry, message, {"pid": origin.pid, "device": origin.device}, None)
            elif role != "sequel" or worker.task:
                clue = self._host_clue(entry, header, message, worker)
                if worker.waiting is None:
                    yield clue
                else:
                    worker.waiting.append(clue)
        if worker.waiting and len(worker.waiting) > _MAX_WAITING:
            yield from self._release(worker, None)

    def _worker(self, entry: Entry, origin: Origin) -> _Worker:
        key = entry.wrapper, entry.path
        if key not in self._workers:
            in_wrapper = re.findall(r"pid=(\d+)", entry.wrapper)
            self._workers[key] = _Worker(in_wrapper[-1] if in_wrapper else origin.pid)
        return self._workers[key]

    def _host_clue(self, entry: Entry, header: re.Match[str] | None, message: Message, worker: _Worker) -> Draft:
        context = {"pid": worker.pid, "time": header["time"] if header else worker.time}
        role = message.wording.role
        if role == "sequel":
            context |= worker.task
        elif message.wording.keyword.startswith("Exception info"):
            context["device"] = worker.device
        clue = self._clue(entry, message, context, header and (header["host_tid"] or header["tid"]))
        clue.report = None if header else worker.report
        if role in ("task", "detail", "sequel"):
            ids = ("device", "stream", "task") if role != "sequel" else ()
            worker.task = {name: clue.facts[name] for name in ids if name in clue.facts}
        return clue

    def _note_context(self, worker: _Worker, message: Message) -> Iterator[Draft]:
        role, facts = message.wording.role, message.facts
        if role == "report":  # the entries from here to the head belong to the head's process
            yield from self._release(worker, None) if worker.has_seen_pid else ()
            worker.report, worker.time, worker.waiting = worker.report + 1, None, worker.waiting or []
            return
        if role == "head":
            worker.report += worker.waiting is None
            worker.time = facts.get("time")
            for clue in worker.waiting or ():
                if worker.time and clue.report == worker.report:
                    clue.set_time(worker.time)
        worker.device = facts.get("device")
        if "pid" in facts:
            yield from self._release(worker, facts["pid"])
            worker.pid, worker.has_seen_pid = facts["pid"], True

    def _release(self, worker: _Worker, pid: str | None) -> Iterator[Draft]:
        waiting = worker.waiting or []
        # With no process seen at all, later clues go on waiting for the first one.
        worker.waiting = None if pid or worker.has_seen_pid else []
        for clue in waiting:
            if pid:
                clue.facts["pid"] = pid
            yield clue

    def flush(self) -> Iterator[Draft]:
        """The clues that were still waiting to learn their process."""
        for worker in self._workers.values():
            yield from self._release(worker, None)
