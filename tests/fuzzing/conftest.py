import re
import shutil
import subprocess
from pathlib import Path

import pytest

from aicpu_extinfo import fuzzing
from tests.conftest import write

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def compile_parser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harness")
    sources = [write(folder / name, data) for name, data in fuzzing.harness_files().items()]

    def compile_(compiler, *flags, source=HERE / "buggy_parser.c"):
        if not shutil.which(compiler):
            pytest.skip(f"needs {compiler}")
        program = folder / re.sub(r"\W", "", "".join([source.stem, compiler, *flags]))
        command = [compiler, "-g", "-Wall", "-Wextra", "-Werror", *flags, source, *sources, "-o", program]
        subprocess.run(command, check=True)
        return str(program)

    return compile_


@pytest.fixture(scope="session")
def program(compile_parser):
    return compile_parser("cc", "-fsanitize=address")
