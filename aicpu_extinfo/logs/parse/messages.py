"""Reading the text of one log entry: which wordings are in it, what they prove, and what facts they give."""

import re
from bisect import bisect_left
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from ...files.literal_search import Literals
from ...rules import RULES
from ..tables import codes, fields as f
from ..tables.engines import AICPU, Engine
from ..tables.fields import FIELDS, Field, Fields
from ..tables.patterns import OTHER_KEYWORDS, PATTERNS, Pattern
from ..tables.refusals import parser_facts, parser_wordings
from .keys import KEYS, read_keys

_LONGEST_CACHED = 1024
_TIMEOUT_ERROR_TYPE = 0x4
_NO_STREAM = 0xFFFF  # on Ascend 950 the device logs this, and the task's serial number
_CODES = (f.API_CODE, f.HOST_CODE, f.ERRCODE, f.STATUS, f.RESULT, f.ERROR_TYPE)
_API_CODES = range(100_000, 1_000_000)


class Message(NamedTuple):
    wording: Pattern
    facts: Fields
    engine: Engine | None = None
    is_generic: bool = True
    cut: Field[Any] | None = None  # its value may be cut short, because the text ends in it


def shape_of(text: str) -> bytes:
    """What is the same in lines that differ only in their numbers."""
    return text.encode(errors="replace").translate(None, b"0123456789")


@cache
def _compiled(wording_pattern: str) -> re.Pattern[str]:
    """Each pattern is compiled when its keyword is first seen."""
    return re.compile(wording_pattern)


class Vocabulary:
    """All the wordings, and one search for the lines that may have one."""

    def __init__(self) -> None:
        wordings = [*PATTERNS, *parser_wordings()]
        self._wordings = [each._replace(pattern=each.pattern or re.escape(each.keyword)) for each in wordings]
        self._keyword_shapes = [shape_of(each.keyword) for each in wordings]
        self._candidates = lru_cache(maxsize=4096)(self._wordings_for)

    @cached_property
    def keywords(self) -> Literals:
        sought = {each.keyword for each in self._wordings}
        return Literals([keyword.encode() for keyword in (*OTHER_KEYWORDS, *sorted(sought))])

    @cached_property
    def keywords_in_chatter(self) -> Literals:
        """What is of use below ERROR level: a few wordings, AICPU's codes, and an error joined to the line."""
        sought = (each.keyword for each in self._wordings if each.is_in_chatter)
        return Literals([keyword.encode() for keyword in ("[ERROR]", "[FUNC:", "50701", *sought)])

    @cached_property
    def words(self) -> set[str]:
        """Every word that a wording has, and every key that may follow one."""
        return {*re.findall(r"\w+", " ".join(wording.pattern for wording in self._wordings)), *KEYS}

    def _wordings_for(self, shape: bytes) -> list[Pattern]:
        return [each for each, keyword in zip(self._wordings, self._keyword_shapes, strict=True) if keyword in shape]

    def messages_in(self, text: str) -> list[Message]:
        shape = shape_of(text)
        candidates = self._candidates(shape) if len(shape) <= _LONGEST_CACHED else self._wordings_for(shape)
        found = [
            (match, wording)
            for wording in candidates
            if wording.keyword in text
            for match in _compiled(wording.pattern).finditer(text)
        ]
        return _read_in_order(text, found) if found else []


def _read_in_order(text: str, found: list[tuple[re.Match[str], Pattern]]) -> list[Message]:
    found.sort(key=lambda pair: pair[0].start())
    # A message's keys end where the next message starts, unless that one is nothing but keys.
    starts = [*(match.start() for match, _ in found if match[0]), len(text)]
    messages: list[Message] = []
    position = 0
    for match, wording in found:
        if match.start() < position:  # inside the message before it
            continue
        facts, cut, position = _facts_of(wording, match), None, match.end()
        if wording.has_keys:
            end = starts[bisect_left(starts, max(position, match.start() + 1))]
            cut, position = read_keys(text, position, end, facts)
        if f.API_CODE in facts and messages and f.TASK in messages[-1].facts:  # it is that task's code
            task = messages.pop()
            task.facts[f.API_CODE] = facts[f.API_CODE]
            wording, facts = task.wording, task.facts
        messages.append(_message(wording, facts, cut))
    return messages


@lru_cache(maxsize=1)
def _vocabulary(rules: object) -> Vocabulary:
    return Vocabulary()


def vocabulary() -> Vocabulary:
    """It is built again if a rule has been declared since, because rules bring their own wordings."""
    return _vocabulary(tuple(rule.logged for rule in RULES.values()))


def _facts_of(wording: Pattern, match: re.Match[str]) -> Fields:
    if wording.meaning is not None:
        return parser_facts(wording, match)
    facts = Fields()
    for name, text in match.groupdict().items():
        if text and (value := FIELDS[name].parse(text)) is not None:
            facts[FIELDS[name]] = value
    for fact in wording.implies:
        facts[fact] = True
    return facts


def _message(wording: Pattern, facts: Fields, cut: Field[Any] | None) -> Message:
    _settle_ids(facts)
    message = Message(wording, facts, wording.engine, wording.is_generic or wording.engine is None, cut)
    if facts.keys().isdisjoint(_CODES):
        return message
    number = facts.first(f.API_CODE, f.HOST_CODE)
    if number is not None and number in _API_CODES:
        facts[f.API_CODE] = number
    if code := codes.host_code(number):
        message = with_code(message, code)
    kernel_code = facts.first(f.ERRCODE, f.STATUS, f.RESULT)
    if facts.get(f.ERROR_TYPE) == _TIMEOUT_ERROR_TYPE or kernel_code in codes.TIMEOUT.numbers:
        facts[f.TIMED_OUT] = True
    return message


def with_code(message: Message, code: codes.Code) -> Message:
    """A code names the engine where the words do not."""
    if code.engine and message.is_generic and not (code.is_generic and message.engine):
        message = message._replace(engine=code.engine, is_generic=code.is_generic)
    if code.is_timeout:
        message.facts[f.TIMED_OUT] = True
    if code.only_waited and message.engine is not AICPU:
        message.facts[f.ONLY_WAITED] = True
    return message


def _settle_ids(facts: Fields) -> None:
    """Chips and modules number one task in different ways."""
    if f.TASK_SN in facts and (facts.get(f.STATUS) or 0) >> 16:
        facts[f.STATUS] >>= 16  # Ascend 950 keeps a status of its own below the kernel's code
    elif f.TASK_SN in facts:
        facts.pop(f.STATUS, None)
    if f.WIDE_TASK in facts:
        flips, task = divmod(facts[f.WIDE_TASK], 1 << 16)
        facts.setdefault(f.TASK, task)
        if flips:
            facts.setdefault(f.FLIP, flips)
    elif facts.get(f.STREAM) == _NO_STREAM and f.TASK in facts:
        facts[f.WIDE_TASK] = facts.pop(f.TASK)
        del facts[f.STREAM]
