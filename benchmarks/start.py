"""Each command on a small input, beside Python importing the libraries that the command uses."""

import json
import shutil

import aicpu_extinfo as ext
from tests.conftest import FIXTURES

from .blobs import wide_blob
from .timing import PYTHON, Command, cost, extinfo, medians

_LINES = (
    "log run.log",
    "info model.om",
    "list model.om",
    "validate model.om",
    "extract model.om -o blobs",
    "validate blob.bin",
    "parse blob.bin",
    "parse blob.hex",
    "patch blob.bin --output 0 --shape 4,8",
    "patch blob.bin --plan plan.toml",
    "diff blob.bin blob.bin",
    "shape blob.bin --output 0",
    "build blob.json",
    "new --producer aclnn",
    "scan blob.bin",
    "explain 507018",
    "fuzz --help",
)
_LIBRARIES = (
    "click",
    "construct",
    "google.protobuf.descriptor_pb2",
    "google.protobuf.message_factory",
    "hypothesis",
    "tomllib",
)


def _libraries_of(line, folder):
    report = extinfo(line, folder, PYTHONPROFILEIMPORTTIME="1")().stderr.decode().split()
    return [library for library in _LIBRARIES if library in report]


def run(folder):
    shutil.copy(FIXTURES / "models" / "model.om", folder)
    shutil.copy(FIXTURES / "logs" / "run.log", folder)
    blob = wide_blob(2)
    (folder / "blob.bin").write_bytes(blob)
    (folder / "blob.hex").write_text(blob.hex(" "))
    (folder / "blob.json").write_text(json.dumps(ext.to_json(blob)))
    (folder / "plan.toml").write_text("[[edit]]\nkernel-id = 1")
    for line in _LINES:
        libraries = _libraries_of(line, folder)
        imports = Command(PYTHON, "-c", f"import {', '.join(libraries)}")
        ours, theirs = medians(extinfo(line, folder), imports, rounds=11)
        yield cost(f"`{line}`", ours, "its imports", theirs)
