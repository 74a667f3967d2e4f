"""Whatever a reader accepts means what a person would take it to mean.

Each property starts from a value, writes it as a person or a tool would, and gives that text to every reader: flags,
keywords, plans, settings and JSON. A reader must give the value back. Only a text with a second reading may be refused.
"""

import json
import re
from pathlib import Path

import pytest
import tomli_w
from hypothesis import example, given, strategies as st

import aicpu_extinfo as ext
from aicpu_extinfo.arguments import read_index
from aicpu_extinfo.meaning.selection import read_position
from tests import blobs as b
from tests.conftest import Word, write

BLOB = b.ge_cpu([[2]] * 20, [[-1, -1]], kind=3) + b.wait() + b.indices(9) + b.workspace()


def last(blob, kind):
    return next(record for record in ext.Blob(blob).records if record.kind == kind)


def full_width(text):
    return "".join(chr(ord(each) + 0xFEE0) if "!" <= each <= "~" else each for each in text)


class Readers:
    """Each way to hand over one edit. Each gives the new blob, or the message of its refusal."""

    def __init__(self, run):
        self._run = run

    def edited(self, key, value, side=None):
        keywords = {key.replace("-", "_"): value} | ({side: 0} if side else {})
        write("plan.toml", tomli_w.dumps({"edit": [{side: {"0": {key: value}}} if side else {key: value}]}))
        results = [attempt(lambda: bytes(ext.patch(BLOB, force=True, **keywords))), self._command("--plan plan.toml")]
        if isinstance(value, str):
            results.append(self._command(f"--{side} 0" if side else "", Word(f"--{key}={value}")))
        return results

    def _command(self, *words):
        result = self._run("patch --force", *words, stdin=BLOB)
        assert result.code in (0, 2)
        return result.err if result.code else result.data

    def number(self, value):
        """What each reader of one number makes of `value`."""

        def field(key, given, read):
            return [each if isinstance(each, str) else read(each) for each in self.edited(key, given)]

        def settings(table):
            return ext.read_settings(write("settings.toml", tomli_w.dumps(table)))

        def built(record):
            return ext.from_json(json.dumps({"records": [record]})).records[0]

        return [
            *field("kernel-id", value, lambda blob: last(blob, "session_info").kernel_id),
            *field("workspace-addr", value, lambda blob: last(blob, "workspace_info").workspace_addr),
            *field("shape-type", value, lambda blob: last(blob, "shape_type").value),
            *field("set", {"async_wait.timeout": value}, lambda blob: last(blob, "async_wait").timeout),
            attempt(lambda: ext.patch(BLOB, input=0, dtype=value, force=True).inputs[0].dtype),
            attempt(lambda: ext.patch(BLOB, input=0, shape=[value], force=True).inputs[0].shape[0]),
            attempt(lambda: read_index(value)),
            attempt(lambda: settings({"aicpu": {"max-ops": value}}).policy.max_ops),
            attempt(lambda: settings({"blob": [{"path": "a", "inputs": value}]}).blobs[0][1].inputs),
            attempt(lambda: built({"type": value, "payload": "01"}).type),
            attempt(lambda: built({"type": "shape_type", "value": value}).value),
            attempt(lambda: built({"type": 9, "indices": [value]}).indices[0]),
            attempt(lambda: built({"type": 1, "tensors": [{"shape": [value]}]}).tensors[0].shape[0]),
        ]

    def shape(self, value):
        edited = self.edited("shape", value, "input")
        made = attempt(lambda: bytes(ext.new("aclnn", inputs=[value], force=True)))
        return [each if isinstance(each, str) else ext.Blob(each).inputs[0].shape for each in [*edited, made]]


def attempt(read):
    try:
        return read()
    except ext.ExtInfoError as error:
        return error.message


def are_refused(results, *words):
    return all(isinstance(each, str) and all(word in each for word in words) for each in results)


@pytest.fixture
def readers(run):
    return Readers(run)


NOTATIONS = st.sampled_from(["{}", "{:+}", "{:#x}", "{:#X}", "{:#010x}", " {} "])
KEYBOARDS = st.sampled_from([str, full_width])


@given(st.integers(0, 20) | st.integers(0, 2**31 - 1), NOTATIONS, KEYBOARDS)
@pytest.mark.slow
def test_a_number_is_read_as_it_was_meant(readers, number, notation, keyboard):
    text = keyboard(notation.format(number))
    assert {*readers.number(text), read_position(text)[1], read_position(f"{text}:0")[0]} == {number}


@pytest.mark.parametrize(("value", "number"), [(12, 12), (12.0, 12), (1e3, 1000), ("07", 7), ("009", 9), ("00", 0)])
def test_other_numbers_with_one_reading(readers, value, number):
    assert set(readers.number(value)) == {number}


@pytest.mark.parametrize(
    "value", [True, False, "true", 4.5, 2.0**60, "4.0", "1e3", "1_000", "1,000", "4 8", "4²", "0b11", "10h", "4k", ""]
)
def test_what_is_no_whole_number_is_refused(readers, value):
    assert are_refused(readers.number(value))


@pytest.mark.parametrize(
    ("text", "readings"),
    [("010", ["10,", "8 in octal", "0x10"]), ("0099", ["99,", "0x99"]), (full_width("010"), ["8 in octal"])],
)
def test_a_leading_zero_has_several_readings(readers, text, readings):
    assert are_refused([*readers.number(text), attempt(lambda: read_position(text))], *readings)


DIMS = st.sampled_from([0, 0, 1, 4, 8, 10, 16, 224, 1000, -1]) | st.integers(0, 2**63 - 1)


@st.composite
def written_shapes(draw):
    shape = tuple(draw(st.lists(DIMS, min_size=1, max_size=8)))
    separator = draw(st.sampled_from([",", ", ", " ", "x", "X", " x ", "*", "×"]))
    notations = [str] if "x" in separator.lower() else [str, hex, lambda dim: hex(dim % 2**64)]
    brackets = draw(st.sampled_from(["%s", "[%s]", "(%s)", "[ %s ]", *(["{%s}", "(%s,)"] * ("," in separator))]))
    dims = (draw(st.sampled_from(notations))(dim) for dim in shape)
    return shape, draw(KEYBOARDS)(brackets % separator.join(dims))


@given(written_shapes())
@example(((4, 8), "0x4,0x8"))
@example(((4, -1), "{0x4, 0xffffffffffffffff}"))
@example(((4, 0, 8), "4x0x8"))
@example(((0, 4, 8), "0x4x8"))
@example(((4,), "{0x4}"))
@example(((4,), "0x4,"))
@example(((4,), "0x0000000000000004"))
@example(((31,), "0x1f"))
def test_a_shape_is_read_as_it_was_meant_or_refused_with_that_reading(readers, written):
    shape, text = written
    results = readers.shape(text)
    may_be_hex = re.fullmatch(r"[\[( ]*-?0x\d+( ?x ?0x\d+)*[ )\]]*", text.translate(NARROW).lower())
    assert set(results) == {shape} or (may_be_hex and are_refused(results, str(list(shape))))


NARROW = {ord(full_width(chr(code))): code for code in range(128)}


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("0x4", ["[4]", "[0, 4]"]),
        ("[0X10]", ["[16]", "[0, 10]"]),
        ("0x4x0x8", ["[4, 8]", "[0, 4, 0, 8]"]),
        ("4,096", ["4096", "4,96"]),
        ("2, 1,000", ["1000", "1,0"]),
        ("1 000", ["1000", "1,0"]),
        ("010,4", ["10,", "8 in octal"]),
    ],
)
def test_a_shape_with_two_readings_is_refused_with_both(readers, text, readings):
    assert are_refused(readers.shape(text), *readings)


@pytest.mark.parametrize(
    "value", ["4x8,2x3", "4*8,2", "4x8 2", "4.8", "1e3", "4;8", "?x8", "4,0x8000000000000000", True, [True], [[4, 8]]]
)
def test_what_is_no_shape_is_refused(readers, value):
    assert are_refused(readers.shape(value))


@pytest.mark.parametrize("value", [{8, 4}, b"48", {4: 8}, (True, 8)])
def test_a_python_value_that_only_looks_like_a_list(value):
    calls = [
        lambda: ext.patch(BLOB, input=0, shape=value),
        lambda: ext.set_tensors(BLOB, [ext.TensorEdit("input", 0, value)]),
        lambda: ext.patch(BLOB, output=0, range=[value]),
        lambda: ext.patch(BLOB, set={"unknown_shape_input_index.indices": value}),
        lambda: ext.shape_tensor(value, "int64"),
    ]
    assert are_refused(map(attempt, calls))


@given(st.lists(st.integers(0, 19), max_size=4), st.sampled_from([str, hex]), st.sampled_from([",", " "]), KEYBOARDS)
def test_an_index_list(readers, indices, notation, separator, keyboard):
    text = "unknown_shape_input_index=" + keyboard(f"[{separator.join(map(notation, indices))}]")
    assert {last(blob, "unknown_shape_input_index").indices for blob in readers.edited("set", text)} == {tuple(indices)}


@given(st.tuples(st.integers(1, 5000), st.integers(1, 5000)), st.sampled_from([str, hex]), st.sampled_from(":~"))
def test_ranges(readers, maxima, notation, between):
    text = ",".join(f"{notation(1)}{between}{notation(maximum)}" for maximum in maxima)
    for value in (text, full_width(text), [[1, maximum] for maximum in maxima]):
        assert {ext.Blob(blob).outputs[0].shape for blob in readers.edited("range", value, "output")} == {maxima}


@given(st.sampled_from(list(ext.records.PLACEMENTS.names.items())), st.sampled_from([str.upper, str.title, str]))
def test_a_name_in_any_letter_case(readers, placement, case):
    number, name = placement
    for text in (name, name.replace("_", "-"), f"fwk_adpt_topic_{name}"):
        assert {last(blob, "topic_type").placement for blob in readers.edited("placement", case(text))} == {number}


def test_two_spellings_of_one_tensor_cannot_hide_an_edit(run):
    write("plan.toml", "[[edit]]\ninput.1.shape = [4]\ninput.0x1.shape = [8]")
    for line in ("--plan plan.toml", "--input 1 --shape 4 --input 0x1 --shape 8"):
        result = run("patch", line, stdin=BLOB)
        assert (result.code > 0, result.data) == (True, b"")


@pytest.mark.parametrize("value", ["Cast,TopK", "Cast, TopK", ["Cast，TopK"], [" Cast", "TopK "]])
def test_op_types_in_one_text_are_each_denied(value, tmp_path):
    path = write(Path(tmp_path, "extinfo.toml"), tomli_w.dumps({"aicpu": {"deny": value}}))
    assert ext.read_settings(path).policy.deny == ("Cast", "TopK")


def test_build_takes_a_tuple_where_it_takes_a_list():
    document = {"records": ({"type": 1, "tensors": ({"shape": (4, 8)},)}, {"type": 9, "indices": (0,)})}
    assert bytes(ext.build(document)) == b.inputs([4, 8]) + b.indices(9, 0)
