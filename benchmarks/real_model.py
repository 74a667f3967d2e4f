"""A large model from a small real one, by repeating its ops and tasks. Every field keeps its place."""

import struct
from functools import cache

from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from tests import blobs, models

_HEADER_SIZE, _VERSION_2 = 256, 0x20000000
# The numbers of protobuf fields.
_GRAPH, _MODEL_ATTR, _OP, _TASK = 7, 11, 6, 10
_OP_NAME, _OP_TYPE, _OP_EDGE, _OP_ID = 1, 2, 5, 21
_KERNEL, _TF_KERNEL, _EVENT, _HANDLE_KERNEL = 20, 21, 26, 40
_TF_BLOB, _TF_BLOB_SIZE = 16, 17


def _encoded(number, value):
    if isinstance(value, int):
        return models.varint(number << 3) + models.varint(value)
    return models.field(number, value)


@cache
def _fields(message):
    """The number, the value and the bytes of each field."""
    found = [(field.field_number, field.data) for field in UnknownFieldSet(Empty.FromString(message))]
    return [(number, value, _encoded(number, value)) for number, value in found]


def _values(message, wanted):
    return [value for number, value, _ in _fields(message) if number == wanted]


def _changed(message, changes):
    """`changes` holds, by field number, a function of the value or the changes to make inside it."""
    pieces = []
    for number, value, stored in _fields(message):
        change = changes.get(number)
        if change is None:
            pieces.append(stored)
        elif isinstance(change, dict):
            pieces.append(_encoded(number, _changed(value, change)))
        else:
            pieces.append(_encoded(number, change(value)))
    return b"".join(pieces)


class _Copy:
    """One more copy of some ops and their tasks, with names and ids of its own."""

    def __init__(self, number, names, first_id):
        self._suffix, self._names, self._first_id = b"%05d" % number, names, first_id

    def op(self, op):
        return _changed(op, {_OP_NAME: self._name, _OP_EDGE: self._edge, _OP_ID: self._id})

    def task(self, task):
        tf_kernel = {4: self._id, _TF_BLOB: self._blob, _TF_BLOB_SIZE: lambda size: size + len(self._suffix)}
        kernel = {1: {4: self._id}}
        return _changed(task, {_KERNEL: kernel, _HANDLE_KERNEL: kernel, _TF_KERNEL: tf_kernel, _EVENT: {1: self._id}})

    def _id(self, op_id):
        return self._first_id + op_id

    def _name(self, name):
        return name + self._suffix if name in self._names else name

    def _edge(self, edge):
        source, colon, output = edge.rpartition(b":")
        return self._name(source) + colon + output

    def _blob(self, blob):
        """A TensorFlow kernel's blob begins with its op's name."""
        end = 8 + int.from_bytes(blob[4:8], "little")
        return blobs.name(blob[8:end] + self._suffix) + blob[end:]


def _partitions(data):
    """By kind. A newer model has sizes of 64 bits, and gives its own length in another field of the header."""
    version, wide_length = struct.unpack_from("<8xI172xQ", data)
    head, entry = ("<I4x", "<I4xQQ") if version >= _VERSION_2 and wide_length else ("<I", "<III")
    (count,) = struct.unpack_from(head, data, _HEADER_SIZE)
    table = _HEADER_SIZE + struct.calcsize(head)
    body = table + struct.calcsize(entry) * count
    return {kind: data[body + at : body + at + size] for kind, at, size in struct.iter_unpack(entry, data[table:body])}


def enlarged(data, wanted_ops):
    parts = _partitions(data)
    model, task_list = parts[models.MODEL_DEF], parts[models.TASK_INFO]
    (graph,) = _values(model, _GRAPH)
    ops, tasks = _values(graph, _OP), _values(task_list, _TASK)
    inner = [op for op in ops if _values(op, _OP_TYPE) not in ([b"Data"], [b"NetOutput"])]
    names = {name for op in inner for name in _values(op, _OP_NAME)}
    ids = 1 + max(op_id for op in ops for op_id in _values(op, _OP_ID))
    copies = [_Copy(number, names, number * ids) for number in range(1, wanted_ops // len(inner))]
    more_ops = b"".join(models.field(_OP, copy.op(op)) for copy in copies for op in inner)
    task_list += b"".join(models.field(_TASK, copy.task(task)) for copy in copies for task in tasks)

    def with_all_tasks(attribute):
        """The compiler keeps a second copy of the tasks in an attribute."""
        if _values(attribute, 1) == [b"tasks"]:
            return _changed(attribute, {2: {7: lambda _: task_list}})
        return attribute

    model = _changed(model, {_GRAPH: lambda graph: graph + more_ops, _MODEL_ATTR: with_all_tasks})
    return models.om((parts | {models.MODEL_DEF: model, models.TASK_INFO: task_list}).items())
