import struct

import pytest
from hypothesis import given, strategies as st

import aicpu_extinfo as ext
from aicpu_extinfo import strategies
from aicpu_extinfo.runtimes import RUNTIMES
from tests import blobs as b

SOUND = b.ge_cpu()  # 217 bytes: the shapes at 40 and 116, the session at 192
HEAD = b.shape_type() + b.bitmap() + b.topic()
IN, OUT = b.inputs([2, 3]), b.outputs([2, 3])
ALL, HOSTS, NOW, DEVICE = "ge device ge-2020", "ge ge-2020", "ge device", "device"

# The blob, then the only finding for an op of one input and one output: rule, offset, size, who rejects it, words.
ONE_FINDING = [
    (b"", "empty-blob", 0, 0, ALL, "empty"),
    (
        SOUND[:-1],
        "payload-overrun",
        192,
        24,
        ALL,
        "session_info declares 17 bytes of payload, found 16: the blob is cut off, 1 byte short",
    ),
    (SOUND[:124], "payload-overrun", 116, 8, ALL, "68 bytes short"),
    (b.name()[:-1], "payload-overrun", 0, 11, ALL, "cut off"),
    (SOUND[:12] + b"\0" + SOUND[12:], "misaligned", 12, 1, ALL, "shape_type is followed by 1 stray byte (00)"),
    (struct.pack(">iI", 0, 4), "payload-overrun", 0, 8, ALL, "not a record header"),
    (SOUND + struct.pack("<iI", 4, 2**32 - 8), "payload-overrun", 217, 8, ALL, "wraps"),
    (SOUND + struct.pack("<iI", 4, 2**32 - 9), "payload-overrun", 217, 8, ALL, "not a record header"),
    (SOUND + b" \r\n" * 3, "payload-overrun", 217, 9, ALL, "white space"),
    (SOUND + struct.pack("<iI", 99, 8), "payload-overrun", 217, 8, ALL, "not a record header"),
    (SOUND + struct.pack("<iI", 5, 99), "payload-overrun", 217, 8, ALL, "not a record header"),
    (SOUND + struct.pack("<iI", 1, 68 * 99), "payload-overrun", 217, 8, ALL, "cut off"),
    (SOUND + struct.pack("<iI", 4, 4096), "payload-overrun", 217, 8, ALL, "cut off"),
    (b.name("a")[:-1], "payload-overrun", 0, 8, ALL, "cut off"),
    (SOUND + b"\r\n", "stray-bytes", 217, 2, HOSTS, "trailing newline"),
    (SOUND + bytes(7), "stray-bytes", 217, 7, HOSTS, "zero padding"),
    (SOUND + b"\x09\0", "stray-bytes", 217, 2, HOSTS, "cut off in its header"),
    (SOUND + bytes(8), "zero-padding", 217, 8, ALL, "1 empty shape_type record"),
    (SOUND * 2 + bytes(19), "zero-padding", 434, 19, ALL, "19 bytes of zero padding, which reads as 2 empty"),
    (SOUND[:192] + b.record(5, bytes(24)), "record-length", 192, 32, ALL, "not packed"),
    (
        HEAD + b.record(1, bytes(144)) + OUT,
        "record-length",
        40,
        152,
        ALL,
        "input_shape declares 144 bytes, not 136",
    ),
    (b.shape_type() + b.bitmap(1) + b.record(1, b"?") + OUT, "record-length", 28, 9, HOSTS, "found 1"),
    (SOUND + b.record(3), "record-length", 217, 8, "ge", "update_addr must have 4 bytes, found 0"),
    (SOUND + b.record(9, b"?"), "record-length", 217, 9, DEVICE, "multiple of 4"),
    (SOUND + b.record(11, b"?"), "record-length", 217, 9, NOW, "16 bytes"),
    (b.ge_cpu(ins=[]), "tensor-count", 40, 8, ALL, "the op has 1 input but its blob describes 0"),
    (
        b.shape_type() + b.bitmap(1) + IN + b.outputs([], []),
        "tensor-count",
        104,
        144,
        HOSTS,
        "1 output but its blob describes 2",
    ),
    (IN + b.shape_type() + OUT, "device-shape-count", 0, 76, DEVICE, "collects 0: input_shape comes before"),
    (b.bitmap(1) + IN + OUT, "missing-record", 0, 0, "", "one shape_type record"),
    (SOUND + b.session(), "duplicate-record", 217, 25, "", "one session_info"),
    (SOUND + b.record(12, b"ab"), "unknown-record", 217, 10, "", "0 to 11, found 12, with 2 bytes"),
    (SOUND + b.name(), "op-name-not-first", 217, 12, "", "found shape_type"),
    (b.bitmap(1) + b.shape_type() + IN + OUT, "static-bit-cancelled", 0, 16, "", "later shape_type"),
    (b.ge_cpu([[1, 2, 3, 4, 5, 6, 0, 0]]), "missing-end-marker", 48, 68, "", "input 0"),
    (b.ge_cpu(outs=[[0] * 8]), "missing-end-marker", 124, 68, "", "output 0"),
    (b.ge_cpu([[0] * 7 + [b.SPACES]]), "missing-end-marker", 48, 68, "", "end marker"),
    (b.ge_cpu([[4, -2]]), "invalid-dim", 60, 8, "", "[4, -2]"),
    (b.ge_cpu([[-4]]), "invalid-dim", 52, 8, "", "[-4]"),
    (b.ge_cpu([[2**32, 2**31]]), "size-overflow", 48, 68, "", "overflows"),
    (b.aclnn([b.entry([2**59], 17)]), "size-overflow", 48, 68, "", "overflows"),
    (b.ge_cpu([[1, 2**32, 2**31]]), "size-overflow", 48, 68, "", "up to 9223372036854775807,"),
    (b.ge_cpu(outs=[b.entry([1], 77)]), "unknown-dtype", 124, 4, "", "77"),
    (b.aclnn([b.entry([b.SPACES] * 8, 77)]), "unknown-dtype", 48, 4, "", "77"),
    (b.aclnn([b.entry([1], 5)]), "unknown-dtype", 48, 4, "", "ge numbering, found 5"),
    (b.aclnn([b.entry([1], 0x20202020)]), "unknown-dtype", 48, 4, "", "538976288"),
    (b.aclnn(outs=[b.entry([1], -1)]), "unknown-dtype", 124, 4, "", "output 0"),
    (b.ge_cpu([b.entry([1], -1)]), "unknown-dtype", 48, 4, "", "input 0"),
    (b.mindspore([b.entry([1], 28)]), "unknown-dtype", 36, 4, "", "mindspore numbering"),
    (SOUND + b.indices(9, 0, 1), "index-out-of-range", 217, 16, "", "index 1 is too large for an op with 1 input"),
    (
        SOUND[:192] + b.session(flag=2),
        "unknown-value",
        216,
        1,
        "",
        "session_info flag: expected one of false, true, found 2",
    ),
    (SOUND + b.wait(3), "unknown-value", 225, 1, "", "wait_type"),
    (b.shape_type() + b.topic(3) + IN + OUT, "old-topic-type", 20, 4, "", "host_first in 2021"),
    (b.shape_type() + b.topic(4) + IN + OUT, "unused-bits", 12, 12, "", "0x4"),
    (b.shape_type() + b.bitmap(2**63) + IN + OUT, "unused-bits", 12, 16, "", "0x8000000000000000"),
    (b.ge_tf(op="Cast\0"), "nul-in-op-name", 0, 13, "", "position 4"),
]


@pytest.mark.parametrize(
    ("data", "rule", "offset", "size", "rejected_by", "words"), ONE_FINDING, ids=[row[1] for row in ONE_FINDING]
)
def test_one_finding(data, rule, offset, size, rejected_by, words):
    for runtime in RUNTIMES:
        (finding,) = ext.validate(data, inputs=1, outputs=1, runtimes=[runtime])
        assert (finding.rule, finding.offset, finding.size) == (rule, offset, size)
        assert finding.severity == ("error" if runtime in rejected_by.split() else "warning")
        assert words in finding.message
    assert ext.validate(data, inputs=1, outputs=1, ignore=[rule]) == []


@pytest.mark.parametrize(
    "data",
    [
        b.ge_cpu([[-3]], [[-2]]),
        b.ge_cpu([[1, 2, 3, 4, 5, 6, 7, 0]], [[0, 0]]),
        b.ge_cpu([[2**63 - 1]], [[-1, 2**40, -1, 2**40]]),
        b.ge_cpu(outs=[b.entry([4], -1)]),
        b.ge_cpu(outs=[[0] * 8], kind=4),
        b.mindspore(outs=[b.entry([4], -(2**31))]),
        b.aclnn([b" " * 68]),
        b.bitmap() + b.shape_type() + IN + OUT,
        b.ge_tf([b.entry([], 0)]),
        b.shape_type() + b.topic(0xFB0) + b.inputs(b.entry([], 999)) + OUT,
        b.name("a") + SOUND[:192] + b.indices(9) + b.indices(10, 0) + b.wait(2) + b.update_addr(0),
        b.name(b"\xff") + SOUND[:192],
    ],
)
def test_no_finding(data):
    assert ext.validate(data, inputs=1, outputs=1, runtimes=RUNTIMES) == ext.validate(data) == []


def outline(data, **settings):
    return [(finding.rule, finding.severity, finding.offset) for finding in ext.validate(data, **settings)]


def messages(data, **settings):
    return [finding.message for finding in ext.validate(data, **settings)]


@pytest.mark.parametrize("data", [b.record(5, bytes(48)), b.record(1, bytes(73)), b.record(6)])
def test_a_cause_is_named_only_where_it_is_evident(data):
    assert "unpacked" not in ext.faults(ext.Blob(data))[0].message


def test_the_op_outranks_the_blob():
    blank = b.ge_cpu(outs=[[0] * 8])
    assert outline(blank, shape_type=4) == [("shape-type-mismatch", "error", 8)]
    assert outline(SOUND + b.indices(9, 1), inputs=2) == [("tensor-count", "error", 40)]


def test_a_rules_wording():
    rule = ext.RULES["stray-bytes"]
    assert [text.split()[0] for text in (rule.summary, rule.explanation, rule.remedy)] == ["One", "Records", "Remove"]
    assert [ext.RULES[name].verdicts for name in ("stray-bytes", "empty-blob", "unused-bits")] == [
        "An error under ge and ge-2020. A warning under device.",
        "An error under ge, device and ge-2020.",
        "A warning under ge, device and ge-2020.",
    ]
    assert ext.Validator(ignore=["not-a-blob"]).check_foreign(bytes(8)) == []


def test_shape_type():
    assert outline(SOUND, shape_type="depend_compute") == [("shape-type-mismatch", "error", 8)]
    assert outline(SOUND, shape_type=0, runtimes="device") == [("shape-type-mismatch", "warning", 8)]
    assert messages(SOUND, shape_type=9) == ["expected the op's shape type 9, found depend_in_shape"]


def test_ge_2020_skips_outputs_under_depend_compute():
    for outputs in (b.outputs(), b.record(2, b"?")):
        data = b.shape_type(4) + IN + outputs
        assert [finding.rejected_by for finding in ext.validate(data, outputs=1)] == [("ge", "device")]
    assert ext.validate(b.shape_type(4) + b.record(1, b"?") + OUT)[0].rejected_by == RUNTIMES


def test_what_the_device_collects():
    assert messages(HEAD + OUT, inputs=2, ignore=["missing-record"]) == [
        "the op has 2 inputs but the device collects 0: input_shape is missing"
    ]
    assert outline(HEAD + IN + OUT + IN, inputs=1) == [
        ("device-shape-count", "error", 192),
        ("duplicate-record", "warning", 192),
    ]
    assert "collects 2: input_shape is repeated" in messages(HEAD + IN + OUT + IN, inputs=1)[0]
    assert outline(b.record(1, b"?") + HEAD + OUT, inputs=1, runtimes=["device"])[-1] == (
        "device-shape-count",
        "error",
        0,
    )
    assert outline(HEAD + IN + OUT + IN, inputs=2, runtimes=["device"], ignore=["duplicate-record"]) == [
        ("tensor-count", "warning", 40)
    ]


def test_a_missing_record_is_placed_at_the_start_of_its_slice():
    findings = ext.validate(HEAD + OUT, inputs=1)
    assert [(finding.offset, finding.size) for finding in findings] == [(0, 0), (0, 0)]


def test_what_is_left_open_is_at_most_a_warning():
    assert outline(OUT + b.inputs() + b.shape_type()) == [("device-shape-count", "warning", 0)]
    assert outline(SOUND + b.indices(10, 1)) == [("index-out-of-range", "warning", 217)]
    assert outline(HEAD + IN + b.indices(10, 1)) == [("missing-record", "warning", 0)]
    assert outline(SOUND + b.record(99) * 2, ignore=["unknown-record"]) == []


def test_every_fault_is_reported_in_order():
    data = b.record(0) + b.inputs([-9]) + b.record(5, b"?") + b.outputs() + b"\n"
    assert [rule for rule, _, _ in outline(data, outputs=1)] == [
        "record-length", "invalid-dim", "record-length", "tensor-count", "stray-bytes"
    ]  # fmt: skip
    assert [fault.rule for fault in ext.faults(ext.Blob(data))] == ["record-length", "record-length", "stray-bytes"]


def test_faults_of_the_whole_are_reported_once_for_a_sliced_blob():
    assert [each.rule for each in ext.validate(SOUND * 2 + b"\n")] == ["stray-bytes"]
    assert outline(SOUND + b.ge_cpu(ins=[]), inputs=1) == [("tensor-count", "error", 257)]


def test_repeats_are_folded():
    assert messages(SOUND + b.session() * 1001) == [
        "expected one session_info record, found another (and 1,000 more like it)"
    ]
    folded = messages(b.ge_cpu([[-9]] * 60))
    assert len(folded) == 50
    assert folded[-1].startswith("input 49:")
    assert folded[-1].endswith("(and 10 more like it)")


@pytest.mark.parametrize(
    "settings", [{"runtimes": ["npu"]}, {"runtimes": []}, {"ignore": ["nope"]}, {"shape_type": "x"}]
)
def test_bad_arguments(settings):
    with pytest.raises(ext.BadValueError):
        ext.validate(SOUND, **settings)


@pytest.mark.parametrize(
    ("data", "is_blob"),
    [
        (b"", True),
        (SOUND[:9], True),
        (b.name("Cast\0"), True),
        (b.record(99, b"?") + b.record(0) + b.bitmap(), True),
        (b.inputs() + b.outputs(), True),
        (struct.pack(">iIi", 0, 4, 1), True),
        (b.record(99) * 3 + SOUND, False),
        (b"\1\2", False),
        (b.name() + bytes(99), True),
        (b.name(" \1") + bytes(99), False),
        (b.name("") + b.inputs() + bytes(99), False),
        (bytes(4096), False),
        (struct.pack("<2q", 100, 200), False),
        (struct.pack("<5i", 4, 8, 16, 32, 64), False),
        (struct.pack("<5i", 4, 8, 65, 66, 64), False),
        (struct.pack("<4f", 0.5, 1.5, 2.5, 3.5), False),
    ],
)
def test_how_a_blob_begins(data, is_blob, tmp_path):
    (tmp_path / "a.bin").write_bytes(data)
    (result,) = ext.check(tmp_path)
    foreign = [(each.offset, each.size) for each in result.findings if each.rule == "not-a-blob"]
    assert foreign == ([] if is_blob else [(0, min(8, len(data)))])


def with_data(data, *files):
    return messages(
        data, op=ext.Op(data_files=tuple(ext.DataFile(side, at, "x.raw", size) for side, at, size in files))
    )


def test_a_cut_off_blob_is_reported_as_that_even_with_tensor_data():
    (message,) = with_data(b.ge_tf()[:-1], ("output", 0, 24))
    assert "cut off" in message


def test_tensor_data():
    data = b.aclnn([b.entry([], 9), b.entry([0, 4], 9), b.entry([3], 29)], [b.entry([2, 3], 1)])
    assert with_data(data, ("input", 0, 8), ("input", 1, 0), ("input", 2, 2), ("output", 0, 12)) == []
    assert with_data(data, ("output", 0, 24)) == ["output 0 is [2, 3], float16: expected 12 bytes in x.raw, found 24"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b.aclnn(outs=[b.entry([-1, 3])]), r"\[-1, 3\], float32"),
        (b.aclnn(outs=[b.entry([2], 13)]), "string"),
        (b.ge_cpu(), "not recorded"),
        (b.aclnn(kind=4), "DEPEND_COMPUTE"),
        (b.ge_tf() * 2, "sliced"),
        (b.ge_cpu(outs=[]), "0 outputs"),
    ],
)
def test_tensor_data_that_cannot_be_checked(data, reason):
    with pytest.raises(ext.UnreadableError, match=f"x.raw cannot be checked against output 0: .*{reason}"):
        with_data(data, ("output", 0, 24))


@given(strategies.sound_blobs())
def test_no_producer_gets_a_finding(case):
    assert ext.validate(case.data, op=case.op, runtimes=RUNTIMES) == ext.validate(case.data) == []
    assert ext.producer_of(ext.parse(case.data)).name == case.producer


@pytest.mark.parametrize("rule", strategies.FAULTS)
@given(st.data())
def test_faulty_blobs_break_their_rule(rule, data):
    case = data.draw(strategies.faulty_blobs(rule))
    assert case.rule == rule
    assert rule in {finding.rule for finding in ext.validate(case.data, op=case.op)}


def test_repeats_are_counted_on_the_finding_that_they_repeat():
    repeated, single = ext.validate(SOUND + b.record(20) * 3 + b.record(21))
    assert ("2 more like it" in repeated.message, "more like it" in single.message) == (True, False)
