"""Coverage-guided fuzzing of our readers, outside CI: `python -m tests.fuzz_readers READER -max_total_time=300`.

It needs `pip install atheris`. Anything but an answer or an ExtInfoError is a fault.
"""

import importlib
import io
import json
import pkgutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["aicpu_extinfo"]):
    # The package loads its modules when they are first used, which would be too late for atheris.
    import aicpu_extinfo as ext

    for module in pkgutil.walk_packages(ext.__path__, "aicpu_extinfo."):
        if not module.name.startswith(("aicpu_extinfo.fuzzing", "aicpu_extinfo.strategies")):
            importlib.import_module(module.name)

from aicpu_extinfo import logs, om, scanning
from aicpu_extinfo.gate import baselines
from tests.conftest import FIXTURES
from tests.om.test_models import CONTAINERS

from .files.test_archives import PACKERS
from .forms.test_dumps import DUMPERS, dumped
from .gate.test_settings import STORED_BASELINE
from .om.test_reasons import REASONS, model
from .test_plans import STORED_PLAN

VALID = ext.new("aclnn", inputs=1, outputs=1)
EDITS = ext.Edits([ext.TensorEdit("output", 0, [4], "int32")], drop_inputs=[0], add=["async_wait"], qos=1)
SCRATCH = Path(tempfile.mkdtemp())


def read_blob(data):
    blob = ext.Blob(data)
    ext.validate(blob, inputs=1, outputs=1, shape_type=1)
    assert bool(ext.faults(blob)) == blob.is_faulty
    assert ext.from_json(json.dumps(ext.to_json(blob))) == blob
    assert b"".join(blob.bytes_at(part.span) for part in ext.parts(blob)) == data
    assert bool(ext.diff(blob, VALID)) == (blob != VALID)
    list(ext.trace_lines(blob))
    with suppress(ext.RefusedError):
        ext.patch(blob, EDITS._replace(occurrence="all"))
    for found in scanning.scan(io.BytesIO(b"-" + data).read):
        assert data[found.offset - 1 :].startswith(bytes(found.blob))


def read_json(data):
    ext.build(data)


def read_text(data):
    for form in ("hex", "base64", "escaped", "auto"):
        with suppress(ext.ExtInfoError):
            ext.from_text(data, form)
    ext.read(data)


def read_model(data):
    found = om.read_model(data)
    assert not om.diff_models(found.aicpu_ops, found.aicpu_ops)
    for task in found.aicpu_ops:
        assert task.validate() is not None
        assert task.reasons is not None
        assert all(data[at:].startswith(task.data) for at in task.owner.offsets_of_copies(task.stored))
    om.describe(found)
    om.patch_model(found.blobs, ext.Edits(qos=1))


def read_log(data):
    logs.find_incidents(io.BytesIO(data), fallbacks=True)


def read_archive(data):
    list(scanning.scan_file(io.BytesIO(data)))


def read_toml(data):
    (SCRATCH / "a.toml").write_bytes(data)
    for reader in (ext.read_settings, ext.read_plan, baselines.read_baseline):
        with suppress(ext.ExtInfoError, OSError):
            reader(SCRATCH / "a.toml")


def files(pattern):
    return [path.read_bytes() for path in FIXTURES.rglob(pattern)]


LITERALS = [
    "\n".join(ext.c_lines(VALID)).encode(),
    repr(bytes(VALID)).encode(),
    b"$1 = {0x4, 0x0 <repeats 3 times>}",
    rb"""$1 = "\004\000", '\000' <repeats 9 times>, <incomplete sequence \340>""",
]
MODELS = [*(data for data, _ in CONTAINERS.values()), *(model(ops, tasks) for ops, tasks, _, _ in REASONS)]
SETTINGS = b"strict = true\nignore = []\n[[blob]]\npath = 'a'\ninputs = 1\n[aicpu]\nshape-types = [1]\nbaseline = 'b'"
READERS = {
    "blob": (read_blob, files("*.bin")),
    "json": (read_json, files("*.json")),
    "text": (read_text, [*files("gdb.txt"), *LITERALS, *(dumped(each, bytes(VALID)) for each in DUMPERS)]),
    "model": (read_model, files("*.om") + MODELS),
    "log": (read_log, files("*.log")),
    "archive": (read_archive, [pack(bytes(VALID)) for pack, _ in PACKERS.values()]),
    "toml": (read_toml, [*files("*.toml"), SETTINGS, STORED_PLAN.encode(), STORED_BASELINE.encode()]),
}


def try_one(data):
    with suppress(ext.ExtInfoError):
        reader(data)


if __name__ == "__main__":
    reader, seeds = READERS[sys.argv.pop(1)]
    corpus = tempfile.mkdtemp()
    for number, seed in enumerate(seeds):
        Path(corpus, str(number)).write_bytes(seed)
    atheris.Setup([*sys.argv, "-timeout=5", corpus], try_one)
    atheris.Fuzz()
