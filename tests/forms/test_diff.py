import pytest
from hypothesis import given

import aicpu_extinfo as ext
from tests import blobs as b
from tests.test_blob import ANY_BYTES

CPU = b.ge_cpu()


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (b.ge_cpu(outs=[[4, 8]]), b.ge_cpu(outs=[[4, 16]]), ["output 0 shape: [4, 8] -> [4, 16]"]),
        (b.ge_cpu([[4, 8]]), b.ge_cpu([[4]]), ["input 0 shape: [4, 8] -> [4]"]),
        (b.ge_tf(), b.ge_tf([b.entry([2, 3], 9)]), ["input 0 dtype: int32 -> int64"]),
        (b"", b.bitmap() * 9, ["bitmap (occurrence 0) added: dynamic (and 8 more like it)"]),
        (
            b.aclnn_tf(),
            b.aclnn(),
            [
                "output 0 dtype: float32 (word 1) -> float32 (word 0)",
                "session_info added: session_id 0, kernel_id 10000, flag true",
            ],
        ),
        (
            b.ge_cpu([[1] * 6]),
            b.ge_cpu([b.entry([1] * 6, fill=9)]),
            ["input 0 dead slots (dead bytes only): [0] -> [9]"],
        ),
        (
            CPU,
            b.ge_cpu([], [[2, 3], [5]]),
            [
                "input 0 removed: [2, 3], dtype not recorded",
                "output 1 added: [5], dtype not recorded",
            ],
        ),
        (b.topic(), b.topic(0x720), ["topic_type placement: device_only -> host_only", "topic_type qos: 0 -> 7"]),
        (b.name("a"), b.name("b"), ["op_name: a -> b"]),
        (b.indices(9, 1), b.indices(9), ["unknown_shape_input_index: [1] -> []"]),
        (b.inputs([]) + b.bitmap(1), b"", ["input_shape removed: 1 tensor", "bitmap removed: static"]),
        (b.name() + CPU, CPU + b.name(), ["op_name moved: offset 0 -> offset 217"]),
        (CPU * 2, CPU + b.ge_cpu(kind=2), ["shape_type (occurrence 1): depend_in_shape -> depend_const_value"]),
        (b.record(99, b"ab"), b.record(99, b"ac"), ["type 99 payload from byte 1: 62 -> 63"]),
        (b.update_addr(), b.record(3), ["update_addr payload: 03 00 00 00 -> (empty)"]),
        (CPU, CPU + b"\n", ["unclaimed bytes: (empty) -> 0a"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_differences(before, after, expected):
    assert list(map(str, ext.diff(ext.Blob(before), ext.Blob(after)))) == expected


@given(ANY_BYTES.filter(len))
def test_any_changed_byte_shows(data):
    assert ext.diff(ext.Blob(data), ext.Blob(data)) == []
    for at in range(0, len(data), 1 + len(data) // 16):
        assert ext.diff(ext.Blob(data), ext.Blob(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]))
