"""The file around the protobufs: its partition tables, and the files nested in it."""

from collections.abc import Iterator
from typing import NamedTuple

import construct as cs

from ..errors import UnreadableError
from ..files import kinds
from ..layout.fields import Span
from ..phrases import as_text, count
from .file_bytes import FileBytes, Loaded
from .header import BUNDLE, FLOW, HEADER_SIZE, Header, read_header, unsupported
from .schema import field_number
from .wire import damaged, follow


class _Table(NamedTuple):
    head: cs.Struct
    entry: cs.Struct


# The loader ignores stored offsets and adds up sizes, and so do we.
_NARROW = _Table(cs.Struct("count" / cs.Int32ul), cs.Struct("type" / cs.Int32ul, cs.Padding(4), "size" / cs.Int32ul))
_WIDE = _Table(
    cs.Struct("count" / cs.Int32ul, cs.Padding(4)), cs.Struct("type" / cs.Int32ul, cs.Padding(12), "size" / cs.Int64ul)
)

# Types of partition.
_MODEL_DEF, _TASK_INFO, _FLOW_SUBMODEL, _BUNDLE_MEMBER = 0, 2, 7, 24
_PREBUILT_TASKS = {9, 10, 11, 20, 21, 22, 23}

_ENOUGH_FOR_A_PATH = 1024  # bytes

MAX_PARTITIONS = 65_536
MAX_NESTING = 4
MAX_PROTOBUF_SIZE = 2**31 - 1


class Partitions(NamedTuple):
    """Where one sub-model is in the file."""

    graph: Span
    tasks: Span | None
    is_root: bool  # the first under its header
    is_one_of_many: bool
    is_compiled: bool
    is_signed: bool  # its own header, or an earlier one in the file, holds a signature


class Container:
    """Walks a file's tables, and reads nothing else."""

    def __init__(self, source: FileBytes) -> None:
        self._source = source
        self._partitions_seen = 0
        self._is_signed = False
        self.external_files: list[str] = []
        whole = Span(0, source.size)
        header = read_header(source, whole)
        self.name = header.name
        self.submodels = list(self._walk(header, whole, depth=0))

    def _walk(self, header: Header, file: Span, depth: int) -> Iterator[Partitions]:
        self._is_signed |= header.is_signed
        if header.model_type == BUNDLE:
            for member in self._members(file, _BUNDLE_MEMBER):
                yield from self._nested(member, depth + 1)
        elif header.model_type == FLOW:
            for part in self._members(file, _FLOW_SUBMODEL):
                yield from self._flow_part(part, depth + 1)
        else:
            yield from self._submodels_in(header, file, is_nested=depth > 0)

    def _nested(self, file: Span, depth: int) -> Iterator[Partitions]:
        if depth > MAX_NESTING:
            raise UnreadableError(f"models are nested more than {MAX_NESTING} deep", file.offset)
        return self._walk(read_header(self._source, file), file, depth)

    def _members(self, file: Span, wanted: int) -> list[Span]:
        table_start = file.offset + HEADER_SIZE
        members = [span for kind, span in self._table(_WIDE, table_start, file) if kind == wanted]
        if not members:
            raise damaged("this partition table names none of the models that the file should hold", table_start)
        return members

    def _submodels_in(self, header: Header, file: Span, is_nested: bool) -> Iterator[Partitions]:
        """After the header, each sub-model has a table, which its partitions follow."""
        table = _WIDE if header.has_wide_tables else _NARROW
        has_many = header.submodel_count > 1 or header.is_dynamic
        offset = file.offset + HEADER_SIZE
        for number in range(header.submodel_count):
            partitions = self._table(table, offset, file)
            graph, tasks = _graph_and_tasks(partitions, offset)
            is_compiled = has_many or len(partitions) > 1
            if not is_compiled and not is_nested:  # the parts of a flow model need not be compiled
                raise unsupported("an uncompiled graph, which has no tasks yet: compile it with atc")
            yield Partitions(graph, tasks, number == 0, has_many, is_compiled, self._is_signed)
            _, last = partitions[-1]
            offset = last.end
        if has_many and offset != file.end:
            raise damaged(f"{file.end - offset:,} bytes follow its last part", offset)

    def _table(self, table: _Table, offset: int, file: Span) -> list[tuple[int, Span]]:
        """The type and the place of each partition."""
        head_size, entry_size = table.head.sizeof(), table.entry.sizeof()
        entries = table.head.parse(self._source.read(*_inside(file, offset, head_size, "a partition table"))).count
        self._partitions_seen += entries
        if not entries or self._partitions_seen > MAX_PARTITIONS:
            message = f"expected 1 to {MAX_PARTITIONS:,} partitions in all, found a table of {entries:,}"
            raise damaged(message, offset)
        span = _inside(file, offset + head_size, entries * entry_size, f"a table of {count(entries, 'partition')}")
        partitions = []
        for entry in table.entry[entries].parse(self._source.read(*span)):
            span = _inside(file, span.end, entry.size, f"a partition of type {entry.type}")
            partitions.append((entry.type, span))
        return partitions

    def _flow_part(self, part: Span, depth: int) -> Iterator[Partitions]:
        """A part is a protobuf message. It is walked and not decoded, because the model in it has weights."""
        kind, model, path = (self._field(part, name) for name in ("type", "model", "path"))
        if model and self._start(model).startswith(kinds.MODEL):
            yield from self._nested(model, depth)
        elif kind and self._start(kind) == b"UDF":  # a user's function, which is no compiled graph
            return
        elif path:
            self.external_files.append(as_text(self._start(path)))
        else:
            raise damaged("this part of the flow model has neither a model nor the name of a file", part.offset)

    def _field(self, part: Span, name: str) -> Span | None:
        found = follow(Loaded(self._source, 0), part.offset, part.end, field_number("FlowPart", name))
        if not found:
            return None
        start, end = found[-1]
        return Span(start, end - start)

    def _start(self, span: Span) -> bytes:
        return self._source.read(span.offset, min(span.size, _ENOUGH_FOR_A_PATH))


def _graph_and_tasks(partitions: list[tuple[int, Span]], table_start: int) -> tuple[Span, Span | None]:
    by_type = dict(reversed(partitions))  # the first of a type wins
    if _MODEL_DEF not in by_type:
        if _PREBUILT_TASKS.intersection(by_type):
            raise unsupported("a nano (exeom) model, whose tasks are prebuilt images")
        raise damaged("this partition table has no MODEL_DEF", table_start)
    graph, tasks = by_type[_MODEL_DEF], by_type.get(_TASK_INFO)
    if any(span and span.size > MAX_PROTOBUF_SIZE for span in (graph, tasks)):
        raise damaged("a protobuf partition is 2 GiB or more", table_start)
    return graph, tasks


def _inside(file: Span, offset: int, size: int, what: str) -> Span:
    if offset + size > file.end:
        raise damaged(f"{what} needs {size:,} bytes, found {file.end - offset:,}", offset)
    return Span(offset, size)
