import pickle
import tracemalloc

import construct as cs
import pytest
from hypothesis import given, strategies as st

import aicpu_extinfo as ext
from aicpu_extinfo import strategies
from aicpu_extinfo.layout.fields import Field, codec_for
from aicpu_extinfo.layout.record import HEADER, RECORD_TYPES, FixedRecord
from aicpu_extinfo.records import IndexRecord, SessionInfo, ShapeRecord, TopicType
from aicpu_extinfo.tensor import encode_tensor
from tests import blobs as b

ANY_BYTES = st.binary(max_size=64) | strategies.any_blobs() | strategies.faulty_blobs().map(lambda case: case.data)


def test_values_and_their_byte_ranges():
    blob = ext.parse(b.aclnn([b.entry([4, 8], 9, b.SPACES)]))
    assert [(record.kind, record.offset, record.size) for record in blob.records] == [
        ("op_name", 0, 12),
        ("shape_type", 12, 12),
        ("bitmap", 24, 16),
        ("input_shape", 40, 76),
        ("output_shape", 116, 76),
        ("session_info", 192, 25),
    ]
    (tensor,) = blob.inputs
    assert (tensor.shape, tensor.dtype, tensor.offset, tensor.slot_span(1)) == ((4, 8), 9, 48, (60, 8))
    assert (blob.session.session_id, blob.session.kernel_id, blob.session.flag) == (0, 10000, True)
    assert blob.session.flag is True
    assert SessionInfo.kernel_id.span(blob.session) == (208, 8)
    assert (blob.op_name, blob.shape_type, len(blob)) == ("Cast", 1, 217)


def test_what_a_blob_lacks():
    blob = ext.parse(b.bitmap())
    assert (blob.inputs, blob.outputs, blob.session, blob.op_name, blob.shape_type) == ((), (), None, None, None)


def test_topic_bits():
    topic = ext.parse(b.topic(0x1000 | 0x500 | 0x80 | 0x20)).find(TopicType)
    assert topic.values() == {"placement": 2, "host_cpu": True, "qos": 5, "qos_enabled": False, "other_bits": 0x1000}


def test_values_are_immutable_hashable_and_printable():
    data = bytearray(b.aclnn())
    blob = ext.parse(data)
    data[8] = 0
    assert blob.to_bytes() == b.aclnn()
    for value, name in ((blob, "records"), (blob.session, "flag"), (blob.session, "new"), (blob.inputs[0], "shape")):
        with pytest.raises(AttributeError):
            setattr(value, name, 1)
    assert len({blob, ext.parse(b.aclnn()), pickle.loads(pickle.dumps(blob)), ext.parse(b.ge_tf())}) == 2
    assert repr(blob.session) == "SessionInfo(offset=192, session_id=0, kernel_id=10000, flag=True)"
    assert repr(blob.inputs[0]) == "Tensor(offset=48, dtype=3, shape=(2, 3))"
    assert repr(ext.Blob(b.bitmap())) == "<Blob of 16 bytes: bitmap>"


@given(ANY_BYTES)
def test_any_bytes_parse_or_raise_our_error(data):
    try:
        assert ext.parse(data).to_bytes() == data
    except ext.ExtInfoError as error:
        assert 0 <= error.offset <= len(data)
        assert ext.Blob(data).is_faulty


@given(ANY_BYTES)
def test_parts_cover_every_byte_once(data):
    position = 0
    for part in ext.parts(ext.Blob(data)):
        assert part.span.offset == position
        position += part.span.size
    assert position == len(data)


@pytest.mark.parametrize("declared", RECORD_TYPES.values(), ids=lambda declared: declared.KIND)
@given(st.data())
def test_fast_codec_equals_constructs_own(declared, data):
    units = data.draw(st.integers(0, 3)) if declared.REPEATS else 1
    payload = data.draw(st.binary(min_size=units * declared.UNIT, max_size=units * declared.UNIT))
    whole = HEADER.build({"type": declared.TYPE, "length": len(payload)}) + payload
    (record,), theirs = ext.parse(whole).records, declared.LAYOUT.parse(payload)
    assert (type(record), record.type, record.length) == (declared, declared.TYPE, len(payload))
    assert declared.LAYOUT.build(theirs) == payload
    if isinstance(record, FixedRecord):
        assert all(getattr(record, word.name) == theirs[word.name] for word in declared.WORDS)
        assert declared.encode(**record.values()) == whole
    elif isinstance(record, ShapeRecord):
        assert [(each.dtype, list(each.slots)) for each in record.tensors] == [(e.dtype, e.slots) for e in theirs]
        assert b"".join(encode_tensor(each.dtype, each.shape, each.slots) for each in record.tensors) == payload
    elif isinstance(record, IndexRecord):
        assert (list(record.indices), declared.encode(theirs)) == (theirs, whole)
    else:
        assert record.name == theirs


@pytest.mark.parametrize(
    ("runs", "slices"),
    [
        (b.ge_cpu(), 1),
        (b.ge_cpu() * 2, 2),
        (b.ge_tf() * 6, 6),
        (b.ge_cpu() * 2 + b.session(), 1),
        (b.ge_cpu() + b.ge_tf(), 1),
        (b.inputs() * 4, 1),
        ((b.inputs() * 2 + b.outputs() * 2) * 2, 2),
    ],
)
def test_slices(runs, slices):
    assert len(ext.parse(runs).slices) == slices


def test_a_huge_length_allocates_nothing():
    tracemalloc.start()
    with pytest.raises(ext.FaultyError, match="4,294,967,295 bytes"):
        ext.parse(b"\1\0\0\0\xff\xff\xff\xff")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20


def test_size_limit():
    assert len(ext.parse(b.name(b"n" * ((4 << 20) - 8)))) == 4 << 20
    with pytest.raises(ext.UnreadableError, match="4 MiB"):
        ext.parse(bytes((4 << 20) + 1))


@pytest.mark.parametrize(
    "layout",
    [
        cs.Padded(8, cs.Int32ul),
        cs.Aligned(8, cs.Int32ul),
        cs.ByteSwapped(cs.Int32ul),
        cs.Enum(cs.Int32ul, one=1),
        cs.Const(1, cs.Int32ul),
        cs.Int32ub,
        cs.Int24ul,
        cs.Flag,
        cs.Padding(4),
        cs.Int8ul[cs.this.count],
    ],
)
def test_a_declaration_that_the_codec_could_misread_is_refused(layout):
    with pytest.raises(ext.BadValueError, match="little-endian numbers"):
        codec_for(cs.Struct("first" / layout, "second" / cs.Int32ul))


@pytest.mark.parametrize("layout", [cs.Int32ul[2], cs.Float32l])
def test_a_field_is_one_integer(layout):
    with pytest.raises(ext.BadValueError, match="one integer"):
        Field(layout)
