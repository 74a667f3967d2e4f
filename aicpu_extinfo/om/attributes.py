"""The attributes of a model, a graph, an op or a tensor. Their names, and some values, may be dictionary-coded."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..phrases import as_text
from .schema import Message

_CODED = "\0"
_BASE = 127


def _code(index: int) -> str:
    """A zero, then the digits in base 127, the lowest first, each stored plus one."""
    digits = [index % _BASE]
    while index := index // _BASE:
        digits.append(index % _BASE)
    return _CODED + "".join(chr(digit + 1) for digit in digits)


def _entries(model_attrs: Mapping[str, Message]) -> Iterator[tuple[str, Sequence[bytes]]]:
    """Each name in a model's dictionary, with the strings that its values index, if they do."""

    def listed(key: str, field: str) -> Sequence[Any]:
        return getattr(model_attrs[key].list, field) if key in model_attrs else ()

    flags, strings = listed("attrs_use_string_value", "flags"), listed("attr_value_enum", "texts")
    for index, name in enumerate(listed("attr_name_enum", "texts")):
        yield as_text(name), strings if any(flags[index : index + 1]) else ()


class Dictionary:
    """For each attribute's name, the keys that it can be stored under."""

    def __init__(self, model_attrs: Mapping[str, Message], root: Dictionary | None) -> None:
        # For each key: its name and, if its value is a coded string, the list that the value indexes.
        self.meanings: dict[str, tuple[str, Sequence[bytes]]] = dict(root.meanings) if root else {}
        for index, (name, values) in enumerate(_entries(model_attrs)):
            if root and name in root.meanings:  # a sub-model's own dictionary may give a key of the root's
                name, root_values = root.meanings[name]
                values = values or root_values
            self.meanings[_code(index)] = name, values
        self.keys: dict[str, list[tuple[str, Sequence[bytes]]]] = {}
        for key, (name, values) in self.meanings.items():
            self.keys.setdefault(name, []).append((key, values))

    def explains(self, values: Mapping[str, Message]) -> bool:
        """Whether each coded key has a name."""
        return all(key in self.meanings for key in values if key[:1] == _CODED)


PLAIN = Dictionary({}, None)  # the attributes of models and graphs are never coded


class Attrs:
    """Attributes by their real names. One that is missing, or of another type, reads as None or as empty."""

    __slots__ = ("_dictionary", "_values")

    def __init__(self, values: Mapping[str, Message], dictionary: Dictionary = PLAIN) -> None:
        self._values, self._dictionary = values, dictionary

    def _find(self, name: str) -> tuple[Message, Sequence[bytes]]:
        for key, strings in self._dictionary.keys.get(name, ()):
            if key in self._values:
                return self._values[key], strings
        # Not `get`: on a protobuf map it takes several times as long.
        return (self._values[name] if name in self._values else None), ()  # noqa: SIM401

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
