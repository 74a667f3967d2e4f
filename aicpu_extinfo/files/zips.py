"""The members of a zip file, each as a stream in bounded memory."""

from __future__ import annotations

import copy
import io
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import IO

from ..errors import UnreadableError
from .decompressing import decompressed
from .kinds import FileKind
from .streams import Stream, pieces_of

_ENCRYPTED, _LZMA_HAS_END_MARKER = 1, 2  # bits of a member's flags
# zipfile unpacks all that it reads of these at once, and a few bytes of them can hold gigabytes.
_UNBOUNDED_METHODS: dict[int, FileKind] = {12: "bzip2", 14: "lzma", 93: "zstd", 95: "xz"}
_OTHER_METHODS = {9: "Deflate64", 98: "PPMd"}


def member_pieces(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    method = entry.compress_type
    if entry.flag_bits & _ENCRYPTED:
        raise UnreadableError("this member is encrypted: unpack it first, with its password")
    if method in _UNBOUNDED_METHODS:
        yield from _checked(entry, decompressed(_UNBOUNDED_METHODS[method], _packed_data(archive, entry)))
    elif method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(entry) as member:
            yield from pieces_of(member.read1)  # type: ignore[attr-defined]
    else:
        name = _OTHER_METHODS.get(method, f"method {method}")
        raise UnreadableError(f"this member is packed with {name}, which extinfo cannot read: unpack it first")


def _packed_data(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    as_stored = copy.copy(entry)
    as_stored.compress_type, as_stored.file_size = zipfile.ZIP_STORED, entry.compress_size
    del as_stored.CRC  # it is the sum of the unpacked data
    packed = archive.open(as_stored)
    if entry.compress_type != zipfile.ZIP_LZMA:
        return packed
    # After four bytes of its own, a zip file has the header of an .lzma file without the size.
    size = -1 if entry.flag_bits & _LZMA_HAS_END_MARKER else entry.file_size
    header = packed.read(9)[4:] + size.to_bytes(8, "little", signed=True)
    return io.BufferedReader(Stream(chain([header], pieces_of(packed.read))))


def _checked(entry: zipfile.ZipInfo, pieces: Iterator[bytes]) -> Iterator[bytes]:
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
        yield piece
    if checksum != entry.CRC:
        raise zipfile.BadZipFile("its checksum is wrong")
