"""One mistake gives one finding and the exact repair, and no repair is wrong."""

import json
import re
import struct
from collections import Counter
from random import Random

import pytest
from hypothesis import given, strategies as st

import aicpu_extinfo as ext
from aicpu_extinfo import strategies
from aicpu_extinfo.runtimes import RUNTIMES
from tests import blobs as b
from tests.alignment import writers as w
from tests.conftest import FIXTURES

SAMPLES = [json.loads(line) for line in (FIXTURES / "cases" / "misaligned.jsonl").read_text().splitlines()]
KEPT_NAMES = {"structs not packed": {"record-length"}, "a newline or zeros at the end": {"stray-bytes", "zero-padding"}}
VALID = b.aclnn()  # op_name at 0, shape_type at 12, bitmap at 24, the shapes at 40 and 116, the session at 192


def repair_of(data):
    try:
        return bytes(ext.patch(data, repair=True))
    except ext.RefusedError:
        return None


def faulty_cases(seed, each):
    return [case for case in w.cases(seed, each) if ext.Blob(case[1]).is_faulty]


def rejecting(findings):
    return {runtime for finding in findings for runtime in finding.rejected_by}


def first_difference(data, meant):
    return next((at for at, pair in enumerate(zip(data, meant, strict=False)) if pair[0] != pair[1]), len(meant))


@pytest.mark.parametrize("sample", SAMPLES, ids=[sample["mistake"] for sample in SAMPLES])
def test_a_sample(sample):
    data, meant = bytes.fromhex(sample["hex"]), bytes.fromhex(sample["meant"])
    (finding,) = ext.validate(data)
    assert finding.rule in KEPT_NAMES.get(sample["mistake"], {"misaligned"})
    assert "`extinfo patch --repair`" in finding.message
    assert repair_of(data) == meant


@pytest.mark.slow
def test_nearly_every_mistake_is_named_and_repaired_and_none_wrongly():
    outcomes = Counter()
    for writer, data, meant in faulty_cases(seed=0, each=25):
        (finding,) = ext.validate(data)
        repair = repair_of(data)
        assert repair in (meant, None)
        assert ("--repair" in finding.message) == (repair is not None)
        assert finding.offset <= first_difference(data, meant)
        outcomes[bool(repair and re.search(writer.words, finding.message))] += 1
    assert outcomes[True] >= 0.99 * outcomes.total()


@given(strategies.sound_blobs(), st.sampled_from(w.WRITERS), st.integers(0, 2**32))
def test_no_repair_of_any_producers_blob_is_wrong(case, writer, seed):
    blob = ext.Blob(case.data)
    data = writer.write([(record.type, blob.payload_at(record)) for record in blob.records], Random(seed))
    assert repair_of(data) in ((case.data, None) if ext.Blob(data).is_faulty else (data,))


@given(strategies.any_blobs() | strategies.faulty_blobs().map(lambda case: case.data), st.none() | st.integers(0, 2))
def test_the_verdicts_of_any_blob_are_those_of_the_runtimes_walk(data, inputs):
    validator, op = ext.Validator(RUNTIMES), ext.Op(inputs)
    assert rejecting(validator.check(data, op)) == rejecting(validator.check_as_parsed(data, op))


def test_the_verdicts_of_each_mistake_are_those_of_the_runtimes_walk():
    validator, verdicts = ext.Validator(RUNTIMES), set()
    for _, data, _ in faulty_cases(seed=1, each=2):
        verdicts.add(frozenset(rejecting(validator.check(data))))
        assert rejecting(validator.check(data)) == rejecting(validator.check_as_parsed(data))
    assert len(verdicts) > 1


def test_every_view_accounts_for_every_byte():
    for _, data, _ in faulty_cases(seed=2, each=2):
        for damaged in data, data[:-1], data[: len(data) // 2] + b"\7" + data[len(data) // 2 :]:
            assert b"".join(damaged[part.span.offset : part.span.end] for part in ext.parts(damaged)) == damaged
            assert bytes(ext.from_json(ext.to_json(damaged))) == damaged


@pytest.mark.parametrize("producer", w.ORDERS)
def test_a_blob_that_is_cut_off_is_never_repaired(producer):
    records = w.records_of(producer, Random(3))
    whole = w.rightly(dict(records).items())  # one slice
    for size in range(len(whole)):
        cut = ext.Blob(whole[:size])
        is_like_a_newline = cut.bytes_at(cut.tail) == b"\n" and producer == "ge-tf"  # the type 10, with nothing after
        assert repair_of(bytes(cut)) is None or not cut.is_faulty or is_like_a_newline
        assert "misaligned" not in [finding.rule for finding in ext.faults(cut)]


def with_length(data, offset, length):
    return data[: offset + 4] + struct.pack("<I", length) + data[offset + 8 :]


@pytest.mark.parametrize(
    ("data", "rule", "offset", "words"),
    [
        (with_length(VALID, 0, 3), "misaligned", 0, "several ways"),  # Cast, or Cas and a stray t
        (b.aclnn_tf() + bytes(68), "misaligned", 116, "several ways"),  # or a blank tensor
        (with_length(b.aclnn_tf(), 116, 136), "payload-overrun", 116, "both readings"),
        (VALID[:12] + b"x\xff" + VALID[12:], "misaligned", 12, "not certain"),  # the x may belong to the name
        (VALID[:24] + b"\0" + VALID[24:40] + b"\xff" + VALID[40:], "misaligned", 24, "not certain"),
        (with_length(VALID, 40, 69)[:-1], "misaligned", 40, "not certain"),
        (VALID + b"\x08\0\0", "stray-bytes", 217, "cut off in its header"),  # it is also as long as padding to 4
        (b.ge_cpu()[:192] + b"\n", "stray-bytes", 192, "newline"),
        (VALID[:192] + b.record(12, b"new") + b"\n", "stray-bytes", 203, "newline"),
    ],
)
def test_without_one_certain_reading_there_is_one_fault_and_no_repair(data, rule, offset, words):
    (fault,) = [each for each in ext.validate(data) if ext.RULES[each.rule].is_framing]
    assert (fault.rule, fault.offset, words in fault.message, "--repair" in fault.message) == (
        rule,
        offset,
        True,
        False,
    )
    with pytest.raises(ext.RefusedError, match="no repair is certain"):
        ext.patch(data, repair=True, force=True)


@given(st.text("abcXYZ/_0", min_size=1, max_size=24), st.sampled_from([8, 16]), st.binary(min_size=16, max_size=16))
def test_padding_that_is_not_zeros_never_becomes_part_of_a_name(name, multiple, garbage):
    meant = ext.Blob(b.aclnn(op=name))
    payloads = [(each.type, meant.payload_at(each)) for each in meant.records]
    garbage = b"U" + garbage
    data = w.rightly((each, payload + garbage[: -len(payload) % multiple]) for each, payload in payloads)
    (finding,) = ext.validate(data)
    assert ("rounded up" in finding.message, repair_of(data)) == (True, None)


@pytest.mark.parametrize(
    "data",
    [
        b.mindspore()[:28] + bytes(8) + b.mindspore()[28:104] + bytes(8) + b.mindspore()[104:],
        VALID[:12] + b"\n" + VALID[12:24] + b"\n" + VALID[24:],  # the newline reads as an index list
        b.shape_type() + b.bitmap(1) + bytes(8) + b.inputs([4]) + bytes(8) + b.outputs(),  # zeros read as a shape_type
        VALID[:40] + b.record(1) + b.entry([9]) + VALID[116:] + b"?",
    ],
)
def test_two_mistakes_give_one_finding_too(data):
    assert [finding.rule for finding in ext.validate(data)] == ["misaligned"]


def test_a_finding_with_another_cause_stays():
    data = b.aclnn([b.entry([-7], 3)])
    assert [each.rule for each in ext.validate(data[:116] + b"\0" + data[116:])] == ["invalid-dim", "misaligned"]
    assert [each.rule for each in ext.validate(data[:116] + b"\0" + data[116:-1])] == ["invalid-dim", "misaligned"]


def test_ignoring_a_symptom_does_not_change_the_verdict():
    data = with_length(VALID, 40, 69)
    assert ext.validate(data, ignore=["payload-overrun", "record-length"]) == ext.validate(data)
    assert ext.validate(data, ignore=["misaligned"]) == []
    assert {each.rule for each in ext.Validator(rules=[ext.RULES["record-length"]]).check(data)} == {"record-length"}


def test_other_edits_apply_to_the_repaired_blob_in_its_own_numbering():
    data = w.wide_length([(4, b"Cast"), (0, b"\1\0\0\0"), (6, bytes(8)), (1, b.entry([2], 3)), (2, b"")], Random(0))
    assert ext.patch(data, repair=True, input=0, dtype="float32").inputs[0].dtype == 1  # as TensorFlow numbers it
    assert ext.patch(data, repair=True, input=0, dtype="float32", dtypes="ge", force=True).inputs[0].dtype == 0


@pytest.mark.slow
@pytest.mark.parametrize("write", [w.padded, w.wrong_length, w.stray_bytes])
def test_a_blob_of_many_slices(write):
    records = w.records_of("ge-cpu", Random(4)) * 300
    assert repair_of(write(records, Random(5))) == w.rightly(records)
