"""The messages of the blob parsers. Those of the rule table, and a few more, are turned into patterns here."""

from __future__ import annotations

import re
from collections.abc import Iterator
from string import Formatter

from ...phrases import count
from ...records import KINDS, SHAPE_TYPES
from ...rules import RULES, Logged
from ...rules.framing import stray_bytes
from ...tensor import Tensor
from . import fields as f
from .engines import AICPU
from .fields import Fields
from .patterns import JoinRole, Pattern

_TOO_MANY_DIMS = "a shape has {rank:dim}, but a blob holds at most {limit}"
_COMPUTED = "the runtime tried to use an output's shape in the blob, but under DEPEND_COMPUTE it is not there"
_REFUSED = "the runtime refused the op's blob; the line with the cause should come before this one"

# Failures of an update at run time. The blob alone does not show them, so they belong to no rule.
_OF_UPDATES = [
    *(
        Logged(f"{node}Update shape and type failed{words} {{limit}}.", _TOO_MANY_DIMS)
        for node in ("Node[{op}] ", "")
        for words in (
            ", as dim_num {rank} is over max shape dims",
            " because dim_num {rank} exceeds the maximum shape dims",
        )
    ),
    Logged("op[{op}] set {word} ExtInfo Shape failed because dimLen [{rank}] > [{limit}]", _TOO_MANY_DIMS),
    Logged("op[{op}] set {word} ExtInfo Shape failed because dimLen[{rank}] > [{limit}]", _TOO_MANY_DIMS),
    Logged("shape dim num should be less than {limit}, but got [{rank}].", _TOO_MANY_DIMS),
    Logged("Invalid shape:{rank} Only support 0-{limit}", _TOO_MANY_DIMS),
    Logged("Node[{op}] is depend compute is no need update output shape and type by ext.", _COMPUTED),
    Logged("Node[{op}] is depend compute type can not get output shape and type by ext.", _COMPUTED),
    Logged(
        "Node[{op}] is shape range type but get GetShapeRange failed, ret={code}.",
        "the op is DEPEND_SHAPE_RANGE, but its output has no shape range",
    ),
    *(
        Logged(
            f"Node[{{op}}] index out of range! index = {{index}}, {side}_num = {{count}}",
            f"the runtime asked for {side} {{index}}, but the op has {{count:{side}}}",
        )
        for side in ("input", "output")
    ),
    Logged(
        "Input[{index}] data elements number must be >= 0, got size[{size}].",
        "input {index} still had an unknown dim in the blob when the kernel ran",
    ),
    Logged(
        "Output[{index}] data elements number must be >= 0 when known shape, got size[{size}].",
        "output {index} has an unknown dim, although the blob says that the shapes are static",
    ),
]

# What the parser's callers add after its own message.
_OF_CALLERS = [
    Logged("[Parse][KernelExtInfo] failed, kernel_ext_info_size={size}, op:{last_op}", _REFUSED),
    Logged("[Parse][KernelExtInfo] failed, ext_info_size={size}", _REFUSED),
    Logged("Node[{op}({op_type})] parse kernel ext info failed, kernel_ext_info_size = {size}.", _REFUSED),
    Logged("[Parse][Param:kernel_ext_info] failed, kernel_ext_info_size={size}.", _REFUSED),
    Logged("Parse Param:kernel_ext_info failed, kernel_ext_info_size={size}.", _REFUSED),
    Logged("[Init][TaskExtInfo] failed, ext_info size={size}, op:{last_op}", _REFUSED),
    Logged("[Init][AicpuTaskExtInfo] failed, ext_info size={size}", _REFUSED),
    Logged("[Parse][Ext{word}] failed.", _REFUSED),
]

# What a `{name}` in a template stands for, unless it is a number.
_TEXTS = {
    "op": r"(?:(?!Node[\[:]|\b[Oo]p\[).){0,1024}?",
    "last_op": r"[^\s\[]{0,1023}[^\s\[.]",
    "op_type": r"\w{0,99}",
    "word": r"[\w:]{1,60}",
    "record": r"[a-z_ ]{1,40}?",
}
_NUMBER = r"-?\d{1,20}"
_SHORTEST_KEYWORD = 11


def refusal_patterns() -> Iterator[Pattern]:
    yield from (_pattern(logged, rule.name) for rule in RULES.values() for logged in rule.logged)
    yield from map(_pattern, _OF_UPDATES)
    yield from (_pattern(logged)._replace(is_generic=True, is_counted=False) for logged in _OF_CALLERS)


def _pattern(logged: Logged, rule: str | None = None) -> Pattern:
    template = logged.line.removesuffix(".")
    regex = "".join(
        _loosely(literal) + (f"(?P<{name}>{_TEXTS.get(name, _NUMBER)})" if name else "")
        for literal, name, _, _ in Formatter().parse(template)
    )
    return Pattern(
        template,
        _keyword(template),
        regex,
        engine=AICPU,
        role=JoinRole.REFUSAL,
        has_keys=False,
        is_counted=True,
        rule=rule,
        meaning=logged.meaning,
    )


def _loosely(literal: str) -> str:
    """Releases differ in the spaces around commas and equals signs."""
    escaped = re.escape(literal).replace(r"\ ", " ")
    return re.sub(r" ?(=+) ?", r" ?\1 ?", re.sub(r", ?", ", ?", escaped))


def _keyword(template: str) -> str:
    """The longest fixed text. One before the first comma is better, since a line may be wrapped there."""
    # JSON may spell ">" as an escape, so a keyword never has one.
    early, anywhere = (
        max(re.split(r"\{\w+\}| ?[,=>]+ ?", text), key=len) for text in (template.partition(",")[0], template)
    )
    return early if len(early) >= _SHORTEST_KEYWORD else anywhere


class _Counting(Formatter):
    def format_field(self, value: int | str, format_spec: str) -> str:
        return count(value, format_spec) if format_spec and isinstance(value, int) else str(value)


def refusal_fields(pattern: Pattern, match: re.Match[str]) -> Fields:
    texts = match.groupdict()
    numbers = {name: int(text) for name, text in texts.items() if name not in _TEXTS}
    op, op_type = _op_and_type(texts)
    # The parser has one message for records that end before the blob's end, and for records that end after it.
    ends_early = "offset" in numbers and numbers["offset"] < numbers["size"]
    rule = stray_bytes.name if ends_early else pattern.rule
    said = {
        f.OP: op,
        f.OP_TYPE: op_type,
        f.RULE: rule,
        f.REMEDY: rule and RULES[rule].remedy,
        f.MEANING: _meaning(pattern.meaning, numbers, texts.get("record", "")),
        f.PARSER_WORDS: match[0],
    }
    return Fields({field: text for field, text in said.items() if text})


def _op_and_type(texts: dict[str, str]) -> tuple[str, str | None]:
    """Some releases log `Node[NAME(TYPE)]` where others log `Node[NAME]`."""
    op = texts.get("op") or texts.get("last_op") or ""
    if with_type := re.fullmatch(r"(.+)\(([A-Z]\w*)\)", op):
        return with_type[1], with_type[2]
    return op, texts.get("op_type")


def _meaning(template: str, numbers: dict[str, int], record: str) -> str:
    values: dict[str, int | str] = {**numbers, "record": _record_kind(record)}
    values |= {name: SHAPE_TYPES.name(number) for name, number in numbers.items() if name.endswith("_type")}
    entries, rest = divmod(numbers.get("length", 0), Tensor.size)
    values["entries"] = f"{entries} and {count(rest, 'byte')} more" if rest else entries
    return _Counting().format(template, **values)


def _record_kind(words: str) -> str:
    squeezed = words.replace(" ", "").replace("_", "")
    kinds = (kind for kind in KINDS.names.values() if kind.removesuffix("_info").replace("_", "") in squeezed)
    return next(kinds, words)
