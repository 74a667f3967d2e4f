"""A event is one message of one line, with who logged it, where and when."""

from typing import Any, NamedTuple

from ..read.headers import Header
from ..read.paths import Origin
from ..tables import fields as f
from ..tables.engines import Engine
from ..tables.fields import Field, Fields
from ..tables.patterns import Pattern, Role
from .messages import Message
from .tally import Place

LONGEST_QUOTE = 1000
IN_DEVICE_RUN = (Role.CLOSING, Role.KERNEL, Role.WORDS, Role.RELAY)
IN_REFUSAL = (Role.PARSER, Role.CALLER)
UNKNOWN_WORDS = Pattern("", role=Role.QUOTE, is_cause=True)


class LogStream:
    """A file, or the lines of it that stand behind one launcher's prefix or one path from grep."""

    def __init__(self, source: str, wrapper: str, origin: Origin) -> None:
        self.source, self.wrapper, self.origin = source, wrapper, origin


class Line(NamedTuple):
    """An entry, taken apart."""

    stream: LogStream
    place: Place
    header: Header | None
    words: str
    is_of_report: bool


class Event(NamedTuple):
    role: Role
    engine: Engine | None
    is_generic: bool
    facts: Fields
    cut: Field[Any] | None
    times: int
    place: Place
    stream: LogStream
    thread: str | None
    report: int | None  # which of its stream's error reports it is in
    is_of_device: bool
    quote: str | None  # its words, if they are worth showing


def event_of(line: Line, message: Message, report: int | None = None, is_of_device: bool = False) -> Event:
    wording, facts, engine, is_generic, cut = message
    quote = facts.get(f.CORE_ERROR) or facts.get(f.REPORT_TEXT)
    if wording.is_cause or wording.role is Role.WORDS:
        facts[f.LINE_TEXT] = quote = line.words[:LONGEST_QUOTE].strip()
    thread = line.header.thread if line.header else None
    times = int(wording.is_counted)
    return Event(
        wording.role,
        engine,
        is_generic,
        facts,
        cut,
        times,
        line.place,
        line.stream,
        thread,
        report,
        is_of_device,
        quote,
    )
