"""Reading the pairs that follow a wording, such as `stream_id=7` or `taskid: 3`."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import Any

from ...records import LONGEST_NAME, OpName
from ..tables import fields as f
from ..tables.fields import FIELDS, Field, Fields

_FACTS_BY_KEY = {key: fact for fact in FIELDS.values() for key in fact.keys}
KEYS = (*_FACTS_BY_KEY, "dieId", "sqe_type", "task_type", "kernel_type", "extend_info", "info_len", "msg_info")

_LONGEST_PAIRS = 2 * LONGEST_NAME
_EXTEND_INFO = re.compile(r"extend_info=\(info_type:(\w{1,20}), ?info_len:(\d{1,10}), ?msg_info:")
_NEVER_LAST = (f.DEVICE, f.STREAM, f.ERRCODE)  # more always follows these, so at the end of the text they are cut


@cache
def _pair_pattern() -> re.Pattern[str]:
    """It has two groups, a key and a value, for each shape of value."""
    shapes: dict[str, list[str]] = {}
    for key, fact in _FACTS_BY_KEY.items():
        shapes.setdefault(fact.shape, []).append(key)
    pairs = (f"({'|'.join(keys)})(?: = |: ?|=)({shape})" for shape, keys in shapes.items())
    return re.compile(rf"[ ,.:(\]](?:{'|'.join(pairs)})")


def read_keys(text: str, start: int, end: int, facts: Fields) -> tuple[Field[Any] | None, int]:
    """Add the pairs from `start` to `end` to `facts`. Gives the fact that may be cut short, and where to read on."""
    read_on = end = min(end, start + _LONGEST_PAIRS)
    if info := _EXTEND_INFO.search(text, start, end):
        end = info.start() + len("extend_info=")
        read_on = max(read_on, _read_extend_info(text, info, facts))
    cut, pairs = None, f" {text[start:end]}"
    has_open_end = end == len(text) and not pairs.endswith(".")  # a stop after the last value shows that it is whole
    may_be_cut = has_open_end or "..." in pairs
    for pair in _pair_pattern().finditer(pairs):
        last = pair.lastindex or 0
        fact, value = _read_pair(pair[last - 1], pair[last])
        if may_be_cut and _is_cut(pair, has_open_end):
            cut = fact
        if cut is not fact or fact not in _NEVER_LAST:
            facts.add(fact, value)
    return cut, read_on


@lru_cache(maxsize=1024)
def _read_pair(key: str, text: str) -> tuple[Field[Any], object]:
    fact = _FACTS_BY_KEY[key]
    return fact, fact.parse(text.partition(". ")[0].rstrip(". "))


def _is_cut(pair: re.Match[str], has_open_end: bool) -> bool:
    """People cut a line with three dots."""
    rest = pair.string[pair.end() :]
    return pair[0].endswith("...") or rest.startswith("...") or (has_open_end and not rest)


def _read_extend_info(text: str, info: re.Match[str], facts: Fields) -> int:
    """The op's name is not escaped, so only its length in bytes ends it. Gives where that is."""
    if info[1] != str(OpName.TYPE):  # any other first record is printed as garbage
        return info.end()
    length = min(int(info[2]), LONGEST_NAME)
    data = text[info.end() : info.end() + length].encode(errors="replace")[:length]
    name = data.decode(errors="ignore")
    if name and len(data) == length and not name.endswith("..."):
        facts[f.INFO_OP] = name
    return info.end() + len(name)
