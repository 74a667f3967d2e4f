"""What a model says about itself: its compiler, its inputs and outputs, its memory and its tasks."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from ..phrases import bracketed, count
from ..tensor import Shape
from .census import UNKNOWN_TYPE, Census
from .model import Model, members_of
from .ports import Port
from .submodel import Submodel, first_text
from .tasks import Member, flags_to_try, one_for_each_op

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
    task_types: Mapping[str, Mapping[str, int]]  # tasks by processor and op type, without those of runtime control
    conversions: Mapping[str, Mapping[str, int]]  # the same for the conversions that the compiler inserted
    flags_to_try: tuple[str, ...]  # for its AICPU ops: see `flags_to_try`
    flags_for_all_tasks: tuple[str, ...]  # also for its Casts on AI Core

    @property
    def shapes(self) -> str:
        """Whether it is static or dynamic, its gears and its kind, in words."""
        words = []
        if self.is_dynamic:
            words.append("dynamic")
        elif not self.gears:
            words.append("static")
        if self.gears:
            words.append(_gear_words(self.gear_kind, self.gears))
        if self.is_single_op:
            words.append("a single-op model")
        if self.submodels > 1:
            words.append(count(self.submodels, "sub-model"))
        return "; ".join(words)


def _gear_words(kind: GearKind | None, gears: Sequence[Shape]) -> str:
    """Such as "3 gears of batch: 1, 2, 4"."""
    values = ", ".join(str(gear[0]) if len(gear) == 1 else bracketed(gear) for gear in gears)
    return f"{count(len(gears), 'gear')} of {kind or 'shape'}: {values}"


def describe(model: Model) -> list[ModelFacts]:
    """One entry for an ordinary model. A flow model or a bundle gives one for each model in it."""
    return [_facts_of(member, member.name or model.name) for member in members_of(model)]


def _facts_of(member: Member, name: str) -> ModelFacts:
    submodels, build = member.submodels, member.survey.build
    gear_kind, gears = _gears(member.root)
    # An input with gears has unknown dims too, but each gear is a static graph.
    has_open_shapes = _has_unknown_dims(build.inputs + build.outputs) and not gears
    aicpu_ops = one_for_each_op(member.aicpu_ops)
    census = Census(member)
    return ModelFacts(
        name=name,
        soc=first_text(submodels, "soc_version"),
        compiler=first_text(submodels, "atc_version"),
        opp=first_text(submodels, "opp_version"),
        framework=build.framework,
        command=first_text(submodels, "atc_cmdline"),
        inputs=build.inputs,
        outputs=build.outputs,
        is_dynamic=member.survey.is_dynamic or has_open_shapes,
        is_single_op=member.root.is_single_op,
        gear_kind=gear_kind,
        gears=gears,
        memory_size=_total(submodels, "memory_size"),
        weight_size=_total(submodels, "weight_size"),
        streams=max(_recorded(submodels, "stream_num"), default=None),
        submodels=len(submodels),
        tasks=_tally(census.processors),
        aicpu_ops=len(aicpu_ops),
        aicpu_types=_tally(task.op_type or UNKNOWN_TYPE for task in aicpu_ops),
        task_types=_tallies(census.types),
        conversions=_tallies(census.conversion_types),
        flags_to_try=tuple(flags_to_try(aicpu_ops)),
        flags_for_all_tasks=tuple(flags_to_try(census.conversions)),
    )


def _has_unknown_dims(ports: Sequence[Port]) -> bool:
    return any(dim < 0 for port in ports for dim in port.shape)


def _tallies(names_by_processor: Mapping[str, Iterable[str]]) -> Mapping[str, Mapping[str, int]]:
    return MappingProxyType({processor: _tally(names) for processor, names in names_by_processor.items()})


def _recorded(submodels: Sequence[Submodel], attribute: str) -> list[int]:
    values = (submodel.definition.attrs.number(attribute) for submodel in submodels)
    return [value for value in values if value is not None]


def _total(submodels: Sequence[Submodel], attribute: str) -> int | None:
    values = _recorded(submodels, attribute)
    return sum(values) if values else None


def _tally(names: Iterable[str]) -> Mapping[str, int]:
    """How often each name occurs, the most frequent first."""
    return MappingProxyType(dict(Counter(names).most_common()))


def _gears(root: Submodel) -> tuple[GearKind | None, tuple[Shape, ...]]:
    """The compiler puts each gear into one branch of a Case op. A Case op without `_batch_num` is the user's own."""
    for case in root.definition.main_ops("Case"):
        attrs = case.attrs
        if number := attrs.number("_batch_num"):
            gears = tuple(attrs.numbers(f"_pred_value_{gear}") or () for gear in range(min(number, _MAX_GEARS)))
            kind = attrs.number("mbatch_dynamic_type") or root.definition.attrs.number("mbatch_dynamic_type")
            return _GEAR_KINDS.get(kind), gears
    return None, ()
