"""A graph, with its ops and edges. An op is decoded only as far as something asks for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import chain, repeat
from operator import attrgetter
from typing import NamedTuple

from ..meaning.op import GraphTensor
from ..phrases import as_text
from .attributes import Attrs, Dictionary
from .bulk import make_all
from .descriptors import read_tensor
from .file_bytes import Loaded
from .schema import Message, decode, field_number
from .wire import Range, WireField, damaged, ranges_of, runs_of_fields, text_of

INPUT_TYPES = ("Data", "RefData", "AippData", "AnnData")
OUTPUT_TYPE = "NetOutput"
PARENT_INDEX = "_parent_node_index"  # which input or output of the parent op a subgraph's own one stands for

_WRAPPER_TYPE = "FrameworkOp"  # its real type is in an attribute
_OP_FIELD = field_number("Graph", "ops")
_LONGEST_OUTPUT_NUMBER = 9  # digits
# A decoded op takes tens of kilobytes, and filling fresh memory is slow. So only the last few are kept.
_DECODED_OPS_KEPT = 8


class Edge(NamedTuple):
    """Where an input comes from."""

    producer: GraphOp
    output: int


class GraphOp(NamedTuple):
    """One op of a graph. Its fields are read for every op, and all else only when it is asked for."""

    graph: Graph
    position: int  # among the ops of its graph
    id: int  # the number by which tasks name the op
    stored_name: bytes
    stored_type: str

    @property
    def name(self) -> str:
        """The op's name, which is unique in its graph."""
        return as_text(self.stored_name)

    @property
    def type(self) -> str:
        """The op's type. For a FrameworkOp it is the type that it stands for."""
        if self.stored_type == _WRAPPER_TYPE:
            return self.graph.wrapped_type_of(self.position)
        return self.stored_type

    @property
    def message(self) -> Message:
        """The op as protobuf decodes it."""
        return self.graph.message_of(self.position)

    @property
    def attrs(self) -> Attrs:
        """The op's attributes."""
        return self.attrs_of(self.message)

    def attrs_of(self, descriptor: Message) -> Attrs:
        """The attributes of one of the op's tensor descriptors."""
        return Attrs(descriptor.attrs, self.graph.dictionary)

    def has_rare_flag(self, name: str) -> bool:
        """As `attrs.flag`, but it does not decode an op that lacks the flag."""
        return self.graph.dictionary.may_be_in(self.graph.bytes_of(self.position), name) and self.attrs.flag(name)

    @property
    def inputs(self) -> tuple[GraphTensor, ...]:
        """Every declared input, absent ones too."""
        return self.graph.tensors_of(self.position).inputs

    @property
    def outputs(self) -> tuple[GraphTensor, ...]:
        """The outputs."""
        return self.graph.tensors_of(self.position).outputs

    @property
    def signature(self) -> str:
        """Its type and dtypes, which stay the same when the compiler renames or reorders ops."""
        return f"{self.type}({_dtype_names(self.inputs)}) -> {_dtype_names(self.outputs) or 'nothing'}"

    @property
    def stored_dtypes(self) -> object:
        """Equal for ops whose tensors store the same dtype numbers. This is much quicker to get than `signature`."""
        return self.graph.stored_dtypes_of(self.position)

    def edge(self, input_position: int) -> Edge | None:
        """Where an input comes from in the same graph. None if it is absent."""
        edges = self.graph.links_of(self.position).edges
        if 0 <= input_position < len(edges):
            return self.graph.resolve(edges[input_position])
        return None

    @property
    def edges(self) -> list[Edge]:
        """Where the inputs come from, without the absent ones."""
        return list(filter(None, map(self.graph.resolve, self.graph.links_of(self.position).edges)))

    @property
    def producers(self) -> tuple[GraphOp | None, ...]:
        """For each input, the op that it comes from."""
        edges = map(self.edge, range(len(self.inputs)))
        return tuple(edge.producer if edge else None for edge in edges)

    @property
    def consumers(self) -> tuple[GraphOp, ...]:
        """The ops that read one of its outputs."""
        return self.graph.readers_of(self.stored_name)

    def __repr__(self) -> str:
        return f"<GraphOp {self.name} ({self.type})>"


def _dtype_names(tensors: tuple[GraphTensor, ...]) -> str:
    return ", ".join(tensor.dtype.name for tensor in tensors if not tensor.is_absent)


class _Tensors(NamedTuple):
    inputs: tuple[GraphTensor, ...]
    outputs: tuple[GraphTensor, ...]


class _Links(NamedTuple):
    edges: list[bytes]
    subgraphs: list[bytes]


class _OpRun(NamedTuple):
    """A stretch of the graph's bytes, and the ops in it. Protobuf copies what it skips, so it gets one at a time."""

    where: Range
    ops: list[WireField]


class Graph:
    """The main graph or a subgraph. Its methods name an op by its position, and `GraphOp` wraps them."""

    def __init__(self, loaded: Loaded, where: Range, dictionary: Dictionary) -> None:
        self._loaded, self.dictionary = loaded, dictionary
        self._runs: list[_OpRun] = []
        other_fields: list[WireField] = []
        for start, end, fields in runs_of_fields(loaded, *where):
            self._runs.append(_OpRun((start, end), [field for field in fields if field[0] == _OP_FIELD]))
            other_fields += [field for field in fields if field[0] != _OP_FIELD]
        self._op_fields = list(chain.from_iterable(run.ops for run in self._runs))
        self.name = text_of(loaded, other_fields, field_number("Graph", "name"))
        self.attrs = _read_attrs(loaded, ranges_of(other_fields, field_number("Graph", "attrs")))
        self.message_of = lru_cache(_DECODED_OPS_KEPT)(self._read_message)
        self.tensors_of = cache(self._read_tensors)
        self.links_of = cache(self._read_links)  # an op can have thousands of edges, and each is asked for in turn
        self.wrapped_type_of = cache(self._read_wrapped_type)

    @cached_property
    def ops(self) -> tuple[GraphOp, ...]:
        ids: list[int] = []
        names: list[bytes] = []
        types: list[bytes] = []
        for run in self._runs:
            for some_ids, some_names, some_types in self._outlines_in(run):
                ids += some_ids
                names += some_names
                types += some_types
        type_names = {stored: as_text(stored) for stored in set(types)}
        fields = zip(repeat(self), range(len(ids)), ids, names, map(type_names.get, types), strict=False)
        return tuple(make_all(GraphOp, fields))

    def _outlines_in(self, run: _OpRun) -> Iterator[tuple[list[int], list[bytes], list[bytes]]]:
        """The ids, the names and the types of the run's ops."""
        merged = decode("OutlineRun", self._loaded, *run.where).ops
        if len(merged.ids) == len(merged.names) == len(merged.types) == len(run.ops):
            yield merged.ids[:], merged.names[:], merged.types[:]
            return
        # Protobuf does not store an id of 0 or an empty name. The merged lists do not show which op lacks one.
        for _, start, end in run.ops:
            one = decode("Outlines", self._loaded, start, end)
            yield one.ids[-1:] or [0], one.names[-1:] or [b""], one.types[-1:] or [b""]

    def bytes_of(self, position: int) -> bytes:
        _, start, end = self._op_fields[position]
        stored: bytes = self._loaded.data[start:end]
        return stored

    def _decode(self, view: str, position: int) -> Message:
        _, start, end = self._op_fields[position]
        return decode(view, self._loaded, start, end)

    def _read_message(self, position: int) -> Message:
        message = self._decode("Op", position)
        if not self.dictionary.explains(message.attrs):
            _, start, _ = self._op_fields[position]
            raise damaged("this op has an attribute that no dictionary names", self._loaded.offset + start)
        return message

    def _read_tensors(self, position: int) -> _Tensors:
        message = self.message_of(position)
        inputs = [read_tensor(descriptor, self.dictionary) for descriptor in message.inputs]
        outputs = [read_tensor(descriptor, self.dictionary) for descriptor in message.outputs]
        return _Tensors(tuple(inputs), tuple(outputs))

    def _read_links(self, position: int) -> _Links:
        message = self._decode("OpLinks", position)
        return _Links(message.edges[:], message.subgraphs[:])

    def _read_wrapped_type(self, position: int) -> str:
        return self.ops[position].attrs.text("original_type") or _WRAPPER_TYPE

    def stored_dtypes_of(self, position: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The dtype numbers of an op's inputs and of its outputs. Protobuf leaves out 0, which is no dtype."""
        message = self._decode("OpDtypes", position)
        return tuple(message.inputs.numbers[:]), tuple(message.outputs.numbers[:])

    def ops_of_type(self, *types: str) -> list[GraphOp]:
        """By their stored type, in the order of the graph."""
        ops = (op for each in types for op in self._by_type.get(each, ()))
        return sorted(ops, key=attrgetter("position"))

    @cached_property
    def _by_type(self) -> dict[str, list[GraphOp]]:
        ops = defaultdict(list)
        for op in self.ops:
            ops[op.stored_type].append(op)
        return ops

    @cached_property
    def _by_name(self) -> dict[bytes, GraphOp]:
        return {op.stored_name: op for op in self.ops}

    def find(self, name: bytes) -> GraphOp | None:
        return self._by_name.get(name)

    def resolve(self, stored_edge: bytes) -> Edge | None:
        """None unless the edge carries data from an op of this graph."""
        name, output = _split_edge(stored_edge)
        if output is not None and (producer := self.find(name)):
            return Edge(producer, output)
        return None

    def all_links(self) -> Iterator[tuple[GraphOp, Message]]:
        """Each op, with its stored `edges` and `subgraphs`."""
        links = chain.from_iterable(decode("LinksRun", self._loaded, *run.where).ops for run in self._runs)
        return zip(self.ops, links, strict=False)

    def readers_of(self, name: bytes) -> tuple[GraphOp, ...]:
        return tuple(dict.fromkeys(self._readers.get(name, ())))

    @cached_property
    def _readers(self) -> dict[bytes, list[GraphOp]]:
        """By an op's name, the ops that read from it. The file stores an edge only with its reader."""
        readers = defaultdict(list)
        for op, links in self.all_links():
            for name, output in map(_split_edge, links.edges):
                if output is not None:
                    readers[name].append(op)
        return readers


def _read_attrs(loaded: Loaded, ranges: list[Range]) -> Attrs:
    attrs = (decode("Attr", loaded, *where) for where in ranges)
    return Attrs({as_text(attr.key): attr.value for attr in attrs})


def _split_edge(stored: bytes) -> tuple[bytes, int | None]:
    """An edge is stored as NAME:OUTPUT. It is empty for an absent input, and a control edge has the output -1."""
    name, _, output = stored.rpartition(b":")
    if output.isdigit() and len(output) <= _LONGEST_OUTPUT_NUMBER:
        return name, int(output)
    return name, None
