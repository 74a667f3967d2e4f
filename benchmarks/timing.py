"""Timing side by side, since only ratios survive a noisy machine."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PYTHON = sys.executable
EXTINFO = Path(PYTHON).with_name("extinfo")

# A child's peak counts the memory of the process that started it, so a small one stands in between.
_PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def medians(*jobs, rounds=5):
    """Each job's median time in seconds. The jobs take turns, so that a busy moment slows all of them."""
    times = [[] for _ in jobs]
    for _ in range(rounds):
        for job, its_times in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            its_times.append(time.perf_counter() - start)
    return [statistics.median(its_times) for its_times in times]


class Command:
    """A job that runs a program. Exit 1 is an answer, such as a difference. Any higher code stops the benchmarks."""

    def __init__(self, *words, folder=None, **variables):
        self._words = list(map(str, words))
        # By default away from our own pyproject.toml, which `validate` would read.
        self._options = {"cwd": folder or tempfile.gettempdir(), "env": os.environ | variables}

    def __call__(self):
        # A pipe, since grep stops at its first match when it writes to /dev/null.
        done = subprocess.run(self._words, capture_output=True, check=False, **self._options)
        if done.returncode not in (0, 1) or b"Traceback" in done.stderr:
            raise SystemExit(f"{self._words} exited with {done.returncode}: {done.stderr.decode()}")
        return done

    def peak_memory(self):
        kibibytes = subprocess.check_output([PYTHON, "-c", _PEAK_MEMORY, *self._words], **self._options)
        return f"{int(kibibytes) >> 10} MiB"


def extinfo(line, folder, **variables):
    return Command(EXTINFO, *line.split(), folder=folder, **variables)


def grep(line, folder, program="grep"):
    return Command(program, *line.split(), folder=folder, LC_ALL="C")  # its quickest locale


def duration(seconds):
    if seconds >= 1:
        return f"{seconds:.3g} s"
    if seconds >= 1e-3:
        return f"{seconds * 1e3:.3g} ms"
    return f"{seconds * 1e6:.3g} us"


def speedup(work, ours, peer, theirs):
    """A row for work that another tool does too."""
    return work, duration(ours), f"{peer}: {duration(theirs)}", f"{theirs / ours:.2f}x as fast"


def cost(work, ours, lesser_work, its_time):
    """A row for work beside a part of itself."""
    return work, duration(ours), f"{lesser_work}: {duration(its_time)}", f"{ours / its_time:.2f}x the time"
