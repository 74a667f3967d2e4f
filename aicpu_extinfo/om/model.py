"""A model: what it is, its graph, and its tasks."""

from __future__ import annotations

import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import IO, TYPE_CHECKING, Any

from ..blob import Bytes
from ..errors import BadValueError
from ..files.streams import Path
from ..meaning.selecting import by_name, by_position
from ..phrases import count, listing
from .container import Container
from .graph import GraphOp
from .submodel import Submodel
from .tasks import Task
from .wire import FileBytes


class Model:
    """A compiled model. It holds its graphs and its tasks in memory, and never its weights."""

    def __init__(self, file: IO[bytes], *, all_tasks: bool = False) -> None:
        source = FileBytes(file)
        container = Container(source)
        submodels: list[Submodel] = []
        for number, where in enumerate(container.submodels):
            submodels.append(Submodel(self, number, source, where, None if where.is_root else submodels[-1].root))
        vars(self).update(_container=container, _submodels=tuple(submodels), _all=all_tasks, _size=source.size)

    if TYPE_CHECKING:
        _container: Container
        _submodels: tuple[Submodel, ...]
        _all: bool
        _size: int
    else:

        def __setattr__(self, name: str, value: Any) -> None:
            raise AttributeError("a Model cannot be changed")

    @property
    def submodels(self) -> tuple[Submodel, ...]:
        """The sub-models, through the whole file."""
        return self._submodels

    @property
    def name(self) -> str:
        """The full name. The file's header holds only its first 31 bytes."""
        roots = [submodel for submodel in self._submodels if submodel.root is submodel]
        return (roots[0].definition.name if len(roots) == 1 else "") or self._container.name

    @property
    def soc(self) -> str | None:
        """The chip that it was compiled for."""
        return first_text(self._submodels, "soc_version")

    @property
    def compiler(self) -> str | None:
        """The build number of atc."""
        return first_text(self._submodels, "atc_version")

    @property
    def is_signed(self) -> bool:
        """Whether a header holds a signature."""
        return self._container.is_signed

    @property
    def external_files(self) -> list[str]:
        """The sub-models that a flow model keeps in other files. They have not been read."""
        return list(self._container.external_files)

    @property
    def tasks(self) -> list[Task]:
        """The AICPU tasks, or every task if the model was read with `all_tasks`."""
        return self.all_tasks if self._all else [task for each in self._submodels for task in each.aicpu_tasks]

    @property
    def all_tasks(self) -> list[Task]:
        """Every task, on any processor."""
        return [task for submodel in self._submodels for task in submodel.all_tasks]

    @property
    def aicpu_ops(self) -> list[Task]:
        """The tasks that stand for the AICPU ops: each one with a blob, and one for each op that has none.

        So the copy task that follows some dynamic ops is left out, and so is a tiling task.
        """
        return list(self._aicpu_ops)

    @cached_property
    def _aicpu_ops(self) -> tuple[Task, ...]:
        tasks = [task for submodel in self._submodels for task in submodel.aicpu_tasks]
        with_blob = {_op_key(task) for task in tasks if task.data}
        first_of_op = set(_first_of_each_op(tasks))
        return tuple(task for task in tasks if task.data or (task in first_of_op and _op_key(task) not in with_blob))

    @property
    def blobs(self) -> list[Task]:
        """The tasks that have a blob."""
        return [task for task in self._aicpu_ops if task.data]

    @cached_property
    def one_task_per_op(self) -> tuple[Task, ...]:
        """The first of `aicpu_ops` for each op. This is what is counted."""
        return _first_of_each_op(self._aicpu_ops)

    @cached_property
    def signatures(self) -> Mapping[str, int]:
        """How many AICPU ops it has of each type and dtypes. A baseline stores this."""
        return MappingProxyType(Counter(task.signature for task in self.one_task_per_op))

    @property
    def ops(self) -> Iterator[GraphOp]:
        """Every op. The first sub-model of a file has a copy of all the others' graphs, so only its ops are given."""
        roots = (submodel for submodel in self._submodels if submodel.root is submodel)
        return (op for root in roots for graph in root.definition.graphs for op in graph.ops)

    def find(self, name: str) -> GraphOp | None:
        """The op with exactly this name."""
        graphs = (graph for submodel in self._submodels for graph in submodel.definition.graphs)
        return next(filter(None, (graph.find(name.encode(errors="surrogateescape")) for graph in graphs)), None)

    def aicpu_ops_named(self, name: str | None) -> tuple[Task, ...]:
        """Those of `aicpu_ops` whose op has exactly this name."""
        return self._index.get(("name", name or ""), ())

    def aicpu_ops_of_type(self, op_type: str | None) -> tuple[Task, ...]:
        """The same for a type, with one task for each op."""
        return self._index.get(("type", op_type or ""), ())

    @cached_property
    def _index(self) -> dict[tuple[str, str | None], tuple[Task, ...]]:
        index: dict[tuple[str, str | None], list[Task]] = {}
        for task in self._aicpu_ops:
            index.setdefault(("name", task.name or None), []).append(task)
        for task in self.one_task_per_op:
            index.setdefault(("type", task.op_type or None), []).append(task)
        return {key: tuple(tasks) for key, tasks in index.items()}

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
        others = _first_of_each_op(each for each in matching(self.all_tasks, op, task) if each.processor != "tiling")
        if not others:
            return BadValueError(f"no blob matches {wanted}; `extinfo list` shows the AICPU ops")
        places = Counter("AICPU without a blob" if each.is_aicpu else each.processor for each in others)
        where = listing(f"{count(n, 'op')} {'runs' if n == 1 else 'run'} on {place}" for place, n in places.items())
        return BadValueError(f"no blob matches {wanted}: {where}")

    def equals_apart_from_weights(self, other: Model) -> bool:
        """Whether the two files have the same size, name, graphs and tasks."""
        if (self._size, self.name, len(self._submodels)) != (other._size, other.name, len(other._submodels)):
            return False
        pairs = zip(self._submodels, other._submodels, strict=True)
        return all(ours.has_same_bytes(theirs) for ours, theirs in pairs)

    def __repr__(self) -> str:
        return f"<Model {self.name}: {count(len(self.one_task_per_op), 'AICPU op')}>"


def first_text(submodels: Iterable[Submodel], attribute: str) -> str | None:
    return next(filter(None, (submodel.definition.attrs.text(attribute) for submodel in submodels)), None)


def _op_key(task: Task) -> tuple[int, int | None, int | None]:
    return task.submodel, task.op_id, task.ffts_op_id


def _first_of_each_op(tasks: Iterable[Task]) -> tuple[Task, ...]:
    firsts: dict[object, Task] = {}
    for task in tasks:
        firsts.setdefault(_op_key(task), task)
    return tuple(firsts.values())


def matching(tasks: Sequence[Task], op: str | None, position: str | int | None) -> list[Task]:
    return by_position(by_name(tasks, op, lambda task: task.names), position, lambda task: task)


def read_model(file: Path | Bytes | IO[bytes], *, all_tasks: bool = False) -> Model:
    """Read a path, bytes or a seekable binary file. The AICPU ops are decoded at once, so damage there shows now."""
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as opened:
            return read_model(opened, all_tasks=all_tasks)
    if isinstance(file, bytes | bytearray | memoryview):
        file = io.BytesIO(file)
    if not isinstance(file, io.IOBase) and not hasattr(file, "seek"):
        raise BadValueError(f"expected a model's path, bytes or open file, found {file!r:.60}")
    model = Model(file, all_tasks=all_tasks)
    for task in model.aicpu_ops:
        task.item()
    return model
