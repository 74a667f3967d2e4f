"""Bytes as string literals: as C, Python and protobuf write them, or as gdb's `p` prints an array of char."""

from __future__ import annotations

import re

from ..blob import Blob
from .literals import COMMENT, CUT_SHORT, REPEATS, BadToken, Tokens, error_at, line_before, refuse_first, repeat_end

# What comes before a literal on its line: `$1 =`, `char blob[] =`, `bytearray(`, or a pointer that gdb prints.
_BEFORE_STRING = (
    r"""[^"'\n/]{0,200}?(?:[:=] *|\b(?:bytearray|bytes)\()(?=b?["'])"""
    r"""|\$\d+ = (?=[^"\n{]{0,200}0x\w)[^"\n]{0,400}(?=")"""
    r"""|.{0,200}?fromhex\("""
)
_AFTER_STRING = rf"{REPEATS}(?P<cut>\.\.\.)?(?:[\s,;)]+|{COMMENT})*"
# gdb prints this if an array ends in half of a UTF-8 character. gdb 13 then leaves out the character before it.
_INCOMPLETE = "<incomplete sequence "

_ESCAPE = r"\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}|.?)"
_LETTERS = dict(zip("abefnrtv\\'\"?", b"\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))


def find_string(text: str) -> int | None:
    """Where the first string literal begins, if the text is one."""
    if match := re.search(r'kernel_ext_info: ?(?=")', text) or re.match(r"""\s*(?=b?["'])""", text):
        return match.end()
    for rest_of_line in re.finditer(r"""["'].*""", text):
        line_start = text.rfind("\n", 0, rest_of_line.start()) + 1
        if match := re.compile(_BEFORE_STRING).match(text, line_start):
            return match.end()
    return None


def read_strings(text: str, notes: list[str]) -> bytes:
    """Adjacent literals are joined."""
    start = find_string(text)
    if start is None:
        return _read_unquoted(text)
    before = line_before(text, start)
    is_from_gdb = re.match(r"\$\d+ = ", before)
    if is_from_gdb and "0x" in before:
        raise error_at(text, start, "gdb prints a pointer only up to its first zero byte: use `p/x *POINTER@SIZE`")
    data, end = _read_literals(text, start)
    if "kernel_ext_info" in before:
        refuse_first(r'kernel_ext_info: ?"', text, "is a second blob: give one at a time", end)
    elif not is_from_gdb and end < len(text):
        raise error_at(text, end, "expected a whole string literal")
    if before.endswith("fromhex("):
        return _from_hex_digits(text, start, data)
    if is_from_gdb:
        return _with_last_zero(data, notes)
    return data


def _with_last_zero(data: bytes, notes: list[str]) -> bytes:
    """gdb takes an array's last zero for the end of a C string. Nothing shows that, except that the blob needs it."""
    if Blob(data).is_faulty and not Blob(data + b"\0").is_faulty:
        notes.append("added the last zero byte, which gdb leaves out when it prints a string")
        return data + b"\0"
    return data


def _from_hex_digits(text: str, start: int, digits: bytes) -> bytes:
    try:
        return bytes.fromhex(digits.decode("latin-1"))
    except ValueError:
        raise error_at(text, start, "expected pairs of hex digits in this string") from None


def _read_literals(text: str, position: int) -> tuple[bytes, int]:
    """The bytes, and the position after the last literal."""
    tokens, data = _string_tokens(), bytearray()
    while literal := _read_literal(text, position, tokens):
        piece, end = literal
        after = re.compile(_AFTER_STRING).match(text, end)
        assert after
        if after["cut"]:
            raise error_at(text, end, CUT_SHORT)
        data += piece
        repeat_end(data, len(piece), after["times"])
        position = after.end()
    return bytes(data), position


def _read_literal(text: str, position: int, tokens: Tokens) -> tuple[bytes, int] | None:
    if text.startswith(_INCOMPLETE, position):
        raise error_at(text, position, "gdb may have left out a byte before this: print the array with `p/x`")
    opening = re.compile(r"""b?(["'])""").match(text, position)
    if not opening:
        return None
    quote = opening[1]
    data, end = _unescape(text, opening.end(), quote, tokens)
    if not text.startswith(quote, end):
        raise error_at(text, opening.start(1), "expected a whole string literal")
    return data, end + 1


def _read_unquoted(text: str) -> bytes:
    refuse_first(r'(?<=[^\r\n])[\r\n]|(?<!\\)"', text.rstrip(), "is not part of one string literal")
    start = len(text) - len(text.lstrip("\r\n"))
    data, _ = _unescape(text.rstrip("\r\n"), start, "", _string_tokens())
    return data


def _unescape(text: str, position: int, quote: str, tokens: Tokens) -> tuple[bytes, int]:
    """The bytes up to the closing quote or the end of its line, and the position of that."""
    ends = quote and f"{quote}\n"
    runs, data = re.compile(rf"(?:{_ESCAPE}|[^\\{ends}]){{1,256}}"), bytearray()
    while run := runs.match(text, position):
        data += tokens.spelled(text, *run.span())
        position = run.end()
    return bytes(data), position


def _string_tokens() -> Tokens:
    return Tokens(re.compile(rf"{_ESCAPE}|[^\\]").findall, _character)


def _character(token: str) -> bytes:
    if not token.startswith("\\"):
        return token.encode(errors="surrogatepass")
    escaped = token[1:]
    try:
        if escaped in _LETTERS:
            return bytes([_LETTERS[escaped]])
        if escaped.startswith("x"):
            return bytes([int(escaped[1:], 16)])
        return bytes([int(escaped.encode(), 8)])
    except ValueError:
        raise BadToken(f"{token} is not the escape of a byte") from None
