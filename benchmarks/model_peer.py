"""What a user would write instead: parse a whole model with protobuf, and print its AICPU ops. It skips the weights."""

import struct
import sys

from google.protobuf import descriptor_pb2, message_factory

MODEL_DEF, TASK_INFO = 0, 2
FIELD = descriptor_pb2.FieldDescriptorProto
# Each field is "name number type". A star repeats it, and a map is a repeated entry.
MESSAGES = {
    "Model": "name 1 string, graphs 7 *Graph, attrs 11 map",
    "Graph": "name 1 string, ops 6 *Op, attrs 11 map",
    "Op": "name 1 string, type 2 string, edges 5 *string, attrs 10 map, id 21 int64, ins 33 *Tensor, outs 34 *Tensor",
    "Tensor": "dtype 2 int64, shape 3 Shape, layout 4 string, attrs 5 map",
    "Shape": "dims 1 *int64",
    "Value": "list 1 List, text 2 bytes, number 3 int64, flag 5 bool, data 7 bytes",
    "List": "texts 2 *bytes, numbers 3 *int64, flags 5 *bool",
    "Tasks": "tasks 10 *Task",
    "Task": "type 2 uint32, kernel 20 Kernel, tf_kernel 21 TfKernel",
    "TfKernel": "op_id 4 uint32, blob 16 bytes, size 17 uint32",
    "Kernel": "context 1 Context, library 16 string, name 17 string, blob 18 bytes, size 19 uint32",
    "Context": "kernel_type 1 uint32, op_id 4 uint32",
}


def declare(message, fields):
    for name, number, kind in map(str.split, fields.split(",")):
        field = message.field.add(name=name, number=int(number), label=FIELD.LABEL_OPTIONAL)
        if kind == "map":
            entry = message.nested_type.add(name="AttrsEntry")
            entry.options.map_entry = True
            declare(entry, "key 1 string, value 2 Value")
            kind = f"*{message.name}.AttrsEntry"
        if kind.startswith("*"):
            field.label, kind = FIELD.LABEL_REPEATED, kind[1:]
        if kind.islower():
            field.type = FIELD.Type.Value(f"TYPE_{kind.upper()}")
        else:
            field.type, field.type_name = FIELD.TYPE_MESSAGE, f".peer.{kind}"


def read_partitions(path):
    with open(path, "rb") as file:
        file.seek(256)
        (count,) = struct.unpack("<I4x", file.read(8))
        for kind, _, size in list(struct.iter_unpack("<I4xQQ", file.read(24 * count))):
            if kind in (MODEL_DEF, TASK_INFO):
                yield file.read(size)
            else:
                file.seek(size, 1)


def make_classes():
    schema = descriptor_pb2.FileDescriptorProto(name="peer.proto", package="peer")
    for name, fields in MESSAGES.items():
        declare(schema.message_type.add(name=name), fields)
    return message_factory.GetMessages([schema])


def aicpu_ops(path, classes):
    model_def, task_info = read_partitions(path)
    ops = {op.id: op for graph in classes["peer.Model"].FromString(model_def).graphs for op in graph.ops}
    for task in classes["peer.Tasks"].FromString(task_info).tasks:
        if task.kernel.blob or task.tf_kernel.blob:
            op = ops[task.kernel.context.op_id or task.tf_kernel.op_id]
            yield op.name, op.type, [list(tensor.shape.dims) for tensor in (*op.ins, *op.outs)]


if __name__ == "__main__":
    for row in aicpu_ops(sys.argv[1], make_classes()):
        print(*row)
