"""The flags of atc: those that a model was built with, and those that would change its inputs and outputs.

The flags depend on each other, so each op only states a wish, and all wishes are turned into flags together.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from ...phrases import listing
from ...tensor import Side

if TYPE_CHECKING:
    from ..ports import Port

_FLAG = re.compile(r"(?:^|\s)--?([A-Za-z][\w.-]*)(?:=|(?=\s|$))")
_OUTPUT_NODE = re.compile(r"([^:]+:\d+)(?::.*)?")  # an ONNX or Caffe tensor's name may follow


def read_flags(command: str) -> dict[str, str]:
    """The values by name. The command is stored without its quotes, so a value runs up to the next flag.

    As atc does, this takes one dash for two, a dash in a name for an underscore, and the last of a repeated flag.
    """
    _, *pieces = _FLAG.split(command)
    names, values = pieces[::2], pieces[1::2]
    return {name.replace("-", "_"): value.strip().strip("\"'") for name, value in zip(names, values, strict=True)}


class Wish(NamedTuple):
    """A change that would remove a conversion: make an input or an output float16, and perhaps NC1HWC0 as well."""

    side: Side
    position: int
    is_packed: bool = False  # in NC1HWC0


class Build(NamedTuple):
    """How a model was compiled."""

    flags: Mapping[str, str]
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    framework: str | None
    is_single_op: bool

    def port(self, wish: Wish) -> Port:
        return (self.inputs if wish.side == "input" else self.outputs)[wish.position]

    def flags_among(self, *flags: str) -> str:
        """Those of these flags that the command has, as a phrase. Empty if it has none of them."""
        found = [f"`--{flag}`" for flag in flags if self.flags.get(flag)]
        return listing(found) if found else ""

    def allows(self, wish: Wish) -> bool:
        """Whether atc has a flag for this, and the stored command does not have it already."""
        # The inputs and outputs of a single-op model come from a JSON file, and not from flags.
        if self.is_single_op or not _can_be_typed(self.port(wish).name):
            return False
        if self.framework == "MindSpore":
            return self._allows_without_node(wish)
        return self._allows_input(wish) if wish.side == "input" else self._allows_output(wish)

    def _allows_without_node(self, wish: Wish) -> bool:
        """For a MindSpore model, atc ignores every flag that names a node. That leaves only `--output_type=FP16`."""
        return wish == Wish("output", 0) and len(self.outputs) == 1 and self.output_type(0) != "FP16"

    def _allows_input(self, wish: Wish) -> bool:
        port = self.port(wish)
        # Old files do not say which input has AIPP.
        may_have_aipp = self.flags.get("insert_op_conf") and not any(each.aipp for each in self.inputs)
        if port.aipp or may_have_aipp or port.is_helper:
            return False
        if wish.is_packed:
            return not self.float16_inputs.get(port.name)
        return port.name not in self.float16_inputs

    def _allows_output(self, wish: Wish) -> bool:
        stored_type = self.output_type(wish.position)
        if wish.is_packed:  # an output's type silently overrides its layout
            return not stored_type and wish.position not in self._packed_outputs
        return stored_type != "FP16"

    @property
    def float16_inputs(self) -> dict[str, bool]:
        """The inputs that the command makes float16, each with whether it also makes it NC1HWC0."""
        packed = self._switched_on("is_input_adjust_hw_layout")
        return {name: position in packed for position, name in enumerate(self._entries("input_fp16_nodes"))}

    @property
    def _packed_outputs(self) -> set[int]:
        return self._switched_on("is_output_adjust_hw_layout") if self.flags.get("out_nodes") else set()

    def output_type(self, position: int) -> str | None:
        """The type that the command gives an output, such as FP16."""
        for entry in self._entries("output_type"):
            node, _, dtype = entry.rpartition(":")
            if not node or node == self._output_node(position):  # a type without a node holds for every output
                return dtype
        return None

    def _output_node(self, position: int) -> str | None:
        """NODE:INDEX in the source model. The compiler may have renamed the node, so the command's name comes first."""
        given = self._entries("out_nodes")
        names = [*given[position : position + 1], self.outputs[position].name]
        return next((match[1] for match in map(_OUTPUT_NODE.fullmatch, names) if match), None)

    def _entries(self, flag: str) -> list[str]:
        return [entry.strip() for entry in self.flags.get(flag, "").split(";") if entry.strip()]

    def _switched_on(self, flag: str) -> set[int]:
        return {at for at, word in enumerate(self.flags.get(flag, "").split(",")) if word.strip() == "true"}

    def flag_values(self, wishes: Iterable[Wish]) -> dict[str, str]:
        """By the flag's name. atc keeps only the last of a repeated flag, so each value includes the stored one."""
        ordered = sorted(set(wishes))
        input_flags = self._input_flags([wish for wish in ordered if wish.side == "input"])
        output_flags = self._output_flags([wish for wish in ordered if wish.side == "output"])
        return {name: value for name, value in (input_flags | output_flags).items() if value != self.flags.get(name)}

    def _input_flags(self, wishes: list[Wish]) -> dict[str, str]:
        if not wishes:
            return {}
        inputs = self.float16_inputs
        for wish in wishes:
            name = self.port(wish).name
            inputs[name] = wish.is_packed or inputs.get(name, False)
        flags = {"input_fp16_nodes": ";".join(inputs)}
        if any(inputs.values()):
            flags["is_input_adjust_hw_layout"] = _switches(inputs.values())
        return flags

    def _output_flags(self, wishes: list[Wish]) -> dict[str, str]:
        if not wishes:
            return {}
        packed = self._packed_outputs | {wish.position for wish in wishes if wish.is_packed}
        as_float16 = {wish.position for wish in wishes} - packed
        if not packed and self.other_outputs_are_float16(as_float16):
            return {"output_type": "FP16"}
        return self._flags_by_node(as_float16, packed)

    def other_outputs_are_float16(self, positions: Collection[int]) -> bool:
        """Only then is `--output_type=FP16` safe. It changes every output, also one of integers."""
        return all(port.dtype == "float16" for position, port in enumerate(self.outputs) if position not in positions)

    def _types_by_node(self, nodes: list[str], as_float16: Collection[int]) -> str:
        types = {node: "FP16" if at in as_float16 else self.output_type(at) for at, node in enumerate(nodes)}
        return ";".join(f"{node}:{dtype}" for node, dtype in types.items() if dtype)

    @property
    def _tensor_names(self) -> list[str]:
        """The TENSOR of each output whose name is NODE:INDEX:TENSOR, as in ONNX and Caffe models.

        An output keeps that name only if `--out_nodes` gives TENSOR. But atc cannot mix that form with NODE:INDEX, and
        it takes any name with a colon as NODE:INDEX. So this is empty unless every output has a TENSOR without a colon.
        """
        names = [port.name.split(":")[2:] for port in self.outputs]
        tensors = [parts[0] for parts in names if len(parts) == 1 and _can_be_typed(parts[0])]
        return tensors if len(tensors) == len(names) else []

    @property
    def renames_outputs(self) -> bool:
        """Whether the `--out_nodes` that we give would drop a tensor's name from an output's name."""
        return not self._tensor_names and any(port.name.count(":") > 1 for port in self.outputs)

    def _flags_by_node(self, as_float16: Collection[int], packed: Collection[int]) -> dict[str, str]:
        """These need `--out_nodes`, which must name every output, or the others would be cut off."""
        positions = range(len(self.outputs))
        nodes = [self._output_node(position) or "" for position in positions]
        if not all(map(_can_be_typed, nodes)):
            return {}
        out_nodes = self.flags.get("out_nodes") or ";".join(self._tensor_names or nodes)
        flags = {"out_nodes": out_nodes}
        if as_float16:
            flags["output_type"] = self._types_by_node(nodes, as_float16)
        if packed:
            flags["is_output_adjust_hw_layout"] = _switches(position in packed for position in positions)
        return flags


def _can_be_typed(name: str) -> bool:
    """Whether a name can stand in a list of atc's. A backslash stands for a byte that is not UTF-8."""
    return bool(name) and name.isprintable() and ";" not in name and "\\" not in name


def _switches(values: Iterable[bool]) -> str:
    return ",".join(str(value).lower() for value in values)
