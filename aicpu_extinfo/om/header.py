"""The 256 bytes with which a model begins. A model that is nested in another has its own."""

from typing import NamedTuple

import construct as cs

from ..blob import Blob, begins_like_a_blob
from ..errors import UnreadableError
from ..files import kinds
from ..layout.fields import Span
from ..phrases import as_text
from .file_bytes import FileBytes

_LAYOUT = cs.Struct(
    "magic" / cs.Bytes(4),
    "header_size" / cs.Int32ul,
    "version" / cs.Int32ul,
    "signature" / cs.Bytes(64),
    "length" / cs.Int32ul,
    "is_encrypted" / cs.Int8ul,
    cs.Padding(1),
    "model_type" / cs.Int8ul,
    cs.Padding(1),
    "name" / cs.Bytes(32),
    cs.Padding(40),
    "model_count" / cs.Int32ul,  # from here on, version 1.0 holds other things, beginning with text
    cs.Padding(24),
    "wide_length" / cs.Int64ul,
    cs.Padding(1),
    "is_dynamic" / cs.Int8ul,
    cs.Padding(62),
)
HEADER_SIZE = _LAYOUT.sizeof()

_VERSION_2 = 0x20000000
FLOW, _LITE, BUNDLE = 3, 4, 5  # model types
_MOBILE_PLATFORM = b"3."  # the server's platform version is 1.11.z.0, and the mobile one 3.51.z.0


class Header(NamedTuple):
    """What a header says, whichever version it has."""

    name: str
    model_type: int
    file_size: int
    is_encrypted: bool
    is_signed: bool
    is_mobile: bool = False
    has_wide_tables: bool = False  # its partitions have sizes of 64 bits
    submodel_count: int = 1
    is_dynamic: bool = False


def read_header(source: FileBytes, file: Span) -> Header:
    """The header of a model that we can read. For any other file, the error says what the file is."""
    head = source.read(file.offset, min(file.size, HEADER_SIZE))
    if not head.startswith(kinds.MODEL_MAGICS) or head.startswith(kinds.PICO):
        raise _not_a_model(source, file)
    if len(head) < HEADER_SIZE:
        raise UnreadableError(f"the model is cut off in its {HEADER_SIZE}-byte header", file.end)
    header = _parse(head)
    _require_supported(header)
    _require_size(header, file)
    return header


def declared_size(head: bytes) -> int:
    """The file size that a header states, for input that cannot be measured before it is read."""
    if not head.startswith((kinds.MODEL, kinds.BLANK_BUNDLE)):
        return 0
    return _parse(head.ljust(HEADER_SIZE, b"\0")).file_size


def unsupported(kind: str) -> UnreadableError:
    return UnreadableError(f"this is {kind}")


def _parse(head: bytes) -> Header:
    stored = _LAYOUT.parse(head)
    uncounted = 0 if stored.model_type == BUNDLE else HEADER_SIZE  # only a bundle's length includes its header
    header = Header(
        name=as_text(stored.name.partition(b"\0")[0]),
        model_type=stored.model_type,
        file_size=stored.length + uncounted,
        is_encrypted=bool(stored.is_encrypted),
        is_signed=any(stored.signature),
    )
    if stored.magic == kinds.MODEL and stored.version < _VERSION_2:
        platform = stored.model_count.to_bytes(4, "little")
        return header._replace(is_mobile=bool(stored.model_type) or platform.startswith(_MOBILE_PLATFORM))
    return header._replace(
        file_size=(stored.wide_length or stored.length) + uncounted,
        has_wide_tables=bool(stored.wide_length),
        submodel_count=max(stored.model_count, 1),
        is_dynamic=stored.is_dynamic == 1,
    )


def _require_supported(header: Header) -> None:
    if header.is_mobile:
        raise unsupported("a mobile (HiAI) model, which holds no AICPU tasks in a form that we read")
    if header.is_encrypted:
        raise unsupported("an encrypted model")
    if header.model_type == _LITE:
        raise unsupported("a lite (exeom) model, whose tasks are prebuilt images")


def _require_size(header: Header, file: Span) -> None:
    stated = header.file_size
    if stated != file.size:
        cause = "is cut off" if stated > file.size else "has trailing bytes, or a wrong length"
        message = f"the model {cause}: its header says {stated:,} bytes, found {file.size:,}"
        raise UnreadableError(message, file.offset + min(stated, file.size))


def _not_a_model(source: FileBytes, file: Span) -> UnreadableError:
    head = source.read(file.offset, min(file.size, kinds.HEAD_SIZE))
    if head.startswith(kinds.PICO):
        return unsupported("a HiSilicon SVP model (magic PICO), which is another format altogether")
    if head.startswith(kinds.ZIP):
        return unsupported("a ZIP archive, perhaps an om2 model, whose tasks are in a library: try `extinfo scan`")
    return UnreadableError(f"not a model: {_what_else(head)}", file.offset or None)


def _what_else(head: bytes) -> str:
    if not head:
        return "the file is empty"
    if description := kinds.describe_file(head):
        return description
    if kinds.kind_of_file(head) == "text":
        return "this is a text file"
    if begins_like_a_blob(Blob(head)):
        return "this is a bare blob"
    return "it has no known magic, and is perhaps encrypted"
