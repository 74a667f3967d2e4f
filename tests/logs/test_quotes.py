"""The lines that CANN did not write."""

import io
import json
import subprocess
import sys
import traceback

import pytest
from hypothesis import given, settings, strategies as st

from aicpu_extinfo import logs
from tests.conftest import write
from tests.logs.lines import FAILED, NOTHING_FOUND, STEPS, host, in_letters

HEAD, FRAME = "Traceback (most recent call last):", '  File "a.py", line 1, in f'


def quoted(*lines, since=None):
    search = logs.Search(io.StringIO("\n".join(lines)), since=since)
    list(search)
    return search.quoted_logs()[0]


def raised(exception, prefix=""):
    return [prefix + line for line in (HEAD, FRAME, "    raise ValueError(error)", exception)]


ERRORS = [
    *(f"[{word}] the ring is gone" for level in ("error", "fatal", "critical") for word in (level, level.upper())),
    "Error: 3 ranks are gone",
    "Fatal Python error: Segmentation fault",
    'time="10:00" level=error msg="no ring"',
    '{"level":"error","msg":"no ring"}',
    "E0713 06:02:00.123000 35936 api.py:869] the ring is gone",
    "2020-12-04 13:21:47.194876: E geop.cc:570] the ring is gone",
    "2020-12-04 13:21:47.194876: F geop.cc:570] the ring is gone",
    "ATC run failed, please check",
    "slurmstepd: error: Detected 1 oom-kill event(s) in StepId=7.0.",
    "KeyError: 0",
    "python3: can't open file 'train.py': [Errno 2] No such file or directory",
    "[FAIL] the arguments do not fit",
    "run.sh: line 9:  4117 Killed                  python train.py",
    "traceback : Signal 9 (SIGKILL) received by PID 4117",
    "Bus error (core dumped)",
    "[INFO] KeyError: 'mask'",
    "  what():  std::bad_alloc",
    "加载模型失败",
]
NO_ERRORS = [
    "step 7 validation error: 0.25, MeanSquaredError: 0.5, failed: 0",
    "jobs: 3 passed, 0 failed",
    "errors=0 error_rate=0.1",
    "python /lib/error.py --on-error stop",
    "[INFO] the module keeps level=ERROR.",
    "WARNING: the first try failed",
    "INFO 07-13 06:02:00 [logger.py:41] Received request 7: prompt: 'my error code is 507018', params: none",
    host("check support failed", level="DEBUG"),
]


@pytest.mark.parametrize("line", ERRORS + NO_ERRORS)
def test_an_error_line_is_quoted_and_is_no_incident(line, run):
    log = f"{STEPS}{line}\n{STEPS}"
    assert quoted(log).error_lines == ([logs.Quote(2001, line.strip())] if line in ERRORS else [])
    result = run("log --exit-code", stdin=log.encode())
    assert (result.code, NOTHING_FOUND in result.out) == (0, True)


def test_the_last_lines_are_always_shown(run):
    text = run("log", stdin=f"{STEPS}closing\n\n 10%\r 20%Killed\n\n".encode()).out
    assert text.endswith("  2000  step 1999 loss 0.1999\n  2001  closing\n  2003  20%Killed\n")


CLASSES = st.sampled_from(["KeyError: 0", "KeyboardInterrupt", "_queue.Empty", "OOM: no room", "f.<locals>.E", "e: x"])


@settings(max_examples=40)
@given(st.lists(st.lists(CLASSES, max_size=3), min_size=1, max_size=12), st.randoms(use_true_random=False))
def test_each_traceback_of_ranks_that_write_in_turns_is_counted_and_has_its_exception(ranks, chance):
    waiting = [
        [f"[rank{rank}]: {line}" for exception in exceptions for line in ("step 1", *raised(exception))]
        for rank, exceptions in enumerate(ranks)
    ]
    lines = []
    while any(waiting):
        time = f"10:00:{len(lines) % 60:02}.{chance.randrange(1000):03} "
        lines.append(time + chance.choice([each for each in waiting if each]).pop(0))
    log, exceptions = quoted(*lines, "done"), [exception for each in ranks for exception in each]
    assert (log.tracebacks, set(log.last_words), log.error_lines) == (len(exceptions), set(exceptions), [])
    assert sum(quote.times for quote in log.exceptions) == len(exceptions)


def test_the_tracebacks_that_python_prints():
    program = """
import logging, threading
try: {}[0]
except KeyError: logging.exception("caught")
thread = threading.Thread(target=lambda: 1 / 0); thread.start(); thread.join()
try: int("x")
except ValueError as error: raise RuntimeError("\\n-----\\nthe reason is here") from error
"""
    log = quoted(subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False).stderr)
    names = [words.partition(":")[0] for words in log.last_words]
    assert (log.tracebacks, names) == (4, ["KeyError", "ZeroDivisionError", "ValueError", "RuntimeError"])
    assert log.error_lines[-1].text == "the reason is here"


def test_a_traceback_in_json():
    try:
        int("x")
    except ValueError:
        text = traceback.format_exc()
    in_one_line = json.dumps({"exception": text})
    line_by_line = [json.dumps({"log": f"{line}\n"}) for line in text.splitlines()]
    for log in (quoted(in_one_line), quoted(*line_by_line)):
        assert (log.tracebacks, log.last_words[0][:27]) == (1, "ValueError: invalid literal")


def test_a_line_of_another_writer_is_not_the_exception():
    log = quoted(HEAD, FRAME, "INFO: saved", "loss: 0.5", "step 3", "done", "    g()", "KeyboardInterrupt")
    assert log.last_words == ["KeyboardInterrupt"]


def test_a_traceback_that_was_cut_off_takes_no_later_line_for_its_exception():
    log = quoted(HEAD, FRAME, "the launcher goes on", "Failures:", "CPack: Create package", "  an error")
    assert (log.tracebacks, log.last_words, log.error_lines[-1].text) == (1, [], "an error")


def test_a_last_line_that_is_too_long_to_read_whole_is_marked():
    assert quoted("start " + "x" * 100_000).end[0].text.startswith("[...] xxx")


def test_a_traceback_that_was_cut_off_counts_and_the_mere_words_do_not():
    assert quoted(HEAD, FRAME, STEPS, "Later: no exception").exceptions == [logs.Quote(1, HEAD[:-1])]
    assert quoted(f"+ grep '{HEAD}' a.log", "done").tracebacks == 0


def test_a_files_tracebacks_are_one_incident_that_claims_nothing(run):
    write("job/a.log", "\n".join([*raised("OSError: full", "[rank5]: "), *raised("KeyError: 'a'", "[rank0]: ")]))
    write("job/b.log", host(f"{FAILED}task_id=2."))
    result = run("log job --format json --exit-code")
    failure, tracebacks = result.json
    assert (result.code, failure["task_id"], failure["last_words"]) == (1, 2, [])
    keys = ("engine", "kind", "last_words", "cause", "worker", "device_id", "times")
    assert [tracebacks[key] for key in keys] == ["other", "error", ["OSError: full", "KeyError: 'a'"], *[None] * 3, 2]
    assert run("log job/a.log --exit-code").code == 1


def test_a_programs_lines_after_a_report_are_not_a_part_of_it():
    lines = ["EZ1001: the dtype is wrong", "ERROR: the server cannot go on", *raised("KeyError: no such key")]
    assert logs.find_incidents(io.StringIO("\n".join(lines)))[0].quotes == ()


@pytest.mark.parametrize(
    "later", ["Wed 17 Jun 15:09:22 [INFO] there is no data", "[WARNING] it ended\nthere is no data to export"]
)
def test_a_report_ends_where_the_program_takes_over(later):
    [incident] = logs.find_incidents(io.StringIO(f"EZ1001: [PID: 7] self must not be empty\n{later}\n"))
    assert incident.quotes == ()


def test_an_id_that_stands_for_several_is_not_read():
    [incident] = logs.find_incidents(io.StringIO("Aicpu kernel execute failed, device_id=0/1, stream_id=7, task_id=2."))
    assert (incident.device_id, incident.stream_id) == (None, 7)


def test_a_wrapped_line_is_quoted_only_if_no_failure_has_it():
    wrapped = [host(FAILED.rstrip()), "task_id=2.", host("[AIC_INFO] args: 1, 2,", pid=8), "ERROR: the end"]
    assert [quote.line for quote in quoted(*wrapped).error_lines] == [3, 4]


def test_since_applies_to_lines_that_begin_with_a_full_time():
    old, new = "2026-01-01 10:00:00,123 ", "[2026-01-03T10:00:00Z] "
    lines = [f"{old}ERROR old", *raised("KeyError: 'old'", old), f"{new}ERROR new", "01-01 10:00:00 ERROR no year"]
    log = quoted(*lines, "2026-99-99 10:00:00 ERROR no date", since="2026-01-02")
    assert (log.tracebacks, [quote.line for quote in log.error_lines]) == (0, [6, 7, 8])
    assert [quote.line for quote in log.end] == [6, 7, 8]
    assert quoted("no time", host("old"), since="2026-01-02")[1:] == (0, [], [], [], 0, [])


def test_many_kinds_of_line_hide_no_exception(run):
    errors = [f"ERROR: no {in_letters(number)}" for number in range(40)]
    log = "\n".join([*errors[:20], *raised("KeyError: 'mask'"), *errors[20:], STEPS]).encode()
    text = run("log", stdin=log).out
    assert (text.count("ERROR: no"), "KeyError" in text, "24 more kinds of line" in text) == (16, True, True)
    assert run("log --all", stdin=log).out.count("ERROR: no") == 40


def test_every_error_line_is_in_some_count(run):
    lines = [f"ERROR: no {in_letters(number % 400)} at {number}" for number in range(1200)] + ["ERROR: again"] * 100
    log = quoted(*lines)
    assert sum(quote.times for quote in log.error_lines) + log.not_kept == len(lines)
    assert "(at least 100 lines like this)" in run("log", stdin="\n".join(lines).encode()).out


def test_among_many_files_the_one_that_differs_is_shown(run):
    for node in range(20):
        write(f"job/node{node:02}.log", "\n".join(raised("KeyError: 'mask'" if node == 17 else "OSError: no peer")))
    text = run("log job").out
    assert ("node17.log" in text, "18 more files" in text) == (True, True)
