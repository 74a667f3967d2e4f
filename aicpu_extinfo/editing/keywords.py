"""The flags of `patch` and `new` as keywords, for type checkers. At run time, `options.py` reads them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from ..meaning.item import BlobLike
from ..meaning.selection import Occurrence

Number = int | str  # text is read as on the command line
Records = Number | Sequence[Number]


class EditKeywords(TypedDict, total=False):
    """A keyword that is None counts as not given."""

    input: Number | None
    output: Number | None
    shape: Iterable[int] | str | None
    dtype: Number | None
    range: Sequence[Sequence[int] | str] | str | None
    set: Mapping[str, object] | Sequence[str] | None
    session_id: Number | None
    kernel_id: Number | None
    session_flag: bool | None
    no_session_flag: bool | None
    static: bool | None
    dynamic: bool | None
    event_id: Number | None
    workspace_size: Number | None
    workspace_addr: Number | None
    shape_type: Number | None
    placement: Number | None
    qos: Number | None
    update_addr: Number | None
    op_name: str | bytes | None
    shapes_from: BlobLike | None
    drop_input: Number | Sequence[Number] | None
    add: Records | None
    remove: Records | None
    occurrence: Occurrence


class PatchKeywords(EditKeywords, total=False):
    repair: bool | None
