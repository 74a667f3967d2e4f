"""A blob as JSON, and back. Any bytes survive the round trip, and each value has exactly one key."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from ..arguments import DTypeChoice
from ..blob import Blob
from ..documents import Document, DocumentOrigin, read_json
from ..errors import FaultyError
from ..layout.fields import Integers, OtherBits, Text
from ..layout.notation import NUMBER
from ..layout.record import RECORD_TYPES, FixedRecord, Record, VariableRecord, frame
from ..meaning.dtypes import Numbering
from ..meaning.item import BlobLike, DTypes, Item, as_item, numbering_of
from ..meaning.tensors import TensorInfo
from ..parsing import faults
from ..phrases import json_number
from ..records import KINDS, ShapeRecord, UnknownRecord, read_record_type
from ..tensor import DIMS, MAX_RANK, SPACE_SLOTS, SPACES, ZERO_SLOTS, Shape, Tensors, encode_tensor
from .byte_parts import holds_text
from .placed import before_wrong_offset

if TYPE_CHECKING:
    from ..rules.validator import Finding

VERSION = 1

Json = dict[str, Any]

# `parse` writes these for the reader. They describe the blob, so `build` has no use for them.
_DERIVED_KEYS = ("faults", "source", "submodel", "task", "op_name", "op_type", "offset", "size")


def to_json(blob: BlobLike, dtypes: DTypes = "auto") -> Json:
    """The blob as plain dicts and lists. Offsets count from the start of the blob."""
    item = as_item(blob, dtypes)
    blob = item.blob
    readable = before_wrong_offset(item)
    records = [
        {"type": KINDS.name(record.type), "offset": record.offset, **_record_values(readable, record)}
        for record in readable.blob.records
    ]
    document: Json = {"version": VERSION, "dtypes": readable.numbering.name, "records": records}
    if tail := bytes(blob)[readable.blob.tail.offset :]:
        document["tail"] = tail.hex()
    if blob.is_faulty:
        document["faults"] = [_fault_values(item, fault) for fault in faults(item)]
    return document


def _fault_values(item: Item, fault: Finding) -> Json:
    values: Json = {"rule": fault.rule, "offset": fault.offset_in_blob, "message": fault.message}
    if item.task:
        return values | fault.offsets
    return values


def _record_values(item: Item, record: Record) -> Json:
    values = record.values()
    if isinstance(record, FixedRecord):
        shown = (field for field in record.FIELDS if values[field.name] or not isinstance(field, OtherBits))
        return {field.name: json_number(field.notation.name(values[field.name])) for field in shown}
    if isinstance(record, ShapeRecord):
        return {"tensors": list(map(_tensor_values, item.tensors_of(record)))}
    ((name, value),) = values.items()
    if not isinstance(value, bytes):
        return {name: list(map(json_number, value))}
    if holds_text(record):
        return {name: _text_value(value)}
    return {name: value.hex()}


def _text_value(text: bytes) -> str | Json:
    try:
        return text.decode()
    except UnicodeDecodeError:
        return {"hex": text.hex()}


def _tensor_values(tensor: TensorInfo) -> Json:
    """`dtype` and `shape` are as stored, so that the bytes can be built again. The other keys say what they mean."""
    stored = tensor.stored
    values: Json = {"dtype": tensor.numbering.label(stored.dtype), "shape": [json_number(dim) for dim in stored.shape]}
    dead = stored.dead_slots
    if set(dead) == {SPACES}:
        values["dead_slots"] = "spaces"
    elif any(dead):
        values["dead_slots"] = [json_number(slot) for slot in dead]
    if tensor.shape is None:
        values["filled_in"] = False
    if tensor.dtype_is_from_graph:
        values["graph_dtype"] = tensor.dtype
    return values


def from_json(document: Json | str | bytes, dtypes: DTypeChoice = "auto") -> Blob:
    """The blob that a document, or its text in any UTF encoding, describes. The result may be faulty.

    Dtype names are read in the document's numbering, unless `dtypes` names another.
    """
    return read_document(document, dtypes).blob


def read_document(document: Json | str | bytes, dtypes: DTypeChoice) -> Item:
    """The same, with the numbering in which the names were read."""
    root = _root_of(document)
    if isinstance(root.value, list):
        raise root.error("expected one blob's object, found a list; take one blob from the list with `jq '.[0]'`")
    root.require_version(VERSION, is_optional=True)
    root.allow(("version", "dtypes", "records", "tail"), _DERIVED_KEYS)
    records = list(root["records"].elements())
    types = [record["type"].read(read_record_type) for record in records]
    tail = _hex(root["tail"]) if "tail" in root else b""
    # The order of the records tells the numbering, and that is needed before their payloads can be built.
    outline = Blob(b"".join(frame(record_type, b"\1") for record_type in types))
    numbering = numbering_of(outline, dtypes)
    if dtypes == "auto" and "dtypes" in root:
        root["dtypes"].expect(str, "a numbering's name")
        numbering = root["dtypes"].read(lambda name: numbering_of(outline, name))
    built = (_build_record(record, record_type, numbering) for record, record_type in zip(records, types, strict=True))
    return Item(Blob(b"".join([*built, tail])), numbering)


def _root_of(document: Json | str | bytes) -> Document:
    if isinstance(document, str | bytes):
        return read_json(document)
    return Document(document, DocumentOrigin(error_class=FaultyError))


def _build_record(record: Document, record_type: int, numbering: Numbering) -> bytes:
    declared = RECORD_TYPES.get(record_type, UnknownRecord)
    if "payload" in record:
        declared = UnknownRecord
    if issubclass(declared, FixedRecord):
        record.allow(["type", *(field.name for field in declared.FIELDS)], unlisted=["offset"])
        given = [field for field in declared.FIELDS if field.name in record or not isinstance(field, OtherBits)]
        return declared.encode(**{field.name: record[field.name].read(field.read) for field in given})
    payload = cast(type[VariableRecord], declared).PAYLOAD
    record.allow(["type", payload.name], unlisted=["offset"])
    return frame(record_type, _build_payload(payload, record[payload.name], numbering))


def _build_payload(payload: object, value: Document, numbering: Numbering) -> bytes:
    if isinstance(payload, Tensors):
        return b"".join(_build_tensor(tensor, numbering) for tensor in value.elements())
    if isinstance(payload, Integers):
        return payload.encode(_numbers(value, payload.bounds))
    if isinstance(payload, Text):
        return _build_text(value)
    return _hex(value)


def _build_text(text: Document) -> bytes:
    if isinstance(text.value, dict):
        text.allow(["hex"])
        return _hex(text["hex"])
    text.expect(str, "a string")
    return text.read(str.encode)


def _build_tensor(tensor: Document, numbering: Numbering) -> bytes:
    tensor.allow(("dtype", "shape", "dead_slots"), unlisted=["filled_in", "graph_dtype"])
    word, slots = 0, ZERO_SLOTS
    if tensor.value.get("dtype") is not None:
        word = tensor["dtype"].read(numbering.word)
    if "dead_slots" in tensor:
        slots = _dead_slots(tensor["dead_slots"])
    dims = [dim.read(NUMBER.read) for dim in tensor["shape"].elements()]
    return tensor["shape"].read(lambda _: encode_tensor(word, dims, slots))


def _dead_slots(dead: Document) -> Shape:
    """They are the entry's last slots, so they stay in place when the shape is edited, as they do under `patch`."""
    if dead.value == "spaces":
        return SPACE_SLOTS
    slots = _numbers(dead, DIMS)
    if len(slots) >= MAX_RANK:
        raise dead.error(f"expected at most {MAX_RANK - 1} slots, found {len(slots)}")
    return (*ZERO_SLOTS, *slots)[-MAX_RANK:]


def _numbers(listed: Document, bounds: range) -> list[int]:
    return [each.read(lambda value: NUMBER.read_within(value, bounds)) for each in listed.elements()]


def _hex(digits: Document) -> bytes:
    digits.expect(str, "hex digits")
    return digits.read(bytes.fromhex)
