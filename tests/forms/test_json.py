import json

import pytest
from hypothesis import given

import aicpu_extinfo as ext
from tests import blobs as b
from tests.test_blob import ANY_BYTES


def document(data):
    return ext.to_json(ext.Blob(data))


@given(ANY_BYTES)
def test_any_bytes_survive(data):
    for choice in ("auto", "ge", "tf", "mindspore", "none"):
        assert ext.from_json(json.dumps(ext.to_json(ext.Blob(data), choice))).to_bytes() == data


def test_version_1_as_users_have_stored_it():
    """Every key of the released form. Later releases must go on reading this text."""
    stored = """{"version": 1, "dtypes": "ge", "records": [
      {"type": "op_name", "offset": 0, "name": {"hex": "ff"}},
      {"type": "shape_type", "offset": 9, "value": "depend_compute"},
      {"type": "bitmap", "offset": 21, "static": true, "other_bits": 2},
      {"type": "topic_type", "offset": 37, "placement": "host_only", "host_cpu": true, "qos": 7,
       "qos_enabled": false},
      {"type": "input_shape", "offset": 49, "tensors": [{"dtype": 77, "shape": [4], "dead_slots": "spaces"}]},
      {"type": "output_shape", "offset": 125, "tensors": [{"dtype": 5, "shape": [1, 1, 1, 1, 1],
       "dead_slots": [7, 7]}]},
      {"type": "async_wait", "offset": 201, "wait_type": "event", "wait_id": 3, "timeout": 0, "reserved": 0},
      {"type": "unknown_shape_input_index", "offset": 226, "indices": [0]},
      {"type": "unknown_shape_output_index", "offset": 238, "indices": []},
      {"type": "session_info", "offset": 246, "session_id": "9007199254740993", "kernel_id": 9007199254740992,
       "flag": 71},
      {"type": "workspace_info", "offset": 271, "workspace_size": 1, "workspace_addr": 2},
      {"type": "update_addr", "offset": 295, "value": "input_output"},
      {"type": -5, "offset": 307, "payload": "6162"},
      {"type": "bitmap", "offset": 317, "payload": ""}], "tail": "0a"}"""
    data = b"".join(
        [
            b.name(b"\xff"),
            b.shape_type(4),
            b.bitmap(3),
            b.topic(0x7A0),
            b.inputs(b.entry([4], 77, b.SPACES)),
            b.outputs(b.entry([1] * 5, 5, 7)),
            b.wait(1, 3),
            b.indices(9, 0),
            b.indices(10),
            b.session(2**53 + 1, 2**53, 71),
            b.workspace(1, 2),
            b.update_addr(),
            b.record(-5, b"ab"),
            b.record(6),
            b"\n",
        ]
    )
    assert ext.from_json(stored).to_bytes() == data
    written = ext.to_json(ext.Blob(data), "ge")
    assert [fault["offset"] for fault in written.pop("faults")] == [317, 325]
    assert written["records"][5]["tensors"][0].pop("filled_in") is False
    assert written == json.loads(stored)


@pytest.mark.parametrize("shape", [[], [5], [1, 2, 3, 4, 5], [1] * 8])
def test_editing_a_shape_is_the_same_as_patching_it(shape):
    blob = ext.parse(b.aclnn([b.entry([], 3, b.SPACES)]))
    edited = ext.to_json(blob)
    edited["records"][3]["tensors"][0]["shape"] = shape
    assert ext.from_json(edited) == ext.set_tensors(blob, [ext.TensorEdit("input", 0, shape)])


def test_offsets_are_recomputed_and_the_numbering_can_be_left_out():
    edited = document(b.ge_tf())
    edited["records"][0]["name"] = "a longer name"
    edited["records"][-1]["tensors"][0]["shape"] = [2.0, "0x3"]
    del edited["dtypes"], edited["version"]
    assert ext.from_json(edited).to_bytes() == b.ge_tf(op="a longer name")
    assert ext.from_json(document(b.ge_tf()), "ge").outputs[0].dtype == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_as_editors_save_it(encoding):
    text = json.dumps(document(b.ge_tf(op="模型")), indent=2, ensure_ascii=False).replace("\n", "\r\n")
    assert ext.from_json(text.encode(encoding)).to_bytes() == b.ge_tf(op="模型")


def one(record):
    return json.dumps({"dtypes": "tf", "records": [{"type": "bitmap", "static": True}, record]})


def tensor(**values):
    return one({"type": "input_shape", "tensors": [values]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not JSON: Expecting value: line 1 column 1"),
        (b'{"a": "\xe9"}', "offset 7: not JSON"),
        ("[" * 200_000, "nested too deeply|not JSON"),
        ("[]", r"the document: .*jq"),
        ("7", "the document: expected an object, found 7"),
        ("{}", 'the document: the key "records" is missing'),
        ('{"records": {}}', "records: expected a list, found an object"),
        ('{"records": [], "record": []}', "record: unknown key"),
        ('{"records": [], "records": []}', "records: this key is given twice"),
        ('{"version": 2, "blocks": []}', "version: this release reads version 1"),
        ('{"records": [], "dtypes": "onnx"}', "dtypes: expected one of the numberings"),
        ('{"records": [], "dtypes": 1}', "dtypes: expected a numbering's name"),
        ('{"records": [], "tail": "xyz"}', "tail: non-hex"),
        (one([]), r"records\[1\]: expected an object, found a list"),
        (one({"type": "sesion"}), r"records\[1\].type: expected shape_type, "),
        (one({"type": "shape_type", "valeu": 1}), r"records\[1\].valeu: unknown key .did you mean value"),
        (one({"type": "shape_type"}), r'records\[1\]: the key "value" is missing'),
        (one({"type": "shape_type", "value": 1, "payload": ""}), r"records\[1\].value: unknown key"),
        (one({"type": "shape_type", "value": True}), r"records\[1\].value: expected depend_in_shape"),
        (one({"type": "bitmap", "static": True, "other_bits": 1}), r"other_bits: the bits 0x1 belong to other keys"),
        (one({"type": "workspace_info", "workspace_size": 1e19, "workspace_addr": 0}), "expected a whole number"),
        (one({"type": 9, "indices": [-1]}), r"records\[1\].indices\[0\]: expected 0 to 4294967295"),
        (one({"type": "op_name", "name": 5}), r"records\[1\].name: expected a string"),
        (one({"type": "op_name", "name": "\ud800"}), r"records\[1\].name: .*surrogates"),
        (tensor(shape="4,8"), r"records\[1\].tensors\[0\].shape: expected a list"),
        (tensor(shape=[1] * 9), r"records\[1\].tensors\[0\].shape: a shape holds at most 8"),
        (tensor(shape=[4, None]), r"tensors\[0\].shape\[1\]: expected a whole number"),
        (tensor(shape=[], dtype="int4"), r"tensors\[0\].dtype: the tf numbering has no int4"),
        (tensor(shape=[], dead_slots=[0] * 8), r"dead_slots: expected at most 7"),
    ],
    ids=lambda value: value[:40],
)
def test_a_fault_is_named_by_its_path(text, message):
    with pytest.raises(ext.FaultyError, match=message):
        ext.from_json(text)


def test_size_limit():
    with pytest.raises(ext.UnreadableError, match="64 MiB"):
        ext.from_json(b" " * ((64 << 20) + 1))
