"""Reading one file's entries into clues."""

from __future__ import annotations

import re
from collections.abc import Callable

from .clues import Clue, Line, Speaker
from .device_lines import device_clues
from .entries import Entry
from .headers import header_of
from .host_lines import HostLines
from .messages import vocabulary
from .origins import Origin, origin_of
from .tally import Tally

_SAYS_ERROR = re.compile(r"\b(?:ERROR|CRITICAL|FATAL)\b|(?:[Ee]rror\]?|Exception): |Assertion `|Segmentation fault")


class Reader:
    """Takes the entries in order, and gives their clues to `take`."""

    def __init__(self, source: str, number: int, take: Callable[[Clue], None], errors: Tally) -> None:
        self._source, self._origin, self._number = source, origin_of(source), number
        self._take, self._errors = take, errors
        self._vocabulary = vocabulary()
        self._speakers: dict[tuple[str, str | None], HostLines] = {}

    def read(self, entry: Entry) -> None:
        number, text, wrapper, path, is_of_report = entry
        on_host = self._speakers.get((wrapper, path)) or self._new_speaker(wrapper, path)
        place = self._number, number, self._source
        if header := header_of(text):
            words, is_error, time, is_of_device = text[header.end :], header.is_error, header.time, header.is_of_device
        else:
            words, is_error, time, is_of_device = text, bool(_SAYS_ERROR.search(text)), None, False
        if is_error:
            self._errors.add(place, text, time)
        messages = self._vocabulary.messages_in(words)
        line = Line(on_host.speaker, place, header, words.removesuffix(".") if is_of_report else words, is_of_report)
        if is_of_device or on_host.speaker.origin.is_device_log:
            for clue in device_clues(line, messages):
                self._take(clue)
        else:
            on_host.read(line, messages)

    def _new_speaker(self, wrapper: str, path: str | None) -> HostLines:
        origin = self._origin
        if path is not None:
            # grep may have run anywhere, so its paths are taken to be beside the file that holds them.
            origin = origin_of(path, is_here=False)
            origin = origin._replace(folder=self._origin.folder + origin.folder)
        self._speakers[wrapper, path] = HostLines(Speaker(path or self._source, wrapper, origin), self._take)
        return self._speakers[wrapper, path]

    def flush(self) -> None:
        for on_host in self._speakers.values():
            on_host.flush()

    def origins(self) -> set[Origin]:
        """The files that this one is or quotes, or stands for because it has their lines."""
        origins = {self._origin}
        for on_host in self._speakers.values():
            origin = on_host.speaker.origin
            origins |= {origin, *(origin._replace(pid=pid, has_runtime_lines=True) for pid in on_host.runtime_pids)}
        return origins
