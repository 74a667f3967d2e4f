"""What a parser is given: a blob, its op, and perhaps one update to make after the parse."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from ..arguments import one_of, read_index, read_text, within
from ..blob import Blob
from ..editing.edits import Edits
from ..editing.operations import TensorEdit
from ..layout.record import Record
from ..records import SHAPE_RECORDS, SessionInfo
from ..strategies import Case
from ..tensor import DIMS, SIDES, Shape, Side

OP_FACTS = ("inputs", "outputs", "shape_type")
SET_SHAPE, SET_SESSION_ID = "extinfo_set_shape", "extinfo_set_session_id"


class Update(NamedTuple):
    """One call of extinfo_set_shape or, without a side, of extinfo_set_session_id."""

    side: Side | None
    number: int  # the tensor's index, or the session id
    dims: Shape = ()

    @property
    def function(self) -> str:
        return SET_SHAPE if self.side else SET_SESSION_ID

    @property
    def record(self) -> type[Record]:
        return SHAPE_RECORDS[self.side] if self.side else SessionInfo

    @property
    def edits(self) -> Edits:
        return Edits([TensorEdit(self.side, self.number, self.dims)]) if self.side else Edits(session_id=self.number)

    def __str__(self) -> str:
        """As flags of `patch`. The harness takes the same, and a saved defect holds them."""
        if self.side:
            return f"--{self.side} {self.number} --shape {','.join(map(str, self.dims)) or '[]'}"
        return f"--session-id {self.number}"


def read_update(text: object) -> Update:
    flag, number, *shape = read_text(text).split()
    if flag == "--session-id":
        return Update(None, SessionInfo.session_id.read(number))
    dims = (within(int(dim), DIMS) for dim in re.findall(r"-?\d+", "".join(shape)))
    return Update(one_of("sides", flag.lstrip("-"), SIDES), read_index(number), tuple(dims))


Tier = Literal["plain", "boundary", "random"]
"""Where an example comes from. The sweep has plain examples and boundaries. Random examples differ with the seed."""


class Example(NamedTuple):
    """A case, with the record that was varied and how."""

    case: Case
    record: str | None = None
    change: str = ""
    update: Update | None = None
    tier: Tier = "boundary"


def case_of(data: bytes) -> Case:
    """A blob, with the op that its own records describe."""
    blob = Blob(data)
    return Case(bytes(blob), len(blob.inputs), len(blob.outputs), blob.shape_type or 1, "mindspore")


def tensor_count(case: Case, side: Side) -> int:
    return case.inputs if side == "input" else case.outputs


def with_count(case: Case, side: Side, number: int) -> Case:
    """The same blob, for an op with `number` tensors on one side."""
    return case._replace(inputs=number) if side == "input" else case._replace(outputs=number)
