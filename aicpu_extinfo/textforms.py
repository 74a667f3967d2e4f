"""Blobs written as text: hex, base64, or a string literal."""

import base64
import json
import re
from collections.abc import Callable

from .errors import BadValueError, FaultyError, UnreadableError

MAX_TEXT_SIZE = 32 << 20

_HEX_SEPARATORS = r"\s,，;{}\[\]"
_SIMPLE_ESCAPES = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))


def _fault(text: str, position: int, message: str) -> FaultyError:
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    return FaultyError(f"line {line}, column {column}: {message}")


def _refuse_first(pattern: str, text: str, message: str) -> None:
    if match := re.search(pattern, text):
        raise _fault(text, match.start(), f"{match[0]!r:.40} {message}")


def _from_hex(text: str) -> bytes:
    _refuse_first(rf"[^0-9a-fA-FxX{_HEX_SEPARATORS}]|[xX](?<!\b0[xX])|[xX]\b", text, "is not hex")
    if len(re.findall("[xX]", text)) > 1:
        _refuse_first(r"0[xX]\w{3,}", text, "has more than one byte, whose order is not known")
    spaced = re.sub(rf"[{_HEX_SEPARATORS}]", " ", text)
    if re.search(rf"\w(?:(?!\n)[{_HEX_SEPARATORS}])+\w", text):  # a lone run of digits may be wrapped anywhere
        _refuse_first(r"\b[0-9a-fA-F](?:[0-9a-fA-F]{2})*\b", text, "has an odd number of digits")
    digits = re.sub(r"0[xX](?=\w\w)|[xX]", "", spaced).replace(" ", "")  # 0x4 keeps its 0
    if len(digits) % 2:
        raise FaultyError(f"expected two hex digits for each byte, found {len(digits)} digits")
    return bytes.fromhex(digits)


def _from_base64(text: str) -> bytes:
    _refuse_first(r"[^A-Za-z0-9+/_=\s-]|=(?=\s*[^=\s])", text, "is not base64")
    digits = "".join(text.split()).rstrip("=")
    if len(digits) % 4 == 1:
        raise FaultyError("the base64 text is cut off")
    return base64.urlsafe_b64decode(digits + "==")


def _from_escaped(text: str) -> bytes:
    opening = re.match(r"""\s*(?:\w+\s*[:=]\s*)?(?=b?["'])""", text)
    if not opening:
        body = text.strip("\r\n")
        _refuse_first(r'(?<=[^\r\n])[\r\n](?=\s*\S)|(?<!\\)"', text, "is not part of one string literal")
        return _unescape(text, text.index(body), text.index(body) + len(body))
    literal = re.compile(r"""b?(?:"([^"\\\n]*(?:\\.[^"\\\n]*)*)"|'([^'\\\n]*(?:\\.[^'\\\n]*)*)')[\s;]*""")
    pieces, position = [], opening.end()
    while position < len(text):  # C and protobuf both join adjacent literals
        match = literal.match(text, position)
        if not match:
            raise _fault(text, position, "expected a whole string literal")
        pieces.append(_unescape(text, *match.span(match.lastindex or 0)))
        position = match.end()
    return b"".join(pieces)


def _unescape(text: str, start: int, end: int) -> bytes:
    literal = text[start:end].encode()

    def byte(escape: re.Match[bytes]) -> bytes:
        octal, hexadecimal, letter = escape.groups()
        value = (
            int(octal, 8) if octal else int(hexadecimal, 16) if hexadecimal else _SIMPLE_ESCAPES.get(ord(letter or "x"))
        )
        if value is None or value > 0xFF:
            position = start + len(literal[: escape.start()].decode())
            raise _fault(text, position, f"{text[position : position + len(escape[0])]} is not the escape of a byte")
        return bytes([value])

    return re.sub(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.?))", byte, literal)


TEXT_FORMS: dict[str, Callable[[str], bytes]] = {"hex": _from_hex, "base64": _from_base64, "escaped": _from_escaped}


def _decoded(data: bytes) -> str:
    return data.decode(json.detect_encoding(data))


def from_text(text: str | bytes, form: str) -> bytes:
    """The bytes that `text` spells in the form "hex", "base64" or "escaped"."""
    if form not in TEXT_FORMS:
        raise BadValueError(f"expected one of the forms {', '.join(TEXT_FORMS)}, found {form!r}")
    if len(text) > MAX_TEXT_SIZE:
        raise UnreadableError(f"a blob written as text may be {MAX_TEXT_SIZE >> 20} MiB at most")
    try:
        return TEXT_FORMS[form](_decoded(text) if isinstance(text, bytes) else text)
    except UnicodeError:
        raise FaultyError(f"this is not text: leave out --from {form} for a binary blob") from None


def guess_text_form(data: bytes) -> str | None:
    """The form that `data` seems to be written in, "json", any of the forms, or None if it does not look like text."""
    try:
        text = _decoded(data).strip()[:4096]
    except UnicodeError:
        return None
    patterns = {
        "json": r'(?s)[\[\s]*\{\s*".*',
        "escaped": r"(?s)[\t -~]*\\[0-7x].*",
        "hex": rf"[0-9a-fA-FxX:{_HEX_SEPARATORS}]+",
        "base64": r"[A-Za-z0-9+/_=\r\n-]+",
        "|".join(TEXT_FORMS): r"[\s!-~]{8,}",
    }
    return next((form for form, pattern in patterns.items() if re.fullmatch(pattern, text)), None)
