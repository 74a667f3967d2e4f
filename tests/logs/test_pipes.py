"""Reading a live program."""

import io
import os

import pytest

from aicpu_extinfo import logs
from aicpu_extinfo.files import unpacking
from aicpu_extinfo.logs import live
from aicpu_extinfo.logs.report.runs import by_time
from tests.conftest import FIXTURES
from tests.logs.lines import FAILED, STEPS

SCENARIOS = sorted((FIXTURES / "logs" / "incidents").glob("*.log"))


class PausingPipe(io.RawIOBase):
    """It gives one line at a time, and never has the next one ready."""

    def __init__(self, data, silent):
        self._data, self._silent = io.BytesIO(data), silent

    def read(self, size):
        return self._data.readline(size)

    def fileno(self):
        return self._silent


@pytest.fixture
def silent():
    ends = os.pipe()
    yield ends[0]
    for end in ends:
        os.close(end)


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot wait for a pipe")
@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.name)
def test_pauses_only_add_early_versions_to_the_answer(path, silent, monkeypatch):
    monkeypatch.setattr(live, "_QUIET", 0)
    at_once = logs.Search(io.BytesIO(path.read_bytes()))
    slowly = logs.Search(PausingPipe(path.read_bytes(), silent), previews=True)
    [final], batches = list(at_once), list(slowly)
    assert set(by_time(final)) <= {incident for runs in batches for incident in by_time(runs)}
    assert slowly.quoted_logs() == at_once.quoted_logs()
    assert any(batches[:-1]) == bool(final)


def test_pauses_do_not_change_the_json(shell):
    path = FIXTURES / "logs" / "incidents" / "16-host-and-device" / "debug" / "plog"
    paused = shell(f"(head -1 {path}/*; sleep 1.5; tail -n +2 {path}/*) | extinfo log --format json")
    assert paused == shell(f"cat {path}/* | extinfo log --format json")


def test_a_pipe_is_read_to_its_end(run, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_PIPED_SIZE", 1000)
    result = run("log --format json", stdin=f"{STEPS * 20}{FAILED}task_id=2.".encode())
    assert (result.code, [each["task_id"] for each in result.json]) == (0, [2])
    assert "from a pipe" in run("scan", stdin=(STEPS * 20).encode()).err
