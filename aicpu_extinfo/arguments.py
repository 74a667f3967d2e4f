"""Reading the values that a caller, a flag or a document gives. Each fault says what is accepted."""

import operator
import re
from collections.abc import Iterable
from typing import TypeVar

from .errors import BadValueError

T = TypeVar("T")
Choice = TypeVar("Choice", bound=str)

ANY_NUMBER = "a whole number, in decimal or with 0x"


def read_number(value: object, accepts: str = ANY_NUMBER) -> int:
    if hasattr(value, "__index__") and not isinstance(value, bool):
        return whole(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1 << 53:  # past that it may be rounded
        return int(value)
    if isinstance(value, str) and re.fullmatch(r"\s*[+-]?(0[xX][\da-fA-F]{1,32}|\d{1,32})\s*", value):
        return int(value, 16 if "x" in value.lower() else 10)
    raise BadValueError(f"expected {accepts}, found {value!r:.60}")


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
    return within(read_number(value), range(2**32))


def one_of(what: str, value: object, choices: Iterable[Choice]) -> Choice:
    """The choice that `value` names, in any letter case."""
    wanted = value.strip().lower() if isinstance(value, str) else None
    for choice in choices:
        if choice == wanted:
            return choice
    raise BadValueError(f"expected one of the {what} {', '.join(choices)}, found {value!r:.60}")


def read_text(value: object) -> str:
    if not isinstance(value, str):
        raise BadValueError(f"expected text, found {value!r:.60}")
    return value


def read_switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise BadValueError(f"expected true or false, found {value!r:.60}")
    return value


def list_items(text: str, separators: str) -> list[str]:
    """The items of a list that may stand in brackets, and may end in a comma as a Python tuple does."""
    text = text.strip()
    if text[:1] + text[-1:] in ("[]", "()", "（）"):
        text = text[1:-1].strip()
        if not text:
            return []
    with_commas = text.removesuffix(",").translate(dict.fromkeys(map(ord, separators), ","))
    return [item for part in with_commas.split(",") for item in part.split() or [""]]
