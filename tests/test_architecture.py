"""What each command loads, and how much it takes to add a record type or a rule."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.conftest import FIXTURES, ROOT

LIBRARY = ROOT / "aicpu_extinfo"


@pytest.mark.parametrize("line", ["validate", "patch --static", "shape --input 0", "parse", "parse --format json"])
def test_a_piped_command_on_a_blob_loads_no_heavy_library(line, tmp_path, monkeypatch):
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)  # coverage loads a TOML parser of its own
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "aicpu_extinfo_cli",
        *line.split(),
        shutil.copy(FIXTURES / "sound/aclnn.bin", tmp_path),
    ]
    loaded = {
        row.rpartition("|")[2].strip()
        for row in subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stderr.decode().splitlines()
    }
    assert loaded & {"construct", "rich", "hypothesis", "google.protobuf", "tomllib", "tomli"} == {"construct"}


@pytest.fixture(scope="module")
def loaded_by_construct():
    """What it loads is not our choice. It imports `pdb`, which imports `json` in newer versions of Python."""
    script = "import sys, construct; print(*sys.modules)"
    environment = {name: value for name, value in os.environ.items() if name != "COVERAGE_PROCESS_CONFIG"}
    return set(subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split())


@pytest.mark.parametrize(
    ("line", "file", "unused"),
    [
        ("parse", "sound/aclnn.bin", {"rules", "editing", "om", "json"}),
        ("--help", "sound/aclnn.bin", {"google.protobuf", "hypothesis"}),
        ("log", "logs/hard/killed/job.log", {"construct", "rules"}),
        ("scan", "sound/aclnn.bin", {"rules", "sources", "json"}),
        ("list", "models/model.om", {"rules", "forms.jsonform", "json"}),
        ("validate", "models/model.om", {"om.placement.situation", "om.placement.reasons", "json"}),
    ],
)
def test_a_command_loads_only_the_parts_that_it_uses(line, file, unused, loaded_by_construct, tmp_path, monkeypatch):
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)
    script = "import sys\nfrom aicpu_extinfo_cli.app import extinfo\ntry: extinfo()\nfinally: print(*sys.modules)"
    command = [sys.executable, "-c", script, line, shutil.copy(FIXTURES / file, tmp_path)]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, text=True).stdout
    loaded = {name.removeprefix("aicpu_extinfo.") for name in output.splitlines()[-1].split()}
    assert "errors" in loaded
    assert loaded & unused <= (loaded_by_construct if "construct" not in unused else set())


NEW_RECORD = """
class Deadline(FixedRecord, type=12, kind="deadline", checked_by=CURRENT):
    ticks = Field(Int64ul)


class Cores(VariableRecord, type=13, kind="cores"):
    cores = Integers(Int8ul)


KINDS = """
NEW_RULE = '''

from ..records import Deadline


@rule(Deadline, """The deadline is zero.\\n\\nIt has passed.\\n\\nSet one.""",
      logged=[Logged("Node[{op}] is late.", "too late")])
def zero_deadline(record, scope):
    if not record.ticks:
        yield Hit(record, "expected a deadline, found 0")
'''


@pytest.mark.slow
def test_a_record_type_and_a_rule_each_take_one_entry(tmp_path, monkeypatch):
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)  # the copy is not ours to measure
    copy = shutil.copytree(LIBRARY, tmp_path / "aicpu_extinfo", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "records.py").write_text((copy / "records.py").read_text().replace("\nKINDS = ", NEW_RECORD))
    with open(copy / "rules" / "values.py", "a") as rules:
        rules.write(NEW_RULE)

    def extinfo(line, stdin=b""):
        command = [sys.executable, "-m", "aicpu_extinfo_cli", *line.split()]
        return subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True).stdout

    blob = extinfo("new --producer aclnn --add deadline")
    document = extinfo("parse --format json", blob)
    (tmp_path / "later.bin").write_bytes(extinfo("build", document.replace(b'"ticks": 0', b'"ticks": 5')))
    assert b"deadline: 0 -> 5" in extinfo("diff - later.bin", blob)
    assert b"deadline, 8 bytes" in extinfo("parse --format hex", blob)
    assert b"warning[zero-deadline]" in extinfo("validate", blob)
    assert b"It has passed." in extinfo("explain zero-deadline")
    listed = extinfo("build", b'{"records": [{"type": "cores", "cores": [4, 7]}]}')
    assert b"cores  [4, 7]" in extinfo("parse", listed).replace(b"cores   ", b"cores  ")
    assert b'"cores": [4, 7]' in extinfo("parse --format json", listed)
    edited = extinfo("patch --add deadline --set deadline.ticks=9 --set cores=1,2 --force", listed)
    assert edited == bytes.fromhex("0d000000 02000000 0102  0c000000 08000000 0900000000000000")
    assert re.search(rb"[1-9]\d* +deadline.*no findings", extinfo("fuzz --examples 0"), re.DOTALL)
    assert b"too late" in extinfo("log", b"Node[a] is late.")
