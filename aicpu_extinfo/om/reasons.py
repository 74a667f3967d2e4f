"""Why an op is on AICPU, and what to try. `list`, `validate`, `explain` and the manual all read this table.

A model never stores why AI Core refused an op. So each reason is an inference, and its words say how sure it is.
"""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from ..meaning.op import Reason
from ..phrases import dashed, listing
from ..records import DEPEND_COMPUTE, DEPEND_SHAPE_RANGE

if TYPE_CHECKING:  # `explain` reads this table, and should not have to load protobuf
    from .situation import Situation


class ReasonKind(NamedTuple):
    """An entry of the table. `test` gives the message, or the message and a more exact remedy, or None."""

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
    "The kernel runs on the host's CPU, not on AICPU. This is certain.",
    "this is mostly shape arithmetic in a dynamic graph, and a fixed `--input_shape` removes that",
    is_final=True,
)
def host_cpu(facts: Situation) -> Answer:
    return "it runs on the host's CPU, not on AICPU" if facts.family == "host" else None


@_reason(
    "The op is a CacheUpdate, which some chips need where an AICPU op meets AI Core or an output. This is certain.",
    "nothing by itself: it goes away when its AICPU neighbour does",
    is_final=True,
)
def compiler_helper(facts: Situation) -> Answer:
    if not facts.is_cache_update:
        return None
    neighbour = facts.survey.aicpu_neighbours.get(facts.op.name)
    return f"the compiler added this helper beside {f'the AICPU op `{neighbour}`' if neighbour else 'an AICPU op'}"


@_reason(
    "An attribute of the op chooses its engine, or excludes AI Core. This is certain.",
    "remove that setting where the graph is built (the DVPP image engine sets it by itself)",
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
    "The compiler added the op to convert a model input. It is certain that the compiler added it.",
    "feed the model what it computes in: try `--input_fp16_nodes`, `--input_format`, or AIPP with `--insert_op_conf`",
)
def inserted_at_input(facts: Situation) -> Answer:
    name = facts.converted_input
    if name is None:
        return None
    message = f"the compiler added this {facts.node.type} on input `{name}`"
    if facts.node.type != "Cast":
        return message, "give the input in the layout that the model computes in: try `--input_format`"
    if [tensor.dtype.name for tensor in facts.node.outputs] == ["float16"]:
        is_image = any(tensor.dtype.name == "uint8" for tensor in facts.node.inputs)
        for_images = ", or for an image AIPP with `--insert_op_conf`" if is_image else ""
        return message, f"try `--input_fp16_nodes={shlex.quote(name)}`{for_images}"
    wanted = listing([tensor.dtype.name for tensor in facts.node.outputs] or ["the dtype that it computes in"])
    return message, f"export the model so that this input is {wanted}"


@_reason(
    "The compiler added the op to convert a model output. It is certain that the compiler added it.",
    "try `--output_type=FP16`, and convert on the host",
)
def inserted_at_output(facts: Situation) -> Answer:
    if facts.is_inserted and facts.converted_input is None and facts.feeds_an_output:
        return f"the compiler added this {facts.node.type} before an output of the model"
    return None


@_reason(
    "The compiler added the op between two ops that differ in dtype or layout. It is certain that it added it.",
    "try `--precision_mode` or `--precision_mode_v2`, `--keep_dtype`, or `--customize_dtypes`",
)
def inserted_inside(facts: Situation) -> Answer:
    if facts.is_inserted and facts.converted_input is None and not facts.feeds_an_output:
        return f"the compiler added this {facts.node.type} between ops that differ in dtype or layout"
    return None


@_reason(
    "A tensor is float64, complex or a string, which AI Core seldom accepts. This is likely the cause.",
    "export the model in float32, and keep strings outside the model",
)
def rare_dtype(facts: Situation) -> Answer:
    tensor = facts.live_tensor("float64", "complex32", "complex64", "complex128", "string")
    return tensor and f"{tensor}, which AI Core likely does not accept"


@_reason(
    "A tensor is int64 or uint64. This is a possible cause: newer chips and releases accept int64 in many ops.",
    "export indices and labels as int32",
)
def int64_dtype(facts: Situation) -> Answer:
    tensor = facts.live_tensor("int64", "uint64")
    return tensor and f"{tensor}, which AI Core may not accept for this op"


_DATA_DEPENDENT = (DEPEND_SHAPE_RANGE, DEPEND_COMPUTE)


@_reason(
    "The size of an output depends on the data. This is likely the cause.",
    "use an op with a fixed output size, such as a mask or TopK, or cut the model before it with `--out_nodes`",
)
def data_dependent_shape(facts: Situation) -> Answer:
    is_dependent = facts.node.shape_type in _DATA_DEPENDENT
    return "the size of its output depends on the data, which likely keeps it off AI Core" if is_dependent else None


@_reason(
    "An input or an output has an unknown dim. This is a possible cause.",
    "try a fixed `--input_shape`, or gears: `--dynamic_batch_size`, `--dynamic_image_size` or `--dynamic_dims`",
)
def dynamic_shape(facts: Situation) -> Answer:
    is_dynamic = facts.node.has_unknown_dims and facts.node.shape_type not in _DATA_DEPENDENT
    return "it has unknown dims, which AI Core may not accept for this op" if is_dynamic else None


@_reason(
    "Other ops of this type run on AI Core in this model, all with other dtypes. This is likely the cause, but shapes "
    "or attributes may be instead.",
    "use dtypes with which it runs on AI Core",
)
def other_dtypes_on_ai_core(facts: Situation) -> Answer:
    on_ai_core = facts.survey.signatures_on_ai_core(facts.node.type)
    others = list(dict.fromkeys(on_ai_core.values()))
    if not others or facts.op.stored_dtypes in on_ai_core or facts.op.signature in others:
        return None
    shown = "; ".join(others[:3]) + ("; and more" if len(others) > 3 else "")
    return f"its dtypes are likely the cause: on AI Core this model has only {shown}"


@_reason(
    "None of the other reasons holds.",
    "try a newer CANN, an equivalent op, or running it on the host",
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
