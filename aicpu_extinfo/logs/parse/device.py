"""The events in a line that a device logged. The pid in its header is the scheduler's, never the host's."""

from __future__ import annotations

from ..tables import fields as f
from ..tables.fields import Fields
from ..tables.patterns import Pattern, Role
from .events import IN_DEVICE_RUN, UNKNOWN_WORDS, Event, Line, event_of
from .messages import Message

_LONGEST_CAUSE = 4096
_RUN_NO_KERNEL = ("HCCL", "TSCH", "KERNEL")  # modules. The last is Linux.
_OF_KERNEL = Pattern("", role=Role.WORDS)


def device_events(line: Line, messages: list[Message]) -> list[Event]:
    is_error = line.header.is_error if line.header else "ERROR" in line.words
    known = [each for each in messages if _counts_on_device(each.wording, is_error)]
    if is_error and not known:
        is_of_kernel = not line.header or line.header.module not in _RUN_NO_KERNEL
        known = [Message(_OF_KERNEL if is_of_kernel else UNKNOWN_WORDS, Fields())]
    return [device_event(line, each) for each in known if each.wording.role is not Role.NOISE]


def device_event(line: Line, message: Message) -> Event:
    facts, origin = message.facts, line.stream.origin
    facts.add(f.PID, origin.pid)
    facts.add(f.DEVICE, origin.device)
    if line.header:
        facts.add(f.SCHEDULER_PID, line.header.pid)
        facts.add(f.DEVICE_TIME, line.header.time)
    if message.wording.role in (Role.WORDS, Role.PARSER):
        facts[f.CAUSE] = line.words[:_LONGEST_CAUSE].strip()
    return event_of(line, message, is_of_device=True)


def _counts_on_device(wording: Pattern, is_error: bool) -> bool:
    if wording.role is Role.HOST:  # a kernel may use the host's words in a message of its own
        return is_error and wording.engine is not None and wording.engine.runs_on_both_sides
    return wording.role in (*IN_DEVICE_RUN, Role.PARSER, Role.NOISE)
