"""Model files written out by hand, without `protobuf` or our schema."""

import struct

from tests import blobs

FLOAT32, INT32, INT64 = 1, 7, 8  # as a graph numbers them
MODEL_DEF, WEIGHTS, TASK_INFO = 0, 1, 2


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def field(number, *values):
    """A number, which is left out when it is zero, or the concatenation of texts and bytes."""
    if values and isinstance(values[0], int):
        return varint(number << 3) + varint(values[0]) if values[0] else b""
    payload = b"".join(value.encode() if isinstance(value, str) else value for value in values)
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def _element(value):
    if isinstance(value, int):
        return field(5, bytes([value])) if isinstance(value, bool) else field(3, varint(value))
    return field(2, value)


def _value(value):
    if isinstance(value, list):
        return field(1, b"", *map(_element, value))
    if isinstance(value, int):
        return varint((5 if isinstance(value, bool) else 3) << 3) + varint(value)
    return field(2 if isinstance(value, str) else 7, value)


def attrs(number, values):
    if isinstance(values, bytes):  # written out already
        return values
    return b"".join(field(number, field(1, key), field(2, _value(value))) for key, value in values.items())


def tensor(dims, dtype=INT64, layout="ND", **values):
    return field(2, dtype) + field(3, field(1, *map(varint, dims))) + field(4, layout) + attrs(5, values)


ABSENT = tensor([], 0, "FORMAT_RESERVED")
USUAL_ATTRS = {"_unknown_shape_type": 1, "_AllShape": True}


def op(op_id, name, op_type="Cast", ins=None, outs=None, values=USUAL_ATTRS, edges=(), subgraphs=()):
    ins = [tensor([2, 3], INT32)] if ins is None else ins
    outs = [tensor([2, 3], FLOAT32)] if outs is None else outs
    sides = b"".join([*(field(33, each) for each in ins), *(field(34, each) for each in outs)])
    links = b"".join([*(field(5, each) for each in edges), *(field(35, each) for each in subgraphs)])
    return field(6, field(1, name), field(2, op_type), links, attrs(10, values), field(21, op_id), sides)


def graph(*ops, name="", **values):
    return field(7, field(1, name) if name else b"", *ops, attrs(11, values))


def task(task_type, *body):
    return field(10, field(2, task_type), *body)


def _size(blob, size):
    return len(blob) if size is None else size


def kernel(op_id, blob=b"", kernel_type=6, size=None):
    names = field(16, "libcpu_kernels.so") + field(17, "RunCpuKernel") if kernel_type != 2 else b""
    context = field(1, field(1, kernel_type), field(4, op_id))
    return task(0, field(20, context, names, field(18, blob) if blob else b"", field(19, _size(blob, size))))


def tf_kernel(op_id, blob, size=None):
    return task(5, field(21, field(4, op_id), field(16, blob), field(17, _size(blob, size))))


def ffts_context(op_id, blob, kernel_type=2, size=None):
    inner = field(20, field(3, "libffts.so"), field(5, blob), field(6, _size(blob, size)))
    return field(4, field(1, op_id), field(3, 12), field(11, field(8, kernel_type), inner))


def ffts(op_id, *contexts):
    return task(29, field(42, field(1, op_id), *contexts))


def fusion(op_id, blob):
    ai_core = field(4, field(1, 2), field(2, field(1)))
    aicpu = field(4, field(1, 1), field(2, field(2, field(1, field(1, 6)), field(4, "libfused.so"), field(6, blob))))
    return task(47, field(53, field(1, op_id), ai_core, aicpu))


def partitions(graphs, tasks, weights=b"\x5a" * 16, copy=True, **values):
    """One sub-model. As the compiler does, it keeps a second copy of its tasks in an attribute."""
    tasks = b"".join(tasks)
    values = ({"tasks": tasks} if copy else {}) | values
    return [(MODEL_DEF, graphs + attrs(11, values)), (WEIGHTS, weights), (TASK_INFO, tasks)]


def table(sizes, wide=True):
    head, entry = ("<I4x", "<I4xQQ") if wide else ("<I", "<III")
    starts = [sum(size for _, size in sizes[:at]) for at in range(len(sizes))]
    entries = (struct.pack(entry, kind, start, size) for (kind, size), start in zip(sizes, starts, strict=True))
    return struct.pack(head, len(sizes)) + b"".join(entries)


def header(length, wide=True, version=2, model_type=0, models=1, name=b"demo"):
    head = bytearray(256)
    struct.pack_into("<4sII", head, 0, b"IMOD", 256, version << 28)
    struct.pack_into("<Q" if wide else "<I", head, 184 if wide else 76, length)
    head[82], head[84 : 84 + len(name)] = model_type, name
    head[156:164] = b"1.11.z.0" if version == 1 else struct.pack("<Q", models)
    return bytes(head)


def om(*submodels, wide=True, **settings):
    body = b"".join(
        table([(kind, len(data)) for kind, data in parts], wide) + b"".join(data for _, data in parts)
        for parts in submodels
    )
    return header(len(body), wide, **{"models": len(submodels), **settings}) + body


def flow(*parts):
    return om([(MODEL_DEF, graph()), (6, b""), *((7, part) for part in parts)], model_type=3)


def bundle(*members):
    data = bytearray(om([(25, bytes(8)), *((24, member) for member in members)], model_type=5, models=len(members)))
    data[:12] = bytes(12)
    struct.pack_into("<Q", data, 184, len(data))
    return bytes(data)


def single(blob=None, node=None, size=None, **settings):
    """A model of one TensorFlow op, which by default is valid."""
    blob = blobs.ge_tf() if blob is None else blob
    return om(partitions(graph(node or op(3, "Cast")), [tf_kernel(3, blob, size)]), **settings)


def write_with_weights(path, graphs, tasks, size):
    """The weights are a hole in the file, so they cost no disk."""
    (_, model_def), _, (_, task_info) = partitions(graphs, tasks)
    entries = table([(MODEL_DEF, len(model_def)), (WEIGHTS, size), (TASK_INFO, len(task_info))])
    with open(path, "wb") as file:
        file.write(header(len(entries) + len(model_def) + size + len(task_info)) + entries + model_def)
        file.seek(size, 1)
        file.write(task_info)


def demo(with_fallback=False):
    """The model that the docs use. In its later build, a MatMul has fallen back to AICPU."""
    scores, best = tensor([32, 100], FLOAT32), [32, 5]
    as_cast = USUAL_ATTRS | {"original_type": "Cast"}
    ops = graph(
        op(0, "features", "Data", [scores], [scores], {"index": 0}),
        op(1, "head/k", "Const", [], [tensor([], INT32)], {}),
        op(7, "head/matmul", "MatMulV2", [scores], [scores], edges=["features:0"]),
        op(
            4,
            "head/topk",
            "TopK",
            [scores, tensor([], INT32)],
            [tensor(best, FLOAT32), tensor(best, INT32)],
            edges=["head/matmul:0", "head/k:0"],
        ),
        op(9, "head/switch", "StreamSwitch", [], []),
        op(2, "head/cast", "FrameworkOp", [tensor(best, INT32)], [tensor(best)], as_cast, ["head/topk:1"]),
        op(5, "out", "NetOutput", [tensor(best)], [], {}, ["head/cast:0"]),
    )
    tasks = [
        kernel(7, blobs.ge_cpu([[32, 100]], [[32, 100]])) if with_fallback else kernel(7, kernel_type=2),
        kernel(4, blobs.ge_cpu([[32, 100], []], [best, best], kernel_id=int(with_fallback))),
        task(7, field(32, field(1, 9))),
        tf_kernel(2, blobs.ge_tf([blobs.entry(best, 3)], [blobs.entry(best, 9)], op="head/cast")),
    ]
    facts = {"soc_version": "Ascend910B", "atc_version": "8.0.0", "framework_type": "Onnx"}
    facts |= {"atc_cmdline": "atc --model=demo.onnx --framework=5 --soc_version=Ascend910B --output=demo"}
    facts |= {"memory_size": 25_600, "weight_size": 16, "stream_num": 1, "attr_model_out_nodes_name": ["labels:0"]}
    return om(partitions(ops, tasks, **facts))
