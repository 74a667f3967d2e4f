"""What a model says about itself: its compiler, its inputs and outputs, its memory and its tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from types import MappingProxyType
from typing import Literal, NamedTuple

from ..tensor import Shape
from .model import Model, first_text, one_for_each_op
from .ports import Port, read_inputs, read_outputs
from .submodel import Submodel

GearKind = Literal["batch", "image size", "dims"]

_GEAR_KINDS: dict[int | None, GearKind] = {1: "batch", 2: "image size", 3: "dims"}
_MAX_GEARS = 10_000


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
    inputs = tuple(read_inputs(root.definition, is_dynamic))
    outputs = tuple(read_outputs(root.definition, is_dynamic))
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
