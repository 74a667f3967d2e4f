"""The tables of patterns, fields and codes."""

import io
import subprocess
import sys

import pytest

from aicpu_extinfo import logs
from aicpu_extinfo.logs.parse.messages import messages_in
from aicpu_extinfo.logs.read.entries import Entries
from aicpu_extinfo.logs.tables.codes import CODES, code_names, is_ambiguous
from aicpu_extinfo.logs.tables.patterns import PATTERNS
from tests.logs.lines import host


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern.example[:40])
def test_each_pattern_is_the_one_that_reads_its_example(pattern):
    entries = []
    Entries("a.log", entries.append).read(1, pattern.example)
    assert pattern in [found for entry in entries for found, _ in messages_in(entry)]


NEW_ENTRIES = r"""
from aicpu_extinfo.logs.tables import engines, fields, patterns
from aicpu_extinfo_cli.app import extinfo

fields.LogField("channel", int, "channel_id", identifies=True)
video = engines.Engine("video", "The decoder", "A frame was lost.", "DVPP")
patterns.PATTERNS.append(patterns.Pattern("frame lost, channel_id=1", "frame lost", engine=video))
extinfo()
"""


def test_a_new_engine_a_new_field_and_a_new_pattern_are_one_entry_each():
    log = "\n".join(host(f"frame lost, channel_id={number}, task_id=3.") for number in (41, 42, 41))

    def extinfo(*flags):
        command = [sys.executable, "-c", NEW_ENTRIES, "log", *flags]
        return subprocess.run(command, input=log, capture_output=True, text=True, timeout=60, check=True).stdout

    text = extinfo("--all")
    assert (text.count("The decoder failed"), "channel 41" in text, "channel 42" in text) == (2, True, True)
    assert "A frame was lost." in text
    assert '"engine": "video"' in extinfo("--format", "json")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        *[("507018", "AICPU kernel failed"), ("0x2a", "507018"), ("2a", "507018"), ("0x715002a", "507018")],
        *[("7", "hardware"), ("7", "TensorFlow kernel: It had an internal error"), ("13", "ext-info")],
        *[("11002", "library"), ("-1", "its own"), ("507015", "msaicerr"), ("0x7bc87", "AI Core")],
        *[("207001", "memory"), ("E39999", "AICPU"), ("e89999", "inner"), ("E30008", "AICPU"), ("EI0002", "rank")],
        *[("EZ1001", "aclnn"), ("EL0004", "memory"), ("EK0001", "profiler"), ("EQ4552", "CANN")],
        *[("561002", "ACLNN_ERR_INNER_TILING_ERROR"), ("acl_error_rt_aicpu_exception", "507018")],
        *[("507018", "ACL_ERROR_RT_AICPU_EXCEPTION"), ("AICPU_SCHEDULE_ERROR_DUMP_FAILED", "22008")],
        *[("ACL_ERROR_RT_AICPU_EXEPTION", "ACL_ERROR_RT_AICPU_EXCEPTION")],
    ],
)
def test_explain_a_code(code, words, run):
    result = run("explain", code)
    assert words in (result.err if "EXEPTION" in code else result.out)


@pytest.mark.parametrize("code", ["507999", "0x77"])
def test_a_code_that_we_do_not_know_gets_no_meaning(code, run):
    result = run("explain", code)
    assert (result.code, result.out, "do not know" in result.err) == (2, "", True)


def test_each_code_has_one_meaning():
    for code in CODES:
        for number in (*code.numbers, *code.inner):
            found = logs.code_named(number)
            assert code.meaning in found.meaning if is_ambiguous(number) else found == code


def test_each_name_leads_to_its_number_and_back():
    assert len({number for number, _ in code_names() if number >= 100_000}) == 277
    for pair in code_names():
        assert [pair in logs.code_named(key).names for key in pair] == [True, True]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("RuntimeError: 创建通道失败: 507018", 507018),
        ("[main] sync err (507018)", 507018),
        ("stream sync returned 507018", 507018),
        ("ERROR: aclInit failed, errorCode is 500000", 500000),
        ("ERROR: failed at step 500000", None),
        ("copy failed, size=507018", None),
        ("failed to reach pid 507018", None),
    ],
)
def test_a_code_is_read_among_any_words_but_a_count_is_not(line, code):
    assert [each.api_code for each in logs.find_incidents(io.StringIO(line))] == ([code] if code else [])
