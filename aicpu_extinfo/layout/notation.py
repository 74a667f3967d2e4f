"""What a stored integer means, and how people write it. The layout keeps plain integers, so no byte is lost."""

import operator
import re
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TypeVar

from ..errors import BadValueError

T = TypeVar("T")
Choice = TypeVar("Choice", bound=str)


class Number:
    """A plain integer, written in decimal or with `0x`."""

    accepts = "a whole number, in decimal or with 0x"
    names: Mapping[int, str] = MappingProxyType({})  # the values that a header defines, if it limits them

    def name(self, number: int) -> int | str:
        """The value for programs."""
        return number

    def describe(self, number: int) -> str:
        """The value for people."""
        return str(self.name(number))

    def read(self, value: object) -> int:
        if hasattr(value, "__index__") and not isinstance(value, bool):
            return whole(value)
        if isinstance(value, float) and value.is_integer() and abs(value) < 1 << 53:  # past that it may be rounded
            return int(value)
        if isinstance(value, str) and re.fullmatch(r"\s*[+-]?(0[xX][\da-fA-F]{1,32}|\d{1,32})\s*", value):
            return int(value, 16 if "x" in value.lower() else 10)
        raise BadValueError(f"expected {self.accepts}, found {value!r:.60}")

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
        return bool(number) if number in self.names else number

    def describe(self, number: int) -> str:
        return super().describe(number).lower()

    def read(self, value: object) -> int:
        return int(value) if isinstance(value, bool) else super().read(value)


class Names(Number):
    """An enum that lets other numbers through, as the runtime does. Upstream's names are ours behind `prefix`."""

    def __init__(self, names: Mapping[int, str], prefix: str = "") -> None:
        self.names = MappingProxyType(dict(names))
        self._prefix = prefix
        self.accepts = f"{', '.join(names.values())} or a number"

    def name(self, number: int) -> int | str:
        return self.names.get(number, number)

    def read(self, value: object) -> int:
        if isinstance(value, str):
            wanted = _folded(value).removeprefix(_folded(self._prefix))
            for number, name in self.names.items():
                if _folded(name) == wanted:
                    return number
        return super().read(value)


def _folded(name: str) -> str:
    return name.strip().lower().replace("_", "").replace("-", "")


NUMBER, HEX, FLAG = Number(), Hex(), Flag()


def whole(number: object) -> int:
    """`number` as an int. NumPy's integers are accepted, and floats are not."""
    try:
        return operator.index(number)  # type: ignore[arg-type]
    except TypeError:
        raise BadValueError(f"expected a whole number, found {number!r:.60}") from None


def several(values: Iterable[T], what: str) -> list[T]:
    """`values` as a list. Text is not accepted, since it would be taken letter by letter."""
    if not isinstance(values, Iterable) or isinstance(values, str):
        raise BadValueError(f"expected {what}, found {values!r:.60}")
    return list(values)


def within(number: int, bounds: range) -> int:
    if type(number) is not int:
        number = whole(number)
    if not bounds.start <= number < bounds.stop:
        raise BadValueError(f"expected {bounds.start} to {bounds.stop - 1}, found {number}")
    return number


def read_index(value: object) -> int:
    """A count, or a position that counts from 0."""
    return NUMBER.read_within(value, range(2**32))


def one_of(what: str, value: object, choices: Iterable[Choice]) -> Choice:
    """The choice that `value` names, in any letter case."""
    wanted = value.strip().lower() if isinstance(value, str) else None
    for choice in choices:
        if choice == wanted:
            return choice
    raise BadValueError(f"expected one of the {what} {', '.join(choices)}, found {value!r:.60}")
