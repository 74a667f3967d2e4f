"""From lines to clean entries: out of JSON, split where they were joined, and joined where they were wrapped."""

import re
from collections.abc import Callable, Iterable
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import NamedTuple

from ..parse.messages import vocabulary
from .headers import HEADER_START, is_only_header
from .lines import COLOUR, MAY_CONTINUE, NEARBY, ONLY_ERROR, SHORT_LINE, WRAP_DISTANCE

_COLOUR = re.compile(COLOUR)  # as JSON gives it back
_JSON_START = re.compile(r"""[{\[] ?\{? ?"|^\s*"[^"]{0,80}" ?:|^\s*\"""")
_LINE_BREAK = re.compile(r"\r\n?|\n|\\r\\n|\\n|<br ?/?>")
_REPORT_SUFFIX = re.compile(r"\.? ?\[FUNC:[^\]]{0,200}(?:\]|$)(?: ?\[(?:FILE|LINE|THREAD):[^\]]{0,200}\]){0,3}")
_PART_OF_REPORT = r"TraceBack \(most recent call last\):|Possible Cause:|Solution:"
_NEW_ENTRY = re.compile(rf"{HEADER_START}|(?<=\S )(?:{_PART_OF_REPORT})|(?<=Inner Error!) |(?<=Internal error!) ")
_HEADER_START = re.compile(HEADER_START)

# What grep puts before a line, and what launchers put before the lines of each worker.
_GREP_PATH = re.compile(r"([^\s:]{0,400}?\.(?:log|txt|out)(?:\.\w{1,8})?)(?::(?:\d{1,12}:)?|-\d{1,12}-)")
_WRAPPERS = r"\([\w.:\- ]{1,60} pid=\d{1,10}[^)]{0,40}\)|\[(?:rank|default)\d{1,6}\]|\[\d{1,6},\d{1,6}\](?=<std)"
_WRAPPER = re.compile(rf"{_WRAPPERS}|^\S{{1,80}} {{1,40}}\||^ {{0,3}}\d{{1,4}}:(?= )")
_LONGEST_PREFIX = 300
# Anything that a logger may put before the second half of a wrapped message: those, times, levels and places.
_PREFIX = re.compile(
    rf"(?:\S{{1,80}} {{1,40}}\|)?(?:{_WRAPPERS}|<std\w{{3}}>|[\s:>|]|[\d\-:.,/TZ+]{{2,40}}|[A-Z]{{4,8}}\b|"
    r"\[(?!aicpu )[^\]]{0,120}\]|std(?:out|err) [FP] ){0,200}"
)
_LOGGERS_PREFIX = re.compile(
    rf"(?:\S{{1,80}} {{1,40}}\|)?(?:{_WRAPPERS}|<std\w{{3}}>|[\s:>]|\d[\d\-:.,/TZ+]{{4,40}}|ERROR |"
    r"\[[\w./]{1,80}:\d{1,6}\]|std(?:out|err) [FP] ){0,200}"
)
_LONGEST_WRAPPED = 1 << 13
_NEEDS_CARE = re.compile(r"[\[\\&<\r](?:(?<!\[)|FUNC:|[A-Z]{4,9}\] ?\w{1,20}\()")
_KEY = re.compile(
    r"(?:fault |op |thread |stream |model |task |recently \w{1,10} task |AI CPU error )?([a-z]\w{0,24}) ?[=:\[]"
)
_WORDS_AFTER_A_COMMA = re.compile(
    r"(?:task_id|stream_id|tid|device_id|retcode) \d|serial number|an exception|\[aicpu |but |as |must be|parse not|"
    r"tsdaemon |the so name|and the entry|(?:in|out)put s|Now this kernel|which might"
)


class Entry(NamedTuple):
    line: int
    text: str
    wrapper: str  # the launchers' prefixes. Lines behind the same one come from the same worker.
    path: str | None  # the file that grep found it in
    is_of_report: bool = False  # it ended as the entries of an error report do


class Entries:
    """Takes a file's lines in order, and gives their entries to `take`. Simple ERROR lines go to `take_unknown`."""

    def __init__(self, take: Callable[[Entry], None], take_unknown: Callable[[int, str], None]) -> None:
        self._take, self._take_unknown = take, take_unknown
        self._wrapped: dict[tuple[str, str | None], tuple[Entry, int]] = {}  # first halves, each with its last line

    def read(self, lines: Iterable[tuple[int, bytes, int]], first_number: int) -> None:
        for number, data, use in lines:
            if use == MAY_CONTINUE and not self._wrapped:
                continue
            line = data.decode(errors="backslashreplace").rstrip()
            is_plain = not self._wrapped and _is_plain(line)
            if use == ONLY_ERROR and (is_plain or (not self._wrapped and _is_of_another_program(line))):
                self._take_unknown(first_number + number, line)
            elif is_plain:
                self._take(Entry(first_number + number, line, "", None))
            else:
                self._read_line(first_number + number, line, use > NEARBY or not self._wrapped)

    def _read_line(self, number: int, line: str, has_keyword: bool) -> None:
        if self._wrapped:
            self.flush(before=number - WRAP_DISTANCE)
        line, path = line.lstrip("\ufeff\0"), None
        if grep := _GREP_PATH.match(line):
            path, line = grep[1], line[grep.end() :]
        outer = ""
        for position, text in enumerate(_inner_lines(line)):
            own = _wrapper_of(text)
            outer = outer if position else own  # the prefix of a line that holds others stands for all of them
            self._read_text(Entry(number, text.rstrip(), own or outer, path), has_keyword)

    def _read_text(self, entry: Entry, has_keyword: bool) -> None:
        last_line = entry.line
        if whole := self._joined_to_first_half(entry, has_keyword):
            entry = whole
        elif not has_keyword:
            return
        for text, is_of_report in _split(entry.text):
            part = Entry(entry.line, text, entry.wrapper, entry.path, is_of_report)
            if _is_first_half(text) and entry.text.endswith(text):
                self._end_wrapped((entry.wrapper, entry.path))
                self._wrapped[entry.wrapper, entry.path] = part, last_line
            else:
                self._take(part)

    def _joined_to_first_half(self, entry: Entry, has_keyword: bool) -> Entry | None:
        key = entry.wrapper, entry.path
        if key == ("", None) and key not in self._wrapped:
            # A terminal or a mail program wraps a line without repeating its prefix.
            key = next((each for each, (_, line) in self._wrapped.items() if line == entry.line - 1), key)
        if key not in self._wrapped:
            return None
        first_half, last_line = self._wrapped[key]
        if is_only_header(first_half.text):
            rest = without_prefix(entry.text) if entry.wrapper else entry.text.strip()
            goes_on = entry.line == last_line + 1 and not _HEADER_START.search(entry.text)
        else:
            rest = _after(_PREFIX, entry.text)
            goes_on = _is_second_half(rest) and len(first_half.text) < _LONGEST_WRAPPED
        if goes_on:
            del self._wrapped[key]
            return first_half._replace(text=f"{first_half.text} {rest}")
        if has_keyword and vocabulary().messages_in(rest):
            self._end_wrapped(key)
        return None

    def _end_wrapped(self, key: tuple[str, str | None]) -> None:
        if key in self._wrapped:
            self._take(self._wrapped.pop(key)[0])

    def flush(self, before: float = float("inf")) -> None:
        """Give up the first halves whose second half has not come in time."""
        for key in [key for key, (_, last_line) in self._wrapped.items() if last_line < before]:
            self._end_wrapped(key)


def _is_plain(line: str) -> bool:
    """Whether a line is one whole entry, just as CANN wrote it. Most are, and they need none of the steps here."""
    return bool(_HEADER_START.match(line)) and not _NEEDS_CARE.search(line, 1) and not _is_first_half(line)


def _is_of_another_program(line: str) -> bool:
    return not _HEADER_START.search(line) and line.isprintable() and not _GREP_PATH.match(line) and '"' not in line


def _is_first_half(text: str) -> bool:
    last = text[-1:]
    return last == "," or ((last == "]" or len(text) < SHORT_LINE) and is_only_header(text))


def _after(pattern: re.Pattern[str], text: str) -> str:
    prefix = pattern.match(text)
    return text[prefix.end() :] if prefix else text


def without_prefix(text: str) -> str:
    """The words of a line that has no header, without what launchers and loggers put before them."""
    return _after(_LOGGERS_PREFIX, text)


def _is_second_half(text: str) -> bool:
    """A program's own line, such as "loss=0.5", may stand between the halves. So one of its keys must be ours."""
    if _WORDS_AFTER_A_COMMA.match(text):
        return True
    return bool(_KEY.match(text)) and not vocabulary().words.isdisjoint(_KEY.findall(text, 0, _LONGEST_PREFIX))


def _inner_lines(line: str) -> list[str]:
    texts = _json_strings(line) if _is_json(line) else [line]
    lines: list[str] = []
    for text in texts:
        if not text.isascii() or "&" in text or "\\u" in text:
            text = text.replace("\xa0", " ").replace("&nbsp;", " ").replace("\\u00a0", " ")
        lines += _LINE_BREAK.split(text) if "\\" in text or "<" in text or not text.isprintable() else [text]
    return lines


def _is_json(line: str) -> bool:
    """After a header, quotes are a part of the message."""
    start = '"' in line and _JSON_START.search(line, 0, _LONGEST_PREFIX)
    return bool(start and not _HEADER_START.search(line, 0, start.start()))


def _json_strings(line: str) -> list[str]:
    """What stands before the JSON, then each of its values that is a string. Keys and single words say nothing."""
    position = line.index('"')
    texts = [line[:position]]
    while position >= 0:
        try:
            text, end = scanstring(line, position + 1, False)
        except ValueError:  # cut short, or not JSON after all
            return [*texts, line[position + 1 :]]
        if not line.startswith((":", " :"), end) and any(sign in text for sign in " =:\xa0"):
            texts.append(_COLOUR.sub("", text))
        position = line.find('"', end)
    return texts


def _wrapper_of(text: str) -> str:
    header = _HEADER_START.search(text, 0, _LONGEST_PREFIX)
    return " ".join(_WRAPPER.findall(text, 0, header.start() if header else _LONGEST_PREFIX))


def _split(text: str) -> list[tuple[str, bool]]:
    """A line may hold a whole report or several plog lines. Each part comes with whether it had a report's suffix."""
    *closed, rest = _REPORT_SUFFIX.split(text)
    parts = []
    # The suffix becomes a stop, which shows that the last value is whole.
    for piece, had_suffix in (*((f"{each}.", True) for each in closed), (rest, False)):
        starts = [0, *(found.start() for found in _NEW_ENTRY.finditer(piece))]
        *earlier, last = (piece[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True))
        parts += [*((each, False) for each in earlier), (last, had_suffix)]
    return [(part, had_suffix) for part, had_suffix in parts if part.strip(".")]
