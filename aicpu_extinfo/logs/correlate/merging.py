"""Whether two events may be about one failure, and how one of them takes in the other."""

from __future__ import annotations

import re
from math import inf
from typing import Any

from ..parse.events import MANY_QUOTES, Event, thinned
from ..tables import fields as f
from ..tables.engines import AICPU, OTHER
from ..tables.fields import Fields, LogField
from ..tables.times import HOUR, MINUTE, gap

MAX_EVIDENCE = 20
_MAX_THREADS, _MAX_TENSORS = 8, 32
_NAMES = (f.INFO_OP, f.OP, f.GE_OP, f.TF_OP, f.DEVICE_OP, f.OP_TYPE, f.KERNEL, f.LIBRARY, f.FUNCTION)
_COLLECTIVE = (
    r"libccl_kernel|RunAicpuRpcSrv|RunAicpuKfc|\bHc(?:om|cl)[A-Z_]|MoeDistribute|"
    r"\baiv_(?:all|reduce_scatter|broadcast|scatter)"
)


def is_collective(fields: Fields) -> bool:
    """By the names of its op and kernel. If it has none, a report from HCCL tells."""
    names = " ".join([fields[field] for field in _NAMES if field in fields])
    return bool(re.search(_COLLECTIVE, names)) if names else (fields.get(f.REPORT_CODE) or "").startswith("EI")


def only_waited(fields: Fields) -> bool:
    return f.ONLY_WAITED in fields or (f.TIMED_OUT in fields and is_collective(fields))


def may_share_process(one: Event, other: Event) -> bool:
    """A container has the same pids each time it starts. So lines that are hours apart are of different processes."""
    if len({one.pid, other.pid} - {None}) > 1 or gap(one.moment, other.moment) > HOUR:
        return False
    return one.labels is other.labels or all(one.labels.get(kind, name) == name for kind, name in other.labels.items())


def fits(failure: Event, other: Event, ignoring: tuple[LogField[Any], ...] = ()) -> bool:
    """Whether nothing shows that the two are about different failures. What one of them lacks does not count."""
    if not _may_be_of_one_kind(failure, other):
        return False
    for field, value in other.fields.items():
        if field.identifies and failure.fields.get(field) not in (None, value) and field not in ignoring:
            return False
    return may_share_process(failure, other) and not _is_of_another_run(failure, other)


def _may_be_of_one_kind(one: Event, other: Event) -> bool:
    if one.is_generic or other.is_generic:
        return True
    return one.engine is other.engine and (f.ONLY_WAITED in one.fields) == (f.ONLY_WAITED in other.fields)


def _is_of_another_run(failure: Event, other: Event) -> bool:
    """Two runs of a job may fail in the same task. Two files that tell of one failure give about the same time."""
    is_in_another_file = f.TASK in other.fields and other.place.source not in failure.first_lines
    return is_in_another_file and gap(failure.moment, other.moment) > MINUTE


def share_thread(one: Event, other: Event) -> bool:
    return not one.threads.isdisjoint(other.threads) and gap(one.moment, other.moment) < 1


def nearest(event: Event, failures: list[Event]) -> Event | None:
    """First in the same thread or report, then in time, then in the file."""
    source, line = event.place

    def distance(failure: Event) -> tuple[bool, float, bool, float]:
        is_beside = share_thread(failure, event) or (event.report is not None and failure.report is event.report)
        apart = inf if None in (failure.moment, event.moment) else gap(failure.moment, event.moment)
        lines = min((abs(place.line - line) for place in failure.evidence if place.source == source), default=inf)
        return not is_beside, apart, failure.stream is not event.stream, lines

    return min(failures, key=distance) if len(failures) > 1 else next(iter(failures), None)


def merge(failure: Event, other: Event) -> None:
    """Take in all that `other` knows about the same failure. Where both know a field, the failure's stays."""
    fields = failure.fields
    if other.moment is not None and (failure.moment is None or other.moment < failure.moment):
        fields[f.TIME], failure.moment = other.fields[f.TIME], other.moment
    if f.TENSORS in fields and f.TENSORS in other.fields:
        fields[f.TENSORS] = tuple(dict.fromkeys(fields[f.TENSORS] + other.fields[f.TENSORS]))[:_MAX_TENSORS]
    for field, value in other.fields.items():
        fields.setdefault(field, value)
    if len(failure.threads) < _MAX_THREADS:
        failure.threads |= other.threads
    if _knows_engine_better(other, failure):
        failure.engine, failure.is_generic = other.engine, other.is_generic
    failure.times += other.times
    _add_lines(failure, other)


def _knows_engine_better(event: Event, failure: Event) -> bool:
    if not failure.is_generic or not event.engine:
        return False
    return failure.engine in (None, OTHER) or not event.is_generic


def attach_secondary(failure: Event, other: Event) -> None:
    """Take in what only came of the failure. Its ids are another task's, and its words may not be the cause."""
    for field, value in other.fields.items():
        if field.is_of_process:
            failure.fields.setdefault(field, value)
    if failure.engine is not AICPU:
        failure.fields.add(f.CURRENT_DEVICE, other.fields.get(f.DEVICE))
    if failure.moment is None and other.moment is not None:
        failure.fields[f.TIME], failure.moment = other.fields[f.TIME], other.moment
    _add_lines(failure, other)


def thin_quotes(failure: Event) -> None:
    if len(failure.quotes) > 2 * MANY_QUOTES:
        failure.quotes = thinned(sorted(failure.quotes))


def _add_lines(failure: Event, other: Event) -> None:
    if len(failure.evidence) < MAX_EVIDENCE or other.place < failure.evidence[-1]:
        failure.evidence = sorted({*failure.evidence, *other.evidence})[:MAX_EVIDENCE]
    failure.first_lines = other.first_lines | failure.first_lines
    if other.labels is not failure.labels:
        failure.labels = other.labels | failure.labels
    failure.quotes += other.quotes
    thin_quotes(failure)
