"""The file around the protobufs: its header, its partition tables, and the files nested in it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import construct as cs

from ..blob import Blob, begins_like_a_blob
from ..errors import UnreadableError
from ..files import kinds
from ..layout.fields import Span
from ..phrases import as_text, count
from .file_bytes import FileBytes, Loaded
from .schema import field_numbers
from .wire import damaged, follow

HEADER = cs.Struct(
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
_HEADER_SIZE = HEADER.sizeof()


class _Table(NamedTuple):
    head: cs.Struct
    entry: cs.Struct


# The loader ignores stored offsets and adds up sizes, and so do we.
_NARROW = _Table(cs.Struct("count" / cs.Int32ul), cs.Struct("type" / cs.Int32ul, cs.Padding(4), "size" / cs.Int32ul))
_WIDE = _Table(
    cs.Struct("count" / cs.Int32ul, cs.Padding(4)), cs.Struct("type" / cs.Int32ul, cs.Padding(12), "size" / cs.Int64ul)
)

_VERSION_2 = 0x20000000
_FLOW, _LITE, _BUNDLE = 3, 4, 5
_MODEL_DEF, _TASK_INFO, _FLOW_SUBMODEL, _BUNDLE_MEMBER = 0, 2, 7, 24
_PREBUILT_TASKS = {9, 10, 11, 20, 21, 22, 23}
_MOBILE_PLATFORM = b"3."  # the server's platform version is 1.11.z.0, and the mobile one 3.51.z.0

MAX_PARTITIONS = 65_536
MAX_NESTING = 4
MAX_PROTOBUF_SIZE = 2**31 - 1


class Partitions(NamedTuple):
    """Where one sub-model is in the file."""

    graph: Span
    tasks: Span | None
    is_root: bool  # the first of its file. It holds the attribute dictionary, and the inputs and outputs.
    is_one_of_many: bool
    is_compiled: bool
    is_signed: bool  # its own header holds a signature, or one that was read before it


class Container:
    """Walks a file's tables, and reads nothing else."""

    def __init__(self, source: FileBytes) -> None:
        self._source = source
        self._partitions = 0
        self._is_signed = False
        self.external_files: list[str] = []
        whole = Span(0, source.size)
        self.name = as_text(self._header(whole).name.partition(b"\0")[0])
        self.submodels = list(self._walk(whole, depth=0))

    def _header(self, file: Span) -> Any:
        head = self._source.read(file.offset, min(file.size, _HEADER_SIZE))
        if head.startswith(kinds.PICO):
            raise _unsupported("a HiSilicon SVP model (magic PICO), which is another format altogether")
        if head.startswith(kinds.ZIP):
            raise _unsupported("a ZIP archive, perhaps an om2 model, whose tasks are in a library: try `extinfo scan`")
        if not head.startswith(kinds.MODEL_MAGICS):
            start = self._source.read(file.offset, min(file.size, kinds.HEAD_SIZE))
            raise UnreadableError(f"not a model: {_what_else(start)}", file.offset or None)
        if len(head) < _HEADER_SIZE:
            raise UnreadableError(f"the model is cut off in its {_HEADER_SIZE}-byte header", file.end)
        header = _parse_header(head)
        if header.is_mobile:
            raise _unsupported("a mobile (HiAI) model, which holds no AICPU tasks in a form that we read")
        if header.is_encrypted:
            raise _unsupported("an encrypted model")
        if header.model_type == _LITE:
            raise _unsupported("a lite (exeom) model, whose tasks are prebuilt images")
        return header

    def _walk(self, file: Span, depth: int) -> Iterator[Partitions]:
        if depth > MAX_NESTING:
            raise UnreadableError(f"models are nested more than {MAX_NESTING} deep", file.offset)
        header = self._header(file)
        self._is_signed |= any(header.signature)
        _check_length(header, file)
        if header.model_type == _BUNDLE:
            for span in self._members(file, _BUNDLE_MEMBER):
                yield from self._walk(span, depth + 1)
        elif header.model_type == _FLOW:
            for span in self._members(file, _FLOW_SUBMODEL):
                yield from self._flow_part(span, depth + 1)
        else:
            yield from self._compiled(header, _WIDE if header.wide_length else _NARROW, file, depth)

    def _members(self, file: Span, wanted: int) -> list[Span]:
        table_start = file.offset + _HEADER_SIZE
        members = [span for kind, span in self._table(_WIDE, table_start, file) if kind == wanted]
        if not members:
            raise damaged("this partition table names none of the models that the file should hold", table_start)
        return members

    def _compiled(self, header: Any, table: _Table, file: Span, depth: int) -> Iterator[Partitions]:
        is_multi = header.model_count > 1 or header.is_dynamic == 1
        offset = file.offset + _HEADER_SIZE
        for number in range(max(header.model_count, 1)):
            partitions = self._table(table, offset, file)
            graph, tasks = _graph_and_tasks(partitions, offset)
            is_compiled = is_multi or len(partitions) > 1
            if not is_compiled and not depth:
                raise _unsupported("an uncompiled graph, which has no tasks yet: compile it with atc")
            if max(graph.size, tasks.size if tasks else 0) > MAX_PROTOBUF_SIZE:
                raise damaged("a protobuf partition is 2 GiB or more", offset)
            yield Partitions(graph, tasks, number == 0, is_multi, is_compiled, self._is_signed)
            offset = partitions[-1][1].end
        if is_multi and offset != file.end:
            raise damaged(f"{file.end - offset:,} bytes follow its last part", offset)

    def _table(self, table: _Table, offset: int, file: Span) -> list[tuple[int, Span]]:
        head_size, entry_size = table.head.sizeof(), table.entry.sizeof()
        entries = table.head.parse(self._source.read(*_inside(file, offset, head_size, "a partition table"))).count
        self._partitions += entries
        if not entries or self._partitions > MAX_PARTITIONS:
            message = f"expected 1 to {MAX_PARTITIONS:,} partitions in all, found a table of {entries:,}"
            raise damaged(message, offset)
        span = _inside(file, offset + head_size, entries * entry_size, f"a table of {count(entries, 'partition')}")
        partitions = []
        for entry in table.entry[entries].parse(self._source.read(*span)):
            span = _inside(file, span.end, entry.size, f"a partition of type {entry.type}")
            partitions.append((entry.type, span))
        return partitions

    def _flow_part(self, part: Span, depth: int) -> Iterator[Partitions]:
        """Found by seeking, not by decoding: the nested file holds weights."""
        kind, model, path = (self._field(part, name) for name in ("type", "model", "path"))
        if model and self._start(model).startswith(kinds.MODEL):
            yield from self._walk(model, depth)
        elif kind and self._start(kind) == b"UDF":  # a user's function, which is no compiled graph
            return
        elif path:
            self.external_files.append(as_text(self._start(path)))
        else:
            raise damaged("this part of the flow model has neither a model nor the name of a file", part.offset)

    def _field(self, part: Span, name: str) -> Span | None:
        found = follow(Loaded(self._source, 0), part.offset, part.end, *field_numbers("FlowPart", name))
        return next((Span(start, end - start) for start, end in reversed(found)), None)

    def _start(self, span: Span) -> bytes:
        return self._source.read(span.offset, min(span.size, 1024))


def _what_else(head: bytes) -> str:
    if not head:
        return "the file is empty"
    if description := kinds.describe_file(head):
        return description
    if kinds.kind_of_file(head) == "text":
        return "this is a text file"
    return (
        "this is a bare blob" if begins_like_a_blob(Blob(head)) else "it has no known magic, and is perhaps encrypted"
    )


def declared_size(head: bytes) -> int:
    """The file size that a header states, for input that cannot be measured before it is read."""
    return (
        _stated_size(_parse_header(head.ljust(_HEADER_SIZE, b"\0")))
        if head.startswith((kinds.MODEL, kinds.BLANK_BUNDLE))
        else 0
    )


def _parse_header(head: bytes) -> Any:
    header: Any = HEADER.parse(head)
    header.is_mobile = False
    if header.magic == kinds.MODEL and header.version < _VERSION_2:
        header.is_mobile = header.model_type or header.model_count.to_bytes(4, "little").startswith(_MOBILE_PLATFORM)
        header.model_count = header.wide_length = header.is_dynamic = 0
    return header


def _stated_size(header: Any) -> int:
    length: int = header.wide_length or header.length
    return length if header.model_type == _BUNDLE else length + _HEADER_SIZE


def _graph_and_tasks(partitions: list[tuple[int, Span]], table_start: int) -> tuple[Span, Span | None]:
    by_type = dict(reversed(partitions))  # the first of a type wins
    if _MODEL_DEF in by_type:
        return by_type[_MODEL_DEF], by_type.get(_TASK_INFO)
    if _PREBUILT_TASKS.intersection(by_type):
        raise _unsupported("a nano (exeom) model, whose tasks are prebuilt images")
    raise damaged("this partition table has no MODEL_DEF", table_start)


def _check_length(header: Any, file: Span) -> None:
    stated = _stated_size(header)
    if stated != file.size:
        cause = "is cut off" if stated > file.size else "has trailing bytes, or a wrong length"
        message = f"the model {cause}: its header says {stated:,} bytes, found {file.size:,}"
        raise UnreadableError(message, file.offset + min(stated, file.size))


def _inside(file: Span, offset: int, size: int, what: str) -> Span:
    if offset + size > file.end:
        raise damaged(f"{what} needs {size:,} bytes, found {file.end - offset:,}", offset)
    return Span(offset, size)


def _unsupported(kind: str) -> UnreadableError:
    return UnreadableError(f"this is {kind}")
