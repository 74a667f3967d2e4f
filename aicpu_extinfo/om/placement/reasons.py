"""Why an op is on AICPU, and what to try. `list`, `validate`, `explain` and the manual all read this table.

A model never stores why AI Core refused an op. So each reason is an inference, and its words say how sure it is.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from ...meaning.op import CACHE_UPDATE, Reason
from ...phrases import dashed, listing
from ...records import DEPEND_COMPUTE, DEPEND_SHAPE_RANGE
from ...tensor import Side
from .precision import is_real, loss, with_loss

if TYPE_CHECKING:  # `explain` reads this table, and should not have to load protobuf
    from ..graph import GraphOp
    from .situation import Situation

# What a reason's test gives: None if the reason does not hold. Otherwise the message, alone or with a remedy that
# fits this op better than the table's. That remedy is empty if there is nothing useful to say.
Grounds = str | tuple[str, str] | None

_SIGNATURES_SHOWN = 3


class ReasonKind(NamedTuple):
    """An entry of the table."""

    id: str
    summary: str
    remedy: str
    test: Callable[[Situation], Grounds]
    is_final: bool  # if it holds, it is the only reason


_DECLARED: dict[str, ReasonKind] = {}
REASONS: Mapping[str, ReasonKind] = MappingProxyType(_DECLARED)
"""Every kind of reason, by id, in the order in which they are tested."""


def _reason(
    summary: str, remedy: str, *, is_final: bool = False
) -> Callable[[Callable[[Situation], Grounds]], ReasonKind]:
    def declare(test: Callable[[Situation], Grounds]) -> ReasonKind:
        name = dashed(test.__name__)
        return _DECLARED.setdefault(name, ReasonKind(name, summary, remedy, test, is_final))

    return declare


_FIXED_SHAPES = "build with a fixed `--input_shape`: the inputs then take only that shape"
# With gears, atc refuses a fixed `--input_shape`. With `--input_shape_range`, it ignores one.
_DYNAMIC_FLAGS = ("dynamic_batch_size", "dynamic_image_size", "dynamic_dims", "input_shape_range")


def _with_fixed_shapes(situation: Situation) -> str:
    unwanted = situation.survey.build.flags_among(*_DYNAMIC_FLAGS)
    return f"remove {unwanted}, and {_FIXED_SHAPES}" if unwanted else _FIXED_SHAPES


@_reason(
    "The kernel runs on the host's CPU. This is certain.",
    _FIXED_SHAPES,
    is_final=True,
)
def host_cpu(situation: Situation) -> Grounds:
    if situation.family != "host":
        return None
    return "the op runs on the host's CPU, not on AICPU", _with_fixed_shapes(situation)


@_reason(
    "A CacheUpdate, which some chips need beside an AICPU op. This is certain.",
    "move the neighbouring op off AICPU, and the compiler no longer adds this helper",
    is_final=True,
)
def compiler_helper(situation: Situation) -> Grounds:
    if situation.node.type != CACHE_UPDATE:
        return None
    served = situation.survey.op_served_by(situation.op)
    neighbour = f"the AICPU op `{served.name}`" if served else "an AICPU op"
    return f"the compiler added this helper beside {neighbour}"


@_reason(
    "An attribute chooses its engine, or excludes AI Core. This is certain.",
    "remove that attribute where the graph is built. The DVPP engine sets the attribute by itself",
    is_final=True,
)
def forced_engine(situation: Situation) -> Grounds:
    attrs = situation.op.attrs
    engine = attrs.text("_specified_engine_name")
    if engine and attrs.text("_specified_kernel_lib_name"):
        return f"its attribute `_specified_engine_name` asks for {engine}"
    excluded = [attrs.text("_exclude_engines") or "", *attrs.texts("_exclude_engines")]  # one text, or a list
    if any("AiCore" in each for each in excluded):
        return "its attribute `_exclude_engines` excludes AI Core"
    return None


@_reason(
    "The kernel comes from an op package, which may be Huawei's. This is certain.",
    "no flag moves this op: supply an AI Core kernel, or use built-in ops",
)
def custom_kernel(situation: Situation) -> Grounds:
    return "its AICPU kernel comes from an op package" if situation.family == "custom" else None


@_reason(
    "The compiler added the op to convert a model input. This is certain.",
    "give the input in the dtype and layout that the model computes in. For float16, use `--input_fp16_nodes`. "
    "For NC1HWC0, add `--is_input_adjust_hw_layout`",
)
def inserted_at_input(situation: Situation) -> Grounds:
    return _inserted(situation, "input")


@_reason(
    "The compiler added the op to convert a model output. This is certain.",
    "read the output in the dtype and layout that the model computes in. For float16, use `--output_type`. "
    "For NC1HWC0, use `--is_output_adjust_hw_layout`",
)
def inserted_at_output(situation: Situation) -> Grounds:
    return _inserted(situation, "output")


@_reason(
    "The compiler added the op between ops that differ in dtype or layout. This is certain.",
    "for a Cast between two float dtypes, try another `--precision_mode`. Otherwise change the source model",
)
def inserted_inside(situation: Situation) -> Grounds:
    return _inserted(situation, None)


def _inserted(situation: Situation, side: Side | None) -> Grounds:
    conversion = situation.conversion
    if conversion is None or conversion.side != side:
        return None
    places = {
        "input": f"on input `{conversion.converted_input}`",
        "output": "before an output of the model",
        None: "between two ops",
    }
    return f"the compiler added this {situation.node.type} {places[side]}, from {conversion.change}", conversion.remedy


_AT_THE_EDGE = "This may change the inputs or outputs of the model"
_AS_TWO_PARTS = f"export the model with real and imaginary parts as two float tensors. {_AT_THE_EDGE}"
_INSTEAD_OF_RARE = {
    "float64": with_loss("export the model in float32", "float64", "float32") + f". {_AT_THE_EDGE}",
    "string": "handle strings on the host, and give the model numbers: this changes its inputs or outputs",
    **dict.fromkeys(("complex32", "complex64", "complex128"), _AS_TWO_PARTS),
}


@_reason(
    "A tensor is float64, complex or a string, which AI Core seldom accepts. This is likely the cause.",
    "export the model in float32, which is less precise, and handle strings on the host",
)
def rare_dtype(situation: Situation) -> Grounds:
    if found := situation.tensor_with(*_INSTEAD_OF_RARE):
        tensor, dtype = found
        return f"{tensor} is {dtype}, which AI Core likely does not accept", _INSTEAD_OF_RARE[dtype]
    return None


@_reason(
    "A tensor is int64 or uint64. This is a possible cause: newer chips accept int64 in many ops.",
    f"export indices and labels as int32, if each value fits. {_AT_THE_EDGE}",
)
def int64_dtype(situation: Situation) -> Grounds:
    if found := situation.tensor_with("int64", "uint64"):
        tensor, dtype = found
        return f"{tensor} is {dtype}, which AI Core may not accept for this op"
    return None


_DATA_DEPENDENT = (DEPEND_SHAPE_RANGE, DEPEND_COMPUTE)
_FIXED_SIZE = "use an op with a fixed output size, such as TopK. Or use `--out_nodes` to end the model before this op"


@_reason("The size of an output depends on the data. This is likely the cause.", _FIXED_SIZE)
def data_dependent_shape(situation: Situation) -> Grounds:
    if situation.node.shape_type not in _DATA_DEPENDENT:
        return None
    remedy = f"{_FIXED_SIZE}, which changes the model's outputs"
    # atc refuses a type for a node that is no output, and it pairs the layouts with the outputs by their position.
    if tied := situation.survey.build.flags_among("output_type", "is_output_adjust_hw_layout"):
        remedy += f". Then change {tied} to fit the new outputs"
    return "the size of its output depends on the data, which likely keeps the op off AI Core", remedy


@_reason("A tensor has an unknown dim. This is a possible cause.", _FIXED_SHAPES)
def dynamic_shape(situation: Situation) -> Grounds:
    if not situation.node.has_unknown_dims or situation.node.shape_type in _DATA_DEPENDENT:
        return None
    remedy = _with_fixed_shapes(situation)
    # atc refuses gears beside each of these flags, or beside other gears.
    if not situation.survey.build.flags_among(*_DYNAMIC_FLAGS, "input_hint_shape", "insert_op_conf"):
        remedy += ". For a few shapes, use gears such as `--dynamic_dims`"
    return "a tensor has an unknown dim, which AI Core may not accept for this op", remedy


@_reason(
    "In this model, other ops of this type run on AI Core, all with other dtypes. The dtypes are likely the cause.",
    "in the source model, cast the op's inputs to those dtypes. The results may change",
)
def other_dtypes_on_ai_core(situation: Situation) -> Grounds:
    examples = situation.survey.on_ai_core(situation.node.type)
    if not examples or situation.op.stored_dtypes in examples:
        return None
    signatures = list(dict.fromkeys(op.signature for op in examples.values()))
    if situation.op.signature in signatures:
        return None
    message = f"its dtypes are likely the cause: on AI Core this model has only {_first_few(signatures)}"
    if situation.conversion or situation.node.type == "Cast":  # a Cast around it would be the same problem again
        return message, ""
    return message, _casts_towards(situation.op, examples.values())


def _first_few(signatures: list[str]) -> str:
    shown = signatures[:_SIGNATURES_SHOWN]
    if len(signatures) > len(shown):
        shown.append("and more")
    return "; ".join(shown)


class _InputCast(NamedTuple):
    position: int
    source: str  # dtypes
    target: str


def _casts_towards(op: GraphOp, examples: Iterable[GraphOp]) -> str:
    """Advice to give `op` the input dtypes of one of the `examples`. Empty if no casts can do that."""
    choices = list(filter(None, (_input_casts(op, example) for example in examples)))
    if not choices:
        return ""
    steps = (
        with_loss(f"input {position} to {target}", source, target)
        for position, source, target in min(choices, key=_harm)
    )
    return f"in the source model, cast {listing(steps)}. The results may change"


def _harm(casts: list[_InputCast]) -> tuple[int, int]:
    """The best choice has the fewest casts that lose something, and then the fewest casts."""
    return sum(loss(cast.source, cast.target) is not None for cast in casts), len(casts)


def _input_casts(op: GraphOp, example: GraphOp) -> list[_InputCast]:
    """The casts that give `op` the input dtypes of `example`. Empty if that is not possible."""
    if len(op.inputs) != len(example.inputs):
        return []
    casts = []
    for position, (given, wanted) in enumerate(zip(op.inputs, example.inputs, strict=True)):
        source, target = given.dtype.name, wanted.dtype.name
        if source == target:
            continue
        if not (is_real(source) and is_real(target)):
            return []
        casts.append(_InputCast(position, source, target))
    return casts


@_reason(
    "None of the other reasons holds.",
    "try a newer CANN, or use another op in the source model",
)
def no_evidence(situation: Situation) -> Grounds:
    return f"the model shows no reason: this chip may have no AI Core kernel for {situation.node.type}"


def reasons_for(situation: Situation) -> tuple[Reason, ...]:
    reasons: list[Reason] = []
    for kind in REASONS.values():
        if kind is no_evidence and reasons:
            continue
        if grounds := kind.test(situation):
            reasons.append(_worded(kind, grounds))
            if kind.is_final:
                break
    return tuple(reasons)


def _worded(kind: ReasonKind, grounds: str | tuple[str, str]) -> Reason:
    if isinstance(grounds, str):
        return Reason(kind.id, grounds, kind.remedy)
    return Reason(kind.id, *grounds)
