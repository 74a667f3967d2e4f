"""Fuzzing the manual's example handler under AddressSanitizer: how fast, and how many of its mutants are killed."""

import os
import re
import shutil
import subprocess

from aicpu_extinfo.fuzzing.corpus import corpus_files, harness_files
from tests.conftest import ROOT, write

from .mutants import mutants
from .timing import EXTINFO, Command, duration, medians, speedup

HANDLER = re.sub(r"(?m)^#(ifdef FIXED|endif)\n", "", (ROOT / "docs" / "examples" / "handler.cc").read_text())
LIBFUZZER_SECONDS = 2  # about as long as a default run of ours

# The mutants that behave as the handler does, by a part of their changed line. Each was read, by a language model.
EQUIVALENT = {
    # No count, index, rank or offset is large enough for the narrower or signed type to matter.
    "Handler(int32_t inputs",
    "inputs, int32_t outputs",
    "blob, uint32_t size",
    "uint32_t offset = 0",
    "int32_t Count(",
    "is_output, int32_t index",
    "for (int32_t axis",
    "for (uint8_t axis",
    "dims, int32_t rank",
    "t kMaxRank = 8",
    "t kEntrySize = 68",
    "int32_t counts_[2]",
    "int16_t shape_type",  # an op's shape type is 1 to 4
    # A negative length becomes a huge size_t, and is rejected all the same.
    "const int32_t length",
    "length = Load<int32_t>",
    "payload, int32_t length",
    # Another check, or the range of the type, leaves no value on which the two differ.
    "size > 1",
    "dim <= kEnd",
    "rank >= kMaxRank) return",
    # A spare element.
    "counts_[3];",
    "entries_[3] =",
}


class Builder:
    """Compiles the harness and the standard headers once, and then one handler after another."""

    def __init__(self, folder, compiler, sanitizers):
        self._command = [compiler, "-g", "-w", f"-fsanitize={sanitizers}"]
        self._folder = folder / compiler
        ((name, harness),) = harness_files().items()
        write(self._folder / name, harness)
        write(self._folder / "common.h", "\n".join(re.findall(r"#include <.*", HANDLER)))
        assert self._runs("-x", "c++", "-c", name, "-o", "harness.o")
        assert self._runs("-x", "c++-header", "common.h", "-o", "common.h.gch")

    def _runs(self, *words):
        return subprocess.run([*self._command, *words], cwd=self._folder, capture_output=True).returncode == 0

    def program(self, source):
        """None if the source does not compile."""
        write(self._folder / "handler.cc", source)
        compiles = self._runs("-include", "common.h", "handler.cc", "harness.o", "-o", "handler")
        return self._folder / "handler" if compiles else None


def _seconds_for_each_example(*words, seconds=15):
    summary = Command(EXTINFO, "fuzz", "--time", seconds, *words)().stdout.splitlines()[-1]
    return seconds / int(summary.split()[0].replace(b",", b""))


def run(folder):
    program = Builder(folder, "g++", "address").program(HANDLER)
    by_command = _seconds_for_each_example("--exec", f"{program} {{}} {{inputs}} {{outputs}} {{shape_type}}")
    by_harness = _seconds_for_each_example("--harness", program)
    yield speedup("`--harness`, for each example", by_harness, "`--exec`", by_command)
    (default_run,) = medians(Command(EXTINFO, "fuzz", "--harness", program), rounds=3)
    yield "`--harness`, a default run", duration(default_run), "", ""


def _findings(program):
    out = program.with_name("findings")
    shutil.rmtree(out, ignore_errors=True)
    return Command(EXTINFO, "fuzz", "--harness", program, "--runtime", "ge", "-o", out)().stdout.count(b"finding: ")


def _libfuzzer_fails(program, seeds):
    corpus = program.with_name("corpus")  # libFuzzer adds to the first folder that it is given
    shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir()
    limits = f"-max_total_time={LIBFUZZER_SECONDS}", "-timeout=2", "-close_fd_mask=1", "-seed=1"
    command = [program, *limits, f"-dict={seeds}/extinfo.dict", corpus, seeds]
    return subprocess.run(command, cwd=program.parent, capture_output=True).returncode != 0


def mutation(folder):
    """Only the class is mutated, and not the wrapper. We get a run with --runtime ge, and libFuzzer gets our seeds."""
    os.environ["ASAN_OPTIONS"] = "symbolize=0"  # a report with names takes 15 times as long, and tells no more here
    ours, theirs = Builder(folder, "g++", "address"), Builder(folder, "clang++", "address,fuzzer")
    seeds = folder / "seeds"
    for name, data in corpus_files(200).items():
        write(seeds / name, data)
    assert (_findings(ours.program(HANDLER)), _libfuzzer_fails(theirs.program(HANDLER), seeds)) == (0, False)
    lines = HANDLER.split("\n")
    made = list(mutants(HANDLER, range(lines.index("class Handler {"), lines.index("};"))))
    findings, by_libfuzzer, equivalent = [], 0, 0
    for mutant in made:
        if program := ours.program(mutant.source):
            count = _findings(program)
            if not count and any(part in mutant.change for part in EQUIVALENT):
                equivalent += 1
                continue
            findings.append(count)
            target = theirs.program(mutant.source)
            by_libfuzzer += bool(target) and _libfuzzer_fails(target, seeds)
            if count not in (1, 2):
                yield f"`{mutant.change}`".replace("|", "\\|"), f"{count} findings", "", ""
    yield "mutants", f"{len(made)} made, {len(findings) + equivalent} compile, {equivalent} are equivalent", "", ""
    killed = sum(map(bool, findings))
    yield f"killed, of {len(findings)}", str(killed), f"libFuzzer: {by_libfuzzer}", f"{killed / len(findings):.1%}"
    yield "killed with one finding, and with two", f"{findings.count(1)} and {findings.count(2)}", "", ""
