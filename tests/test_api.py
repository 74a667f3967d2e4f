"""The library as it looks from outside."""

import inspect
import pydoc
import re
import typing

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo import Edits, TensorEdit, fuzzing, logs, om, scanning, strategies
from tests import blobs as b, models as m
from tests.conftest import ROOT

CPU = b.ge_cpu()
MODULES = [ext, om, logs, scanning, strategies, fuzzing]
each_module = pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)


def defined(module):
    values = {name: getattr(module, name) for name in module.__all__}
    return {
        name: each for name, each in values.items() if inspect.isclass(each) or inspect.isfunction(inspect.unwrap(each))
    }


@each_module
def test_dir_and_help_show_every_name(module):
    text = pydoc.render_doc(module, renderer=pydoc.plaintext)
    assert [
        name for name in module.__all__ if name not in dir(module) or name.strip("_").lower() not in text.lower()
    ] == []
    assert [
        name for name, value in defined(module).items() if not value.__doc__ or value.__doc__.startswith(name + "(")
    ] == []


@each_module
def test_each_returned_type_can_be_named(module):
    public = (
        {name for each in MODULES for name in each.__all__}
        | set(dir(typing))
        | {"SearchStrategy", "None", "Json", "Message"}
    )
    for name, value in defined(module).items():
        members = [
            member.fget if isinstance(member, property) else member
            for key, member in vars(value).items()
            if key[0] != "_"
        ]
        for function in filter(inspect.isfunction, [inspect.unwrap(value), *members]):
            returned = re.sub(r"'\w+'", "", str(function.__annotations__.get("return")))
            assert set(re.findall(r"\b[A-Z]\w+", returned)) <= public, f"{name}: {function.__name__}"


def test_values_cannot_be_changed():
    model = om.read_model(m.demo())
    item = model.blobs[0].item()
    for value, name in [
        (item, "blob"),
        (item, "inputs"),
        (item.inputs[0], "shape"),
        (item.numbering, "name"),
        (item.producer, "name"),
        (model, "name"),
        (model.blobs[0], "data"),
        (model.find("head/topk"), "name"),
        (ext.RULES["stray-bytes"], "name"),
    ]:
        with pytest.raises(AttributeError):
            setattr(value, name, None)
    for mapping in (ext.RULES, om.REASONS, item.numbering.dtypes, ext.records.SHAPE_TYPES.names):
        with pytest.raises(TypeError):
            mapping["x"] = 1
    model.blobs.clear()
    model.aicpu_ops.clear()
    assert (len(model.blobs), hash(item.blob.slices) == hash(item.blob.slices)) == (2, True)


@pytest.mark.parametrize("form", [bytes, bytearray, memoryview, ext.Blob, ext.Item])
def test_bytes_work_wherever_a_blob_does(form):
    blob, reshape = form(CPU), [TensorEdit("input", 0, [7, 7])]
    assert ext.parse(blob) == ext.from_json(ext.to_json(blob)) == ext.patch(blob, Edits(shapes_from=blob))
    assert ext.validate(blob) == ext.faults(blob) == ext.diff(blob, blob) == ext.Validator().check(blob) == []
    assert (ext.shape_of(blob, "input", 0), ext.producer_of(blob).name, ext.numbering_of(blob).name) == (
        (2, 3),
        "ge-cpu",
        "ge",
    )
    assert bytes(ext.set_tensors(blob, reshape)) == b.ge_cpu([[7, 7]])
    assert ext.set_field(blob, ext.SessionInfo.kernel_id, 3).session.kernel_id == 3
    assert all(list(view(blob)) == list(view(CPU)) for view in (ext.parts, ext.trace_lines, ext.c_lines))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ext.parse(m.demo()), "this is a model"),
        (lambda: ext.validate(m.demo()), "this is a model"),
        (lambda: ext.parse("blob.bin"), "`read` takes a path"),
        (lambda: ext.parse(7), "expected a blob"),
        (lambda: ext.parse(om.read_model(m.demo())), "expected a blob"),
        (lambda: ext.read(None), "expected a path"),
        (lambda: ext.read(CPU, op="Cast"), "only in a model"),
        (lambda: ext.read(CPU, form="octal"), "forms"),
        (lambda: ext.check([7]), "expected a path"),
        (lambda: ext.check("a", {"strict": True}), "expected Settings"),
        (lambda: ext.set_tensors(CPU, [TensorEdit("input", 0, [1.5])]), "whole number, found 1.5"),
        (lambda: ext.set_tensors(CPU, [TensorEdit("input", 0.0, [1])]), "whole number"),
        (lambda: ext.set_tensors(CPU, [TensorEdit("input", 0, "4,8")]), "expected a shape"),
        (lambda: ext.set_tensors(CPU, TensorEdit("input", 0, [1])), "list of TensorEdit"),
        (lambda: ext.set_tensors(b.ge_cpu(kind=3), [TensorEdit("output", 0, ranges=[4])]), "MIN:MAX"),
        (lambda: ext.set_field(CPU, "kernel_id", 1), "expected a field"),
        (lambda: ext.patch(CPU, {"static": True}), "expected Edits"),
        (lambda: ext.patch(CPU, Edits(remove="bitmap")), "expected a list"),
        (lambda: ext.patch(CPU, Edits(drop_inputs=0)), "expected a list"),
        (lambda: ext.patch(b.ge_tf(), Edits(op_name=5)), "expected a name"),
        (lambda: ext.validate(CPU, inputs=-1), "expected 0 to"),
        (lambda: ext.shape_tensor([1.5], "int64"), "whole number"),
        (lambda: ext.from_text(None), "expected text"),
        (lambda: om.read_model(7), "expected a model's path"),
        (lambda: om.read_model(CPU), "a bare blob"),
    ],
)
def test_a_wrong_argument_raises_our_error(call, cause):
    with pytest.raises(ext.ExtInfoError, match=cause):
        call()


def test_no_error_of_the_library_names_a_flag():
    raises = re.compile(r"(?:Error|error|error_at)\(\s*f?\"[^\n]*")
    sources = (path.read_text(encoding="utf-8") for path in (ROOT / "aicpu_extinfo").rglob("*.py"))
    messages = [message for source in sources for message in raises.findall(source)]
    assert (len(messages) > 50, [each for each in messages if re.search(r" --\w", each)]) == (True, [])
