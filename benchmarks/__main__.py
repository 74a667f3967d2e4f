"""Time every feature beside its peer or its floor: `python -m benchmarks [SECTION]...`. Prints Markdown tables."""

import compileall
import gzip
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import aicpu_extinfo as ext
from aicpu_extinfo import fuzzing, logs, om, scanning
from aicpu_extinfo.logs.wordings import WORDINGS
from aicpu_extinfo.records import SessionInfo, ShapeRecord
from tests.conftest import FIXTURES, ROOT

from . import inputs, peers
from .timing import EXTINFO, best_times, command, duration, extinfo, peak_megabytes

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
    blob, model, log_file = folder / "blob.bin", FIXTURES / "models" / "model.om", FIXTURES / "logs" / "run.log"
    blob.write_bytes(inputs.wide_blob(2))
    (folder / "blob.hex").write_text(blob.read_bytes().hex(" "))
    (folder / "plan.toml").write_text("[[edit]]\nkernel-id = 1")
    protobuf = ", google.protobuf.descriptor_pb2, google.protobuf.message_factory"
    for words, more_imports in (
        (["validate", blob], ""),
        (["patch", blob, "--output", "0", "--shape", "4,8"], ""),
        (["patch", blob, "--plan", folder / "plan.toml"], ", tomllib"),
        (["shape", blob, "--output", "0"], ""),
        (["parse", blob], ""),
        (["parse", folder / "blob.hex"], ""),
        (["diff", blob, blob], ""),
        (["explain", "507018"], ""),
        *(([name, model], protobuf) for name in ("info", "list", "validate")),
        (["log", log_file], ", yara_x"),
        (["scan", blob], ", yara_x"),
    ):
        floor = f"import click, construct{more_imports}"
        ours, theirs = best_times(extinfo(*words), command(PYTHON, "-c", floor), rounds=30)
        yield cost(f"`{' '.join(getattr(word, 'name', word) for word in words)}`", ours, "its imports", theirs)


_LIBRARY_WORK = {
    "`validate`": ext.validate,
    "`to_json`, `from_json`": lambda blob: ext.from_json(json.dumps(ext.to_json(blob))),
    "`parts`": lambda blob: list(ext.parts(blob)),
    "`trace_lines`": lambda blob: list(ext.trace_lines(blob)),
    "`diff`": lambda blob: ext.diff(blob, ext.new("aclnn", inputs=len(blob.inputs), outputs=len(blob.outputs))),
    "`new` with `shapes_from`": lambda blob: ext.new("aclnn", ext.Edits(shapes_from=blob)),
    "`patch` with `drop_inputs`": lambda blob: ext.patch(blob, ext.Edits(drop_inputs=range(len(blob.inputs)))),
    "`read`, every tensor": lambda blob: [each.byte_size for each in ext.read(blob)[0].all_tensors()],
    "`from_text`, hex digits": lambda blob: ext.from_text(bytes(blob).hex(" ")),
    "`from_text`, a dump": lambda blob: ext.from_text(inputs.as_dump(bytes(blob))),
    "`c_lines`, `from_text`": lambda blob: ext.from_text("\n".join(ext.c_lines(blob))),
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
        *(f"parse N.bin --format {style}" for style in ("table", "hex", "trace", "json", "c")),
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
    ours, tenth, in_library, theirs = best_times(
        extinfo("validate", large),
        extinfo("validate", small),
        lambda: all(result.ok for result in ext.check(large)),
        command(PYTHON, peers.__file__, large),
    )
    yield speedup("`check`, 50,000 files, one core", in_library, "compiled construct, parse only", theirs)
    yield speedup("`validate`, 50,000 files", ours, "compiled construct, parse only", theirs)
    yield cost("`validate`, 50,000 files", ours, "a tenth", tenth)
    yield (
        "peak memory, 50,000 files",
        peak_megabytes("validate", large),
        f"a tenth: {peak_megabytes('validate', small)}",
        "",
    )


def models(folder):
    small, large = (inputs.write_model(folder / f"{ops}.om", ops) for ops in (4600, 46_000))
    peer = ("-m", "benchmarks.model_peer", large)
    lines = ["validate M", "list M", "list M --format json", "info M", "list M --all"]
    jobs = [extinfo(*line.replace("M", str(large)).split()) for line in lines]
    *times, in_library, theirs = best_times(*jobs, lambda: ext.read(large), command(PYTHON, *peer))
    beside = f"protobuf ({peak_megabytes(*peer, program=PYTHON)})"
    for line, ours in zip(lines, times, strict=True):
        yield speedup(f"`{line}` ({peak_megabytes(*line.replace('M', str(large)).split())})", ours, beside, theirs)
    yield speedup("`read`", in_library, beside, theirs)

    (folder / "plan.toml").write_text("[[edit]]\nqos = 1")
    (folder / "policy.toml").write_text('[aicpu]\ndeny = ["Cast"]\nmax-ops = 1')
    for line in (
        "parse M --format json",
        "diff M M",
        f"patch M --plan {folder}/plan.toml -o {folder}/new.om",
        f"validate M --config {folder}/policy.toml",
        f"validate M --write-baseline {folder}/baseline.toml",
    ):
        jobs = (extinfo(*line.replace(" M", f" {path}").split(), codes=(0, 1)) for path in (small, large))
        tenth, ours = best_times(*jobs, rounds=3)
        yield cost(f"`{line.replace(f'{folder}/', '')}`", ours, "a tenth", tenth)
    yield tenfold("`om.describe`", lambda ops: lambda: om.describe(om.read_model(folder / f"{ops}.om")), 46_000)
    heavy = inputs.write_model(folder / "heavy.om", 4600, weights=5 << 30)
    ours, theirs = best_times(extinfo("info", heavy), extinfo("info", small), rounds=9)
    yield cost("`info`, 4,600 ops and 5 GiB of weights", ours, "no weights", theirs)


def _drain(search, path):
    with open(path, "rb") as file:
        return list(search(file.read))


def log(folder):
    path, phrases = inputs.write_log(folder / "big.log", 512), folder / "phrases"
    phrases.write_text("".join(f"{keyword}\n" for keyword in [*dict.fromkeys(each.keyword for each in WORDINGS)][:24]))
    ours, in_library, theirs = best_times(
        extinfo("log", path), lambda: logs.find_incidents(path), command("grep", "-cFf", phrases, path), rounds=3
    )
    yield speedup(f"`log`, 512 MiB ({peak_megabytes('log', path)})", ours, "`grep -cFf`, 24 phrases", theirs)
    yield speedup("`find_incidents`, 512 MiB, one core", in_library, "the same", theirs)

    packed = folder / "a.log.gz"
    packed.write_bytes(gzip.compress(inputs.write_log(folder / "a.log", 128).read_bytes(), 1))
    ours, theirs = best_times(extinfo("log", packed), command("zgrep", "-cFf", phrases, packed), rounds=3)
    yield speedup("`log`, 128 MiB in gzip", ours, "`zgrep -cFf`", theirs)

    model = inputs.write_model(folder / "a.om", 4600)
    failures = inputs.write_failures(folder / "failures.log", 100_000, [item.op_name for item in ext.read(model)])
    repeats = inputs.write_failures(folder / "repeats.log", 100_000, different=1)
    for style in ("text", "json"):
        jobs = (extinfo("log", failures, "--format", style, *more) for more in ([], ["--model", model]))
        alone, ours = best_times(*jobs, rounds=2)
        memory = peak_megabytes("log", failures, "--format", style)
        yield cost(f"`log --model`, 100,000 failures, as {style}", ours, f"without the model ({memory})", alone)
    yield cost("`log`, one failure 100,000 times", *best_times(extinfo("log", repeats)), "all different", alone)


def scan(folder):
    path = inputs.write_dump(folder / "dump", 2048)
    grep = command("env", "LC_ALL=C", "grep", "-obUaP", r"\x04\x00\x00\x00\x01\x00\x00\x00", path)
    ours, in_library, theirs = best_times(extinfo("scan", path), lambda: list(scanning.scan_file(path)), grep)
    yield speedup(f"`scan`, 2 GiB ({peak_megabytes('scan', path)})", ours, "`grep -obUaP`", theirs)
    yield speedup("`scan_file`, 2 GiB, one core", in_library, "the same", theirs)
    near = {size: inputs.write_near_matches(folder / f"near{size}", size) for size in (2, 20)}
    yield tenfold("`scan`, 20 MiB of near-matches", lambda size: lambda: _drain(scanning.scan, near[size]), 20)


def _compile(folder, compiler, sanitizers):
    sources = [ROOT / "tests" / "fuzzing" / "buggy_parser.c", ROOT / "aicpu_extinfo" / "fuzzing" / "extinfo_harness.c"]
    subprocess.run([compiler, "-g", f"-fsanitize={sanitizers}", *sources, "-o", folder / compiler], check=True)
    return folder / compiler


def _examples_per_second(*words, seconds=5):
    text = subprocess.check_output([EXTINFO, "fuzz", "--time", str(seconds), *words], text=True)
    return int(text.splitlines()[-1].split()[0].replace(",", "")) / seconds


def fuzz(folder):
    program = _compile(folder, "cc", "address")
    by_command = _examples_per_second("--exec", f"{program} {{}} {{inputs}} {{outputs}} {{shape_type}}")
    by_harness = _examples_per_second("--harness", program)
    yield speedup("`--harness`, for each example", 1 / by_harness, "`--exec`", 1 / by_command)
    yield "`--harness`, a default run", duration(*best_times(extinfo("fuzz", "--harness", program))), "", ""
    if shutil.which("clang"):
        yield from _beside_libfuzzer(folder, program, _compile(folder, "clang", "address,fuzzer"))


def _beside_libfuzzer(folder, program, target):
    """How many of the planted bugs each finds: we in a default run, and libFuzzer in five seconds with our seeds."""
    from tests.fuzzing.test_harness import BUGS, ONLY_UNDER_GE, UPDATE_FLAGS

    def fails(bug, *words):
        return subprocess.run(words, env=os.environ | {"BUG": bug}, cwd=folder, capture_output=True).returncode != 0

    (folder / "seeds").mkdir()
    for name, data in fuzzing.corpus_files(200).items():
        (folder / "seeds" / name).write_bytes(data)
    bugs, limits = BUGS | ONLY_UNDER_GE, ("-timeout=1", "-close_fd_mask=1", "-dict=seeds/extinfo.dict", "seeds")
    flags = ("--harness", program, "--runtime", "ge", "--expect-patch", UPDATE_FLAGS, "--timeout", "0.5")
    ours = sum(fails(bug, EXTINFO, "fuzz", *flags) for bug in bugs)
    theirs = sum(fails(bug, target, "-max_total_time=5", *limits) for bug in bugs)
    yield f"planted bugs found, of {len(bugs)}", str(ours), f"libFuzzer: {theirs}", ""
    (seconds,) = best_times(lambda: fails("", target, "-runs=200000", *limits), rounds=1)
    yield "libFuzzer, for each example", "", duration(seconds / 200_000), ""


SECTIONS = {each.__name__: each for each in (codec, start, library, commands, folders, models, log, scan, fuzz)}

compileall.compile_dir(Path(__file__).parents[1] / "aicpu_extinfo", quiet=1)  # as an install would
compileall.compile_dir(Path(__file__).parents[1] / "cli", quiet=1)
print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
for name in sys.argv[1:] or SECTIONS:
    print(f"\n### {name}\n\n| Work | Ours | Beside | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for row in SECTIONS[name](Path(scratch)):
            print(f"| {' | '.join(row)} |", flush=True)
