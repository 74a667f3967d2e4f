"""A blob as a C array, with a comment for each field."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..errors import BadValueError
from ..meaning.item import BlobLike, DTypes, as_item
from .byte_parts import parts

_BYTES_PER_LINE = 8
_CODE_WIDTH = len("0x00, ") * _BYTES_PER_LINE


def c_lines(blob: BlobLike, dtypes: DTypes = "auto", *, name: str = "ext_info") -> Iterator[str]:
    """The definition of the array `name`. It compiles as C and as C++, and `from_text` reads it back."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise BadValueError(f"expected a C name such as topk_blob, found {name!r:.60}")
    item = as_item(blob, dtypes)
    yield f"/* {_comment(item.title)} */"
    yield f"const unsigned char {name}[{len(item.blob)}] = {{"
    for part in parts(item):
        data, comment = item.blob.bytes_at(part.span), f"/* {_comment(part.label)} */"
        for start in range(0, len(data), _BYTES_PER_LINE):
            code = "".join(f"0x{byte:02x}, " for byte in data[start : start + _BYTES_PER_LINE])
            yield f"    {code:{_CODE_WIDTH}}{comment}".rstrip()
            comment = ""
    yield "};"


def _comment(text: str) -> str:
    """A name must not end the comment, begin another, form a trigraph, or hold a line break."""
    on_one_line = "".join(character if character.isprintable() else "?" for character in text)
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)|(?<=#)(?=#)", " ", on_one_line)
