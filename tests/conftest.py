import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import hypothesis
import pytest

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "fixtures"
SHARED_MODELS = ROOT.parent / "shared" / "models"
EXTINFO = str(Path(sys.executable).with_name("extinfo"))

hypothesis.settings.register_profile(
    "quick",
    max_examples=100,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.register_profile(
    "long", hypothesis.settings.get_profile("quick"), max_examples=5000, derandomize=False
)
hypothesis.settings.load_profile("quick")

# Under `nohup` or in the background, some signals are ignored, and a child would inherit that. It does not inherit a
# handler. So with one that does nothing, the tests still ignore the signal, and the commands that they start do not.
for number in signal.valid_signals() & {signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", None)}:
    if signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def pytest_addoption(parser):
    parser.addoption(
        "--update", action="store_true", help="rewrite transcripts, doc examples, fixtures and the rules page"
    )


@pytest.fixture
def golden(request):
    """Checks that a file holds `expected`, or with --update makes it so."""

    def check(path, expected):
        data = expected if isinstance(expected, bytes) else expected.encode()
        if request.config.getoption("--update"):
            path.write_bytes(data)
        actual = path.read_bytes()
        assert (actual if isinstance(expected, bytes) else actual.decode()) == expected, (
            f"{path} is stale: run pytest --update"
        )

    return check


class Run(NamedTuple):
    code: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def json(self):
        return json.loads(self.data)


class _Stream(io.TextIOWrapper):
    def __init__(self, data, is_terminal):
        super().__init__(io.BytesIO(data), encoding="utf-8", write_through=True)
        self.is_terminal = is_terminal

    def isatty(self):
        return self.is_terminal


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder. `terminals` names the streams that act as one."""
    from aicpu_extinfo_cli.app import extinfo

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)

    def invoke(*words, stdin=b"", terminals=()):
        arguments = [part for word in words for part in (word.split() if type(word) is str else [os.fspath(word)])]
        streams = {
            name: _Stream(stdin if name == "stdin" else b"", name in terminals)
            for name in ("stdin", "stdout", "stderr")
        }
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as exit_:
            for name, stream in streams.items():
                patch.setattr(sys, name, stream)
            extinfo(arguments, prog_name="extinfo")
        return Run(exit_.value.code, streams["stdout"].buffer.getvalue(), streams["stderr"].buffer.getvalue().decode())

    return invoke


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs a line in bash, with 1 GiB of memory. Gives the exit code and all the output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)  # its data file would hit the limits too
    monkeypatch.setenv("PATH", f"{Path(EXTINFO).parent}:{os.environ['PATH']}")

    def run(line):
        script = f"ulimit -v {1 << 20}; {line}"
        done = subprocess.run(["bash", "-c", script], capture_output=True, timeout=60, stdin=subprocess.DEVNULL)
        text = (done.stdout + done.stderr).decode()
        assert not any(words in text for words in ("Traceback", "Exception ignored", "a bug in extinfo"))
        return done.returncode, text

    return run


class Word(str):
    """One argument for `run`, which splits plain strings at spaces."""

    def __fspath__(self):
        return str(self)


def write(path, data):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path
