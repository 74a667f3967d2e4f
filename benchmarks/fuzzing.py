"""Fuzzing a small C parser that has planted bugs, under AddressSanitizer."""

import os
import subprocess

from aicpu_extinfo import fuzzing
from tests.conftest import ROOT

from .timing import EXTINFO, Command, duration, medians, speedup


def _compile(folder, compiler, sanitizers):
    sources = [ROOT / "tests" / "fuzzing" / "buggy_parser.c", ROOT / "aicpu_extinfo" / "fuzzing" / "extinfo_harness.c"]
    subprocess.run([compiler, "-g", f"-fsanitize={sanitizers}", *sources, "-o", folder / compiler], check=True)
    return folder / compiler


def _seconds_for_each_example(*words, seconds=3):
    summary = Command(EXTINFO, "fuzz", "--time", seconds, *words)().stdout.splitlines()[-1]
    return seconds / int(summary.split()[0].replace(b",", b""))


def run(folder):
    program = _compile(folder, "cc", "address")
    by_command = _seconds_for_each_example("--exec", f"{program} {{}} {{inputs}} {{outputs}} {{shape_type}}")
    by_harness = _seconds_for_each_example("--harness", program)
    yield speedup("`--harness`, for each example", by_harness, "`--exec`", by_command)
    (default_run,) = medians(Command(EXTINFO, "fuzz", "--harness", program), rounds=3)
    yield "`--harness`, a default run", duration(default_run), "", ""


def beside_libfuzzer(folder):
    """How many of the planted bugs each finds: we in a default run, and libFuzzer in five seconds with our seeds."""
    from tests.fuzzing.test_harness import BUGS, ONLY_UNDER_GE, UPDATE_FLAGS

    program, target = _compile(folder, "cc", "address"), _compile(folder, "clang", "address,fuzzer")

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
    (seconds,) = medians(lambda: fails("", target, "-runs=200000", *limits), rounds=1)
    yield "libFuzzer, for each example", "", duration(seconds / 200_000), ""
