"""`--set`, and the flags of `patch` as keywords."""

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo.editing import keywords, options
from aicpu_extinfo.editing.assignments import FIELDS
from tests import blobs as b, models as m
from tests.conftest import write

CPU = b.ge_cpu([[2], [3]])
HOST = CPU.replace(b.topic(), b.topic(0x80))


@pytest.mark.parametrize("name", FIELDS)
def test_every_declared_field_can_be_set_under_the_names_that_json_and_diff_give(name):
    kind, field = name.split(".")
    values = {"name": "x", "indices": [0], "other_bits": 2, "value": 2}
    everything = ext.new("ge-tf", inputs=1, outputs=1, add=[3, 5, 8, 9, 10, 11], force=True)
    result = ext.patch(everything, set={name: values.get(field, 1)}, force=True)
    (before,), (after,) = ([each for each in blob.records if each.kind == kind] for blob in (everything, result))
    assert getattr(after, field) != getattr(before, field)
    assert {each.field.split()[0] for each in ext.diff(everything, result)} == {kind}
    as_diff_prints = [f"{each.field}={each.after}" for each in ext.diff(everything, result)]
    assert ext.patch(everything, set=as_diff_prints, force=True) == result


@pytest.mark.parametrize("text", ["topic_type.host_cpu=true", "TOPIC-TYPE.host_cpu=True", "topic_type.value=0x80"])
def test_the_flag_and_the_keyword(text, run):
    assert run("patch --set", text, stdin=CPU).data == bytes(ext.patch(CPU, set=text)) == HOST


@pytest.mark.parametrize(
    "line", ['["topic_type.host_cpu=true"]', '{ "topic_type.host_cpu" = true }', "{ topic_type.host_cpu = true }"]
)
def test_in_a_plan(line, run):
    write("plan.toml", f"[[edit]]\nset = {line}\n[[edit]]\nset.topic_type.qos = 0")
    assert run("patch --plan plan.toml", stdin=CPU).data == HOST


def test_two_values_for_one_field(run):
    assert run("patch --qos 1 --set topic_type.qos=2", stdin=CPU).code == 2
    write("plan.toml", "[[edit]]\nqos = 1\n[[edit]]\nset = 'topic_type.qos=2'")
    result = run("patch --plan plan.toml", stdin=CPU)
    assert (result.code, "edit[1] and edit[2] set topic_type.qos" in result.err) == (1, True)


def test_new_makes_all_that_the_compiler_does(run):
    flags = "--set topic_type.host_cpu=1 --set unknown_shape_input_index.indices=0,1 --input 0 --shape 2"
    expected = HOST.replace(b.session(), b.indices(9, 0, 1) + b.session())
    for more in ("", "--add unknown_shape_input_index"):
        assert run("new --producer ge-cpu", flags, "--input 1 --shape 3 --output 0 --shape 2,3", more).data == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sesion_id=1", "did you mean session_info.session_id"),
        ("topic_type.host_cp=1", "did you mean topic_type.host_cpu"),
        ("output.0.shape=4", "pick the tensor"),
        ("bitmap=1", "expected one of bitmap.value, bitmap.static, bitmap.other_bits"),
        ("qos", "RECORD.FIELD=VALUE"),
        ("topic_type.qos=8", "0 to 7"),
    ],
)
def test_a_wrong_assignment(text, words, run):
    result = run("patch --set", text, stdin=CPU)
    assert (result.code, words in result.err) == (2, True)


@pytest.mark.parametrize(
    ("text", "code"),
    [("topic_type.host_cpu=1", 0), ("bitmap.value=1", 1), ("bitmap.other_bits=2", 1), ("session_info.flag=1", 1)],
)
def test_in_a_model_an_assignment_must_take_effect(text, code, run):
    assert run("patch --op TopK --set", text, stdin=m.demo()).code == code


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"output": 0, "shape": (4, 8), "session_id": 7}, "--output 0 --shape 4,8 --session-id 7"),
        ({"input": 1, "shape": "4x8", "dtype": "int64"}, "--input 1 --shape 4,8 --dtype int64"),
        ({"input": 0, "shape": ()}, "--input 0 --shape []"),
        ({"shape_type": 3, "output": 0, "shape": [-1], "range": [(1, 9)]}, "--shape-type 3 --output 0 --shape 9"),
        ({"drop_input": 0, "add": "async_wait", "event_id": 2}, "--drop-input 0 --add async_wait --event-id 2"),
        ({"static": True, "no_session_flag": True, "qos": None}, "--static --no-session-flag"),
        ({"shapes_from": b.ge_cpu([[5], [3]])}, "--input 0 --shape 5"),
    ],
)
def test_keywords_are_the_flags(keywords, flags, run):
    assert bytes(ext.patch(CPU, **keywords)) == run("patch", flags, stdin=CPU).data
    made = ext.new("aclnn", inputs=2, outputs=1, **keywords)
    assert "shapes_from" in keywords or bytes(made) == run("new --producer aclnn --inputs 2 --outputs 1", flags).data


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"shape": (1,)}, "give either input or output"),
        ({"input": 0, "output": 0, "shape": (1,)}, "give either"),
        ({"output": 0}, "only picks a tensor"),
        ({"sesion_id": 1}, "did you mean session_id"),
        ({"edits": ext.Edits(), "qos": 1}, "not both"),
    ],
)
def test_wrong_keywords(keywords, words):
    with pytest.raises(ext.BadValueError, match=words):
        ext.patch(CPU, **keywords)


def test_the_name_of_a_field_is_enough_where_it_is_unique():
    assert ext.patch(b.ge_cpu(), set="session_id=3").session.values() == {"session_id": 3, "kernel_id": 0, "flag": 0}
    with pytest.raises(ext.BadValueError, match=r"several fields; expected one of bitmap\.other_bits, topic"):
        ext.patch(b.ge_cpu(), set="other_bits=0")


def test_type_checkers_know_every_keyword_and_no_other():
    flags = {*options.EDIT_KEYS, *(option.name for option in options.TENSOR_OPTIONS)}
    assert {name.replace("_", "-") for name in keywords.PatchKeywords.__annotations__} == flags
