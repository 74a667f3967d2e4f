"""The few protobuf fields that we need. Text is declared as bytes, since nothing keeps names to UTF-8."""

from __future__ import annotations

from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.message import DecodeError

from .file_bytes import Loaded
from .wire import damaged, delimited_fields

Message = Any  # the classes are made at run time

# A task keeps its details in one of many fields, which we call its body. From these bodies we need only the op's id.
# Each entry gives the body's field number in the task, and the id's field number in the body.
_PLAIN_BODIES = {
    "hccl": (25, 8),
    "event": (26, 1),
    "memcpy": (31, 6),
    "stream_switch": (32, 1),
    "stream_active": (33, 1),
    "stream_switch_n": (36, 1),
    "label_set": (37, 1),
    "label_goto": (38, 1),
    "label_switch": (39, 1),
    "first_ffts": (41, 1),
    "dsa": (43, 1),
    "get_status": (46, 4),
    "clear_status": (47, 2),
    "dvpp": (48, 1),
    "get_debug_status": (49, 4),
    "clear_debug_status": (50, 2),
    "cmo_addr": (51, 2),
    "update": (52, 1),
}

# For each message, the number and the type of each field. "[Task]" is a repeated Task, and "{Value}" is a map from a
# name to a Value.
_MESSAGES: dict[str, dict[str, tuple[int, str]]] = {
    "TaskList": {"tasks": (10, "[Task]")},
    "Task": {
        "id": (1, "uint32"),
        "type": (2, "uint32"),
        "kernel": (20, "Kernel"),
        "tf_kernel": (21, "TfKernel"),
        "handle_kernel": (40, "HandleKernel"),
        "ffts": (42, "Ffts"),
        "fusion": (53, "Fusion"),
        **{name: (number, f"Body{op_id}") for name, (number, op_id) in _PLAIN_BODIES.items()},
    },
    **{f"Body{op_id}": {"op_id": (op_id, "uint32")} for _, op_id in _PLAIN_BODIES.values()},
    "Context": {"kernel_type": (1, "uint32"), "op_id": (4, "uint32")},
    "Kernel": {
        "context": (1, "Context"),
        "library": (16, "bytes"),
        "name": (17, "bytes"),
        "blob": (18, "bytes"),
        "blob_size": (19, "uint32"),
    },
    "TfKernel": {"op_id": (4, "uint32"), "blob": (16, "bytes"), "blob_size": (17, "uint32")},
    "HandleKernel": {"context": (1, "Context")},
    "Ffts": {"op_id": (1, "uint32"), "contexts": (4, "[FftsContext]")},
    "FftsContext": {"op_id": (1, "uint32"), "aicpu": (11, "FftsAicpu")},
    "FftsAicpu": {"kernel_type": (8, "uint32"), "kernel": (20, "FftsKernel")},
    "FftsKernel": {"library": (3, "bytes"), "name": (4, "bytes"), "blob": (5, "bytes"), "blob_size": (6, "uint32")},
    "Fusion": {"op_id": (1, "uint32"), "parts": (4, "[FusionPart]")},
    "FusionPart": {"task": (2, "FusionTask")},
    "FusionTask": {"aicpu": (2, "FusionKernel")},
    "FusionKernel": {"context": (1, "Context"), "library": (4, "bytes"), "name": (5, "bytes"), "blob": (6, "bytes")},
    "Model": {"name": (1, "bytes"), "graphs": (7, "[Graph]"), "attrs": (11, "[Attr]")},
    "Graph": {"name": (1, "bytes"), "ops": (6, "[Op]"), "attrs": (11, "[Attr]")},
    # Nearly all of an op's bytes are attributes. These views of an op declare a few other fields, and protobuf skips
    # the rest. A run is any stretch of a graph's fields.
    "Outlines": {"names": (1, "[bytes]"), "types": (2, "[bytes]"), "ids": (21, "[int64]")},
    "OpLinks": {"edges": (5, "[bytes]"), "subgraphs": (35, "[bytes]")},
    "LinksRun": {"ops": (6, "[OpLinks]")},
    # If a message occurs many times in a field that is not declared as repeated, protobuf merges the copies, and joins
    # their repeated fields. So the next two views give flat lists, without a Python object for each op or tensor.
    "OutlineRun": {"ops": (6, "Outlines")},
    "OpDtypes": {"inputs": (33, "Dtypes"), "outputs": (34, "Dtypes")},
    "Dtypes": {"numbers": (2, "[int64]")},
    "Op": {
        "edges": (5, "[bytes]"),
        "attrs": (10, "{Value}"),
        "source_names": (24, "[bytes]"),
        "source_indices": (25, "[int64]"),
        "inputs": (33, "[Tensor]"),
        "outputs": (34, "[Tensor]"),
        "subgraphs": (35, "[bytes]"),
    },
    "Tensor": {"dtype": (2, "int64"), "shape": (3, "Numbers"), "layout": (4, "bytes"), "attrs": (5, "{Value}")},
    "Numbers": {"numbers": (1, "[int64]")},
    "Attr": {"key": (1, "bytes"), "value": (2, "Value")},
    "Value": {
        "list": (1, "List"),
        "text": (2, "bytes"),
        "number": (3, "int64"),
        "flag": (5, "bool"),
        "data": (7, "bytes"),
        "table": (14, "Table"),
    },
    "List": {"texts": (2, "[bytes]"), "numbers": (3, "[int64]"), "flags": (5, "[bool]")},
    "Table": {"rows": (1, "[Numbers]")},
    "FlowPart": {"type": (2, "bytes"), "model": (3, "bytes"), "path": (9, "bytes")},
}
_PACKAGE = "aicpu_extinfo"


def _add_field(message: Any, name: str, number: int, declared: str) -> None:
    field_type = descriptor_pb2.FieldDescriptorProto
    kind = declared.strip("[]{}")
    field = message.field.add(name=name, number=number)
    field.label = field_type.LABEL_OPTIONAL if kind == declared else field_type.LABEL_REPEATED
    if declared.startswith("{"):  # protobuf spells a map as a repeated message of a key and a value
        entry = message.nested_type.add(name=f"{name.title()}Entry")
        entry.options.map_entry = True
        _add_field(entry, "key", 1, "string")
        _add_field(entry, "value", 2, kind)
        field.type, field.type_name = field_type.TYPE_MESSAGE, f".{_PACKAGE}.{message.name}.{entry.name}"
    elif kind in _MESSAGES:
        field.type, field.type_name = field_type.TYPE_MESSAGE, f".{_PACKAGE}.{kind}"
    else:
        field.type = field_type.Type.Value(f"TYPE_{kind.upper()}")


def _make_classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name=f"{_PACKAGE}.proto", package=_PACKAGE)
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for name, (number, declared) in fields.items():
            _add_field(message, name, number, declared)
    # Of the ways to get classes from descriptors, this alone is in both 3.20 and the newest release.
    classes = message_factory.GetMessages([file])
    return {name: classes[f"{_PACKAGE}.{name}"] for name in _MESSAGES}


_CLASSES = _make_classes()


def field_number(message: str, name: str) -> int:
    number, _ = _MESSAGES[message][name]
    return number


@cache
def field_numbers(message: str, path: str) -> tuple[int, ...]:
    """The field numbers along a dotted path of field names."""
    found = []
    for name in path.split("."):
        number, declared = _MESSAGES[message][name]
        found.append(number)
        message = declared.strip("[]")
    return tuple(found)


def decode(message: str, loaded: Loaded, start: int, end: int) -> Message:
    """The message that lies from `start` to `end` in the loaded bytes."""
    try:
        return _CLASSES[message].FromString(loaded.data[start:end])
    except (DecodeError, RecursionError, UnicodeDecodeError):
        _raise_at_damage(message, loaded, start, end)
        raise damaged(f"this {message} is not valid protobuf", loaded.offset + start) from None


def _raise_at_damage(message: str, loaded: Loaded, start: int, end: int) -> None:
    """The protobuf library does not say where it failed, so walk the same fields until one does not fit."""
    inner = {number: declared.strip("[]") for number, declared in _MESSAGES[message].values()}
    for number, payload_start, payload_end in delimited_fields(loaded, start, end):
        if inner.get(number) in _MESSAGES:
            _raise_at_damage(inner[number], loaded, payload_start, payload_end)
