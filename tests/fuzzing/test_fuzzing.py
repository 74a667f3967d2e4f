import re
import signal
import subprocess
import time
from itertools import islice
from pathlib import Path

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo import fuzzing, strategies
from aicpu_extinfo.fuzzing import own_parser
from aicpu_extinfo.fuzzing.corpus import corpus_files
from aicpu_extinfo.fuzzing.ignoring import FIELD_NAMES
from aicpu_extinfo.fuzzing.printed import printed_as, read_value
from aicpu_extinfo.fuzzing.reports import crash_symptom, sanitizer_symptoms
from aicpu_extinfo.fuzzing.samples import samples
from aicpu_extinfo.layout.record import frame
from aicpu_extinfo.tensor import encode_tensor
from tests import blobs as b
from tests.conftest import EXTINFO, ROOT, Word, write
from tests.fuzzing.conftest import WAIT, headlines, judged


def fuzz(run, command, flags=""):
    result = run("fuzz -o found --examples 0", flags, "--exec", Word(command))
    return result, {path.name: path.read_bytes() for path in Path("found").glob("*.bin")}


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True, timeout=WAIT).stdout
    return state[:1] not in ("", "Z")


def wait_until(has_happened, process):
    deadline = time.monotonic() + WAIT
    while not has_happened() and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.02)


def ended(process):
    """Its output."""
    try:
        return process.communicate(timeout=WAIT)[0]
    finally:
        process.kill()


@pytest.mark.slow
def test_our_own_parser_holds_and_everything_is_covered(tmp_path):
    done = subprocess.run([EXTINFO, "fuzz"], cwd=tmp_path, capture_output=True, text=True, timeout=WAIT)
    counts = {
        words[1]: int(words[0])
        for words in map(str.split, done.stdout.splitlines())
        if len(words) == 2 and words[0].isdigit()
    }
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])
    assert set(counts) > {*strategies.FAULTS, "workspace_info"}
    assert min(counts.values()) > 0


@pytest.mark.parametrize("broken", [lambda case: False, lambda case: 1 / 0])
@pytest.mark.slow
def test_a_broken_property_is_a_finding(broken, run, monkeypatch):
    monkeypatch.setitem(own_parser.PROPERTIES, "it holds", lambda blob: b"op_7" not in bytes(blob) or broken(blob))
    result = run("fuzz --examples 0")
    (saved,) = Path("fuzz-findings").glob("*.bin")
    assert (result.code, result.out.count("not true: it holds"), saved.stat().st_size) == (1, 1, 16)


@pytest.mark.slow
def test_our_own_parser_obeys_the_runtime(run):
    rejected = (
        run("fuzz --examples 0 --runtime", each).out.split("accepted")[1].split()[0] for each in ("ge", "device")
    )
    assert len(set(rejected)) == 2


@pytest.mark.slow
def test_a_parser_that_accepts_everything(run):
    result, found = fuzz(run, "true {} {inputs} {outputs} {shape_type}", "--runtime ge")
    assert (result.code, min(map(len, found.values())), max(map(len, found.values())) < 80) == (1, 0, True)
    assert all(f"({rule})" in result.out for rule in ("payload-overrun", "tensor-count", "shape-type-mismatch"))
    assert (headlines(result), "on purpose: --ignore accepted\n" in result.out) == (["never rejects a blob"], True)


@pytest.mark.slow
def test_a_command_is_judged_by_what_it_is_told(run):
    result, _ = fuzz(run, "true {}", "--runtime device --ignore empty-blob")
    assert [rule for rule in ("payload-overrun", "stray-bytes", "tensor-count") if rule in result.out] == [
        "payload-overrun"
    ]
    assert "(empty-blob)" not in result.out


def test_a_blob_with_slices_has_no_verdict_for_the_device():
    example, rejection = fuzzing.Example(strategies.Case(b.ge_cpu() * 2, 1, 1, 1, "ge-cpu")), fuzzing.Answer(False, "")
    assert [len(list(fuzzing.Judge([each]).symptoms(example, rejection, ()))) for each in ("device", "ge")] == [0, 1]


def test_a_crash_on_the_plain_blob_stops_the_run(run):
    result, _ = fuzz(run, "sh -c 'kill -SEGV $$'")
    assert ("stopped early" in result.err, result.out.endswith("1 example with seed 0: 1 finding\n")) == (True, True)


def test_a_random_blob_is_not_called_plain():
    labels = {(example.case.rule, example.change) for example in islice(samples(0), 170)}
    assert ("payload-overrun", "a random blob (payload-overrun)") in labels


@pytest.mark.slow
def test_a_parser_that_rejects_everything(run):
    result, _ = fuzz(run, "false")
    assert "rejects a blob that the runtime accepts" in result.out
    assert result.out.endswith(": 1 finding\n")
    assert "false < found/rejected-" in result.out
    assert "accepted no valid blob" in result.err


@pytest.mark.slow
def test_a_crash_is_shrunk(run):
    result, found = fuzz(run, "sh -c 'grep -q op_7 && kill -ABRT $$'", "--ignore rejected")
    assert ("killed by SIGABRT" in result.out, list(found.values())) == (True, [b.name("net/op_7")])


@pytest.mark.slow
def test_a_hung_child_and_its_children_are_killed(run):
    result, found = fuzz(
        run, "sh -c 'test -e pids || exec touch pids; sleep 60 & echo $! >> pids; wait'", "--timeout 0.1"
    )
    assert (result.code, "no answer within 0.1 s" in result.out, len(found), "stopped early" in result.err) == (
        1,
        True,
        1,
        True,
    )
    assert not any(map(is_alive, Path("pids").read_text().split()))


def asan(access, *frames):
    stack = "".join(f"    #{number} 0x55aa in {frame}\n" for number, frame in enumerate(frames))
    allocation = "allocated by thread T0 here:\n    #0 0x1 in malloc\n    #1 0x2 in Load() /src/io.cc:3\n"
    return f"==1==ERROR: AddressSanitizer: heap-buffer-overflow on 0x1\n{access} of size 4\n{stack}\n{allocation}"


MISALIGNED = "/src/a.cc:3:5: runtime error: load of misaligned address 0x1 for type 'long'\n"
MEMCPY = "__interceptor_memcpy ../../src/libsanitizer/common.inc:827"
COPY = "std::vector<long, std::allocator<long> >::push_back(long const&) /usr/include/c++/12/bits/stl_vector.h:1280"


@pytest.mark.parametrize(
    ("report", "symptoms"),
    [
        (
            asan("READ", MEMCPY, COPY, "ge::Handler::Parse(char const*, int) const /src/a.cc:41:9", "main /src/m.cc:1"),
            ["AddressSanitizer: heap-buffer-overflow, READ in Handler::Parse at a.cc:41"],
        ),
        (
            MISALIGNED + asan("WRITE", "(anonymous namespace)::Walk() (/tmp/parser+0x12ab)"),
            [
                "runtime error: misaligned address, in a.cc",
                "AddressSanitizer: heap-buffer-overflow, WRITE in Walk at parser+0x12ab",
            ],
        ),
        (
            "a.c:3:5: runtime error: signed integer overflow: 1 + 2",
            ["runtime error: signed integer overflow, at a.c:3"],
        ),
        (
            asan(
                "READ",
                f"less<{'Key, ' * 900}> /opt/gcc/include/c++/9/bits/stl_tree.h:9",
                "int a::B<int>::operator()(int) /my src/a.h:2",
            ),
            ["AddressSanitizer: heap-buffer-overflow, READ in B::operator() at a.h:2"],
        ),
        (
            "==1==ERROR: AddressSanitizer: attempting free on\n #0 0x1 in f a.c:3\n"
            "SUMMARY: AddressSanitizer: bad-free a.c:3 in f\n",
            ["AddressSanitizer: bad-free, in f at a.c:3"],
        ),
        ("==1==ERROR: LeakSanitizer: detected memory leaks", ["LeakSanitizer: detected memory leaks"]),
    ],
)
def test_a_sanitizers_report(report, symptoms):
    assert list(map(str, sanitizer_symptoms(report))) == symptoms


@pytest.mark.parametrize(
    ("code", "output", "symptom"),
    [
        (139, "error: any", "killed by SIGSEGV"),
        (-6, "hello", "killed by SIGABRT"),
        (-6, "F0102 10:11:12 77 a.cc:41] Check failed: n (3)\n", "killed by SIGABRT: Check failed: n (N) at a.cc:41"),
        (134, "terminate called\n  what():  length 12\nAborted\n", "killed by SIGABRT: what(): length N"),
        (1, "", "None"),
        (255, "", "None"),
    ],
)
def test_how_a_parser_ended(code, output, symptom):
    assert str(crash_symptom(code, output)) == symptom


@pytest.mark.parametrize(("code", "words"), [(139, "killed by SIGSEGV"), (86, "a sanitizer stopped")])
@pytest.mark.slow
def test_an_exit_code_that_is_no_rejection(code, words, run):
    result, _ = fuzz(run, f"sh -c 'test -s {{}} || exit {code}'", "--ignore accepted")
    assert (result.out.count("finding:"), words in result.out, "cause: an empty blob" in result.out) == (1, True, True)
    assert "no sanitizer" in result.err


@pytest.mark.slow
def test_crashes_without_a_report_are_told_apart_by_their_blobs(run):
    result, _ = fuzz(run, "sh -c 'test -s {} && ! grep -q op_7 {} || kill -SEGV $$'", "--ignore accepted")
    assert re.findall(r"finding: killed by SIGSEGV \((.*)\)", result.out) == ["op_name", "empty-blob"]


def test_a_crash_that_does_not_come_again_is_reported(run):
    result, _ = fuzz(run, "sh -c 'test -e crashed || { touch crashed; kill -SEGV $$; }'", "--ignore accepted")
    assert (result.code, "not repeatable" in result.out) == (1, True)


@pytest.mark.parametrize("jobs", ["1", "3"])
def test_a_thread_that_cannot_start(jobs, shell):
    code, text = shell(f"ulimit -s {2 << 20}; extinfo fuzz --exec true --jobs {jobs}")  # no stack fits in the memory
    assert (code, text.startswith("error: a thread cannot be started")) == (2, True)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal_ends_the_parsers_of_all_jobs(number, tmp_path):
    pids = write(tmp_path / "pids", "")
    command = [
        EXTINFO,
        "fuzz",
        "--jobs",
        "2",
        "--timeout",
        "600",
        "--exec",
        "sh -c 'sleep 600 & echo $! >> pids; wait'",
    ]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        wait_until(lambda: len(pids.read_text().split()) >= 2, process)
        process.send_signal(number)
        ended(process)
    assert (process.returncode, any(map(is_alive, pids.read_text().split()))) == (128 + number, False)


@pytest.mark.parametrize("name", ["session_info.kernelId", "kernel_id", "session.kernel_id"])
def test_the_right_field_is_suggested(name, run):
    assert "did you mean session_info.kernel_id?" in run("fuzz --exec true --ignore", name).err


def test_the_manual_lists_the_fields(golden):
    rows = {}
    for name in FIELD_NAMES:
        record, field = name.split(".")
        rows.setdefault(record, []).append(field)
    table = "".join(f"{record:28}{' '.join(fields)}\n" for record, fields in rows.items())
    page = ROOT / "docs" / "fuzzing.md"
    golden(page, re.sub(r"(?<=fields are:\n\n```text\n)[^`]*", table, page.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("written", "symptom"),
    [
        (None, "(another size)"),
        (b"\x09" + b.session(7)[1:], "in session_info (an overwritten header)"),
        (b.session(8), "in session_info.session_id (another value)"),
    ],
)
def test_an_update_that_goes_wrong(written, symptom):
    judge = fuzzing.Judge(updates=ext.Edits(set=["session_info.session_id=7"]))
    assert list(map(str, judged(judge, b.session(1), written=written))) == [f"updates the blob wrongly {symptom}"]


@pytest.mark.slow
def test_one_run_can_have_several_symptoms(run):
    result, _ = fuzz(run, f"cat {write('report', MISALIGNED)}")
    assert (result.out.count("finding: runtime error: misaligned"), "(record-length)" in result.out) == (1, True)


@pytest.mark.slow
def test_a_leak_hides_no_verdict(run):
    leaks = "case $ASAN_OPTIONS in *leaks=0) ;; *) echo ERROR: LeakSanitizer: detected memory leaks; exit 86;; esac"
    result, _ = fuzz(run, f"sh {write('parser.sh', leaks)}", "--ignore record-length")
    assert ("finding: LeakSanitizer" in result.out, "(payload-overrun)" in result.out) == (True, True)


def test_printed_values():
    blob = ext.Blob(b.ge_tf() + b.indices(9, 0) + b.session(2**64 - 1) + b.indices(10, 0) + b.indices(10, 1))
    right = ["op_name = Cast", "session_info session_id = -1", "session_info flag = false", "shape_type = 1"]
    right += ["unknown_shape_input_index = [0]", "input 0 shape = [2,3]", "async_wait wait_id = 5", "nonsense = 1"]
    right += ["unknown_shape_output_index = [1]", "session_info.flag = 0"]  # of two copies, either may count
    right += ['input 0 dtype = 3"}', "output 0 shape = [2, 3] (a.cc:3)", "session_info kernel_id = 0."]
    wrong = ["op_name = Cas", "input 1 shape = []", "bitmap static = 1", "output 0 dtype = x", "topic_type = 0x10"]
    judge = fuzzing.Judge()
    symptoms = judged(
        judge, bytes(blob), "".join(f"chatter\n[INFO] a.cc:3 extinfo: {line}\r\n" for line in right + wrong)
    )
    assert [each.explanation.partition(":")[0] for each in symptoms] == [line.partition(" =")[0] for line in wrong]
    assert judge.tally.unknown_fields == {"nonsense"}


@pytest.mark.parametrize("command", ["./missing {}", "'", " ", "/dev/null"])
def test_a_command_that_cannot_start(command, run):
    result, found = fuzz(run, command)
    assert (result.code, found) == (2, {})


@pytest.mark.slow
def test_ctrl_c_keeps_what_was_found(tmp_path):
    command = "sh -c 'test -e crashed && touch waiting && sleep 60; touch crashed; kill -SEGV $$'"
    with subprocess.Popen(
        [EXTINFO, "fuzz", "--timeout", "60", "--exec", command], cwd=tmp_path, stdout=subprocess.PIPE
    ) as process:
        wait_until((tmp_path / "waiting").exists, process)
        process.send_signal(signal.SIGINT)
        assert b"SIGSEGV" in ended(process)
    assert (process.returncode, len(list(tmp_path.glob("fuzz-findings/*.bin")))) == (1, 1)


@pytest.mark.slow
def test_corpus(run):
    assert run("fuzz --corpus seeds --examples 30").code == 0
    files = {path.name: path.read_bytes() for path in Path("seeds").iterdir()}
    assert files == corpus_files(30)
    assert b'session_info_1="\\x05\\x00\\x00\\x00\\x11\\x00\\x00\\x00"\n' in files.pop("extinfo.dict")
    assert len(set(files.values())) == len(files) > 60


def test_a_number_that_printf_padded_with_zeros_is_decimal():
    assert read_value(printed_as("session_info.session_id"), "0010") == 10
    assert read_value(printed_as("session_info.session_id"), "0x0010") == 16


@pytest.mark.parametrize(
    ("stored", "printed", "is_right"),
    [
        ([[1, 0]], "[0, 1]", True),
        ([[1, 1, 0]], "[0, 1]", True),
        ([[2], [0]], "[0, 2]", True),
        ([[2**32 - 1]], "[-1]", True),
        ([[1, 0]], "[1]", False),
        ([[1, 0]], "[1, 0, 1, 0]", False),
        ([[1, 0]], "[0, 1, 2]", False),
    ],
)
def test_indices_may_be_kept_in_a_map(stored, printed, is_right):
    data = b"".join(b.indices(9, *each) for each in stored)
    assert (judged(fuzzing.Judge(), data, f"extinfo: unknown_shape_input_index = {printed}") == []) == is_right


@pytest.mark.parametrize(("printed", "is_right"), [("2", True), ("true", True), ("3", False)])
def test_a_flag_above_1_may_be_read_as_a_bool(printed, is_right):
    data = b.session(7)[:-1] + b"\2"
    assert (judged(fuzzing.Judge(), data, f"extinfo: session_info flag = {printed}") == []) == is_right


def test_a_command_that_changes_its_input_file(run):
    result, _ = fuzz(run, "sh -c 'printf x >> {}'", "--ignore accepted --time 0.001")
    assert headlines(result) == ["changes the blob's size while it parses"]


@pytest.mark.parametrize(
    ("line", "is_right"), [("1 shape = [5]", True), ("1 shape = [4]", False), ("2 shape = [5]", False)]
)
def test_the_tensors_of_a_second_copy_may_be_appended(line, is_right):
    data = b"".join(frame(1, encode_tensor(0, [dim])) for dim in (4, 5))
    assert (judged(fuzzing.Judge(["ge"]), data, f"extinfo: input {line}") == []) == is_right


def test_a_system_without_process_groups_is_refused(run, monkeypatch):
    monkeypatch.delattr("os.killpg")
    result = run("fuzz --exec true --examples 0")
    assert (result.code, "needs process groups" in result.err) == (2, True)
