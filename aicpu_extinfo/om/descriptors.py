"""A graph's tensor descriptors: their dtype, shape and format."""

from __future__ import annotations

from ..meaning.dtypes import GE
from ..meaning.op import GraphTensor
from ..phrases import as_text
from .attributes import Attrs, Dictionary
from .schema import Message

# A graph numbers dtypes in a third way: GE's number for each, in the graph's order.
_GE_NUMBERS = (28, 0, 1, 2, 4, 6, 7, 3, 9, 8, 10, 12, 11, 13, *range(14, 28), *range(29, 44))
# The attribute `__tensor_desc_data_type__` replaces the dtype, in a fourth numbering.
_OVERRIDE_NUMBERS = {13: 25, 33: 33} | {number: number for number in range(14, 23)}
_UNDEFINED = GE.dtypes[GE.words["undefined"]]

_FORMATS = {
    0: "NCHW", 1: "NHWC", 2: "ND", 3: "NC1HWC0", 4: "FRACTAL_Z", 12: "NC1HWC0_C04", 13: "FRACTAL_Z_C04", 14: "CHWN",
    16: "HWCN", 19: "FILTER_HWCK", 25: "C1HWNCoC0", 26: "MD", 27: "NDHWC", 28: "FRACTAL_ZZ", 29: "FRACTAL_NZ",
    30: "NCDHW", 31: "DHWCN", 32: "NDC1HWC0", 33: "FRACTAL_Z_3D", 34: "CN", 35: "NC", 36: "DHWNC",
    37: "FRACTAL_Z_3D_TRANSPOSE", 38: "FRACTAL_ZN_LSTM", 39: "FRACTAL_Z_G", 40: "RESERVED", 41: "ALL", 42: "NULL",
    43: "ND_RNN_BIAS", 44: "FRACTAL_ZN_RNN", 45: "NYUV", 46: "NYUV_A", 47: "NCL", 48: "FRACTAL_Z_WINO", 49: "C1HWC0",
    50: "FRACTAL_NZ_C0_16", 51: "FRACTAL_NZ_C0_32", 52: "FRACTAL_NZ_C0_2", 53: "FRACTAL_NZ_C0_4", 54: "FRACTAL_NZ_C0_8",
}  # fmt: skip
_RESERVED_FORMATS = ("FORMAT_RESERVED", "RESERVED", "UNDEFINED")


def read_tensor(descriptor: Message, dictionary: Dictionary) -> GraphTensor:
    attrs = Attrs(descriptor.attrs, dictionary)
    override, format_number = attrs.number("__tensor_desc_data_type__"), attrs.number("format_for_int")
    if override is not None:
        ge_number = _OVERRIDE_NUMBERS.get(override, -1)
    else:
        ge_number = _GE_NUMBERS[descriptor.dtype] if 0 <= descriptor.dtype < len(_GE_NUMBERS) else -1
    dtype = GE.dtypes.get(ge_number, _UNDEFINED)
    if format_number is None:
        layout = as_text(descriptor.layout)
    else:
        format_number &= 0xFF  # the higher bytes are a sub-format
        layout = _FORMATS.get(format_number) or str(format_number)
    is_absent = dtype is _UNDEFINED and layout in _RESERVED_FORMATS
    return GraphTensor(dtype, tuple(descriptor.shape.numbers), layout, is_absent)
