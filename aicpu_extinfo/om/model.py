"""A model: what it is, its graph, and its tasks."""

from __future__ import annotations

import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat, zip_longest
from typing import IO

from ..blob import Bytes
from ..errors import BadValueError
from ..files.streams import Path
from ..meaning.selection import by_name, by_position
from ..phrases import count, listing
from .bulk import make_all
from .container import Container, Partitions
from .file_bytes import FileBytes
from .graph import GraphOp
from .submodel import Submodel, first_text
from .tasks import Member, Task, one_for_each_op, require_sound_ops


class Model:
    """A compiled model. It holds its graphs and its tasks in memory, and never its weights.

    If the file `may_stay_open`, a large graph is read from it as needed instead, and the file must not be overwritten.
    """

    def __init__(self, file: IO[bytes], *, may_stay_open: bool = False) -> None:
        file_name = getattr(file, "name", None)
        self._source = file_name if isinstance(file_name, str) else None
        file_bytes = FileBytes(file, may_stay_open)
        self._container, self._size = Container(file_bytes), file_bytes.size
        self._members = _read_members(file_bytes, self._container.submodels)
        self._submodels = [submodel for member in self._members for submodel in member.submodels]

    @property
    def name(self) -> str:
        """The full name. The file's header holds only its first 31 bytes."""
        if len(self._members) == 1:
            return self._members[0].name or self._container.name
        return self._container.name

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
    def all_tasks(self) -> list[Task]:
        """Every task, on any processor."""
        tasks: list[Task] = []
        for member in self._members:
            for submodel in member.submodels:
                tasks += make_all(Task, zip(submodel.task_list.every_task, repeat(submodel), repeat(member)))
        return tasks

    @property
    def aicpu_ops(self) -> list[Task]:
        """The tasks that stand for the AICPU ops: each one with a blob, and one for each op that has none.

        So the copy task that follows some dynamic ops is left out, and so is a tiling task.
        """
        return list(self._aicpu_ops)

    @cached_property
    def _aicpu_ops(self) -> list[Task]:
        return [task for member in self._members for task in member.aicpu_ops]

    @property
    def blobs(self) -> list[Task]:
        """The tasks that have a blob."""
        return [task for task in self._aicpu_ops if task.data]

    @property
    def ops(self) -> Iterator[GraphOp]:
        """Every op. The first sub-model of a file has a copy of all the others' graphs, so only its ops are given."""
        return (op for member in self._members for graph in member.root.definition.graphs for op in graph.ops)

    def find(self, name: str) -> GraphOp | None:
        """The op with exactly this name."""
        graphs = (graph for submodel in self._submodels for graph in submodel.definition.graphs)
        stored_name = name.encode(errors="surrogateescape")
        return next(filter(None, (graph.find(stored_name) for graph in graphs)), None)

    def select(
        self, op: str | None = None, task: str | int | None = None, among: Sequence[Task] | None = None
    ) -> list[Task]:
        """The blobs of `op` (an exact name or type, else a glob) and `task` ("[SUBMODEL:]N"). No match is an error."""
        chosen = matching(self.blobs if among is None else among, op, task)
        if not chosen and (op is not None or task is not None):
            raise self.nothing_matches(op, task)
        return chosen

    def nothing_matches(self, op: str | None, task: str | int | None) -> BadValueError:
        """The error for a selection that finds nothing. If it fits other tasks, the error says where those run."""
        wanted = listing(f"the {name} {value}" for name, value in (("op", op), ("task", task)) if value is not None)
        others = [each for each in matching(self.all_tasks, op, task) if each.processor != "tiling"]
        if others:
            return BadValueError(f"no blob matches {wanted}: {_where_they_run(others)}")
        return BadValueError(f"no blob matches {wanted}; `extinfo list` shows the AICPU ops")

    def equals_apart_from_weights(self, other: Model) -> bool:
        """Whether the two files have the same size, name, graphs and tasks."""
        return all(ours == theirs for ours, theirs in zip_longest(self._contents(), other._contents()))

    def _contents(self) -> Iterator[object]:
        """In pieces, because a large graph is not in memory."""
        yield self._size, self.name
        for submodel in self._submodels:
            yield from submodel.definition.loaded.pieces()
            yield submodel.task_list.loaded

    def __repr__(self) -> str:
        return f"<Model {self.name}: {count(len(one_for_each_op(self._aicpu_ops)), 'AICPU op')}>"


def _read_members(file: FileBytes, partitions: Iterable[Partitions]) -> list[Member]:
    groups: list[list[Submodel]] = []
    for number, where in enumerate(partitions):
        if where.is_root:
            groups.append([Submodel(number, file, where, root=None)])
        else:
            groups[-1].append(Submodel(number, file, where, root=groups[-1][0]))
    return list(map(Member, groups))


def members_of(model: Model) -> list[Member]:
    """One for an ordinary model, and one for each model in a flow model or a bundle."""
    return list(model._members)


def _where_they_run(tasks: Iterable[Task]) -> str:
    """Such as "2 ops run on AI Core and 1 op runs on AICPU without a blob"."""
    ops = one_for_each_op(tasks)
    by_processor = Counter("AICPU without a blob" if task.is_aicpu else task.processor for task in ops)
    return listing(
        f"{count(number, 'op')} {'runs' if number == 1 else 'run'} on {processor}"
        for processor, number in by_processor.items()
    )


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
    if not hasattr(file, "seek"):
        raise BadValueError(f"expected a model's path, bytes or open file, found {file!r:.60}")
    model = Model(file)
    require_sound_ops(model.aicpu_ops)
    return model
