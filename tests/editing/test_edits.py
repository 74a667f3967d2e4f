import pytest
from hypothesis import given, strategies as st

import aicpu_extinfo as ext
from aicpu_extinfo import Edits, TensorEdit, strategies
from aicpu_extinfo.layout.record import FixedRecord
from tests import blobs as b

HEAD = b.shape_type() + b.bitmap() + b.topic()
SHAPES = b.inputs([2, 3]) + b.outputs([2, 3])
CPU, TF = b.ge_cpu(), b.ge_tf()


def output(**changes):
    return Edits([TensorEdit("output", 0, **changes)])


def template(data):
    return Edits(shapes_from=ext.parse(data))


STALE = b.entry([4, b.END, 7, 8], 9)  # what is left of [5, 6, 7, 8] after an update to [4]

EDITED = [
    (b.ge_tf(outs=[b.entry([5, 6, 7, 8], 9)]), output(shape=[4]), b.ge_tf(outs=[STALE])),
    (CPU, output(shape=[1] * 8), b.ge_cpu(outs=[[1] * 8])),
    (b.ge_cpu(outs=[[]]), output(shape=[-2]), b.ge_cpu(outs=[[-2]])),
    (TF, output(dtype="float16"), b.ge_tf(outs=[b.entry([2, 3], 19)])),
    (b.ge_tf(kind=4), output(dtype=0), b.ge_tf(outs=[b.entry([2, 3], 0)], kind=4)),
    (b.ge_cpu(outs=[[-1, 0, -1]], kind=3), output(ranges=[(1, 16), (1, 9)]), b.ge_cpu(outs=[[16, 0, -1]], kind=3)),
    (b.ge_cpu(outs=[[-2]], kind=3), output(ranges=[(1, 16)]), b.ge_cpu(outs=[[16]], kind=3)),
    (CPU, Edits(session_id=7), HEAD + SHAPES + b.session(7, 0, 1)),
    (CPU, Edits(session_id=7, session_flag=False, kernel_id=2**64 - 1), HEAD + SHAPES + b.session(7, 2**64 - 1)),
    (b.bitmap(0xF0), Edits(static=True), b.bitmap(0xF1)),
    (b.bitmap(0xF1), Edits(static=False), b.bitmap(0xF0)),
    (b.topic(0x1FB0), Edits(placement="device_first", qos=2), b.topic(0x1A90)),
    (b.wait(2), Edits(event_id=5), b.wait(1, 5)),
    (b.workspace(), Edits(workspace_size=1, workspace_addr=2), b.workspace(1, 2)),
    (b.update_addr(), Edits(update_addr="input"), b.update_addr(1)),
    (CPU, Edits(shape_type=9), b.ge_cpu(kind=9)),
    (b.ge_cpu(kind=4), output(shape=[7, 7])._replace(shape_type=1), b.ge_cpu(outs=[[7, 7]])),
    (TF, Edits(op_name="模型"), b.ge_tf(op="模型")),
    (TF, Edits(op_name="\udcff"), b.ge_tf(op=b"\xff")),
    (TF, Edits(op_name=b""), b.ge_tf(op="")),
    (TF, template(b.ge_cpu([[4, 5]], [[6, 7]])), b.ge_tf([b.entry([4, 5], 3)], [b.entry([6, 7], 1)])),
    (b.ge_cpu(outs=[[0] * 8], kind=4), template(b.ge_cpu([[4, 5]], [[0] * 8], 4)), b.ge_cpu([[4, 5]], [[0] * 8], 4)),
    (
        b.ge_cpu([[0], [1], [2], [3]]) + b.indices(9, 0, 1, 3) + b.indices(10, 0),
        Edits([TensorEdit("input", 3, [9])], drop_inputs=[2, 1]),
        b.ge_cpu([[0], [9]]) + b.indices(9, 0, 1) + b.indices(10, 0),
    ),
    (CPU, output(shape=[5, 5])._replace(drop_inputs=[0]), b.ge_cpu([], [[5, 5]])),
    (CPU, Edits(add=["async_wait"], event_id=3), HEAD + SHAPES + b.wait(1, 3) + b.session()),
    (b.mindspore(), Edits(add=["async_wait"]), b.mindspore() + b.wait()),
    (CPU, Edits(add=["op_name"], op_name="x"), b.name("x") + CPU),
    (TF, Edits(add=["update_addr", 9, 11]), TF + b.indices(9) + b.workspace() + b.update_addr(0)),
    (b.mindspore_early([[2, 3]]), Edits(add=["topic_type", "bitmap"]), HEAD + SHAPES),
    (b.bitmap(), Edits(add=[99, "shape_type"]), b.shape_type() + b.bitmap() + b.record(99)),
    (b"", Edits(add=["bitmap"]), b.bitmap()),
    (CPU * 2, Edits(add=["op_name"]), (b.name("") + CPU) * 2),
    (CPU, Edits(remove=["session_info"]), HEAD + SHAPES),
    (CPU + b.record(11), Edits(remove=["workspace_info"]), CPU),
    (CPU + b.name(), Edits(remove=["op_name"], add=["op_name"], op_name="x"), b.name("x") + CPU),
    (b.aclnn(outs=[b.entry([2, 3], 9)]), Edits(remove=[5]), b.aclnn_tf(outs=[b.entry([2, 3], 9)])),
    (CPU * 3, Edits(kernel_id=4, occurrence="all"), (HEAD + SHAPES + b.session(0, 4)) * 3),
    (CPU * 2, output(shape=[7, 7])._replace(occurrence="all"), b.ge_cpu(outs=[[7, 7]]) * 2),
    (CPU * 2, Edits(drop_inputs=[0], occurrence="all"), b.ge_cpu([]) * 2),
    (CPU * 2, Edits(remove=[5], occurrence="all"), (HEAD + SHAPES) * 2),
    (CPU * 2, template(b.ge_cpu([[7, 7]]))._replace(occurrence="all"), b.ge_cpu([[7, 7]]) * 2),
    (CPU * 2, template(CPU + b.ge_cpu([[7, 7]]))._replace(occurrence="all"), CPU + b.ge_cpu([[7, 7]])),
    (CPU + b.session(1), Edits(remove=[5], occurrence=0), HEAD + SHAPES + b.session(1)),
    (CPU * 2, Edits(kernel_id=4, occurrence=1), CPU + HEAD + SHAPES + b.session(0, 4)),
    (TF * 2, Edits(op_name="x", occurrence=1), TF + b.ge_tf(op="x")),
    (b.ge_cpu(kind=4) + CPU, output(shape=[7, 7])._replace(occurrence=1), b.ge_cpu(kind=4) + b.ge_cpu(outs=[[7, 7]])),
    (
        b.mindspore_early() + b.mindspore_early(kind=4),
        output(shape=[7, 7])._replace(occurrence=0),
        b.mindspore_early(outs=[[7, 7]]) + b.mindspore_early(kind=4),
    ),
    (CPU * 2, template(b.ge_cpu([[7, 7]]))._replace(occurrence=1), CPU + b.ge_cpu([[7, 7]])),
    (CPU * 2, template(CPU + b.ge_cpu([[7, 7]]))._replace(occurrence=1), CPU + b.ge_cpu([[7, 7]])),
    (
        (CPU + b.indices(9, 0)) * 2,
        Edits(drop_inputs=[0], occurrence=1),
        CPU + b.indices(9, 0) + b.ge_cpu([]) + b.indices(9),
    ),
]


@pytest.mark.parametrize(("before", "edits", "after"), EDITED, ids=range(len(EDITED)))
def test_edit(before, edits, after):
    blob = ext.Blob(before)
    assert ext.patch(blob, edits).to_bytes() == after
    assert blob.to_bytes() == before


REFUSED = [
    (CPU, output(shape=[1] * 9), "at most 8 dims"),
    (CPU, Edits([TensorEdit("input", 1, [])]), "input 1 is out of range: the blob has 1 input"),
    (CPU, Edits([TensorEdit("input", -1, [])]), "out of range"),
    (CPU, Edits(drop_inputs=[1]), "out of range"),
    (CPU, Edits([TensorEdit("input", 0, [])], drop_inputs=[0]), "both edited and dropped"),
    (TF, Edits(session_id=1), "has no session_info"),
    (TF, Edits(session_id=1, occurrence=0), "has no session_info"),
    (CPU, Edits(session_id=1, remove=[5]), "has no session_info"),
    (CPU, Edits(remove=[99]), "no type 99 record"),
    (CPU * 2, Edits(static=True), "occurs 2 times"),
    (CPU * 2, Edits(static=True, occurrence=2), "bitmap occurs 2 times"),
    (CPU, Edits(static=True, occurrence=1), "occurs 1 time$"),
    (CPU, Edits(static=True, occurrence=-1), "occurs 1 time"),
    (CPU, Edits(add=["bitmap"]), "already has"),
    (CPU, output(ranges=[(1, 2)]), "DEPEND_SHAPE_RANGE"),
    (b.ge_cpu(kind=3), Edits([TensorEdit("input", 0, ranges=[(1, 2)])]), "only to an output"),
    (b.ge_cpu(kind=3), output(ranges=[(1, 2)] * 3), "3 ranges given, but output 0 has rank 2"),
    (SHAPES, output(dtype="int32"), "numbering is not known"),
    (CPU * 3, template(CPU * 2)._replace(occurrence="all"), "has 2 slices, but the blob has 3"),
    (CPU, template(b.ge_cpu([])), "the template has 0 inputs, but the blob has 1"),
    (CPU, template(b.bitmap()), "in the template, the blob has no input_shape"),
    (b.record(6, b"?"), Edits(static=True), "a length that its type cannot have"),
    (CPU[:-1], Edits(session_id=1), "offset 192: .*cut off"),
]


@pytest.mark.parametrize(("data", "edits", "reason"), REFUSED, ids=[reason for _, _, reason in REFUSED])
def test_refused_even_by_force(data, edits, reason):
    with pytest.raises(ext.RefusedError, match=reason):
        ext.patch(ext.Blob(data), edits, force=True)


@pytest.mark.parametrize(
    ("data", "edits", "op", "forced"),
    [
        (b.ge_cpu(kind=4), output(shape=[4, 8]), ext.Op(), b.ge_cpu(outs=[[4, 8]], kind=4)),
        (b.ge_cpu(kind=4), template(b.ge_cpu(outs=[[4, 8]])), ext.Op(), b.ge_cpu(outs=[[4, 8]], kind=4)),
        (CPU, template(b.ge_cpu(outs=[[0] * 8], kind=4)), ext.Op(), b.ge_cpu(outs=[[0] * 8])),
        (
            CPU * 2,
            template(CPU + b.ge_cpu(outs=[[0] * 8], kind=4))._replace(occurrence=1),
            ext.Op(),
            CPU + b.ge_cpu(outs=[[0] * 8]),
        ),
        (b.aclnn(outs=[b.entry([2, 3], 1, b.SPACES)]), Edits(remove=[5]), ext.Op(), b.aclnn_tf()),
        (CPU + bytes(16), Edits(shape_type=2), ext.Op(), b.ge_cpu(kind=2) + bytes(16)),
        (b.bitmap() + b"\n", Edits(static=True), ext.Op(), b.bitmap(1) + b"\n"),
        (b.bitmap(), Edits(remove=[6]), ext.Op(), b""),
        (CPU, Edits(shape_type=2), ext.Op(shape_type=1), b.ge_cpu(kind=2)),
        (b.ge_cpu(outs=[]), Edits(drop_inputs=[0]), ext.Op(1, 1), b.ge_cpu([], [])),
    ],
)
def test_refused_unless_forced(data, edits, op, forced):
    with pytest.raises(ext.RefusedError) as refusal:
        ext.patch(ext.Blob(data), edits, op=op)
    assert (refusal.value.argument, "--" in str(refusal.value)) == ("force", False)
    assert ext.patch(ext.Blob(data), edits, op=op, force=True).to_bytes() == forced


def test_an_error_that_was_there_does_not_block_an_edit():
    assert ext.patch(ext.parse(CPU), Edits(kernel_id=1), op=ext.Op(inputs=5)).session.kernel_id == 1


@pytest.mark.parametrize(
    "edits",
    [
        Edits(session_id=2**64),
        Edits(session_id=-1),
        Edits(qos=8),
        Edits(placement="moon"),
        Edits(add=[2**31]),
        output(shape=[b.END]),
        output(shape=[2**63]),
        output(dtype=2**31),
        Edits([TensorEdit("side", 0, [])]),
        Edits([TensorEdit("input", 0, []), TensorEdit("input", 0, dtype=1)]),
    ],
)
def test_bad_values(edits):
    with pytest.raises(ext.BadValueError):
        ext.patch(ext.parse(CPU), edits)


@given(strategies.sound_blobs(), st.data())
def test_a_field_edit_touches_only_its_field(case, data):
    blob = ext.parse(case.data)
    record = data.draw(st.sampled_from([record for record in blob.slices[0] if isinstance(record, FixedRecord)]))
    field = data.draw(st.sampled_from([field for field in record.FIELDS if field.name != "other_bits"]))
    value = data.draw(st.integers(field.bounds.start, field.bounds.stop - 1))
    result = ext.set_field(blob, field, value, occurrence=0)
    assert result.find(type(record)).values() == record.values() | {field.name: value}
    start, size = field.span(record)
    assert (result.to_bytes()[:start], result.to_bytes()[start + size :]) == (
        case.data[:start],
        case.data[start + size :],
    )


@given(strategies.tensors(), strategies.shapes())
def test_a_shape_edit_writes_the_dims_and_one_marker(entry, shape):
    result = ext.set_tensors(ext.parse(b.inputs(entry)), [TensorEdit("input", 0, shape)])
    end = min(68, 12 + 8 * len(shape))
    assert result.to_bytes() == b.inputs(entry[:4] + b.entry(shape)[4:end] + entry[end:])


@pytest.mark.parametrize("producer", b.BY_PRODUCER)
def test_new_writes_what_the_producer_writes(producer):
    tensors = [
        TensorEdit("input", 0, [2, 3], None if producer == "ge-cpu" else "int32"),
        TensorEdit("output", 0, [2, 3]),
    ]
    edits = Edits(tensors, op_name="Cast" if "tf" in producer or "aclnn" in producer else None)
    assert ext.new(producer, edits).to_bytes() == b.BY_PRODUCER[producer]()
    assert ext.validate(ext.new(producer, inputs=3, outputs=0), inputs=3, outputs=0) == []


def test_new_tensor_counts():
    assert ext.new("GE-CPU").to_bytes() == b.ge_cpu([], [])
    assert ext.new("ge-cpu", Edits([TensorEdit("input", 1, [4])]), outputs=1).to_bytes() == b.ge_cpu([[], [4]], [[]])
    assert ext.new("ge-cpu", template(b.ge_cpu([[1], [2]]))).to_bytes() == b.ge_cpu([[1], [2]])
    assert ext.new("ge-tf").op_name == "op"


def test_new_under_depend_compute():
    assert ext.new("ge-cpu", Edits(shape_type=4), inputs=1, outputs=1).to_bytes() == b.ge_cpu([[]], [[0] * 8], 4)
    assert ext.new("aclnn", Edits(shape_type=4), outputs=1).outputs[0].shape == ()
    assert ext.new("aclnn", output(shape=[3])._replace(shape_type=4), force=True).outputs[0].shape == (3,)


def test_new_takes_a_numbering():
    assert ext.new("aclnn", output(dtype="float16"), dtypes="tf").outputs[0].dtype == 19


@pytest.mark.parametrize(("producer", "inputs"), [("onnx", 1), ("aclnn", -1), ("aclnn", 10**12)])
def test_new_refuses(producer, inputs):
    with pytest.raises(ext.ExtInfoError):
        ext.new(producer, inputs=inputs)
