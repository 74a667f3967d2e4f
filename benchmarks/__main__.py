"""Time every feature beside its peer or its floor: `python -m benchmarks [SECTION]...`. Prints Markdown tables."""

import compileall
import json
import os
import platform
import sys
import tempfile
from pathlib import Path

import aicpu_extinfo as ext
from aicpu_extinfo import logs, om, scanning
from aicpu_extinfo.records import SessionInfo, ShapeRecord

from . import inputs, peers
from .timing import best_times, command, duration, extinfo, peak_megabytes

PYTHON = sys.executable


def speedup(work, ours, peer, theirs):
    return work, duration(ours), f"{peer}: {duration(theirs)}", f"{theirs / ours:.2f}x as fast"


def cost(work, ours, floor, theirs):
    return work, duration(ours), f"{floor}: {duration(theirs)}", f"{ours / theirs:.2f}x the time"


def tenfold(work, make_job, size, rounds=3):
    small, large = best_times(make_job(size // 10), make_job(size), rounds=rounds)
    return cost(work, large, "a tenth", small)


def decode(data):
    values = []
    for record in ext.parse(data).records:
        values.append(record.type)
        if isinstance(record, ShapeRecord):
            values += [tensor.shape for tensor in record.tensors]
        elif isinstance(record, SessionInfo):
            values += (record.session_id, record.kernel_id, record.flag)
    return values


def codec(folder):
    decoders = decode, peers.decode_with_construct, peers.cstruct_decoder()
    for label, blobs in (("mixed blobs", inputs.mixed_blobs(2000)), ("5,000 tensors", [inputs.wide_blob(5000)])):
        if any(decoder(data) != decode(data) for decoder in decoders for data in blobs):
            raise SystemExit("the decoders disagree")
        times = best_times(
            *(lambda d=decoder, b=blobs: [d(data) and None for data in b] for decoder in decoders), rounds=9
        )
        ours, *theirs = (seconds / len(blobs) for seconds in times)
        peer = "compiled construct" if theirs[0] < theirs[1] else "dissect.cstruct"
        yield speedup(f"decode, {label}", ours, peer, min(theirs))
        parsed = [(ext.parse(data), peers.BLOB.parse(data)) for data in blobs]
        edits = [ext.TensorEdit("output", 0, (4, 8))]
        ours, theirs = best_times(
            lambda p=parsed, e=edits: [ext.set_tensors(blob, e).to_bytes() for blob, _ in p],
            lambda p=parsed: [peers.BLOB.build(records) for _, records in p],
        )
        yield speedup(f"edit and serialize, {label}", ours / len(blobs), "construct's build", theirs / len(blobs))


def start(folder):
    blob = folder / "blob.bin"
    blob.write_bytes(inputs.wide_blob(2))
    imports = "import click, construct"
    for words, floor in (
        (["validate"], imports),
        (["patch", "--output", "0", "--shape", "4,8"], imports),
        (["shape", "--output", "0"], imports),
        (["parse"], imports + ", rich.console, rich.table"),
    ):
        ours, theirs = best_times(extinfo(*words, blob), command(PYTHON, "-c", floor), rounds=40)
        yield cost(f"`{words[0]}` on one blob", ours, f"`{floor}`", theirs)


_LIBRARY_WORK = {
    "`validate`": ext.validate,
    "`to_json`, `from_json`": lambda blob: ext.from_json(json.dumps(ext.to_json(blob))),
    "`parts`": lambda blob: list(ext.parts(blob)),
    "`trace_lines`": lambda blob: list(ext.trace_lines(blob)),
    "`diff`": lambda blob: ext.diff(blob, ext.new("aclnn", inputs=len(blob.inputs), outputs=len(blob.outputs))),
    "`new` with `shapes_from`": lambda blob: ext.new("aclnn", ext.Edits(shapes_from=blob)),
    "`patch` with `drop_inputs`": lambda blob: ext.patch(blob, ext.Edits(drop_inputs=range(len(blob.inputs)))),
    "`from_text`": lambda blob: ext.from_text(blob.to_bytes().hex(" "), "hex"),
}


def library(folder):
    for name, work in _LIBRARY_WORK.items():
        sizes = [ext.parse(inputs.wide_blob(tensors)) for tensors in (2, 500, 5000)]
        tiny, small, large = best_times(*(lambda w=work, b=blob: w(b) for blob in sizes), rounds=15)
        yield cost(f"{name}, 5,000 tensors (2: {duration(tiny)})", large, "a tenth", small)
    yield tenfold("`validate`, 60,000 records", lambda n: lambda d=inputs.long_blob(n): ext.validate(d), 60_000, 9)  # noqa: B008


def commands(folder):
    for tensors in (2, 500, 5000):
        data = inputs.wide_blob(tensors)
        (folder / f"{tensors}.bin").write_bytes(data)
        (folder / f"{tensors}.other").write_bytes(inputs.wide_blob(tensors))
        (folder / f"{tensors}.json").write_text(json.dumps(ext.to_json(ext.parse(data))))
    for line in (
        *(f"parse N.bin --format {style}" for style in ("table", "hex", "trace", "json")),
        "validate N.bin --format sarif",
        "build N.json",
        "diff N.bin N.other",
        "patch N.bin --shapes-from N.other",
        "patch N.bin --drop-input 0 --op-name x --add async_wait",
        "new --producer aclnn --shapes-from N.bin",
    ):
        jobs = (extinfo(*line.replace("N.", f"{folder}/{n}.").split(), codes=(0, 1)) for n in (2, 500, 5000))
        tiny, small, large = best_times(*jobs)
        yield cost(f"`{line}`, 5,000 tensors (2: {duration(tiny)})", large, "a tenth", small)


def folders(folder):
    small, large = (inputs.write_folder(folder / str(files), files) for files in (5000, 50_000))
    ours, tenth, theirs = best_times(
        extinfo("validate", large), extinfo("validate", small), command(PYTHON, peers.__file__, large)
    )
    yield speedup("`validate`, 50,000 files", ours, "compiled construct, parse only", theirs)
    yield cost("`validate`, 50,000 files", ours, "a tenth", tenth)
    yield (
        "peak memory, 50,000 files",
        peak_megabytes("validate", large),
        f"a tenth: {peak_megabytes('validate', small)}",
        "",
    )


def models(folder):
    small, large = (inputs.write_model(folder / f"{ops}.om", ops) for ops in (2000, 20_000))
    heavy = inputs.write_model(folder / "heavy.om", 2000, weights=5 << 30)
    ours, theirs = best_times(extinfo("validate", heavy), extinfo("validate", small), rounds=9)
    yield cost(f"`validate`, 5 GiB of weights ({peak_megabytes('validate', heavy)})", ours, "no weights", theirs)
    yield tenfold("`read_model`, 20,000 ops", lambda ops: lambda: om.read_model(folder / f"{ops}.om"), 20_000)
    for line in ("validate M", "list M", "list M --all", "parse M --format json", "diff M M", "patch M --op * --qos 1"):
        tenth, ours = best_times(*(extinfo(*line.replace("M", str(path)).split()) for path in (small, large)), rounds=3)
        yield cost(f"`{line}`, 20,000 ops", ours, "a tenth", tenth)


def _drain(search, path):
    with open(path, "rb") as file:
        return list(search(file.read))


def log(folder):
    path = inputs.write_log(folder / "big.log", 1024)
    phrases = "kernel execut|parse ext|ext_info format error|Parse extend"
    ours, in_library, theirs = best_times(
        extinfo("log", path), lambda: _drain(logs.find_failures, path), command("grep", "-cE", phrases, path), rounds=3
    )
    yield cost(f"`log`, 1 GiB ({peak_megabytes('log', path)})", ours, "`grep -cE`, four phrases", theirs)
    yield cost("`find_failures`, 1 GiB", in_library, "the same", theirs)


def scan(folder):
    path = inputs.write_dump(folder / "dump", 512)
    grep = command("env", "LC_ALL=C", "grep", "-obUaP", r"\x04\x00\x00\x00\x01\x00\x00\x00", path)
    ours, in_library, theirs = best_times(extinfo("scan", path), lambda: _drain(scanning.scan, path), grep)
    yield speedup(f"`scan`, 512 MiB ({peak_megabytes('scan', path)})", ours, "`grep -obUaP`", theirs)
    yield speedup("`scanning.scan`, 512 MiB", in_library, "the same", theirs)
    near = {size: inputs.write_near_matches(folder / f"near{size}", size) for size in (2, 20)}
    yield tenfold("`scanning.scan`, 20 MiB of near-matches", lambda size: lambda: _drain(scanning.scan, near[size]), 20)


def fuzz(folder):
    accepts_all = ("fuzz", "--exec", "true {}", "-o", folder)
    runs = (extinfo(*accepts_all, "--examples", examples, codes=[1]) for examples in (200, 2200))
    short, long, child = best_times(*runs, command("true"), rounds=3)
    yield "`fuzz --exec`, for each example", duration((long - short) / 2000), f"the child alone: {duration(child)}", ""
    yield "`fuzz --exec 'true {}'`, whole run", duration(short), "", ""


SECTIONS = {each.__name__: each for each in (codec, start, library, commands, folders, models, log, scan, fuzz)}

compileall.compile_dir(Path(__file__).parents[1] / "aicpu_extinfo", quiet=1)  # as an install would
compileall.compile_dir(Path(__file__).parents[1] / "cli", quiet=1)
print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
for name in sys.argv[1:] or SECTIONS:
    print(f"\n### {name}\n\n| Work | Ours | Beside | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for row in SECTIONS[name](Path(scratch)):
            print(f"| {' | '.join(row)} |", flush=True)
