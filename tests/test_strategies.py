import json

import pytest
from hypothesis import Phase, find, given, seed, settings

import aicpu_extinfo as ext
from aicpu_extinfo import strategies
from aicpu_extinfo.layout.record import RECORD_TYPES
from aicpu_extinfo.records import MalformedRecord
from tests.conftest import FIXTURES


@pytest.mark.slow
def test_strategies_reach_the_corners_and_shrink():
    assert find(strategies.shapes(), lambda shape: len(shape) == 8) == (1,) * 8
    assert find(strategies.sound_blobs("mindspore-early"), lambda case: True)[1:4] == (0, 0, 1)
    assert (
        b"\xff" * 8
        in find(strategies.sound_blobs("aclnn"), lambda case: ext.parse(case.data).session.kernel_id == 2**64 - 1).data
    )
    assert find(strategies.faulty_blobs("payload-overrun"), lambda case: b"\xf8\xff\xff\xff" in case.data).rule
    with pytest.raises(ext.BadValueError):
        strategies.faulty_blobs("size-field")


@given(strategies.sound_blobs(runtime="device"))
def test_the_device_is_given_one_slice_with_known_dims(case):
    blob = ext.parse(case.data)
    assert (len(blob.slices), case.accepted_by("device"), case.producer.endswith("-tf")) == (1, True, False)
    assert not any(tensor.is_unknown for tensor in blob.inputs + blob.outputs)


def test_ge_is_given_the_slices_of_its_own_compiler():
    sliced = find(
        strategies.sound_blobs(runtime="GE"),
        lambda case: len(ext.parse(case.data).slices) > 1,
        settings=settings(phases=[Phase.generate]),
    )
    assert sliced.producer.startswith("ge-")
    with pytest.raises(ext.BadValueError, match="runtimes"):
        strategies.sound_blobs(runtime="host")


def test_a_case_knows_the_verdicts_of_the_real_parsers():
    for row in map(json.loads, (FIXTURES / "cases" / "verdicts.jsonl").read_text().splitlines()):
        case = strategies.Case(bytes.fromhex(row["hex"]), row["inputs"], row["outputs"], row["shape_type"], "ge-cpu")
        assert {runtime: case.accepted_by(runtime) for runtime in row["accepts"]} == row["accepts"]


@pytest.mark.slow
@pytest.mark.parametrize("number", range(3))
def test_100_examples_cut_off_shorten_and_extend_nearly_every_record(number):
    mistakes = set()

    @seed(number)
    @settings(max_examples=100)
    @given(strategies.sound_blobs(runtime="ge") | strategies.faulty_blobs())
    def collect(case):
        blob = ext.Blob(case.data)
        if blob.overrun and blob.overrun[0] in RECORD_TYPES:
            mistakes.add((blob.overrun[0], "cut off"))
        for record in blob.records:
            if isinstance(record, MalformedRecord):
                mistakes.add((record.type, "short" if record.length < RECORD_TYPES[record.type].UNIT else "long"))

    collect()
    possible = 3 * len(RECORD_TYPES) - 2  # a name is never too short or too long
    assert len(mistakes) >= possible - 3  # a few may depend on the seed, and on the version of Hypothesis


def test_each_boundary_case_has_one_error_and_that_is_its_rule():
    for case in strategies._boundary_cases():
        errors = [each.rule for each in ext.validate(case.data, op=case.op) if each.severity == "error"]
        assert errors == [case.rule]


@given(strategies.sound_blobs() | strategies.faulty_blobs())
def test_a_valid_case_has_no_finding_and_a_faulty_one_breaks_its_rule(case):
    broken = {finding.rule for finding in ext.validate(case.data, op=case.op)}
    assert case.rule in broken if case.rule else not broken
