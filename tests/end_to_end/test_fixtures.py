"""The fixtures: a valid blob for each producer, and a faulty file for each rule."""

import pytest

import aicpu_extinfo as ext
from aicpu_extinfo.meaning.producers import PRODUCERS
from tests import blobs as b, models as m
from tests.conftest import FIXTURES

# All the faulty blobs are meant for this op.
OP_FLAGS = "--inputs 1 --outputs 1 --shape-type 1"

POLICY_RULES = [rule.name for rule in ext.RULES.values() if rule.subject is None]  # each has its settings beside it

MODELS = {
    "models/model.om": m.demo(),
    "models/rebuilt.om": m.demo(with_fallback=True),
    "faulty/size-field.om": m.single(size=7),
    "faulty/unexpected-slices.om": m.single(b.ge_tf() * 2),
    "faulty/absent-input.om": m.single(node=m.op(3, "Cast", ins=[m.ABSENT, m.tensor([2, 3], m.INT32)])),
    **{f"faulty/{rule}.om": m.single() for rule in POLICY_RULES},
    "faulty/op-not-found.om": m.single(node=m.op(4, "Cast")),
    "faulty/shape-differs.om": m.single(b.ge_tf([b.entry([2, 4], 3)])),
    "faulty/dtype-differs.om": m.single(b.ge_tf([b.entry([2, 3], 9)])),
    "faulty/name-differs.om": m.single(b.ge_tf(op="Cost")),
    "faulty/missing-async-wait.om": m.single(node=m.op(3, "Cast", values=m.USUAL_ATTRS | {"_is_blocking_op": True})),
}


@pytest.mark.parametrize("name", MODELS)
def test_models_are_those_that_the_tests_build(name, golden):
    golden(FIXTURES / name, MODELS[name])


@pytest.mark.parametrize("source", sorted(FIXTURES.glob("[sf]*/*.json")), ids=lambda path: path.stem)
def test_each_json_builds_the_blob_beside_it(source, golden):
    golden(source.with_suffix(".bin"), ext.from_json(source.read_bytes()).to_bytes())


@pytest.mark.parametrize("producer", PRODUCERS)
def test_each_producer_has_a_valid_fixture(producer):
    blob = ext.parse((FIXTURES / "sound" / f"{producer}.bin").read_bytes())
    assert (ext.producer_of(blob).name, ext.validate(blob)) == (producer, [])


@pytest.mark.parametrize("rule", ext.RULES)
def test_each_rule_has_a_fixture(rule, run):
    (path,) = (path for path in (FIXTURES / "faulty").glob(f"{rule}.*") if path.suffix in (".bin", ".om"))
    arguments = {
        "not-a-blob": [path.parent, f"--glob {path.name}"],
        **{name: [path, "--config", path.with_suffix(".toml")] for name in POLICY_RULES},
        "data-size": [path, "--input-data", type(path)(f"0={path.with_suffix('.raw')}")],
    }
    results = run("validate --format json", OP_FLAGS, *arguments.get(rule, [path])).json["results"]
    assert rule in [finding["rule"] for result in results for finding in result["findings"]]
