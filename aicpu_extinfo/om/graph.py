"""A sub-model's graphs, with their ops and edges. An op is decoded only when something asks for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain, count
from typing import NamedTuple

from ..meaning.op import GraphTensor
from ..phrases import as_text
from .attributes import Attrs, Dictionary
from .descriptors import read_tensor
from .file_bytes import Loaded
from .schema import Message, decode, numbers
from .wire import Range, WireField, damaged, ranges_of, runs_of_fields

INPUT_TYPES = ("Data", "RefData", "AippData", "AnnData")
OUTPUT_TYPE = "NetOutput"
PARENT_INDEX = "_parent_node_index"  # which input or output of the parent op a subgraph's own one stands for

_WRAPPER_TYPE = "FrameworkOp"  # its real type is in an attribute


class Edge(NamedTuple):
    """Where an input comes from."""

    producer: GraphOp
    output: int


def _split(edge: bytes) -> tuple[bytes, int | None]:
    """An edge is stored as NAME:OUTPUT. It is empty for an absent input, and a control edge has the output -1."""
    name, _, output = edge.rpartition(b":")
    return name, int(output) if output.isdigit() and len(output) < 10 else None


class GraphOp:
    """One op of a graph."""

    __slots__ = ("_decoded", "_graph", "_index")

    def __init__(self, graph: Graph, index: int) -> None:
        self._graph, self._index = graph, index
        self._decoded: Message = None

    @property
    def graph(self) -> Graph:
        """The graph that the op is in."""
        return self._graph

    @property
    def id(self) -> int:
        """The number by which tasks name the op."""
        return self._graph.outlines.ids[self._index]

    @property
    def name(self) -> str:
        """The op's name, which is unique in its graph."""
        return as_text(self._graph.outlines.names[self._index])

    @property
    def type(self) -> str:
        """The op's type. For a FrameworkOp it is the type that it stands for."""
        stored = self._graph.outlines.types[self._index]
        if stored != _WRAPPER_TYPE:
            return stored
        known = self._graph.real_types
        if self._index not in known:
            known[self._index] = self.attrs.text("original_type") or stored
        return known[self._index]

    @property
    def message(self) -> Message:
        """The op as protobuf decodes it."""
        if self._decoded is None:
            decoded = self._view("Op")
            if not self._graph.dictionary.explains(decoded.attrs):
                _, start, _ = self._graph.op_fields[self._index]
                raise damaged("this op has an attribute that no dictionary names", self._graph.loaded.offset + start)
            self._decoded = decoded
        return self._decoded

    def _view(self, view: str) -> Message:
        _, start, end = self._graph.op_fields[self._index]
        return decode(view, self._graph.loaded, start, end)

    @property
    def attrs(self) -> Attrs:
        """The op's attributes."""
        return self.attrs_of(self.message)

    def has_flag(self, name: str) -> bool:
        """As `attrs.flag`, for a flag that few ops have. Searching the bytes is much quicker than decoding them."""
        _, start, end = self._graph.op_fields[self._index]
        stored = self._graph.loaded.data[start:end]
        return (name in self._graph.dictionary.keys or name.encode() in stored) and self.attrs.flag(name)

    def attrs_of(self, message: Message) -> Attrs:
        """The attributes of one of the op's tensor descriptors."""
        return Attrs(message.attrs, self._graph.dictionary)

    @property
    def inputs(self) -> tuple[GraphTensor, ...]:
        """Every declared input, absent ones too."""
        return tuple([read_tensor(descriptor, self._graph.dictionary) for descriptor in self.message.inputs])

    @property
    def outputs(self) -> tuple[GraphTensor, ...]:
        """The outputs."""
        return tuple([read_tensor(descriptor, self._graph.dictionary) for descriptor in self.message.outputs])

    @property
    def signature(self) -> str:
        """Its type and dtypes, which stay the same when the compiler renames or reorders ops."""
        sides = self.inputs, self.outputs
        given, made = (", ".join(tensor.dtype.name for tensor in side if not tensor.is_absent) for side in sides)
        return f"{self.type}({given}) -> {made or 'nothing'}"

    @property
    def stored_dtypes(self) -> tuple[tuple[int, ...], ...]:
        """The dtype numbers of its inputs and of its outputs. This is much quicker than reading the tensors."""
        message = self._view("OpDtypes")
        return tuple([tuple([tensor.dtype for tensor in side]) for side in (message.inputs, message.outputs)])

    def edge(self, position: int) -> Edge | None:
        """Where an input comes from in the same graph. None if it is absent."""
        edges = (self._decoded or self._view("OpLinks")).edges
        name, output = _split(edges[position]) if 0 <= position < len(edges) else (b"", None)
        producer = None if output is None else self._graph.find(name)
        return Edge(producer, output) if producer and output is not None else None

    @property
    def producers(self) -> tuple[GraphOp | None, ...]:
        """For each input, the op that it comes from."""
        edges = map(self.edge, range(len(self.message.inputs)))
        return tuple(edge.producer if edge else None for edge in edges)

    @property
    def consumers(self) -> tuple[GraphOp, ...]:
        """The ops that read one of its outputs."""
        return tuple(map(self._graph.op, self._graph.readers.get(self._graph.outlines.names[self._index], ())))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GraphOp) and (self._graph, self._index) == (other._graph, other._index)

    def __hash__(self) -> int:
        return hash((self._graph, self._index))

    def __repr__(self) -> str:
        return f"<GraphOp {self.name} ({self.type})>"


class _Outlines(NamedTuple):
    ids: list[int]
    names: list[bytes]
    types: list[str]


class Graph:
    """The main graph or a subgraph."""

    def __init__(self, loaded: Loaded, where: Range, dictionary: Dictionary) -> None:
        self.loaded, self.dictionary = loaded, dictionary
        name_field, op_field, attr_field = (numbers("Graph", name)[0] for name in ("name", "ops", "attrs"))
        self.op_fields: list[WireField] = []
        self.real_types: dict[int, str] = {}  # of the FrameworkOps that have been decoded, by their index
        self._runs: list[tuple[Range, list[WireField]]] = []  # each with its ops
        others: list[WireField] = []
        for run, fields in runs_of_fields(loaded, *where):
            ops = [field for field in fields if field[0] == op_field]
            self._runs.append((run, ops))
            self.op_fields += ops
            if len(ops) < len(fields):
                others += [field for field in fields if field[0] != op_field]
        self.name = last_text(loaded, others, name_field)
        attrs = (decode("Attr", loaded, *where) for where in ranges_of(others, attr_field))
        self.attrs = Attrs({as_text(attr.key): attr.value for attr in attrs})

    @cached_property
    def outlines(self) -> _Outlines:
        """Protobuf copies what it skips, so it is given one run at a time and never the whole graph."""
        ids: list[int] = []
        names: list[bytes] = []
        types: list[bytes] = []
        for run, ops in self._runs:
            merged = decode("OutlineRun", self.loaded, *run).ops
            if len(merged.ids) == len(merged.names) == len(merged.types) == len(ops):
                ids += merged.ids[:]
                names += merged.names[:]
                types += merged.types[:]
                continue
            for _, start, end in ops:  # an id of 0 or an empty name is not stored, so the columns do not line up
                one = decode("Outlines", self.loaded, start, end)
                ids += one.ids[-1:] or [0]
                names += one.names[-1:] or [b""]
                types += one.types[-1:] or [b""]
        return _Outlines(ids, names, list(map(cache(as_text), types)))

    def op(self, index: int) -> GraphOp:
        """Each call gives a fresh one, so that a decoded op is freed as soon as its user is done."""
        return GraphOp(self, index)

    @property
    def ops(self) -> Iterator[GraphOp]:
        return map(self.op, range(len(self.op_fields)))

    def ops_of_type(self, *types: str) -> list[GraphOp]:
        """By their stored type, in the order of the graph."""
        indices = (index for each in types for index in self._by_type.get(each, ()))
        return list(map(self.op, sorted(indices)))

    @cached_property
    def _by_type(self) -> dict[str, list[int]]:
        indices = defaultdict(list)
        for index, stored in enumerate(self.outlines.types):
            indices[stored].append(index)
        return indices

    @cached_property
    def _by_name(self) -> dict[bytes, int]:
        return dict(zip(self.outlines.names, count()))

    def find(self, name: bytes) -> GraphOp | None:
        return self.op(self._by_name[name]) if name in self._by_name else None

    def links(self) -> Iterator[tuple[int, Message]]:
        return enumerate(chain.from_iterable(decode("LinksRun", self.loaded, *run).ops for run, _ in self._runs))

    @cached_property
    def readers(self) -> dict[bytes, dict[int, None]]:
        """By an op's name, the ops that read from it. The file stores an edge only with its reader."""
        readers: dict[bytes, dict[int, None]] = {}
        for index, links in self.links():
            for name, output in map(_split, links.edges):
                if output is not None:
                    readers.setdefault(name, {})[index] = None
        return readers


def last_text(loaded: Loaded, fields: list[WireField], wanted: int) -> str:
    return next((as_text(loaded.data[start:end]) for number, start, end in reversed(fields) if number == wanted), "")
