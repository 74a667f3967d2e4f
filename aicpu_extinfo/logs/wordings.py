"""The parsers' messages, turned from the rule table's templates into patterns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from string import Formatter

from ..records import KINDS, SHAPE_TYPES
from ..rules import RULES
from ..rules.framing import stray_bytes
from ..rules.table import Logged
from ..tensor import Tensor
from ..words import as_text, count
from .failure import KERNEL_FAILED_ANCHOR, Failure

_TOO_MANY_DIMS = "the runtime was to write a shape of {rank:dim} into the blob, which holds {limit}"
_COMPUTED = "the runtime was to use an output's shape in the blob, but under DEPEND_COMPUTE it is not there"
_REFUSED = "the runtime refused the op's blob; the line that gives the cause should stand before this one"

# Failures of an update at run time. No look at the blob alone could foretell them, so they belong to no rule.
_OF_UPDATES = [
    Logged("Update shape and type failed, as dim_num {rank} is over max shape dims {limit}.", _TOO_MANY_DIMS),
    Logged(
        "Update shape and type failed because dim_num {rank} exceeds the maximum shape dims {limit}.", _TOO_MANY_DIMS
    ),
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
]

# What the parser's callers add after its own message.
_ECHOES = [
    Logged("[Parse][KernelExtInfo] failed, kernel_ext_info_size={size}, op:{last_op}", _REFUSED),
    Logged("[Parse][KernelExtInfo] failed, ext_info_size={size}", _REFUSED),
    Logged("Node[{op}({op_type})] parse kernel ext info failed, kernel_ext_info_size = {size}.", _REFUSED),
    Logged("[Parse][Param:kernel_ext_info] failed, kernel_ext_info_size={size}.", _REFUSED),
    Logged("[Parse][Ext{word}] failed.", _REFUSED),
]

_TELLING_LENGTH = 5
_NAME = rb"(?:(?!Node[\[:]).){0,1024}?"
_VALUES = {"op": _NAME, "last_op": rb"[^\s\[]{0,1023}[^\s\[.]", "op_type": rb"\w{0,99}", "word": rb"\w{1,30}"}
_VALUES["record"] = rb"[a-z_ ]{1,40}?"


def _pattern(literal: str) -> bytes:
    """Releases differ in the spaces around commas and equals signs, and in the final stop."""
    escaped = re.escape(literal.removesuffix(".")).replace(r"\ ", " ")
    return re.sub(r" ?= ?", " ?= ?", re.sub(r", ?", ", ?", escaped)).encode()


class _Counting(Formatter):
    def format_field(self, value: int | str, format_spec: str) -> str:
        return count(value, format_spec) if format_spec and isinstance(value, int) else str(value)


class Wording:
    def __init__(self, logged: Logged, rule: str | None, *, is_echo: bool = False) -> None:
        self.logged, self.rule, self.is_echo = logged, rule, is_echo
        self._pieces = [(literal, name) for literal, name, _, _ in Formatter().parse(logged.line)]
        words = (word for literal, _ in self._pieces for word in re.split(r" ?[,=] ?", literal.removesuffix(".")))
        self.keyword = max(words, key=len).encode()  # a cheap test before the pattern's

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        return re.compile(
            b"".join(
                _pattern(literal)
                + (b"(?P<%b>%b)" % (name.encode(), _VALUES.get(name, rb"-?\d{1,20}")) if name else b"")
                for literal, name in self._pieces
            )
        )

    @property
    def anchor(self) -> bytes:
        """A part of the pattern that starts with an uncommon letter, which nearly all wordings share."""
        for letter in "fy>":
            splits = [literal.partition(letter) for literal, _ in self._pieces if letter in literal]
            head, _, tail = max(splits, key=lambda split: len(split[2]), default=("", "", ""))
            if len(tail) >= _TELLING_LENGTH:
                return _pattern(letter + tail)
            if word := re.search(rf"\w{{{_TELLING_LENGTH},}}$", head):
                return f"{letter}(?<={word[0]}{letter})".encode()
        return re.escape(self.keyword)

    def read(self, match: re.Match[bytes]) -> Failure:
        texts = {name: as_text(value) for name, value in match.groupdict().items()}
        numbers = {name: int(text) for name, text in texts.items() if name not in _VALUES}
        values: dict[str, int | str] = {**numbers, "record": _record_kind(texts.get("record", ""))}
        values |= {name: SHAPE_TYPES.name(number) for name, number in numbers.items() if name.endswith("_type")}
        entries, rest = divmod(numbers.get("length", 0), Tensor.size)
        values["entries"] = f"{entries} and {count(rest, 'byte')} more" if rest else entries
        is_short = numbers.get("offset", 0) < numbers.get("size", 0) and "offset" in numbers
        return Failure(
            line=0,
            message=_Counting().format(self.logged.meaning, **values),
            op_name=texts.get("op") or texts.get("last_op"),
            rule=stray_bytes.name if is_short else self.rule,  # one line serves both ways to miss the end
        )


def _record_kind(wording: str) -> str:
    squeezed = wording.replace(" ", "").replace("_", "")
    return next(
        (kind for kind in KINDS.names.values() if kind.removesuffix("_info").replace("_", "") in squeezed), wording
    )


def _wordings() -> Iterator[Wording]:
    yield from (Wording(logged, rule.name) for rule in RULES.values() for logged in rule.logged)
    yield from (Wording(logged, None) for logged in _OF_UPDATES)
    yield from (Wording(logged, None, is_echo=True) for logged in _ECHOES)


def _searches() -> list[re.Pattern[bytes]]:
    """One pattern for each first letter: `re` skims for a literal first letter several times faster than for a set."""
    by_letter: dict[bytes, dict[bytes, None]] = {}
    for anchor in (*KERNEL_FAILED_ANCHOR, *(wording.anchor for wording in WORDINGS)):
        split = 2 if anchor.startswith(b"\\") else 1
        by_letter.setdefault(anchor[:split], {})[anchor[split:]] = None
    return [re.compile(b"%b(?:%b)" % (letter, b"|".join(tails))) for letter, tails in by_letter.items()]


WORDINGS = list(_wordings())
SEARCHES = _searches()
