"""Comparing a parser's updates with those of `patch`, field by field."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from ..blob import Blob
from ..editing.edits import Edits, assignments_of
from ..layout.record import HEADER_CODEC, Record
from ..phrases import hex_preview
from ..records import KINDS, ShapeRecord
from ..tensor import END
from .symptoms import Symptom

# Huawei's own handlers set these without being asked: a new kernel id with each session id, and the others at load.
_SET_BY_HANDLERS = (
    "session_info.kernel_id",
    "bitmap.static",
    "workspace_info.workspace_size",
    "workspace_info.workspace_addr",
)


def update_symptoms(
    before: Blob, wanted: Blob, written: bytes | None, edits: Edits, may_stay: Collection[str]
) -> Iterator[Symptom]:
    """How `written` differs from `wanted`. Records of the kinds `may_stay` are also right as they were `before`."""
    if written is None or len(written) != len(wanted):
        found = "no file" if written is None else len(written)
        yield Symptom("update", "another size", explanation=f"expected {len(wanted)} bytes, found {found}")
        return
    for record in wanted.records:
        old, ours, theirs = before.bytes_at(record), wanted.bytes_at(record), written[record.offset :][: record.size]
        if theirs != ours and not (record.kind in may_stay and theirs == old):
            yield from _in_record(record, old, ours, theirs, edits)


def _in_record(record: Record, old: bytes, ours: bytes, theirs: bytes, edits: Edits) -> Iterator[Symptom]:
    kind = KINDS.names.get(record.type, "unknown")
    old_values, found_values = _values(old, record), _values(theirs, record)
    if not found_values:
        explanation = f"offset {record.offset}: expected {hex_preview(ours)}, found {hex_preview(theirs)}"
        yield Symptom("update", "an overwritten header", kind, explanation=explanation, is_unasked=True)
        return
    # A blob may already have the value that is asked for.
    asked = {(each.target.record.KIND, each.target.field.name) for each in assignments_of(edits)}
    asked |= {(f"{each.side} {each.position}", "shape") for each in edits.tensors}
    for name, wanted in _values(ours, record).items():
        was, found = old_values.get(name), found_values[name]
        if found == wanted:
            continue
        mismatch = str(wanted).replace(str(END), "end"), str(found).replace(str(END), "end")
        explanation = "{} {}: expected {}, found {}".format(*name, *mismatch)
        symptom = Symptom("update", "another value", f"{kind}.{name[1]}", "", explanation, mismatch=mismatch)
        if was == wanted and name not in asked:
            is_meant = symptom.place in _SET_BY_HANDLERS and not _is_partly_overwritten(wanted, found)
            yield symptom._replace(
                detail="a change that was not asked for", mismatch=(), is_unasked=True, may_be_meant=is_meant
            )
        elif name[1] == "shape" and wanted == [*found[:-1], END]:
            yield symptom._replace(detail="no end marker")
        else:
            yield symptom._replace(detail="the old value stays") if was == found else symptom


def _is_partly_overwritten(old: int, new: int) -> bool:
    """A write that is a few bytes too long leaves the top byte of the next field as it was. Counting up does so too."""
    return old >> 56 == new >> 56 != 0 and (new - old) % 256 != 1


def _values(data: bytes, like: Record) -> dict[tuple[str, str], Any]:
    """By owner and field, if `data` has the header of the record `like`. That also says where dead slots begin."""
    if not data.startswith(HEADER_CODEC.pack(like.type, like.length)) or len(data) < like.size:
        return {}
    (record,) = Blob(data).records
    if not (isinstance(record, ShapeRecord) and isinstance(like, ShapeRecord)):
        return {(record.kind, field): value for field, value in record.values().items()}
    values: dict[tuple[str, str], Any] = {}
    for position, tensor in enumerate(record.tensors):
        owner, slots = f"{record.SIDE} {position}", list(tensor.slots)
        live = len(like.tensors[position].shape) + 1  # with the end marker
        values |= {(owner, "dtype"): tensor.dtype, (owner, "shape"): slots[:live], (owner, "dead_slots"): slots[live:]}
    return values
