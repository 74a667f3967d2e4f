"""What a model says about itself: its compiler, its inputs and outputs, its memory and its tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from types import MappingProxyType
from typing import Literal, NamedTuple

from ..phrases import as_text
from ..tensor import Shape
from .descriptors import read_tensor
from .graph import INPUT_TYPES, OUTPUT_TYPE, GraphOp, ModelDef
from .model import Model, first_text, one_for_each_op
from .schema import Message
from .submodel import Submodel

GearKind = Literal["batch", "image size", "dims"]
Aipp = Literal["static", "dynamic"]

_GEAR_KINDS: dict[int | None, GearKind] = {1: "batch", 2: "image size", 3: "dims"}
_AIPP_MODES: dict[str | None, Aipp] = {"static_aipp": "static", "dynamic_aipp": "dynamic"}
_GEAR_SELECTOR = "ascend_mbatch_shape_data"
_MAX_GEARS = 10_000


class Port(NamedTuple):
    """An input or an output of a model, as the loader reports it."""

    name: str
    dtype: str
    shape: Shape
    format: str
    ranges: tuple[tuple[int, ...], ...] = ()  # for unknown dims: each dim's minimum and maximum, where -1 is no limit
    aipp: Aipp | None = None
    is_helper: bool = False  # the compiler added it, to choose a gear or to set up AIPP


class ModelFacts(NamedTuple):
    """What `extinfo info` shows. What is not recorded is None."""

    name: str
    soc: str | None
    compiler: str | None
    opp: str | None
    framework: str | None
    command: str | None
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    is_dynamic: bool
    is_single_op: bool
    gear_kind: GearKind | None
    gears: tuple[Shape, ...]
    memory_size: int | None  # working memory in bytes, summed over the sub-models
    weight_size: int | None
    streams: int | None
    submodels: int
    tasks: Mapping[str, int]  # by processor
    aicpu_ops: int
    aicpu_types: Mapping[str, int]


def describe(model: Model) -> list[ModelFacts]:
    """One entry for an ordinary model. A flow model or a bundle gives one for each model in it."""
    return [_describe(model, list(group)) for _, group in groupby(model.submodels, lambda submodel: submodel.root)]


def _describe(model: Model, submodels: Sequence[Submodel]) -> ModelFacts:
    root = submodels[0]
    is_dynamic = root.is_dynamic or root.is_one_of_many
    gear_kind, gears = _gears(root)
    aicpu_ops = one_for_each_op(task for task in model.aicpu_ops if task.owner.root is root)
    inputs = tuple(_inputs(root.definition, is_dynamic))
    outputs = tuple(_outputs(root.definition, is_dynamic))
    has_unknown_dims = any(dim < 0 for port in inputs + outputs for dim in port.shape)
    return ModelFacts(
        name=root.definition.name or model.name,
        soc=first_text(submodels, "soc_version"),
        compiler=first_text(submodels, "atc_version"),
        opp=first_text(submodels, "opp_version"),
        framework=first_text(submodels, "framework_type"),
        command=first_text(submodels, "atc_cmdline"),
        inputs=inputs,
        outputs=outputs,
        is_dynamic=is_dynamic or (has_unknown_dims and not gears),
        is_single_op=root.definition.attrs.flag("_single_op_scene"),
        gear_kind=gear_kind,
        gears=gears,
        memory_size=_total(submodels, "memory_size"),
        weight_size=_total(submodels, "weight_size"),
        streams=max(_recorded(submodels, "stream_num"), default=None),
        submodels=len(submodels),
        tasks=_tally(task.processor for submodel in submodels for task in submodel.task_list.every_task),
        aicpu_ops=len(aicpu_ops),
        aicpu_types=_tally(task.op_type or "?" for task in aicpu_ops),
    )


def _recorded(submodels: Sequence[Submodel], attribute: str) -> list[int]:
    values = (submodel.definition.attrs.number(attribute) for submodel in submodels)
    return [value for value in values if value is not None]


def _total(submodels: Sequence[Submodel], attribute: str) -> int | None:
    values = _recorded(submodels, attribute)
    return sum(values) if values else None


def _tally(names: Iterable[str]) -> Mapping[str, int]:
    return MappingProxyType(dict(Counter(names).most_common()))


def _gears(root: Submodel) -> tuple[GearKind | None, tuple[Shape, ...]]:
    """A Case op without `_batch_num` is ordinary control flow."""
    for case in root.definition.main_ops("Case"):
        attrs = case.attrs
        if number := attrs.number("_batch_num"):
            gears = tuple(attrs.numbers(f"_pred_value_{gear}") or () for gear in range(min(number, _MAX_GEARS)))
            kind = attrs.number("mbatch_dynamic_type") or root.definition.attrs.number("mbatch_dynamic_type")
            return _GEAR_KINDS.get(kind), gears
    return None, ()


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


def _inputs(root: ModelDef, is_dynamic: bool) -> Iterator[Port]:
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


def _outputs(root: ModelDef, is_dynamic: bool) -> Iterator[Port]:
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
