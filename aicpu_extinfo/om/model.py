"""A model as a value: what it is, and its tasks with their ops."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import BinaryIO, NamedTuple

from ..errors import BadValueError
from ..words import as_text, listing
from .container import Container
from .graph import Graph
from .tasks import Task, read_tasks
from .wire import Loaded, Source


class Model(NamedTuple):
    name: str
    soc: str | None
    compiler: str | None
    tasks: Sequence[Task]  # the AICPU ones, unless all were asked for
    is_signed: bool
    external_files: Sequence[str]  # sub-models that a flow model keeps in other files, and that we have not read

    @property
    def blobs(self) -> list[Task]:
        """The tasks that have a blob."""
        return [task for task in self.tasks if task.data]

    @property
    def aicpu_ops(self) -> list[Task]:
        """The tasks that have a blob, and one for each AICPU op that has none. Copy tasks are left out."""
        seen = {(task.submodel, task.op_id) for task in self.blobs}
        tasks = []
        for task in self.tasks:
            if task.data or (task.family and (task.submodel, task.op_id) not in seen):
                seen.add((task.submodel, task.op_id))
                tasks.append(task)
        return tasks

    @property
    def checkable(self) -> list[Task]:
        """The tasks that have a blob, or need one."""
        return [task for task in self.aicpu_ops if task.data or (task.node and task.node.is_dynamic)]

    def select(
        self, op: str | None = None, task: str | int | None = None, among: Sequence[Task] | None = None
    ) -> list[Task]:
        """The blobs of `op` (an exact name or type, else a glob) and `task` ("[SUBMODEL:]N"). No match is an error."""
        chosen = matching(self.blobs if among is None else among, op, task)
        if not chosen and (op, task) != (None, None):
            raise nothing_matches(op, task)
        return chosen


def matching(tasks: Sequence[Task], op: str | None, position: str | int | None) -> list[Task]:
    if op is not None:
        op = as_text(op.encode(errors="surrogateescape"))  # an ASCII locale hands over raw bytes
        named = [(task, (task.node.name, task.node.type)) for task in tasks if task.node]
        tasks = [task for task, names in named if op in names] or [
            task for task, names in named if any(fnmatchcase(name, op) for name in names)
        ]
    if position is None:
        return list(tasks)
    match = re.fullmatch(r"(?:(\d{1,9}):)?(\d{1,9})", str(position).strip())
    if not match:
        raise BadValueError(f"expected a task as N or SUBMODEL:N, found {position!r:.60}")
    tasks = [
        task for task in tasks if task.position == int(match[2]) and task.submodel == int(match[1] or task.submodel)
    ]
    choices = dict.fromkeys(f"{task.submodel}:{task.position}" for task in tasks)
    if len(choices) > 1:
        raise BadValueError(f"task {position} is in several sub-models: give {listing(choices, 'or')}")
    return tasks


def nothing_matches(op: str | None, task: str | int | None) -> BadValueError:
    wanted = [f"--{name} {value}" for name, value in (("op", op), ("task", task)) if value is not None]
    return BadValueError(f"no blob matches {' '.join(wanted)}; `extinfo list` shows them")


def read_model(file: str | os.PathLike[str] | BinaryIO, *, all_tasks: bool = False) -> Model:
    """Read a path or a seekable binary file. The weights are never read."""
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as opened:
            return read_model(opened, all_tasks=all_tasks)
    source = Source(file)
    container = Container(source)
    tasks: list[Task] = []
    soc = compiler = root = None
    for number, submodel in enumerate(container.submodels):
        is_root = submodel.graph == submodel.root_graph
        graph = Graph(source, submodel.graph, None if is_root else root, submodel.is_one_of_many)
        root = graph if is_root else root
        soc = soc or graph.text_attr(b"soc_version")
        compiler = compiler or graph.text_attr(b"atc_version") or graph.text_attr(b"compiler_version")
        if submodel.tasks:
            tasks += _tasks_with_ops(Loaded(source, submodel.tasks), graph, number, all_tasks)

    return Model(container.name, soc, compiler, tasks, container.is_signed, container.external_files)


def _tasks_with_ops(loaded: Loaded, graph: Graph, submodel: int, all_tasks: bool) -> Iterator[Task]:
    copy = graph.stored_tasks()
    copy_differs = copy is not None and copy[1] != loaded.data
    node = cache(graph.node)  # many tasks may name one op
    for task in read_tasks(loaded, submodel):
        if task.family or all_tasks:
            keeps_placeholders = task.family != "tf" and task.kind != "FftsPlus"
            yield task._replace(
                node=None if task.op_id is None else node(task.op_id, keeps_placeholders=keeps_placeholders),
                copy_offset=copy[0] + task.offset - loaded.span.offset if copy and not copy_differs else None,
                copy_differs=copy_differs,
            )
