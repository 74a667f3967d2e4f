"""Why an op is on AICPU, and what to try. `list`, `validate`, `explain` and the manual all read this table.

A model never stores why AI Core refused an op. So each reason is an inference, and its words say how sure it is.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from ...meaning.op import Reason
from ...phrases import dashed, listing
from ...records import DEPEND_COMPUTE, DEPEND_SHAPE_RANGE
from .precision import is_real, loss, with_loss

if TYPE_CHECKING:  # `explain` reads this table, and should not have to load protobuf
    from ..graph import GraphOp
    from .situation import Situation


class ReasonKind(NamedTuple):
    """An entry of the table. `test` gives the message, or the message and a more exact remedy, or None.

    The exact remedy is empty if there is nothing useful to say.
    """

    id: str
    summary: str
    remedy: str
    test: Callable[[Situation], str | tuple[str, str] | None]
    is_final: bool  # if it holds, it is the only reason


_DECLARED: dict[str, ReasonKind] = {}
REASONS: Mapping[str, ReasonKind] = MappingProxyType(_DECLARED)
"""Every kind of reason, by id, in the order in which they are tested."""

Answer = str | tuple[str, str] | None


def _reason(
    summary: str, remedy: str, *, is_final: bool = False
) -> Callable[[Callable[[Situation], Answer]], ReasonKind]:
    def declare(test: Callable[[Situation], Answer]) -> ReasonKind:
        name = dashed(test.__name__)
        return _DECLARED.setdefault(name, ReasonKind(name, summary, remedy, test, is_final))

    return declare


@_reason(
    "The kernel runs on the host's CPU. This is certain.",
    "a fixed `--input_shape` removes shape arithmetic: the inputs then take only that shape",
    is_final=True,
)
def host_cpu(facts: Situation) -> Answer:
    return "it runs on the host's CPU, not on AICPU" if facts.family == "host" else None


@_reason(
    "A CacheUpdate, which some chips need beside an AICPU op. This is certain.",
    "it goes away when its AICPU neighbour does",
    is_final=True,
)
def compiler_helper(facts: Situation) -> Answer:
    if not facts.is_cache_update:
        return None
    served = facts.survey.op_served_by(facts.op)
    neighbour = f"the AICPU op `{served.name}`" if served else "an AICPU op"
    return f"the compiler added this helper beside {neighbour}"


@_reason(
    "An attribute chooses its engine, or excludes AI Core. This is certain.",
    "remove that setting where the graph is built (DVPP sets it by itself)",
    is_final=True,
)
def forced_engine(facts: Situation) -> Answer:
    attrs = facts.op.attrs
    if (engine := attrs.text("_specified_engine_name")) and attrs.text("_specified_kernel_lib_name"):
        return f"its attribute `_specified_engine_name` asks for {engine}"
    excluded = [attrs.text("_exclude_engines") or "", *attrs.texts("_exclude_engines")]
    return "its attribute `_exclude_engines` excludes AI Core" if any("AiCore" in each for each in excluded) else None


@_reason(
    "The kernel comes from an op package, which may be Huawei's. This is certain.",
    "no flag moves it: supply an AI Core kernel, or use built-in ops",
)
def custom_kernel(facts: Situation) -> Answer:
    return "its AICPU kernel comes from an op package" if facts.family == "custom" else None


@_reason(
    "The compiler added the op to convert a model input. This is certain.",
    "change the model's input to the dtype and layout that it uses inside. For float16: `--input_fp16_nodes`. "
    "For NC1HWC0, add `--is_input_adjust_hw_layout`",
)
def inserted_at_input(facts: Situation) -> Answer:
    conversion = facts.conversion
    if conversion is None or conversion.converted_input is None:
        return None
    where = f"on input `{conversion.converted_input}`"
    return f"the compiler added this {facts.node.type} {where}, from {conversion.change}", conversion.remedy


@_reason(
    "The compiler added the op to convert a model output. This is certain.",
    "take the output as the model computes it, which changes it. Only for float16 values: `--output_type`, or for "
    "NC1HWC0 `--is_output_adjust_hw_layout`",
)
def inserted_at_output(facts: Situation) -> Answer:
    conversion = facts.conversion
    if conversion is None or conversion.converted_input is not None or conversion.converted_output is None:
        return None
    where = "before an output of the model"
    return f"the compiler added this {facts.node.type} {where}, from {conversion.change}", conversion.remedy


@_reason(
    "The compiler added the op between ops that differ in dtype or layout. This is certain.",
    "between floats, try `--precision_mode`, which changes the precision. Otherwise change the source model",
)
def inserted_inside(facts: Situation) -> Answer:
    conversion = facts.conversion
    if conversion is None or conversion.converted_input is not None or conversion.converted_output is not None:
        return None
    return f"the compiler added this {facts.node.type} between two ops, from {conversion.change}", conversion.remedy


_AT_THE_EDGE = "a model input or output of this dtype changes too"
_AS_TWO_PARTS = f"export the model with real and imaginary parts as two float tensors; {_AT_THE_EDGE}"
_INSTEAD_OF_RARE = {
    "float64": with_loss("export the model in float32", "float64", "float32") + f"; {_AT_THE_EDGE}",
    "string": "handle strings on the host, and give the model numbers: this changes its inputs or outputs",
    **dict.fromkeys(("complex32", "complex64", "complex128"), _AS_TWO_PARTS),
}


@_reason(
    "A tensor is float64, complex or a string, which AI Core seldom accepts. This is likely the cause.",
    "export the model in float32, which is less precise, and keep strings outside it",
)
def rare_dtype(facts: Situation) -> Answer:
    if found := facts.live_tensor(*_INSTEAD_OF_RARE):
        tensor, dtype = found
        return f"{tensor} is {dtype}, which AI Core likely does not accept", _INSTEAD_OF_RARE[dtype]
    return None


@_reason(
    "A tensor is int64 or uint64. This is a possible cause: newer chips accept int64 in many ops.",
    f"export indices and labels as int32, if each value fits; {_AT_THE_EDGE}",
)
def int64_dtype(facts: Situation) -> Answer:
    if found := facts.live_tensor("int64", "uint64"):
        tensor, dtype = found
        return f"{tensor} is {dtype}, which AI Core may not accept for this op"
    return None


_DATA_DEPENDENT = (DEPEND_SHAPE_RANGE, DEPEND_COMPUTE)


@_reason(
    "The size of an output depends on the data. This is likely the cause.",
    "use a mask or TopK, whose size is fixed, or cut the model before it with `--out_nodes`, which changes its outputs",
)
def data_dependent_shape(facts: Situation) -> Answer:
    is_dependent = facts.node.shape_type in _DATA_DEPENDENT
    return "the size of its output depends on the data, which likely keeps it off AI Core" if is_dependent else None


@_reason(
    "A tensor has an unknown dim. This is a possible cause.",
    "try a fixed `--input_shape`, or gears such as `--dynamic_dims`: the inputs then take only those shapes",
)
def dynamic_shape(facts: Situation) -> Answer:
    is_dynamic = facts.node.has_unknown_dims and facts.node.shape_type not in _DATA_DEPENDENT
    return "it has unknown dims, which AI Core may not accept for this op" if is_dynamic else None


@_reason(
    "Other ops of this type run on AI Core here, all with other dtypes. This is likely the cause, unless shapes or "
    "attributes are.",
    "cast its inputs to those dtypes in the source model, which may change values",
)
def other_dtypes_on_ai_core(facts: Situation) -> Answer:
    on_ai_core = facts.survey.on_ai_core(facts.node.type)
    others = list(dict.fromkeys(op.signature for op in on_ai_core.values()))
    if not others or facts.op.stored_dtypes in on_ai_core or facts.op.signature in others:
        return None
    shown = "; ".join(others[:3]) + ("; and more" if len(others) > 3 else "")
    message = f"its dtypes are likely the cause: on AI Core this model has only {shown}"
    if facts.conversion or facts.node.type == "Cast":  # a Cast around it would be the same problem again
        return message, ""
    return message, _casts_towards(facts.op, on_ai_core.values())


def _casts_towards(op: GraphOp, models: Iterable[GraphOp]) -> str:
    """The casts that would give `op` the input dtypes of one of `models`, with the least loss. Empty if none would."""
    choices = [casts for casts in (_input_casts(op, model) for model in models) if casts]
    if not choices:
        return ""
    casts = min(choices, key=lambda casts: (sum(bool(loss(*pair)) for pair in casts.values()), len(casts)))
    steps = [with_loss(f"input {at} to {target}", source, target) for at, (source, target) in casts.items()]
    return f"in the source model, cast {listing(steps)}; its results may change"


def _input_casts(op: GraphOp, model: GraphOp) -> dict[int, tuple[str, str]]:
    """By the input's position, its dtype and the one that `model` has there."""
    given, wanted = ([tensor.dtype.name for tensor in each.inputs] for each in (op, model))
    casts = {at: pair for at, pair in enumerate(zip(given, wanted, strict=False)) if pair[0] != pair[1]}
    is_possible = len(given) == len(wanted) and all(is_real(dtype) for pair in casts.values() for dtype in pair)
    return casts if is_possible else {}


@_reason(
    "None of the other reasons holds.",
    "try a newer CANN, or another op in the source model",
)
def no_evidence(facts: Situation) -> Answer:
    return f"the model shows no reason: this chip may have no AI Core kernel for {facts.node.type}"


def reasons_for(facts: Situation) -> tuple[Reason, ...]:
    reasons: list[Reason] = []
    for kind in REASONS.values():
        if answer := not (kind is no_evidence and reasons) and kind.test(facts):
            message, remedy = (answer, kind.remedy) if isinstance(answer, str) else answer
            reasons.append(Reason(kind.id, message, remedy))
            if kind.is_final:
                break
    return tuple(reasons)
