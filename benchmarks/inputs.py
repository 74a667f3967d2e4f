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


def write_folder(folder, files):
    folder.mkdir()
    for number, data in enumerate(mixed_blobs(files)):
        (folder / f"{number}.bin").write_bytes(data)
    return folder


def write_model(path, ops, weights=0):
    """A tenth of the ops are on AICPU, and each op has as many attributes as a compiler gives it."""
    values = models.USUAL_ATTRS | {f"attribute_{number}": number for number in range(40)}
    nodes, tasks = [], []
    for op_id in random.sample(range(ops), ops):
        dims = _dims()
        nodes.append(
            models.op(op_id, f"block/op_{op_id}", "Cast", [models.tensor(dims)], [models.tensor(dims)], values)
        )
        tasks.append(
            models.kernel(op_id, kernel_type=2) if op_id % 10 else models.kernel(op_id, blobs.ge_cpu([dims], [dims]))
        )
    models.write_with_weights(path, models.graph(*nodes), tasks, weights)
    return path


_LOG_LINES = [
    "[INFO] ASCENDCL(41,app):2026-03-14-09:26:50.100.{:03} [model.cpp:90] model loaded, info: id={}\n",
    "[DEBUG] GE(41,app):2026-03-14-09:27:01.002.{:03} [davinci_model.cc:1166]41 InitTaskInfo: op index {} of graph\n",
    "[INFO] RUNTIME(41,app):2026-03-14-09:26:53.589.{:03} [stream.cc:612]41 Synchronize: task_id={}, addr=0x12f0c0\n",
]
_FAILURE = "[ERROR] RUNTIME(41,app): Aicpu kernel execute failed, device_id=0, stream_id=7, task_id={}, extend_info=.\n"


def write_log(path, mebibytes):
    lines = (random.choice(_LOG_LINES).format(random.randrange(1000), random.randrange(9999)) for _ in range(10_000))
    block = "".join(lines)
    with open(path, "w") as file:
        while file.tell() < mebibytes << 20:
            file.write(block + _FAILURE.format(random.randrange(100)))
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
