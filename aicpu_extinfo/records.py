"""The record types. Codecs, offsets, views, JSON, diff, strategies and the fuzz sweep follow from these entries."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

from construct import Int8ul, Int32sl, Int32ul, Int64ul

from .layout.fields import Bits, Field, Integers, OtherBits, Raw, Text, bounds_of
from .layout.notation import FLAG, HEX, Names
from .layout.record import RECORD_TYPES, FixedRecord, VariableRecord, frame
from .runtimes import CURRENT, DEVICE, GE, RUNTIMES
from .tensor import Side, Tensors

LONGEST_NAME = 4096  # not a limit of the format: where we must tell a name from other bytes, we believe no longer one
DEPEND_SHAPE_RANGE, DEPEND_COMPUTE = 3, 4
SHAPE_TYPES = Names({1: "depend_in_shape", 2: "depend_const_value", 3: "depend_shape_range", 4: "depend_compute"})
UPDATES = Names({0: "null", 1: "input", 2: "output", 3: "input_output"}, "FWK_ADPT_UPDATE_")
PLACEMENTS = Names({0: "device_only", 1: "device_first", 2: "host_only", 3: "host_first"}, "FWK_ADPT_TOPIC_")
WAIT_TYPES = Names({0: "null", 1: "event", 2: "invalid"}, "FWK_ADPT_WAIT_TYPE_")


class ShapeRecord(VariableRecord):
    """One entry for each tensor on one side of the op."""

    SIDE: ClassVar[Side]
    tensors = Tensors()


class IndexRecord(VariableRecord):
    """The tensors whose address points at a descriptor instead of at data. Despite the name, not unknown dims."""

    SIDE: ClassVar[Side]
    indices = Integers(Int32ul)

    @classmethod
    def encode(cls, indices: Iterable[int]) -> bytes:
        """A whole record."""
        return frame(cls.TYPE, cls.PAYLOAD.encode(indices))


class RawRecord(VariableRecord):
    """A payload that we cannot interpret."""

    payload = Raw()


class UnknownRecord(RawRecord):
    """A record of a type that no known release defines."""


class MalformedRecord(RawRecord):
    """A record of a known type, with a length which that type cannot have."""


class ShapeType(FixedRecord, type=0, kind="shape_type", checked_by=RUNTIMES, upstream=["FWK_ADPT_EXT_SHAPE_TYPE"]):
    """Where the op's output shapes come from.

    They follow from the input shapes (1), or from the values of constant inputs (2). Or they lie in a range, and the
    host reads them back from the blob (3). Or only running the op gives them, and they are not in the blob (4).
    """

    value = Field(Int32sl, SHAPE_TYPES, default=1, upstream="UnknowShapeOpType")


class InputShape(ShapeRecord, type=1, kind="input_shape", checked_by=RUNTIMES, upstream=["FWK_ADPT_EXT_INPUT_SHAPE"]):
    """The op's inputs, each as a tensor_entry (ShapeAndType)."""

    SIDE = "input"


class OutputShape(
    ShapeRecord, type=2, kind="output_shape", checked_by=RUNTIMES, upstream=["FWK_ADPT_EXT_OUTPUT_SHAPE"]
):
    """The op's outputs, each as a tensor_entry (ShapeAndType)."""

    SIDE = "output"


class UpdateAddr(FixedRecord, type=3, kind="update_addr", checked_by=[GE], upstream=["FWK_ADPT_EXT_UPDATE_ADDR"]):
    """Which addresses the runtime may change between runs."""

    value = Field(Int32sl, UPDATES, upstream="FWKExtUpdateAddrType")


class OpName(VariableRecord, type=4, kind="op_name", upstream=["FWK_ADPT_EXT_OP_NAME"]):
    """The name under which a failure is logged."""

    name = Text()


class SessionInfo(
    FixedRecord,
    type=5,
    kind="session_info",
    checked_by=RUNTIMES,
    upstream=["FWK_ADPT_EXT_SESSION_INFO", "SessionInfo", "AicpuSessionInfo"],
):
    """The keys of the device's kernel cache."""

    session_id = Field(Int64ul, upstream="sessionId")
    kernel_id = Field(Int64ul, upstream="kernelId")
    flag = Field(Int8ul, FLAG, upstream="sessFlag")


class Bitmap(FixedRecord, type=6, kind="bitmap", checked_by=CURRENT, upstream=["FWK_ADPT_EXT_BITMAP"]):
    """Bit 0 says whether the shapes are static."""

    value = Field(Int64ul, HEX)
    static = Bits(value, 0x1, FLAG)
    other_bits = OtherBits(static)


class TopicType(FixedRecord, type=7, kind="topic_type", checked_by=CURRENT, upstream=["FWK_ADPT_EXT_TOPIC_TYPE"]):
    """Where the kernel runs, and with what priority."""

    value = Field(Int32ul, HEX)
    placement = Bits(value, 0x30, PLACEMENTS, upstream="FWKExtTopicType")
    host_cpu = Bits(value, 0x80, FLAG)
    qos = Bits(value, 0x700)
    qos_enabled = Bits(value, 0x800, FLAG)
    other_bits = OtherBits(placement, host_cpu, qos, qos_enabled)

    @property
    def placement_in_2021(self) -> str | None:
        """In 2021 the whole word was the placement. None unless the value makes sense only in that form."""
        if self.value:
            return PLACEMENTS.names.get(self.value)
        return None


class AsyncWait(
    FixedRecord,
    type=8,
    kind="async_wait",
    checked_by=CURRENT,
    upstream=["FWK_ADPT_EXT_ASYNCWAIT", "AsyncWait", "AsyncWaitInfo", "FWKExtWaitType"],
):
    """The event that a blocking op waits for."""

    wait_type = Field(Int8ul, WAIT_TYPES, upstream="waitType")
    wait_id = Field(Int32ul, upstream="waitId")
    timeout = Field(Int32ul, upstream="timeOut")
    reserved = Field(Int64ul, upstream="reserved")


class InputIndex(
    IndexRecord,
    type=9,
    kind="unknown_shape_input_index",
    checked_by=[DEVICE],
    upstream=["FWK_ADPT_EXT_UNKNOWN_SHAPE_INPUT_INDEX"],
):
    """The inputs that are passed as descriptors."""

    SIDE = "input"


class OutputIndex(
    IndexRecord,
    type=10,
    kind="unknown_shape_output_index",
    checked_by=[DEVICE],
    upstream=["FWK_ADPT_EXT_UNKNOWN_SHAPE_OUTPUT_INDEX"],
):
    """The outputs that are passed as descriptors."""

    SIDE = "output"


class WorkspaceInfo(
    FixedRecord,
    type=11,
    kind="workspace_info",
    checked_by=CURRENT,
    upstream=["FWK_ADPT_EXT_WORKSPACE_INFO", "WorkSpaceInfo"],
):
    """The working memory of a custom kernel."""

    workspace_size = Field(Int64ul, upstream="size")
    workspace_addr = Field(Int64ul, HEX, upstream="addr")


KINDS = Names({number: declared.KIND for number, declared in RECORD_TYPES.items()}, "FWK_ADPT_EXT_")
RECORD_NUMBERS = bounds_of(Int32sl)
SHAPE_RECORDS: dict[Side, type[ShapeRecord]] = {"input": InputShape, "output": OutputShape}
ALWAYS_WRITTEN = frozenset({ShapeType.TYPE, InputShape.TYPE, OutputShape.TYPE})  # by every producer


def read_record_type(kind: object) -> int:
    """The number of a record type that is given by name or by number."""
    return KINDS.read_within(kind, RECORD_NUMBERS)


def default_record(record_type: int) -> bytes:
    """A whole record with default values, or with no payload if its length varies."""
    declared = RECORD_TYPES.get(record_type, UnknownRecord)
    if issubclass(declared, FixedRecord):
        return declared.encode()
    return frame(record_type, b"")
