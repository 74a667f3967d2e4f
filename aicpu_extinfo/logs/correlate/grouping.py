"""Merging the events that surely belong together, as they come. This keeps memory flat, however long the log is."""

from ..parse.events import Event
from ..tables import fields as f
from ..tables.engines import ERROR_LINES, PROGRAM
from ..tables.patterns import JoinRole
from ..tables.times import gap
from .device import DeviceThreads
from .merging import attach_secondary, fits, may_share_process, merge, only_waited

_BURST_SECONDS = 0.1  # one thread logs the lines of one failure within milliseconds
_CALLER_SECONDS, _CALLER_LINES = 1.0, 50


class Grouper:
    def __init__(self) -> None:
        self._device_threads = DeviceThreads(self._add_from_device)
        self.fallbacks: dict[object, Event] = {}
        self._events: dict[Event, None] = {}  # in order
        self._recent: dict[object, list[Event]] = {}  # the latest few of each kind
        self._tasks = 0

    def __len__(self) -> int:
        return len(self._events)

    def add(self, event: Event) -> None:
        fields, writer = event.fields, (event.stream, event.pid)
        if event.role is JoinRole.FALLBACK:
            first = self.fallbacks.setdefault((fields.first(f.OP, f.GE_OP), fields.get(f.OP_TYPE)), event)
            if first is not event:
                merge(first, event)
        elif event.is_of_device and event.role is not JoinRole.HOST:
            self._device_threads.add(event)
        elif event.engine in (PROGRAM, ERROR_LINES):
            self._events[event] = None
        elif event.role is JoinRole.REFUSAL:
            self._add_refusal(writer, event)
        elif f.TASK in fields:
            self._add_with_ids((writer, event.report, *event.threads, fields.get(f.STREAM), fields[f.TASK]), event)
        else:
            fields.pop(f.STREAM, None)  # the one that was waited on
            kind = event.engine, event.is_generic, f.TIMED_OUT in fields, f.ONLY_WAITED in fields
            self._add_without_ids((writer, event.report, *event.threads, kind, self._tasks), event)

    def _begin(self, key: object, event: Event) -> None:
        self._events[event] = None
        self._recent.setdefault(key, []).append(event)

    def _joins_latest(self, key: object, event: Event, seconds: float) -> bool:
        for latest in self._recent.get(key, ())[-1:]:
            if gap(latest.moment, event.moment) < seconds and fits(latest, event):
                merge(latest, event)
                return True
        return False

    def _add_with_ids(self, key: object, event: Event) -> None:
        """What one thread, or one report, says about one task at one moment."""
        if not self._joins_latest(key, event, _BURST_SECONDS):
            self._begin(key, event)
            self._tasks += 1

    def _add_without_ids(self, key: object, event: Event) -> None:
        """Each later call repeats a failure, and may do so without end: `ErrCode=507018, desc=[aicpu exception]`.

        Between two tasks, only the latest moment is kept apart from the rest. That moment may belong to the next task,
        since such a line often stands just before its task's line.
        """
        if self._joins_latest(key, event, _BURST_SECONDS):
            return
        recent = self._recent.get(key, [])
        if len(recent) > 1 and fits(recent[-2], recent[-1]):
            merge(recent[-2], recent[-1])
            del self._events[recent.pop()]
        self._begin(key, event)

    def _add_from_device(self, failure: Event) -> None:
        """Without ids, a kernel that fails again and again in the same way is one failure."""
        said = frozenset(pair for pair in failure.fields.items() if pair[0] is not f.DEVICE_TIME)
        if not self._joins_latest((failure.stream, said), failure, _BURST_SECONDS):
            self._begin((failure.stream, said), failure)

    def _add_refusal(self, writer: object, event: Event) -> None:
        """A parser's callers repeat its refusal in the next lines: `[Parse][KernelExtInfo] failed, op:a`."""
        is_of_caller, event.is_generic = event.is_generic, False
        is_near = any(event.place.line - each.place.line < _CALLER_LINES for each in self._recent.get(writer, ())[-1:])
        if not (is_of_caller and is_near and self._joins_latest(writer, event, _CALLER_SECONDS)):
            self._begin(writer, event)

    def take(self) -> list[Event]:
        """All that has come since the last time, in the order of files and lines."""
        self._device_threads.flush()
        events, self._events, self._recent = sorted(self._events, key=lambda each: each.place), {}, {}
        proofs: dict[object, Event] = {}
        for event in events:
            event.settle()
            if event.report and event.engine not in (None, PROGRAM, ERROR_LINES):
                proofs.setdefault(event.report, event)
        return [event for event in events if not _joins_own_report(event, proofs.get(event.report))]


def _joins_own_report(event: Event, proof: Event | None) -> bool:
    """The frameworks raise CANN's report as an exception: `RuntimeError: call aclnnAdd failed, detail:E39999: ...`.

    But a rank that raised a KeyError did not wait. If a wait follows that, it is another rank's.
    """
    if event.engine is not PROGRAM or not proof or not may_share_process(proof, event):
        return False
    is_own_fault = event.place < proof.place and "RuntimeError" not in event.last_words[0].text
    if is_own_fault and only_waited(proof.fields):
        event.fields.pop(f.PID, None)
        return False
    attach_secondary(proof, event)
    return True
