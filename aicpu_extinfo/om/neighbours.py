"""Following edges across subgraphs, and past the ops that the compiler adds."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .graph import INPUT_TYPES, OUTPUT_TYPE, PARENT_INDEX, Edge, Graph, GraphOp, ModelDef

CACHE_UPDATE = "CacheUpdate"

_INSERTED_TYPES = ("Cast", "TransData", "Transpose", "TransposeD")
_INSERTED_NAME = re.compile(r"trans_[A-Za-z]+_\d+|Cast_InsertFor(?:Input|Output)\d+")
_MAX_DEPTH = 64  # of subgraphs in subgraphs. It also ends a loop in a damaged file.


def is_inserted(op: GraphOp) -> bool:
    """Whether the compiler added this op to convert a dtype or a layout."""
    return op.type in _INSERTED_TYPES and bool(_INSERTED_NAME.fullmatch(op.name) or op.attrs.flag("_inserted_by_ge"))


def origin_of(root: ModelDef, op: GraphOp, position: int) -> Edge | None:
    """Where an input really comes from. A subgraph's own input op only stands for an input of the op that calls it."""
    edge = op.edge(position)
    for _ in range(_MAX_DEPTH):
        index = edge.producer.attrs.number(PARENT_INDEX) if edge and edge.producer.type in INPUT_TYPES else None
        if edge is None or index is None or edge.producer.graph.name not in root.parents:
            break
        edge = root.parents[edge.producer.graph.name].edge(index)
    return edge


def is_model_input(root: ModelDef, op: GraphOp) -> bool:
    return op.type in INPUT_TYPES and op.graph in root.graphs[:1]


def feeders_of_outputs(root: ModelDef) -> set[tuple[str, str]]:
    """The ops that give the model its outputs, each as its graph's name and its own.

    By name, because a later sub-model has its own copy of each op. The walk goes backwards from the outputs, so it
    decodes only a few ops.
    """
    pending = [edge for graph in root.graphs[:1] for edge in _output_edges(graph)]
    seen: set[Edge] = set()
    while pending:
        edge = pending.pop()
        if edge not in seen:
            seen.add(edge)
            if edge.producer.type == CACHE_UPDATE:
                pending += filter(None, [edge.producer.edge(0)])
            for subgraph in root.subgraphs_of(edge.producer):
                pending += _output_edges(subgraph, edge.output)
    return {(edge.producer.graph.name, edge.producer.name) for edge in seen}


def _output_edges(graph: Graph, parent_output: int | None = None) -> Iterator[Edge]:
    for op in graph.ops_of_type(OUTPUT_TYPE):
        for position, descriptor in enumerate(op.message.inputs):
            if parent_output in (None, op.attrs_of(descriptor).number(PARENT_INDEX)) and (edge := op.edge(position)):
                yield edge
