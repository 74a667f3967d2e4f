"""A graph's tensor descriptors: their dtype, shape and format."""

from __future__ import annotations

from ..meaning.dtypes import GE, DType
from ..meaning.op import GraphTensor
from ..phrases import as_text
from .attributes import Attrs, Dictionary
from .schema import Message

_UNDEFINED = GE.dtypes[GE.words["undefined"]]
# A graph does not number its dtypes as a blob does. This lists GE's number for the graph's dtype 0, 1, 2 and so on.
_GE_NUMBERS = (28, 0, 1, 2, 4, 6, 7, 3, 9, 8, 10, 12, 11, 13, *range(14, 28), *range(29, 44))
_BY_GRAPH_NUMBER = {number: GE.dtypes.get(ge_number, _UNDEFINED) for number, ge_number in enumerate(_GE_NUMBERS)}
# The attribute `__tensor_desc_data_type__` overrides the dtype, and has numbers of its own.
_GE_NUMBERS_BY_OVERRIDE = {13: 25, 33: 33} | {number: number for number in range(14, 23)}
_BY_OVERRIDE = {number: GE.dtypes[ge_number] for number, ge_number in _GE_NUMBERS_BY_OVERRIDE.items()}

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
    dtype, tensor_format = _dtype(descriptor, attrs), _format(descriptor, attrs)
    is_absent = dtype is _UNDEFINED and tensor_format in _RESERVED_FORMATS
    return GraphTensor(dtype, tuple(descriptor.shape.numbers[:]), tensor_format, is_absent)


def _dtype(descriptor: Message, attrs: Attrs) -> DType:
    override = attrs.number("__tensor_desc_data_type__")
    if override is not None:
        return _BY_OVERRIDE.get(override, _UNDEFINED)
    return _BY_GRAPH_NUMBER.get(descriptor.dtype, _UNDEFINED)


def _format(descriptor: Message, attrs: Attrs) -> str:
    number = attrs.number("format_for_int")
    if number is None:
        return as_text(descriptor.layout)
    number &= 0xFF  # the higher bytes are a sub-format
    return _FORMATS.get(number) or str(number)
