"""Following edges across subgraphs, and past the ops that the compiler adds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..meaning.op import CACHE_UPDATE
from .graph import INPUT_TYPES, OUTPUT_TYPE, PARENT_INDEX, Edge, Graph, GraphOp
from .model_def import ModelDef

CONVERSION_TYPES = ("Cast", "TransData", "TransDataRNN", "Transpose", "TransposeD")

# The names that the compiler gives to its conversions. The first begins the name, and more follows if ops were fused.
_COUNTED_NAME = re.compile(
    rf"(?:trans_(?:{'|'.join(CONVERSION_TYPES)})"  # from the AI Core engine
    r"|fusion_cast_op|fusion_format_transfer"  # in place of a chain of conversions
    r"|insert_before_autofuse_cast_op)_\d"
)
_FOR_AICPU = re.compile(r"(?:^|_)Cast_InsertFor(Input|Output)\d+$")  # after the source op's name
_FOR_CONDITION = re.compile(r"_Cast(?:_\d+)?$")
_MAX_DEPTH = 64  # of subgraphs in subgraphs, or of added ops in a row. It also ends a loop in a damaged file.


class Reach(NamedTuple):
    """An input or an output of the model, with only the compiler's own ops between it and a conversion."""

    position: int
    is_direct: bool  # no other conversion is among them


def is_inserted(op: GraphOp) -> bool:
    """Whether the compiler added this op to convert a dtype or a layout."""
    if op.type not in CONVERSION_TYPES:
        return False
    name = op.name
    if _COUNTED_NAME.match(name) or _FOR_AICPU.search(name):
        return True
    # The condition of a branch or a loop is cast to int32. A user's op may have such a name too, so its reader decides.
    readers = op.consumers if _FOR_CONDITION.search(name) else ()
    if any(reader.type == "StreamSwitch" or name == f"{reader.name}_Cast" for reader in readers):
        return True
    return op.has_rare_flag("_inserted_by_ge")


def is_added(op: GraphOp) -> bool:
    """Whether the compiler added this op, as a conversion or as a helper."""
    return op.type == CACHE_UPDATE or is_inserted(op)


def kernel_served(cast: GraphOp) -> GraphOp | None:
    """The op for which the AICPU engine inserted this Cast, because the op's kernel lacks a dtype."""
    match = _FOR_AICPU.search(cast.name)
    if match is None:
        return None
    return next(iter(cast.consumers if match[1] == "Input" else cast.producers), None)


def origin_of(root: ModelDef, op: GraphOp, position: int) -> Edge | None:
    """Where an input really comes from. A subgraph's own input op only stands for an input of the op that calls it."""
    edge = op.edge(position)
    for _ in range(_MAX_DEPTH):
        if edge is None or edge.producer.type not in INPUT_TYPES or is_model_input(root, edge.producer):
            break
        index, parent = edge.producer.attrs.number(PARENT_INDEX), root.parents.get(edge.producer.graph.name)
        if index is None or parent is None:
            break
        edge = parent.edge(index)
    return edge


def way_back(root: ModelDef, op: GraphOp) -> list[Edge]:
    """The edges from the op's first input back to the nearest op that the compiler did not add."""
    edges: list[Edge] = []
    while len(edges) < _MAX_DEPTH and is_added(op) and (edge := origin_of(root, op, 0)):
        edges.append(edge)
        op = edge.producer
    return edges


def is_model_input(root: ModelDef, op: GraphOp) -> bool:
    return op.type in INPUT_TYPES and op.graph in root.graphs[:1]


def feeders_of_outputs(root: ModelDef) -> dict[tuple[str, str], list[Reach]]:
    """The ops that reach an output of the model through nothing but the compiler's own ops.

    Each is given as its graph's name and its own, because a later sub-model has its own copy of each op. The walk goes
    backwards from the outputs, so it decodes only a few ops.
    """
    ends = (op.edge(at) for op in root.main_ops(OUTPUT_TYPE) for at in range(len(op.message.inputs)))
    pending = [(edge, Reach(position, is_direct=True)) for position, edge in enumerate(ends) if edge]
    seen = set(pending)
    feeders: dict[tuple[str, str], list[Reach]] = {}
    for edge, reach in pending:  # the list grows while it is walked
        feeders.setdefault((edge.producer.graph.name, edge.producer.name), []).append(reach)
        steps = [step for step in _steps_back(root, edge, reach) if step not in seen]
        seen.update(steps)
        pending += steps
    return feeders


def _steps_back(root: ModelDef, edge: Edge, reach: Reach) -> Iterator[tuple[Edge, Reach]]:
    op = edge.producer
    if is_added(op) and (earlier := op.edge(0)):
        yield earlier, reach._replace(is_direct=reach.is_direct and op.type == CACHE_UPDATE)
    for subgraph in root.subgraphs_of(op):
        yield from ((inner, reach) for inner in _output_edges(subgraph, edge.output))


def _output_edges(graph: Graph, parent_output: int) -> Iterator[Edge]:
    for op in graph.ops_of_type(OUTPUT_TYPE):
        for position, descriptor in enumerate(op.message.inputs):
            if op.attrs_of(descriptor).number(PARENT_INDEX) == parent_output and (edge := op.edge(position)):
                yield edge
