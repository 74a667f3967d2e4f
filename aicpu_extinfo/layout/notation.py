"""What a stored integer means, and how people write it. The layout keeps plain integers, so no byte is lost."""

from collections.abc import Mapping
from types import MappingProxyType

from ..arguments import ANY_NUMBER, read_number, within
from ..phrases import folded


class Number:
    """A plain integer, written in decimal or with `0x`."""

    accepts = ANY_NUMBER
    names: Mapping[int, str] = MappingProxyType({})  # the values that a header defines, if it limits them

    def name(self, number: int) -> int | str:
        """The value for programs."""
        return number

    def describe(self, number: int) -> str:
        """The value for people."""
        return str(self.name(number))

    def enumerators(self) -> list[tuple[int, str, str]]:
        """Each value of an enum, with our name and upstream's."""
        return []

    def read(self, value: object) -> int:
        return read_number(value, self.accepts)

    def read_within(self, value: object, bounds: range) -> int:
        return within(self.read(value), bounds)


class Hex(Number):
    def describe(self, number: int) -> str:
        return f"{number:#x}"


class Flag(Number):
    """A C bool. In memory it can hold other values than 0 and 1."""

    accepts = "true, false or a number"
    names = MappingProxyType({0: "false", 1: "true"})

    def name(self, number: int) -> int:
        if number in self.names:
            return bool(number)
        return number

    def describe(self, number: int) -> str:
        return super().describe(number).lower()

    def read(self, value: object) -> int:
        if isinstance(value, bool | str) and (word := folded(str(value))) in self.names.values():
            return int(word == "true")
        return super().read(value)


class Names(Number):
    """An enum that lets other numbers through, as the runtime does. Upstream's names are ours behind `prefix`."""

    def __init__(self, names: Mapping[int, str], prefix: str = "") -> None:
        self.names = MappingProxyType(dict(names))
        self._prefix = prefix
        self.accepts = f"{', '.join(names.values())} or a number"

    def name(self, number: int) -> int | str:
        return self.names.get(number, number)

    def enumerators(self) -> list[tuple[int, str, str]]:
        return [(number, name, self._prefix + name.upper()) for number, name in self.names.items()]

    def read(self, value: object) -> int:
        if isinstance(value, str):
            wanted = folded(value).removeprefix(folded(self._prefix))
            for number, name in self.names.items():
                if folded(name) == wanted:
                    return number
        return super().read(value)


NUMBER, HEX, FLAG = Number(), Hex(), Flag()
