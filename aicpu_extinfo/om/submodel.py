"""One sub-model: its tasks, and how the loader finds and describes the op of each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from ..meaning.op import GraphTensor, Loader, Node
from .container import Partitions
from .file_bytes import FileBytes, Loaded
from .graph import INPUT_TYPES, OUTPUT_TYPE, Graph, GraphOp
from .model_def import ModelDef
from .schema import field_number
from .task_list import StoredTask, TaskList
from .wire import damaged, follow

# The engines whose ops get a task. For an op that names no engine, its type decides.
_KERNEL_ENGINES = ("AIcoreEngine", "VectorEngine", "aicpu_ascend_kernel", "aicpu_tf_kernel")
_TYPES_WITHOUT_TASK = {
    *INPUT_TYPES, OUTPUT_TYPE, "Const", "Constant", "FileConstant", "Variable", "NoOp", "Reshape", "Squeeze",
    "Unsqueeze", "ExpandDims", "Identity", "Shape", "Rank", "Size", "PartitionedCall",
}  # fmt: skip

_OpsById = dict[int | None, GraphOp]


class Submodel:
    """A graph with its own task list. A dynamic model has several, and a static one has one.

    The first sub-model of a model is its root. It holds the inputs and outputs, and a copy of all the others' graphs.
    """

    def __init__(self, number: int, file: FileBytes, where: Partitions, root: Submodel | None) -> None:
        self.number, self.root = number, root or self
        self.is_one_of_many, self.is_signed = where.is_one_of_many, where.is_signed
        self.definition: ModelDef = ModelDef(file.load_graph(*where.graph), root.definition if root else None)
        self._require_graph()
        self.task_list = TaskList(file.load(*where.tasks) if where.tasks else Loaded(b"", 0))
        if where.is_compiled:
            self._require_tasks()
        self.node_of = cache(self._read_node)
        self._ops_below = cache(self._find_ops_below)

    @property
    def _is_root_of_many(self) -> bool:
        return self.is_one_of_many and self.root is self

    def _require_graph(self) -> None:
        """Only a root can do without one, since it may hold nothing but the dictionary of attributes."""
        loaded = self.definition.loaded
        if not self.definition.graphs and not (self._is_root_of_many and loaded.data):
            raise damaged("its MODEL_DEF has no graph", loaded.offset)

    def _require_tasks(self) -> None:
        """An empty partition is left out of the file, so a missing one is damage only if there must be tasks."""
        if not self.task_list.loaded.data and self._needs_tasks():
            message = "its graph is compiled, but the partition with its tasks is missing or empty"
            raise damaged(message, self.definition.loaded.offset)

    def _needs_tasks(self) -> bool:
        if copy := self.definition.copy_of_tasks:
            return bool(follow(self.definition.loaded, *copy, field_number("TaskList", "tasks")))
        if self._is_root_of_many:  # the later sub-models hold the tasks for its ops
            return False
        return any(map(_needs_task, self.definition.graphs[0].ops))

    def ai_core_ops(self, op_type: str) -> Iterator[GraphOp]:
        """The ops of one type that have an AI Core task and no AICPU task."""
        for graph in self.definition.graphs:
            for op in graph.ops_of_type(op_type):
                if op.id in self._ai_core_ids and self._ops_by_id[op.id] is op:
                    yield op

    @cached_property
    def _ai_core_ids(self) -> set[int | None]:
        on_ai_core = {task.op_id for task in self.task_list.every_task if task.processor == "AI Core"}
        return on_ai_core - {task.op_id for task in self.task_list.on_aicpu}

    @cached_property
    def ids_of_casts(self) -> set[int]:
        return {op.id for graph in self.definition.graphs for op in graph.ops_of_type("Cast")}

    @cached_property
    def is_dynamic(self) -> bool:
        """Only the first graph decides this. No attribute of an op does."""
        flags = ["_graph_unknown_flag"]
        if self.root is self:
            flags.append("_dynamic_shape_partitioned")
        return any(graph.attrs.flag(flag) for graph in self.definition.graphs[:1] for flag in flags)

    @cached_property
    def is_single_op(self) -> bool:
        """Whether it belongs to a model that atc made with `--singleop`."""
        return self.root.definition.attrs.flag("_single_op_scene")

    @cached_property
    def copy_differs(self) -> bool:
        """Whether the second copy of the task list, if there is one, differs from the one that the loader reads."""
        copy = self.definition.copy_of_tasks
        return copy is not None and self.definition.loaded.part(*copy).data != self.task_list.loaded.data

    def offsets_of_copies(self, task: StoredTask) -> list[int]:
        """Each place in the file where the task's blob is stored."""
        offset, copy = self.task_list.offset_of(task), self.definition.copy_of_tasks
        if copy is None or self.copy_differs:
            return [offset]
        copy_start, _ = copy
        in_list = offset - self.task_list.loaded.offset
        return [offset, self.definition.loaded.offset + copy_start + in_list]

    def op_of(self, task: StoredTask) -> GraphOp | None:
        """The op that the loader finds for a task."""
        op = self._ops_by_id.get(task.op_id)
        if task.ffts_op_id is None:
            return op
        return self._ops_below(task.ffts_op_id).get(task.op_id, op)

    @cached_property
    def _ops_by_id(self) -> _OpsById:
        """A dynamic sub-model numbers the ops of its first graph separately. If an id clashes, that graph wins."""
        graphs = self.definition.graphs
        if self.is_dynamic:
            graphs = graphs[1:] + graphs[:1]
        return _index_by_id(graphs)

    def _find_ops_below(self, op_id: int) -> _OpsById:
        """The op of an FFTS+ part is in a subgraph of the whole task's op. Other graphs may use its id again."""
        if op_id not in self._ops_by_id:
            return {}
        return _index_by_id(reversed(self.definition.graphs_below(self._ops_by_id[op_id])))

    def _read_node(self, task: StoredTask) -> Node | None:
        op = self.op_of(task)
        if op is None:
            return None
        attrs, loader = op.attrs, self._loader(task)
        inputs, aligned_inputs = op.inputs, len(op.inputs)
        # An absent input keeps its entry only if the op asks for that. Two of the loaders ignore the request.
        if loader in ("static tf", "static ffts") or not attrs.flag("optional_input_placeholder"):
            inputs, aligned_inputs = _without_absent(inputs)
        return Node(
            name=op.name,
            type=op.type,
            shape_type=attrs.number("_unknown_shape_type") or 0,
            inputs=inputs,
            outputs=op.outputs,
            aligned_inputs=aligned_inputs,
            loader=loader,
            has_all_shape=attrs.flag("_AllShape"),
            is_forced_dynamic=attrs.flag("_force_unknown_shape"),
            is_blocking=attrs.flag("_is_blocking_op"),
            in_single_op_model=self.is_single_op,
        )

    def _loader(self, task: StoredTask) -> Loader:
        is_ffts = task.ffts_op_id is not None
        if self.is_dynamic:
            return "dynamic ffts" if is_ffts else "dynamic"
        if is_ffts:
            return "static ffts"
        return "static tf" if task.family == "tf" else "static kernel"


def _without_absent(inputs: tuple[GraphTensor, ...]) -> tuple[tuple[GraphTensor, ...], int]:
    """The inputs that are present, and how many of them stand before the first absent one."""
    for position, tensor in enumerate(inputs):
        if tensor.is_absent:
            return tuple(each for each in inputs if not each.is_absent), position
    return inputs, len(inputs)


def _index_by_id(graphs: Iterable[Graph]) -> _OpsById:
    """If several ops have one id, the last wins."""
    return {op.id: op for graph in graphs for op in graph.ops}


def first_text(submodels: Iterable[Submodel], attribute: str) -> str | None:
    """A text attribute of the model, from the first sub-model that records it."""
    return next(filter(None, (submodel.definition.attrs.text(attribute) for submodel in submodels)), None)


def _needs_task(op: GraphOp) -> bool:
    if engine := op.attrs.text("_ge_attr_op_kernel_lib_name"):
        return engine in _KERNEL_ENGINES
    return op.type not in _TYPES_WITHOUT_TASK
