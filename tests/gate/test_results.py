"""No way of asking gives an "ok" that was not earned."""

import os

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo.gate.file_check import CheckOptions
from aicpu_extinfo.gate.run import stream_results
from tests import blobs as b, models as m
from tests.conftest import write

CPU = b.ge_cpu()

WAYS_TO_ASK = [
    bool,
    all,
    lambda results: results.ok,
    lambda results: all(each.ok for each in results),
    lambda results: not [each for each in results if not each],
]


@pytest.mark.parametrize(
    ("paths", "is_ok"),
    [
        (["good.bin", "good.om"], True),
        (["bad.bin"], False),
        (["good.bin", "bad.bin", "good.om"], False),
        (["good.bin", "gone.bin"], False),
        (["cut.om"], False),
        (["empty"], False),
        ([], False),
    ],
)
def test_every_way_to_ask_gives_the_same_answer_each_time(paths, is_ok, run):
    for name, data in {"good.bin": CPU, "bad.bin": CPU + b"\n", "good.om": m.demo(), "cut.om": m.demo()[:-1]}.items():
        write(name, data)
    os.mkdir("empty")
    results = ext.check(paths)
    assert {ask(results) for ask in WAYS_TO_ASK * 2} == {is_ok}


def test_the_keywords_are_the_flags(run):
    path = write("a.bin", CPU)
    assert ext.check(path, inputs=1, outputs=1, shape_type="depend_in_shape")
    assert not any(ext.check(path, **{keyword: 2}) for keyword in ("inputs", "outputs", "shape_type"))
    assert [each.op_name for each in ext.check(write("a.om", m.demo()), op="TopK")] == ["head/topk"]
    with pytest.raises(ext.BadValueError, match="expected an op's name or type"):
        ext.check(path, op=ext.Op(inputs=2))


def test_the_command_gets_a_result_before_the_next_file_is_read(run):
    paths = [write("a.om", m.single()), write("b.om", m.single())]
    results = stream_results(paths, ext.Settings(), CheckOptions(), force_exclude=False, parallel=False)
    assert next(results).ok
    os.unlink("b.om")
    assert isinstance(next(results).error, FileNotFoundError)
