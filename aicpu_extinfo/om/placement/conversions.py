"""A conversion that the compiler inserted, and how to get rid of it. That follows from what it converts, and where."""

from typing import NamedTuple

from ...meaning.op import GraphTensor
from ...tensor import Side
from ..neighbours import Reach
from ..ports import Port
from .atc import Build, Wish
from .precision import is_float, with_loss

_PACKED = "NC1HWC0"
_PLAIN_LAYOUTS = ("NCHW", "NHWC")
# Wider integers are left out: other ops may read them as ids, which float16 would corrupt.
FIT_FOR_FLOAT16 = ("float64", "float32", "float16", "bfloat16", "uint8", "int8")
# atc refuses `--modify_mixlist` without a mixed precision mode, so these flags must be removed together.
_PRECISION_FLAGS = ("precision_mode", "precision_mode_v2", "modify_mixlist", "keep_dtype", "customize_dtypes")
_DEFAULT_MODES = ("force_fp16", "fp16")


class Conversion(NamedTuple):
    """What an inserted op converts, and what lies on either side of it."""

    is_cast: bool
    is_on_aicpu: bool
    source: GraphTensor
    result: GraphTensor
    input: Reach | None
    outputs: tuple[Reach, ...]
    kernel_served: str | None  # the AICPU op whose kernel lacks a dtype, if the op was inserted for that
    build: Build

    @property
    def converted_input(self) -> str | None:
        """The name of the model input that it reads."""
        return self.build.inputs[self.input.position].name if self.input and self.input.is_direct else None

    @property
    def converted_output(self) -> int | None:
        """The position of the model output that it gives."""
        return next((each.position for each in self.outputs if each.is_direct), None)

    @property
    def side(self) -> Side | None:
        """Whether it converts an input or an output of the model. None if it stands between two ops."""
        if self.converted_input is not None:
            return "input"
        return None if self.converted_output is None else "output"

    @property
    def change(self) -> str:
        """Such as "float32 to float16"."""
        if self.is_cast:
            return f"{self.source.dtype.name} to {self.result.dtype.name}"
        return f"{self.source.format or 'one layout'} to {self.result.format or 'another'}"

    @property
    def wishes(self) -> list[Wish]:
        """The changes to the model's inputs or outputs that would make it needless, if flags can make them."""
        # Without a change of layout on AI Core, the user's program would have to make it, and the host is slower.
        if not self.is_cast and not self.is_on_aicpu:
            return []
        return self._input_wishes() or self._output_wishes()

    def _input_wishes(self) -> list[Wish]:
        if self.input is None:
            return []
        wish = Wish("input", self.input.position, is_packed=not self.is_cast)
        return [wish] if self._helps(wish, outer=self.source, inner=self.result) else []

    def _output_wishes(self) -> list[Wish]:
        wishes = (Wish("output", each.position, is_packed=not self.is_cast) for each in self.outputs)
        return [wish for wish in wishes if self._helps(wish, outer=self.result, inner=self.source)]

    def _helps(self, wish: Wish, outer: GraphTensor, inner: GraphTensor) -> bool:
        """`outer` is its tensor on the side of the model's input or output, and `inner` the one that ops compute on."""
        port = self.build.port(wish)
        if self.is_cast:
            fits = _float16_removes_cast(wish.side, port, outer, inner)
        else:
            fits = _packing_removes_conversion(port, outer, inner)
        return fits and self.build.allows(wish)

    @property
    def remedy(self) -> str:
        """What to try, and what that changes."""
        if wishes := self.wishes:
            return _advice_for(wishes[0], self.build)
        if self.converted_input is not None:
            return self._at_input(self.converted_input)
        if self.converted_output is not None:
            return self._at_output(self.converted_output)
        return self._inside()

    def _at_input(self, name: str) -> str:
        if not self.is_cast:
            return _in_layout("input", self.result.format)
        wanted = self.result.dtype.name
        step = f"export the model with this input as {wanted}"
        if self.source.dtype.name == "float16" and name in self.build.float16_inputs:
            # The entries of the two flags are paired by their position.
            step = f"take `{name}` out of {self.build.flags_among('input_fp16_nodes', 'is_input_adjust_hw_layout')}"
        return with_loss(f"{step}: your program must then give this input as {wanted}", self.source.dtype.name, wanted)

    def _at_output(self, position: int) -> str:
        if not self.is_cast:
            return _in_layout("output", self.source.format)
        computed = self.source.dtype.name
        step = f"export the model with this output as {computed}"
        if self.build.output_type(position):
            step += ", and do not set its type with `--output_type`"
        return f"{step}: your program then reads this output as {computed}"

    def _inside(self) -> str:
        source, result = self.source.dtype.name, self.result.dtype.name
        if self.kernel_served:
            return f"move `{self.kernel_served}` off AICPU: only its AICPU kernel needs this Cast"
        if not self.is_cast:
            return (
                "no flag helps: the two ops need different layouts, so replace or move one of them in the source model"
            )
        if not is_float(source) or not is_float(result):
            return with_loss(f"in the source model, make the op before this Cast give {result}", source, result)
        return _between_floats(self.build)


def _float16_removes_cast(side: Side, port: Port, outer: GraphTensor, inner: GraphTensor) -> bool:
    replaceable = FIT_FOR_FLOAT16 if side == "input" else ("float32", "float64")
    return inner.dtype.name == "float16" and port.dtype in replaceable and outer.dtype.name in replaceable


def _packing_removes_conversion(port: Port, outer: GraphTensor, inner: GraphTensor) -> bool:
    is_plain = port.format in _PLAIN_LAYOUTS and len(port.shape) == len(outer.shape)
    return inner.format == _PACKED and is_plain and {port.dtype, outer.dtype.name} <= {"float16", "float32"}


def _advice_for(wish: Wish, build: Build) -> str:
    """This does not say what float16 loses. That is said once, with the flags of the whole model."""
    form = f"float16 in {_PACKED}" if wish.is_packed else "float16"
    if wish.side == "input":
        return _input_advice(wish, build, form)
    return _output_advice(wish, build, form)


def _input_advice(wish: Wish, build: Build, form: str) -> str:
    port = build.port(wish)
    step = f"add `{port.name}` to `--input_fp16_nodes`"
    if wish.is_packed:
        step += ", with `--is_input_adjust_hw_layout`"
    advice = f"{step}: your program must then give this input as {form}"
    if port.dtype == "uint8" and not build.flags_among("dynamic_dims"):  # atc refuses AIPP beside that flag
        advice += ". For an image, you can use AIPP (`--insert_op_conf`) instead, and the input stays uint8"
    return advice


def _output_advice(wish: Wish, build: Build, form: str) -> str:
    if wish.is_packed:
        step = "try `--is_output_adjust_hw_layout`, with `--out_nodes`"
    elif build.other_outputs_are_float16({wish.position}):
        step = "try `--output_type=FP16`"
    else:
        step = "name this output as FP16 in `--output_type`, with `--out_nodes`"
    advice = f"{step}: your program then reads output `{build.port(wish).name}` as {form}"
    if build.renames_outputs and "out_nodes" in build.flag_values([wish]):
        advice += ". `--out_nodes` also renames each output from NODE:INDEX:TENSOR to NODE:INDEX"
    return advice


def _between_floats(build: Build) -> str:
    not_at_default = [flag for flag in _PRECISION_FLAGS if build.flags.get(flag) not in _DEFAULT_MODES]
    if unwanted := build.flags_among(*not_at_default):
        return f"build without {unwanted}, so that both ops may compute in float16: this lowers the precision"
    mode = "--precision_mode=must_keep_origin_dtype"
    if build.flags_among("precision_mode_v2"):  # atc refuses the two flags together
        mode = "--precision_mode_v2=origin"
    return f"try `{mode}`: each op then keeps the source model's precision, which may be slower or move ops to AICPU"


def _in_layout(side: str, layout: str) -> str:
    if layout in _PLAIN_LAYOUTS:
        return f"export the model with this {side} in {layout}: your program must then use that layout"
    return f"no flag gives this {side} the layout {layout or 'that the model computes in'}"
