"""Reading the pairs that follow a pattern, such as `stream_id=7` or `taskid: 3`."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import Any

from ..tables import fields as f
from ..tables.fields import FIELDS, Fields, LogField

_LONGEST_NAME = 1024
_LONGEST_PAIRS = 4 * _LONGEST_NAME
_EXTEND_INFO = re.compile(r"extend_info=\(info_type:(\w{1,20}), ?info_len:(\d{1,10}), ?msg_info:")


@cache
def _fields_by_key() -> dict[str, LogField[Any]]:
    return {key: field for field in FIELDS.values() for key in field.keys}


@cache
def _pair_regex() -> re.Pattern[str]:
    """It has two groups, a key and a value, for each kind of value."""
    keys_by_regex: dict[str, list[str]] = {}
    for key, field in _fields_by_key().items():
        keys_by_regex.setdefault(field.regex, []).append(key)
    pairs = (f"({'|'.join(keys)})(?: = |: ?|=)({regex})" for regex, keys in keys_by_regex.items())
    return re.compile(rf"[ ,.:(\]](?:{'|'.join(pairs)})")


def read_keys(text: str, start: int, end: int, fields: Fields) -> int:
    """Add the pairs from `start` to `end` to `fields`. Gives where to read on."""
    read_on = end = min(end, start + _LONGEST_PAIRS)
    if info := _EXTEND_INFO.search(text, start, end):
        end = info.start() + len("extend_info=")
        read_on = max(read_on, _read_extend_info(text, info, fields))
    for pair in _pair_regex().finditer(f" {text[start:end]}"):
        last = pair.lastindex or 0
        fields.add(*_read_pair(pair[last - 1], pair[last]))
    return read_on


@lru_cache(maxsize=1024)
def _read_pair(key: str, text: str) -> tuple[LogField[Any], object]:
    field = _fields_by_key()[key]
    return field, field.parse(text.partition(". ")[0].rstrip(". "))


def _read_extend_info(text: str, info: re.Match[str], fields: Fields) -> int:
    """The runtime prints the blob's first record. An op's name is not escaped, so only its length in bytes ends it:

        extend_info=(info_type:4, info_len:16, msg_info:odd, name (1).x).

    Gives where the name ends.
    """
    from ...records import OpName

    if info[1] != str(OpName.TYPE):  # any other record is printed as garbage
        return info.end()
    length = min(int(info[2]), _LONGEST_NAME)
    data = text[info.end() : info.end() + length].encode(errors="replace")[:length]
    name = data.decode(errors="ignore")
    if name and len(data) == length and not name.endswith("..."):
        fields[f.INFO_OP] = name
    return info.end() + len(name)
