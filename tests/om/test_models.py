import io
import json
import random
import re
import struct
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

import aicpu_extinfo as ext
from aicpu_extinfo import Edits, TensorEdit, om
from tests import blobs as b, models as m
from tests.conftest import FIXTURES, SHARED_MODELS, write

CPU, TF = b.ge_cpu(), b.ge_tf()
ONE = m.partitions(m.graph(m.op(3, "Cast")), [m.task(3), m.tf_kernel(3, TF)])
ROOT = [(m.MODEL_DEF, m.graph(m.op(3, "root's own")))]


def read(data, **settings):
    return om.read_model(io.BytesIO(data), **settings)


def model_of(ops, tasks, **values):
    return m.om(m.partitions(m.graph(*ops), tasks, **values))


def findings(data):
    tasks = (task for task in read(data).aicpu_ops if task.needs_check)
    return [(finding.rule, finding.severity) for task in tasks for finding in task.validate()]


def changed(data, offset, new):
    return data[:offset] + new + data[offset + len(new) :]


CONTAINERS = {
    "wide table": (m.om(ONE), [0]),
    "narrow table": (m.om(ONE, wide=False), [0]),
    "version 1": (m.om(ONE, wide=False, version=1), [0]),
    "no count": (m.om(ONE, models=0), [0]),
    "any order, and the first of a type": (m.om([(8, b"io"), *reversed(ONE), (m.TASK_INFO, b"\xff")]), [0]),
    "dynamic": (m.om(ROOT, ONE, ONE), [1, 2]),
    "dynamic, narrow": (m.om(ROOT, ONE, wide=False), [1]),
    "flow": (
        m.flow(m.field(3, m.om(ONE)), m.field(2, "UDF") + m.field(9, "f.so"), m.field(3, m.om(ROOT, ONE))),
        [0, 2],
    ),
    "bundle": (m.bundle(m.om(ONE), m.om(ROOT), m.om(ONE, wide=False)), [0, 2]),
    "bundle with a magic": (b"IMOD\0\1\0\0\0\0\0\x20" + m.bundle(m.om(ONE))[12:], [0]),
}


@pytest.mark.parametrize(("data", "submodels"), CONTAINERS.values(), ids=CONTAINERS)
def test_containers(data, submodels, run):
    blobs = read(data).blobs
    assert [(task.submodel, task.position, task.name) for task in blobs] == [(each, 1, "Cast") for each in submodels]
    assert all(data[task.offset :].startswith(TF) and task.validate() == [] for task in blobs)
    edited = TF.replace(b.topic(), b.topic(0x30))
    assert run("patch --op * --placement host_first", stdin=data).data == data.replace(TF, edited)


def test_the_four_places_of_a_blob():
    blobs = [b.ge_cpu(kernel_id=number) for number in range(4)]
    tasks = [
        m.kernel(0, blobs[0], kernel_type=7),
        m.kernel(0, blobs[1], kernel_type=8),
        m.kernel(0, blobs[2], kernel_type=2),  # an AI Core kernel's is never read
        m.tf_kernel(0, TF),
        m.ffts(9, m.field(4), m.ffts_context(0, CPU * 2, size=217), m.ffts_context(0, TF * 3, kernel_type=1)),
        m.fusion(0, blobs[3]),
    ]
    data = model_of([m.op(0, "Cast")], tasks)
    assert [(task.position, task.family, task.library, task.data) for task in read(data).blobs] == [
        (0, "custom", "libcpu_kernels.so", blobs[0]),
        (1, "host", "libcpu_kernels.so", blobs[1]),
        (3, "tf", "", TF),
        (4, "aicpu", "libffts.so", CPU * 2),
        (4, "tf", "libffts.so", TF * 3),
        (5, "aicpu", "libfused.so", blobs[3]),
    ]
    assert all(
        data[at:].startswith(task.data) for task in read(data).blobs for at in task.owner.offsets_of_copies(task.stored)
    )
    assert findings(data) == []


def test_the_last_of_a_repeated_field_counts():
    body = m.field(21, m.field(4, 3), m.field(16, CPU), m.field(13, TF)) + m.field(
        21, m.field(16, TF), m.field(17, len(TF))
    )
    data = model_of([m.op(3, "Cast")], [m.task(5, b"\x0d1234\x0912345678", body)])
    assert [task.offset for task in read(data).blobs] == [data.rindex(TF)]


def test_every_task_with_its_processor():
    context = m.field(1, m.field(1, 2), m.field(4, 1))
    tasks = [
        m.kernel(1, kernel_type=2),
        m.task(26, m.field(20), m.field(40, context)),
        m.task(0, m.field(20, m.field(1, m.field(1, 10)))),
        m.task(8, m.field(33, m.field(1, 1))),
        m.task(13, m.field(31, m.field(1, 77), m.field(6, 1))),
        m.task(6, m.field(25, m.field(8, 1))),
        m.ffts(1),
        m.task(11),
        m.task(0, m.field(20, context), m.field(40)),
        m.task(26, m.field(20, m.field(1, m.field(1, 6))), m.field(40, context)),
        m.task(1, m.field(20), m.field(26, m.field(1, 1))),
        m.task(14, m.field(1, 1)),
        m.task(99),
    ]
    assert [(task.kind, task.processor, task.name) for task in read(model_of([m.op(1, "x")], tasks)).all_tasks] == [
        ("Kernel", "AI Core", "x"),
        ("AllKernel", "AI Core", "x"),
        ("Kernel", "AICPU", None),
        ("StreamActive", "runtime control", "x"),
        ("MemcpyAsync", "runtime control", "x"),
        ("Hccl", "HCCL", "x"),
        ("FftsPlus", "AI Core", "x"),
        ("LabelGoto", "runtime control", None),
        ("Kernel", "AI Core", "x"),
        ("AllKernel", "AI Core", "x"),
        ("EventRecord", "runtime control", "x"),
        ("NotifyRecord", "runtime control", "x"),
        ("type 99", "runtime control", None),
    ]


def test_ops_are_found_by_id():
    def names(graphs, *root):
        return [
            task.name for task in read(m.om(*root, m.partitions(graphs, [m.kernel(1, CPU), m.kernel(0, CPU)]))).blobs
        ]

    main, sub = m.op(1, "main"), m.graph(m.op(0, "zero"), m.op(1, "sub"))
    assert names(m.graph(main) + sub) == ["sub", "zero"]
    assert names(m.graph(main, _graph_unknown_flag=True) + sub) == ["main", "zero"]
    assert names(m.graph(main) + sub, ROOT) == ["sub", "zero"]
    assert names(m.graph(main, _graph_unknown_flag=True) + sub, ROOT) == ["main", "zero"]


def test_coded_attribute_names():
    dictionary = {
        "attr_name_enum": ["original_type", *["filler"] * 126, "_unknown_shape_type", "format_for_int"],
        "attrs_use_string_value": [True] + [False] * 128,
        "attr_value_enum": ["Other", "Where"],
    }
    root = [(m.MODEL_DEF, m.attrs(11, dictionary))]

    def node(type_key, shape_key, **own):
        inputs = [m.tensor([2], layout="NCHW", **{"\0\2\2": 0x0100001D} if not own else {})]
        ops = m.graph(m.op(3, "a", "FrameworkOp", inputs, values={type_key: 1, shape_key: 3}))
        return read(m.om(root, m.partitions(ops, [m.tf_kernel(3, TF)], **own))).blobs[0].node

    assert node("\0\1", "\0\1\2")[1:3] == ("Where", 3)
    assert node("\0\1", "_unknown_shape_type").inputs[0].format == "FRACTAL_NZ"
    assert node("\0\2", "\0\1", attr_name_enum=["\0\1\2", "\0\1"])[1:3] == ("Where", 3)
    with pytest.raises(ext.UnreadableError, match="no dictionary names"):
        node("\0\1", "\0\x7f\x7f")


def test_graph_dtypes():
    numbers = [m.tensor([], number) for number in (0, 1, 7, 13, 25, 27, 28, 41, 42, 99)]
    overridden = [m.tensor([], 1, __tensor_desc_data_type__=number) for number in (13, 16, 2)]
    (task,) = read(m.single(node=m.op(3, "a", ins=numbers + overridden))).blobs
    assert " ".join(tensor.dtype.name for tensor in task.node.inputs) == (
        "undefined float32 int32 string dual bfloat16 int4 hifloat4 hifloat4_scale undefined dual complex64 undefined"
    )


def tf_with(dims=(2, 3), dtype=3):
    return b.ge_tf([b.entry(dims, dtype)])


def cast(*ins, **values):
    return m.op(3, "Cast", ins=list(ins) or None, values=m.USUAL_ATTRS | values)


X, KEEP = m.tensor([2, 3], m.INT32), {"optional_input_placeholder": True}


@pytest.mark.parametrize(
    ("node", "tasks", "expected"),
    [
        (cast(X, m.ABSENT), [m.kernel(3, CPU)], []),
        (cast(X, m.tensor([], 0, format_for_int=40)), [m.kernel(3, CPU)], []),
        (cast(X, m.tensor([], 0)), [m.kernel(3, CPU)], [("tensor-count", "error")]),
        (cast(X, m.tensor([], 1, "RESERVED")), [m.kernel(3, CPU)], [("tensor-count", "error")]),
        (cast(X, m.ABSENT, m.tensor([9])), [m.kernel(3, b.ge_cpu([[2, 3], []]))], [("absent-input", "error")]),
        (cast(X, m.ABSENT, m.tensor([9]), _AllShape=False), [m.kernel(3, b.ge_cpu([[2, 3], []]))], []),
        (cast(), [m.kernel(3, b.shape_type() + b.bitmap(1) + b.outputs([2, 3]))], [("missing-record", "error")]),
        (
            cast(_AllShape=False),
            [m.kernel(3, b.shape_type() + b.bitmap(1) + b.outputs([2, 3]))],
            [("missing-record", "warning")],
        ),
        (cast(m.ABSENT, X, **KEEP), [m.kernel(3, b.ge_cpu([[7], [2, 3]]))], []),
        (cast(m.ABSENT, X, **KEEP), [m.kernel(3, b.ge_cpu([[], [2]]))], [("shape-differs", "warning")]),
        (cast(X, m.ABSENT, **KEEP), [m.tf_kernel(3, TF)], []),
        (cast(X, m.ABSENT, **KEEP), [m.ffts(0, m.ffts_context(3, CPU))], []),
        (cast(X, m.ABSENT, **KEEP, _aicpu_unknown_shape=True), [m.tf_kernel(3, TF)], []),
        (m.op(3, "Cast", values={}), [m.kernel(3, CPU)], [("shape-type-mismatch", "error")]),
        (cast(), [m.kernel(3, CPU, size=0)], [("size-field", "warning")]),
        (cast(), [m.ffts(0, m.ffts_context(3, CPU, size=218))], [("size-field", "warning")]),
        (cast(), [m.kernel(3, CPU * 2)], [("unexpected-slices", "error")]),
        (cast(), [m.kernel(3, CPU.replace(b.bitmap(), b.bitmap(1)) * 2)], [("unexpected-slices", "warning")]),
        (cast(), [m.kernel(0, CPU)], [("op-not-found", "error")]),
        (cast(), [m.kernel(3)], []),
        (cast(_aicpu_unknown_shape=True, _is_blocking_op=True), [m.kernel(3), m.kernel(3)], []),
        (
            cast(_aicpu_unknown_shape=True, _unknown_shape_type=4),
            [m.kernel(3, b.ge_cpu(outs=[[0] * 8], kind=4)), m.kernel(3)],
            [],
        ),
        (cast(_is_blocking_op=True), [m.kernel(3, CPU + b.wait())], []),
        (cast(), [m.ffts(0, m.ffts_context(3, b.ge_cpu([[1, 3]]) * 2))], []),
        (cast(m.tensor([-1, 3], m.INT32)), [m.tf_kernel(3, TF)], []),
        (cast(m.tensor([-2], m.INT32)), [m.tf_kernel(3, TF)], []),
        (cast(), [m.tf_kernel(3, tf_with([0, 3]))], [("shape-differs", "warning")]),
        (cast(), [m.tf_kernel(3, tf_with(dtype=103))], []),
        (cast(m.tensor([2, 3], 29)), [m.tf_kernel(3, tf_with(dtype=10))], []),
        (cast(m.tensor([2, 3], 28)), [m.tf_kernel(3, tf_with(dtype=0))], []),
        (cast(m.tensor([2, 3], 28)), [m.tf_kernel(3, tf_with(dtype=1))], [("dtype-differs", "warning")]),
        (
            cast(m.tensor([2, 3], m.FLOAT32)),
            [m.kernel(3, b.ge_cpu([b.entry([2, 3], 1)]))],
            [("dtype-differs", "warning")],
        ),
    ],
    ids=lambda value: "",
)
def test_validation_against_the_graph(node, tasks, expected):
    assert findings(model_of([node], tasks)) == expected


def dynamic_model(node, tasks, **values):
    return m.om(m.partitions(m.graph(node, _graph_unknown_flag=True), tasks, **values))


OPEN = m.tensor([-1, 3], m.INT32)


@pytest.mark.parametrize(
    ("node", "tasks", "expected"),
    [
        (cast(), [m.kernel(3, CPU, size=0)], [("size-field", "error")]),
        (cast(), [m.kernel(3)], []),
        (cast(OPEN), [m.kernel(3), m.kernel(3)], [("empty-blob", "error")]),
        (cast(_force_unknown_shape=True), [m.kernel(3)], [("empty-blob", "error")]),
        (cast(X, m.ABSENT, **KEEP), [m.tf_kernel(3, TF)], [("tensor-count", "error")]),
    ],
    ids=lambda value: "",
)
def test_validation_in_a_dynamic_graph(node, tasks, expected):
    assert findings(dynamic_model(node, tasks)) == expected


LOADER_CASES = json.loads((FIXTURES / "models" / "loader" / "cases.json").read_text())


@pytest.mark.parametrize("name", LOADER_CASES)
def test_the_loaders_corner_cases(name, run):
    path, expected = FIXTURES / "models" / "loader" / name, LOADER_CASES[name]
    checked = run("validate --format json", path)
    assert checked.code == expected["validate_exit"]
    assert [each["op_name"] for each in checked.json["results"] if not each["ok"]] == expected["errors_in"]
    assert [each["op_name"] for each in run("list --format json", path).json] == expected["aicpu_ops"]
    assert run("info --format json", path).json[0]["aicpu_ops"] == len(expected["aicpu_ops"])
    if "o finding" in expected["note"]:
        assert not any(each["findings"] for each in checked.json["results"])


def test_both_offsets_of_a_fault_are_named(run):
    data = m.single(TF + b"\n")
    in_file = data.rindex(TF) + len(TF)
    (finding,) = run("validate --format json", stdin=data).json["results"][0]["findings"]
    (fault,) = run("parse --format json", stdin=data).json[0]["faults"]
    assert (finding["offset"], fault["offset"]) == (in_file, len(TF))
    assert [(each["offset_in_file"], each["offset_in_blob"]) for each in (finding, fault)] == [(in_file, len(TF))] * 2


def test_the_graph_is_kept():
    ops = [
        m.op(1, "x", "Data", []),
        m.op(2, "a", edges=["x:0"]),
        m.op(3, "b", ins=[X, m.ABSENT], edges=["a:0", "", "x:-1"]),
    ]
    model = read(model_of(ops, [m.kernel(2, CPU)]))
    assert [op.name for op in model.ops] == ["x", "a", "b"]
    assert (model.find("b").producers, model.find("x").consumers) == ((model.find("a"), None), (model.find("a"),))
    assert (model.find("nope"), model.blobs[0].graph_op) == (None, model.find("a"))


def test_offsets_are_positions_in_the_file():
    blob = b.ge_tf([b.entry([2, 4], 9)], op="Cost")
    data = m.single(blob, cast(_is_blocking_op=True), size=1)
    assert [
        (finding.rule, finding.offset - data.rindex(blob), finding.size) for finding in read(data).blobs[0].validate()
    ] == [
        ("size-field", 0, 204),
        ("name-differs", 0, 12),
        ("missing-async-wait", 0, 0),
        ("shape-differs", 60, 68),
        ("dtype-differs", 60, 4),
    ]


def test_a_blob_without_its_op():
    (task,) = read(m.single(TF + b.wait(), m.op(4, "Cast"))).blobs
    assert [(finding.offset, finding.size) for finding in task.validate()] == [(task.offset, len(task.data))]
    for edits in (RESHAPE, Edits(event_id=1)):
        with pytest.raises(ext.RefusedError, match="not in the graph"):
            om.patch_model([task], edits)


def test_selection():
    ops = m.graph(m.op(1, "a[0]"), m.op(2, "a0", "TopK"), m.op(3, "b/c", "TopK"))
    first, second = (m.partitions(ops, [m.kernel(each, CPU) for each in ids]) for ids in ([1, 2], [3]))
    model = read(m.om(ROOT, first, second))
    for op, task, names in [
        ("a[0]", None, ["a[0]"]),
        ("a[0-9]", None, ["a0"]),
        ("TopK", None, ["a0", "b/c"]),
        ("Top*", "0", ["b/c"]),
        (None, 1, ["a0"]),
        (None, "2:0", ["b/c"]),
    ]:
        assert [each.name for each in model.select(op, task)] == names
    for op, task, reason in [
        ("z", None, "no blob matches the op z"),
        (None, "0:0", "no blob"),
        (None, "0", "1:0 or 2:0"),
        (None, "x", "SUBMODEL:N"),
    ]:
        with pytest.raises(ext.BadValueError, match=reason):
            model.select(op, task)


RESHAPE = Edits([TensorEdit("input", 0, [3, 2])])
FULL = CPU + b.wait() + b.workspace() + b.update_addr()
DTYPE = Edits([TensorEdit("input", 0, dtype=9)])

# The columns of the loader's table: static kernel, static TensorFlow, static FFTS+, then a dynamic graph's op with an
# unknown dim, and with fixed shapes. Each letter: the edit takes effect (y), has none (n), or depends (d).
COLUMNS = [
    lambda values: model_of([cast(**values)], [m.kernel(3, FULL)]),
    lambda values: model_of([cast(**values)], [m.tf_kernel(3, FULL)]),
    lambda values: model_of([cast(**values)], [m.ffts(0, m.ffts_context(3, FULL))]),
    lambda values: dynamic_model(cast(OPEN, **values), [m.kernel(3, FULL)]),
    lambda values: dynamic_model(cast(**values), [m.kernel(3, FULL)]),
]
EFFECTS = [
    ({}, RESHAPE, "nnnnd"),
    ({}, Edits(shapes_from=b.ge_cpu([[9]])), "nnnnd"),
    ({"_AllShape": False}, RESHAPE, "nydny"),
    ({"_AllShape": False, "_force_unknown_shape": True}, RESHAPE, "nydnd"),
    ({}, DTYPE, "nynnn"),
    ({}, Edits(update_addr="input"), "nynnn"),
    ({}, Edits(kernel_id=1), "nynnn"),
    ({}, Edits(static=True), "nnnyy"),
    ({}, Edits(placement="host_first"), "yyndd"),
    ({}, Edits(qos=1), "ynndd"),
    ({"_is_blocking_op": True}, Edits(event_id=1), "nnnnn"),
    ({}, Edits(event_id=1), "yyyyy"),
    ({}, Edits(workspace_size=1), "nnndd"),
    ({}, Edits(shape_type=2), "nnnnn"),
]


def effect(data, edits):
    tasks = read(data).blobs
    (forced,) = om.patch_model(tasks, edits, force=True)
    assert forced.blob != tasks[0].blob
    try:
        assert om.patch_model(tasks, edits) == [forced]
    except ext.RefusedError as refusal:
        assert refusal.argument == "force"
        return "n"
    return "d" if forced.notes else "y"


@pytest.mark.parametrize(("values", "edits", "expected"), EFFECTS, ids=range(len(EFFECTS)))
def test_which_edits_take_effect(values, edits, expected):
    assert "".join(effect(column(values), edits) for column in COLUMNS) == expected


def test_effects_outside_the_table(run):
    single_op = model_of([cast()], [m.kernel(3, FULL)], _single_op_scene=True)
    ffts = dynamic_model(cast(), [m.ffts(0, m.ffts_context(3, FULL))])
    assert [effect(single_op, Edits(qos=1)), effect(single_op, Edits(kernel_id=1)), effect(ffts, DTYPE)] == list("dnd")
    result = run("patch --task 0 --kernel-id 1", stdin=ffts)
    assert (result.code, "depends on the executor" in result.err) == (0, True)


def test_a_refusal_names_its_place_in_the_file():
    (task,) = read(m.single()).blobs
    with pytest.raises(ext.RefusedError) as refusal:
        om.patch_model([task], Edits(shape_type=2))
    assert refusal.value.offset == task.offset + 20


def test_force_reaches_the_blobs_own_refusals():
    tasks = read(m.single(b.ge_tf(kind=4))).blobs
    assert om.patch_model(tasks, Edits([TensorEdit("output", 0, [9])]), force=True)[0].blob.outputs[0].shape == (9,)


def test_a_length_may_not_change():
    with pytest.raises(ext.RefusedError, match="from 204 to 205"):
        om.patch_model(read(m.single()).blobs, Edits(op_name="Casts"), force=True)


def test_copies_that_differ(run):
    data = m.single().replace(TF, b.ge_tf(op="Cost"), 1)
    assert "two copies" in run("patch --task 0 --placement host_first", stdin=data).err
    assert run("patch --task 0 --op-name Cost --force", stdin=data).data == data.replace(TF, b.ge_tf(op="Cost"))


def test_a_signed_model_needs_force(run):
    data = changed(m.single(), 20, b"sig")
    result = run("patch --task 0 --placement host_first --in-place", write("a.om", data))
    assert (result.code, "signature" in result.err, Path("a.om").read_bytes()) == (1, True, data)
    assert run("patch a.om --task 0 --placement host_first --in-place --force").code == 0


@pytest.mark.parametrize(
    "line", ["patch --op * --placement host_first -o b.om", "shape --input 0", "info", "diff a.om"]
)
def test_no_command_passes_over_a_flow_models_unread_parts(line, run):
    write("a.om", m.flow(m.field(3, m.om(ONE)), m.field(2, "NPU") + m.field(9, "sub.om")))
    result = run(line, "a.om")
    assert (result.code, "not read: sub.om" in result.err, Path("b.om").exists()) == (2, True, False)


def test_weights_are_never_read(tmp_path):
    class Counting(io.FileIO):
        total = 0

        def read(self, size):
            self.total += size
            return super().read(size)

    m.write_with_weights(tmp_path / "big.om", m.graph(cast()), [m.tf_kernel(3, TF)], 5 << 30)
    write(tmp_path / "flow.om", m.flow(m.field(3, m.om([ONE[0], (m.WEIGHTS, bytes(1 << 20)), ONE[2]]))))
    for name, least_offset in (("big.om", 5 << 30), ("flow.om", 1 << 20)):
        with Counting(tmp_path / name) as file:
            assert om.read_model(file).blobs[0].offset > least_offset
            assert file.total < 8192


def test_a_large_graph(run):
    data = m.single(node=cast(filler=b"x" * (3 << 20)))
    write("a.om", data)
    write("b.om", data.replace(b"xxx", b"xxy", 1))
    assert run("patch a.om --task 0 --placement host_first").data == data.replace(b.topic(), b.topic(0x30))
    assert ["the models agree on" in run("diff a.om", other).err for other in ("a.om", "b.om")] == [False, True]


def nested(depth):
    return m.bundle(nested(depth - 1)) if depth else m.om(ONE)


SOUND = m.om(ONE)
UNREADABLE = {
    "not a model: .*perhaps encrypted": random.Random(0).randbytes(1000),
    "PICO": b"PICO" + bytes(300),
    "om2": b"PK\3\4" + bytes(300),
    "mobile": m.om(ONE, wide=False, version=1, model_type=3),
    "a mobile": changed(m.om(ONE, wide=False, version=1), 156, b"3.51"),
    "an encrypted model": changed(SOUND, 80, b"\1"),
    "lite": m.om([(20, b"x")], model_type=4),
    "nano": m.om([(20, b"x"), (9, b"x")]),
    "uncompiled": m.om(ROOT),
    "the partition with its tasks is missing": m.om(ONE[:2]),
    "the partition with its tasks is missing or empty": m.om([*ROOT, (m.WEIGHTS, b"w")]),
    "a CSV table, which holds no blobs": b"op_name,type\na,Cast\n",
    "ATC's JSON, which holds no blobs": b'{"attr": [], "graph": []}',
    "a GE graph dump, which holds no blobs": b'name: "x"\ngraph {\n  op {\n',
    "offset 100: the model is cut off": SOUND[:100],
    "offset 900: the model is cut off": SOUND[:900],
    "trailing bytes": SOUND + b"\0",
    "offset 256: .* table of 0": changed(SOUND, 256, bytes(4)),
    "table of 4,294,967,295": changed(SOUND, 256, b"\xff" * 4),
    "a table of 999 partitions needs": changed(SOUND, 256, struct.pack("<I", 999)),
    "a partition of type 0 needs 18,446,744,073,709,551,615 bytes": changed(SOUND, 280, b"\xff" * 8),
    "a partition table needs": changed(SOUND, 156, b"\xff" * 4),
    "bytes follow its last part": m.om(ROOT, ONE, ONE, models=2),
    "no MODEL_DEF": m.om(ONE[1:]),
    "nested more than 4 deep": nested(5),
    "offset 312: .* found the tag 0x7": m.om([(m.TASK_INFO, b"\7"), *ROOT]),
    "offset 313: .* does not end": m.om([(m.TASK_INFO, b"\x52" + b"\xff" * 11), *ROOT]),
    "offset 317: .* declares 9 bytes, found 0": m.om([(m.TASK_INFO, m.task(0, m.field(20, b"\x0a\x09"))), *ROOT]),
    "not valid protobuf": m.single(node=m.op(3, "a", ins=[m.field(3, m.field(1, b"\x80"))])),
    "other files, not read: sub.om": m.flow(m.field(2, "NPU") + m.field(9, "sub.om")),
}


@pytest.mark.parametrize("reason", UNREADABLE)
@pytest.mark.parametrize("command", ["list", "validate", "parse"])
def test_what_cannot_be_read_is_named(reason, command, run):
    result = run(command, write("a.om", UNREADABLE[reason]))
    assert result.code == 2
    assert re.search(f"a.om: .*{reason}", result.err)


@given(st.sampled_from([data for data, _ in CONTAINERS.values()] + [m.demo()]), st.data())
def test_any_damage_gives_an_answer_or_our_error(data, draw):
    for _ in range(3):
        data = changed(data, draw.draw(st.integers(0, len(data) - 1)), draw.draw(st.binary(min_size=1, max_size=2)))
    try:
        tasks = read(data).blobs
    except ext.UnreadableError:
        return
    assert all(data[task.offset :].startswith(task.data) and isinstance(task.validate(), list) for task in tasks)


def test_a_model_without_blobs(run):
    write("a.om", model_of([cast()], [m.kernel(3)]))
    for line, expected in (("parse", []), ("validate", {"results": []})):
        result = run(line, "a.om --format json")
        assert (result.code, result.json) == (0, expected)
    assert [(each["op_name"], each["size"]) for each in run("list a.om --format json").json] == [("Cast", 0)]
    assert (run("extract a.om -o out").code, Path("out").exists()) == (0, False)


def test_extract_never_overwrites(run):
    write("a.om", model_of([m.op(3, "../x")], [m.ffts(0, m.ffts_context(3, CPU), m.ffts_context(3, CPU * 2))]))
    assert run("extract a.om -o out").code == run("extract a.om -o out").code == 0
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == {
        "0-0-x.bin": CPU,
        "0-0.1-x.bin": CPU * 2,
    }
    write("other/0-0.1-x.bin", b"mine")
    assert run("extract a.om -o other").code == 1
    assert [path.read_bytes() for path in Path("other").iterdir()] == [b"mine"]


needs_shared = pytest.mark.skipif(not SHARED_MODELS.is_dir(), reason="the public model files are not here")


@needs_shared
def test_public_models(run):
    for name, expected in json.loads((SHARED_MODELS / "expected.json").read_text()).items():
        listed, checked = (run(line, SHARED_MODELS / name, "--format json") for line in ("list", "validate"))
        if not expected["readable"]:
            assert listed.code == checked.code == 2
            continue
        for blob, wanted in zip([each for each in listed.json if each["size"]], expected["blobs"], strict=True):
            blob |= {side: [tensor["shape"] for tensor in blob[side]] for side in ("inputs", "outputs")}
            assert {key: blob[key] for key in wanted} == wanted
        results = checked.json["results"]
        assert [each["op_name"] for each in results if not each["ok"]] == expected["errors_in"]
        assert name == "ge-test-dynamic.om" or not any(each["ok"] and each["findings"] for each in results)


@needs_shared
def test_a_compiler_made_blob_can_be_reproduced(run):
    real = (SHARED_MODELS / "atc-1.80-tf-kernel.om").read_bytes()[611224 : 611224 + 234]
    edits = "--op-name random_normal/RandomStandardNormal --input 0 --shape 2 --dtype int32 --output 0 --shape 100,20"
    assert run("new --producer ge-tf", edits).data == real


@pytest.mark.parametrize(
    "data", [m.demo(), m.om(ONE, wide=False), m.flow(m.field(3, m.demo())), m.bundle(m.demo())], ids=len
)
def test_a_model_whose_end_is_all_zeros_is_never_ok(data, run):
    for kept in [*range(256, 400, 4), len(data) // 2]:
        result = run("validate", write("a.om", data[:kept].ljust(len(data), b"\0")))
        assert (kept, result.code) == (kept, 2)


REAL_MODELS = sorted([*SHARED_MODELS.glob("atc-*.om"), *SHARED_MODELS.glob("ge-test-*.om")])


@pytest.mark.parametrize("path", [*REAL_MODELS, *sorted(FIXTURES.glob("models/*.om"))], ids=lambda path: path.name)
def test_what_must_hold_for_any_model(path):
    model = om.read_model(path)
    kernels = [task for task in model.all_tasks if task.processor != "runtime control"]
    assert [task for task in model.all_tasks if task.op_type in ("Data", "Const", "NetOutput")] == []
    assert [task for task in kernels if task.name is None] == []
    assert len({(task.submodel, task.name) for task in kernels}) == len(kernels)
    for facts in om.describe(model):
        has_unknown_dims = any(dim < 0 for port in facts.inputs + facts.outputs for dim in port.shape)
        assert facts.is_dynamic or not has_unknown_dims
    assert sum(sum(facts.tasks.values()) for facts in om.describe(model)) == len(model.all_tasks)


@needs_shared
def test_the_ai_core_tasks_of_atc_7(run):
    tasks = run("list --all --format json", SHARED_MODELS / "atc-7.0-coded-attrs.om").json
    assert sorted(each["op_type"] for each in tasks if each["processor"] == "AI Core") == ["GEMM"] + ["TransData"] * 4
