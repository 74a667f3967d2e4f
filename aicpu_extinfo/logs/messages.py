"""Reading the text of one log entry: which wordings are in it, and what facts they give."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from ..files.literal_search import Literals
from ..records import LONGEST_NAME, OpName
from ..rules import RULES
from .codes import TIMEOUT
from .parser_messages import parser_facts, parser_wordings
from .wordings import NAME_KEYS, NUMBER_KEYS, OTHER_KEYWORDS, WORDINGS, Wording

_LONGEST_MESSAGE = 2 * LONGEST_NAME
_LONGEST_CACHED = 1024
_KEY = re.compile(r"(?:^|,|\.\.\.) {0,8}(?:fault )?(\w{1,24})[=:]")
_NUMBER = re.compile(r" ?(-?[0-9a-fA-Fx]{1,20})")
_EXTEND_INFO = re.compile(r"extend_info=\(info_type:(\w{1,20}), ?info_len:(\d{1,10}), ?msg_info:")
_NEVER_LAST = ("device", "stream", "errcode")  # more always follows these, so at the end of the text they are cut
_TIMEOUT_RETCODES, _TIMEOUT_ERROR_TYPE = ("0x28", "28", "0x7bc89"), "0x4"

_compiled = cache(re.compile)  # each pattern is compiled when its keyword is first seen


class Message(NamedTuple):
    wording: Wording
    facts: Mapping[str, str]
    cut: str | None = None  # the fact whose value may be cut short, because the text ends in it


class Vocabulary:
    """All the wordings, and one search for all their keywords."""

    def __init__(self) -> None:
        self._wordings = [*WORDINGS, *parser_wordings()]
        keywords = (*(wording.keyword for wording in self._wordings), *OTHER_KEYWORDS)
        self.keywords = Literals([keyword.encode() for keyword in keywords])
        self._remembered = lru_cache(maxsize=4096)(self._read)

    @cached_property
    def words(self) -> set[str]:
        """Every word that a wording has, and every key that may follow one."""
        patterns = " ".join(wording.pattern for wording in self._wordings)
        return {*re.findall(r"\w+", patterns), *NUMBER_KEYS, *NAME_KEYS, "msg", "extend_info", "info_len", "msg_info"}

    def messages_in(self, text: str, start: int = 0) -> tuple[Message, ...]:
        """The messages of an entry whose header ends at `start`. Lines that differ only in it are read once."""
        is_op_error = text.startswith("[ERROR] OP(")  # the one wording whose keyword is in the header
        text = text if is_op_error else text[start:]
        return self._remembered(text) if len(text) <= _LONGEST_CACHED else self._read(text)

    def _read(self, text: str) -> tuple[Message, ...]:
        found = [
            (match, wording)
            for wording in self._wordings
            if wording.keyword in text
            for match in _compiled(wording.pattern).finditer(text)
        ]
        found.sort(key=lambda pair: pair[0].start())
        messages, position = [], 0
        for index, (match, wording) in enumerate(found):
            if match.start() < position:  # inside the message before it
                continue
            facts, cut, position = _facts(wording, match), None, match.end()
            if wording.has_keys:
                starts = (found[later][0].start() for later in range(index + 1, len(found)))
                end = next((start for start in starts if start >= position), len(text))
                cut, position = _read_keys(text, position, min(end, position + _LONGEST_MESSAGE), facts)
            messages.append(Message(wording, _tidied(facts), cut))
        return tuple(messages)


@lru_cache(maxsize=1)
def _vocabulary(rules: object) -> Vocabulary:
    return Vocabulary()


def vocabulary() -> Vocabulary:
    """It is built again if a rule has been declared since, because rules bring their own wordings."""
    return _vocabulary(tuple(rule.logged for rule in RULES.values()))


def _facts(wording: Wording, match: re.Match[str]) -> dict[str, str | None]:
    return match.groupdict() if wording.meaning is None else parser_facts(wording, match)


def _read_keys(text: str, start: int, end: int, facts: dict[str, str | None]) -> tuple[str | None, int]:
    """Add the pairs from `start` to `end` to `facts`. Gives the fact that may be cut short, and where to read on."""
    position, is_whole = start, end < len(text)
    if info := _EXTEND_INFO.search(text, start, end):
        end, is_whole = info.start() + len("extend_info="), True
        if info[1] == str(OpName.TYPE):  # any other first record is printed as garbage
            # The name is not escaped, so only its length in bytes ends it.
            length = min(int(info[2]), LONGEST_NAME)
            name = text[info.end() : info.end() + length].encode(errors="replace")[:length]
            whole_name = name.decode(errors="ignore")
            position = info.end() + len(whole_name)
            facts["info_op"] = whole_name if len(name) == length and not whole_name.endswith("...") else None
    pairs, has_msg, msg = text[start:end].partition("msg:")
    _, *pieces = _KEY.split(pairs)
    cut = None
    for index in range(0, len(pieces), 2):
        key, value = pieces[index : index + 2]
        is_last = index + 2 == len(pieces) and not has_msg
        fact, value, is_closed = _read_value(key, value, is_last)
        if fact and is_last and not is_closed and not is_whole:
            cut = fact
        if fact and not facts.get(fact) and not (cut and fact in _NEVER_LAST):
            facts[fact] = value
    if has_msg:
        facts["msg"] = msg.partition(". ")[0].rstrip(". ")
    return cut, position


def _read_value(key: str, text: str, is_last: bool) -> tuple[str | None, str, bool]:
    """The fact that a key gives, its value, and whether something after the value shows that it is whole."""
    if key in NUMBER_KEYS:
        number = _NUMBER.match(text)
        fact, value = NUMBER_KEYS[key], number[1] if number else ""
    elif key in NAME_KEYS:
        # In a line that was joined to the next, only a space or a stop ends the last name.
        name = re.split(r"[\s,]", text, maxsplit=1)[0] if is_last else text.partition(". ")[0]
        fact, value = NAME_KEYS[key], name.rstrip(". ")
    else:
        return None, "", True
    rest = text.lstrip(" ")[len(value) :]
    return fact, value, bool(rest.strip()) and not rest.startswith("...")


def _tidied(facts: dict[str, str | None]) -> dict[str, str]:
    known = {name: value for name, value in facts.items() if value and value != "null"}
    for name in ("device", "stream", "task", "flip", "flip_task", "errcode"):
        if not known.get(name, "0").removeprefix("-").isdecimal():
            del known[name]
    if "flip_task" in known:  # the task in the low 16 bits, and the number of wraps above them
        flips, task = divmod(int(known.pop("flip_task")), 1 << 16)
        known = {"flip": str(flips), "task": str(task)} | known
    status = known.pop("status", "")
    if re.fullmatch("0x0*[1-9a-f][0-9a-f]*", status):  # the errcode, in hex
        known["status"] = str(int(status, 16))
    codes = (int(known[name]) for name in ("errcode", "status", "result") if name in known)
    is_timeout = known.pop("retcode", None) in _TIMEOUT_RETCODES or any(code in TIMEOUT.numbers for code in codes)
    if known.pop("error_type", None) == _TIMEOUT_ERROR_TYPE or is_timeout:
        known["timeout"] = "yes"
    return known
