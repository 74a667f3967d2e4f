"""Reading models, large and small."""

import random

import aicpu_extinfo as ext
from aicpu_extinfo import om
from tests import blobs, models
from tests.conftest import SHARED_MODELS

from . import model_peer, real_model
from .blobs import any_dims
from .timing import PYTHON, Command, cost, extinfo, medians, speedup

_REAL_MODEL = SHARED_MODELS / "atc-1.80-tf-kernel.om"
_TYPES = ["Conv2D", "Add", "Mul", "Relu", "MatMulV2", "Cast", "TransData", "GatherV2", "Softmax", "ConcatD"]
_AICPU_TYPES = ["Cast", "Cast", "CacheUpdate", "TopK", "GatherV2", "Where"]


def _attributes(count):
    kinds = [lambda: random.randrange(1 << 20), lambda: random.randbytes(8).hex(), lambda: [3, 224, 224], lambda: True]
    return {f"_compiler_attribute_{number}": kinds[number % 4]() for number in range(count)}


def _write_made_up(path, ops, weights=0):
    """A chain of ops with about 3.5 KB of attributes each, as real ones have. One in fifty is on AICPU."""
    op_attrs = [models.attrs(10, models.USUAL_ATTRS | _attributes(50)) for _ in range(20)]
    tensor_attrs = [models.attrs(5, _attributes(14)) for _ in range(20)]
    nodes, tasks, previous = [models.op(ops, "x", "Data", values={})], [], "x"
    for op_id in random.sample(range(ops), ops):
        dims, is_aicpu = any_dims(), op_id % 50 == 0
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


def _write_model(path, ops):
    if _REAL_MODEL.exists():
        path.write_bytes(real_model.enlarged(_REAL_MODEL.read_bytes(), ops))
    else:
        _write_made_up(path, ops)


def _beside_protobuf(path, origin):
    yield f"{path.name}: {origin}", f"{path.stat().st_size / 2**20:.1f} MiB", "", ""
    yield from _commands_beside_protobuf(path)
    yield from _library_beside_protobuf(path)


def _commands_beside_protobuf(path):
    lines = ["validate", "list", "list --format json", "list --all", "info"]
    jobs = [extinfo(f"{line} {path.name}", path.parent) for line in lines]
    peer = Command(PYTHON, model_peer.__file__, path)
    *times, theirs = medians(*jobs, peer)
    beside = f"protobuf ({peer.peak_memory()})"
    for line, job, ours in zip(lines, jobs, times, strict=True):
        yield speedup(f"`{line}` ({job.peak_memory()})", ours, beside, theirs)


def _library_beside_protobuf(path):
    """Both sides run in this process, so neither pays for starting Python."""
    classes = model_peer.make_classes()
    jobs = {
        "`read`": lambda: ext.read(path),
        "`check`": lambda: list(ext.check([path])),
        "`task.reasons`": lambda: [task.reasons for task in om.read_model(path).aicpu_ops],
        "`om.describe`": lambda: om.describe(om.read_model(path)),
    }
    *times, theirs = medians(*jobs.values(), lambda: list(model_peer.aicpu_ops(path, classes)))
    for name, ours in zip(jobs, times, strict=True):
        yield speedup(name, ours, "protobuf, in the same process", theirs)


def _beside_a_tenth(folder):
    (folder / "plan.toml").write_text('[[edit]]\nshape-type = "depend_in_shape"')
    (folder / "policy.toml").write_text('[aicpu]\ndeny = ["Cast"]\nmax-ops = 1')
    for line in (
        "parse M.om --format json",
        "diff M.om M.om",
        "patch M.om --plan plan.toml -o new.om",
        "validate M.om --config policy.toml",
        "validate M.om --write-baseline baseline.toml",
    ):
        ours, tenth = medians(extinfo(line, folder), extinfo(line.replace("M.om", "tenth.om"), folder), rounds=3)
        yield cost(f"`{line}`", ours, "a tenth", tenth)


def run(folder):
    origin = f"from {_REAL_MODEL.name}" if _REAL_MODEL.exists() else "made up"
    for name, ops in (("small.om", 200), ("tenth.om", 4600), ("M.om", 46_000)):
        _write_model(folder / name, ops)
        yield from _beside_protobuf(folder / name, f"{ops:,} ops, {origin}")
    yield from _beside_a_tenth(folder)
    if _REAL_MODEL.exists():
        _write_made_up(folder / "M.om", 46_000)
        yield from _beside_protobuf(folder / "M.om", "46,000 ops, made up, each with a task")
    _write_made_up(folder / "heavy.om", 1000, weights=5 << 30)
    _write_made_up(folder / "light.om", 1000)
    heavy, light = medians(extinfo("info heavy.om", folder), extinfo("info light.om", folder))
    yield cost("`info`, 1,000 ops and 5 GiB of weights", heavy, "no weights", light)
