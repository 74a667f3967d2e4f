"""Telling a file's kind from its first bytes. Every command asks here, so all of them agree."""

from __future__ import annotations

import codecs
import re
from typing import Literal

FileKind = Literal["model", "zip", "tar", "gzip", "bzip2", "xz", "zstd", "7z", "rar", "lz4", "lzma", "text", "binary"]

# All that Huawei's compilers write. We read only the first, but a search must not pass over the others in silence.
MODEL_SUFFIXES = (".om", ".om2", ".omc", ".exeom")
HEAD_SIZE = 8192  # holds any ordinary blob, and tells what a longer file is

MODEL, PICO, ZIP = b"IMOD", b"PICO", b"PK\x03\x04"
BLANK_BUNDLE = bytes(82) + b"\x05"  # the writer of bundles sets the model type, and not even the magic
MODEL_MAGICS = (MODEL, BLANK_BUNDLE, PICO)
_MODEL_OR_OM2 = (*MODEL_MAGICS, ZIP)

_PACKED: dict[FileKind, tuple[bytes, ...]] = {
    "zip": (ZIP, b"PK\x05\x06"),
    "gzip": (b"\x1f\x8b\x08",),
    "bzip2": tuple(b"BZh%d%b" % (level, block) for level in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P\x90")),
    "xz": (b"\xfd7zXZ\0",),
    "zstd": (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),  # pzstd begins with a frame that is skipped
    "7z": (b"7z\xbc\xaf\x27\x1c",),
    "rar": (b"Rar!\x1a\x07",),
    "lz4": (b"\x04\x22\x4d\x18", b"\x02\x21\x4c\x18"),
    "lzma": (b"\x5d\0\0\x80\0\xff",),
}
_TAR_MAGIC_AT = 257

# Text that people bring in the hope of blobs. The first pattern that is found in the file's start names it.
JSON_FORM = "a blob's JSON form"
_NO_BLOBS = "which holds no blobs"
_TEXTS = {
    r'\A[\s\[]*\{(?s:.*)"records"\s*:': f"{JSON_FORM}: `extinfo build` turns it into a blob",
    r'\A\s*\{(?s:.*)"(?:graph|attr|op)"\s*:\s*\[': f"a graph in ATC's JSON, {_NO_BLOBS}: give the .om model",
    r'\A[\s\[]*\{\s*"': f"a JSON file, {_NO_BLOBS}",
    r"(?m)^(?:ir_version: \d|graph \{| +(?:op|node) \{)": f"a GE graph dump, {_NO_BLOBS}: give the .om model",
    r"\Aversion https://git-lfs": f"a Git LFS pointer, {_NO_BLOBS}: run `git lfs pull`",
    r"(?m)^\[(?:DEBUG|INFO|WARNING|ERROR|EVENT)\] \w+\(\d": f"a log, {_NO_BLOBS} here: try `extinfo log`",
    r"\A(?=[^\n]*[g-wyzG-WYZ_])[^\n,;\t{}=:\\]+([,;\t])[^\n{}=\\]*\n[^\n]*\1": f"a CSV table, {_NO_BLOBS}",
}


def kind_of_file(head: bytes) -> FileKind:
    if head.startswith(MODEL_MAGICS):
        return "model"
    return packing_of(head) or ("text" if _is_text(head) else "binary")


def packing_of(head: bytes) -> FileKind | None:
    """The kind of archive or compression, if it is one."""
    for kind, magics in _PACKED.items():
        if head.startswith(magics):
            return kind
    if head.startswith((b"ustar\0", b"ustar  \0"), _TAR_MAGIC_AT) and not head.startswith(MODEL_MAGICS):
        return "tar"
    return None


def has_model_suffix(name: str) -> bool:
    return name.lower().endswith(MODEL_SUFFIXES)


def is_meant_as_model(name: str, head: bytes) -> bool:
    """Also for a file that only claims to be one, since the model reader says best what is wrong with it."""
    return head.startswith(_MODEL_OR_OM2) or has_model_suffix(name)


def encoding_of(head: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    if head[:1].isascii() and b"\0" not in head[:4]:  # nearly all text, which then need not wait for the import
        return "utf-8"
    from json import detect_encoding

    return detect_encoding(head)


def decode_text(data: bytes, errors: str = "strict") -> str:
    return data.decode(encoding_of(data), errors)


def encoding_of_log(head: bytes) -> str:
    """A byte-order mark decides, and all else is UTF-8."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"


def may_be_log(head: bytes) -> bool:
    """Whether it begins as text. A crash or NFS leaves runs of zeros in a log, at its start or anywhere else."""
    encoding = encoding_of_log(head)
    return _has_few_odd_characters(re.sub("\0{4,}", "", head.decode(encoding, "replace")), encoding)


def is_plain_log(head: bytes) -> bool:
    """Whether its bytes can be searched as they are, from any offset."""
    is_other_file = head.startswith(MODEL_MAGICS) or packing_of(head)
    return not is_other_file and encoding_of_log(head) == "utf-8" and may_be_log(head)


def _is_text(head: bytes) -> bool:
    return _has_few_odd_characters(decode_text(head[:HEAD_SIZE], "replace"), encoding_of(head))


def _has_few_odd_characters(text: str, encoding: str) -> bool:
    """A log may hold a few odd bytes. Binary data has many control characters, or as UTF-16 many invalid ones."""
    odd = "\0-\x06\x0e-\x1a" + ("" if encoding.startswith("utf-8") else "\ue000-\uf8ff\ufffd")
    return len(re.findall(f"[{odd}]", text)) <= len(text) // 50


def describe_file(head: bytes) -> str | None:
    """What a file is, if it is clearly neither a blob nor a model."""
    if kind := packing_of(head):
        return f"this is a {kind} file: unpack it first, or search it with `extinfo scan` or `extinfo log`"
    if kind_of_file(head) == "text":
        text = decode_text(head[:HEAD_SIZE], "replace")
        return next((f"this is {name}" for pattern, name in _TEXTS.items() if re.search(pattern, text)), None)
    return None
