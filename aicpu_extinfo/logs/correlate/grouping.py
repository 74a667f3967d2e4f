"""Merging the events that surely belong together, as they come."""

from ..parse.events import Event
from ..tables import fields as f
from ..tables.engines import ERROR_LINES
from ..tables.patterns import JoinRole
from ..tables.times import gap
from .device import DeviceThreads
from .merging import fits, merge

_BURST_SECONDS = 0.1  # one thread logs the lines of one failure within milliseconds
_CALLER_SECONDS, _CALLER_LINES = 1.0, 50


class Grouper:
    def __init__(self) -> None:
        self._device_threads = DeviceThreads(self._add_from_device)
        self.fallbacks: dict[object, Event] = {}
        self._events: list[Event] = []
        self._latest: dict[object, Event] = {}  # for each key, the event into which the next one may be merged
        # How many lines have named a task. Lines without ids are merged only if no such line stands between them.
        self._task_lines = 0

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
        elif event.engine is ERROR_LINES:
            self._events.append(event)
        elif event.role is JoinRole.REFUSAL:
            self._add_refusal(writer, event)
        else:
            self._add_to_burst((writer, event.report, *event.threads), event)

    def _merge_or_begin(self, key: object, event: Event, seconds: float) -> None:
        latest = self._latest.get(key)
        if latest and gap(latest.moment, event.moment) < seconds and fits(latest, event):
            merge(latest, event)
        else:
            self._latest[key] = event
            self._events.append(event)

    def _add_to_burst(self, writer: object, event: Event) -> None:
        """A burst is what one thread, or one report, says about one task at one moment.

        A line without ids, such as `ErrCode=507018, desc=[aicpu exception]`, may stand just before its task's line or
        long after. So such lines are merged only with their like, and find their task later.
        """
        fields = event.fields
        if f.TASK in fields:
            self._task_lines += 1
            self._merge_or_begin((writer, (fields.get(f.STREAM), fields[f.TASK])), event, _BURST_SECONDS)
            return
        fields.pop(f.STREAM, None)  # without a task, it is the stream that a call waited on
        kind = event.engine, event.is_generic, f.TIMED_OUT in fields, f.ONLY_WAITED in fields
        self._merge_or_begin((writer, kind, self._task_lines), event, _BURST_SECONDS)

    def _add_from_device(self, failure: Event) -> None:
        """Without ids, a kernel that fails again and again in the same way is one failure."""
        said = frozenset(pair for pair in failure.fields.items() if pair[0] is not f.DEVICE_TIME)
        self._merge_or_begin((failure.stream, said), failure, _BURST_SECONDS)

    def _add_refusal(self, writer: object, event: Event) -> None:
        """A parser's callers repeat its refusal in the next lines: `[Parse][KernelExtInfo] failed, op:a`."""
        is_of_caller, event.is_generic = event.is_generic, False
        is_near = event.place.line - self._latest.get(writer, event).place.line < _CALLER_LINES
        self._merge_or_begin(writer, event, _CALLER_SECONDS if is_of_caller and is_near else 0)

    def take(self) -> list[Event]:
        """All that has come since the last time, in the order of files and lines."""
        self._device_threads.flush()
        events, self._events, self._latest = sorted(self._events, key=lambda each: each.place), [], {}
        for event in events:
            event.settle()
        return events
