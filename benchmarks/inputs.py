"""Inputs that are generated afresh for each run."""

import os
import random

from tests import blobs, models


def _dims():
    return [random.choice([1, 2, 3, 8, 16, 48, 224]) for _ in range(random.randint(0, 6))]


def _entries(tensors):
    return [blobs.entry(_dims(), random.choice([1, 3, 9])) for _ in range(tensors)]


def mixed_blobs(count):
    """Every producer's, with one to four inputs and one or two outputs."""
    makers = list(blobs.BY_PRODUCER.values())
    return [random.choice(makers)(_entries(random.randint(1, 4)), _entries(random.randint(1, 2))) for _ in range(count)]


def wide_blob(tensors):
    return blobs.aclnn(_entries(tensors // 2), _entries(tensors // 2))


def long_blob(records):
    return blobs.ge_cpu() * (records // 6)


def as_dump(data):
    return "".join(f"{at:08x}: {data[at : at + 16].hex(' ', -2)}\n" for at in range(0, len(data), 16))


def write_folder(folder, files):
    folder.mkdir()
    for number, data in enumerate(mixed_blobs(files)):
        (folder / f"{number}.bin").write_bytes(data)
    return folder


_TYPES = ["Conv2D", "Add", "Mul", "Relu", "MatMulV2", "Cast", "TransData", "GatherV2", "Softmax", "ConcatD"]
_AICPU_TYPES = ["Cast", "Cast", "CacheUpdate", "TopK", "GatherV2", "Where"]


def _attributes(count):
    kinds = [lambda: random.randrange(1 << 20), lambda: random.randbytes(8).hex(), lambda: [3, 224, 224], lambda: True]
    return {f"_compiler_attribute_{number}": kinds[number % 4]() for number in range(count)}


def write_model(path, ops, weights=0):
    """A chain of ops with about 3.5 KB of attributes each, as real ones have. One in fifty is on AICPU."""
    op_attrs = [models.attrs(10, models.USUAL_ATTRS | _attributes(50)) for _ in range(20)]
    tensor_attrs = [models.attrs(5, _attributes(14)) for _ in range(20)]
    nodes, tasks, previous = [models.op(ops, "x", "Data", values={})], [], "x"
    for op_id in random.sample(range(ops), ops):
        dims, is_aicpu = _dims(), op_id % 50 == 0
        op_type = random.choice(_AICPU_TYPES if is_aicpu else _TYPES)
        name = f"trans_Cast_{op_id}" if op_type == "Cast" else f"model/block_{op_id // 40}/{op_type}_{op_id}"
        dtype = random.choice([models.INT64, models.INT32] if is_aicpu else [models.FLOAT32, 2])
        first, second, result = (models.tensor(dims, dtype) + random.choice(tensor_attrs) for _ in range(3))
        edges = [f"{previous}:0", "x:0"]
        nodes.append(models.op(op_id, name, op_type, [first, second], [result], random.choice(op_attrs), edges))
        blob = blobs.ge_cpu([dims, dims], [dims])
        tasks.append(models.kernel(op_id, blob) if is_aicpu else models.kernel(op_id, kernel_type=2))
        previous = name
    nodes.append(models.op(ops + 1, "out", "NetOutput", values={}, edges=[f"{previous}:0"]))
    models.write_with_weights(path, models.graph(*nodes), tasks, weights)
    return path


_HOST = "[{}] {}(4117,python3):2026-03-14-09:26:{:02}.{:03}.{:03} [{}.cc:{}]4117 "
_CHATTER = [
    "Synchronize: stream_id={0}, task_id={1}, addr=0x12f0{1:x}, aicpuNum[6], timeout=-1.",
    "LaunchKernel: aicpu kernel launch success, soName=libcpu_kernels.so, kernelName=Cast, task_id={1}, flip_num={0}",
    "InitTaskInfo: op index {1} of graph, Node[block_{0}/Add] parse ext input shape success infoLen=68.",
    "TryRecycleTask: query failed tasks: 0, device_id=0, stream_id={0}, error count=0, retry {1}",
    "GetOpsKernelInfo: check support failed for engine AIcoreEngine, try aicpu_ascend_kernel, op type Op{0}",
    "Load: model loaded, info: id={0}, size={1}, Current aicpu mode is online",
]
_FAILURE = (
    "[ERROR] RUNTIME(4117,python3):2026-03-14-09:27:{:02}.{:03}.000 [task.cc:612]4117 PrintAicpuErrorInfo:Aicpu kernel "
    "execute failed, device_id=0, stream_id={}, task_id={}, flip_num=0, fault op_name={}, extend_info=.\n"
)


def _chatter():
    level, module = random.choice(["INFO", "DEBUG", "WARNING"]), random.choice(["RUNTIME", "GE", "ASCENDCL"])
    header = _HOST.format(level, module, *(random.randrange(end) for end in (60, 1000, 1000)), "stream", 612)
    return header + random.choice(_CHATTER).format(random.randrange(100), random.randrange(9999)) + "\n"


def _failure(number, name="head/cast"):
    return _FAILURE.format(number // 1000 % 60, number % 1000, *divmod(number, 1 << 16), name)


def write_log(path, mebibytes):
    """Lines that are full of words such as "aicpu" and "failed", with one real failure in every 20,000."""
    block = "".join(_chatter() for _ in range(20_000))
    with open(path, "w") as file:
        while file.tell() < mebibytes << 20:
            file.write(block + _failure(random.randrange(1000)))
    return path


def write_failures(path, count, names=("head/cast",), different=None):
    """Nothing but failures. Only `different` of them differ, if that is given."""
    lines = (_failure(number % (different or count), names[number % len(names)]) for number in range(count))
    path.write_text("".join(lines))
    return path


def write_dump(path, mebibytes):
    """Random bytes and zeros, half and half, with a blob in each MiB."""
    with open(path, "wb") as file:
        for blob in mixed_blobs(mebibytes):
            file.write(os.urandom(1 << 19) + blob + bytes(1 << 19))
    return path


def write_near_matches(path, mebibytes):
    near = blobs.shape_type() + blobs.bitmap() + blobs.record(1, bytes(68))[:8]
    path.write_bytes(near * ((mebibytes << 20) // len(near)))
    return path
