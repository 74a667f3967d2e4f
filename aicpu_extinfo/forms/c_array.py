"""A blob as a C array, with a comment for each field."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..errors import BadValueError
from ..meaning.item import BlobLike, DTypes, as_item
from .byte_parts import parts

_BYTES_PER_LINE = 8
_CODE_WIDTH = len("0x00, ") * _BYTES_PER_LINE
# The keywords of C and C++, the names that a program must leave free, and the macros that gcc defines by itself.
_TAKEN_NAMES = frozenset(
    """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl
    concept const const_cast consteval constexpr constinit continue contract_assert co_await co_return co_yield decltype
    default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int
    long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch
    template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual
    void volatile wchar_t while xor xor_eq main std linux unix i386
    """.split()  # noqa: SIM905
)
_RESERVED_FORMS = r"_[A-Z_]\w*|NULL|(?:u?int\w*|s?size|ptrdiff)_t"  # the last two are from the standard headers


def c_lines(blob: BlobLike, dtypes: DTypes = "auto", *, name: str = "ext_info") -> Iterator[str]:
    """The definition of the array `name`. It compiles as C and as C++, and `from_text` reads it back."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise BadValueError(f"expected a C name such as topk_blob, found {name!r:.60}")
    if name in _TAKEN_NAMES or re.fullmatch(_RESERVED_FORMS, name):
        raise BadValueError(f"C or C++ reserves the name {name}: choose another, such as topk_blob")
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
