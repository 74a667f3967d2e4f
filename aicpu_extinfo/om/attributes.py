"""The attributes of a model, a graph, an op or a tensor. Their names, and some values, may be dictionary-coded."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..phrases import as_text
from .schema import Message

_CODED = "\0"
_BASE = 127

Strings = Sequence[bytes]  # if an attribute's text is coded too, it is stored as an index into these


def _code(index: int) -> str:
    """The key that stands for the name at `index`.

    It is a zero, and then the digits of the index in base 127. The lowest digit is first, and each is stored plus one.
    """
    digits = [index % _BASE]
    while index := index // _BASE:
        digits.append(index % _BASE)
    return _CODED + "".join(chr(digit + 1) for digit in digits)


def _entries(model_attrs: Mapping[str, Message]) -> Iterator[tuple[str, Strings]]:
    """Each name in a model's dictionary, with its strings. Those are empty unless the attribute's text is coded."""

    def listed(key: str, field: str) -> Sequence[Any]:
        return getattr(model_attrs[key].list, field) if key in model_attrs else ()

    flags = listed("attrs_use_string_value", "flags")
    with_coded_text = {index for index, flag in enumerate(flags) if flag}
    strings = listed("attr_value_enum", "texts")
    for index, name in enumerate(listed("attr_name_enum", "texts")):
        yield as_text(name), strings if index in with_coded_text else ()


class Dictionary:
    """To save space, newer compilers store a short key in place of each attribute's name. This gives the names.

    A later sub-model may add a dictionary of its own to that of the first, which is its `root`.
    """

    def __init__(self, model_attrs: Mapping[str, Message], root: Dictionary | None) -> None:
        inherited = root._by_key if root else {}
        self._by_key: dict[str, tuple[str, Strings]] = dict(inherited)
        for index, (name, strings) in enumerate(_entries(model_attrs)):
            if name in inherited:  # what stands for the name is itself a key of the root's
                name, root_strings = inherited[name]
                strings = strings or root_strings
            self._by_key[_code(index)] = name, strings
        self.keys_by_name: dict[str, list[tuple[str, Strings]]] = {}
        for key, (name, strings) in self._by_key.items():
            self.keys_by_name.setdefault(name, []).append((key, strings))

    def explains(self, keys: Iterable[str]) -> bool:
        """Whether each coded key has a name."""
        return all(key in self._by_key for key in keys if key[:1] == _CODED)

    def may_be_in(self, stored: bytes, name: str) -> bool:
        """False if these protobuf bytes cannot hold the attribute. That is much quicker to find out than decoding."""
        if name.encode() in stored:
            return True
        # A coded key has two or three bytes, which are common by chance. Its length before it makes it rare.
        return any(bytes([len(key)]) + key.encode() in stored for key, _ in self.keys_by_name.get(name, ()))


PLAIN = Dictionary({}, None)  # the attributes of models and graphs are never coded


class Attrs:
    """Attributes by their real names. One that is missing, or of another type, reads as None or as empty."""

    __slots__ = ("_dictionary", "_values")

    def __init__(self, values: Mapping[str, Message], dictionary: Dictionary = PLAIN) -> None:
        self._values, self._dictionary = values, dictionary

    def _find(self, name: str) -> tuple[Message, Strings]:
        for key, strings in self._dictionary.keys_by_name.get(name, ()):
            if key in self._values:
                return self._values[key], strings
        return self._values.get(name), ()

    def flag(self, name: str) -> bool:
        value, _ = self._find(name)
        return value is not None and bool(value.flag or value.number)

    def number(self, name: str) -> int | None:
        value, _ = self._find(name)
        return value.number if value is not None and value.HasField("number") else None

    def text(self, name: str) -> str | None:
        value, strings = self._find(name)
        if value is None:
            return None
        is_coded = value.HasField("number") and 0 <= value.number < len(strings)
        return as_text(strings[value.number] if is_coded else value.text) or None

    def numbers(self, name: str) -> tuple[int, ...] | None:
        value, _ = self._find(name)
        return tuple(value.list.numbers) if value is not None and value.HasField("list") else None

    def texts(self, name: str) -> tuple[str, ...]:
        value, strings = self._find(name)
        if value is None:
            return ()
        coded = [strings[index] for index in value.list.numbers if 0 <= index < len(strings)]
        return tuple(map(as_text, coded or value.list.texts))

    def rows(self, name: str) -> tuple[tuple[int, ...], ...]:
        value, _ = self._find(name)
        return () if value is None else tuple(tuple(row.numbers) for row in value.table.rows)
