import pytest

import aicpu_extinfo as ext
from aicpu_extinfo.editing.typed_shapes import read_ranges, read_shape
from aicpu_extinfo.meaning import dtypes
from aicpu_extinfo.records import KINDS, PLACEMENTS, SHAPE_TYPES
from aicpu_extinfo.tensor import byte_size
from tests import blobs as b


def labels(data, choice="auto"):
    document = ext.to_json(ext.Blob(data), choice)
    return document["dtypes"], [each["dtype"] for record in document["records"] for each in record.get("tensors", [])]


@pytest.mark.parametrize("name", b.BY_PRODUCER)
def test_producer(name):
    assert ext.producer_of(ext.parse(b.BY_PRODUCER[name]())).name == name
    assert ext.producer_of(ext.parse(b.BY_PRODUCER[name]() * 20)).name == name


ONE, ZERO = [b.entry([], 1)], [b.entry([], 0)]


@pytest.mark.parametrize(
    ("data", "choice", "expected"),
    [
        (b.aclnn(ONE, ZERO), "auto", ("ge", ["float16", "float32"])),
        (b.aclnn(ONE, ZERO), "TF", ("tf", ["float32", None])),
        (b.aclnn(ONE, ZERO), "none", ("none", [1, 0])),
        (b.aclnn_tf(ONE, [b.entry([], 101)]), "auto", ("tf", ["float32", "float32_ref"])),
        (b.ge_tf(ONE, [b.entry([], 77)]), "auto", ("tf", ["float32", 77])),
        (b.ge_tf(ONE, ZERO), "ge", ("ge", ["float16", "float32"])),
        (b.ge_cpu(ONE, ZERO), "auto", ("ge", ["float16", None])),
        (b.ge_cpu(ZERO, ZERO), "ge", ("ge", [None, None])),
        (b.mindspore(ONE, ZERO), "auto", ("mindspore", ["float16", "float32"])),
        (b.mindspore(ZERO, ZERO), "auto", ("mindspore", [None, None])),
        (b.mindspore(ZERO, ZERO), "ge", ("ge", [None, None])),
        (b.mindspore(ZERO, ZERO), "mindspore", ("mindspore", ["float32", "float32"])),
        (b.mindspore([b.entry([], 26)], [b.entry([], -1)]), "auto", ("mindspore", ["unknown", -1])),
        (b.inputs(*ONE) + b.outputs(*ZERO), "auto", ("none", [1, 0])),
        (b.shape_type() + b.outputs(*ONE) + b.inputs(*ONE), "auto", ("none", [1, 1])),
        (b.ge_tf(ONE, ONE) + b.session(), "auto", ("none", [1, 1])),
        (b.record(99) + b.ge_tf(ONE, ONE), "auto", ("none", [1, 1])),
        # Cut off before its session, an aclnn blob looks like one that numbers dtypes as TensorFlow does.
        (b.aclnn(ONE, ONE)[:-40], "auto", ("none", [1])),
        (b.aclnn(ONE, ONE)[:-22], "auto", ("none", [1, 1])),
        (b.aclnn(ONE, ONE)[:-3], "auto", ("ge", ["float16", "float16"])),
        (b.ge_tf(ONE, ONE)[:-3], "auto", ("tf", ["float32"])),
    ],
)
def test_dtype_names(data, choice, expected):
    assert labels(data, choice) == expected


@pytest.mark.parametrize(
    ("spelling", "ge", "tf"),
    [
        ("float32", 0, 1),
        ("DT_FLOAT", 0, 1),
        ("ms_float64", 11, 2),
        ("dt_half", 1, 19),
        ("DT_BF16", 27, 14),
        ("DT_STRING_REF", 24, 107),
        ("0x4d", 77, 77),
        ("-1", -1, -1),
    ],
)
def test_dtype_spellings(spelling, ge, tf):
    assert (dtypes.GE.word(spelling), dtypes.TF.word(spelling)) == (ge, tf)


def test_dtypes_that_a_numbering_lacks():
    with pytest.raises(ext.RefusedError, match="tf numbering has no int4"):
        dtypes.TF.word("int4")
    with pytest.raises(ext.RefusedError, match="numbering is not known"):
        dtypes.NONE.word("int32")
    with pytest.raises(ext.BadValueError, match="float32, float16"):
        dtypes.GE.word("flaot")
    with pytest.raises(ext.BadValueError, match="numberings"):
        ext.numbering_of(ext.Blob(b""), "onnx")


@pytest.mark.parametrize(
    ("shape", "bits", "size"),
    [
        ((), 32, 4),
        ((4, 8), 16, 64),
        ((3,), 4, 2),
        ((9,), 1, 2),
        ((5,), 6, 4),
        ((0, -1), 32, 0),
        ((-1, 0), 32, None),
        ((-2,), 32, None),
        ((2**63 - 1,), 8, 2**63 - 1),
        ((2**62,), 16, None),
        ((2**32, 2**31), 1, None),
    ],
)
def test_byte_size(shape, bits, size):
    assert byte_size(shape, bits) == size


@pytest.mark.parametrize(
    ("dims", "unknown"), [([], False), ([0], False), ([4, -1], True), ([-2], True), ([1] * 8, False)]
)
def test_shapes(dims, unknown):
    (tensor,) = ext.parse(b.inputs(b.entry(dims, fill=7))).inputs
    assert (tensor.shape, tensor.is_unknown) == (tuple(dims), unknown)


@pytest.mark.parametrize(
    "text", ["4,8", "4x8", "4X8", "[4, 8]", "(4, 8)", "4，8", " 4 8 ", "4×8", "(4, 8,)", "（4，8）"]
)
def test_typed_shapes(text):
    assert read_shape(text) == (4, 8)


def test_more_typed_shapes():
    assert [read_shape(text) for text in ("[]", "()", "(4,)", "-1,8", "0,8")] == [(), (), (4,), (-1, 8), (0, 8)]
    assert read_ranges("[1:16, 8:8, 0:-1]") == [(1, 16), (8, 8), (0, -1)]


@pytest.mark.parametrize("text", ["", ",", "4,,8", "4.5", "[4,8", "a", "1_0", str(2**63), str(-(2**63))])
def test_bad_shapes(text):
    with pytest.raises(ext.BadValueError):
        read_shape(text)


@pytest.mark.parametrize("text", ["", "4", "8:1", "1:2:3", "-5:-2"])
def test_bad_ranges(text):
    with pytest.raises(ext.BadValueError, match="MIN:MAX"):
        read_ranges(text)


def test_enum_spellings():
    assert [SHAPE_TYPES.read(text) for text in ("depend_compute", "DEPEND_COMPUTE", "4", "9")] == [4, 4, 4, 9]
    assert PLACEMENTS.read("FWK_ADPT_TOPIC_HOST_FIRST") == PLACEMENTS.read("Host-First") == 3
    assert KINDS.read("FWK_ADPT_EXT_ASYNCWAIT") == 8


def test_shape_for_scripts():
    blob = ext.parse(b.aclnn([b.entry([4, -1]), b" " * 68], kind=4))
    assert ext.shape_of(blob, "input", 0) == (4, -1)
    assert ext.shape_tensor((4, -1), "int32") == b"\4\0\0\0\xff\xff\xff\xff"
    assert len(ext.shape_tensor((2**31 - 2,), "int32") + ext.shape_tensor((2**31,), "int64")) == 12
    for refused in (
        lambda: ext.shape_of(blob, "input", 1),
        lambda: ext.shape_of(blob, "output", 0),
        lambda: ext.shape_tensor((2**31 - 1,), "int32"),
        lambda: ext.shape_tensor((-(2**31) - 1,), "int32"),
    ):
        with pytest.raises(ext.RefusedError):
            refused()
    with pytest.raises(ext.BadValueError):
        ext.shape_tensor((), "int8")


def test_trace_leaves_out_what_is_not_known():
    assert list(
        ext.trace_lines(ext.parse(b.ge_tf([b.entry([2, 3], 3), b.entry([], 102)], [b.entry([0] * 8, 14)], 4)))
    ) == [
        "input tensor: [0]: [datatype: DT_INT32, shape: [2, 3]], [1]: [datatype: DT_DOUBLE, shape: []]",
        "output tensor: [0]: [datatype: DT_BF16]",
    ]
    assert list(ext.trace_lines(ext.parse(b.ge_cpu([[4]], [])))) == [
        "input tensor: [0]: [shape: [4]]",
        "output tensor:",
    ]
