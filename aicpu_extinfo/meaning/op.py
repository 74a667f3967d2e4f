"""What is known about the op that a blob belongs to."""

from typing import Literal, NamedTuple, Protocol

from ..records import DEPEND_COMPUTE
from ..tensor import Shape, Side
from .dtypes import DType

# Who hands a task's blob to the runtime: one of the three loaders of a static graph, or a dynamic graph's executor.
Loader = Literal["static kernel", "static tf", "static ffts", "dynamic", "dynamic ffts"]

CACHE_UPDATE = "CacheUpdate"  # the type of a helper that the compiler adds beside an AICPU op


class GraphTensor(NamedTuple):
    """A tensor as a model's graph describes it."""

    dtype: DType
    shape: Shape
    format: str
    is_absent: bool = False  # an optional input that was left out


class Node(NamedTuple):
    """An op of a model, as the loader sees it for one task."""

    name: str
    type: str
    shape_type: int
    inputs: tuple[GraphTensor, ...]  # those that the loader counts
    outputs: tuple[GraphTensor, ...]
    aligned_inputs: int  # how many of `inputs` line up with the blob's entries. An absent input shifts the later ones.
    loader: Loader
    has_all_shape: bool  # the attribute `_AllShape`
    is_forced_dynamic: bool  # `_force_unknown_shape`
    is_blocking: bool  # `_is_blocking_op`
    in_single_op_model: bool

    def tensors(self, side: Side) -> tuple[GraphTensor, ...]:
        """The inputs or the outputs."""
        if side == "input":
            return self.inputs
        return self.outputs

    def tensor_for(self, side: Side, index: int) -> GraphTensor | None:
        """The tensor that the blob's entry `index` describes, if that is certain."""
        tensors = self.tensors(side)
        aligned = self.aligned_inputs if side == "input" else len(tensors)
        if index < aligned and not tensors[index].is_absent:
            return tensors[index]
        return None

    @property
    def has_unknown_dims(self) -> bool:
        """Whether a dim or a rank is not known until run time."""
        return any(dim < 0 for tensor in self.inputs + self.outputs for dim in tensor.shape)

    @property
    def in_dynamic_graph(self) -> bool:
        """Whether the op's graph is dynamic. That alone decides who loads the task."""
        return self.loader in ("dynamic", "dynamic ffts")

    @property
    def is_dynamic(self) -> bool:
        """Whether an executor works out the op's shapes at each launch."""
        return self.in_dynamic_graph and (self.has_unknown_dims or self.is_forced_dynamic)

    def gets_dims_written(self, side: Side) -> bool:
        """Whether the loader, or one of the executors, writes this side's dims into the blob."""
        if not self.tensors(side) or (side == "output" and self._leaves_outputs_to_kernel):
            return False
        return self.has_all_shape or self.is_dynamic

    @property
    def _leaves_outputs_to_kernel(self) -> bool:
        """Under DEPEND_COMPUTE only the kernel knows the output dims. The other static loaders write them even so."""
        return self.shape_type == DEPEND_COMPUTE and (self.loader == "static tf" or self.is_dynamic)


class Reason(NamedTuple):
    """One likely reason why an op is on AICPU."""

    id: str
    message: str
    remedy: str


class TaskLike(Protocol):
    """All that the layers below `om` know about the task that holds a blob. `om.Task` documents it."""

    @property
    def submodel(self) -> int: ...
    @property
    def position(self) -> int: ...
    @property
    def title(self) -> str: ...
    @property
    def name(self) -> str | None: ...
    @property
    def op_type(self) -> str | None: ...
    @property
    def signature(self) -> str: ...
    @property
    def family(self) -> str | None: ...
    @property
    def is_ffts(self) -> bool: ...
    @property
    def offset(self) -> int: ...
    @property
    def data(self) -> bytes: ...
    @property
    def node(self) -> Node | None: ...
    @property
    def serves(self) -> object: ...
    @property
    def reasons(self) -> tuple[Reason, ...]: ...


class DataFile(NamedTuple):
    """A file that should hold one tensor's raw data."""

    side: Side
    position: int
    name: str
    size: int


class Op(NamedTuple):
    """What the runtime's caller tells its parser. What is None is not checked."""

    inputs: int | None = None
    outputs: int | None = None
    shape_type: int | None = None
    node: Node | None = None
    size_field: int | None = None  # a task's `kernel_ext_info_size`
    missing_id: int | None = None  # the id that a task names, if the graph has no such op
    data_files: tuple[DataFile, ...] = ()

    def tensor_count(self, side: Side) -> int | None:
        """How many inputs or outputs the op has."""
        if side == "input":
            return self.inputs
        return self.outputs

    def overlaid(self, other: "Op") -> "Op":
        """This op, with each fact that `other` gives in place of its own."""
        if other is UNKNOWN_OP:
            return self
        if self is UNKNOWN_OP:
            return other
        return self._replace(**{name: fact for name, fact in other._asdict().items() if fact not in (None, ())})


UNKNOWN_OP = Op()
