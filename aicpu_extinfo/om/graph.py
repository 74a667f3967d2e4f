"""A sub-model's graph. An op is decoded only when a task asks for it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from ..dtypes import GE
from ..errors import UnreadableError
from ..layout import Span
from ..op import GraphTensor, Node
from ..words import as_text
from .schema import Message, decode, numbers
from .wire import Loaded, Source, delimited_fields, follow

# A graph numbers dtypes in a third way: GE's number for each, in the graph's order.
_GE_NUMBERS = (28, 0, 1, 2, 4, 6, 7, 3, 9, 8, 10, 12, 11, 13, *range(14, 28), *range(29, 43))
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

_CODED = b"\0"
_OP_ATTRS = frozenset(
    {
        b"_unknown_shape_type",
        b"_aicpu_unknown_shape",
        b"_AllShape",
        b"optional_input_placeholder",
        b"_is_blocking_op",
        b"original_type",
    }
)
_TENSOR_ATTRS = frozenset({b"format_for_int", b"__tensor_desc_data_type__"})


class Graph:
    def __init__(self, source: Source, span: Span, root: Graph | None, is_one_of_many: bool) -> None:
        self._loaded = Loaded(source, span)
        self._is_one_of_many = is_one_of_many
        self._attrs: dict[bytes, Message] = {}
        self._task_copies: list[Span] = []
        for attr_span in follow(self._loaded, span, *numbers("Model", "attrs")):
            attr = decode("Attr", self._loaded, attr_span)
            if attr.key == b"tasks":
                self._task_copies += follow(self._loaded, attr_span, *numbers("Attr", "value.data"))
            else:
                self._attrs[attr.key] = attr.value
        # A sub-model's own dictionary, if it has one, may yield keys that are still coded in the root's.
        own = [self._attrs] if b"attr_name_enum" in self._attrs else []
        self._dictionaries: list[dict[bytes, Message]] = own + (root._dictionaries if root else [])
        self._keys: dict[bytes, tuple[bytes, Message]] = {}

    def text_attr(self, key: bytes) -> str | None:
        return as_text(self._attrs[key].text) or None if key in self._attrs else None

    def stored_tasks(self) -> tuple[int, bytes] | None:
        """The offset and bytes of the second copy of the task list, which the compiler keeps in an attribute."""
        if not self._task_copies:
            return None
        return self._task_copies[-1].offset, self._loaded.read(*self._task_copies[-1])

    @cached_property
    def _ops(self) -> dict[int, tuple[Span, bool]]:
        """By id, each op's place and whether its graph is dynamic."""
        op_field, attr_field = (numbers("Graph", name)[0] for name in ("ops", "attrs"))
        graphs = []
        for graph in follow(self._loaded, self._loaded.span, *numbers("Model", "graphs")):
            fields = list(delimited_fields(self._loaded, graph))
            attrs = (decode("Attr", self._loaded, span) for number, span in fields if number == attr_field)
            is_dynamic = any(attr.key == b"_graph_unknown_flag" and attr.value.flag for attr in attrs)
            graphs.append(([span for number, span in fields if number == op_field], is_dynamic))
        if graphs and (self._is_one_of_many or graphs[0][1]):
            graphs.append(graphs.pop(0))  # a later duplicate wins, but here the sub-model's own graph must
        return {decode("OpId", self._loaded, span).id: (span, dynamic) for spans, dynamic in graphs for span in spans}

    def node(self, op_id: int, *, keeps_placeholders: bool) -> Node | None:
        """`keeps_placeholders`: whether the static loader honours `optional_input_placeholder` for this task."""
        if op_id not in self._ops:
            return None
        span, is_dynamic = self._ops[op_id]
        op = decode("Op", self._loaded, span)
        attrs = self._values(op.attrs, _OP_ATTRS, span)
        is_dynamic = is_dynamic or b"_aicpu_unknown_shape" in attrs
        inputs, outputs = (tuple(self._tensor(tensor, span) for tensor in side) for side in (op.inputs, op.outputs))
        aligned = len(inputs)
        if not (attrs.get(b"optional_input_placeholder") and (keeps_placeholders or is_dynamic)):
            aligned = next((position for position, tensor in enumerate(inputs) if tensor.is_absent), aligned)
            inputs = tuple(tensor for tensor in inputs if not tensor.is_absent)
        original_type = attrs.get(b"original_type") if op.type == b"FrameworkOp" else None
        has_unknown_dims = any(dim < 0 for tensor in inputs + outputs for dim in tensor.shape)
        return Node(
            name=as_text(op.name),
            type=as_text(original_type if isinstance(original_type, bytes) else op.type),
            shape_type=_number(attrs, b"_unknown_shape_type") or 0,
            inputs=inputs,
            outputs=outputs,
            aligned_inputs=aligned,
            is_dynamic=is_dynamic,
            is_blocking=bool(attrs.get(b"_is_blocking_op")),
            loader_writes_dims=bool(attrs.get(b"_AllShape")) or is_dynamic or has_unknown_dims,
        )

    def _tensor(self, tensor: Message, op: Span) -> GraphTensor:
        attrs = self._values(tensor.attrs, _TENSOR_ATTRS, op)
        override, format_number = _number(attrs, b"__tensor_desc_data_type__"), _number(attrs, b"format_for_int")
        if override is not None:
            ge_number = _OVERRIDE_NUMBERS.get(override, -1)
        else:
            ge_number = _GE_NUMBERS[tensor.dtype] if 0 <= tensor.dtype < len(_GE_NUMBERS) else -1
        dtype = GE.dtypes.get(ge_number, _UNDEFINED)
        if format_number is None:
            layout = as_text(tensor.layout)
        else:
            layout = _FORMATS.get(format_number & 0xFF, str(format_number & 0xFF))
        return GraphTensor(dtype, tuple(tensor.shape.dims), layout, dtype is _UNDEFINED and layout in _RESERVED_FORMATS)

    def _values(self, attrs: Iterable[Message], wanted: Collection[bytes], op: Span) -> dict[bytes, bytes | int]:
        values = {}
        for attr in attrs:
            if attr.key not in self._keys:
                self._keys[attr.key] = self._decode_key(attr.key, op)
            name, strings = self._keys[attr.key]
            if name in wanted:
                value = attr.value
                if strings and value.HasField("number") and 0 <= value.number < len(strings):
                    values[name] = strings[value.number]
                else:
                    values[name] = value.text or value.number or value.flag
        return values

    def _decode_key(self, key: bytes, op: Span) -> tuple[bytes, Any]:
        """The attribute's name and, if its value is a coded string, the list that the value indexes."""
        strings = None
        for dictionary in self._dictionaries:
            names = dictionary[b"attr_name_enum"].list.texts
            index = sum((digit - 1) * 127**place for place, digit in enumerate(key[1:10]))
            if key.startswith(_CODED) and 0 <= index < len(names):
                key = names[index]
                flags, values = dictionary.get(b"attrs_use_string_value"), dictionary.get(b"attr_value_enum")
                if flags and values and not strings and any(flags.list.flags[index : index + 1]):
                    strings = values.list.texts
        if key.startswith(_CODED):
            raise UnreadableError("the model is damaged: this op has an attribute that no dictionary names", op.offset)
        return key, strings


def _number(attrs: dict[bytes, bytes | int], key: bytes) -> int | None:
    value = attrs.get(key)
    return int(value) if isinstance(value, int) else None
