"""What the graph shows about one AICPU op. The reasons are drawn from this."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from ..meaning.op import Node
from .graph import GraphOp
from .neighbours import CACHE_UPDATE, feeders_of_outputs, is_inserted, is_model_input, origin_of
from .submodel import Submodel
from .task_list import Family

_CONSTANT_TYPES = ("Const", "Constant")


class Survey:
    """Answers about one model with all its sub-models, each worked out once for all its ops."""

    def __init__(self, submodels: Sequence[Submodel]) -> None:
        self._submodels, self.root = submodels, submodels[0].definition
        self._ai_core_signatures: dict[str, dict[object, str]] = {}

    @cached_property
    def feeders(self) -> set[tuple[str, str]]:
        return feeders_of_outputs(self.root)

    @cached_property
    def aicpu_neighbours(self) -> dict[str, str]:
        """By the name of a CacheUpdate, the AICPU op that it reads from, or else one that reads from it."""
        found = (each.op_of(task) for each in self._submodels for task in each.task_list.on_aicpu)
        ops = [op for op in found if op]
        served = {op.name for op in ops if op.type != CACHE_UPDATE}
        edges = [(producer.name, op.name) for op in ops for producer in op.producers if producer]
        readers = {producer: reader for producer, reader in edges if reader in served}
        return readers | {reader: producer for producer, reader in reversed(edges) if producer in served}

    def signatures_on_ai_core(self, op_type: str) -> Mapping[object, str]:
        """The dtypes with which ops of this type have AI Core tasks, by their `stored_dtypes`."""
        if op_type not in self._ai_core_signatures:
            one_of_each = {op.stored_dtypes: op for each in self._submodels for op in each.ai_core_ops(op_type)}
            self._ai_core_signatures[op_type] = {key: op.signature for key, op in one_of_each.items()}
        return self._ai_core_signatures[op_type]


class Situation:
    """One AICPU op among its neighbours."""

    def __init__(self, family: Family | None, op: GraphOp, node: Node, survey: Survey) -> None:
        self.family, self.op, self.node, self.survey = family, op, node, survey
        self.is_inserted, self.is_cache_update = is_inserted(op), node.type == CACHE_UPDATE

    @cached_property
    def converted_input(self) -> str | None:
        """The name of the model input that this op converts, if the compiler added it for that."""
        edge = origin_of(self.survey.root, self.op, 0) if self.is_inserted else None
        return edge.producer.name if edge and is_model_input(self.survey.root, edge.producer) else None

    @property
    def feeds_an_output(self) -> bool:
        return (self.op.graph.name, self.op.name) in self.survey.feeders

    def live_tensor(self, *dtypes: str) -> str | None:
        """Such as "input 0 is int64". Constant inputs do not count, since int64 axes and shapes are everywhere."""
        if any(tensor.dtype.name in dtypes for tensor in self.node.inputs):
            for position, tensor in enumerate(self.op.inputs):
                if tensor.dtype.name in dtypes and not self._is_constant(position):
                    return f"input {position} is {tensor.dtype.name}"
        for position, tensor in enumerate(self.node.outputs):
            if tensor.dtype.name in dtypes:
                return f"output {position} is {tensor.dtype.name}"
        return None

    def _is_constant(self, position: int) -> bool:
        edge = origin_of(self.survey.root, self.op, position)
        return edge is not None and edge.producer.type in _CONSTANT_TYPES
