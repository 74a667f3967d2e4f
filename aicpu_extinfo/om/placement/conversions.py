"""A conversion that the compiler inserted, and how to get rid of it. That follows from what it converts, and where."""

from collections.abc import Mapping
from typing import NamedTuple

from ...meaning.op import GraphTensor
from ..neighbours import Reach
from .atc import Build, Wish
from .precision import is_float, with_loss

_PACKED = "NC1HWC0"
_PLAIN_LAYOUTS = ("NCHW", "NHWC")
# Wider integers are left out: other ops may read them as ids, which float16 would corrupt.
_FIT_FOR_FLOAT16 = ("float64", "float32", "float16", "bfloat16", "uint8", "int8")
_DEFAULT_PRECISION = {
    "precision_mode": "force_fp16",
    "precision_mode_v2": "fp16",
    "keep_dtype": "",
    "customize_dtypes": "",
}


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
    def change(self) -> str:
        """Such as "float32 to float16"."""
        if self.is_cast:
            return f"{self.source.dtype.name} to {self.result.dtype.name}"
        return f"{self.source.format or 'one layout'} to {self.result.format or 'another'}"

    @property
    def wishes(self) -> list[Wish]:
        """The changes to the model's inputs or outputs that would make it needless, if flags can make them."""
        is_packed = not self.is_cast
        if is_packed and not self.is_on_aicpu:  # the host would be slower at this than AI Core
            return []
        if self.input and self._helps(wish := Wish("input", self.input.position, is_packed), self.source, self.result):
            return [wish]
        wishes = (Wish("output", each.position, is_packed) for each in self.outputs)
        return [wish for wish in wishes if self._helps(wish, self.result, self.source)]

    def _helps(self, wish: Wish, outer: GraphTensor, inner: GraphTensor) -> bool:
        """`outer` is its tensor on the side of the model's input or output, and `inner` the one that ops compute on."""
        port = self.build.port(wish)
        dtypes = {port.dtype, outer.dtype.name}
        if self.is_cast:
            fit = _FIT_FOR_FLOAT16 if wish.side == "input" else ("float32", "float64")
            fits = inner.dtype.name == "float16" and dtypes.issubset(fit)
        else:
            is_plain = port.format in _PLAIN_LAYOUTS and len(port.shape) == len(outer.shape)
            fits = inner.format == _PACKED and is_plain and dtypes <= {"float16", "float32"}
        return fits and self.build.allows(wish)

    @property
    def remedy(self) -> str:
        """What to try, and what that changes."""
        if wishes := self.wishes:
            return self._with_flags(wishes[0])
        if self.converted_input is not None:
            return self._at_input(self.converted_input)
        if self.converted_output is not None:
            return self._at_output(self.converted_output)
        return self._inside()

    def _with_flags(self, wish: Wish) -> str:
        port = self.build.port(wish)
        if wish.side == "input" and wish.is_packed:
            flags = f"add `{port.name}` to `--input_fp16_nodes`, with `--is_input_adjust_hw_layout`"
            return f"{flags}: your program must then give this input as float16 in {_PACKED}"
        if wish.side == "input":
            aipp = "; for an image, AIPP (`--insert_op_conf`) keeps it uint8" if port.dtype == "uint8" else ""
            effect = with_loss("your program must then give this input as float16", port.dtype, "float16")
            return f"add `{port.name}` to `--input_fp16_nodes`: {effect}{aipp}"
        if wish.is_packed:
            flags = "try `--is_output_adjust_hw_layout`, with `--out_nodes`"
            return f"{flags}: your program then reads output `{port.name}` as float16 in {_PACKED}"
        flags = "try `--output_type=FP16`"
        if any(each.dtype != "float16" for each in self.build.outputs if each is not port):
            flags = "name this output as FP16 in `--output_type`, with `--out_nodes`"
        return f"{flags}: your program then reads the same values from output `{port.name}` as float16"

    def _at_input(self, name: str) -> str:
        if not self.is_cast:
            return _in_layout("input", self.result.format)
        wanted = self.result.dtype.name
        step = f"export the model with this input as {wanted}"
        if self.source.dtype.name == "float16" and name in self.build.float16_inputs:
            step = f"take `{name}` out of `--input_fp16_nodes`"
        return with_loss(f"{step}: your program must then give it as {wanted}", self.source.dtype.name, wanted)

    def _at_output(self, position: int) -> str:
        if not self.is_cast:
            return _in_layout("output", self.source.format)
        computed = self.source.dtype.name
        step = f"export the model with this output as {computed}"
        if self.build.output_type(position):
            step += ", and let `--output_type` leave it so"
        return f"{step}: your program then reads it as {computed}, and converts it if need be"

    def _inside(self) -> str:
        source, result = self.source.dtype.name, self.result.dtype.name
        if self.kernel_served:
            return f"the AICPU kernel of `{self.kernel_served}` needs it, so it goes away when that op leaves AICPU"
        if not self.is_cast:
            return "no flag removes it: in the source model, replace or move one of the two ops that differ in layout"
        if not is_float(source) or not is_float(result):
            return with_loss(f"in the source model, make the op before it give {result}", source, result)
        return _between_floats(self.build.flags)


def _between_floats(flags: Mapping[str, str]) -> str:
    for flag, default in _DEFAULT_PRECISION.items():
        if flags.get(flag, default) != default:
            return f"build without `--{flag}`, so that both sides may compute in float16: this lowers the precision"
    mode = "--precision_mode=must_keep_origin_dtype"
    if "precision_mode_v2" in flags:  # atc refuses the two flags together
        mode = "--precision_mode_v2=origin"
    return f"try `{mode}`: each op then keeps the source model's precision, which may be slower or move ops to AICPU"


def _in_layout(side: str, layout: str) -> str:
    if layout in _PLAIN_LAYOUTS:
        return f"export the model with this {side} in {layout}: your program must then use that layout for it"
    return f"no flag gives this {side} the layout {layout or 'that the model computes in'}"
