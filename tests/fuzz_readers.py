"""Coverage-guided fuzzing of our readers, outside CI: `python -m tests.fuzz_readers READER -max_total_time=300`.

It needs `pip install atheris`. Anything but an answer or an ExtInfoError is a fault.
"""

import io
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["aicpu_extinfo"]):
    import aicpu_extinfo as ext
    from aicpu_extinfo import anatomy, differences, jsonform, logs, om, scanning, textforms, trace

from .conftest import FIXTURES
from .test_models import CONTAINERS

SOUND = ext.new("aclnn", inputs=1, outputs=1)
EDITS = ext.Edits([ext.TensorEdit("output", 0, [4], "int32")], drop_inputs=[0], add=["async_wait"], qos=1)


def read_blob(data):
    blob = ext.Blob(data)
    ext.validate(blob, inputs=1, outputs=1, shape_type=1)
    assert bool(ext.faults(blob)) == blob.is_faulty
    assert jsonform.from_json(json.dumps(jsonform.to_json(blob))) == blob
    assert b"".join(blob.bytes_at(part.span) for part in anatomy.parts(blob)) == data
    assert bool(differences.diff(blob, SOUND)) == (blob != SOUND)
    list(trace.trace_lines(blob))
    assert all(data[found.offset :].startswith(found.blob.to_bytes()) for found in scanning.scan(io.BytesIO(data).read))
    with suppress(ext.RefusedError):
        ext.patch(blob, EDITS)


def read_json(data):
    with suppress(ext.ExtInfoError):
        jsonform.from_json(data)


def read_model(data):
    with suppress(ext.UnreadableError):
        model = om.read_model(io.BytesIO(data), all_tasks=True)
        assert not om.diff_models(model.aicpu_ops, model.aicpu_ops)
        for task in model.checkable:
            task.validate()
            assert all(data[at:].startswith(task.data) for at in (task.offset, task.copy_offset) if at is not None)


def read_text(data):
    list(logs.find_failures(io.BytesIO(b" " + data).read))
    textforms.guess_text_form(data)
    for form in textforms.TEXT_FORMS:
        with suppress(ext.FaultyError):
            textforms.from_text(data, form)


def files(pattern):
    return [path.read_bytes() for path in FIXTURES.rglob(pattern)]


READERS = {
    "blob": (read_blob, files("*.bin")),
    "json": (read_json, files("*.json")),
    "model": (read_model, files("*.om") + [data for data, _ in CONTAINERS.values()]),
    "text": (read_text, [*files("*.log"), b"{0x04, 0x0}", b"BAAK", rb'"\004\x00" "a"']),
}

if __name__ == "__main__":
    reader, seeds = READERS[sys.argv.pop(1)]
    corpus = tempfile.mkdtemp()
    for number, seed in enumerate(seeds):
        Path(corpus, str(number)).write_bytes(seed)
    atheris.Setup([*sys.argv, "-timeout=5", corpus], reader)
    atheris.Fuzz()
