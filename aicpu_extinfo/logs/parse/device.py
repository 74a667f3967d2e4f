"""The clues in a line that a device logged. The pid in its header is the scheduler's, never the host's."""

from __future__ import annotations

from ..tables import fields as f
from ..tables.fields import Facts
from ..tables.patterns import Role, Wording
from .events import IN_DEVICE_RUN, UNKNOWN_WORDS, Clue, Line, clue_of
from .messages import Message

_LONGEST_CAUSE = 4096
_RUN_NO_KERNEL = ("HCCL", "TSCH", "KERNEL")  # modules. The last is Linux.
_OF_KERNEL = Wording("", role=Role.WORDS)


def device_clues(line: Line, messages: list[Message]) -> list[Clue]:
    is_error = line.header.is_error if line.header else "ERROR" in line.words
    known = [each for each in messages if _counts_on_device(each.wording, is_error)]
    if is_error and not known:
        is_of_kernel = not line.header or line.header.module not in _RUN_NO_KERNEL
        known = [Message(_OF_KERNEL if is_of_kernel else UNKNOWN_WORDS, Facts())]
    return [device_clue(line, each) for each in known if each.wording.role is not Role.NOISE]


def device_clue(line: Line, message: Message) -> Clue:
    facts, origin = message.facts, line.speaker.origin
    facts.add(f.PID, origin.pid)
    facts.add(f.DEVICE, origin.device)
    if line.header:
        facts.add(f.SCHEDULER_PID, line.header.pid)
        facts.add(f.DEVICE_TIME, line.header.time)
    if message.wording.role in (Role.WORDS, Role.PARSER):
        facts[f.CAUSE] = line.words[:_LONGEST_CAUSE].strip()
    return clue_of(line, message, is_of_device=True)


def _counts_on_device(wording: Wording, is_error: bool) -> bool:
    if wording.role is Role.HOST:  # a kernel may use the host's words in a message of its own
        return is_error and wording.proves is not None and wording.proves.runs_on_both_sides
    return wording.role in (*IN_DEVICE_RUN, Role.SCHEDULER, Role.PARSER, Role.NOISE)
