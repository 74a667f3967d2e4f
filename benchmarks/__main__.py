"""`python -m benchmarks [GROUP]...` times each feature beside what a user would run instead, and prints tables."""

import argparse
import compileall
import os
import platform
import tempfile
from pathlib import Path

from tests.conftest import ROOT

from . import blobs, dumps, fuzzing, large, logs, models, start

GROUPS = {
    "models": models.run,
    "logs": logs.run,
    "scan": dumps.run,
    "folders": blobs.folders,
    "codec": blobs.codec,
    "repair": blobs.repair,
    "start": start.run,
    "large": large.run,
    "fuzz": fuzzing.run,
}
ONLY_IF_NAMED = {"mutants": fuzzing.mutation}  # it needs clang, and takes half an hour


def main():
    known = GROUPS | ONLY_IF_NAMED
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(known))
    names = parser.parse_args().groups or GROUPS
    if unknown := set(names) - set(known):
        parser.error(f"no group is called {min(unknown)}: choose from {', '.join(known)}")
    for package in ("aicpu_extinfo", "cli"):
        compileall.compile_dir(ROOT / package, quiet=1)  # as an install would
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    for name in names:
        print(f"\n### {name}\n\n| Work | Ours | Beside | Ratio |\n|---|---|---|---|")
        with tempfile.TemporaryDirectory() as scratch:
            for row in known[name](Path(scratch)):
                print(f"| {' | '.join(row)} |", flush=True)


main()
