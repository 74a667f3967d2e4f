"""A task, with its op, its blob and its reasons."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from ..arguments import DTypeChoice
from ..blob import Blob
from ..meaning.item import Item
from ..meaning.op import UNKNOWN_OP, Node, Op, Reason
from .graph import GraphOp
from .neighbours import is_inserted
from .submodel import Submodel
from .task_kinds import Processor
from .task_list import Family, StoredTask

if TYPE_CHECKING:
    from ..rules.validator import Finding, Validator
    from .placement.survey import Survey


class Member:
    """One compiled model, with all its sub-models. A flow model or a bundle has several, and any other file has one."""

    def __init__(self, submodels: Sequence[Submodel]) -> None:
        self.submodels, self.root = submodels, submodels[0]

    @property
    def name(self) -> str:
        return self.root.definition.name

    @cached_property
    def aicpu_ops(self) -> list[Task]:
        """See `Model.aicpu_ops`."""
        tasks = [Task(stored, each, self) for each in self.submodels for stored in each.task_list.on_aicpu]
        stand_ins = _stand_ins(tasks)
        return [task for task in tasks if task.data or task in stand_ins]

    @cached_property
    def survey(self) -> Survey:
        """Only the reasons and the flags need this, so `validate` and `extract` do not load its modules."""
        from .placement.survey import Survey

        return Survey(self.submodels)


class Task(NamedTuple):
    """A task, or one AICPU part of an FFTS+ or fusion task."""

    stored: StoredTask
    owner: Submodel
    member: Member

    @property
    def position(self) -> int:
        """Its number in its sub-model, from 0."""
        return self.stored.position

    @property
    def kind(self) -> str:
        """The name of its type."""
        return self.stored.kind

    @property
    def processor(self) -> Processor:
        """What runs it."""
        return self.stored.processor

    @property
    def op_id(self) -> int | None:
        """The id by which it names its op."""
        return self.stored.op_id

    @property
    def family(self) -> Family | None:
        """Whose kernel it runs, if that takes a blob."""
        return self.stored.family

    @property
    def library(self) -> str:
        """The library of an AICPU task's kernel."""
        return self.stored.library

    @property
    def kernel(self) -> str:
        """The entry point in that library."""
        return self.stored.kernel

    @property
    def data(self) -> bytes:
        """The bytes of its blob."""
        return self.stored.data

    @property
    def submodel(self) -> int:
        """The number of its sub-model, counted through the whole file."""
        return self.owner.number

    @property
    def place(self) -> str:
        """SUBMODEL:POSITION."""
        return f"{self.owner.number}:{self.stored.position}"

    @property
    def is_aicpu(self) -> bool:
        """Whether it makes its op an AICPU op. Kernels of that engine that run on the host count too."""
        return self.stored.blob_path is not None

    @property
    def is_ffts(self) -> bool:
        """Whether it is a part of an FFTS+ task, whose blob may have slices."""
        return self.stored.ffts_op_id is not None

    @property
    def offset(self) -> int:
        """Where the blob is in the file, or the task if it has none."""
        return self.owner.task_list.offset_of(self.stored)

    @property
    def blob(self) -> Blob:
        """The blob, which is empty if the task has none."""
        return Blob(self.data)

    @property
    def graph_op(self) -> GraphOp | None:
        """Its op in the graph, with the edges to others."""
        return self.owner.op_of(self.stored)

    @property
    def node(self) -> Node | None:
        """Its op, as the loader sees it."""
        return self.owner.node_of(self.stored)

    @property
    def name(self) -> str | None:
        """Its op's name."""
        op = self.graph_op
        return op.name if op else None

    @property
    def op_type(self) -> str | None:
        """Its op's type."""
        op = self.graph_op
        return op.type if op else None

    @property
    def names(self) -> tuple[str, ...]:
        """What it can be selected by: its op's name and type."""
        op = self.graph_op
        return (op.name, op.type) if op else ()

    @property
    def title(self) -> str:
        """How a message names it."""
        op = self.graph_op
        return f"{op.name} ({op.type}, task {self.place})" if op else f"task {self.place}"

    @property
    def signature(self) -> str:
        """Its op's type and dtypes, which stay the same when the compiler renames or reorders ops."""
        op = self.graph_op
        return op.signature if op else "(an op that is not in the graph)"

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """Why its op is likely to be on AICPU. Empty for any other task."""
        if self.is_aicpu and (op := self.graph_op) and (node := self.node):
            from .placement.reasons import reasons_for
            from .placement.situation import Situation

            return reasons_for(Situation(self.family, op, node, self.member.survey))
        return ()

    @property
    def is_inserted(self) -> bool:
        """Whether its op is a conversion of a dtype or a layout that the compiler added."""
        op = self.graph_op
        return op is not None and is_inserted(op)

    @property
    def serves(self) -> GraphOp | None:
        """For a CacheUpdate, the AICPU op that the compiler added it for."""
        op = self.graph_op
        return self.member.survey.op_served_by(op) if op else None

    @property
    def needs_check(self) -> bool:
        """Whether it has a blob, or must have one."""
        return bool(self.data or (self.family and self.node and self.node.is_dynamic))

    @property
    def op(self) -> Op:
        """The op, as the loader describes it to the parser."""
        if node := self.node:
            return Op(len(node.inputs), len(node.outputs), node.shape_type, node, self.stored.size_field)
        return Op(size_field=self.stored.size_field, missing_id=self.op_id)

    def item(self, dtypes: DTypeChoice = "auto", source: str | None = None) -> Item:
        """Its blob in context."""
        return Item(self.blob, dtypes, self.op, source, self)

    def validate(
        self, validator: Validator | None = None, op: Op = UNKNOWN_OP, dtypes: DTypeChoice = "auto"
    ) -> list[Finding]:
        """Findings at positions in the file. What `op` gives takes the place of what the graph says."""
        from ..rules.validator import Validator

        return (validator or Validator()).check(self.item(dtypes), op)

    def __repr__(self) -> str:
        return f"<Task {self.place}: {self.kind} on {self.processor}>"


def require_sound_ops(tasks: Iterable[Task]) -> None:
    """Decode the tasks' ops now, so that damage in them is reported while the caller still knows the file."""
    for task in tasks:
        task.owner.node_of(task.stored)


def _op_key(task: Task) -> tuple[int, int | None, int | None]:
    """Equal for the tasks of one op. An id is unique only in its sub-model, and in its FFTS+ task."""
    return task.owner.number, task.stored.op_id, task.stored.ffts_op_id


def one_for_each_op(tasks: Iterable[Task]) -> tuple[Task, ...]:
    """The first task of each op, so that an op counts once."""
    firsts: dict[object, Task] = {}
    for task in tasks:
        firsts.setdefault(_op_key(task), task)
    return tuple(firsts.values())


def _stand_ins(tasks: Sequence[Task]) -> set[Task]:
    """One task for each op that has no blob in any of its tasks."""
    ops_with_blob = {_op_key(task) for task in tasks if task.data}
    return set(one_for_each_op(task for task in tasks if _op_key(task) not in ops_with_blob))


def flags_to_try(tasks: Iterable[Task]) -> list[str]:
    """The flags of atc that may remove the inserted conversions among the tasks of one model. None is verified.

    Each flag is one argument, without quotes. Add the flags at the end of the stored command. They change the model's
    inputs or outputs.
    """
    flags = []
    for member, its_tasks in groupby(tasks, attrgetter("member")):
        survey = member.survey
        wishes = survey.wishes(_conversion_candidates(its_tasks))
        flags += [f"--{name}={value}" for name, value in survey.build.flag_values(wishes).items()]
    return flags


def _conversion_candidates(tasks: Iterable[Task]) -> Iterator[tuple[GraphOp, bool]]:
    """The ops on AICPU, and the Casts on AI Core. Each comes with whether it is on AICPU."""
    for stored, owner, _ in tasks:
        is_on_aicpu = stored.processor == "AICPU"
        is_candidate = is_on_aicpu or (stored.processor == "AI Core" and stored.op_id in owner.ids_of_casts)
        if is_candidate and (op := owner.op_of(stored)):
            yield op, is_on_aicpu
