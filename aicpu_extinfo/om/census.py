"""What a model's tasks are: their processors, their op types, and the conversions among them."""

from collections import defaultdict

from .neighbours import CONVERSION_TYPES, is_inserted
from .submodel import Submodel
from .tasks import Member, Task

UNKNOWN_TYPE = "?"  # for a task whose op is not in the graph


class Census:
    """Goes through a model's tasks once, since there may be a hundred thousand."""

    def __init__(self, member: Member) -> None:
        self.processors: list[str] = []  # of each task
        self.types: dict[str, list[str]] = defaultdict(list)  # by processor, the op type of each task
        self.conversion_types: dict[str, list[str]] = defaultdict(list)  # the same for the inserted conversions
        self.conversions: list[Task] = []
        for submodel in member.submodels:
            self._add_tasks(submodel, member)

    def _add_tasks(self, submodel: Submodel, member: Member) -> None:
        for stored in submodel.task_list.every_task:
            processor = stored.processor
            self.processors.append(processor)
            if processor == "runtime control":
                continue
            op = submodel.op_of(stored)
            op_type = (op and op.type) or UNKNOWN_TYPE
            self.types[processor].append(op_type)
            if op and op_type in CONVERSION_TYPES and is_inserted(op):
                self.conversion_types[processor].append(op_type)
                self.conversions.append(Task(stored, submodel, member))
