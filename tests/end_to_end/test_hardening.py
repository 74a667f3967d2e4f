"""The installed command, in its own process with 1 GiB of memory, on the worst that we can think of."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests import blobs as b, models as m
from tests.conftest import EXTINFO, write

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and devices")]

# Root passes every permission check, unless it gives up the capabilities to.
AS_A_USER = "setpriv --bounding-set=-dac_override,-dac_read_search " if os.geteuid() == 0 else ""


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("extinfo parse /dev/zero", "4 MiB"),
        ("yes | extinfo validate", "4 MiB"),
        ("yes | extinfo patch --static", "4 MiB"),
        ("yes 00 | extinfo parse --from hex", "32 MiB"),
        ("extinfo build /dev/zero", "64 MiB"),
        ("extinfo list /dev/zero", "not a model"),
        ("cat a.om /dev/zero | extinfo validate", "trailing bytes"),
        ("cat huge.om /dev/zero | extinfo validate", "2 GiB"),
        ("cat /dev/zero | extinfo scan", "2 GiB"),
        ("extinfo log /dev/zero", "device"),
        ("extinfo scan /dev/zero", "device"),
    ],
)
def test_endless_input(line, reason, shell):
    write("a.om", m.single())
    write("huge.om", m.header(2**63))
    code, text = shell(line)
    assert (code, reason in text) == (2, True)


@pytest.mark.parametrize("line", ["validate", "parse", "parse --format hex", "diff one.bin"])
@pytest.mark.parametrize("data", [bytes(4 << 20), bytes((4 << 20) - 1) + b"\1"], ids=["padding", "records"])
def test_half_a_million_faulty_records_are_folded(line, data, shell):
    write("zeros.bin", data)
    write("one.bin", b.ge_cpu())
    code, text = shell(f"extinfo {line} zeros.bin")
    assert (code, len(text) < 20_000) == (1, True)


def test_half_a_million_records_survive_json(shell):
    write("zeros.bin", bytes(4 << 20))
    assert shell("extinfo parse zeros.bin --format json | extinfo build --force | cmp - zeros.bin")[0] == 0


@pytest.mark.parametrize("text", ["[" * (1 << 20), '{"records":' * 100_000, "[" + "[]," * 20_000_000 + "0]"], ids=len)
def test_hostile_json(text, shell):
    write("a.json", text)
    code, message = shell("extinfo build a.json")
    assert (code in (1, 2), message.count("\n")) == (True, 1)


def test_models_with_absurd_contents(shell):
    write("tasks.om", m.om(m.partitions(m.graph(), [m.task(0) * 5_000_000], copy=False)))
    write("ops.om", m.om(m.partitions(m.field(7, m.field(6) * 5_000_000), [m.kernel(0, b.ge_cpu())])))
    write("groups.om", m.single(node=m.field(6, m.field(21, 3), b"\x7b" * 100_000)))
    with open("wide.om", "wb") as file:
        file.write(m.header(56 + (3 << 30)) + m.table([(0, 3 << 30), (2, 0)]))
        file.truncate(312 + (3 << 30))
    for name, reason in {"tasks": "1,000,000", "ops": "1,000,000", "groups": "damaged", "wide": "2 GiB"}.items():
        code, text = shell(f"extinfo validate {name}.om")
        assert (code, reason in text) == (2, True), text


def test_bad_files_among_good_ones(shell):
    for name in ("d/a.bin", "d/locked.bin", "d/z.bin", "d/shut/b.bin"):
        write(name, b.ge_cpu())
    os.symlink("loop.bin", "d/loop.bin")
    os.chmod("d/locked.bin", 0)
    os.chmod("d/shut", 0)
    code, text = shell(f"{AS_A_USER}extinfo validate d")
    os.chmod("d/shut", 0o700)
    assert (code, "2 blobs checked: 3 files not checked" in text) == (2, True)
    assert all(words in text for words in ("locked.bin: Permission", "shut: Permission", "loop.bin: Too many levels"))


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("extinfo parse d/a.om > /dev/full", "standard output: No space left"),
        ("extinfo patch d/a.om --task 0 --placement host_first > /dev/full", "standard output: No space left"),
        ("extinfo new --producer aclnn -o /dev/full", "No space left"),
        ("ulimit -f 1; extinfo patch d/a.om --task 0 --placement host_first --in-place", "File too large"),
        ("ulimit -f 1; PYTHONUNBUFFERED=1 extinfo new --producer aclnn --inputs 99 > b.bin", "File too large"),
        ("ulimit -f 1; extinfo extract two.om -o d", "File too large"),
        (
            f"chmod 555 d; {AS_A_USER}extinfo patch d/a.om --task 0 --placement host_first --in-place",
            "d/a.om: Permission denied",
        ),
        (f"chmod 444 d/a.om; {AS_A_USER}extinfo patch d/a.om --task 0 --placement host_first --in-place", "read-only"),
        ("ln -s loop loop; extinfo new --producer aclnn -o loop", "Too many levels"),
    ],
)
def test_a_write_that_fails_loses_nothing(line, reason, shell):
    data = m.single(b.ge_tf(op="n" * 1000))
    write("d/a.om", data)
    write("two.om", m.om(m.partitions(m.graph(), [m.kernel(0, b.ge_cpu()), m.kernel(0, b.ge_cpu() * 9)])))
    code, text = shell(line)
    assert (code, reason in text) == (2, True), text
    assert (os.listdir("d"), Path("d/a.om").read_bytes()) == (["a.om"], data)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_kill_in_the_middle_of_a_write(how, tmp_path):
    path = tmp_path / "a.om"
    m.write_with_weights(path, m.graph(m.op(3, "Cast")), [m.tf_kernel(3, b.ge_tf())], 2 << 30)
    before = path.stat()
    with subprocess.Popen(
        [EXTINFO, "patch", path, "--task", "0", "--placement", "host_first", "--in-place"], stderr=subprocess.PIPE
    ) as process:
        while process.poll() is None and not any(each.stat().st_size for each in tmp_path.glob(".*")):
            pass
        process.send_signal(how)
        assert process.communicate(timeout=60)[1].strip() == b""
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert len(os.listdir(tmp_path)) == (2 if how == signal.SIGKILL else 1)


def children_of(pid):
    return subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="workers need a second core")
def test_no_worker_outlives_a_killed_command(tmp_path):
    for number in range(300):
        write(tmp_path / f"{number:03}.bin", b.ge_cpu([[-9]] * 400))
    with subprocess.Popen([EXTINFO, "validate", tmp_path], stdout=subprocess.PIPE) as process:
        while not (workers := children_of(process.pid)):
            assert process.stdout.read1(), "the command ended without starting a worker"
        process.kill()
        process.communicate(timeout=30)  # a worker would hold the pipe open
    assert workers


@pytest.mark.parametrize("locale", ["LC_ALL=C", "LC_ALL=C PYTHONUTF8=0 PYTHONCOERCECLOCALE=0"])
def test_chinese_under_the_c_locale(locale, shell):
    write("模型.om", m.single(b.ge_tf(op="去重"), m.op(3, "去重")))
    lines = [
        "new --producer ge-tf --op-name 去重 -o 块.bin",
        "parse 块.bin",
        "validate . --format sarif",
        "list 模型.om --op 去重",
    ]
    assert shell(" && ".join(f"{locale} extinfo {line}" for line in lines))[0] == 0
    assert Path("块.bin").read_bytes().startswith(b.name("去重"))


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("parse a.bin --format hex", 0),
        ("patch a.bin --static", 0),
        ("validate d --inputs 1 --outputs 1 --shape-type 1 --format json", 1),
    ],
)
def test_a_closed_pipe_ends_quietly_with_the_true_exit_code(line, code, shell):
    write("a.bin", b.ge_cpu([[1]] * 5000))
    for number in range(2000):
        write(f"d/{number:04}.bin", b.ge_cpu() + b"\n" * (number == 1999))
    assert shell(f"set -o pipefail; extinfo {line} | head -c 0") == (code, "")


def test_closed_streams(shell):
    write("a.bin", b.ge_cpu())
    assert shell("extinfo parse a.bin <&- >&- 2>&-") == (0, "")
