"""Following edges across subgraphs, and past the ops that the compiler adds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..meaning.op import CACHE_UPDATE
from .graph import INPUT_TYPES, OUTPUT_TYPE, PARENT_INDEX, Edge, Graph, GraphOp
from .model_def import ModelDef

CONVERSION_TYPES = ("Cast", "TransData", "TransDataRNN", "Transpose", "TransposeD")

# How the name of an inserted conversion begins. If it was fused with other ops, their names follow.
_COUNTED_NAME = re.compile(
    rf"(?:trans_(?:{'|'.join(CONVERSION_TYPES)})"  # from the AI Core engine
    r"|fusion_cast_op|fusion_format_transfer"  # in place of a chain of conversions
    r"|insert_before_autofuse_cast_op)_\d"
)
_FOR_AICPU = re.compile(r"(?:^|_)Cast_InsertFor(Input|Output)\d+$")  # after the name of the op that needs it
_FOR_CONDITION = re.compile(r"_Cast(?:_\d+)?$")
_MAX_DEPTH = 64  # of subgraphs in subgraphs, or of added ops in a row. It also ends a loop in a damaged file.


class Reach(NamedTuple):
    """An input or an output of the model, as seen from a conversion. Only ops that the compiler added lie between."""

    position: int
    is_direct: bool  # none of those ops is another conversion


def is_inserted(op: GraphOp) -> bool:
    """Whether the compiler added this op to convert a dtype or a layout.

    The AICPU engines also add a Transpose named OP/transpose beside a few ops. Users' ops have such names too, so it
    does not count.
    """
    if op.type not in CONVERSION_TYPES:
        return False
    name = op.name
    if _COUNTED_NAME.match(name) or _FOR_AICPU.search(name):
        return True
    return _casts_a_condition(op, name) or op.has_rare_flag("_inserted_by_ge")


def _casts_a_condition(op: GraphOp, name: str) -> bool:
    """The compiler casts the condition of a branch or a loop to int32, and ends the Cast's name with _Cast.

    A user's op may have such a name too. So the op that reads it must be a switch, or the op that it is named for.
    """
    if not _FOR_CONDITION.search(name):
        return False
    return any(reader.type == "StreamSwitch" or name == f"{reader.name}_Cast" for reader in op.consumers)


def is_added(op: GraphOp) -> bool:
    """Whether the compiler added this op, as a conversion or as a helper."""
    return op.type == CACHE_UPDATE or is_inserted(op)


def kernel_served(cast: GraphOp) -> GraphOp | None:
    """The op for which the AICPU engine inserted this Cast, because the op's kernel lacks a dtype."""
    match = _FOR_AICPU.search(cast.name)
    if match is None:
        return None
    neighbours = cast.consumers if match[1] == "Input" else cast.producers
    return neighbours[0] if neighbours else None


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


def output_ends(root: ModelDef) -> list[tuple[GraphOp, int]]:
    """For each output of the model: the NetOutput op, and the position of the input at which it arrives there."""
    return [(op, position) for op in root.main_ops(OUTPUT_TYPE) for position in range(len(op.message.inputs))]


def feeders_of_outputs(root: ModelDef) -> dict[tuple[str, str], list[Reach]]:
    """The ops that reach an output of the model through nothing but the compiler's own ops.

    Each is given as its graph's name and its own, because a later sub-model has its own copy of each op. The walk goes
    backwards from the outputs, so it decodes only a few ops.
    """
    ends = [op.edge(position) for op, position in output_ends(root)]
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
    """The edges that carry the same data earlier: into an op that the compiler added, or out of the op's subgraphs."""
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
