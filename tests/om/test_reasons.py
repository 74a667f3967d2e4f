"""What a model says about itself, why its ops are on AICPU, and which ops are the same in two builds."""

import json

import pytest

from aicpu_extinfo import om
from tests import blobs as b, models as m
from tests.conftest import SHARED_MODELS, write
from tests.om.test_models import needs_shared

CPU = b.ge_cpu()
HALF, DOUBLE, STRING = 2, 12, 13
F16, F32, I64 = (m.tensor([2, 3], dtype) for dtype in (HALF, m.FLOAT32, m.INT64))
AROUND = [
    m.op(10, "x", "Data", [F32], [F32], {}),
    m.op(11, "axes", "Const", [], [I64], {}),
    m.op(12, "relu", "Relu", [F32], [F32], edges=["x:0"]),
]


def subject(name="a", op_type="Sort", ins=(F32,), outs=(F32,), edges=("relu:0",), op_id=1, **values):
    return m.op(op_id, name, op_type, ins, outs, m.USUAL_ATTRS | values, edges)


def model(ops, tasks=None, **values):
    return m.om(m.partitions(m.graph(*AROUND, *ops), tasks or [m.kernel(1, CPU)], **values))


def net_output(*edges, op_id=20):
    return m.op(op_id, "out", "NetOutput", [F32] * len(edges), [], {}, edges)


CAST = {"name": "trans_Cast_5", "op_type": "Cast"}
HELPER = subject("u", "CacheUpdate", edges=["trans_Cast_5:0"], op_id=2)
ON_AI_CORE = [m.kernel(1, CPU), m.kernel(2, kernel_type=2)]
REASONS = [
    ([subject(outs=[I64])], [m.kernel(1, CPU, kernel_type=8)], "host-cpu", "host's CPU"),
    ([subject(**CAST), HELPER], [m.kernel(2, CPU), m.kernel(1, CPU)], "compiler-helper", "`trans_Cast_5`"),
    (
        [HELPER, subject(edges=["u:0"])],
        [m.kernel(2, CPU), m.kernel(1, CPU)],
        "compiler-helper",
        "beside the AICPU op `a`",
    ),
    ([subject(outs=[I64], _exclude_engines="AiCore|VectorCore")], None, "forced-engine", "_exclude_engines"),
    ([subject(_specified_engine_name="E", _specified_kernel_lib_name="L")], None, "forced-engine", "asks for E"),
    ([subject(_specified_engine_name="E")], None, "no-evidence", "kernel for Sort"),
    ([subject(outs=[I64])], [m.kernel(1, CPU, kernel_type=7)], "custom-kernel int64-dtype", "op package"),
    ([subject(**CAST, outs=[F16], edges=["x:0"])], None, "inserted-at-input", "add `x` to `--input_fp16_nodes`"),
    ([subject(**CAST, edges=["x:0"])], None, "inserted-at-input", "this input as float32"),
    ([subject("t", "TransData", edges=["x:0"], _inserted_by_ge=True)], None, "inserted-at-input", "no flag gives"),
    ([subject(**CAST, ins=[F16]), net_output("trans_Cast_5:0")], None, "inserted-at-output", "--output_type"),
    ([subject(**CAST), HELPER, net_output("u:0")], None, "inserted-at-output", "before an output"),
    ([subject(**CAST), net_output("relu:0")], None, "inserted-inside", "--precision_mode"),
    ([subject("x_Cast_InsertForInput3", "Cast", edges=["x:0"])], None, "inserted-at-input", "on input `x`"),
    ([subject("trans_TransData_2_conv", "TransData")], None, "inserted-inside", "no flag helps"),
    ([subject("trans_TransposeD_1trans_TransData_2", "TransData")], None, "inserted-inside", "between two ops"),
    ([subject("trans_layer_1", "Transpose")], None, "no-evidence", "no reason"),
    ([subject(**CAST, ins=[])], None, "no-evidence", "no reason"),
    ([subject("Cast_1206", "Cast", edges=["x:0"])], None, "no-evidence", "no reason"),
    ([subject("Relutrans_Cast_1", "Cast", edges=["x:0"])], None, "no-evidence", "no reason"),
    ([subject(ins=[m.tensor([2], DOUBLE)], outs=[I64])], None, "rare-dtype int64-dtype", "input 0 is float64"),
    ([subject(outs=[F32, m.tensor([], STRING)])], None, "rare-dtype", "output 1 is string"),
    ([subject(ins=[F32, I64], edges=["relu:0", "axes:0"])], None, "no-evidence", "no reason"),
    ([subject(outs=[m.tensor([-1], m.FLOAT32)], _unknown_shape_type=3)], None, "data-dependent-shape", "--out_nodes"),
    ([subject(outs=[m.tensor([-1], m.FLOAT32)])], None, "dynamic-shape", "--input_shape"),
    ([subject(), subject("b", ins=[F16], op_id=2)], ON_AI_CORE, "other-dtypes-on-ai-core", "Sort(float16) -> float32"),
    ([subject(), subject("b", op_id=2)], ON_AI_CORE, "no-evidence", "no reason"),
    ([subject(), subject("b", ins=[F16], op_id=2)], None, "no-evidence", "no reason"),
]


@pytest.mark.parametrize(("ops", "tasks", "ids", "words"), REASONS, ids=[row[2] for row in REASONS])
def test_reasons(ops, tasks, ids, words, run):
    write("a.om", model(ops, tasks))
    first = run("list a.om --format json").json[0]
    assert [each["id"] for each in first["reasons"]] == ids.split()
    assert words in run(f"list a.om --task {first['task']}").out
    assert all(run("explain", each).out.startswith(f"{each}: ") for each in ids.split())


def test_each_reason_has_a_case():
    assert {each for row in REASONS for each in row[2].split()} == set(om.REASONS)


def test_edges_are_followed_through_a_subgraph():
    call = m.op(2, "call", "PartitionedCall", [F32], [F32], {}, ["x:0"], ["body"])
    inner = m.graph(
        m.op(3, "in", "Data", [F32], [F32], {"_parent_node_index": 0}),
        subject(**CAST, edges=["in:0"]),
        subject("trans_Cast_6", "Cast", edges=["trans_Cast_5:0"], op_id=4),
        m.op(5, "ret", "NetOutput", [m.tensor([], _parent_node_index=0)], [], {}, ["trans_Cast_6:0"]),
        name="body",
    )
    data = m.om(
        m.partitions(m.graph(*AROUND, call, net_output("call:0")) + inner, [m.kernel(1, CPU), m.kernel(4, CPU)])
    )
    assert [task.reasons[0].id for task in om.read_model(data).aicpu_ops] == ["inserted-at-input", "inserted-at-output"]


def test_list(run):
    ops = [subject("n" * 150), subject("conv", "Conv2D", op_id=2), subject("b", op_id=3)]
    write("a.om", model(ops, [m.tf_kernel(1, b.ge_tf()), m.kernel(2, kernel_type=2), m.kernel(3, CPU, kernel_type=7)]))
    rows = run("list a.om --all").out.splitlines()[2:]
    assert [("AICPU" in row, len(row) < 80) for row in rows] == [(True, False), (False, True), (True, True)]
    assert "1 op runs on AI Core" in run("list a.om --op Conv2D").err


def test_info(run):
    image = m.tensor([8, 80, 80, 3], 4, "NHWC")
    geared = {"index": 0, "_mbatch_origin_input_dims": [-1, 80, 80, 3], "_data_related_aipp_mode": "static_aipp"}
    gears = {"_batch_num": 2, "_pred_value_0": [1], "_pred_value_1": [8], "mbatch_dynamic_type": 1}
    ops = m.graph(
        m.op(1, "ascend_mbatch_shape_data", "Data", [m.tensor([1], m.INT32)], [], {"index": 1}),
        m.op(2, "image", "Data", [image], [image], geared),
        m.op(3, "if", "Case", values={}),
        m.op(4, "case", "Case", values=gears),
        m.op(5, "out", "NetOutput", [F32, m.tensor([1, 2, 3, 4], HALF, "FRACTAL_Z")], [], {}, ["case:0", "case:1"]),
    )
    tasks = [m.kernel(4, CPU), m.kernel(3, kernel_type=2)]
    write("a.om", m.om(m.partitions(ops, tasks, weight_size=3 << 20, attr_model_out_nodes_name=["y", "z:0:w"])))
    (facts,) = run("info a.om --format json").json
    assert [(each["name"], each["shape"], each["is_helper"]) for each in facts["inputs"] + facts["outputs"]] == [
        ("image", [-1, 80, 80, 3], False),
        ("ascend_mbatch_shape_data", [1], True),
        ("y:0", [2, 3], False),
        ("z:0:w", [3, 4, 2, 1], False),
    ]
    assert (facts["soc"], facts["tasks"], facts["aicpu_types"]) == (None, {"AICPU": 1, "AI Core": 1}, {"Case": 1})
    text = run("info a.om").out
    assert all(words in text for words in ("2 gears of batch: 1, 8", "static AIPP", "weights 3.0 MiB", "not recorded"))


def test_info_on_dynamic_and_nested_models(run):
    data = m.op(
        1, "x", "Data", [F32], [m.tensor([-1, 16], HALF, "NC1HWC0", origin_shape=[-1, 3], origin_format="ND")], {}
    )
    dynamic = m.om(m.partitions(m.graph(data, net_output("x:0"), _graph_unknown_flag=True), []))
    result = run("info --format json", write("a.om", m.bundle(dynamic, m.demo())), write("b.om", b"?"))
    first, second = result.json
    assert (first["inputs"][0]["shape"], first["outputs"][0]["name"]) == ([-1, 3], "output_0_x_0")
    assert (result.code, first["is_dynamic"], second["is_dynamic"], second["aicpu_ops"]) == (2, True, False, 2)


@needs_shared
def test_info_on_public_models(run):
    for name, expected in json.loads((SHARED_MODELS / "info.json").read_text()).items():
        (facts,), listed = (run(line, SHARED_MODELS / name, "--format json").json for line in ("info", "list"))
        assert {each["op_name"]: [reason["id"] for reason in each["reasons"]] for each in listed} == expected.pop(
            "reasons"
        )
        assert (expected.pop("command") or "") in (facts["command"] or "")
        for side in ("inputs", "outputs"):
            facts[side] = [
                {key: ours[key] for key in theirs} for ours, theirs in zip(facts[side], expected[side], strict=True)
            ]
        assert {key: facts[key] for key in expected} == expected


def changes(old, new, **settings):
    before, after = (om.read_model(each).aicpu_ops for each in (old, new))
    return [(change, task.name, *map(str, more)) for change, task, more in om.diff_models(before, after, **settings)]


def build(*names_and_sources, tf=False):
    """A model with a Cast on AICPU for each name, reading from its source."""
    numbered = list(enumerate(names_and_sources, 30))
    ops = [subject(name, "Cast", edges=[source], op_id=at) for at, (name, source) in numbered]
    tasks = [
        m.tf_kernel(at, b.ge_tf(op=name)) if tf else m.kernel(at, b.ge_cpu(kernel_id=at)) for at, (name, _) in numbered
    ]
    return model(ops, tasks)


@pytest.mark.parametrize("tf", [False, True])
def test_renumbered_ops_are_paired(tf, run):
    old = build(("trans_Cast_0", "x:0"), ("trans_Cast_1", "relu:0"), tf=tf)
    new = build(("trans_Cast_0", "relu:0"), ("trans_Cast_12", "x:0"), tf=tf)
    result = run("diff", write("old.om", old), write("new.om", new))
    assert (result.code, result.out, "and the AICPU ops" in result.err) == (0, "", True)
    assert run("diff old.om old.om") == (0, b"", "")


def test_the_casts_of_the_aicpu_engine_are_paired():
    old = build(("x_Cast_InsertForInput0", "x:0"), ("relu_Cast_InsertForOutput0", "relu:0"))
    new = build(("relu_Cast_InsertForOutput7", "relu:0"), ("x_Cast_InsertForInput12", "x:0"))
    assert changes(old, new) == []


def test_a_name_alone_does_not_pair_what_the_compiler_numbered():
    assert changes(build(("trans_Cast_0", "x:0")), build(("trans_Cast_0", "relu:0"))) == [
        ("removed", "trans_Cast_0"),
        ("added", "trans_Cast_0"),
    ]
    assert changes(build(("Cast_1206", "x:0")), build(("Cast_1207", "x:0"))) == [
        ("removed", "Cast_1206"),
        ("added", "Cast_1207"),
    ]


def test_a_retyped_op_and_the_counters():
    old, new = model([subject()]), model([subject(op_type="Neg", ins=[I64])], [m.kernel(1, b.ge_cpu(kernel_id=1))])
    dtypes = "input 0 dtype: float32 (from the graph) -> int64 (from the graph)"
    assert changes(old, new) == [("changed", "a", "op type: Sort -> Neg", dtypes)]
    assert changes(old, new, counters=True)[0][-1] == "session_info kernel_id: 0 -> 1"


@pytest.mark.parametrize("kernel_type", [1, 5, 6, 10])
def test_a_move_to_aicpu_without_a_blob(kernel_type):
    on_ai_core, on_aicpu = (model([subject()], [m.kernel(1, kernel_type=each)]) for each in (2, kernel_type))
    reshaped = model([subject(outs=[I64])], [m.kernel(1, kernel_type=kernel_type)])
    assert changes(on_ai_core, on_aicpu) == [("added", "a")]
    assert changes(on_aicpu, reshaped) == [("changed", "a", "output 0: [2, 3], float32 -> [2, 3], int64")]


def test_a_tiling_task_is_not_a_fallback():
    tiling = m.task(43, m.field(20, m.field(1, m.field(1, 6), m.field(4, 1))))
    assert changes(*(model([subject()], [*more, m.kernel(1, kernel_type=2)]) for more in ([], [tiling]))) == []
