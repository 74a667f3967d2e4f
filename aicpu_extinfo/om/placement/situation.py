"""What the graph shows about one AICPU op. The reasons are drawn from this."""

from ...meaning.op import Node
from ..graph import GraphOp
from ..neighbours import origin_of
from ..task_list import Family
from .survey import Survey

_CONSTANT_TYPES = ("Const", "Constant")


class Situation:
    """One AICPU op among its neighbours."""

    def __init__(self, family: Family | None, op: GraphOp, node: Node, survey: Survey) -> None:
        self.family, self.op, self.node, self.survey = family, op, node, survey
        self.conversion = survey.conversion(op, is_on_aicpu=True)

    def tensor_with(self, *dtypes: str) -> tuple[str, str] | None:
        """The first tensor with one of these dtypes, and its dtype: "input 0" and "int64", for example.

        Constant inputs do not count, since int64 axes and shapes are everywhere.
        """
        for position, tensor in enumerate(self.op.inputs):
            if tensor.dtype.name in dtypes and not self._is_constant(position):
                return f"input {position}", tensor.dtype.name
        for position, tensor in enumerate(self.op.outputs):
            if tensor.dtype.name in dtypes:
                return f"output {position}", tensor.dtype.name
        return None

    def _is_constant(self, position: int) -> bool:
        edge = origin_of(self.survey.root_def, self.op, position)
        return edge is not None and edge.producer.type in _CONSTANT_TYPES
