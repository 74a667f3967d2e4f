"""One sub-model: its tasks, and how the loader finds and describes the op of each."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

from ..meaning.op import Loader, Node
from .container import Partitions
from .graph import INPUT_TYPES, OUTPUT_TYPE, Graph, GraphOp, ModelDef
from .schema import decode, message_at, numbers
from .tasks import Task, aicpu_tasks_in, other_task, processor_and_op
from .wire import MAX_FIELDS, FileBytes, Loaded, Range, damaged, follow, too_many_fields

if TYPE_CHECKING:
    from .model import Model

# Ops that need no task. Any other op that the compiler has not given to an engine without kernels needs one.
_PASSIVE_TYPES = {*INPUT_TYPES, OUTPUT_TYPE, "Const", "Constant", "FileConstant", "Variable", "NoOp", "Reshape"}
_PASSIVE_TYPES |= {"Squeeze", "Unsqueeze", "ExpandDims", "Identity", "Shape", "Rank", "Size", "PartitionedCall"}
_PIECE = 1 << 16
_KERNEL_ENGINES = ("AIcoreEngine", "VectorEngine", "aicpu_ascend_kernel", "aicpu_tf_kernel")


class Submodel:
    """A graph with its own task list. A dynamic model has several, and a static one has one."""

    def __init__(self, model: Model, number: int, file: FileBytes, where: Partitions, root: Submodel | None) -> None:
        self.model, self.number, self.root = model, number, root or self
        self.is_one_of_many = where.is_one_of_many
        loaded = file.load(*where.graph)
        self.definition: ModelDef = ModelDef(loaded, root.definition if root else None)
        is_only_a_dictionary = where.is_one_of_many and where.is_root and loaded.data
        if not self.definition.graphs and not is_only_a_dictionary:
            raise damaged("its MODEL_DEF has no graph", loaded.offset)
        self.task_bytes = Loaded(file.read(*where.tasks), where.tasks.offset) if where.tasks else Loaded(b"", 0)
        if not self.task_bytes.data and where.is_compiled and self._needs_tasks():
            raise damaged("its graph is compiled, but the partition with its tasks is missing or empty", loaded.offset)
        whole = self.task_bytes, 0, len(self.task_bytes.data)
        if len(decode("TaskBytes", *whole).tasks) > MAX_FIELDS:  # counted first, since a decoded task is much larger
            raise too_many_fields(self.task_bytes.offset)
        messages = decode("TaskList", *whole).tasks
        self.aicpu_tasks = tuple(
            task for position, message in enumerate(messages) for task in aicpu_tasks_in(self, position, message)
        )
        self._messages = messages
        self._aicpu_ops: dict[Task, GraphOp | None] = {}
        self._nodes: dict[Task, Node | None] = {}
        self._part_ranges: dict[int, list[Range]] = {}

    def _needs_tasks(self) -> bool:
        """An empty partition is left out of the file, so a missing one is damage only if there must be tasks."""
        if copy := self.definition.stored_tasks:
            return bool(follow(self.definition.loaded, *copy, *numbers("TaskList", "tasks")))
        if self.is_one_of_many and self.root is self:  # its graphs are copies of those of the later sub-models
            return False
        return any(map(_needs_task, (op for graph in self.definition.graphs[:1] for op in graph.ops)))

    @cached_property
    def all_tasks(self) -> tuple[Task, ...]:
        on_aicpu = {position: list(parts) for position, parts in groupby(self.aicpu_tasks, lambda task: task.position)}
        tasks = []
        for position, message in enumerate(self._messages):
            if position in on_aicpu:
                tasks += on_aicpu[position]
            else:
                tasks.append(other_task(self, position, message))
        return tuple(tasks)

    def ai_core_ops(self, op_type: str) -> Iterator[GraphOp]:
        """The ops of one type that have an AI Core task."""
        on_aicpu, graphs = {task.op_id for task in self.aicpu_tasks}, self.definition.graphs
        for op in (op for graph in graphs for op in graph.ops_of_type(op_type)):
            op_id = op.id
            if (
                op_id not in on_aicpu
                and op_id in self._ai_core_ids
                and (len(graphs) == 1 or self._with_id(op_id) == op)
            ):
                yield op

    @cached_property
    def _ai_core_ids(self) -> set[int | None]:
        return {op_id for processor, op_id in map(processor_and_op, self._messages) if processor == "AI Core"}

    @cached_property
    def is_dynamic(self) -> bool:
        """Only the first graph decides this. No attribute of an op does."""
        flags = ["_graph_unknown_flag", *(["_dynamic_shape_partitioned"] if self.root is self else [])]
        return any(graph.attrs.flag(flag) for graph in self.definition.graphs[:1] for flag in flags)

    @cached_property
    def copy_differs(self) -> bool:
        """Whether the second copy of the task list, if there is one, differs from the one that the loader reads."""
        copy = self.definition.stored_tasks
        return copy is not None and self.definition.loaded.data[slice(*copy)] != self.task_bytes.data

    def has_same_bytes(self, other: Submodel) -> bool:
        ours, theirs = self.definition.loaded.data, other.definition.loaded.data
        pieces = (slice(start, start + _PIECE) for start in range(0, max(len(ours), len(theirs)), _PIECE))
        return self.task_bytes == other.task_bytes and all(ours[piece] == theirs[piece] for piece in pieces)

    @cached_property
    def _task_ranges(self) -> list[Range]:
        return follow(self.task_bytes, 0, len(self.task_bytes.data), *numbers("TaskList", "tasks"))

    def offset_of(self, task: Task) -> int:
        where, place, message = self._task_ranges[task.position], task.blob_place, "Task"
        if place and task.data:
            if place.parts:
                if task.position not in self._part_ranges:
                    self._part_ranges[task.position] = follow(self.task_bytes, *where, *numbers(message, place.parts))
                where, message = self._part_ranges[task.position][place.part], message_at(message, place.parts)
            where = follow(self.task_bytes, *where, *numbers(message, place.path))[-1]
        start, _ = where
        return self.task_bytes.offset + start

    def offsets_of_copies(self, task: Task) -> list[int]:
        """Each place in the file where the task's blob is stored."""
        offset, copy = task.offset, self.definition.stored_tasks
        if copy is None or self.copy_differs:
            return [offset]
        copy_start, _ = copy
        return [offset, self.definition.loaded.offset + copy_start + offset - self.task_bytes.offset]

    def op_of(self, task: Task) -> GraphOp | None:
        if not task.is_aicpu:
            return self._with_id(task.op_id)
        if task not in self._aicpu_ops:  # these are asked about again and again, so each is decoded once
            self._aicpu_ops[task] = self._in_ffts_graphs(task) or self._with_id(task.op_id)
        return self._aicpu_ops[task]

    @cached_property
    def _search_order(self) -> list[Graph]:
        """A later duplicate id wins. But a dynamic sub-model numbers its first graph's ops apart from the others."""
        graphs = self.definition.graphs
        return [*graphs[:1], *reversed(graphs[1:])] if self.is_dynamic else graphs[::-1]

    def _with_id(self, op_id: int | None) -> GraphOp | None:
        if op_id is not None:
            for graph in self._search_order:
                if op := graph.with_id(op_id):
                    return op
        return None

    def _in_ffts_graphs(self, task: Task) -> GraphOp | None:
        """An FFTS+ part's op is in a subgraph of the task's own op. In a dynamic sub-model its id is not unique."""
        outer = self._with_id(task.ffts_op_id)
        if outer is None or task.op_id is None:
            return None
        return next(filter(None, (graph.with_id(task.op_id) for graph in self._nested_graphs(outer))), None)

    def _nested_graphs(self, op: GraphOp) -> Iterator[Graph]:
        graphs = self.definition.subgraphs_of(op)
        seen = set(graphs)
        for graph in graphs:  # the list grows while it is walked
            yield graph
            for index, links in graph.links():
                nested = self.definition.subgraphs_of(graph.op(index)) if links.subgraphs else []
                graphs += [each for each in nested if each not in seen]
                seen.update(nested)

    def node_of(self, task: Task) -> Node | None:
        if not task.is_aicpu:
            return self._describe(task)
        if task not in self._nodes:
            self._nodes[task] = self._describe(task)
        return self._nodes[task]

    def _describe(self, task: Task) -> Node | None:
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

    def _loader(self, task: Task) -> Loader:
        if self.is_dynamic:
            return "dynamic ffts" if task.is_ffts else "dynamic"
        return "static ffts" if task.is_ffts else "static tf" if task.family == "tf" else "static kernel"


def _needs_task(op: GraphOp) -> bool:
    engine = op.attrs.text("_ge_attr_op_kernel_lib_name")
    return engine in _KERNEL_ENGINES if engine else op.type not in _PASSIVE_TYPES
