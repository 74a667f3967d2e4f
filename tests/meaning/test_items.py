"""The blob in its context: `read`, `check`, and the promise that every view says the same."""

import io
import json
import pickle
import re
from itertools import chain

import construct
import pytest
from aicpu_extinfo_cli.terminal import Pen
from aicpu_extinfo_cli.views.found import found_json
from aicpu_extinfo_cli.views.records import record_table
from hypothesis import assume, given, settings, strategies as st

import aicpu_extinfo as ext
from aicpu_extinfo import rules, scanning, strategies
from aicpu_extinfo.files.kinds import kind_of_file
from aicpu_extinfo.forms.placed import placed_records
from aicpu_extinfo.layout.record import FixedRecord
from aicpu_extinfo.records import ShapeRecord
from aicpu_extinfo.rules import Hit, table
from tests import blobs as b, models as m
from tests.conftest import write
from tests.test_blob import ANY_BYTES

CPU = b.ge_cpu()


def test_read_a_blob_its_text_or_a_model(tmp_path):
    data = b.aclnn([b.entry([4, 8], 1, b.SPACES), b" " * 68])
    for source in (data, bytearray(data), ext.Blob(data), data.hex().encode(), write(tmp_path / "a", data)):
        (item,) = ext.read(source)
        assert (bytes(item.blob), item.op_name, len(item.slices)) == (data, "Cast", 1)
        assert [(each.dtype, each.shape, each.byte_size) for each in item.inputs] == [
            ("float16", (4, 8), 64),
            (None, None, None),
        ]
    topk, cast = ext.read(m.demo())
    assert (topk.op_name, topk.outputs[1].dtype, topk.outputs[1].byte_size) == ("head/topk", "int32", 640)
    assert (topk.blob.outputs[1].dtype, m.demo()[cast.offset :].startswith(bytes(cast))) == (0, True)
    assert [each.op_name for each in ext.read(m.demo(), op="Cast")] == ["head/cast"]


def test_a_dtype_without_a_name_is_a_number_or_none():
    assert [ext.read(data)[0].inputs[0].dtype for data in (b.inputs(b.entry([], 7)), CPU)] == [7, None]


def test_each_slice_has_its_own_shape_type():
    mixed = CPU + b.ge_cpu(outs=[[0] * 8], kind=4)
    assert [each.outputs[0].shape for each in ext.read(mixed)[0].slices] == [(2, 3), None]
    assert "output 0 shape (occurrence 1): [2, 3] -> not filled in" in map(str, ext.diff(CPU * 2, mixed))


def test_what_ge_leaves_in_an_output_under_depend_compute_is_shown_but_is_no_shape(run):
    data = b.ge_cpu(outs=[[128]], kind=4)
    assert "not filled in (the slots hold [128])" in run("parse", stdin=data).out
    assert run("shape --output 0", stdin=data).code == 1


@pytest.mark.parametrize("producer", ["mindspore", "ge-cpu"])
def test_a_float32_that_reads_back_as_not_recorded_gets_a_note(producer, run):
    made = run("new --input 0 --dtype DT_FLOAT --producer", producer)
    other = run("new --input 0 --dtype int32 --producer", producer)
    patched = run("patch --input 0 --dtype float32", stdin=other.data)
    assert ["not recorded" in each.err for each in (made, other, patched)] == [True, False, True]


def test_zero_padding_is_padding_to_every_command(run):
    padded = write("padded.bin", CPU + bytes(24))
    assert "zero padding" in run("parse", padded).out
    assert run("diff", write("a.bin", CPU), padded).out == "+ zero padding added: 24 bytes\n"
    assert "zero padding" in run("patch --shape-type 2", padded).err


SLICED = st.lists(st.integers(1, 4), min_size=2, max_size=3).map(
    lambda kinds: b"".join(b.ge_tf([b.entry([at], 3)], [b.entry([at, 2], 9)], kind) for at, kind in enumerate(kinds))
)
VALID = strategies.sound_blobs().map(lambda case: case.data) | SLICED
PADDED_OR_CUT = st.builds(lambda data, end: (data + bytes(40))[: len(data) + end], VALID, st.integers(-80, 40))


@settings(max_examples=150)
@given(VALID | PADDED_OR_CUT | ANY_BYTES.filter(lambda data: kind_of_file(data) in ("binary", "text")))  # no archive
def test_all_views_agree_on_every_tensor(data):
    item = ext.Item(data)
    assume(placed_records(item).item is item)  # after a wrong offset, only some views show the recovered records
    records = [record for record in item.blob.records if isinstance(record, ShapeRecord)]
    tensors = list(item.all_tensors())
    shapes = [None if each.shape is None else list(each.shape) for each in tensors]

    stored = [each for record in ext.to_json(data)["records"] for each in record.get("tensors", [])]
    assert [list(map(int, each["shape"])) if each.get("filled_in", True) else None for each in stored] == shapes

    traced = re.findall(
        r"\[\d+\]: \[(?:datatype: (\w+))?(?:, )?(?:shape: (\[.*?\]))?\]", " ".join(ext.trace_lines(data))
    )
    assert [json.loads(shape or "null") for _, shape in traced] == shapes
    assert [bool(dtype) for dtype, _ in traced] == [isinstance(each.dtype, str) for each in tensors]

    if len(set(map(item.blob.bytes_at, item.blob.records))) == len(item.blob.records) or len(item.slices) > 1:
        table_text = "\n".join(record_table(Pen(), item, ()))
        shown = re.findall(r"  \d+: (\[.*?\]|not filled in|absent)", table_text)[: len(tensors)]
        assert [json.loads(each) if each[0] == "[" else None for each in shown] == shapes
        dims = [int(part.label.rpartition(" ")[2]) for part in ext.parts(data) if part.role == "dim"]
        assert dims == list(chain(*filter(None, shapes)))

    for record in records:
        occurrence = [each for each in item.blob.records if each.type == record.type].index(record)
        for tensor in item.tensors_of(record):
            try:
                answer = ext.shape_of(data, tensor.side, tensor.position, occurrence=occurrence)
            except ext.RefusedError:
                answer = None
            assert answer == tensor.shape
            emptied = item.blob.spliced([(record, b.record(record.type))])
            assert tensor.describe() in [each.before for each in ext.diff(data, emptied)]

    for found in json.loads("".join(found_json(scanning.scan(io.BytesIO(data).read)))):
        if found["size"] == len(data):
            scanned = [each for part in found["slices"] for each in part["inputs"] + part["outputs"]]
            assert [each["shape"] and list(map(int, each["shape"])) for each in scanned] == shapes
            assert [each["dtype"] for each in scanned] == [each.dtype for each in tensors]


@given(VALID | ANY_BYTES)
def test_the_construct_layout_equals_the_fast_codec(data):
    blob = ext.Blob(data)
    if blob.is_faulty:
        with pytest.raises(construct.ConstructError):
            ext.LAYOUT.parse(data)
        return
    parsed = ext.LAYOUT.parse(data)
    assert ext.LAYOUT.build(parsed) == data
    for record, theirs in zip(blob.records, parsed, strict=True):
        assert record.type == theirs.type
        if isinstance(record, FixedRecord):
            assert all(record[word.position] == theirs.payload[word.name] for word in record.WORDS)
        elif isinstance(record, ShapeRecord):
            assert [each[1:] for each in record.tensors] == [(each.dtype, *each.slots) for each in theirs.payload]
        else:
            assert [list(value) for value in record.values().values()] == [list(theirs.payload)]


def test_check_gives_what_validate_reports(run):
    write("d/a.bin", CPU + b"\n")
    write("d/m.om", m.demo())
    results = list(ext.check(["d", "gone.bin"]))
    assert [(each.source, each.ok, [finding.rule for finding in each.findings]) for each in results] == [
        (each["source"], each["ok"], [finding["rule"] for finding in each["findings"]])
        for each in run("validate d gone.bin --format json").json["results"]
    ]
    assert [each.ok for each in results] == [False, True, True, False]
    assert isinstance(results[-1].error, FileNotFoundError)


def test_skipped_files_are_not_checked(run):
    write("d/tensor.bin", bytes(64))
    result = run("validate d --ignore not-a-blob")
    assert (result.code, "nothing was checked" in result.err, "ok" in result.out) == (2, True, False)
    write("d/no-blobs.om", m.om(m.partitions(m.graph(), [m.task(0)])))
    assert run("validate d --ignore not-a-blob").code == 0
    write("d/a.bin", CPU)
    assert run("validate d --ignore not-a-blob").out == "1 blob checked: ok (1 other file skipped)\n"


def test_a_validator_takes_its_rules_and_severities():
    data = CPU + b.session() + b"\n"
    chosen = ext.Validator(rules=[ext.RULES["duplicate-record"]], severities={"duplicate-record": "error"})
    assert [(each.rule, each.severity) for each in chosen.check(data)] == [("duplicate-record", "error")]


def test_a_rule_that_is_declared_late_runs():
    assert ext.validate(CPU) == []

    @rules.rule(ext.SessionInfo, "A summary.\n\nA reason.\n\nA remedy.")
    def no_kernel_id(record, scope):
        yield Hit(record, "found none")

    try:
        assert [each.rule for each in ext.validate(CPU)] == ["no-kernel-id"]
    finally:
        del table._DECLARED["no-kernel-id"]


@pytest.fixture
def rule_table(monkeypatch):
    monkeypatch.setitem(table._DECLARED, "mine", ext.RULES["stray-bytes"])

    def declare(subject, message, **settings):
        @rules.rule(subject, "A summary.\n\nA reason.\n\nA remedy.", **settings)
        def mine(subject, scope):
            yield Hit(ext.Span(0, 0), message)

    return declare


@pytest.mark.parametrize("subject", [ext.Blob, ext.Item, ext.Op, ext.Node, rules.Scope, ext.Record])
def test_a_rule_runs_on_its_subject_and_replaces_its_namesake(subject, rule_table):
    item = ext.read(m.demo())[0]
    for message in ("first", "second"):
        rule_table(subject, message)
        assert [each.message.split()[0] for each in ext.validate(item)] == [message]
    rule_table(subject, "third", only_if=lambda _: False)
    assert ext.validate(item) == []


@pytest.mark.parametrize("subject", [ext.Tensor, ext.TensorInfo, ext.Slice, (ext.Blob, bytes), None])
def test_a_subject_that_would_never_come_is_refused(subject, rule_table):
    with pytest.raises(ext.BadValueError, match="would never run"):
        rule_table(subject, "")


def test_an_item_can_be_sent_to_another_process():
    copy = pickle.loads(pickle.dumps(ext.read(b.aclnn())[0]))
    assert copy.inputs == ext.read(b.aclnn())[0].inputs


@pytest.mark.parametrize("producer", ["mindspore", "mindspore-early"])
def test_mindspore_writes_its_outputs_under_depend_compute(producer, run):
    data = run("new --shape-type 4 --output 0 --shape -1,3 --producer", producer).data
    assert b.outputs(b.entry([-1, 3], fill=b.END if producer == "mindspore" else 0)) in data
    assert (run("shape --output 0", stdin=data).out, run("validate --strict", stdin=data).code) == ("-1,3\n", 0)
    older_ge = b.BY_PRODUCER[producer](outs=[[0] * 8], kind=4)
    assert (ext.read(older_ge)[0].outputs[0].shape, run("patch --output 0 --shape 2", stdin=older_ge).code) == (None, 1)
