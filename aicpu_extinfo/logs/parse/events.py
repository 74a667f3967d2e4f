"""An event is what one entry says, with who logged it, where and when. Merged events make a failure."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..read.entries import Entry, Evidence
from ..tables import fields as f
from ..tables.engines import Engine
from ..tables.fields import Fields
from ..tables.patterns import JoinRole
from ..tables.times import seconds
from ..tables.vocabulary import without_digits

MANY_QUOTES = 1000  # then they are thinned
_FIRST_KINDS, _LAST_KINDS, _MOST_ALIKE = 40, 10, 16


class ErrorLine(NamedTuple):
    """The words of a line of CANN's, without its header or prefix."""

    place: Evidence
    text: str
    is_explained: bool = False  # an incident tells all that the line says


def thinned(quotes: Iterable[ErrorLine]) -> list[ErrorLine]:
    """A process may log errors without end. We keep the first kinds of line and the last, and a few of each kind.

    Lines of one kind differ only in their numbers. That may be the point, as in these rows of HCCL's link table:

        |  192.168.2.199(8)  |  16666  |  192.168.2.197(10)  |  client  | time out |
        |  192.168.2.199(8)  |  16666  |  192.168.2.196(11)  |  client  | time out |
    """
    by_kind: dict[bytes, dict[str, ErrorLine]] = {}
    for quote in quotes:
        alike = by_kind.setdefault(b"" if quote.is_explained else without_digits(quote.text), {})
        if len(alike) < _MOST_ALIKE:
            alike.setdefault(quote.text, quote)
    kinds = list(by_kind.values())
    del kinds[_FIRST_KINDS:-_LAST_KINDS]
    return sorted(quote for alike in kinds for quote in alike.values())


class ErrorReport:
    """Lines without a header that belong together: CANN's report, and the exception that may hold it.

    Only one of them says whose they are, and it may be the last. So their events share this, and read it later.
    """

    def __init__(self, is_warning: bool) -> None:
        self.fields = Fields()
        self.has_head = False
        self.is_warning = is_warning


class Event:
    __slots__ = (
        "engine",
        "evidence",
        "fields",
        "first_lines",
        "is_generic",
        "is_of_device",
        "labels",
        "lines_to_quote",
        "moment",
        "quotes",
        "report",
        "role",
        "stream",
        "threads",
        "times",
    )

    def __init__(
        self, entry: Entry, fields: Fields, engine: Engine | None = None, role: JoinRole = JoinRole.HOST
    ) -> None:
        place, header, self.stream = entry.place, entry.header, entry.stream
        self.fields, self.role = fields, role
        self.engine = engine  # an event with no engine proves no failure
        self.is_generic = True  # a generic event may be only the sign of a failure on another engine
        self.is_of_device = role is JoinRole.DEVICE or is_of_device(entry)
        self.evidence, self.first_lines = [place], {place.source: place.line}
        self.labels = self.stream.labels
        self.threads = {header.thread} if header and header.thread else set()
        self.times = 0  # how many of its messages each stand for the whole failure
        self.report: ErrorReport | None = None
        self.quotes: list[ErrorLine] = []
        self.lines_to_quote: frozenset[Evidence] = frozenset()  # although a pattern explains them
        # The pid in a device's header is the scheduler's, and its clock is not the host's.
        if header:
            fields.add(f.SCHEDULER_PID if self.is_of_device else f.PID, header.pid)
            fields.add(f.DEVICE_TIME if self.is_of_device else f.TIME, header.time)
        if self.is_of_device:
            fields.add(f.PID, self.stream.origin.pid)
            fields.add(f.DEVICE, self.stream.origin.device)
        self.moment = seconds(fields.get(f.TIME))

    def settle(self) -> None:
        """Take what the rest of its report says, once that has been read. A launcher's pid may be a parent's."""
        if self.report:
            self.fields = Fields(self.report.fields | self.fields)
            self.moment = seconds(self.fields.get(f.TIME))
        if not self.is_of_device:
            self.fields.add(f.PID, self.stream.pid)

    @property
    def pid(self) -> int | None:
        return self.fields.get(f.PID)

    @property
    def place(self) -> Evidence:
        return self.evidence[0]


def is_of_device(entry: Entry) -> bool:
    return entry.stream.origin.is_device_log or bool(entry.header and entry.header.is_of_device)
