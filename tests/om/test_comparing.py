"""How two models differ, through the command and through the library."""

from itertools import permutations

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo import om
from tests import blobs as b, models as m
from tests.conftest import SHARED_MODELS, write
from tests.om.test_models import needs_shared
from tests.om.test_reasons import CPU, F32, I64, model, subject
from tests.om.test_remedies import NARROWED, WIDENED, Network


def network(inputs=None, outputs=None, op_type="Relu", command="", **facts):
    """A model without an AICPU op."""
    built = Network(inputs or {"a": ["f16"]}, outputs or {"y:0": ["f16"]}, command, on_aicpu=False, **facts)
    return bytes(built.add("last", op_type, [], [], kernel_type=2))


def with_gears(*batches):
    gears = {f"_pred_value_{gear}": [batch] for gear, batch in enumerate(batches)}
    return model([subject(), m.op(2, "case", "Case", values={"_batch_num": len(batches)} | gears)])


def with_task(task, **op_settings):
    return model([subject(**op_settings)], [task])


SORT = m.kernel(1, CPU)
WITHOUT_TENSORS = m.kernel(1, b.shape_type() + b.bitmap(1))
DIFFERENT = {
    "SoC: not recorded -> B": (network(), network(soc_version="B")),
    "input 0: a [1, 3, 2, 2] float16 NCHW -> b [1, 3, 2, 2] float16 NCHW": (network(), network({"b": ["f16"]})),
    "input 1 added: b [1, 3, 2, 2] uint8 NCHW": (network(), network({"a": ["f16"], "b": ["u8"]})),
    "output 0: y:0 [1, 3, 2, 2] float16 NCHW -> y:0 [1, 3, 2, 2] float16 NHWC": (
        network(),
        network(outputs={"y:0": ["f16 NHWC"]}),
    ),
    "tasks on AI Core of type Tanh: 0 -> 1": (network(), network(op_type="Tanh")),
    "shapes: 2 gears of shape: 1, 2 -> 2 gears of shape: 1, 4": (with_gears(1, 2), with_gears(1, 4)),
    "model 1 added: demo": (m.bundle(network()), m.bundle(network(), network())),
    "input 0 in the graph: [2, 3], float32 -> [4, 3], float32": (
        with_task(SORT),
        with_task(SORT, ins=[m.tensor([4, 3], m.FLOAT32)]),
    ),
    "output 0 in the graph: [2, 3], float32 -> [2, 3], int64": (
        with_task(WITHOUT_TENSORS),
        with_task(WITHOUT_TENSORS, outs=[I64]),
    ),
    "input 1 in the graph: none -> [2, 3], float32": (with_task(SORT), with_task(SORT, ins=[F32, F32])),
    "shape type in the graph: depend_in_shape -> depend_compute": (
        with_task(SORT),
        with_task(SORT, _unknown_shape_type=4),
    ),
    "input 0 format: ND -> NHWC": (with_task(SORT), with_task(SORT, ins=[m.tensor([2, 3], m.FLOAT32, "NHWC")])),
    "kernel: RunCpuKernel -> RunOwnKernel": (with_task(SORT), with_task(SORT.replace(b"RunCpu", b"RunOwn"))),
    "wrong size field: none -> 7 bytes": (with_task(SORT), with_task(m.kernel(1, CPU, size=7))),
}


def lines_of(comparison):
    return [*map(str, comparison.facts), *(str(each) for change in comparison.ops for each in change.differences)]


@pytest.mark.parametrize("line", DIFFERENT)
def test_what_a_model_does_is_compared_without_flags(line, run):
    old, new = DIFFERENT[line]
    result = run("diff", write("old.om", old), write("new.om", new))
    assert (result.code, f" {line}\n" in result.out, result.err) == (1, True, "")
    assert run("diff new.om old.om").code == run("diff old.om new.om --all").code == 1
    comparison = om.compare_models(om.read_model(old), om.read_model(new))
    assert comparison
    assert line in lines_of(comparison)


@pytest.mark.parametrize(
    "facts",
    [{"atc_version": "9"}, {"command": "--output=b"}, {"memory_size": 512}, {"stream_num": 2}, {"opp_version": "9"}],
    ids=str,
)
def test_how_a_model_was_built_is_compared_only_with_all(facts, run):
    paths = write("old.om", network()), write("new.om", network(**facts))
    result = run("diff", *paths)
    assert (result.code, result.out, "differ" in result.err, "give --all" in result.err) == (0, "", False, True)
    assert run("diff --all", *paths).code == 1
    old, new = map(om.read_model, paths)
    assert (bool(om.compare_models(old, new)), bool(om.compare_models(old, new, all_facts=True))) == (False, True)


@pytest.mark.parametrize("selection", [{"op": "Sort"}, {"task": 0}], ids=str)
def test_a_selection_compares_only_its_ops(selection, run):
    paths = write("old.om", model([subject()])), write("new.om", model([subject()], soc_version="B"))
    (flag,) = (f"--{name}={value}" for name, value in selection.items())
    result = run("diff", *paths, flag)
    assert (result.code, result.out, "Nothing else was compared" in result.err) == (0, "", True)
    assert run("diff --all", *paths, flag).out == "~ SoC: not recorded -> B\n"
    assert not om.compare_models(*map(om.read_model, paths), **selection)


def test_what_the_blobs_show_is_not_said_again_for_the_graph():
    wider = with_task(m.kernel(1, b.ge_cpu([[4, 3]], [[2, 3]])), ins=[m.tensor([4, 3], m.FLOAT32)])
    comparison = om.compare_models(om.read_model(with_task(SORT)), om.read_model(wider))
    assert lines_of(comparison) == ["input 0 shape: [2, 3] -> [4, 3]"]


def test_models_with_parts_that_were_not_read_do_not_agree(run):
    flow = write("a.om", m.flow(m.field(3, m.demo()), m.field(9, "part.om")))
    comparison = om.compare_models(om.read_model(flow), om.read_model(flow))
    assert (bool(comparison), set(comparison.unread_files)) == (True, {"part.om"})
    result = run("diff a.om a.om")
    assert (result.code, "agree" in result.err) == (2, False)


def test_damage_names_its_file(run):
    write("sound.om", model([subject()]))
    write("damaged.om", model([subject(**{"\0\x07": 1})]))
    for line in ("diff sound.om damaged.om", "diff damaged.om sound.om --op a"):
        assert run(line).err.startswith("error: damaged.om: offset")


def test_a_path_is_not_a_model():
    with pytest.raises(ext.BadValueError, match="read_model"):
        om.compare_models("old.om", "new.om")


@needs_shared
def test_no_two_public_models_agree():
    paths = [*SHARED_MODELS.glob("atc-*.om"), *SHARED_MODELS.glob("ge-test-*.om")]
    models = list(map(om.read_model, paths))
    assert [bool(om.compare_models(*pair)) for pair in permutations(models, 2)] == [True] * 20
    assert not any(om.compare_models(each, om.read_model(path)) for each, path in zip(models, paths, strict=True))


def test_two_builds_for_different_chips(run):
    old = Network(
        {"a": NARROWED}, {"y:0": WIDENED}, "--log=info --soc_version A", False, soc_version="A", memory_size=512
    )
    new = Network({"a": ["f16"]}, {"y:0": WIDENED}, "--soc_version=B --input_fp16_nodes=a", False, soc_version="B")
    paths = write("old.om", bytes(old)), write("new.om", bytes(new))
    result = run("diff --all", *paths)
    assert (result.code, result.err) == (1, "")
    assert result.out.splitlines() == [
        "~ SoC: A -> B",
        "- atc --log removed: info",
        "~ atc --soc_version: A -> B",
        "+ atc --input_fp16_nodes added: a",
        "~ input 0: a [1, 3, 2, 2] float32 NCHW -> a [1, 3, 2, 2] float16 NCHW",
        "~ working memory: 512 bytes -> not recorded",
        "~ inserted conversions on AI Core: 2 -> 1",
        "~ tasks on AI Core: 3 -> 2",
        "~ tasks on AI Core of type Cast: 2 -> 1",
    ]
    (entry,) = run("diff --all --format json", *paths).json
    assert (entry["op_name"], entry["differences"][0]) == (
        None,
        {"change": "changed", "field": "SoC", "before": "A", "after": "B"},
    )


def test_the_order_and_spelling_of_flags_are_no_difference(run):
    write("old.om", bytes(Network(command="--log=info --soc_version=A")))
    write("new.om", bytes(Network(command="-soc-version A --log info")))
    result = run("diff --all old.om new.om")
    assert (result.code, result.out, "on what `info` shows" in result.err) == (0, "", True)
    assert run("diff --all old.om old.om") == (0, b"", "")


def test_the_models_of_a_bundle_are_paired_in_order():
    one, other = bytes(Network()), bytes(Network(atc_cmdline=""))
    before, after = (om.describe(om.read_model(m.bundle(*members))) for members in ([one], [other, one]))
    assert list(map(str, om.diff_facts(before, after))) == [
        "model 0 command: atc --model=a.onnx  -> not recorded",
        "model 1 added: demo",
    ]


def test_all_is_only_for_models(run):
    result = run("diff --all", write("a.om", m.demo()), write("a.bin", om.read_model(m.demo()).blobs[0].data))
    assert (result.code, "--all compares two models" in result.err) == (2, True)
