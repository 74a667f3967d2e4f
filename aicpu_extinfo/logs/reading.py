"""Reading one file's entries into events."""

from __future__ import annotations

import re

from .correlate.grouping import Gatherer
from .parse.device import device_events
from .parse.events import Line, LogStream
from .parse.host import HostLines
from .parse.messages import vocabulary
from .parse.tally import Place, Tally
from .read.entries import Entry
from .read.headers import Header, header_of
from .read.paths import Origin, origin_of

_SAYS_ERROR = re.compile(r"\b(?:ERROR|CRITICAL|FATAL)\b|(?:[Ee]rror\]?|Exception): |Assertion `|Segmentation fault")


class Reader:
    """Takes the entries in order, and gives their events to the gatherer."""

    def __init__(self, source: str, number: int, gatherer: Gatherer, errors: Tally) -> None:
        self._source, self._origin, self._number = source, origin_of(source), number
        self._gatherer, self._take, self._errors = gatherer, gatherer.add, errors
        self._vocabulary = vocabulary()
        self._streams: dict[tuple[str, str | None], HostLines] = {}

    def read(self, entry: Entry) -> None:
        number, text, wrapper, path, is_of_report = entry
        on_host = self._streams.get((wrapper, path)) or self._new_stream(wrapper, path)
        place = self._number, number, self._source
        words, header = text, header_of(text)
        if not header:
            self._count(place, text)
        else:
            words = text[header.end :]
            if header.is_error:
                self._errors.add(place, text, header.time)
        messages = self._vocabulary.messages_in(words)
        line = Line(on_host.stream, place, header, words.removesuffix(".") if is_of_report else words, is_of_report)
        if (header and header.is_of_device) or on_host.stream.origin.is_device_log:
            for event in device_events(line, messages):
                self._take(event)
        else:
            on_host.read(line, messages)

    def read_unknown(self, number: int, text: str) -> None:
        """A line in which the search found no keyword but ERROR. A log may have very many, so this is a short way."""
        header, on_host = header_of(text), self._streams.get(("", None))
        place = self._number, number, self._source
        if not header and not self._origin.is_device_log:
            self._count(place, text)
        elif on_host and header and self._extends_spell(on_host.stream, place, header, text[header.end :]):
            self._errors.add(place, text, header.time)
        else:
            self.read(Entry(number, text, "", None))

    def _count(self, place: Place, text: str) -> None:
        """A line that has no header."""
        if _SAYS_ERROR.search(text):
            self._errors.add(place, text, None)

    def _extends_spell(self, stream: LogStream, place: Place, header: Header, words: str) -> bool:
        is_of_host = not header.is_of_device and not self._origin.is_device_log
        return (
            is_of_host
            and header.is_error
            and self._gatherer.extend_spell(stream, header.pid, header.time, place, words)
        )

    def _new_stream(self, wrapper: str, path: str | None) -> HostLines:
        origin = self._origin
        if path is not None:
            # grep may have run anywhere, so its paths are taken to be beside the file that holds them.
            origin = origin_of(path, is_here=False)
            origin = origin._replace(folder=self._origin.folder + origin.folder)
        self._streams[wrapper, path] = HostLines(LogStream(path or self._source, wrapper, origin), self._take)
        return self._streams[wrapper, path]

    def flush(self) -> None:
        for on_host in self._streams.values():
            on_host.flush()

    def origins(self) -> set[Origin]:
        """The files that this one is or quotes, or stands for because it has their lines."""
        origins = {self._origin}
        for on_host in self._streams.values():
            origin = on_host.stream.origin
            origins |= {origin, *(origin._replace(pid=pid, has_runtime_lines=True) for pid in on_host.runtime_pids)}
        return origins
