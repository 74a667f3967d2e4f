"""Reading the values that a caller, a flag or a document gives. Each error says what is accepted.

A value is accepted only if it has one reading. Otherwise the error names the readings, and how to write each.
"""

import operator
import re
from collections.abc import Iterable, Mapping, Set
from typing import Any, Literal, TypeVar, get_args

from .errors import BadValueError

T = TypeVar("T")
Choice = TypeVar("Choice", bound=str)

# The numberings are in `meaning.dtypes`. With their names here, a command can offer them without loading construct.
DTypeChoice = Literal["auto", "ge", "tf", "mindspore", "none"]
DTYPE_CHOICES: tuple[DTypeChoice, ...] = get_args(DTypeChoice)

ANY_NUMBER = "a whole number, in decimal or with 0x"

# A Chinese keyboard types full-width forms. Unicode's own folding (NFKC) would also turn 4² into 42.
_NARROW = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}


def narrowed(text: str) -> str:
    """`text` with ASCII in place of full-width digits, letters and signs, and with no space around it."""
    return text.translate(_NARROW).strip()


def read_number(value: object, accepts: str = ANY_NUMBER) -> int:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1 << 53:  # past that it may be rounded
        return int(value)
    if not isinstance(value, str):
        return whole(value, accepts)
    text = narrowed(value)
    if re.fullmatch(r"[+-]?0[xX][\da-fA-F]{1,32}", text):
        return int(text, 16)
    if not re.fullmatch(r"[+-]?\d{1,32}", text):
        raise BadValueError(f"expected {accepts}, found {value!r:.60}")
    if re.match(r"[+-]?0+[1-9]\d", text):  # 07 is 7 in any base, but C reads 010 as 8, and a dump means 16 by it
        in_octal = "" if re.search("[89]", text) else f"{int(text, 8)} in octal, "
        raise BadValueError(f"{text} could mean {int(text)}, {in_octal}or {int(text, 16):#x}: write one of these")
    return int(text)


def whole(number: Any, accepts: str = "a whole number") -> int:
    """`number` as an int. NumPy's integers are accepted. Floats are not, nor are True and False."""
    try:
        if not isinstance(number, bool):
            return operator.index(number)
    except TypeError:
        pass
    raise BadValueError(f"expected {accepts}, found {number!r:.60}")


def several(values: Iterable[T], what: str) -> list[T]:
    """`values` as a list. Text and bytes would be taken letter by letter, and a mapping would lose its values."""
    if not isinstance(values, Iterable) or isinstance(values, (str, bytes, bytearray, Mapping)):
        raise BadValueError(f"expected {what}, found {values!r:.60}")
    return list(values)


def one_or_several(names: Iterable[str]) -> Iterable[str]:
    """One name may be given by itself, and is then not taken letter by letter."""
    if isinstance(names, str):
        return [names]
    return names


def in_order(values: Any, what: str) -> list[Any]:
    """As `several`, where the order counts. To Python, {8, 4, 4} is a set, which loses the order and a 4."""
    if isinstance(values, Set):
        raise BadValueError(f"expected {what}, found a set, which has no order")
    return several(values, what)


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


def unbracketed(text: str) -> str:
    """Without the brackets of a list, a tuple or a C array."""
    if text[:1] + text[-1:] in ("[]", "()", "{}"):
        return text[1:-1].strip()
    return text


def list_items(text: str) -> list[str]:
    """The items between commas or spaces. The list may stand in brackets, and may end in a comma as a tuple does."""
    text = narrowed(text)
    inner = unbracketed(text)
    if text and not inner:
        return []
    # 1,224 is a usual shape, but a dim would not be written as 024 or 000.
    if match := re.search(r"(?<!\w)(\d{1,3})[,\s](0\d\d)(?!\w)", inner):
        one, two = match[1] + match[2], f"{match[1]},{int(match[2])}"
        raise BadValueError(f"{match[0]!r} could mean the number {one}, or the two numbers {two}: write one of these")
    return [item for part in inner.removesuffix(",").split(",") for item in part.split() or [""]]
