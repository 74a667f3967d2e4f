"""Bytes as a list of numbers: a C array, a Python list, or what gdb's `p` and `p/x` print."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial

from .literals import COMMENT, CUT_SHORT, REPEATS, BadToken, Tokens, error_at, line_before, repeat_end

# The patterns are compiled when they are used. Compiling all of them takes longer than reading a blob.
_CHARACTER = r" '(?:\\\w{1,3}|\\?.)'"  # gdb prints a char as 65 'A'
_RUN = rf"(?:[-\w\s,，]{{0,200}}\w\b(?:{_CHARACTER})?){{1,32}}"
_ELEMENT = rf"[\s,，]*(?:(?P<numbers>{_RUN}){REPEATS}|{COMMENT}|(?P<close>[}}\])])|(?P<cut>\.\.\.)|(?P<other>.)|\Z)"
# A bracket opens a list if it follows "= ", or if a number or a comment follows it. That rules out `blob[191]`.
_OPENING = rf"{COMMENT}|(?P<bracket>(?<== ){{|[{{\[(](?=\s*(?:[-\d]\w*\s*[,，<'/#]|/[*/]|#)))|."
_LONE_DIGIT = r"[0-9](?<![\w.].)[uU]?\s*[,，<'}\])]"  # an element such as the 0 in "{4, 0, 16}"
_HEX_LETTERS = r"(?<!\d\d)[a-fA-F]\w?\b"


def is_list(text: str) -> bool:
    """Whether the text needs this module. "[04, 00, 1f]" does not: it is plain hex digits with separators."""
    start = _after_opening(text, 0)
    if not start and not re.match(r"\s*-?\w{1,24}\s*[,，]", text):
        return False
    return any(mark in text for mark in "=(/#<") or _base_of(text, start) == 10


def _base_of(text: str, start: int) -> int:
    """Every blob has a zero byte. Written as a lone 0, it shows that the numbers without 0x are decimal."""
    letter = re.compile(r"[^\s0-9,]").search(text, start)
    has_hex_letters = letter and re.compile(_HEX_LETTERS).match(text, letter.start())
    if not has_hex_letters and re.compile(_LONE_DIGIT).search(text, start):
        return 10
    return 16


def _after_opening(text: str, position: int) -> int:
    """The position after the next bracket that opens a list, outside comments. 0 if there is none."""
    while mark := re.compile(r"[/#{\[(]").search(text, position):
        match = re.compile(_OPENING).match(text, mark.start())
        assert match
        position = match.end()
        if match["bracket"]:
            return position
    return 0


def read_list(text: str) -> bytes:
    start = _after_opening(text, 0)
    declaration = line_before(text, start)
    if re.search(r"\b(?:u?int(?:16|32|64)_t|short|int|long)\b[^=]*=", declaration):
        raise error_at(text, start - 1, "expected an array of bytes, found one of wider numbers")
    plain_base = cache(partial(_base_of, text, start))  # a search of the whole text, which most lists do not need
    numbers, data = Tokens(_numbers_in, partial(_byte, plain_base)), bytearray()
    for element in re.compile(_ELEMENT).finditer(text, start):
        if element["numbers"]:
            data += numbers.spelled(text, *element.span("numbers"))
            repeat_end(data, 1, element["times"])
        elif element["close"]:
            _check_end(text, element.end(), declaration, len(data))
            return bytes(data)
        elif element["cut"]:
            raise error_at(text, element.start("cut"), CUT_SHORT)
        elif element["other"]:
            position = element.start("other")
            raise error_at(text, position, f"expected a number, found {text[position : position + 12]!r}")
    if start:
        raise error_at(text, len(text), "the list has no closing bracket, so it is cut off")
    return bytes(data)


def _numbers_in(run: str) -> list[str]:
    return re.sub(_CHARACTER, " ", run).replace(",", " ").replace("，", " ").split()


def _byte(plain_base: Callable[[], int], number: str) -> bytes:
    digits = re.sub(r"(?<=\w)u$", "", number.lower())
    has_prefix = "0x" in digits
    base = 16 if has_prefix else plain_base()
    if base == 10 and digits.startswith("0") and digits.isdigit():  # as in C
        base = 8
    try:
        value = int(digits, base)
    except ValueError:
        raise BadToken(f"expected a number, found {digits!r:.40}") from None
    if not -128 <= value <= 255 or (has_prefix and len(digits) > len("-0x00")):
        raise BadToken(f"{digits!r:.40} has more than one byte, and their order is not known")
    return bytes([value & 0xFF])  # a signed char is printed as a negative number


def _check_end(text: str, end: int, declaration: str, size: int) -> None:
    """C arrays state their size, and `xxd -i` states it afterwards. That shows a lost line."""
    stated = re.search(r"\[(\d{1,9})\]\s*=", declaration) or re.search(r"(?i)_len = (\d{1,9});", text[end:])
    if stated and int(stated[1]) != size:
        raise error_at(text, end - 1, f"the array's size is given as {stated[1]}, but it has {size} values")
    if another := _after_opening(text, end):
        raise error_at(text, another - 1, "expected one list, found another: give one blob at a time")
    if text.startswith("...", end):
        raise error_at(text, end, CUT_SHORT)
