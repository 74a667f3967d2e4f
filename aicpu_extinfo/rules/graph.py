"""Rules that compare a blob with what stands beside it: a model's task and graph, or files of tensor data."""

from collections.abc import Iterator

from ..blob import first
from ..dtypes import TF, TF_REFERENCE
from ..errors import UnreadableError
from ..layout import Span
from ..meaning import TensorMeaning, tensor_meanings
from ..op import DataFile, Node, Op
from ..records import AsyncWait, OpName, ShapeRecord
from ..runtimes import HOSTS, RUNTIMES
from ..tensor import SIDES, UNKNOWN_RANK, Shape
from ..words import as_text, bracketed, count
from .scope import Scope
from .table import Hit, Logged, rule

_SIZES_DIFFER = "the task's size field says {field}, but its blob has {size:byte}"


@rule(
    Op,
    """A task's `kernel_ext_info_size` is not the length of its blob.

    The hybrid and single-op executors need the two to be equal, and the RT2 executor needs the blob to be no shorter.
    The static loader does not look.

    Compile the model again, or have the tool that rewrote the blob set the size too.""",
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
        yield Hit(Span(0, size), f"expected the task's kernel_ext_info_size to be {size}, found {op.size_field}")


@rule(
    Op,
    """A task names an op that is not in the graph.

    The loader looks the task's `op_index` up among the op ids of the same sub-model. Without the op, the blob's counts
    and shape type cannot be checked either.

    Compile the model again.""",
    HOSTS,
)
def op_not_found(op: Op, scope: Scope) -> Iterator[Hit]:
    if op.missing_id is not None:
        yield Hit(Span(0, len(scope.blob)), f"expected an op with the id {op.missing_id} in the graph, found none")


def _meanings(node: Node | None, scope: Scope) -> Iterator[TensorMeaning]:
    for record in scope.records:
        if isinstance(record, ShapeRecord):
            yield from tensor_meanings(record, scope.numbering, scope.shape_type, node)


def _may_be_same(ours: Shape, theirs: Shape) -> bool:
    if UNKNOWN_RANK in (ours, theirs):
        return True
    return len(ours) == len(theirs) and all(a == b or min(a, b) < 0 for a, b in zip(ours, theirs, strict=True))


@rule(
    Node,
    """A tensor's dims in the blob are not those in the graph.

    The loader never compares them, and in current models it overwrites the blob's. Unknown dims, FFTS+ slices and
    outputs under DEPEND_COMPUTE are not compared.

    Compile the model again if the blob was not meant to differ.""",
)
def shape_differs(node: Node, scope: Scope) -> Iterator[Hit]:
    if scope.is_sliced:
        return
    for meaning in _meanings(node, scope):
        shape, in_graph = meaning.tensor.shape, meaning.in_graph
        if in_graph and not meaning.is_computed and not _may_be_same(shape, in_graph.shape):
            expected = bracketed(in_graph.shape)
            yield Hit(meaning.tensor, f"{meaning.title}: expected the graph's {expected}, found {bracketed(shape)}")


@rule(
    Node,
    """A tensor's dtype in the blob is not the one in the graph.

    The loader neither compares nor rewrites it. A TensorFlow reference type counts as its base type.

    Set it with `extinfo patch --dtype`.""",
)
def dtype_differs(node: Node, scope: Scope) -> Iterator[Hit]:
    for meaning in _meanings(node, scope):
        if not meaning.in_graph or meaning.dtype in (None, meaning.in_graph.dtype):
            continue
        expected = meaning.in_graph.dtype
        as_written = TF.words["bool"] if expected.name == "uint1" else expected.tf or 0
        if scope.numbering is not TF or (meaning.tensor.dtype - as_written) % TF_REFERENCE:
            message = f"{meaning.title}: expected the graph's {expected.name}, found {meaning.describe_dtype()}"
            yield Hit(meaning.tensor.dtype_span, message)


@rule(
    Node,
    """The name in the blob is not the op's.

    The loader never compares them, but a failure would be logged under the blob's name.

    Set it with `extinfo patch --op-name`, if the lengths are equal, or compile the model again.""",
)
def name_differs(node: Node, scope: Scope) -> Iterator[Hit]:
    record = first(scope.records, OpName)
    if record and as_text(record.name) != node.name:
        yield Hit(record, f"expected the op's name '{node.name}', found '{as_text(record.name)}'")


@rule(
    Node,
    """A blocking op's blob has no async_wait record.

    The runtime writes an event id there for an op with `_is_blocking_op`, and that update fails without the record.

    Compile the model again, with `async_flag` set on the op.""",
    logged=[Logged("async_wait_ is nullptr.", "the op is a blocking one, but its blob has no async_wait record")],
)
def missing_async_wait(node: Node, scope: Scope) -> Iterator[Hit]:
    if node.is_blocking and scope.records and AsyncWait.TYPE not in scope.types:
        yield Hit(scope.start, "expected an async_wait record for a blocking op, found none")


@rule(
    Op,
    """A file of raw tensor data does not have the size that the shape and dtype give.

    Checked for `--input-data` and `--output-data`. A scalar is one element, an empty tensor is no bytes, and sub-byte
    types are packed over the whole tensor. No parser sees the data, but the kernel would read or write past it.

    Write the data again with the blob's dtype and shape, and without a file header.""",
    RUNTIMES,
)
def data_size(op: Op, scope: Scope) -> Iterator[Hit]:
    if not op.data_files:
        return
    meanings = list(_meanings(op.node, scope))
    by_side = {side: [meaning for meaning in meanings if meaning.side == side] for side in SIDES}
    for file in op.data_files:
        tensors = by_side[file.side]
        if scope.is_sliced:
            raise _unchecked(file, "the blob is sliced, and describes only parts of the tensor")
        if file.position >= len(tensors):
            if scope.blob.overrun:
                continue  # that error is the cause, and must not be hidden behind this one
            raise _unchecked(file, f"the blob describes {count(len(tensors), file.side)}")
        meaning = tensors[file.position]
        tensor = meaning.describe()
        if meaning.byte_size is None:
            reason = "its shape is not in the blob under DEPEND_COMPUTE" if meaning.is_computed else None
            raise _unchecked(file, reason or f"no size follows from {tensor}")
        if meaning.byte_size != file.size:
            expected = count(meaning.byte_size, "byte")
            yield Hit(
                meaning.tensor, f"{meaning.title} is {tensor}: expected {expected} in {file.name}, found {file.size:,}"
            )


def _unchecked(file: DataFile, reason: str) -> UnreadableError:
    return UnreadableError(f"{file.name} cannot be checked against {file.side} {file.position}: {reason}")
