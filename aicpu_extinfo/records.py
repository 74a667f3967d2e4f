"""The record types. Codecs, offsets, views, JSON, diff and strategies all follow from these declarations."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

from construct import GreedyRange, Int8ul, Int32sl, Int32ul, Int64ul

from .layout import HEADER_SIZE, RECORD_TYPES, Bits, Field, FixedRecord, OtherBits, Record, bounds_of, codec_for, frame
from .notation import FLAG, HEX, Names
from .runtimes import CURRENT, DEVICE, GE, RUNTIMES
from .tensor import ENTRY, ENTRY_CODEC, Side, Tensor

LONGEST_NAME = 4096  # no limit of the format: where a name must be told from other bytes, a longer one is not believed
DEPEND_SHAPE_RANGE, DEPEND_COMPUTE = 3, 4
SHAPE_TYPES = Names({1: "depend_in_shape", 2: "depend_const_value", 3: "depend_shape_range", 4: "depend_compute"})
UPDATES = Names({0: "null", 1: "input", 2: "output", 3: "input_output"}, "FWK_ADPT_UPDATE")
PLACEMENTS = Names({0: "device_only", 1: "device_first", 2: "host_only", 3: "host_first"}, "FWK_ADPT_TOPIC")
WAIT_TYPES = Names({0: "null", 1: "event", 2: "invalid"}, "FWK_ADPT_WAIT_TYPE")


class ShapeRecord(Record):
    """One entry for each tensor on one side of the op."""

    SIDE: ClassVar[Side]
    LAYOUT = GreedyRange(ENTRY)
    UNIT = ENTRY_CODEC.size

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return self[3]  # type: ignore[no-any-return]

    @classmethod
    def decode(cls, data: bytes, offset: int, record_type: int, length: int) -> Record:
        start = offset + HEADER_SIZE
        tensors = []
        for at in range(start, start + length, cls.UNIT):
            tensors.append(Tensor((at, *ENTRY_CODEC.unpack_from(data, at))))
        return tuple.__new__(cls, (offset, record_type, length, tuple(tensors)))

    def values(self) -> dict[str, tuple[Tensor, ...]]:
        return {"tensors": self.tensors}


_INDEX = Int32ul
_INDEX_CODEC = codec_for(_INDEX)


class IndexRecord(Record):
    """The tensors whose address points at a descriptor instead of at data. Despite the name, not unknown dims."""

    SIDE: ClassVar[Side]
    LAYOUT = GreedyRange(_INDEX)
    UNIT = _INDEX_CODEC.size
    BOUNDS = bounds_of(_INDEX)

    @property
    def indices(self) -> tuple[int, ...]:
        return self[3]  # type: ignore[no-any-return]

    @staticmethod
    def _decode_payload(payload: bytes) -> object:
        return tuple([index for (index,) in _INDEX_CODEC.iter_unpack(payload)])

    @classmethod
    def encode(cls, indices: Iterable[int]) -> bytes:
        return frame(cls.TYPE, b"".join(map(_INDEX_CODEC.pack, indices)))

    def values(self) -> dict[str, tuple[int, ...]]:
        return {"indices": self.indices}


class RawRecord(Record):
    """A payload that we cannot interpret."""

    @property
    def payload(self) -> bytes:
        return self[3]  # type: ignore[no-any-return]

    def values(self) -> dict[str, bytes]:
        return {"payload": self.payload}


class UnknownRecord(RawRecord):
    """A record whose type no header names."""


class MalformedRecord(RawRecord):
    """A record of a known type, with a length which that type cannot have."""


class ShapeType(FixedRecord, type=0, kind="shape_type", checked_by=RUNTIMES):
    value = Field(Int32sl, SHAPE_TYPES, default=1)


class InputShape(ShapeRecord, type=1, kind="input_shape", checked_by=RUNTIMES):
    SIDE = "input"


class OutputShape(ShapeRecord, type=2, kind="output_shape", checked_by=RUNTIMES):
    SIDE = "output"


class UpdateAddr(FixedRecord, type=3, kind="update_addr", checked_by=[GE]):
    value = Field(Int32sl, UPDATES)


class OpName(Record, type=4, kind="op_name"):
    @property
    def name(self) -> bytes:
        return self[3]  # type: ignore[no-any-return]

    def values(self) -> dict[str, bytes]:
        return {"name": self.name}


class SessionInfo(FixedRecord, type=5, kind="session_info", checked_by=RUNTIMES):
    session_id = Field(Int64ul)
    kernel_id = Field(Int64ul)
    flag = Field(Int8ul, FLAG)


class Bitmap(FixedRecord, type=6, kind="bitmap", checked_by=CURRENT):
    value = Field(Int64ul, HEX)
    static = Bits(value, 0x1, FLAG)
    other_bits = OtherBits(static)


class TopicType(FixedRecord, type=7, kind="topic_type", checked_by=CURRENT):
    value = Field(Int32ul, HEX)
    placement = Bits(value, 0x30, PLACEMENTS)
    host_cpu = Bits(value, 0x80, FLAG)
    qos = Bits(value, 0x700)
    qos_enabled = Bits(value, 0x800, FLAG)
    other_bits = OtherBits(placement, host_cpu, qos, qos_enabled)

    @property
    def placement_in_2021(self) -> str | None:
        """In 2021 the whole word was the placement. None unless the value makes sense only in that form."""
        return PLACEMENTS.names.get(self.value) if self.value else None


class AsyncWait(FixedRecord, type=8, kind="async_wait", checked_by=CURRENT):
    wait_type = Field(Int8ul, WAIT_TYPES)
    wait_id = Field(Int32ul)
    timeout = Field(Int32ul)
    reserved = Field(Int64ul)


class InputIndex(IndexRecord, type=9, kind="unknown_shape_input_index", checked_by=[DEVICE]):
    SIDE = "input"


class OutputIndex(IndexRecord, type=10, kind="unknown_shape_output_index", checked_by=[DEVICE]):
    SIDE = "output"


class WorkspaceInfo(FixedRecord, type=11, kind="workspace_info", checked_by=CURRENT):
    workspace_size = Field(Int64ul)
    workspace_addr = Field(Int64ul, HEX)


KINDS = Names({number: declared.KIND for number, declared in RECORD_TYPES.items()}, "FWK_ADPT_EXT")
RECORD_NUMBERS = bounds_of(Int32sl)
SHAPE_RECORDS: dict[Side, type[ShapeRecord]] = {"input": InputShape, "output": OutputShape}


def read_record_type(kind: object) -> int:
    return KINDS.read_within(kind, RECORD_NUMBERS)


def default_record(record_type: int) -> bytes:
    declared = RECORD_TYPES.get(record_type, UnknownRecord)
    return declared.encode() if issubclass(declared, FixedRecord) else frame(record_type, b"")
