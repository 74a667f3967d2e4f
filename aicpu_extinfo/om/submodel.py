"""One sub-model: its tasks, and how the loader finds and describes the op of each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import count, repeat

from ..meaning.op import Loader, Node
from .container import Partitions
from .file_bytes import FileBytes, Loaded
from .graph import INPUT_TYPES, OUTPUT_TYPE, Graph, GraphOp
from .model_def import ModelDef
from .schema import numbers
from .task_list import StoredTask, TaskList
from .wire import damaged, follow

# Ops that need no task. Any other op that the compiler has not given to an engine without kernels needs one.
_PASSIVE_TYPES = {*INPUT_TYPES, OUTPUT_TYPE, "Const", "Constant", "FileConstant", "Variable", "NoOp", "Reshape"}
_PASSIVE_TYPES |= {"Squeeze", "Unsqueeze", "ExpandDims", "Identity", "Shape", "Rank", "Size", "PartitionedCall"}
_KERNEL_ENGINES = ("AIcoreEngine", "VectorEngine", "aicpu_ascend_kernel", "aicpu_tf_kernel")

_Places = dict[int | None, tuple[Graph, int]]  # by an op's id: its graph, and its index there


class Submodel:
    """A graph with its own task list. A dynamic model has several, and a static one has one."""

    def __init__(self, number: int, file: FileBytes, where: Partitions, root: Submodel | None) -> None:
        self.number, self.root = number, root or self
        self.is_one_of_many, self.is_signed = where.is_one_of_many, where.is_signed
        loaded = file.load_graph(*where.graph)
        self.definition: ModelDef = ModelDef(loaded, root.definition if root else None)
        is_only_a_dictionary = where.is_one_of_many and where.is_root and loaded.data
        if not self.definition.graphs and not is_only_a_dictionary:
            raise damaged("its MODEL_DEF has no graph", loaded.offset)
        self.task_list = TaskList(file.load(*where.tasks) if where.tasks else Loaded(b"", 0))
        if not self.task_list.loaded.data and where.is_compiled and self._needs_tasks():
            raise damaged("its graph is compiled, but the partition with its tasks is missing or empty", loaded.offset)
        self.node_of = cache(self._describe)
        self._places_below = cache(self._find_places_below)

    def _needs_tasks(self) -> bool:
        """An empty partition is left out of the file, so a missing one is damage only if there must be tasks."""
        if copy := self.definition.stored_tasks:
            return bool(follow(self.definition.loaded, *copy, *numbers("TaskList", "tasks")))
        if self.is_one_of_many and self.root is self:  # its graphs are copies of those of the later sub-models
            return False
        return any(map(_needs_task, (op for graph in self.definition.graphs[:1] for op in graph.ops)))

    def ai_core_ops(self, op_type: str) -> Iterator[GraphOp]:
        """The ops of one type that have an AI Core task and no AICPU task."""
        for graph in self.definition.graphs:
            for op in graph.ops_of_type(op_type):
                if op.id in self._ai_core_ids and GraphOp(*self._places[op.id]) == op:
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
    def copy_differs(self) -> bool:
        """Whether the second copy of the task list, if there is one, differs from the one that the loader reads."""
        copy = self.definition.stored_tasks
        return copy is not None and self.definition.loaded.data[slice(*copy)] != self.task_list.loaded.data

    def offsets_of_copies(self, task: StoredTask) -> list[int]:
        """Each place in the file where the task's blob is stored."""
        offset, copy = self.task_list.offset_of(task), self.definition.stored_tasks
        if copy is None or self.copy_differs:
            return [offset]
        copy_start, _ = copy
        return [offset, self.definition.loaded.offset + copy_start + offset - self.task_list.loaded.offset]

    def op_of(self, task: StoredTask) -> GraphOp | None:
        """A decoded op takes many kilobytes, and filling fresh memory is slow. So an ordinary op is not kept."""
        place = self._places.get(task.op_id)
        if task.ffts_op_id is not None:
            place = self._places_below(task.ffts_op_id).get(task.op_id, place)
        return place and GraphOp(*place)

    @cached_property
    def _places(self) -> _Places:
        """A dynamic sub-model numbers its first graph's ops apart from the others, so that graph wins."""
        graphs = self.definition.graphs
        return _places_in(graphs[1:] + graphs[:1] if self.is_dynamic else graphs)

    def _find_places_below(self, op_id: int) -> _Places:
        """An FFTS+ part's op is in a subgraph of the task's own op. In a dynamic sub-model its id is not unique."""
        outer = self._places.get(op_id)
        graphs = self.definition.subgraphs_of(GraphOp(*outer)) if outer else []
        seen = set(graphs)
        for graph in graphs:  # the list grows while it is walked
            for index, links in graph.links():
                nested = self.definition.subgraphs_of(graph.op(index)) if links.subgraphs else []
                graphs += [each for each in nested if each not in seen]
                seen.update(nested)
        return _places_in(reversed(graphs))

    def _describe(self, task: StoredTask) -> Node | None:
        op = self.op_of(task)
        if op is None:
            return None
        attrs, inputs, loader = op.attrs, op.inputs, self._loader(task)
        aligned = len(inputs)
        # An absent input keeps its entry only if the op asks for that, and the loader is one that looks.
        if loader in ("static tf", "static ffts") or not attrs.flag("optional_input_placeholder"):
            aligned = next((position for position, tensor in enumerate(inputs) if tensor.is_absent), aligned)
            inputs = tuple(tensor for tensor in inputs if not tensor.is_absent)
        return Node(
            name=op.name,
            type=op.type,
            shape_type=attrs.number("_unknown_shape_type") or 0,
            inputs=inputs,
            outputs=op.outputs,
            aligned_inputs=aligned,
            loader=loader,
            has_all_shape=attrs.flag("_AllShape"),
            is_forced_dynamic=attrs.flag("_force_unknown_shape"),
            is_blocking=attrs.flag("_is_blocking_op"),
            in_single_op_model=self.root.definition.attrs.flag("_single_op_scene"),
        )

    def _loader(self, task: StoredTask) -> Loader:
        is_ffts = task.ffts_op_id is not None
        if self.is_dynamic:
            return "dynamic ffts" if is_ffts else "dynamic"
        if is_ffts:
            return "static ffts"
        return "static tf" if task.family == "tf" else "static kernel"


def _places_in(graphs: Iterable[Graph]) -> _Places:
    """A later duplicate id wins."""
    places: _Places = {}
    for graph in graphs:
        places.update(zip(graph.outlines.ids, zip(repeat(graph), count()), strict=False))
    return places


def first_text(submodels: Iterable[Submodel], attribute: str) -> str | None:
    return next(filter(None, (submodel.definition.attrs.text(attribute) for submodel in submodels)), None)


def _needs_task(op: GraphOp) -> bool:
    engine = op.attrs.text("_ge_attr_op_kernel_lib_name")
    return engine in _KERNEL_ENGINES if engine else op.type not in _PASSIVE_TYPES
