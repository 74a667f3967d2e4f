"""A set of edits to one blob."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..errors import BadValueError
from ..layout.fields import Bits
from ..meaning.item import BlobLike
from ..meaning.selection import Occurrence
from .assignments import Assignment, RecordField, assignment, read_assignments
from .operations import TensorEdit

SHORT_FORMS = {
    "session_id": "session_info.session_id",
    "kernel_id": "session_info.kernel_id",
    "session_flag": "session_info.flag",
    "static": "bitmap.static",
    "event_id": "async_wait.wait_id",
    "workspace_size": "workspace_info.workspace_size",
    "workspace_addr": "workspace_info.workspace_addr",
    "shape_type": "shape_type.value",
    "placement": "topic_type.placement",
    "qos": "topic_type.qos",
    "update_addr": "update_addr.value",
    "op_name": "op_name.name",
}
# The runtime's own update of these sets a second field to 1, and so does the short form.
_SWITCHES_ON = {"session_id": "session_info.flag", "event_id": "async_wait.wait_type"}


class Edits(NamedTuple):
    """The edits of `extinfo patch`. Tensors are numbered as in the blob before the patch."""

    tensors: Sequence[TensorEdit] = ()
    session_id: int | None = None
    kernel_id: int | None = None
    session_flag: bool | None = None
    static: bool | None = None
    event_id: int | None = None
    workspace_size: int | None = None
    workspace_addr: int | None = None
    shape_type: int | str | None = None
    placement: int | str | None = None
    qos: int | None = None
    update_addr: int | str | None = None
    op_name: str | bytes | None = None
    shapes_from: BlobLike | None = None
    drop_inputs: Sequence[int] = ()
    add: Sequence[str | int] = ()
    remove: Sequence[str | int] = ()
    occurrence: Occurrence = None
    set: Sequence[str | Assignment] | Mapping[str, object] = ()  # any field, as RECORD.FIELD=VALUE
    repair: bool | None = None  # first undo the one mistake of the blob's writer

    @property
    def is_empty(self) -> bool:
        """Whether nothing is to be changed."""
        return self == Edits(occurrence=self.occurrence)


def assignments_of(edits: Edits, *, with_switches: bool = True) -> list[Assignment]:
    """Those of `set` and of its short forms. A whole word comes before any of its bits."""
    short = {name: value for name in SHORT_FORMS if (value := getattr(edits, name)) is not None}
    given = [assignment(SHORT_FORMS[name], value) for name, value in short.items()] + read_assignments(edits.set)
    values: dict[RecordField, int | bytes] = {}
    for target, value in given:
        if values.setdefault(target, value) != value:
            raise BadValueError(f"{target.name} is given two values, and one would be lost")
    if with_switches:
        for name in short.keys() & _SWITCHES_ON:
            values.setdefault(*assignment(_SWITCHES_ON[name], 1))
    return sorted(map(Assignment._make, values.items()), key=lambda each: isinstance(each.target.field, Bits))
