"""Bytes as programs and debuggers write them: lists of numbers, and string literals."""

from __future__ import annotations

import re

from ..blob import MAX_BLOB_SIZE, Blob, too_large
from .text_errors import fault_at, refuse_first

_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)|//[^\n]*|#[^\n]*"
_REPEATS = r"(?: <repeats (?P<times>\d{1,9}) times>)?"
_CUT_SHORT = "gdb has cut the value short: run `set print elements unlimited`, and print it again"

_OPENING = re.compile(rf"{_COMMENT}|(?P<bracket>(?<== ){{|[{{\[(](?=\s*(?:[-\d]\w*\s*[,，<'/#]|/[*/]|#)))")
_ELEMENT = re.compile(
    rf"[\s,，]+|{_COMMENT}|(?P<close>[}}\])])|(?P<cut>\.\.\.)"
    rf"|(?P<number>-?\w{{1,24}}?)[uU]?\b(?: '(?:\\\w{{1,3}}|\\?.)')?{_REPEATS}"
)
# What comes before a literal: `kernel_ext_info:`, `$1 =`, `char blob[] =`, `bytearray(`, or nothing.
_BEFORE_STRING = r"""(?:\A\s*|^[^"'\n/]{0,200}?(?:[:=] *|\b(?:bytearray|bytes)\())(?=b?["'])"""
_ESCAPE = re.compile(r"""\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.?))|["'\n]""")
_SIMPLE_ESCAPES = dict(zip("abefnrtv\\'\"?", b"\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))
_AFTER_STRING = re.compile(rf"{_REPEATS}(?P<cut>\.\.\.)?(?:[\s,;)]+|{_COMMENT})*?(?=b?[\"']|<incomplete|[^\s,;)/#]|\Z)")
_INCOMPLETE = re.compile(r"<incomplete sequence ((?:\\[0-7]{3}){1,4})>")


def find_list(text: str) -> tuple[int, int] | None:
    """Where the numbers of a list begin, and their base. None for text that is only hex digits in brackets."""
    opening = next((match for match in _OPENING.finditer(text) if match["bracket"]), None)
    is_bare = opening is None and re.match(r"\s*-?\w+\s*[,，]", text)
    if opening is None and not is_bare:
        return None
    start = opening.end() if opening else 0
    # Every blob has a zero byte. Written as a lone 0, it shows that the numbers without 0x are decimal.
    if re.compile(r"(?<![\w.])\d[uU]?\s*[,，<'}\])]").search(text, start) and not _HEX_LETTERS.match(text, start):
        return start, 10
    has_syntax = re.search(r"[=(/#<]", text)
    return (start, 16) if has_syntax else None


_HEX_LETTERS = re.compile(r"[\s\d,]*\b\d?[a-fA-F]\w?\b")


def read_list(text: str, where: tuple[int, int]) -> bytes:
    """A C array, a Python list, or what gdb's `p` and `p/x` print."""
    position, base = where
    declaration = text[max(0, position - 200) : position].rpartition("\n")[2]
    if re.search(r"\b(?:u?int(?:16|32|64)_t|short|int|long)\b[^=]*=", declaration):
        raise fault_at(text, position - 1, "expected an array of bytes, found one of wider numbers")
    is_bracketed, data = position > 0, bytearray()
    while position < len(text):
        element = _ELEMENT.match(text, position)
        if not element:
            raise fault_at(text, position, f"expected a number, found {text[position : position + 12]!r}")
        position = element.end()
        if element["close"]:
            _check_end(text, position, declaration, len(data))
            return bytes(data)
        if element["cut"]:
            raise fault_at(text, element.start(), _CUT_SHORT)
        if element["number"]:
            _append(data, bytes([_byte(text, element, base)]), element["times"])
    if is_bracketed:
        raise fault_at(text, position, "the list has no closing bracket, so it is cut off")
    return bytes(data)


def _byte(text: str, element: re.Match[str], base: int) -> int:
    digits = element["number"].lower()
    is_octal = base == 10 and digits.startswith("0") and digits.isdigit()  # as in C
    try:
        value = int(digits, 16 if "0x" in digits else 8 if is_octal else base)
    except ValueError:
        raise fault_at(text, element.start(), f"expected a number, found {digits!r}") from None
    if not -128 <= value <= 255 or ("0x" in digits and len(digits) > len("-0x00")):
        raise fault_at(text, element.start(), f"{digits!r} has more than one byte, and their order is not known")
    return value & 0xFF  # a signed char is printed as a negative number


def _check_end(text: str, position: int, declaration: str, size: int) -> None:
    """C arrays state their size, and `xxd -i` states it afterwards. That shows a lost line."""
    stated = re.search(r"\[(\d{1,9})\]\s*=", declaration) or re.compile(r"_len = (\d{1,9});", re.I).search(
        text, position
    )
    if stated and int(stated[1]) != size:
        raise fault_at(text, position - 1, f"the array's size is given as {stated[1]}, but it has {size} values")
    if other := next((match for match in _OPENING.finditer(text, position) if match["bracket"]), None):
        raise fault_at(text, other.start(), "expected one list, found another: give one blob at a time")
    refuse_first(r"\A\.\.\.", text[position : position + 3], _CUT_SHORT)


def _append(data: bytearray, piece: bytes, times: str | None) -> None:
    if len(data) + len(piece) * int(times or 1) > MAX_BLOB_SIZE:
        raise too_large()
    data += piece * int(times or 1)


def find_string(text: str) -> int | None:
    """Where the first string literal begins, if the text is one."""
    if field := re.search(r'kernel_ext_info: ?(?=")', text):
        return field.end()
    match = re.compile(
        rf"{_BEFORE_STRING}|^\$\d+ = [^\"\n{{]{{0,200}}0x\w+[^\"\n]{{0,200}}(?=\")|fromhex\(", re.M
    ).search(text)
    return match.end() if match else None


def read_strings(text: str, notes: list[str]) -> bytes:
    """Adjacent literals, as C and protobuf join them, or as gdb's `p` prints an array of char."""
    start = find_string(text)
    if start is None:
        return _read_unquoted(text)
    before = text[max(0, start - 300) : start].rpartition("\n")[2]
    is_from_gdb = bool(re.match(r"\$\d+ = ", before))
    if is_from_gdb and "0x" in before:
        raise fault_at(text, start, "gdb prints a pointer only up to its first zero byte: use `p/x *POINTER@SIZE`")
    data, position = _read_literals(text, start)
    if "kernel_ext_info" in before:
        refuse_first(r'kernel_ext_info: ?"', text, "is a second blob: give one at a time", position)
    elif not is_from_gdb and position < len(text):
        raise fault_at(text, position, "expected a whole string literal")
    if before.endswith("fromhex("):
        return _from_hex_digits(text, start, data)
    if is_from_gdb and Blob(data).is_faulty and not Blob(data + b"\0").is_faulty:
        notes.append("added the last zero byte, which gdb leaves out when it prints a string")
        return data + b"\0"
    return data


def _from_hex_digits(text: str, start: int, digits: bytes) -> bytes:
    try:
        return bytes.fromhex(digits.decode("latin-1"))
    except ValueError:
        raise fault_at(text, start, "expected pairs of hex digits in this string") from None


def _read_literals(text: str, position: int) -> tuple[bytes, int]:
    data = bytearray()
    while True:
        if incomplete := _INCOMPLETE.match(text, position):  # how gdb prints half of a UTF-8 character
            piece, _ = _unescape(text, *incomplete.span(1), quote=None)
            position = incomplete.end()
        elif text.startswith(('"', "'", 'b"', "b'"), position):
            position += text[position] == "b"
            piece, position = _unescape(text, position + 1, len(text), quote=text[position])
        else:
            return bytes(data), position
        after = _AFTER_STRING.match(text, position)
        if after and after["cut"]:
            raise fault_at(text, position, _CUT_SHORT)
        _append(data, piece, after and after["times"])
        position = after.end() if after else position


def _read_unquoted(text: str) -> bytes:
    start, end = len(text) - len(text.lstrip("\r\n")), len(text.rstrip("\r\n"))
    refuse_first(r'(?<=[^\r\n])[\r\n](?=\s*\S)|(?<!\\)"', text, "is not part of one string literal")
    return _unescape(text, start, max(start, end), quote=None)[0]


def _unescape(text: str, start: int, end: int, quote: str | None) -> tuple[bytes, int]:
    """The bytes up to the closing quote, and the position after it.

    One pattern for a whole literal would keep state for each escape, which takes twenty times the text's size.
    """
    data, position = bytearray(), start
    for mark in _ESCAPE.finditer(text, start, end):
        if mark[0] == "\n" and quote:
            break
        if mark[0] != quote and not mark[0].startswith("\\"):
            continue
        data += text[position : mark.start()].encode(errors="surrogatepass")
        position = mark.end()
        if mark[0] == quote:
            return bytes(data), position
        octal, hexadecimal, letter = mark.groups()
        value = int(octal, 8) if octal else int(hexadecimal, 16) if hexadecimal else _SIMPLE_ESCAPES.get(letter)
        if value is None or value > 0xFF:
            raise fault_at(text, mark.start(), f"{mark[0]} is not the escape of a byte")
        data.append(value)
        if len(data) > MAX_BLOB_SIZE:
            raise too_large()
    if quote:
        raise fault_at(text, start - 1, "expected a whole string literal")
    return bytes(data) + text[position:end].encode(errors="surrogatepass"), end
