"""What the graph shows about one AICPU op. The reasons are drawn from this."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from ..meaning.op import Node
from .graph import GraphOp
from .neighbours import CACHE_UPDATE, feeders_of_outputs, is_inserted, is_model_input, origin_of
from .tasks import Task, signature_of

_CONSTANT_TYPES = ("Const", "Constant")


class ModelEvidence:
    """Answers about a whole model, worked out once for all its ops. It holds only names, so it keeps no model alive."""

    def __init__(self) -> None:
        self.feeders: dict[int, set[tuple[str, str]]] = {}  # by the number of the root sub-model
        self.ai_core_signatures: dict[str, dict[object, str]] = {}  # by op type
        self.aicpu_readers: dict[str, str] | None = None  # by an op's name: an AICPU op that reads from it


class Evidence:
    def __init__(self, task: Task, op: GraphOp, node: Node, shared: ModelEvidence) -> None:
        self.task, self.op, self.node, self._shared = task, op, node, shared
        self._model, self._root = task.owner.model, task.owner.root
        self.is_cache_update = node.type == CACHE_UPDATE
        self.is_inserted = is_inserted(op)

    @cached_property
    def converted_input(self) -> str | None:
        """The name of the model input that this op converts, if the compiler added it for that."""
        root = self._root.definition
        edge = origin_of(root, self.op, 0) if self.is_inserted else None
        return edge.producer.name if edge and root.graphs and is_model_input(root, edge.producer) else None

    @property
    def feeds_an_output(self) -> bool:
        feeders = self._shared.feeders
        if self._root.number not in feeders:
            feeders[self._root.number] = feeders_of_outputs(self._root.definition)
        return (self.op.graph.name, self.op.name) in feeders[self._root.number]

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
        edge = origin_of(self._root.definition, self.op, position)
        return edge is not None and edge.producer.type in _CONSTANT_TYPES

    def aicpu_neighbour(self) -> str | None:
        for op in self.op.producers:
            if op and op.type != CACHE_UPDATE and self._model.aicpu_ops_named(op.name):
                return op.name
        if self._shared.aicpu_readers is None:  # from the AICPU ops' side, since `consumers` decodes every op
            ops = filter(None, (task.graph_op for task in self._model.one_task_per_op))
            readers = (op for op in ops if op.type != CACHE_UPDATE)
            self._shared.aicpu_readers = {source.name: op.name for op in readers for source in op.producers if source}
        return self._shared.aicpu_readers.get(self.op.name)

    def signatures_on_ai_core(self) -> Mapping[object, str]:
        """The dtypes with which ops of this type have AI Core tasks in this model, by their `stored_dtypes`."""
        known, op_type = self._shared.ai_core_signatures, self.node.type
        if op_type not in known:
            ops = (op for submodel in self._model.submodels for op in submodel.ai_core_ops(op_type))
            one_of_each = {op.stored_dtypes: op for op in ops}
            known[op_type] = {key: signature_of(op_type, op.inputs, op.outputs) for key, op in one_of_each.items()}
        return known[op_type]
