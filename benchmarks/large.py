"""Very large blobs, each beside one of a tenth the size. No work may grow faster than its input."""

import base64
import json
from functools import partial

import aicpu_extinfo as ext
from tests import blobs

from .blobs import wide_blob
from .timing import cost, extinfo, medians

_LIBRARY_WORK = {
    "`validate`": ext.validate,
    "`to_json`, `from_json`": lambda blob: ext.from_json(json.dumps(ext.to_json(blob))),
    "`parts`": lambda blob: list(ext.parts(blob)),
    "`trace_lines`": lambda blob: list(ext.trace_lines(blob)),
    "`c_lines`": lambda blob: list(ext.c_lines(blob)),
    "`diff`": lambda blob: ext.diff(blob, ext.new("aclnn", inputs=len(blob.inputs), outputs=len(blob.outputs))),
    "`new` with `shapes_from`": lambda blob: ext.new("aclnn", ext.Edits(shapes_from=blob)),
    "`patch` with `drop_inputs`": lambda blob: ext.patch(blob, ext.Edits(drop_inputs=range(len(blob.inputs)))),
    "`read`, every tensor": lambda blob: [each.byte_size for each in ext.read(blob)[0].all_tensors()],
}
_TEXT_FORMS = {
    "hex digits": lambda data: data.hex(" "),
    "base64": lambda data: base64.encodebytes(data).decode(),
    "a dump": lambda data: "".join(f"{at:08x}: {data[at : at + 16].hex(' ', -2)}\n" for at in range(0, len(data), 16)),
    "a C array": lambda data: f"char blob[] = {{0x{data.hex(',').replace(',', ', 0x')}}};",
    "a string literal": repr,
}
_LINES = (
    *(f"parse N.bin --format {style}" for style in ("table", "hex")),
    "validate N.bin --format sarif",
    "diff N.bin N.other",
)


def _tenfold(label, work, large, small):
    ours, tenth = medians(partial(work, large), partial(work, small), rounds=3)
    return cost(label, ours, "a tenth", tenth)


def run(folder):
    large, small = wide_blob(5000), wide_blob(500)
    for name, work in _LIBRARY_WORK.items():
        yield _tenfold(f"{name}, 5,000 tensors", work, ext.parse(large), ext.parse(small))
    yield _tenfold("`validate`, 60,000 records", ext.validate, blobs.ge_cpu() * 10_000, blobs.ge_cpu() * 1000)

    for tensors in (5000, 500):
        for suffix in ("bin", "other"):
            (folder / f"{tensors}.{suffix}").write_bytes(wide_blob(tensors))
    for line in _LINES:
        jobs = (extinfo(line.replace("N.", f"{tensors}."), folder) for tensors in (5000, 500))
        ours, tenth = medians(*jobs, rounds=3)
        yield cost(f"`{line}`, 5,000 tensors", ours, "a tenth", tenth)

    large, small = wide_blob(60_000), wide_blob(6000)
    for name, spell in _TEXT_FORMS.items():
        yield _tenfold(f"`from_text`, 4 MiB as {name}", ext.from_text, spell(large), spell(small))
