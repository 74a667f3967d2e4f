"""Rules that compare a blob with what belongs to it: a model's task and graph, or files of tensor data."""

from collections.abc import Iterator

from ..blob import first
from ..errors import UnreadableError
from ..layout.fields import Span
from ..meaning.dtypes import TF, TF_REFERENCE
from ..meaning.op import DataFile, Node, Op
from ..meaning.tensors import TensorInfo
from ..phrases import as_text, bracketed, count
from ..records import AsyncWait, OpName
from ..runtimes import HOSTS, RUNTIMES
from ..tensor import SIDES, UNKNOWN_RANK, Shape
from .scope import Scope
from .table import Hit, Logged, rule

_SIZES_DIFFER = "the task's size field says {field}, but its blob has {size:byte}"


@rule(
    Op,
    """A task's `kernel_ext_info_size` is not the length of its blob.

    The hybrid and single-op executors require the field to equal the blob's length. The RT2 executor requires the blob
    to be at least as long as the field says. The static loader does not check the field. So in a static graph this is
    only a warning, except in a single-op model.

    Compile the model again. If a tool rewrote the blob, that tool must also set the size.""",
    HOSTS,
    [
        Logged(
            "Node[{op}({op_type})] task def kernel_ext_info.size = {size}, but kernel_ext_info_size = {field}",
            _SIZES_DIFFER,
        ),
        Logged("task def kernel_ext_info.size={size}, but kernel_ext_info_size={field}.", _SIZES_DIFFER),
        Logged("Op[{op}]ext_size {size} is smaller then size {field} in kernel_def", _SIZES_DIFFER),
        Logged("Op[{op}]ext_info_size {size} is smaller then size {field} in kernel_def", _SIZES_DIFFER),
    ],
)
def size_field(op: Op, scope: Scope) -> Iterator[Hit]:
    size = len(scope.blob)
    if op.size_field not in (None, size):
        is_ignored = op.node and not op.node.in_dynamic_graph and not op.node.in_single_op_model
        message = f"expected the task's kernel_ext_info_size to be {size}, found {op.size_field}"
        yield Hit(Span(0, size), message, HOSTS if is_ignored else ())


@rule(
    Op,
    """A task names an op that is not in the graph.

    The task's `op_index` must be the id of an op in the same sub-model. Without the op, `validate` also cannot check
    the blob's shape type or its numbers of inputs and outputs.

    Compile the model again.""",
    HOSTS,
)
def op_not_found(op: Op, scope: Scope) -> Iterator[Hit]:
    if op.missing_id is not None:
        yield Hit(Span(0, len(scope.blob)), f"expected an op with the id {op.missing_id} in the graph, found none")


@rule(
    Node,
    """An optional input is absent, a later input is present, and the graph is static.

    For an op with `_AllShape`, the static loader writes the dims of the first N declared inputs into the blob, where N
    is the number of present inputs. The loader fails if one of those N inputs is absent, unless the op is a native
    kernel with `optional_input_placeholder`. Absent inputs at the end of the list do no harm. A dynamic graph does not
    have this problem.

    Give the op that input, for example as a constant with the default value, and compile the model again.""",
    HOSTS,
)
def absent_input(node: Node, scope: Scope) -> Iterator[Hit]:
    has_gap = node.aligned_inputs < len(node.inputs)
    if has_gap and node.has_all_shape and not node.in_dynamic_graph and scope.records:
        yield Hit(scope.start, f"input {node.aligned_inputs} is absent but a later input is present: the loader fails")


def _may_be_same(ours: Shape, theirs: Shape) -> bool:
    if UNKNOWN_RANK in (ours, theirs):
        return True
    return len(ours) == len(theirs) and all(a == b or min(a, b) < 0 for a, b in zip(ours, theirs, strict=True))


@rule(
    Node,
    """A tensor's dims in the blob differ from its dims in the graph.

    No loader compares the dims, and most loaders overwrite the dims in the blob. But for an op with fixed shapes in a
    dynamic graph, the RT2 executor gives the blob's dims to the kernel. This rule skips unknown dims, FFTS+ slices, and
    the outputs of a DEPEND_COMPUTE op.

    If you did not change the dims on purpose, compile the model again.""",
)
def shape_differs(node: Node, scope: Scope) -> Iterator[Hit]:
    if scope.is_sliced:
        return
    is_passed_on = node.in_dynamic_graph and not node.has_unknown_dims
    for tensor in scope.tensors():
        shape, in_graph = tensor.stored.shape, tensor.in_graph
        if in_graph and not _may_be_same(shape, in_graph.shape) and not scope.is_computed(tensor.side):
            message = f"{tensor.title}: expected the graph's {bracketed(in_graph.shape)}, found {bracketed(shape)}"
            if is_passed_on:
                message += ": the RT2 executor gives these to the kernel"
            yield Hit(tensor.stored, message)


@rule(
    Node,
    """A tensor's dtype in the blob differs from its dtype in the graph.

    The loader does not check or rewrite the dtype. For this rule, a TensorFlow reference type such as float32_ref
    equals its base type.

    Set the dtype with `extinfo patch --dtype`.""",
)
def dtype_differs(node: Node, scope: Scope) -> Iterator[Hit]:
    for tensor in scope.tensors():
        if not tensor.in_graph or tensor.data_type in (None, tensor.in_graph.dtype):
            continue
        expected = tensor.in_graph.dtype
        # TensorFlow has no uint1, so GE writes bool for it. For any other type that it lacks, GE writes 0.
        as_written = TF.words["bool"] if expected.name == "uint1" else expected.tf or 0
        if tensor.numbering is not TF or (tensor.stored.dtype - as_written) % TF_REFERENCE:
            message = f"{tensor.title}: expected the graph's {expected.name}, found {tensor.describe_dtype()}"
            yield Hit(tensor.stored.dtype_span, message)


@rule(
    Node,
    """The op name in the blob differs from the op's name in the graph.

    The loader never compares the names. But if the op fails, the log shows the name that is in the blob.

    If both names have the same length, use `extinfo patch --op-name`. Otherwise compile the model again.""",
)
def name_differs(node: Node, scope: Scope) -> Iterator[Hit]:
    record = first(scope.records, OpName)
    if record and as_text(record.name) != node.name:
        yield Hit(record, f"expected the op's name '{node.name}', found '{as_text(record.name)}'")


@rule(
    Node,
    """A blocking op's blob has no async_wait record.

    For an op with `_is_blocking_op`, the runtime writes an event id into that record. The update fails if the record is
    missing.

    Compile the model again, with `async_flag` set on the op.""",
    logged=[Logged("async_wait_ is nullptr.", "the op is a blocking one, but its blob has no async_wait record")],
)
def missing_async_wait(node: Node, scope: Scope) -> Iterator[Hit]:
    if node.is_blocking and scope.records and AsyncWait.TYPE not in scope.types:
        yield Hit(scope.start, "expected an async_wait record for a blocking op, found none")


@rule(
    Op,
    """A file of raw tensor data has the wrong size for the tensor's shape and dtype.

    This rule checks the files that you give to `--input-data` and `--output-data`. A scalar has one element, and an
    empty tensor has no bytes. Elements that are smaller than a byte are packed, with no padding between rows. No parser
    sees the data, but the kernel could read or write past the end of the data.

    Write the data again with the blob's dtype and shape, and without a file header.""",
    RUNTIMES,
    only_if=lambda op: bool(op.data_files),
)
def data_size(op: Op, scope: Scope) -> Iterator[Hit]:
    by_side = {side: [tensor for tensor in scope.tensors() if tensor.side == side] for side in SIDES}
    for file in op.data_files:
        tensors = by_side[file.side]
        if scope.is_sliced:
            raise _unchecked(file, "the blob is sliced, and describes only parts of the tensor")
        if file.position >= len(tensors):
            if scope.blob.overrun:
                continue  # that error is the cause, and must not be hidden behind this one
            raise _unchecked(file, f"the blob describes {count(len(tensors), file.side)}")
        yield from _compare_size(file, tensors[file.position], scope)


def _compare_size(file: DataFile, tensor: TensorInfo, scope: Scope) -> Iterator[Hit]:
    if scope.is_computed(file.side):
        raise _unchecked(file, "with the shape type DEPEND_COMPUTE, the size is known only after the op has run")
    if tensor.byte_size is None:
        raise _unchecked(file, f"its size cannot be calculated from {tensor.describe()}")
    if tensor.byte_size != file.size:
        sizes = f"expected {count(tensor.byte_size, 'byte')} in {file.name}, found {file.size:,}"
        yield Hit(tensor.stored, f"{tensor.title} is {tensor.describe()}: {sizes}")


def _unchecked(file: DataFile, reason: str) -> UnreadableError:
    return UnreadableError(f"{file.name} cannot be checked against {file.side} {file.position}: {reason}")
