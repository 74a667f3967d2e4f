"""A model: what it is, its graph, and its tasks."""

from __future__ import annotations

import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import starmap, zip_longest
from operator import eq
from typing import IO

from ..blob import Bytes
from ..errors import BadValueError
from ..files.streams import Path
from ..meaning.selection import by_name, by_position
from ..phrases import count, listing
from .container import Container
from .file_bytes import FileBytes
from .graph import GraphOp
from .submodel import Submodel, first_text
from .tasks import Siblings, Task


class Model:
    """A compiled model. It holds its graphs and its tasks in memory, and never its weights.

    If the file `may_stay_open`, a large graph is read from it as needed instead, and the file must not be overwritten.
    """

    def __init__(self, file: IO[bytes], *, may_stay_open: bool = False) -> None:
        file_name = getattr(file, "name", None)
        self._source = file_name if isinstance(file_name, str) else None
        source = FileBytes(file, may_stay_open)
        self._container, self._size = Container(source), source.size
        families: list[list[Submodel]] = []
        for number, where in enumerate(self._container.submodels):
            if where.is_root:
                families.append([Submodel(number, source, where, None)])
            else:
                families[-1].append(Submodel(number, source, where, families[-1][0]))
        self._siblings = {each: siblings for siblings in map(Siblings, families) for each in siblings.submodels}
        self._submodels, self._roots = tuple(self._siblings), [family[0] for family in families]

    @property
    def submodels(self) -> tuple[Submodel, ...]:
        """The sub-models, through the whole file."""
        return self._submodels

    @property
    def name(self) -> str:
        """The full name. The file's header holds only its first 31 bytes."""
        roots = self._roots
        return (roots[0].definition.name if len(roots) == 1 else "") or self._container.name

    @property
    def source(self) -> str | None:
        """The name of the file that it was read from, if that has one."""
        return self._source

    @property
    def soc(self) -> str | None:
        """The chip that it was compiled for."""
        return first_text(self._submodels, "soc_version")

    @property
    def compiler(self) -> str | None:
        """The build number of atc."""
        return first_text(self._submodels, "atc_version")

    @property
    def external_files(self) -> list[str]:
        """The sub-models that a flow model keeps in other files. They have not been read."""
        return list(self._container.external_files)

    @property
    def tasks(self) -> list[Task]:
        """The AICPU tasks."""
        return [Task(task, each, its) for each, its in self._siblings.items() for task in each.task_list.on_aicpu]

    @property
    def all_tasks(self) -> list[Task]:
        """Every task, on any processor."""
        return [Task(task, each, its) for each, its in self._siblings.items() for task in each.task_list.every_task]

    @property
    def aicpu_ops(self) -> list[Task]:
        """The tasks that stand for the AICPU ops: each one with a blob, and one for each op that has none.

        So the copy task that follows some dynamic ops is left out, and so is a tiling task.
        """
        return list(self._aicpu_ops)

    @cached_property
    def _aicpu_ops(self) -> tuple[Task, ...]:
        tasks = self.tasks
        with_blob = {_op_key(task) for task in tasks if task.data}
        first_of_op = set(one_for_each_op(tasks))
        return tuple(task for task in tasks if task.data or (task in first_of_op and _op_key(task) not in with_blob))

    @property
    def blobs(self) -> list[Task]:
        """The tasks that have a blob."""
        return [task for task in self._aicpu_ops if task.data]

    @property
    def ops(self) -> Iterator[GraphOp]:
        """Every op. The first sub-model of a file has a copy of all the others' graphs, so only its ops are given."""
        return (op for root in self._roots for graph in root.definition.graphs for op in graph.ops)

    def find(self, name: str) -> GraphOp | None:
        """The op with exactly this name."""
        graphs = (graph for submodel in self._submodels for graph in submodel.definition.graphs)
        return next(filter(None, (graph.find(name.encode(errors="surrogateescape")) for graph in graphs)), None)

    def select(
        self, op: str | None = None, task: str | int | None = None, among: Sequence[Task] | None = None
    ) -> list[Task]:
        """The blobs of `op` (an exact name or type, else a glob) and `task` ("[SUBMODEL:]N"). No match is an error."""
        chosen = matching(self.blobs if among is None else among, op, task)
        if not chosen and (op, task) != (None, None):
            raise self.nothing_matches(op, task)
        return chosen

    def nothing_matches(self, op: str | None, task: str | int | None) -> BadValueError:
        """The error for a selection that finds nothing. If it fits other tasks, the error says where those run."""
        wanted = listing(f"the {name} {value}" for name, value in (("op", op), ("task", task)) if value is not None)
        others = one_for_each_op(each for each in matching(self.all_tasks, op, task) if each.processor != "tiling")
        if not others:
            return BadValueError(f"no blob matches {wanted}; `extinfo list` shows the AICPU ops")
        places = Counter("AICPU without a blob" if each.is_aicpu else each.processor for each in others)
        where = listing(f"{count(n, 'op')} {'runs' if n == 1 else 'run'} on {place}" for place, n in places.items())
        return BadValueError(f"no blob matches {wanted}: {where}")

    def equals_apart_from_weights(self, other: Model) -> bool:
        """Whether the two files have the same size, name, graphs and tasks."""
        return all(starmap(eq, zip_longest(self._contents(), other._contents())))

    def _contents(self) -> Iterator[object]:
        yield self._size, self.name
        for submodel in self._submodels:
            yield from submodel.definition.loaded.pieces()
            yield submodel.task_list.loaded

    def __repr__(self) -> str:
        return f"<Model {self.name}: {count(len(one_for_each_op(self._aicpu_ops)), 'AICPU op')}>"


def models_in(model: Model) -> list[Siblings]:
    """One for an ordinary model, and one for each model in a flow model or a bundle."""
    return list(dict.fromkeys(model._siblings.values()))


def _op_key(task: Task) -> tuple[int, int | None, int | None]:
    return task.submodel, task.op_id, task.stored.ffts_op_id


def one_for_each_op(tasks: Iterable[Task]) -> tuple[Task, ...]:
    """An op counts once, however many tasks it has."""
    firsts: dict[object, Task] = {}
    for task in tasks:
        firsts.setdefault(_op_key(task), task)
    return tuple(firsts.values())


def matching(tasks: Sequence[Task], op: str | None, position: str | int | None) -> list[Task]:
    """Those of `tasks` that `op` and `position` pick, as in `Model.select`. There may be none."""
    return by_position(by_name(tasks, op, lambda task: task.names), position, lambda task: task)


def read_model(file: Path | Bytes | IO[bytes]) -> Model:
    """Read a path, bytes or a seekable binary file. The AICPU ops are decoded at once, so damage there shows now."""
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as opened:
            return read_model(opened)
    if isinstance(file, bytes | bytearray | memoryview):
        file = io.BytesIO(file)
    if not isinstance(file, io.IOBase) and not hasattr(file, "seek"):
        raise BadValueError(f"expected a model's path, bytes or open file, found {file!r:.60}")
    model = Model(file)
    for task in model.aicpu_ops:
        task.item()
    return model
