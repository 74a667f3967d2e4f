"""From lines to clean entries: out of JSON, split where they were joined, and joined where they were wrapped."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..tables.fields import FIELDS
from ..tables.vocabulary import patterns_in, without_digits
from .blocks import COLOUR
from .headers import HEADER_START, LONGEST_PREFIX, LineHeader, header_of, labels_in, without_prefix
from .lines import REACH
from .paths import Origin, origin_of

_HEADER_START = re.compile(HEADER_START)
_GREP_PATH = re.compile(r"([^\s:]{0,400}?\.(?:log|txt|out)(?:\.\w{1,8})?)(?::(?:\d{1,12}:)?|-\d{1,12}-)")
# A line that has none of these is one whole entry. Most lines are.
_NEEDS_CARE = re.compile(r'[\["\\&<](?:(?<!\[)|(?<=.\[)(?:FUNC:|[A-Z]{4,9}\] ?\w{1,20}\())')
_JSON_START = r"""[{\[] ?\{? ?"|^\s*"[^"]{0,80}" ?:|^\s*\""""
_LINE_BREAK = r"\r\n?|\n|\\r\\n|\\n|<br ?/?>"
_REPORT_SUFFIX = r"\.? ?\[FUNC:[^\]]{0,200}(?:\]|$)(?: ?\[(?:FILE|LINE|THREAD):[^\]]{0,200}\]){0,3}"
_PART_OF_REPORT = r"TraceBack \(most recent call last\):|Possible Cause:|Solution:"
_NEW_ENTRY = rf"{HEADER_START}|(?<=\S )(?:{_PART_OF_REPORT})|(?<=Inner Error!) |(?<=Internal error!) "

_MOST_STREAMS = 4096  # of one file. The lines of further writers are read as if they had no prefix.
_LONGEST_WRAPPED = 1 << 13
# How the second half of a wrapped message may begin, besides with the key of a field.
_AFTER_A_COMMA = (
    r"(?:fault |op |thread |stream |model |task |recently \w{1,10} task |AI CPU error )(?:\w{1,24} ?[=:\[])|"
    r"(?:\w{0,24}(?:_type|_size|_len|_info|Addr|Size|Offset|Type|Tick|No|Id)|opName|result|offset) ?[=:\[]|"
    r"(?:task_id|stream_id|tid|device_id|retcode) \d|serial number|an exception|\[aicpu |but |as |must be|parse not|"
    r"tsdaemon |the so name|and the entry|(?:in|out)put s|Now this kernel|which might"
)


class Evidence(NamedTuple):
    """One line of a log, counted from 1."""

    source: str
    line: int


class LogStream:
    """A file, or the lines of it that stand behind one launcher's prefix or one path from grep.

    `labels` tells it from its siblings, by the kind of name: `[rank5]` is not `[rank13]`, and node0.log is not
    node1.log, even if both have the same pid. Containers often do.
    """

    def __init__(self, origin: Origin, names: tuple[tuple[str, str], ...]) -> None:
        self.origin = origin
        self.labels = {without_digits(worker): worker or container for worker, container in names}
        self.worker = "".join(names[-1]).partition(" pid=")[0].strip("([]|: ") if names else ""
        pids = re.findall(r"pid=(\d{1,10})", " ".join(self.labels.values()))
        self.pid = int(pids[-1]) if pids else origin.pid
        if origin.pid is None:
            self.labels[without_digits(origin.name)] = origin.name


class Entry(NamedTuple):
    place: Evidence
    stream: LogStream
    header: LineHeader | None
    text: str  # after the header, but with any other prefix
    is_of_report: bool = False  # it ended as the entries of an error report do


class Entries:
    """Takes a file's lines in order, and gives their entries to `take`."""

    def __init__(self, source: str, take: Callable[[Entry], None]) -> None:
        self._source, self._take = source, take
        self.origin = origin_of(source)
        self.streams: dict[object, LogStream] = {}
        self._plain = self._stream((), None)
        self._wrapped: dict[LogStream, tuple[int, str]] = {}  # first halves, each with its line

    @property
    def has_first_half(self) -> bool:
        return bool(self._wrapped)

    def has_first_half_in(self, number: int) -> bool:
        return any(line == number for line, _ in self._wrapped.values())

    def read(self, number: int, line: str) -> None:
        is_whole = not self._wrapped and not _NEEDS_CARE.search(line)
        if is_whole and (header := header_of(line)) and not _is_first_half(line, header):
            self._take(Entry(Evidence(self._source, number), self._plain, header, line[header.end :]))
            return
        self.flush(before=number - REACH)
        # vLLM logs each request, and its user's text may say anything: `Received request 7: prompt: 'what is 507018?'`
        line, path = line.partition(" prompt: ")[0], None
        if grep := _GREP_PATH.match(line):
            path, line = grep[1], line[grep.end() :]
        self._read_texts(number, [line] if is_whole else _inner_lines(line), path)

    def _read_texts(self, number: int, texts: list[str], path: str | None) -> None:
        """The prefix of a line that holds others stands for each of them that has none."""
        writers = list(map(_writer_of, texts))
        for text, writer in zip(texts, writers, strict=True):
            self._read_text(number, text.rstrip(), self._stream(writer or writers[0], path))

    def flush(self, before: float = float("inf")) -> None:
        """Give up the first halves whose second half has not come in time."""
        for stream, (number, text) in list(self._wrapped.items()):
            if number < before:
                del self._wrapped[stream]
                self._give(number, text, stream)

    def _stream(self, names: tuple[tuple[str, str], ...], path: str | None) -> LogStream:
        if (names, path) not in self.streams:
            if len(self.streams) >= _MOST_STREAMS:
                return self._plain
            origin = self.origin
            if path is not None:
                # grep may have run anywhere, so its paths are taken to be beside the file that holds them.
                origin = origin_of(path, is_here=False)
                origin = origin._replace(folder=self.origin.folder + origin.folder)
            self.streams[names, path] = LogStream(origin, names)
        return self.streams[names, path]

    def _read_text(self, number: int, text: str, stream: LogStream) -> None:
        # A terminal or a mail program wraps a line without repeating its prefix.
        waiting = stream if stream in self._wrapped or stream is not self._plain else next(iter(self._wrapped), stream)
        if waiting in self._wrapped and (rest := _second_half(self._wrapped[waiting][1], text)):
            number, first_half = self._wrapped.pop(waiting)
            stream, text = waiting, f"{first_half} {rest}"
        for part, is_of_report in _split(text):
            if text.endswith(part) and _is_first_half(part, header_of(part)):
                if earlier := self._wrapped.pop(stream, None):
                    self._give(*earlier, stream)
                self._wrapped[stream] = number, part
            else:
                self._give(number, part, stream, is_of_report)

    def _give(self, number: int, text: str, stream: LogStream, is_of_report: bool = False) -> None:
        header = header_of(text)
        self._take(Entry(Evidence(self._source, number), stream, header, text[header and header.end :], is_of_report))


def _writer_of(text: str) -> tuple[tuple[str, str], ...]:
    header = _HEADER_START.search(text, 0, LONGEST_PREFIX)
    return labels_in(text[: header.start() if header else LONGEST_PREFIX])


def _is_first_half(text: str, header: LineHeader | None) -> bool:
    """Pastes are wrapped after a header, or after a comma:

    Aicpu kernel execute failed, device_id=5, stream_id=12, task_id=3391,
    soName=libpt_kernels.so, funcName=RunCpuKernel, kernelName=IndexFill
    """
    if header and header.end == len(text):
        return header.is_error
    return text.endswith(",") and len(text) < _LONGEST_WRAPPED and bool(patterns_in(text))


def _second_half(first_half: str, text: str) -> str | None:
    """A program's own line, such as "loss=0.5", may stand between the halves. So it must begin with words of ours."""
    if not first_half.endswith(","):
        return _after_header(text)
    rest = without_prefix(text)
    keys = "|".join(key for field in FIELDS.values() for key in field.keys)
    return rest if re.match(rf"(?:{keys}) ?[=:\[]|{_AFTER_A_COMMA}", rest) else None


def _after_header(text: str) -> str | None:
    """The second half of a line that was wrapped in or after its header. `[file.cc:7][tid:5]` is no prefix here."""
    if _HEADER_START.search(text):
        return None
    return text.strip() if "tid:" in text else without_prefix(text)


def _inner_lines(line: str) -> list[str]:
    lines: list[str] = []
    for text in _json_strings(line) if _is_json(line) else [line]:
        lines += re.split(_LINE_BREAK, text.replace("\xa0", " ").replace("&nbsp;", " ").replace("\\u00a0", " "))
    return lines


def _is_json(line: str) -> bool:
    """After a header, or in an exception, quotes are a part of the message."""
    start = '"' in line and re.search(_JSON_START, line[:LONGEST_PREFIX])
    return bool(start and not re.search(f"{HEADER_START}|Error: ", line[: start.start()]))


def _json_strings(line: str) -> list[str]:
    """What stands before the JSON, then each of its values that is a string. Keys and single words say nothing."""
    from json.decoder import scanstring  # type: ignore[attr-defined]

    position = line.index('"')
    texts = [line[:position]]
    while position >= 0:
        try:
            text, end = scanstring(line, position + 1, False)
        except ValueError:  # cut short, or not JSON after all
            return [*texts, line[position + 1 :]]
        if not line.startswith((":", " :"), end) and any(sign in text for sign in " =:\xa0\n"):
            texts.append(re.sub(COLOUR, "", text))
        position = line.find('"', end)
    return texts


def _split(text: str) -> list[tuple[str, bool]]:
    """A line may hold a whole report or several plog lines. Each part comes with whether it had a report's suffix."""
    parts = []
    pieces = re.split(_REPORT_SUFFIX, text) if "[FUNC:" in text else [text]
    for number, piece in enumerate(pieces, 1):
        *earlier, last = re.split(f"(?={_NEW_ENTRY})", piece)
        parts += [*((each, False) for each in earlier), (last, number < len(pieces))]
    return [(part.rstrip(), had_suffix) for part, had_suffix in parts if part.strip(". ")]
