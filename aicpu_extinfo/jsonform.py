"""A blob as JSON, and back. Any bytes survive the round trip, and each value has exactly one key."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar

from .blob import Blob
from .dtypes import Numbering
from .errors import FaultyError, UnreadableError
from .layout import RECORD_TYPES, FixedRecord, OtherBits, Record, frame
from .notation import NUMBER
from .op import Node
from .producers import numbering_of
from .records import KINDS, IndexRecord, OpName, RawRecord, ShapeRecord, UnknownRecord, read_record_type
from .tensor import DIMS, MAX_RANK, SPACE_SLOTS, ZERO_SLOTS, Shape, Tensor, encode_tensor
from .validation import faults

VERSION = 1
MAX_JSON_SIZE = 64 << 20

Json = dict[str, Any]
T = TypeVar("T")

# `parse` writes these for the reader. They describe the blob, so `build` has no use for them.
_DERIVED_KEYS = ("faults", "submodel", "task", "op_name", "op_type", "offset", "size")


def exact(value: T) -> T | str:
    """jq and JavaScript would round an integer beyond 2^53, so it is written as a string."""
    return str(value) if isinstance(value, int) and abs(value) > 1 << 53 else value


def to_json(blob: Blob, dtypes: str | Numbering = "auto", node: Node | None = None) -> Json:
    """The blob as plain dicts and lists. With a `node`, a tensor without a dtype also gets the graph's."""
    numbering = numbering_of(blob, dtypes)
    records = [
        {"type": KINDS.name(record.type), "offset": record.offset, **_record_values(record, numbering, node)}
        for record in blob.records
    ]
    document: Json = {"version": VERSION, "dtypes": numbering.name, "records": records}
    if blob.tail.size:
        document["tail"] = blob.bytes_at(blob.tail).hex()
    if blob.is_faulty:
        document["faults"] = [{"rule": f.rule, "offset": f.offset, "message": f.message} for f in faults(blob)]
    return document


def _record_values(record: Record, numbering: Numbering, node: Node | None) -> Json:
    match record:
        case FixedRecord():
            values = record.values()
            return {
                field.name: exact(field.notation.name(values[field.name]))
                for field in record.FIELDS
                if values[field.name] or not isinstance(field, OtherBits)
            }
        case ShapeRecord():
            tensors = [_tensor_values(tensor, numbering) for tensor in record.tensors]
            for position, tensor in enumerate(tensors):
                if node and tensor["dtype"] is None and (in_graph := node.tensor_for(record.SIDE, position)):
                    tensor["graph_dtype"] = in_graph.dtype.name
            return {"tensors": tensors}
        case OpName():
            try:
                return {"name": record.name.decode()}
            except UnicodeDecodeError:
                return {"name": {"hex": record.name.hex()}}
        case RawRecord():
            return {"payload": record.payload.hex()}
    return {name: list(value) for name, value in record.values().items()}


def _tensor_values(tensor: Tensor, numbering: Numbering) -> Json:
    values: Json = {"dtype": numbering.label(tensor.dtype), "shape": [exact(dim) for dim in tensor.shape]}
    dead = tensor.dead_slots
    if any(dead):
        values["dead_slots"] = "spaces" if dead == SPACE_SLOTS[: len(dead)] else [exact(slot) for slot in dead]
    return values


class _Repeated(Json):
    """An object in which `key` stands twice, so that one of its values would be lost."""

    key: str


def _object(pairs: list[tuple[str, Any]]) -> Json:
    members = dict(pairs)
    if len(members) < len(pairs):
        members = _Repeated(members)
        members.key = Counter(key for key, _ in pairs).most_common(1)[0][0]
    return members


class _Value:
    """A JSON value that knows its path, so that a fault in it can be named."""

    __slots__ = ("path", "value")

    def __init__(self, value: Any, path: str = "") -> None:
        self.value, self.path = value, path

    def fault(self, message: str) -> FaultyError:
        return FaultyError(f"{self.path.lstrip('.') or 'the document'}: {message}")

    def expect(self, kind: type[T], name: str) -> T:
        if not isinstance(self.value, kind):
            is_nested = isinstance(self.value, dict | list)
            found = ("a list" if isinstance(self.value, list) else "an object") if is_nested else f"{self.value!r:.60}"
            raise self.fault(f"expected {name}, found {found}")
        return self.value

    def allow(self, keys: Collection[str], derived: Collection[str] = ()) -> None:
        members = self.expect(dict, "an object")
        if isinstance(members, _Repeated):
            raise self[members.key].fault("this key is given twice")
        for key in members:
            if key not in keys and key not in derived:
                raise self[key].fault(f"unknown key; expected {', '.join(keys)}")

    def __contains__(self, key: str) -> bool:
        return key in self.expect(dict, "an object")

    def __getitem__(self, key: str) -> _Value:
        if key not in self:
            raise self.fault(f'the key "{key}" is missing')
        return _Value(self.value[key], f"{self.path}.{key:.60}")

    def __iter__(self) -> Iterator[_Value]:
        return (_Value(item, f"{self.path}[{index}]") for index, item in enumerate(self.expect(list, "a list")))

    def read(self, reader: Callable[[Any], T]) -> T:
        try:
            return reader(self.value)
        except ValueError as error:
            raise self.fault(str(error)) from None

    def numbers(self, bounds: range) -> list[int]:
        return [item.read(lambda value: NUMBER.read_within(value, bounds)) for item in self]

    def hex(self) -> bytes:
        self.expect(str, "hex digits")
        return self.read(bytes.fromhex)


def from_json(document: Json | str | bytes, dtypes: str = "auto") -> Blob:
    """The blob that a document, or its text in any UTF encoding, describes. The result may be faulty.

    Dtype names are read in the document's numbering, unless `dtypes` names another.
    """
    root = _Value(_load(document) if isinstance(document, str | bytes) else document)
    if isinstance(root.value, list):
        raise root.fault("expected one blob's object, found a list; take one of a model's with `jq '.[0]'`")
    if "version" in root and root["version"].read(NUMBER.read) != VERSION:
        raise root["version"].fault(f"this release reads version {VERSION}")
    root.allow(("version", "dtypes", "records", "tail"), _DERIVED_KEYS)
    records = list(root["records"])
    tail = root["tail"].hex() if "tail" in root else b""
    outline = Blob(b"".join(frame(record["type"].read(read_record_type), b"") for record in records))
    numbering = numbering_of(outline, dtypes)
    if dtypes == "auto" and "dtypes" in root:
        root["dtypes"].expect(str, "a numbering's name")
        numbering = root["dtypes"].read(lambda name: numbering_of(outline, name))
    pairs = zip(records, outline.records, strict=True)
    return Blob(b"".join([*(_build_record(record, empty.type, numbering) for record, empty in pairs), tail]))


def _load(text: str | bytes) -> Any:
    if len(text) > MAX_JSON_SIZE:
        raise UnreadableError(f"a JSON document may be {MAX_JSON_SIZE >> 20} MiB at most")
    try:
        return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text, object_pairs_hook=_object)
    except RecursionError:
        raise FaultyError("the JSON is nested too deeply") from None
    except UnicodeDecodeError as error:
        raise FaultyError("not JSON: the text is not UTF-8, UTF-16 or UTF-32", error.start) from None
    except ValueError as error:
        raise FaultyError(f"not JSON: {error}") from None


def _build_record(record: _Value, record_type: int, numbering: Numbering) -> bytes:
    def allow(*keys: str) -> None:
        record.allow(("type", *keys), derived=["offset"])

    declared = RECORD_TYPES.get(record_type, UnknownRecord)
    if "payload" in record or declared is UnknownRecord:
        allow("payload")
        return frame(record_type, record["payload"].hex())
    if issubclass(declared, FixedRecord):
        allow(*(field.name for field in declared.FIELDS))
        given = [field for field in declared.FIELDS if field.name in record or not isinstance(field, OtherBits)]
        return declared.encode(**{field.name: record[field.name].read(field.read) for field in given})
    if issubclass(declared, ShapeRecord):
        allow("tensors")
        return frame(record_type, b"".join(_build_tensor(tensor, numbering) for tensor in record["tensors"]))
    if issubclass(declared, IndexRecord):
        allow("indices")
        return declared.encode(record["indices"].numbers(declared.BOUNDS))
    allow("name")
    name = record["name"]
    if isinstance(name.value, dict):
        name.allow(["hex"])
        return frame(record_type, name["hex"].hex())
    name.expect(str, "a string")
    return frame(record_type, name.read(str.encode))


def _build_tensor(tensor: _Value, numbering: Numbering) -> bytes:
    tensor.allow(("dtype", "shape", "dead_slots"), derived=["graph_dtype"])
    word = 0 if tensor.value.get("dtype") is None else tensor["dtype"].read(numbering.word)
    slots = _dead_slots(tensor["dead_slots"]) if "dead_slots" in tensor else ZERO_SLOTS
    dims = [dim.read(NUMBER.read) for dim in tensor["shape"]]
    return tensor["shape"].read(lambda _: encode_tensor(word, dims, slots))


def _dead_slots(dead: _Value) -> Shape:
    """They are the entry's last slots, so they stay in place when the shape is edited, as they do under `patch`."""
    if dead.value == "spaces":
        return SPACE_SLOTS
    slots = dead.numbers(DIMS)
    if len(slots) >= MAX_RANK:
        raise dead.fault(f"expected at most {MAX_RANK - 1} slots, found {len(slots)}")
    return (*ZERO_SLOTS, *slots)[-MAX_RANK:]
