"""From lines to clean entries: out of JSON, split where they were joined, and joined where they were wrapped."""

from __future__ import annotations

import re
from collections.abc import Iterator
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import NamedTuple

from .lines import WRAP_DISTANCE
from .messages import vocabulary

_LEVEL = r"\[(?:ERROR|WARNING|WARN|INFO|DEBUG|EVENT|CRITICAL)\]"
HEADER_START = rf"{_LEVEL} ?\w{{1,20}}\(\d"

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}[A-Za-z]")
_JSON_START = re.compile(r"""[{\[] ?\{? ?"|^\s*"[^"]{0,80}" ?:|^\s*\"""")
_LINE_BREAK = re.compile(r"\r\n?|\n|\\r\\n|\\n|<br ?/?>")
_REPORT_SUFFIX = re.compile(r"\.?\[FUNC:[^\]]{0,200}(?:\]|$)(?:\[(?:FILE|LINE|THREAD):[^\]]{0,200}\]){0,3}")
_BEFORE_HEADER = re.compile(f"(?={HEADER_START})")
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


class Entries:
    """Takes a file's lines in order, and gives their entries."""

    def __init__(self) -> None:
        self.wrapped: dict[tuple[str, str | None], tuple[Entry, int]] = {}  # first halves, each with its last line

    def of_line(self, number: int, data: bytes, has_keyword: bool) -> Iterator[Entry]:
        line = data.decode(errors="backslashreplace").lstrip("\ufeff\0").rstrip()
        if "\x1b" in line:
            line = _COLOUR.sub("", line)
        grep = None if line.startswith("[") else _GREP_PATH.match(line)
        path, line = (grep[1], line[grep.end() :]) if grep else (None, line)
        if self.wrapped:
            yield from self.flush(before=number - WRAP_DISTANCE)
        outer = ""
        for position, text in enumerate(_inner_lines(line)):
            own = _wrapper_of(text)
            outer = outer if position else own  # the prefix of a line that holds others stands for all of them
            yield from self._of_text(Entry(number, text.rstrip(), own or outer, path), has_keyword)

    def _of_text(self, entry: Entry, has_keyword: bool) -> Iterator[Entry]:
        key, last_line = (entry.wrapper, entry.path), entry.line
        if self.wrapped and key == ("", None) and key not in self.wrapped:
            # A terminal or a mail program wraps a line without repeating its prefix.
            key = next((each for each, (_, line) in self.wrapped.items() if line == entry.line - 1), key)
        if key in self.wrapped:
            prefix = _PREFIX.match(entry.text)
            rest = entry.text[prefix.end() if prefix else 0 :]
            if _is_second_half(rest) and len(self.wrapped[key][0].text) < 1 << 13:
                first_half, _ = self.wrapped.pop(key)
                entry, has_keyword = first_half._replace(text=f"{first_half.text} {rest}"), True
            elif has_keyword and vocabulary().messages_in(rest):
                yield self.wrapped.pop(key)[0]
        if not has_keyword or not entry.text:
            return
        *whole, last = _split(entry.text)
        yield from (entry._replace(text=text) for text in whole)
        entry = entry._replace(text=last) if whole or last != entry.text else entry
        if last.endswith(","):
            self.wrapped[entry.wrapper, entry.path] = entry, last_line
        else:
            yield entry

    def flush(self, before: float = float("inf")) -> Iterator[Entry]:
        """The first halves whose second half has not come in time."""
        for key in [key for key, (_, last_line) in self.wrapped.items() if last_line < before]:
            yield self.wrapped.pop(key)[0]


def _is_second_half(text: str) -> bool:
    """A program's own line, such as "loss=0.5", may stand between the halves. So one of its keys must be ours."""
    if _WORDS_AFTER_A_COMMA.match(text):
        return True
    return bool(_KEY.match(text)) and not vocabulary().words.isdisjoint(_KEY.findall(text, 0, _LONGEST_PREFIX))


def _inner_lines(line: str) -> list[str]:
    texts = _json_strings(line) if '"' in line and _JSON_START.search(line, 0, _LONGEST_PREFIX) else [line]
    lines: list[str] = []
    for text in texts:
        if not text.isascii() or "&" in text or "\\u" in text:
            text = text.replace("\xa0", " ").replace("&nbsp;", " ").replace("\\u00a0", " ")
        lines += _LINE_BREAK.split(text) if "\\" in text or "<" in text or not text.isprintable() else [text]
    return lines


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


def _split(text: str) -> list[str]:
    """A line may hold a whole report or several plog lines. A report's suffix becomes a stop: the entry is whole."""
    pieces = [text]
    if "[FUNC:" in text:
        *closed, rest = _REPORT_SUFFIX.split(text)
        pieces = [*(f"{piece}." for piece in closed), rest]
    entries = [entry.strip() for piece in pieces for entry in _BEFORE_HEADER.split(piece)]
    return [entry for entry in entries if entry] or [""]
