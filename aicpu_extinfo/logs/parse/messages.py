"""What we know of one entry's words: which patterns and codes are in it, and what they prove."""

import re
from bisect import bisect_left
from enum import Enum, auto
from functools import cache

from ..read.entries import Entry
from ..read.headers import without_prefix
from ..tables import codes, fields as f
from ..tables.engines import AICPU, OTHER
from ..tables.fields import FIELDS, Fields
from ..tables.kernel_codes import kernel_code
from ..tables.patterns import JoinRole, Pattern
from ..tables.vocabulary import LONGEST_QUOTE, patterns_in
from .events import Event
from .keys import read_keys

_TIMEOUT_ERROR_TYPE = 0x4
_NO_STREAM = 0xFFFF  # on Ascend 950 the device logs this, and the task's serial number
_NOT_SUPPORTED = 207000  # programs probe for features, and go on without them

# Programs put their own words around a code, in any language: `ret=507018`, `创建通道失败: 507018`. The number may also
# be an id or a count, so the line must tell of trouble, and the words beside the number must not name such a thing.
_SIX_DIGITS = re.compile(r"(?a)[1-5](?<![\w./-].)\d{5}(?![\w/]|\.\d| ?\(?[Bb]yte| samples)")
_TELLS_OF_A_CODE = r"(?i)fail|err|exception|\bret|result|code|失败|错误|异常"
_NOT_A_CODE = r"(?i)(?:id|size|len(?:gth)?|num|count|line|step|port|rank|index|offset|value)\W{0,3}$|[A-Z]\($|\]$"
_BEFORE_A_CODE = r"(?i)(?:code(?: is)?|errno|\bret|result|failure)\W{1,3}$"

# The first level in a line counts. Besides the plain words there are glog's `E0713 06:02:00`, TensorFlow's `: E ` and
# onnxruntime's `[E:`. A metric such as `error: 0.25` is no level.
_LEVEL = (
    r"(?P<warning>\bWARN(?:ING)?\b|Warning: |\bW\d{3,4} \d\d:|\d: W |\[W[: ])|"
    r"\b(?:ERROR|CRITICAL|FATAL)\b|\bE\d{3,4} \d\d:|\d: [EF] |\[E[: ]|\[FAIL|Error\]|(?:rror\]?|xception): (?!\d)"
)

_compiled = cache(re.compile)  # each regex is compiled when its keyword is first seen


class Level(Enum):
    ERROR = auto()
    WARNING = auto()
    OTHER = auto()


def level_of(entry: Entry) -> Level:
    if entry.header:
        return Level.ERROR if entry.header.is_error else Level.OTHER
    level = _compiled(_LEVEL).search(entry.text)
    if not level:
        return Level.OTHER
    return Level.WARNING if level["warning"] else Level.ERROR


def words_of(entry: Entry) -> str:
    return (entry.text if entry.header else without_prefix(entry.text)).strip()


def messages_in(entry: Entry) -> list[tuple[Pattern, Event]]:
    """Each pattern that matches, from left to right, with its event."""
    text = entry.text
    found = [
        (match, pattern)
        for pattern in patterns_in(text)
        for match in _compiled(pattern.regex or re.escape(pattern.keyword)).finditer(text)
    ]
    found.sort(key=lambda pair: pair[0].start())
    # A message's keys end where the next message starts, unless that one is nothing but keys.
    starts = [*(match.start() for match, _ in found if match[0]), len(text)]
    messages, position = [], 0
    for match, pattern in found:
        if match.start() < position:  # inside the message before it
            continue
        fields, position = _fields_of(pattern, match), match.end()
        if pattern.has_keys:
            end = starts[bisect_left(starts, max(position, match.start() + 1))]
            position = read_keys(text, position, end, fields)
        messages.append((pattern, _event(entry, pattern, fields)))
    return messages


def _fields_of(pattern: Pattern, match: re.Match[str]) -> Fields:
    if pattern.role is JoinRole.REFUSAL:
        from ..tables.refusals import refusal_fields

        return refusal_fields(pattern, match)
    fields = Fields(dict.fromkeys(pattern.implies, True))
    for name, text in match.groupdict().items():
        if text:
            fields.add(FIELDS[name], FIELDS[name].parse(text))
    return fields


def _event(entry: Entry, pattern: Pattern, fields: Fields) -> Event:
    _settle_ids(fields)
    event = Event(entry, fields, pattern.engine, pattern.role)
    event.is_generic, event.times = pattern.is_generic or not pattern.engine, int(pattern.is_counted)
    if pattern.is_cause:
        fields[f.KERNEL_WORDS if pattern.role is JoinRole.DEVICE else f.LINE_TEXT] = words_of(entry)[:LONGEST_QUOTE]
    if f.HOST_CODE in fields:
        add_api_code(event, fields[f.HOST_CODE])
    # What an ambiguous code implies is not known until all lines about the kernel have been joined.
    if pattern.engine is AICPU and (number := kernel_code(fields)) and not codes.is_ambiguous(number):
        fields.update(dict.fromkeys(codes.errcode(number).implies, True))
    if fields.get(f.ERROR_TYPE) == _TIMEOUT_ERROR_TYPE:
        fields[f.TIMED_OUT] = True
    return event


def _settle_ids(fields: Fields) -> None:
    """Chips and modules number one task in different ways."""
    # `task_sn=900, sqSwStatus=0x2afa0001`: Ascend 950 keeps a status of its own below the kernel's code.
    if f.TASK_SN in fields:
        fields.add(f.STATUS, fields.pop(f.STATUS, 0) >> 16 or None)
    # GE's `task_id 131077` is the runtime's `task_id=5, flip_num=2`.
    if f.WIDE_TASK in fields:
        flips, task = divmod(fields[f.WIDE_TASK], 1 << 16)
        fields.add(f.TASK, task)
        fields.add(f.FLIP, flips or None)
    elif fields.get(f.STREAM) == _NO_STREAM and f.TASK in fields:
        fields[f.WIDE_TASK] = fields.pop(f.TASK)
        del fields[f.STREAM]


def add_code(event: Event, code: codes.Code) -> None:
    """A code names the engine where the words do not."""
    if code.engine and event.is_generic and not (code.is_generic and event.engine):
        event.engine, event.is_generic = code.engine, code.is_generic
    event.fields.update(dict.fromkeys(code.implies, True))
    if event.engine is AICPU:  # whether an AICPU kernel only waited depends on the kernel
        event.fields.pop(f.ONLY_WAITED, None)


def add_api_code(event: Event, number: int) -> None:
    """The number may also be one of the runtime's own codes."""
    if code := codes.host_code(number):
        add_code(event, code)
        if number in codes.API_CODES:
            event.fields.add(f.HARDWARE_CODE if code.implies == codes.HARDWARE else f.API_CODE, number)


def code_event(entry: Entry, is_error: bool) -> Event | None:
    """For the first API code in an entry, whatever words stand around it.

    CANN logs many codes of calls that it then tries in another way. Only a program that prints one has failed.
    """
    text = entry.text
    for found in _SIX_DIGITS.finditer(text):
        number, before = int(found[0]), text[max(0, found.start() - 20) : found.start()]
        code = None if number == _NOT_SUPPORTED else codes.host_code(number)
        if code and _is_used_as_code(code, text, before, is_error):
            event = Event(entry, Fields(), OTHER if is_error and not entry.header else None)
            add_api_code(event, number)
            return event
    return None


def _is_used_as_code(code: codes.Code, text: str, before: str, is_error: bool) -> bool:
    """A number such as 507018 is seldom anything else. One such as 100000 must be called a code, in an error."""
    if code.engine and re.search(_TELLS_OF_A_CODE, text) and not re.search(_NOT_A_CODE, before):
        return True
    return bool(re.search(_BEFORE_A_CODE, before)) and (is_error or "rror code" in text)
