"""Bytes as string literals: as C, Python and protobuf write them, or as gdb's `p` prints an array of char."""

from __future__ import annotations

import re

from ..blob import Blob
from .literals import COMMENT, CUT_SHORT, REPEATS, BadToken, Tokens, line_before, repeat_end
from .text_errors import fault_at, refuse_first

# What comes before a literal on its line: `$1 =`, `char blob[] =`, `bytearray(`, nothing, or a pointer that gdb prints.
_BEFORE_STRING = re.compile(
    r"""(?:\A\s*|[^"'\n/]{0,200}?(?:[:=] *|\b(?:bytearray|bytes)\())(?=b?["'])"""
    r"""|\$\d+ = (?=[^"\n{]{0,200}0x\w)[^"\n]{0,400}(?=")"""
    r"""|.{0,200}?fromhex\("""
)
_QUOTE = re.compile(r"""["'].*""")
_OPENING_QUOTE = re.compile(r"""b?(["'])""")
_AFTER_STRING = re.compile(rf"{REPEATS}(?P<cut>\.\.\.)?(?:[\s,;)]+|{COMMENT})*")
_INCOMPLETE = re.compile(r"<incomplete sequence ((?:\\[0-7]{3}){1,4})>")  # how gdb prints half of a UTF-8 character

_ESCAPE = r"\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}|.?)"
_TOKEN = re.compile(rf"{_ESCAPE}|[^\\]")
_RUN_UP_TO = {
    '"': re.compile(rf'(?:{_ESCAPE}|[^\\"\n]){{1,256}}'),
    "'": re.compile(rf"(?:{_ESCAPE}|[^\\'\n]){{1,256}}"),
    "": re.compile(rf"(?:{_ESCAPE}|[^\\]){{1,256}}"),
}
_LETTERS = dict(zip("abefnrtv\\'\"?", b"\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))


def find_string(text: str) -> int | None:
    """Where the first string literal begins, if the text is one."""
    if field := re.search(r'kernel_ext_info: ?(?=")', text):
        return field.end()
    if match := _BEFORE_STRING.match(text):
        return match.end()
    for rest_of_line in _QUOTE.finditer(text):
        if match := _BEFORE_STRING.match(text, text.rfind("\n", 0, rest_of_line.start()) + 1):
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
        raise fault_at(text, start, "gdb prints a pointer only up to its first zero byte: use `p/x *POINTER@SIZE`")
    data, end = _read_literals(text, start)
    if "kernel_ext_info" in before:
        refuse_first(r'kernel_ext_info: ?"', text, "is a second blob: give one at a time", end)
    elif not is_from_gdb and end < len(text):
        raise fault_at(text, end, "expected a whole string literal")
    if before.endswith("fromhex("):
        return _from_hex_digits(text, start, data)
    if is_from_gdb:
        return _with_last_zero(data, notes)
    return data


def _with_last_zero(data: bytes, notes: list[str]) -> bytes:
    if Blob(data).is_faulty and not Blob(data + b"\0").is_faulty:
        notes.append("added the last zero byte, which gdb leaves out when it prints a string")
        return data + b"\0"
    return data


def _from_hex_digits(text: str, start: int, digits: bytes) -> bytes:
    try:
        return bytes.fromhex(digits.decode("latin-1"))
    except ValueError:
        raise fault_at(text, start, "expected pairs of hex digits in this string") from None


def _read_literals(text: str, position: int) -> tuple[bytes, int]:
    """The bytes, and the position after the last literal."""
    tokens, data = Tokens(_TOKEN.findall, _character), bytearray()
    while literal := _read_literal(text, position, tokens):
        piece, end = literal
        after = _AFTER_STRING.match(text, end)
        assert after
        if after["cut"]:
            raise fault_at(text, end, CUT_SHORT)
        data += piece
        repeat_end(data, len(piece), after["times"])
        position = after.end()
    return bytes(data), position


def _read_literal(text: str, position: int, tokens: Tokens) -> tuple[bytes, int] | None:
    if incomplete := _INCOMPLETE.match(text, position):
        return tokens.spelled(text, *incomplete.span(1)), incomplete.end()
    opening = _OPENING_QUOTE.match(text, position)
    if not opening:
        return None
    quote = opening[1]
    data, end = _unescape(text, opening.end(), quote, tokens)
    if not text.startswith(quote, end):
        raise fault_at(text, opening.start(1), "expected a whole string literal")
    return data, end + 1


def _read_unquoted(text: str) -> bytes:
    refuse_first(r'(?<=[^\r\n])[\r\n]|(?<!\\)"', text.rstrip(), "is not part of one string literal")
    start = len(text) - len(text.lstrip("\r\n"))
    data, _ = _unescape(text.rstrip("\r\n"), start, "", Tokens(_TOKEN.findall, _character))
    return data


def _unescape(text: str, position: int, quote: str, tokens: Tokens) -> tuple[bytes, int]:
    """The bytes up to the closing quote or the end of its line, and the position of that."""
    data = bytearray()
    while run := _RUN_UP_TO[quote].match(text, position):
        data += tokens.spelled(text, *run.span())
        position = run.end()
    return bytes(data), position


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
