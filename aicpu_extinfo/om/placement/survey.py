"""What the reasons and the flags need to know about a whole model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property

from ...meaning.op import CACHE_UPDATE
from ..graph import GraphOp
from ..neighbours import (
    Reach,
    feeders_of_outputs,
    is_inserted,
    is_model_input,
    kernel_served,
    way_back,
)
from ..ports import read_inputs, read_outputs
from ..submodel import Submodel, first_text
from .atc import Build, Wish, read_flags
from .conversions import FIT_FOR_FLOAT16, Conversion

_HELPED_BY_FLOAT16 = set(FIT_FOR_FLOAT16) - {"float16"}  # the dtypes of the inputs that a flag may change


class Survey:
    """Answers about one model with all its sub-models, each worked out once for all its ops."""

    def __init__(self, submodels: Sequence[Submodel]) -> None:
        self.submodels, self.root_def = submodels, submodels[0].definition
        self.on_ai_core = cache(self._on_ai_core)

    @property
    def is_dynamic(self) -> bool:
        return self.submodels[0].is_dynamic or self.submodels[0].is_one_of_many

    @cached_property
    def build(self) -> Build:
        flags = read_flags(first_text(self.submodels, "atc_cmdline") or "")
        return Build(
            flags,
            inputs=tuple(read_inputs(self.root_def, self.is_dynamic)),
            outputs=tuple(read_outputs(self.root_def, self.is_dynamic)),
            framework=first_text(self.submodels, "framework_type"),
            is_single_op=self.submodels[0].is_single_op or "singleop" in flags,
        )

    def conversion(self, op: GraphOp, is_on_aicpu: bool) -> Conversion | None:
        """None unless the compiler inserted the op."""
        if not is_inserted(op) or not op.inputs or not op.outputs:
            return None
        served = kernel_served(op)
        return Conversion(
            is_cast=op.type == "Cast",
            is_on_aicpu=is_on_aicpu,
            source=op.inputs[0],
            result=op.outputs[0],
            input=self._input_before(op),
            outputs=self._outputs_after(op),
            kernel_served=served.name if served else None,
            build=self.build,
        )

    def wishes(self, ops: Iterable[tuple[GraphOp, bool]]) -> set[Wish]:
        """The wishes of the conversions among these ops. Each op comes with whether it is on AICPU."""
        wishes: set[Wish] = set()
        for op, is_on_aicpu in ops:
            if is_on_aicpu or self._may_add_to(wishes, op):
                conversion = self.conversion(op, is_on_aicpu)
                wishes.update(conversion.wishes if conversion else ())
        return wishes

    def _may_add_to(self, wishes: set[Wish], cast: GraphOp) -> bool:
        """Whether a Cast on AI Core is worth decoding. A model may have thousands, and few are at an input or output.

        The Casts on the inputs come early. Once each input has its wish, no later Cast is traced back.
        """
        if self._outputs_after(cast):
            return True
        return not self._possible_input_wishes <= wishes and self._input_before(cast) is not None

    @cached_property
    def _possible_input_wishes(self) -> set[Wish]:
        ports = enumerate(self.build.inputs)
        return {Wish("input", position) for position, port in ports if port.dtype in _HELPED_BY_FLOAT16}

    def _input_before(self, op: GraphOp) -> Reach | None:
        """The model's input that a conversion reads, with only ops of the compiler between the two."""
        earlier_ops = [edge.producer for edge in way_back(self.root_def, op)]
        if not earlier_ops:
            return None
        *between, source = earlier_ops
        if not is_model_input(self.root_def, source) or source.name not in self._input_positions:
            return None
        return Reach(self._input_positions[source.name], is_direct=all(each.type == CACHE_UPDATE for each in between))

    def _outputs_after(self, op: GraphOp) -> tuple[Reach, ...]:
        return tuple(self._feeders.get((op.graph.name, op.name), ()))

    @cached_property
    def _input_positions(self) -> dict[str, int]:
        return {port.name: position for position, port in enumerate(self.build.inputs)}

    @cached_property
    def _feeders(self) -> dict[tuple[str, str], list[Reach]]:
        return feeders_of_outputs(self.root_def)

    def op_served_by(self, helper: GraphOp) -> GraphOp | None:
        """For a CacheUpdate: the AICPU op that it reads from, or else one that reads from it."""
        if helper.type != CACHE_UPDATE:
            return None
        for producer, _ in helper.edges:
            if producer in self._served_ops:
                return producer
        return self._served_readers.get(helper)

    @cached_property
    def _served_ops(self) -> dict[GraphOp, None]:
        """The AICPU ops that are not helpers, in the order of their tasks."""
        ops = (submodel.op_of(task) for submodel in self.submodels for task in submodel.task_list.on_aicpu)
        return dict.fromkeys(op for op in ops if op and op.type != CACHE_UPDATE)

    @cached_property
    def _served_readers(self) -> dict[GraphOp, GraphOp]:
        """For an op, the last of `_served_ops` that reads from it."""
        return {producer: op for op in self._served_ops for producer, _ in op.edges}

    def _on_ai_core(self, op_type: str) -> Mapping[object, GraphOp]:
        """The ops of this type that run on AI Core: one example for each combination of `stored_dtypes`."""
        return {op.stored_dtypes: op for each in self.submodels for op in each.ai_core_ops(op_type)}
