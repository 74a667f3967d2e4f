"""Comparing a parser's updates with those of `patch`, field by field."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from ..blob import Blob
from ..editing.edits import Edits, assignments_of
from ..forms.byte_parts import describe_values
from ..layout.record import HEADER_SIZE, Record
from ..phrases import bracketed, count, hex_preview
from ..records import KINDS, ShapeRecord
from ..tensor import END
from .failures import Symptom


class _Value(NamedTuple):
    """One field of a record or of a tensor."""

    field: str
    stored: Any
    text: str


def _asked_for(edits: Edits) -> set[str]:
    """The titles of the values that `edits` set, even where a blob has that value already."""
    titles = {each.target.name for each in assignments_of(edits)}
    for edit in edits.tensors:
        given = (field for field in ("shape", "dtype") if getattr(edit, field) is not None)
        titles.update(f"{edit.side} {edit.position} {field}" for field in given)
    return titles


def update_symptoms(
    before: bytes, wanted: Blob, written: bytes | None, edits: Edits, may_stay: Collection[str]
) -> Iterator[Symptom]:
    """How `written` differs from `wanted`. Records of the kinds `may_stay` are also right as they were `before`."""
    if written is None or len(written) != len(wanted):
        found = "no file" if written is None else count(len(written), "byte")
        yield Symptom("update", "another size", explanation=f"expected {count(len(wanted), 'byte')}, found {found}")
        return
    for record in wanted.records:
        span = slice(record.offset, record.offset + record.size)
        ours, theirs = wanted.bytes_at(record), written[span]
        if theirs == ours or (record.kind in may_stay and theirs == before[span]):
            continue
        old = before[span] if len(before) == len(wanted) else b""
        yield from _in_record(record, old, ours, theirs, _asked_for(edits))


def _in_record(like: Record, old: bytes, ours: bytes, theirs: bytes, asked: Collection[str]) -> Iterator[Symptom]:
    """`old` is what stood in the record's place before. If `patch` has moved or resized it, that tells nothing."""
    header, kind = ours[:HEADER_SIZE], KINDS.names.get(like.type, "unknown")
    if not theirs.startswith(header):
        explanation = f"offset {like.offset}: expected {hex_preview(header)}, found {hex_preview(theirs)}"
        yield Symptom("update", "an overwritten header", kind, explanation=explanation, is_unasked=True)
        return
    old_values = _values(kind, old, like) if old.startswith(header) else {}
    found_values = _values(kind, theirs, like)
    for title, wanted in _values(kind, ours, like).items():
        was, found = old_values.get(title), found_values[title]
        if found.stored != wanted.stored:
            is_unasked = was == wanted and title not in asked
            how = "a change that was not asked for" if is_unasked else _how_it_differs(was, wanted, found)
            subject = f"{title} was {was.text}" if was else title
            explanation = f"{subject}: expected {wanted.text}, found {found.text}"
            mismatch = () if is_unasked else (wanted.text, found.text)
            yield Symptom("update", how, f"{kind}.{wanted.field}", "", explanation, "", mismatch, is_unasked)


def _how_it_differs(was: _Value | None, wanted: _Value, found: _Value) -> str:
    if wanted.field == "shape" and wanted.stored == (*found.stored[:-1], END):
        return "no end marker"
    return "the old value stays" if was == found else "another value"


def _values(kind: str, data: bytes, like: Record) -> dict[str, _Value]:
    """By title, the values of the one record in `data`. `like` says where each tensor's dead slots begin."""
    (record,) = Blob(data).records
    if not (isinstance(record, ShapeRecord) and isinstance(like, ShapeRecord)):
        texts = describe_values(record)
        return {f"{kind}.{name}": _Value(name, stored, texts[name]) for name, stored in record.values().items()}
    values = {}
    for position, tensor in enumerate(record.tensors):
        title, live = f"{record.SIDE} {position}", len(like.tensors[position].shape) + 1  # with the end marker
        dead = tensor.slots[live:]
        values[f"{title} dtype"] = _Value("dtype", tensor.dtype, str(tensor.dtype))
        values[f"{title} shape"] = _Value("shape", tensor.slots[:live], bracketed(tensor.shape))
        values[f"{title} dead slots"] = _Value("dead_slots", dead, bracketed(dead).replace(str(END), "end"))
    return values
