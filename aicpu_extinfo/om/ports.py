"""A model's inputs and outputs, as the loader reports them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..phrases import as_text
from ..tensor import Shape
from .descriptors import read_tensor
from .graph import INPUT_TYPES, GraphOp
from .model_def import ModelDef
from .neighbours import output_ends
from .schema import Message

Aipp = Literal["static", "dynamic"]

_AIPP_MODES: dict[str | None, Aipp] = {"static_aipp": "static", "dynamic_aipp": "dynamic"}
_HWCN_AXES = (2, 3, 1, 0)
_GEAR_SELECTOR = "ascend_mbatch_shape_data"


class Port(NamedTuple):
    """An input or an output of a model, as the loader reports it."""

    name: str
    dtype: str
    shape: Shape
    format: str
    ranges: tuple[tuple[int, ...], ...] = ()  # for unknown dims: each dim's minimum and maximum, where -1 is no limit
    aipp: Aipp | None = None
    is_helper: bool = False  # the compiler added it, to choose a gear or to set up AIPP

    @property
    def notes(self) -> list[str]:
        """Its AIPP, its ranges and whether it is a helper, in words."""
        notes = [f"{self.aipp} AIPP"] if self.aipp else []
        if self.ranges and min(self.shape, default=0) < 0:
            notes.append("range " + ",".join(":".join(map(str, pair)) for pair in self.ranges))
        if self.is_helper:
            notes.append("a helper that the compiler added")
        return notes


def read_inputs(root: ModelDef, is_dynamic: bool) -> Iterator[Port]:
    for op in _in_input_order(root.main_ops(*INPUT_TYPES)):
        message = op.message
        # The executor of a dynamic model looks at the op's output, and the static loader at its input.
        descriptors = [*message.outputs, *message.inputs] if is_dynamic else [*message.inputs, *message.outputs]
        if descriptors:
            yield _with_gears_and_aipp(_read_port(op.name, op, descriptors[0], is_dynamic), op)


def _in_input_order(ops: list[GraphOp]) -> list[GraphOp]:
    """An attribute gives each input's number. Old files lack it, and then the order of the graph holds."""
    numbers = {}
    for position, op in enumerate(ops):
        stored = op.attrs.number("index")
        numbers[op] = position if stored is None else stored
    return sorted(ops, key=numbers.__getitem__)


def _with_gears_and_aipp(port: Port, op: GraphOp) -> Port:
    """With gears or dynamic AIPP, the tensor has the largest shape. The loader reports the one that the user gave."""
    attrs = op.attrs
    aipp_mode = attrs.text("_data_related_aipp_mode")
    given_shape = attrs.numbers("_dynamic_aipp_input_dims") or attrs.numbers("_mbatch_origin_input_dims")
    return port._replace(
        shape=given_shape or port.shape,
        aipp=_AIPP_MODES.get(aipp_mode),
        is_helper=op.name == _GEAR_SELECTOR or op.type == "AippData" or aipp_mode == "dynamic_aipp_conf",
    )


def read_outputs(root: ModelDef, is_dynamic: bool) -> Iterator[Port]:
    ends = output_ends(root)
    for name, (op, position) in zip(_output_names(root, ends), ends, strict=True):
        yield _without_fractal_z(_read_port(name, op, op.message.inputs[position], is_dynamic))


def _output_names(root: ModelDef, ends: list[tuple[GraphOp, int]]) -> list[str]:
    """The loader uses the stored names only if there is one for each output. Otherwise it makes up its own."""
    stored_names = root.attrs.texts("attr_model_out_nodes_name")
    sources = [_source(op, position) for op, position in ends]
    if len(stored_names) != len(ends):
        return [f"output_{number}_{name}_{index}" for number, (name, index) in enumerate(sources)]
    return [name if ":" in name else f"{name}:{index}" for name, (_, index) in zip(stored_names, sources, strict=True)]


def _source(op: GraphOp, position: int) -> tuple[str, int]:
    """The name of the op that gives one input of a NetOutput, and which of its outputs that is."""
    names, indices = op.message.source_names, op.message.source_indices
    if position < min(len(names), len(indices)):
        return as_text(names[position]), indices[position]
    edge = op.edge(position)
    return (edge.producer.name, edge.output) if edge else ("", 0)


def _without_fractal_z(port: Port) -> Port:
    """The loader reports a FRACTAL_Z output as HWCN, and reorders its dims."""
    if port.format != "FRACTAL_Z" or len(port.shape) < len(_HWCN_AXES):
        return port
    return port._replace(format="HWCN", shape=tuple(port.shape[axis] for axis in _HWCN_AXES))


def _read_port(name: str, op: GraphOp, descriptor: Message, is_dynamic: bool) -> Port:
    tensor, attrs = read_tensor(descriptor, op.graph.dictionary), op.attrs_of(descriptor)
    port = Port(name, tensor.dtype.name, tensor.shape, tensor.format, attrs.rows("shape_range"))
    if not is_dynamic:
        return port
    # The executor of a dynamic model reports a tensor as it was before any change of layout.
    return port._replace(
        shape=attrs.numbers("origin_shape") or port.shape,
        format=attrs.text("origin_format") or port.format,
        ranges=attrs.rows("origin_shape_range") or port.ranges,
    )
