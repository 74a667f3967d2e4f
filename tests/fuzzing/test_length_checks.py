"""Missing length checks, in a parser that reads every record through one line."""

from pathlib import Path

import pytest
from hypothesis import Phase, given, seed, settings

from aicpu_extinfo import fuzzing, strategies
from aicpu_extinfo.blob import Blob
from aicpu_extinfo.fuzzing.known import Known
from aicpu_extinfo.fuzzing.saved import read_defects
from aicpu_extinfo.fuzzing.sweep import sweep
from aicpu_extinfo.layout.record import RECORD_TYPES
from tests.fuzzing.conftest import headlines, suggested


@pytest.fixture(scope="module")
def walker(compile_parser):
    return compile_parser("cc", "-fsanitize=address", source=Path(__file__).with_name("buggy_walker.c"))


@pytest.fixture
def fuzz(walker, run, monkeypatch, nameless_reports):
    def invoke(bugs, flags="--examples 0"):
        monkeypatch.setenv("BUG", bugs)
        return run("fuzz -o found --runtime ge", flags, "--harness", walker)

    return invoke


def test_the_sweep_ends_a_blob_in_a_short_record_of_each_type():
    blobs = [Blob(example.case.data) for example in sweep()]
    endings = [blob.records[-1] for blob in blobs if blob.records and not blob.tail.size]
    assert {(each.type, each.length) for each in endings} >= {(each.TYPE, 1) for each in RECORD_TYPES.values()}


@pytest.mark.slow
def test_a_record_that_is_read_before_its_length_is_checked(fuzz):
    """The verdict is right, so only the sanitizer can tell."""
    result = fuzz("reads-first-8")
    assert ["heap-buffer-overflow" in each for each in headlines(result)] == [True]
    assert "cause: a wrong length of async_wait" in result.out


@pytest.mark.parametrize("flags", ["--examples 0", "--seed 5"])
@pytest.mark.slow
def test_a_known_cut_off_payload_hides_no_short_record_on_its_line(flags, fuzz):
    fuzz("no-bounds")
    assert fuzz("no-bounds", f"--known found {flags}").code == 0
    result = fuzz("no-bounds reads-first-8", f"--known found {flags}")
    assert (len(headlines(result)), "cause: a wrong length of async_wait" in result.out) == (1, True)


@pytest.mark.slow
def test_nor_does_it_if_only_a_random_blob_shows_the_short_record(fuzz, walker):
    fuzz("no-bounds")
    with fuzzing.Harness(walker) as parser:
        (saved,) = [each for each in read_defects("found") if each.signature[0] == "sanitizer"][:1]
        (symptom,) = parser.repeat(saved.example)
        known, as_of_0_2_0 = Known(parser, [saved]), Known(parser, [saved._replace(cause=None)])
    by_chance = saved.example._replace(tier="random")
    assert fuzzing.Defect(symptom, by_chance, saved.cause) in known
    assert fuzzing.Defect(symptom, saved.example, saved.cause) in as_of_0_2_0
    assert fuzzing.Defect(symptom._replace(line="other.c:1"), saved.example, saved.cause) not in as_of_0_2_0
    for cause in (fuzzing.Cause("record-length", "async_wait"), fuzzing.Cause()):
        assert fuzzing.Defect(symptom, by_chance, cause) not in known
        assert fuzzing.Defect(symptom, saved.example, cause) not in as_of_0_2_0


@pytest.mark.parametrize(
    ("bugs", "records"),
    [
        ("unchecked-6", ["bitmap"]),
        ("any-length-0", ["shape_type"]),
        ("unchecked-6 unchecked-7", ["bitmap", "topic_type"]),
    ],
)
@pytest.mark.slow
def test_a_deleted_length_check_is_called_that_and_no_flag_is_offered(bugs, records, fuzz):
    result = fuzz(bugs)
    assert headlines(result) == [f"accepts a blob that it should reject (record-length) in {each}" for each in records]
    assert suggested(result) == []


@pytest.mark.parametrize("number", range(3))
@pytest.mark.slow
def test_the_manuals_property_finds_a_record_that_may_be_too_long(number, walker, monkeypatch):
    monkeypatch.setenv("BUG", "long-8")

    @seed(number)
    @settings(max_examples=100, phases=[Phase.generate])
    @given(strategies.sound_blobs(runtime="ge") | strategies.faulty_blobs())
    def check(parser, case):
        assert parser.parse(case).accepts == case.accepted_by("ge")

    with fuzzing.Harness(walker) as parser, pytest.raises(AssertionError, match="True == False"):
        check(parser)
