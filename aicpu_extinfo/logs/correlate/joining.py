"""Joining one machine's events into failures: one task of one process on one device, with every line about it.

Files come in any order, and a line often lacks some of the ids. So the events that know most are placed first.
"""

from __future__ import annotations

from collections.abc import Callable
from math import inf

from ..parse.events import Event
from ..tables import fields as f
from ..tables.codes import CATCH_ALL, OWN_CODE, WAIT, errcode
from ..tables.engines import AICPU, ERROR_LINES, HCCL
from ..tables.kernel_codes import kernel_code
from ..tables.patterns import JoinRole
from ..tables.times import HOUR, MINUTE, gap
from .device import host_side_of
from .index import ByKey, Timelines
from .merging import attach_secondary, fits, is_collective, may_share_process, merge, nearest, share_thread, thin_quotes

_AFTERMATH = MINUTE  # a failure makes other tasks and calls of its process fail within this time
_LONGEST_WAIT = 3 * HOUR  # HCCL waits for 30 minutes by default, and jobs raise that limit


def _key(event: Event) -> object:
    """What names a failure within its process."""
    if event.role is JoinRole.REFUSAL:
        return event.fields.get(f.OP), event.fields[f.MEANING]
    return event.fields.get(f.STREAM), event.fields.get(f.TASK)


def _taken(events: list[Event], is_wanted: Callable[[Event], object]) -> list[Event]:
    """Remove the wanted events from the list, and give them."""
    wanted = dict.fromkeys(filter(is_wanted, events))
    events[:] = [event for event in events if event not in wanted]
    return list(wanted)


class Joiner:
    def __init__(self) -> None:
        self.failures: list[Event] = []
        self._index, self._timelines = ByKey(), Timelines(())

    def join(self, events: list[Event]) -> list[Event]:
        """Gives the error lines that belong to no failure. It may be called again with later events."""
        order = {event: position for position, event in enumerate(events)}
        error_lines = _taken(events, lambda each: each.engine is ERROR_LINES)
        from_devices = _taken(events, lambda each: each.is_of_device and each.role is not JoinRole.HOST)
        unnamed = self._place_named(events)
        for event in sorted(from_devices, key=lambda each: f.TASK not in each.fields):
            self._place_from_device(event)
        self._place_unnamed(unnamed)
        unattached = [each for each in error_lines if not self._place_error_lines(each)]
        self._merge_codes_only()
        self.failures.sort(key=lambda each: order.get(each, -1))  # several may have begun on one line
        return unattached

    def _place_named(self, events: list[Event]) -> list[Event]:
        """Place the host's events that name a task, or an op whose blob was refused. Gives the rest."""
        named = _taken(events, lambda each: f.TASK in each.fields or each.role is JoinRole.REFUSAL)
        unplaced = [each for each in sorted(named, key=_how_little_it_knows) if not self._place_by_key(each)]
        self._timelines = Timelines(self.failures)
        return events + unplaced

    def _place_unnamed(self, events: list[Event]) -> None:
        for event in sorted(_taken(events, lambda each: not each.is_generic), key=_is_only_a_code):
            self._place_proof(event)
        # When a task fails, the other tasks and calls of its process fail or time out too. So the failures that may be
        # such are taken out, and placed again now that the others are known.
        doubtful = _taken(self.failures, lambda each: each.engine is HCCL or each.is_generic)
        if doubtful:
            self._timelines = Timelines(self.failures)
        doubtful.sort(key=lambda each: (each.is_generic, f.ONLY_WAITED in each.fields, each.place))
        for event in doubtful + _taken(events, lambda each: each.engine):
            self._place_secondary(event)
        for event in events:
            self._place_detail(event)

    def open_suspects(self, error_lines: list[Event], wait: Event) -> list[Event]:
        """Ranks wait for a rank that is in trouble. If all failures are waits, we did not know that rank's words:

            [ERROR] RUNTIME(4117,python3):... Device 3 has left the ring.

        So each process that logged errors near that time, and did not wait, counts as failed. Gives the other lines.
        """
        waiters, suspects = {None, *(each.pid for each in self.failures)}, dict[object, Event]()
        for lines in _taken(
            error_lines, lambda each: each.pid not in waiters and gap(each.moment, wait.moment) < _LONGEST_WAIT
        ):
            first = suspects.setdefault((lines.stream, lines.pid), lines)
            if first is not lines:
                merge(first, lines)
        self.failures += suspects.values()
        return error_lines

    def forget_older(self, kept: int) -> list[Event]:
        """Keep only the newest failures, whose lines may not all have come yet. Gives the others."""
        older, self.failures, self._index = self.failures[:-kept], self.failures[-kept:], ByKey()
        for failure in self.failures:
            self._index.add(failure, _key(failure))
        return older

    def _near(self, event: Event, is_candidate: Callable[[Event, Event], object]) -> list[Event]:
        return [failure for failure in self._timelines.around(event) if is_candidate(failure, event)]

    def _open(self, event: Event) -> None:
        self.failures.append(event)
        self._timelines.add(event)

    def _with_same_key(self, event: Event) -> list[Event]:
        """On Ascend 950, GE and the device name a task by its serial number, `task_sn`, in place of its id."""
        if f.WIDE_TASK in event.fields:
            same_number = self._index.find(event, event.fields[f.WIDE_TASK])
            if fitting := [each for each in same_number if fits(each, event, ignoring=(f.TASK, f.FLIP))]:
                event.fields.pop(f.FLIP, None)
                return fitting
        return [each for each in self._index.find(event, _key(event)) if fits(each, event)]

    def _place_by_key(self, event: Event) -> bool:
        failure = nearest(event, self._with_same_key(event))
        if failure:
            merge(failure, event)
        elif event.engine:
            failure = event
            self.failures.append(event)
            self._index.add(event, _key(event))
        if failure and f.TASK_SN in event.fields:
            self._index.add(failure, event.fields[f.TASK_SN])
        return failure is not None

    def _place_from_device(self, event: Event) -> None:
        same_ids = self._with_same_key(event) if event.fields.first(f.TASK, f.WIDE_TASK) is not None else []
        waiting = (each for each in self._timelines.around(event) if f.SCHEDULER_PID not in each.fields)
        candidates = same_ids or [each for each in waiting if each.role is JoinRole.HOST and fits(each, event)]
        if failure := host_side_of(event, candidates, has_same_ids=bool(same_ids)):
            merge(failure, event)
        else:
            self._open(event)
            self._index.add(event, _key(event))

    def _place_proof(self, event: Event) -> None:
        """It names its engine, but no task: `rtStreamSynchronize execute failed, reason=[aicpu timeout]`."""
        fitting = [each for each in self._near(event, fits) if each.role is not JoinRole.REFUSAL]
        if failure := nearest(event, _best_for_proof(event, fitting)):
            merge(failure, event)
        else:
            self._open(event)

    def _place_secondary(self, event: Event) -> None:
        """`runtime result = 507011` makes a failure only where nothing better explains it."""
        failure = nearest(event, self._near(event, _is_cause_of))
        if failure is None:
            self._open(event)
        elif failure.is_generic and f.TASK not in event.fields:
            merge(failure, event)
        else:
            attach_secondary(failure, event)
            if f.ONLY_WAITED in event.fields:
                _note_wait(failure, event)

    def _place_detail(self, event: Event) -> None:
        """`Launch kernel failed: Default/Cast-op4` proves nothing, so it never makes a failure."""
        if failure := nearest(event, self._near(event, fits)):
            merge(failure, event)

    def _place_error_lines(self, lines: Event) -> bool:
        """A line that is evidence of one failure is quoted there. The other lines go to the nearest failure.

        The device's clock cannot be compared with the host's. So a device's lines go to the process's first failure.
        """
        own = self._near(lines, _has_logged)
        if failure := nearest(lines, own[:1] if lines.is_of_device else own):
            owners = {place: each for each in (*own, failure) for place in each.evidence}
            for quote in lines.quotes:
                owners.get(quote.place, failure).quotes.append(quote)
            thin_quotes(failure)
        return failure is not None

    def _merge_codes_only(self) -> None:
        """At exit, every process of a job may log 507018 and nothing else. Together they make one failure."""
        first = None
        for event in _taken(self.failures, _is_only_a_code):
            if first and gap(first.moment, event.moment) < HOUR:
                pids = {first.pid, event.pid}
                merge(first, event)
                if len(pids) > 1:
                    first.fields.pop(f.PID, None)
            else:
                first = event
                self.failures.append(first)


def _best_for_proof(proof: Event, failures: list[Event]) -> list[Event]:
    """Those of the same engine, and best of the same thread or kind. One of an unknown engine must be near in time."""
    same_engine = [each for each in failures if each.engine is proof.engine]
    if not same_engine:
        return [each for each in failures if gap(each.moment, proof.moment) <= _AFTERMATH]
    same_thread = [each for each in same_engine if share_thread(each, proof)]
    return same_thread or _of_same_kind(proof, same_engine) or same_engine


def _of_same_kind(event: Event, failures: list[Event]) -> list[Event]:
    return [each for each in failures if (f.TIMED_OUT in each.fields) == (f.TIMED_OUT in event.fields)]


def _how_little_it_knows(event: Event) -> tuple[bool, bool, bool, bool]:
    return not event.engine, f.WIDE_TASK in event.fields, f.DEVICE not in event.fields, event.pid is None


def _is_only_a_code(event: Event) -> bool:
    is_of_aicpu_on_host = event.engine is AICPU and event.role is JoinRole.HOST
    return is_of_aicpu_on_host and event.fields.keys().isdisjoint((f.TASK, f.DEVICE, f.KERNEL, f.LIBRARY, f.RESULT))


def _note_wait(failure: Event, wait: Event) -> None:
    """If the failure has a reason of its own, the wait is another task's. Then only a quote can tell of the wait."""
    if _may_have_waited(failure):
        failure.fields.update(dict.fromkeys(WAIT, True))
    elif failure.engine is AICPU:
        failure.lines_to_quote |= {wait.place}


def _may_have_waited(failure: Event) -> bool:
    """A collective's AICPU kernel also fails when it gives up waiting. Then its code does not say what went wrong."""
    number = kernel_code(failure.fields)
    has_own_reason = number is not None and errcode(number) not in (OWN_CODE, CATCH_ALL)
    return failure.engine is AICPU and is_collective(failure.fields) and not has_own_reason


def _is_cause_of(failure: Event, event: Event) -> bool:
    devices = {event.fields.get(f.DEVICE), failure.fields.get(f.DEVICE)} - {None}
    if len(devices) > 1 or not may_share_process(failure, event):
        return False
    if event.engine is HCCL and (failure.engine is HCCL or is_collective(failure.fields)):
        return True  # each stream of a rank gives up at its own time
    return _only_follows(event, failure) and gap(event.moment, failure.moment) <= _AFTERMATH


def _only_follows(event: Event, failure: Event) -> bool:
    if f.ONLY_WAITED in event.fields:
        return True
    # `E89999: queryT(1) must be equal to ...`, seconds before a kernel fails, is a failure of its own.
    came_first = f.REPORT_TEXT in event.fields and (event.moment or inf) + 1 < (failure.moment or 0)
    return event.is_generic and f.GE_OP not in event.fields and not came_first


def _has_logged(failure: Event, lines: Event) -> bool:
    """Lines that name no process must at least be in the failure's file."""
    is_tied = lines.place.source in failure.first_lines if lines.pid is None else lines.pid == failure.pid
    is_evidence = failure.pid is None and any(quote.place in failure.evidence for quote in lines.quotes)
    return (is_tied or is_evidence) and may_share_process(failure, lines)
