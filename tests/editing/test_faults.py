"""`new --fault`, and `new` with lists of shapes."""

import itertools

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo import strategies
from tests import blobs as b


def rules_broken(blob, inputs, outputs, shape_type=1):
    return {each.rule for each in ext.validate(blob, inputs=inputs, outputs=outputs, shape_type=shape_type)}


@pytest.mark.parametrize("fault", strategies.FAULTS)
@pytest.mark.parametrize("producer", ext.PRODUCERS)
def test_a_fault_breaks_its_rule_and_no_other(producer, fault):
    for inputs, outputs, shape_type in itertools.product((1, 3), (0, 2), (1, 4)):
        blob = ext.new(producer, inputs=inputs, outputs=outputs, shape_type=shape_type, fault=fault)
        assert rules_broken(blob, inputs, outputs, shape_type) == {fault}


@pytest.mark.parametrize("fault", ext.FAULTS)
def test_with_any_edits_a_fault_shows_or_is_refused(fault):
    edits = [{}, {"static": True}, {"remove": "shape_type"}, {"remove": [1, 2]}, {"add": [9, 99]}, {"shape_type": 4}]
    for producer, inputs, outputs, flags in itertools.product(["ge-tf", "mindspore"], (0, 2), (0, 1), edits):
        try:
            blob = ext.new(producer, inputs=inputs, outputs=outputs, fault=fault, **flags)
        except ext.RefusedError:
            assert not inputs or "remove" in flags
        else:
            assert fault in rules_broken(blob, inputs, outputs, flags.get("shape_type", 1))


def test_the_bytes_of_a_fault_stay_the_same(run):
    valid = b.ge_cpu([[]], [])
    assert run("new --producer ge-cpu --inputs 1 --fault PAYLOAD_OVERRUN").data == valid[:-1]
    assert run("new --producer ge-cpu --inputs 1 --fault stray-bytes").data == valid + b"\n"
    assert run("new --producer ge-cpu --fault invalid-dim").data == b.ge_cpu([[-4]], [])


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ("--producer ge-cpu --inputs 0 --fault invalid-dim", 1, "needs a tensor"),
        ("--producer ge-cpu --fault size-field", 2, "a blob alone cannot break the rule size-field; expected one of"),
        ("--producer ge-cpu --fault overrun", 2, "did you mean payload-overrun"),
        ("", 2, "Choose from: ge-cpu, ge-tf"),
    ],
)
def test_a_refusal_says_why(flags, code, words, run):
    result = run("new", flags)
    assert (result.code, result.data, words in result.err) == (code, b"", True)


def test_lists_of_shapes():
    assert bytes(ext.new("ge-cpu", inputs=[(4, 8), (2,)], outputs=[()])) == b.ge_cpu([[4, 8], [2]], [[]])
    typed = ext.new("aclnn", inputs=[(4, 8), (2,)], input=1, dtype="int64")
    assert [(each.shape, each.dtype) for each in typed.inputs] == [((4, 8), 0), ((2,), 9)]


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"inputs": (4, 8)}, "list of shapes"),
        ({"inputs": "2"}, "a count"),
        ({"inputs": True}, "whole number"),
        ({"inputs": [(4,)], "input": 0, "shape": (5,)}, "two edits"),
        ({"outputs": [(4,)], "shape_type": 4}, "DEPEND_COMPUTE"),
    ],
)
def test_wrong_lists_of_shapes(keywords, words):
    with pytest.raises(ext.ExtInfoError, match=words):
        ext.new("ge-cpu", **keywords)
