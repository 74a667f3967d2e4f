"""What a model's tasks are, and many models at once."""

import csv

import pytest

from aicpu_extinfo import UnreadableError, om
from tests import models as m
from tests.conftest import write
from tests.om.test_remedies import NARROWED, PACKED, WIDENED, Network


def test_what_the_tasks_are(run):
    network = Network({"a": ["f32", *PACKED]}, {"y:0": WIDENED}, on_aicpu=False).add(
        "trans_Cast_9", "Cast", ["f16"], ["f32"]
    )
    for op_type in ("Cast", "A", "B", "C", "D"):
        network.add(f"{op_type}_1", op_type, [], [], kernel_type=2)
    network.tasks += [m.kernel(77, kernel_type=2), m.task(19)]
    (facts,) = run("info --format json", write("a.om", bytes(network))).json
    assert facts["task_types"] == {
        "AI Core": {"Cast": 3, "TransData": 1, "Conv2D": 1, "A": 1, "B": 1, "C": 1, "D": 1, "?": 1},
        "AICPU": {"Cast": 1},
    }
    assert facts["conversions"] == {"AI Core": {"Cast": 2, "TransData": 1}, "AICPU": {"Cast": 1}}
    text = run("info a.om").out
    assert "3 Cast, 1 TransData, 1 Conv2D, 1 A, 1 B, 3 of other types\n" in text
    assert "4 conversions (3 Cast, 1 TransData): 3 of 10 AI Core tasks, 1 of 1 AICPU task" in text


@pytest.fixture
def folder(run):
    write("models/a.om", m.demo())
    write("models/b-cut.om", m.demo()[:900])
    write("models/notes.txt", "no model")
    write(f"models/{'deep' * 12}/=c.OM", bytes(Network({"x": NARROWED})))
    return ["models/a.om", f"models/{'deep' * 12}/=c.OM"]


@pytest.mark.parametrize("line", ["info", "list", "list --all", "info --format json", "list --format csv"])
def test_a_damaged_model_does_not_stop_the_rest(line, folder, run):
    result = run(line, "models")
    assert (result.code, result.err.count("error:"), "models/b-cut.om: offset 900" in result.err) == (2, 1, True)
    assert [path in result.out for path in folder] == [True, True]


def test_many_models_make_one_table(folder, run):
    lines = run("info", *folder).out.splitlines()
    assert [line.split()[0] for line in lines[:3]] == ["model", *folder]
    assert len(set(map(len, lines[:3]))) == 1
    assert lines[-2:] == [f"  {folder[1]}", "    --input_fp16_nodes=x"]


def test_a_terminal_breaks_no_name(folder, run, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "80")
    assert run("info", *folder, terminals=["stdout"]).out.splitlines()[:6:2] == ["model", *folder]
    name = "encoder/layer_11/attention/self/query/" * 2
    write("a.om", bytes(Network().add(name, "TopK", [], [])))
    *_, row, rest = run("list a.om --all", terminals=["stdout"]).out.splitlines()
    assert (row.split(), rest.strip()) == (["0:1", "AICPU", "Kernel", "TopK"], name)


@pytest.mark.parametrize("facts", [{}, {"_single_op_scene": True}, {"framework_type": "MindSpore"}])
def test_info_points_to_flags_only_if_list_has_them(facts, run):
    write("a.om", bytes(Network({"a": NARROWED}, on_aicpu=False, **facts)))
    assert ("list --all" in run("info a.om").out, "Flags to try" in run("list a.om --all").out) == (not facts,) * 2


@pytest.mark.parametrize(
    ("name", "op_type", "reader", "is_inserted"),
    [
        ("trans_TransData_3", "TransData", ("r", "Relu"), True),
        ("fusion_cast_op_3", "Cast", ("r", "Relu"), True),
        ("fusion_format_transfer_12", "TransData", ("r", "Relu"), True),
        ("insert_before_autofuse_cast_op_0", "Cast", ("r", "Relu"), True),
        ("branch_Cast", "Cast", ("branch", "If"), True),
        ("less_Cast_1", "Cast", ("switch", "StreamSwitch"), True),
        ("less_Cast", "Cast", ("r", "Relu"), False),
        ("my/fusion_cast_op_3", "Cast", ("r", "Relu"), False),
        ("fusion_cast_op_3", "Relu", ("r", "Relu"), False),
    ],
)
def test_inserted_tasks_are_marked(name, op_type, reader, is_inserted, run):
    network = Network().add(name, op_type, ["f32"], ["f16"], kernel_type=2)
    write("a.om", bytes(network.add(*reader, ["f16"], [], [f"{name}:0"], kernel_type=2)))
    assert [row["inserted"] for row in run("list a.om --all --format json").json] == [False, is_inserted, False]
    rows = list(csv.DictReader(run("list a.om --all --format csv").out.splitlines()))
    assert rows[1]["inserted"] == str(is_inserted).lower()
    assert run("list a.om --all").out.count("(inserted)") == is_inserted


@pytest.mark.parametrize(("key", "is_inserted"), [("\0\x02", True), ("_inserted_by_ge", True), ("\0\x01", False)])
def test_the_flag_of_an_inserted_op_is_found_under_its_coded_name(key, is_inserted):
    ops = m.graph(m.op(1, "t", "TransData", values={key: True}))
    data = m.om(m.partitions(ops, [m.kernel(1, kernel_type=2)], attr_name_enum=["other", "_inserted_by_ge"]))
    assert om.read_model(data).all_tasks[0].is_inserted == is_inserted


def test_the_rows_of_many_models_name_their_file(folder, run):
    sources = [folder[0], *folder]
    assert [row["source"] for row in run("list models --format json").json] == sources
    assert [row[19] for row in csv.reader(run("list models --format csv").out.splitlines())] == ["source", *sources]


@pytest.mark.parametrize("style", ["table", "json"])
def test_a_selection_among_many_models(style, folder, run):
    result = run("list --op TopK --format", style, *folder)
    assert (result.code, [path in result.out for path in folder]) == (0, [True, False])
    result = run("list --op Nope --format", style, *folder)
    assert (result.code, result.out, "no model has" in result.err) == (2, "", True)


@pytest.mark.parametrize("command", ["info", "list"])
def test_a_folder_without_models(command, run):
    write("empty/a.bin", m.demo())
    assert run(command, "empty") == (2, b"", "error: empty: no file in this folder matches *.om\n")
    with pytest.raises(UnreadableError, match="no file"):
        list(om.model_files("empty"))
