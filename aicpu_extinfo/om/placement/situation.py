"""What the graph shows about one AICPU op. The reasons are drawn from this."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property

from ...meaning.op import CACHE_UPDATE, Node
from ..graph import GraphOp
from ..neighbours import (
    Reach,
    feeders_of_outputs,
    is_inserted,
    is_model_input,
    kernel_served,
    origin_of,
    way_back,
)
from ..ports import read_inputs, read_outputs
from ..submodel import Submodel, first_text
from ..task_list import Family
from .atc import Build, Wish, read_flags
from .conversions import FIT_FOR_FLOAT16, Conversion

_CONSTANT_TYPES = ("Const", "Constant")


class Survey:
    """Answers about one model with all its sub-models, each worked out once for all its ops."""

    def __init__(self, submodels: Sequence[Submodel]) -> None:
        self.submodels, self.root = submodels, submodels[0].definition
        self.on_ai_core = cache(self._on_ai_core)

    @property
    def is_dynamic(self) -> bool:
        return self.submodels[0].is_dynamic or self.submodels[0].is_one_of_many

    @cached_property
    def build(self) -> Build:
        flags = read_flags(first_text(self.submodels, "atc_cmdline") or "")
        return Build(
            flags,
            inputs=tuple(read_inputs(self.root, self.is_dynamic)),
            outputs=tuple(read_outputs(self.root, self.is_dynamic)),
            framework=first_text(self.submodels, "framework_type"),
            is_single_op=self.root.attrs.flag("_single_op_scene") or "singleop" in flags,
        )

    def conversion(self, op: GraphOp, is_on_aicpu: bool) -> Conversion | None:
        """None unless the compiler inserted the op."""
        if not is_inserted(op):
            return None
        sources, results = op.inputs, op.outputs
        if not sources or not results:
            return None
        served = kernel_served(op)
        return Conversion(
            is_cast=op.type == "Cast",
            is_on_aicpu=is_on_aicpu,
            source=sources[0],
            result=results[0],
            input=self._input_before(op),
            outputs=tuple(self._feeders.get((op.graph.name, op.name), ())),
            kernel_served=served.name if served else None,
            build=self.build,
        )

    def wishes(self, ops: Iterable[tuple[GraphOp, bool]]) -> set[Wish]:
        """Those of the conversions among these ops. Each op comes with whether it is on AICPU."""
        wishes: set[Wish] = set()
        # A model may have thousands of Casts. Those on its inputs come early, and the rest need not be decoded.
        dtypes = set(FIT_FOR_FLOAT16) - {"float16"}
        open_inputs = {Wish("input", at) for at, port in enumerate(self.build.inputs) if port.dtype in dtypes}
        for op, is_on_aicpu in ops:
            may_help = (
                is_on_aicpu or (op.graph.name, op.name) in self._feeders or (open_inputs and self._input_before(op))
            )
            if may_help and (conversion := self.conversion(op, is_on_aicpu)):
                wishes.update(conversion.wishes)
                open_inputs.difference_update(conversion.wishes)
        return wishes

    def _input_before(self, op: GraphOp) -> Reach | None:
        *between, source = [edge.producer for edge in way_back(self.root, op)] or [op]
        if not is_model_input(self.root, source) or source.name not in self._input_positions:
            return None
        return Reach(self._input_positions[source.name], all(each.type == CACHE_UPDATE for each in between))

    @cached_property
    def _input_positions(self) -> dict[str, int]:
        return {port.name: position for position, port in enumerate(self.build.inputs)}

    @cached_property
    def _feeders(self) -> dict[tuple[str, str], list[Reach]]:
        return feeders_of_outputs(self.root)

    def op_served_by(self, helper: GraphOp) -> GraphOp | None:
        """For a CacheUpdate: the AICPU op that it reads from, or else one that reads from it."""
        return self._aicpu_neighbours.get(helper) if helper.type == CACHE_UPDATE else None

    @cached_property
    def _aicpu_neighbours(self) -> dict[GraphOp, GraphOp]:
        ops = list(filter(None, (each.op_of(task) for each in self.submodels for task in each.task_list.on_aicpu)))
        served = {op for op in ops if op.type != CACHE_UPDATE}
        readers: dict[GraphOp, GraphOp] = {}
        sources: dict[GraphOp, GraphOp] = {}
        for op in ops:
            for producer, _ in op.edges:
                if op in served:
                    readers[producer] = op
                if producer in served:
                    sources.setdefault(op, producer)
        return readers | sources

    def _on_ai_core(self, op_type: str) -> Mapping[object, GraphOp]:
        """Of the ops of this type that have AI Core tasks, one for each of their `stored_dtypes`."""
        return {op.graph.stored_dtypes_of(op.index): op for each in self.submodels for op in each.ai_core_ops(op_type)}


class Situation:
    """One AICPU op among its neighbours."""

    def __init__(self, family: Family | None, op: GraphOp, node: Node, survey: Survey) -> None:
        self.family, self.op, self.node, self.survey = family, op, node, survey
        self.conversion = survey.conversion(op, is_on_aicpu=True)

    def live_tensor(self, *dtypes: str) -> tuple[str, str] | None:
        """Such as "input 0" and "int64". Constant inputs do not count, since int64 axes and shapes are everywhere."""
        if any(tensor.dtype.name in dtypes for tensor in self.node.inputs):
            for position, tensor in enumerate(self.op.inputs):
                if tensor.dtype.name in dtypes and not self._is_constant(position):
                    return f"input {position}", tensor.dtype.name
        for position, tensor in enumerate(self.node.outputs):
            if tensor.dtype.name in dtypes:
                return f"output {position}", tensor.dtype.name
        return None

    def _is_constant(self, position: int) -> bool:
        edge = origin_of(self.survey.root, self.op, position)
        return edge is not None and edge.producer.type in _CONSTANT_TYPES
