"""How the bytes that a parser left differ from the right ones, field by field."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from ..blob import Blob
from ..editing.edits import Edits, assignments_of
from ..layout.record import HEADER_CODEC, Record
from ..phrases import hex_preview
from ..records import KINDS, ShapeRecord, WorkspaceInfo
from ..tensor import END, UNKNOWN_RANK
from .symptoms import UNKNOWN_RANK_AS_SCALAR, ZEROED_WORKSPACE, Symptom

# Huawei's own handlers set these without being asked: a new kernel id with each session id, and the others at load.
_SET_BY_HANDLERS = (
    "session_info.kernel_id",
    "bitmap.static",
    "workspace_info.workspace_size",
    "workspace_info.workspace_addr",
)
_ZEROED_WORKSPACE = WorkspaceInfo.encode()


class _Name(NamedTuple):
    owner: str  # a kind of record, or a tensor such as "input 0"
    field: str


class _Values(NamedTuple):
    """One field of one record."""

    old: Any
    wanted: Any
    found: Any


def overwrite_symptoms(blob: Blob, written: bytes) -> list[Symptom]:
    """Each field that a parse has changed, although it was to change nothing."""
    symptoms = []
    for change in update_symptoms(blob, blob, written, Edits(), may_stay=()):
        # Of the fields that handlers set by themselves, they set only the workspace during a parse.
        allowed_by = change.allowed_by if change.allowed_by == ZEROED_WORKSPACE else ""
        place = change.place or "the blob's size"
        record = change.place.partition(".")[0]
        symptoms.append(change._replace(kind="overwrite", detail="", place=place, record=record, allowed_by=allowed_by))
    return symptoms


def update_symptoms(
    before: Blob, wanted: Blob, written: bytes | None, edits: Edits, may_stay: Collection[str]
) -> Iterator[Symptom]:
    """How `written` differs from `wanted`. Records of the kinds `may_stay` are also right as they were `before`."""
    if written is None or len(written) != len(wanted):
        found = "no file" if written is None else len(written)
        yield Symptom("update", "another size", explanation=f"expected {len(wanted)} bytes, found {found}")
        return
    for record in wanted.records:
        old, ours = before.bytes_at(record), wanted.bytes_at(record)
        theirs = written[record.offset : record.offset + record.size]
        if theirs != ours and not (record.kind in may_stay and theirs == old):
            yield from _in_record(record, old, ours, theirs, edits)


def _in_record(record: Record, old: bytes, ours: bytes, theirs: bytes, edits: Edits) -> Iterator[Symptom]:
    kind = KINDS.names.get(record.type, "unknown")
    old_values, found_values = _values_by_name(old, record), _values_by_name(theirs, record)
    if not found_values:
        explanation = f"offset {record.offset}: expected {hex_preview(ours)}, found {hex_preview(theirs)}"
        yield Symptom("update", "an overwritten header", kind, explanation=explanation, is_unasked=True)
        return
    asked = _names_in(edits)
    for name, wanted in _values_by_name(ours, record).items():
        values = _Values(old_values.get(name), wanted, found_values[name])
        if values.found == wanted:
            continue
        symptom = _another_value(f"{kind}.{name.field}", name, values)
        # The blob may already have had the value that is asked for, so an unchanged value alone proves nothing.
        if values.old == wanted and name not in asked:
            yield _as_unasked(symptom, values, theirs)
        else:
            yield _with_detail(symptom, name, values)


def _names_in(edits: Edits) -> set[_Name]:
    fields = {_Name(each.target.record.KIND, each.target.field.name) for each in assignments_of(edits)}
    return fields | {_Name(f"{each.side} {each.position}", "shape") for each in edits.tensors}


def _another_value(place: str, name: _Name, values: _Values) -> Symptom:
    wanted, found = (str(each).replace(str(END), "end") for each in (values.wanted, values.found))
    explanation = f"{name.owner} {name.field}: expected {wanted}, found {found}"
    return Symptom("update", "another value", place, explanation=explanation, mismatch=(wanted, found))


def _as_unasked(symptom: Symptom, values: _Values, found_record: bytes) -> Symptom:
    allowed_by = ""
    if found_record == _ZEROED_WORKSPACE:
        allowed_by = ZEROED_WORKSPACE
    elif symptom.place in _SET_BY_HANDLERS and not _is_partly_overwritten(values.old, values.found):
        allowed_by = symptom.place
    detail = "a change that was not asked for"
    return symptom._replace(detail=detail, mismatch=(), is_unasked=True, allowed_by=allowed_by)


def _is_partly_overwritten(old: int, new: int) -> bool:
    """Whether a 64-bit field was hit by a write that was meant for the field before it, and was a few bytes too long.

    Such a write changes the low bytes, and keeps the top byte. So does a handler that adds 1 to the field on purpose.
    """
    keeps_top_byte = old >> 56 == new >> 56 != 0
    is_counted_up = (new - old) % 256 == 1
    return keeps_top_byte and not is_counted_up


def _with_detail(symptom: Symptom, name: _Name, values: _Values) -> Symptom:
    """Names the common ways in which a field that was to change goes wrong."""
    old, wanted, found = values
    if name.field == "shape" and old:
        if wanted == [*UNKNOWN_RANK, END] and found == [END, old[1]]:  # GE's shapes give rank 0 for an unknown rank
            return symptom._replace(detail="an unknown rank becomes a scalar", allowed_by=UNKNOWN_RANK_AS_SCALAR)
        if wanted == [*found[:-1], END]:
            return symptom._replace(detail="no end marker")
    if old == found:
        return symptom._replace(detail="the old value stays")
    return symptom


def _values_by_name(data: bytes, wanted: Record) -> dict[_Name, Any]:
    """The values in the record `data`, or none if it does not have the header of the record `wanted`."""
    if not data.startswith(HEADER_CODEC.pack(wanted.type, wanted.length)) or len(data) < wanted.size:
        return {}
    (record,) = Blob(data).records
    if isinstance(record, ShapeRecord) and isinstance(wanted, ShapeRecord):
        return _tensor_values(record, wanted)
    return {_Name(record.kind, field): value for field, value in record.values().items()}


def _tensor_values(record: ShapeRecord, wanted: ShapeRecord) -> dict[_Name, Any]:
    """A wrong update may have lost the end marker. So the wanted shape says where the dead slots begin."""
    values: dict[_Name, Any] = {}
    for position, tensor in enumerate(record.tensors):
        owner, slots = f"{record.SIDE} {position}", list(tensor.slots)
        first_dead = len(wanted.tensors[position].shape) + 1
        values[_Name(owner, "dtype")] = tensor.dtype
        values[_Name(owner, "shape")] = slots[:first_dead]
        values[_Name(owner, "dead_slots")] = slots[first_dead:]
    return values
