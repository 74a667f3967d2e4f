"""Blobs written as text. This module tells the forms apart, and reads the two plain ones: hex digits and base64."""

import base64
import re
from contextlib import suppress
from typing import Literal, NamedTuple

from ..arguments import one_of
from ..blob import MAX_BLOB_SIZE, Blob, too_large
from ..errors import BadValueError, FaultyError, UnreadableError
from ..files.kinds import decode_text
from ..parsing import is_meant_as_blob
from .dumps import is_dump, read_dump
from .literals import refuse_first
from .number_lists import is_list, read_list
from .strings import find_string, read_strings

MAX_TEXT_SIZE = 32 << 20

TextForm = Literal["auto", "hex", "base64", "escaped"]
TEXT_FORMS: tuple[TextForm, ...] = ("auto", "hex", "base64", "escaped")

_SEPARATORS = r"\s,，;{}\[\]"
_FROM_URL_SAFE = str.maketrans("-_", "+/")


class Decoded(NamedTuple):
    data: bytes
    form: TextForm
    notes: tuple[str, ...]  # what was done to the bytes beyond decoding them


def from_text(text: str | bytes, form: TextForm = "auto") -> bytes:
    """The bytes that `text` spells.

    "hex" is digits, a dump or a list of numbers. "escaped" is a string literal. "auto" is any of the forms.
    """
    return decode(text, form).data


def decode(text: str | bytes, form: TextForm) -> Decoded:
    form, text = one_of("forms", form, TEXT_FORMS), _as_text(text)
    if form == "auto":
        form = _form_of(text)
    notes: list[str] = []
    if form == "base64":
        data = _read_base64(text)
    elif form == "escaped":
        data = read_strings(text, notes)
    else:
        data = _read_hex(text, notes)
    if len(data) > MAX_BLOB_SIZE:
        raise too_large()
    return Decoded(data, form, tuple(notes))


def _read_hex(text: str, notes: list[str]) -> bytes:
    if is_dump(text):
        return read_dump(text, notes)
    # `od -An -tx1z` prints no offsets, but a column of characters. An op's name there may look like part of a list.
    text = re.sub(r"  >[^\r\n]{0,1000}<(?=[ \t]*(?:[\r\n]|\Z))", "", text)
    if is_list(text):
        return read_list(text)
    return _read_digits(text)


def _as_text(text: object) -> str:
    if not isinstance(text, str | bytes):
        raise BadValueError(f"expected text, found {text!r:.60}")
    if len(text) > MAX_TEXT_SIZE:
        raise UnreadableError(f"a blob written as text may be {MAX_TEXT_SIZE >> 20} MiB at most")
    if isinstance(text, str):
        return text.removeprefix("\ufeff")
    try:
        return decode_text(text)
    except UnicodeError:
        raise FaultyError("this is not text", argument="form", value="binary") from None


def _form_of(text: str) -> TextForm:
    if is_dump(text) or re.match(r"\s*(?:[0-9a-fA-F]{2} ){4}", text):
        return "hex"
    if find_string(text) is not None:
        return "escaped"
    if re.fullmatch(rf"[0-9a-fA-FxX{_SEPARATORS}]*", text) or is_list(text):
        return "hex"
    if "\\" in text:
        return "escaped"
    return "base64"


def decode_if_blob(data: bytes) -> Decoded | None:
    """What `data` spells, if it is text and the result begins like a blob.

    A dump that cannot be read raises its error, since the text was clearly meant as one.
    """
    try:
        decoded = decode(data, "auto")
    except FaultyError as error:
        if error.argument is None and _is_from_a_tool(decode_text(data)):
            raise
        return None
    if decoded.data and is_meant_as_blob(Blob(decoded.data)):
        return decoded
    return None


def _is_from_a_tool(text: str) -> bool:
    marks = (
        r"^\$\d+ = ",  # a value that gdb printed
        r"^\*\s*$",  # the repeated lines of a dump
        r'kernel_ext_info: ?"',  # a task in GE's log
        r"char +\w+\[\d*\] *=",  # a C array
    )
    return is_dump(text) or bool(re.search("|".join(marks), text, re.MULTILINE))


def _with_separators_as(new: str, text: str) -> str:
    """Not `re.sub`, which keeps an object for each match and so takes many times the text's size."""
    separators = re.findall(f"[{_SEPARATORS}]", "".join(set(text)))
    return text.translate(dict.fromkeys(map(ord, separators), new))


def _read_digits(text: str) -> bytes:
    with suppress(ValueError):  # plain pairs of digits need none of the checks below
        return bytes.fromhex(text)
    if "*" in text:
        refuse_first(r"(?m)^\*[ \t\r]*$", text, "stands for repeated lines, and no offsets say how many: dump with -v")
    refuse_first(rf"[^0-9a-fA-F{_SEPARATORS}](?!(?<=\b0[xX])\w)", text, "is not hex")
    if text.count("x") + text.count("X") > 1:
        refuse_first(r"0[xX]\w{3,}", text, "has more than one byte, and their order is not known")
    digits = _without_prefixes(_with_separators_as(" ", f"{text} ".lower()))
    with suppress(ValueError):
        return bytes.fromhex(digits)
    _require_whole_groups(text)
    digits = digits.replace(" ", "")
    try:
        return bytes.fromhex(digits)
    except ValueError:
        raise FaultyError(f"expected two hex digits for each byte, found {len(digits)} digits") from None


def _without_prefixes(words: str) -> str:
    """Turn "0x4 0x1f " into "04 1f ". Each word must end in a space."""
    if "x" not in words:
        return words
    for digit in "0123456789abcdef":
        words = words.replace(f"0x{digit} ", f"0{digit} ")
    return words.replace("0x", "")


def _require_whole_groups(text: str) -> None:
    """One long run of digits may be wrapped anywhere. Where there are groups, each must be whole bytes."""
    if re.search(r"\w[ \t,，;]+\w", text):
        for group in re.finditer(r"\b[0-9a-fA-F]+\b", text):
            if len(group[0]) % 2:
                refuse_first(r"\w+", text, "has an odd number of digits", group.start())


def _read_base64(text: str) -> bytes:
    refuse_first(r"[^A-Za-z0-9+/_=\s-]|=(?=\s*[^=\s])", text, "is not base64")
    digits = _with_separators_as("", text).rstrip("=")
    if len(digits) % 4 == 1:
        raise FaultyError("the base64 text is cut off")
    padding = "=" * (-len(digits) % 4)
    return base64.b64decode(digits.translate(_FROM_URL_SAFE) + padding)
