import re
import shutil
import subprocess
from pathlib import Path

import pytest

from aicpu_extinfo.fuzzing import Answer, Example
from aicpu_extinfo.fuzzing.corpus import harness_files
from aicpu_extinfo.fuzzing.examples import case_of
from tests.conftest import write

HERE = Path(__file__).parent
WAIT = 120  # seconds, after which a test gives up


def headlines(result):
    return [re.sub(r" at \S+:\d+$", "", line) for line in re.findall(r"(?m)^finding: (.*)", result.out)]


def suggested(result):
    return re.findall(r"on purpose: (.*)", result.out)


def judged(judge, data, output="", written=None):
    """The symptoms of a parser that accepts `data`, and is told nothing about the op."""
    return judge.symptoms(Example(case_of(data)), Answer(True, output, written=written), told=())


@pytest.fixture
def nameless_reports(monkeypatch):
    """A sanitizer's report without the names of functions takes a fifteenth of the time."""
    monkeypatch.setenv("ASAN_OPTIONS", "symbolize=0")


@pytest.fixture(scope="session")
def compile_parser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harness")
    sources = [write(folder / name, data) for name, data in harness_files().items()]

    def compile_(compiler, *flags, source=HERE / "buggy_parser.c"):
        if not shutil.which(compiler):
            pytest.skip(f"needs {compiler}")
        program = folder / re.sub(r"\W", "", "".join([source.stem, compiler, *flags]))
        command = [compiler, "-g", "-Wall", "-Wextra", "-Werror", *flags, source, *sources, "-o", program]
        subprocess.run(command, check=True, timeout=WAIT)
        return str(program)

    return compile_


@pytest.fixture(scope="session")
def program(compile_parser):
    return compile_parser("cc", "-fsanitize=address")
