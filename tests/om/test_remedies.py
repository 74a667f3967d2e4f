"""A remedy follows from what the op converts, and the flags of all ops make one command."""

import subprocess
from itertools import count, pairwise
from pathlib import Path

import pytest

from aicpu_extinfo import om
from aicpu_extinfo.om.placement.atc import read_flags
from aicpu_extinfo.om.placement.precision import loss
from tests import blobs as b, models as m
from tests.conftest import write

DTYPES = {"f32": 1, "f16": 2, "u8": 4, "i32": 7, "i64": 8, "f64": 12, "text": 13}


def tensor(words):
    dtype, _, layout = words.partition(" ")
    return m.tensor([1, 1, 2, 2, 16] if layout == "NC1HWC0" else [1, 3, 2, 2], DTYPES[dtype], layout or "NCHW")


class Network:
    """An op `net` on AI Core. Between it and each input or output, the tensor goes through the given forms."""

    def __init__(self, inputs=None, outputs=None, command="", on_aicpu=True, data_attrs=None, **facts):
        self.ops, self.tasks, self.ids, self.kernel_type = [], [], count(1), 6 if on_aicpu else 2
        inputs, outputs = inputs or {}, outputs or {}
        for name, forms in inputs.items():
            self.ops.append(m.op(next(self.ids), name, "Data", *[[tensor(forms[0])]] * 2, data_attrs or {}))
        edges = [self.convert(f"{name}:0", forms) for name, forms in inputs.items()]
        self.add("net", "Conv2D", ["f16"] * len(edges), [forms[0] for forms in outputs.values()], edges, kernel_type=2)
        ends = [self.convert(f"net:{at}", forms) for at, forms in enumerate(outputs.values())]
        self.ops.append(m.op(99, "out", "NetOutput", [tensor(forms[-1]) for forms in outputs.values()], [], {}, ends))
        self.facts = {
            "atc_cmdline": f"atc --model=a.onnx {command}",
            "attr_model_out_nodes_name": list(outputs),
        } | facts

    def add(self, name, op_type, ins, outs, edges=(), kernel_type=6):
        op_id = next(self.ids)
        self.ops.append(m.op(op_id, name, op_type, [*map(tensor, ins)], [*map(tensor, outs)], edges=edges))
        self.tasks.append(m.kernel(op_id, b.ge_cpu() if kernel_type == 6 else b"", kernel_type))
        return self

    def convert(self, edge, forms):
        for source, result in pairwise(forms):
            op_type = "Cast" if source.split()[0] != result.split()[0] else "TransData"
            name = f"trans_{op_type}_{len(self.ops)}"
            self.add(name, op_type, [source], [result], [edge], self.kernel_type)
            edge = f"{name}:0"
        return edge

    def __bytes__(self):
        return m.om(m.partitions(m.graph(*self.ops), self.tasks, **self.facts))

    @property
    def flags(self):
        (facts,) = om.describe(om.read_model(bytes(self)))
        return " ".join(facts.flags_to_try)

    @property
    def remedies(self):
        return "\n".join(each.remedy for task in om.read_model(bytes(self)).aicpu_ops for each in task.reasons)


NARROWED, WIDENED, INDICES = ["f32", "f16"], ["f16", "f32"], ["i32", "i64"]
PACKED, UNPACKED = ["f16", "f16 NC1HWC0"], ["f16 NC1HWC0", "f16"]
MIXED = {"scores:0:y": WIDENED, "argmax:0:k": INDICES}
FROM_TENSORFLOW = {"scores:0:Identity:0": WIDENED, "argmax:0:k": INDICES}
BY_NODE = "--out_nodes=y;k --output_type=scores:0:FP16"
FLAGS = {
    "two inputs": (Network({"a": NARROWED, "b": NARROWED}), "--input_fp16_nodes=a;b"),
    "one is stored": (Network({"b": NARROWED}, command="-input-fp16-nodes a"), "--input_fp16_nodes=a;b"),
    "all are stored": (Network({"a": NARROWED}, command='--input_fp16_nodes="b; a" --log=info'), ""),
    "ids": (Network({"a": ["i32", "f16"]}), ""),
    "aipp": (Network({"a": NARROWED}, data_attrs={"_data_related_aipp_mode": "static_aipp"}), ""),
    "aipp in an old file": (Network({"a": NARROWED}, command="--insert_op_conf=aipp.cfg"), ""),
    "a single op": (Network({"a": NARROWED}, {"y:0": WIDENED}, _single_op_scene=True), ""),
    "mindspore": (Network({"a": NARROWED}, {"y:0": WIDENED}, framework_type="MindSpore"), "--output_type=FP16"),
    "a name that atc would split": (Network({"a;b": NARROWED}), ""),
    "on AI Core": (Network({"a": NARROWED}, on_aicpu=False), ""),
    "an input's layout": (
        Network({"a": NARROWED, "b": ["f32", *PACKED]}),
        "--input_fp16_nodes=a;b --is_input_adjust_hw_layout=false,true",
    ),
    "only the layout is missing": (
        Network({"a": PACKED}, command="--input_fp16_nodes=a"),
        "--is_input_adjust_hw_layout=true",
    ),
    "a layout that atc cannot change": (Network({"a": ["f16 ND", "f16 NC1HWC0"]}), ""),
    "every output": (Network({}, {"y:0": WIDENED, "z:0": WIDENED, "h:0": ["f16"]}), "--output_type=FP16"),
    "indices": (Network({}, {"argmax:0": INDICES}), ""),
    "indices beside scores": (Network({}, MIXED), BY_NODE),
    "indices beside scores without names": (Network({}, MIXED, attr_model_out_nodes_name=[]), ""),
    "a tensor's name that atc would take for a node": (
        Network({}, FROM_TENSORFLOW),
        "--out_nodes=scores:0;argmax:0 --output_type=scores:0:FP16",
    ),
    "stored tensors": (Network({}, MIXED, "--out_nodes=y;k"), "--output_type=scores:0:FP16"),
    "stored nodes": (Network({}, MIXED, "--out_nodes=p:1;q:0"), "--output_type=p:1:FP16"),
    "a stored type is kept": (Network({}, MIXED, "--output_type=FP32"), f"{BY_NODE};argmax:0:FP32"),
    "the type is stored": (Network({}, {"y:0": WIDENED}, "--output_type FP16"), ""),
    "an output's layout": (
        Network({}, {"y:0": [*UNPACKED, "f32"], "z:0": WIDENED}),
        "--out_nodes=y:0;z:0 --output_type=z:0:FP16 --is_output_adjust_hw_layout=true,false",
    ),
    "a type overrides the layout": (Network({}, {"y:0": UNPACKED}, "--output_type=FP16"), ""),
    "a stored layout is kept": (
        Network({}, {"y:0": ["f16"], "z:0": WIDENED}, "--out_nodes=y:0;z:0 --is_output_adjust_hw_layout=true,false"),
        "--output_type=z:0:FP16",
    ),
}


@pytest.mark.parametrize(("network", "flags"), FLAGS.values(), ids=FLAGS)
def test_flags(network, flags):
    assert network.flags == flags


def inside(source, result, command=""):
    return Network(command=command).add("trans_Cast_0", "Cast", [source], [result])


def dynamic(command="", shape_type=1):
    network, unknown = Network(command=command), [m.tensor([-1], m.FLOAT32)]
    network.ops.append(m.op(50, "where", "Where", unknown, unknown, {"_unknown_shape_type": shape_type}))
    network.tasks.append(m.kernel(50, b.ge_cpu()))
    return network


def beside_ai_core(ours, *theirs):
    network = Network().add("ours", "Add", ours, ours[:1])
    for number, dtypes in enumerate(theirs):
        network.add(f"theirs{number}", "Add", dtypes, dtypes[:1], kernel_type=2)
    return network


REMEDIES = [
    (Network({"a": NARROWED}), "must then give this input as float16", "AIPP"),
    (Network({"a": ["u8", "f16"]}), "AIPP", "precision"),
    (Network({"a": ["i32", "f32"]}), "float32 changes integers above 16,777,216", "--"),
    (Network({"a": WIDENED}, command="--input_fp16_nodes=a"), "take `a` out of", "export"),
    (Network({"a": PACKED}), "--is_input_adjust_hw_layout", "--input_format"),
    (Network({"a": ["f16 NHWC", "f16"]}), "this input in NCHW", "--"),
    (Network({}, {"y:0": WIDENED}), "`--output_type=FP16`", "--out_nodes"),
    (Network({}, MIXED), "--out_nodes", "--output_type=FP16"),
    (Network({}, {"y:0": INDICES}), "this output as int32", "--"),
    (Network({}, {"y:0": NARROWED}, "--output_type=FP16"), "do not set its type with `--output_type`", "FP16"),
    (Network({}, {"y:0": UNPACKED}), "as float16 in NC1HWC0", "--output_type"),
    (Network({}, {"y:0": ["f16 FRACTAL_NZ", "f16"]}), "no flag gives this output the layout FRACTAL_NZ", "--"),
    (inside("f16", "f32"), "--precision_mode=must_keep_origin_dtype", "v2"),
    (inside("f16", "f32", "--precision_mode_v2=fp16"), "--precision_mode_v2=origin", "must_keep"),
    (inside("f16", "f32", "--keep_dtype ops.cfg"), "without `--keep_dtype`", "--precision_mode"),
    (inside("f16", "f32", "--precision_mode=force_fp16 --precision_mode_v2="), "must_keep_origin_dtype", "v2"),
    (
        inside("f16", "f32", "--precision_mode=allow_mix_precision --modify_mixlist=a.json"),
        "without `--precision_mode` and `--modify_mixlist`",
        "try",
    ),
    (
        inside("f16", "f32", "--modify_mixlist a.json --precision_mode_v2=mixed_float16"),
        "without `--precision_mode_v2` and `--modify_mixlist`",
        "try",
    ),
    (Network({"a": ["u8", "f16"]}, command="--dynamic_dims=1;2"), "`--input_fp16_nodes`", "AIPP"),
    (
        Network({"a": WIDENED}, command="--input_fp16_nodes=a;b --is_input_adjust_hw_layout=false,true"),
        "out of `--input_fp16_nodes` and `--is_input_adjust_hw_layout`",
        "export",
    ),
    (Network({}, FROM_TENSORFLOW), "renames each output", "--output_type=FP16"),
    (Network({}, MIXED), "as FP16 in `--output_type`", "renames"),
    (dynamic(), "gears such as `--dynamic_dims`", "remove"),
    (dynamic("--insert_op_conf=a.cfg"), "a fixed `--input_shape`", "--dynamic_dims"),
    (dynamic("--input_shape_range=[1~8]"), "remove `--input_shape_range`, and", "gears"),
    (dynamic("--dynamic_batch_size=1,2"), "remove `--dynamic_batch_size`, and", "gears"),
    (dynamic("--output_type=y:0:FP16", shape_type=3), "change `--output_type` to fit", "--input_shape"),
    (inside("i32", "f16"), "float16 changes integers above 2,048", "--"),
    (
        Network()
        .add("x_Cast_InsertForInput0", "Cast", ["f16"], ["f32"])
        .add("sort", "Sort", ["f32"], [], ["x_Cast_InsertForInput0:0"]),
        "move `sort` off AICPU",
        "--",
    ),
    (
        Network()
        .add("sort", "Sort", [], ["f32"])
        .add("sort_Cast_InsertForOutput4", "Cast", ["f32"], ["f16"], ["sort:0"]),
        "move `sort` off AICPU",
        "--",
    ),
    (beside_ai_core(["i32"], ["f32"]), "cast input 0 to float32 (float32 changes integers above", "--"),
    (beside_ai_core(["u8", "i32"], ["f16", "f16"], ["i32", "i32"]), "cast input 0 to int32.", "float16"),
    (beside_ai_core(["text"], ["f16"]), "handle strings on the host", "cast"),
    (beside_ai_core(["f64"]), "float32 has less precision", "strings"),
]


@pytest.mark.parametrize(("network", "present", "absent"), REMEDIES, ids=[row[1] for row in REMEDIES])
def test_remedies(network, present, absent):
    assert present in network.remedies
    assert absent not in network.remedies


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        ("int64", "int32", "each value must fit in int32"),
        ("int8", "uint64", "each value must fit in uint64"),
        ("int16", "bfloat16", "bfloat16 changes integers above 256"),
        ("float16", "int64", "int64 drops fractions, and each value must fit in it"),
        ("float16", "bfloat16", "bfloat16 has less precision"),
        ("bfloat16", "float16", "float16 has a smaller range"),
        ("bool", "uint8", None),
        ("int32", "float64", None),
        ("float16", "float32", None),
        ("string", "float32", None),
    ],
)
def test_loss(source, target, words):
    assert loss(source, target) == words


def test_the_stored_command_is_read_as_atc_reads_it():
    command = "/my-tools/atc.bin --model my net.onnx -soc-version=A --input_shape a:-1, 3 --help --log=info --log error"
    assert read_flags(command) == {
        "model": "my net.onnx",
        "soc_version": "A",
        "input_shape": "a:-1, 3",
        "help": "",
        "log": "error",
    }


@pytest.mark.parametrize("command", ["info", "list"])
@pytest.mark.parametrize("terminals", [(), ("stdout",)])
def test_the_last_line_can_be_pasted_into_a_shell(command, terminals, run, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    names = ["it's $(echo x)", "`echo y` " * 9 + "模型"]
    write("a.om", bytes(Network(dict.fromkeys(names, NARROWED), {"y:0": WIDENED})))
    text = run(command, "a.om", terminals=terminals).out
    pasted = subprocess.run(["sh", "-c", f"printf '%s\\n' {text.splitlines()[-1]}"], capture_output=True, check=True)
    assert pasted.stdout.decode().splitlines() == [f"--input_fp16_nodes={';'.join(names)}", "--output_type=FP16"]
    assert text.count("verified") == 1


def test_list_all_has_flags_for_casts_on_ai_core_too(run):
    write("a.om", bytes(Network({"a": ["f32", *PACKED]}, {"y:0": [*UNPACKED, "f32"]}, on_aicpu=False)))
    assert run("list a.om").out.endswith("inserted 4 of 5 AI Core tasks to convert tensors: --all lists them.\n")
    assert run("list a.om --all").out.endswith("  --input_fp16_nodes=a --output_type=FP16\n")


@pytest.mark.parametrize("command", ["info", "list"])
def test_each_model_of_a_bundle_has_its_own_flags(command, run):
    write("a.om", m.bundle(bytes(Network({"a": NARROWED})), bytes(Network({"b": NARROWED}))))
    lines = run(command, "a.om").out.splitlines()
    assert [line.strip() for line in lines[-3::2]] == ["--input_fp16_nodes=a", "--input_fp16_nodes=b"]


def test_what_float16_loses_is_said_once(run):
    write("a.om", bytes(Network({"a": NARROWED, "b": NARROWED}, MIXED)))
    text = run("list a.om").out
    assert (text.count("precision"), "renames" in text) == (1, False)
    assert "renames the outputs" in run("info", write("b.om", bytes(Network({}, FROM_TENSORFLOW)))).out


def with_helpers(*names):
    network = Network(dict.fromkeys(names, NARROWED))
    for number in range(len(names), 2 * len(names)):
        network.add(f"helper{number}", "CacheUpdate", ["f16"], ["f16"], [f"trans_Cast_{number}:0"])
    return network


@pytest.mark.parametrize(
    ("network", "settings", "offenders"),
    [
        (with_helpers("a", "b"), 'allow = ["Cast"]\nmax-ops = 2', []),
        (with_helpers("a", "b"), "max-ops = 1", [None]),
        (with_helpers("a"), 'allow = ["CacheUpdate"]', ["trans_Cast_1"]),
        (with_helpers("a"), "shape-types = [2]", ["trans_Cast_1"]),
        (with_helpers("a"), 'deny = ["CacheUpdate"]', ["helper1"]),
        (Network().add("alone", "CacheUpdate", [], []), 'allow = ["Cast"]\nmax-ops = 0', ["alone", None]),
    ],
)
def test_a_helper_follows_its_op(network, settings, offenders, run):
    write("extinfo.toml", f"[aicpu]\n{settings}")
    results = run("validate --format json", write("a.om", bytes(network))).json["results"]
    broken = [each for each in results if any("allowed" in f["rule"] or "many" in f["rule"] for f in each["findings"])]
    assert [each["op_name"] for each in broken] == offenders


# As 0.2.0 and 0.3.0 wrote it for `with_helpers("a")`.
RELEASED_BASELINE = """\
# The AICPU ops that each model may have. `extinfo validate --write-baseline` writes this file.
version = 1

[models."a.om"]
"CacheUpdate(float16) -> float16" = 1
"Cast(float32) -> float16" = 1
"""


def test_a_released_baseline_still_counts_helpers(run):
    write("baseline.toml", RELEASED_BASELINE)
    same = run("validate --baseline baseline.toml", write("a.om", bytes(with_helpers("a"))))
    assert ("not-in-baseline" in same.out, same.err) == (False, "")
    run("validate a.om --write-baseline new.toml")
    assert Path("new.toml").read_text() == RELEASED_BASELINE
    write("a.om", bytes(with_helpers("a").add("more", "CacheUpdate", ["f16"], ["f16"], ["trans_Cast_1:0"])))
    assert run("validate a.om --baseline baseline.toml").out.count("not-in-baseline") == 2


def test_a_cache_update_is_folded_only_in_text(run):
    network = Network({"a": NARROWED}).add(
        "trans_Cast_1_CacheUpdate_Insert0", "CacheUpdate", ["f16"], ["f16"], ["trans_Cast_1:0"]
    )
    write("a.om", bytes(network))
    text = run("list a.om").out
    assert "\n  helper    0:2 trans_Cast_1_CacheUpdate_Insert0: CacheUpdate\n" in text
    assert (text.count("CacheUpdate_Insert0"), "shape type" in text) == (1, False)
    assert (len(run("list a.om --format json").json), run("list a.om --format csv").out.count("\n")) == (2, 3)
    assert "compiler-helper" in run("list a.om --op CacheUpdate").out
