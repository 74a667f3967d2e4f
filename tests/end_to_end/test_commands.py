"""What holds for every command, and what transcripts cannot show: terminals, files, and hostile names."""

import csv
import io
import json
import os
import re
import shutil
import stat
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest
from aicpu_extinfo_cli import progress

import aicpu_extinfo as ext
from aicpu_extinfo.files import parallel
from tests import blobs as b, models as m
from tests.conftest import FIXTURES, Word, write

COMMANDS = "parse validate patch shape diff build new explain info list extract log scan fuzz".split()  # noqa: SIM905
TTY = ("stdout", "stderr")
EVIL = "=1+1\x1b[2J\x9b\x7f\u202e[bold red]x[/]</a>&\r\n::error::boom ##[error]%0A ../../up"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_and_fits_80_columns(name, run):
    result = run(name, "--help")
    assert f"\n    extinfo {name}" in result.out.partition("Examples:")[2]
    assert max(map(len, result.out.splitlines())) <= 80


@pytest.mark.parametrize(
    "line", ["parse", "validate", "patch --static", "shape --input 0", "build", "list", "extract -o x", "log", "scan"]
)
def test_no_command_waits_for_a_terminal(line, run):
    result = run(line, terminals=["stdin"])
    assert (result.code, "no input" in result.err) == (2, True)


@pytest.mark.parametrize(
    "line", ["new --producer aclnn", "build a.json", "shape a.bin --input 0 --as int64", "patch a.bin --static -o -"]
)
def test_binary_never_reaches_a_terminal(line, run):
    write("a.json", run("parse --format json", write("a.bin", b.aclnn())).data)
    result = run(line, terminals=TTY)
    assert (result.code, result.data, "-o FILE" in result.err) == (2, b"", True)


def test_patch_on_a_terminal_shows_what_would_change(run):
    result = run("patch --output 0 --shape 4,8", write("a.bin", b.aclnn()), terminals=TTY)
    assert "output 0 shape: [2, 3] -> [4, 8]" in result.out
    assert (result.code, "--in-place" in result.err, Path("a.bin").read_bytes()) == (0, True, b.aclnn())


@pytest.mark.parametrize(
    "line", ["parse a.bin", "parse a.bin --format hex", "validate a.bin", "explain", "explain stray-bytes"]
)
def test_colour_and_width_follow_the_stream(line, run, monkeypatch):
    write("a.bin", b.aclnn(op="long/" * 30) + b"\n")
    piped, coloured = run(line), run(line, terminals=TTY)
    monkeypatch.setenv("NO_COLOR", "1")
    plain = run(line, terminals=TTY)
    assert "\x1b[" in coloured.out
    assert "\x1b" not in piped.out + piped.err + plain.out + plain.err
    assert all(len(row) <= 80 or "long/" * 30 in row for row in plain.out.splitlines())
    assert line != "parse a.bin" or "long/" * 30 in piped.out


def test_a_long_table_stays_aligned_in_colour(run):
    ops = m.graph(m.op(1, "first", "模型"), m.op(2, "second", "abcd"))
    write("a.om", m.om(m.partitions(ops, [m.kernel(1), m.kernel(2)] * 200)))
    first, second = click.unstyle(run("list a.om --all", terminals=TTY).out).splitlines()[2:4]
    assert second.index("second") - first.index("first") == 2  # each Chinese character is two columns wide


@pytest.mark.parametrize("terminals", [(), TTY])
@pytest.mark.parametrize(
    "line",
    [
        *(f"parse a.om --format {style}" for style in ("table", "hex", "trace", "json")),
        *(f"validate . --format {style}" for style in ("text", "json", "junit", "sarif")),
        *(f"list a.om --all --format {style}" for style in ("table", "json", "csv")),
        "list a.om",
        "info a.om",
        "parse a.om --format c",
        "diff a.om b.om",
        "extract a.om -o out",
        "scan a.om -o out",
        "log a.log --model a.om",
        "patch a.om --op * --static",
    ],
)
def test_hostile_names_stay_text(line, terminals, run, monkeypatch, tmp_path):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr("aicpu_extinfo_cli.progress._PATIENCE", 3600)  # on a slow machine, the bar would show
    write("a.om", m.single(b.ge_tf(op=EVIL + "!"), m.op(3, EVIL, EVIL), name=b"\x1b[2J"))
    write("b.om", m.single())
    write("::error::\x1b[2J\n.bin", b.ge_tf()[:-1])
    write("a.log", "Node[::error::\x1b[2J] parse ext info failed as ext info is empty.")
    result = run(line, terminals=terminals)
    text = result.out + result.err
    assert text.replace("\n", "").replace("─", "").isascii()
    assert text.replace("\n", "").isprintable()
    assert "##[" not in text
    assert not any(row.lstrip().startswith("::") for row in text.splitlines())
    assert {path.parent for path in tmp_path.rglob("*.bin")} <= {tmp_path, tmp_path / "out"}


def test_names_survive_in_the_formats_for_programs(run):
    write("a,b:c.om", m.single(b.ge_tf(op="other"), m.op(3, EVIL)))
    assert run("list --format json a,b:c.om").json[0]["op_name"] == EVIL
    assert "[bold red]x[/]" in run("list a,b:c.om").out
    (row,) = csv.DictReader(io.StringIO(run("list --format csv a,b:c.om").out))
    assert (row["op_name"][:5], row["input_shapes"]) == ("'=1+1", "2,3")
    (line,) = run("validate --format github a,b:c.om").out.splitlines()
    assert line.startswith("::warning file=a%2Cb%3Ac.om,title=name-differs::=1+1\\x1b")
    assert "%0D%0A::error::boom" in line
    assert "%250A" in line
    suites = ElementTree.fromstring(run("validate --strict --format junit a,b:c.om").data)
    assert "</a>&" in suites.find("*/testcase/failure").get("message")


def test_sarif(run):
    write("a b.bin", b.ge_tf() + b"\n")
    write("t.hex", "00")
    (sarif_run,) = run("validate --format sarif", Word("a b.bin"), "gone.bin").json["runs"]
    (result,) = sarif_run["results"]
    assert sarif_run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "stray-bytes"
    region = {"byteOffset": 204, "byteLength": 1}
    assert result["locations"] == [{"physicalLocation": {"artifactLocation": {"uri": "a%20b.bin"}, "region": region}}]
    assert sarif_run["invocations"][0]["executionSuccessful"] is False
    (result,) = run("validate --format sarif --from hex", Path("t.hex").absolute()).json["runs"][0]["results"]
    assert result["locations"] == [
        {
            "physicalLocation": {
                "artifactLocation": {"uri": Path("t.hex").absolute().as_uri()},
                "region": {"startLine": 1},
            }
        }
    ]


def test_a_sarif_region_is_a_range_of_bytes_inside_its_file(run):
    write("extinfo.toml", "[aicpu]\nmax-ops = 0")
    shutil.copytree(FIXTURES / "faulty", "d")
    results = run("validate d --format sarif").json["runs"][0]["results"]
    assert len(results) > 30
    for result in results:
        place = result["locations"][0]["physicalLocation"]
        if result["ruleId"] == "too-many-ops":
            assert "region" not in place
        else:
            assert place["region"].keys() == {"byteOffset", "byteLength"}
            assert sum(place["region"].values()) <= os.path.getsize(place["artifactLocation"]["uri"])


def test_report_goes_to_its_file_and_text_to_the_console(run):
    result = run("validate --format json --report r.json", write("a.bin", b""), terminals=TTY)
    assert (result.code, "error[empty-blob]" in result.out) == (1, True)
    assert json.loads(Path("r.json").read_text())["results"][0]["ok"] is False


def sources(result):
    return [each["source"].replace(os.sep, "/") for each in result.json["results"]]


def test_folders(run):
    for name in ("d/b.bin", "d/a/deep/C.BIN", "d/data/x.bin", "d/notes.txt", "elsewhere/e.bin"):
        write(name, b.ge_cpu())
    write("d/m.om", m.single())
    os.symlink("../elsewhere", "d/link")
    os.symlink("..", "d/a/loop")
    os.mkfifo("d/pipe.bin")
    assert sources(run("validate d --format json")) == [
        "d/b.bin",
        "d/m.om",
        "d/a/deep/C.BIN",
        "d/data/x.bin",
        "d/link/e.bin",
    ]
    assert sources(run("validate d/ --format json --exclude data/ --exclude **/deep/* --exclude *.om")) == [
        "d/b.bin",
        "d/link/e.bin",
    ]
    assert sources(run("validate d --format json --exclude d/data --glob x.* --glob *.txt")) == ["d/notes.txt"]
    assert run("validate d --glob *.nothing").code == 2


@pytest.mark.parametrize("size", [24, 8192, 5 << 20])
def test_a_raw_tensor_in_a_folder_gets_one_finding(size, run):
    write("d/tensor.bin", bytes(size))
    write("d/wide.bin", b.ge_cpu([[1]] * 200))
    result = run("validate d --format json")
    assert [[finding["rule"] for finding in each["findings"]] for each in result.json["results"]] == [
        ["not-a-blob"],
        [],
    ]
    assert (result.code, run("validate d --ignore not-a-blob").code) == (1, 0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_many_files_keep_their_order_across_processes(run, monkeypatch):
    monkeypatch.setattr(parallel, "_SOLO_SECONDS", 0)
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    names = [write(f"d/{number:03}.bin", b.ge_cpu() + b"\n" * (number == 77)).as_posix() for number in range(300)]
    result = run("validate d --format json", terminals=["stderr"])
    assert (result.code, sources(result)) == (1, names)
    assert [each["ok"] for each in result.json["results"]] == [number != 77 for number in range(300)]
    assert "checking files" in result.err
    assert set(parallel.on_processes(process_id, range(100))) - {os.getpid()}, "no worker process took part"


def process_id(_):
    return os.getpid()


def test_validate_gives_its_files_to_the_workers(run, monkeypatch):
    given = []
    monkeypatch.setattr(
        "aicpu_extinfo.gate.run.on_processes",
        lambda work, batches: (given.extend(each) or work(each) for each in batches),
    )
    write("d/a.bin", b.ge_cpu())
    assert (run("validate d").code, given) == (0, [os.path.join("d", "a.bin")])


def test_a_write_keeps_the_mode_and_goes_through_a_link(run):
    write("real/a.bin", b.ge_cpu()).chmod(0o640)
    os.symlink("real/a.bin", "link.bin")
    assert run("patch link.bin --shape-type 2 --in-place").code == 0
    assert (os.readlink("link.bin"), os.listdir("real")) == ("real/a.bin", ["a.bin"])
    assert (Path("real/a.bin").read_bytes(), stat.S_IMODE(os.stat("link.bin").st_mode)) == (b.ge_cpu(kind=2), 0o640)


def test_a_device_is_written_to_and_not_replaced(run):
    assert run("new --producer aclnn -o /dev/null").code == 0
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("patch a.bin --output 5 --shape 1 --in-place", 1),
        ("patch a.bin --event-id 1 -o b.bin", 1),
        ("build b.bin -o a.bin", 1),
        ("patch a.bin --static --in-place -o b.bin", 2),
        ("patch a.bin --static --in-place --from hex", 2),
        ("patch /dev/null --add bitmap --in-place", 2),
        ("validate --report a.bin b.bin", 2),
        ("patch a.bin --static -o missing/b.bin", 2),
    ],
)
def test_a_failed_command_leaves_every_file_as_it_was(line, code, run):
    files = {"a.bin": b.ge_cpu(), "b.bin": b"{}"}
    for name, data in files.items():
        write(name, data)
    assert run(line).code == code
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == files


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("extinfo va", ["validate"]),
        ("extinfo explain pay", ["payload-overrun"]),
        ("extinfo patch --placement host_o", ["host_only"]),
    ],
)
def test_shell_completion(words, expected, run, monkeypatch):
    monkeypatch.setenv("_EXTINFO_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", words)
    monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
    assert [line.partition(",")[2] for line in run().out.split()] == expected


def test_parse_shows_several_files_in_turn_and_goes_on_after_a_bad_one(run):
    paths = [write("a.bin", b.aclnn()), "gone.bin", write("m.om", m.single()), write("cut.bin", b.aclnn()[:-1])]
    text, listed = run("parse", *paths), run("parse --format json", *paths)
    assert (text.code, "gone.bin" in text.err, run("parse a.bin cut.bin").code) == (2, True, 1)
    assert text.out == f"{run('parse a.bin').out}\nIn m.om:\n{run('parse m.om').out}\n{run('parse cut.bin').out}"
    assert [each["source"] for each in listed.json] == ["a.bin", "m.om", "cut.bin"]
    assert bytes(ext.build(listed.json[0])) == b.aclnn()


def test_each_c_array_has_a_name_of_its_own(run):
    def names(line):
        return re.findall(r"char (\w+)\[", run("parse --format c", line).out)

    for path in ("a.bin", "d/a.bin", "a_1.bin", "块.bin"):
        write(path, b.aclnn())
    write("m.om", m.single())
    assert names("a.bin") + names("a.bin --name _top") + names("m.om --name top") == ["ext_info", "_top", "top"]
    assert names("a.bin a_1.bin d/a.bin 块.bin m.om --name x") == ["x_a", "x_a_1", "x_a_2", "x_blob", "x_m_0_0"]
    assert [
        run("parse a.bin", flags).code for flags in ("--format c --name 1st", "--format c --name a-b", "--name a")
    ] == [2] * 3
