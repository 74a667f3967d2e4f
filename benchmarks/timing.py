"""Timing side by side, since only ratios survive a noisy machine."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXTINFO = Path(sys.executable).with_name("extinfo")
_PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def best_times(*jobs, rounds=5):
    """Each job's best time in seconds. The jobs take turns, so that they share the machine's moods."""
    times = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for position, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            times[position] = min(times[position], time.perf_counter() - start)
    return times


def command(*words, codes=(0,), cwd=None):
    def run():
        # A pipe, since grep stops at its first match when it writes to /dev/null.
        done = subprocess.run(list(map(str, words)), capture_output=True, check=False, cwd=cwd)
        if done.returncode not in codes:
            raise SystemExit(f"{words} exited with {done.returncode}: {done.stderr.decode()}")

    return run


def extinfo(*words, codes=(0,)):
    return command(EXTINFO, *words, codes=codes, cwd=tempfile.gettempdir())  # away from our own pyproject.toml


def peak_megabytes(*words, program=EXTINFO):
    output = subprocess.check_output([sys.executable, "-c", _PEAK_MEMORY, program, *map(str, words)])
    return f"{int(output) / 1000:.0f} MB"


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}"
