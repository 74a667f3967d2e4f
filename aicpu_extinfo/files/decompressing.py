"""Compressed data as a stream, in bounded memory, and with no part of it dropped in silence."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import IO, Any

from ..errors import UnreadableError
from .kinds import FileKind
from .streams import PIECE_SIZE, pieces_of

COMPRESSED: tuple[FileKind, ...] = ("gzip", "bzip2", "xz", "lzma", "zstd")
MAX_WINDOW_SIZE = 128 << 20  # what a decompressor may keep in memory. It is also zstd's own default.

_WINDOW_ERRORS = ("Memory usage limit", "too much memory")  # the words of xz and of zstd


def decompressed(kind: FileKind, file: IO[bytes]) -> Iterator[bytes]:
    """The data in pieces, none of them empty. What stands before a damaged place is given before the error."""
    try:
        yield from filter(None, _gzip_pieces(file) if kind == "gzip" else _pieces(kind, file))
    except Exception as error:
        if any(words in str(error) for words in _WINDOW_ERRORS):
            limit = f"{MAX_WINDOW_SIZE >> 20} MiB"
            raise UnreadableError(f"this {kind} data needs a window of over {limit}: unpack it first") from None
        raise


def _gzip_pieces(file: IO[bytes]) -> Iterator[bytes]:
    import gzip

    with gzip.open(file) as unpacked:
        yield from pieces_of(unpacked.read1)


def _pieces(kind: FileKind, file: IO[bytes]) -> Iterator[bytes]:
    """A file may hold several streams, with zeros between them.

    The standard library's readers take a later stream that they cannot read for the end of the file, and say nothing.
    """
    data = file.read(PIECE_SIZE)
    while data:
        decompressor = _decompressor(kind)
        yield decompressor.decompress(data, PIECE_SIZE)
        while not decompressor.eof:
            data = b""
            if decompressor.needs_input and not (data := file.read(PIECE_SIZE)):
                raise EOFError("it ends before its end marker")
            yield decompressor.decompress(data, PIECE_SIZE)
        data = _after_padding(decompressor.unused_data, file)


def _after_padding(data: bytes, file: IO[bytes]) -> bytes:
    while not data.strip(b"\0"):
        if not (data := file.read(PIECE_SIZE)):
            break
    return data.lstrip(b"\0")


def _decompressor(kind: FileKind) -> Any:
    if kind == "bzip2":
        import bz2

        return bz2.BZ2Decompressor()
    if kind != "zstd":
        import lzma

        return lzma.LZMADecompressor(memlimit=MAX_WINDOW_SIZE + (1 << 20))  # the decoder itself needs a little too
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.ZstdDecompressor()
