"""A model's inputs and outputs, as the loader reports them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..phrases import as_text
from ..tensor import Shape
from .descriptors import read_tensor
from .graph import INPUT_TYPES, OUTPUT_TYPE, GraphOp
from .model_def import ModelDef
from .schema import Message

Aipp = Literal["static", "dynamic"]

_AIPP_MODES: dict[str | None, Aipp] = {"static_aipp": "static", "dynamic_aipp": "dynamic"}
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


def _port(name: str, op: GraphOp, descriptor: Message, is_dynamic: bool) -> Port:
    tensor, attrs = read_tensor(descriptor, op.graph.dictionary), op.attrs_of(descriptor)
    port = Port(name, tensor.dtype.name, tensor.shape, tensor.format, attrs.rows("shape_range"))
    if not is_dynamic:
        return port
    # The executor of a dynamic model reports a tensor as it was before any change of layout.
    shape = attrs.numbers("origin_shape")
    return port._replace(
        shape=shape or port.shape,
        format=attrs.text("origin_format") or port.format,
        ranges=attrs.rows("origin_shape_range") or port.ranges,
    )


def read_inputs(root: ModelDef, is_dynamic: bool) -> Iterator[Port]:
    def order(numbered: tuple[int, GraphOp]) -> int:
        position, op = numbered
        index = op.attrs.number("index")  # old files lack it
        return position if index is None else index

    for _, op in sorted(enumerate(root.main_ops(*INPUT_TYPES)), key=order):
        message, attrs = op.message, op.attrs
        descriptors = [*message.outputs, *message.inputs] if is_dynamic else [*message.inputs, *message.outputs]
        if not descriptors:
            continue
        port = _port(op.name, op, descriptors[0], is_dynamic)
        mode = attrs.text("_data_related_aipp_mode")
        yield port._replace(
            shape=attrs.numbers("_dynamic_aipp_input_dims") or attrs.numbers("_mbatch_origin_input_dims") or port.shape,
            aipp=_AIPP_MODES.get(mode),
            is_helper=op.name == _GEAR_SELECTOR or op.type == "AippData" or mode == "dynamic_aipp_conf",
        )


def read_outputs(root: ModelDef, is_dynamic: bool) -> Iterator[Port]:
    outputs = [(op, at) for op in root.main_ops(OUTPUT_TYPE) for at in range(len(op.message.inputs))]
    given_names = root.attrs.texts("attr_model_out_nodes_name")
    for number, (op, position) in enumerate(outputs):
        source, index = _source(op, position)
        if len(given_names) != len(outputs):
            name = f"output_{number}_{source}_{index}"
        else:
            name = given_names[number] if ":" in given_names[number] else f"{given_names[number]}:{index}"
        port = _port(name, op, op.message.inputs[position], is_dynamic)
        if port.format == "FRACTAL_Z" and len(port.shape) >= 4:
            port = port._replace(format="HWCN", shape=tuple(port.shape[axis] for axis in (2, 3, 1, 0)))
        yield port


def _source(op: GraphOp, position: int) -> tuple[str, int]:
    names, indices = op.message.source_names, op.message.source_indices
    if position < min(len(names), len(indices)):
        return as_text(names[position]), indices[position]
    edge = op.edge(position)
    return (edge.producer.name, edge.output) if edge else ("", 0)
