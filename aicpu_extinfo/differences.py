"""How two blobs differ, field by field."""

from __future__ import annotations

import bisect
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import Literal, NamedTuple

from .anatomy import describe_values, summarize
from .blob import Blob
from .dtypes import Numbering
from .layout import Field, Record
from .meaning import TensorMeaning, tensor_meanings
from .op import Node
from .producers import numbering_of
from .records import ShapeRecord
from .tensor import MAX_RANK
from .words import bracketed, count, hex_preview, more_like_it

_Key = tuple[int, int]  # a record's type, and which copy of that type it is


class Difference(NamedTuple):
    change: Literal["changed", "added", "removed", "moved", "dead"]
    field: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.change in ("added", "removed"):
            return f"{self.field} {self.change}: {self.before or self.after}"
        note = {"moved": " moved", "dead": " (dead bytes only)"}.get(self.change, "")
        return f"{self.field}{note}: {self.before} -> {self.after}"


class Compared:
    """One of the two blobs, with what it takes to put its values in words."""

    def __init__(self, blob: Blob, dtypes: str | Numbering = "auto", node: Node | None = None) -> None:
        self.blob, self.node = blob, node
        self.numbering, self.shape_type = numbering_of(blob, dtypes), blob.shape_type
        self.copies: Counter[int] = Counter()
        self.records: dict[_Key, Record] = {}
        for record in blob.records:
            self.records[record.type, self.copies[record.type]] = record
            self.copies[record.type] += 1

    def tensors(self, record: ShapeRecord) -> Iterator[TensorMeaning]:
        return tensor_meanings(record, self.numbering, self.shape_type, self.node)

    def summary(self, record: Record) -> str:
        return count(len(record.tensors), "tensor") if isinstance(record, ShapeRecord) else summarize(record)


def diff(before: Blob, after: Blob, *, dtypes: str | Numbering = "auto") -> list[Difference]:
    """Empty exactly when the bytes are equal."""
    return list(compare(Compared(before, dtypes), Compared(after, dtypes)))


def compare(old: Compared, new: Compared, ignored: Collection[Field] = ()) -> Iterator[Difference]:
    moved = _moved([key for key in old.records if key in new.records], list(new.records))

    def sameness(key: _Key) -> object:
        """Equal for neighbours that came, or went, and are alike."""
        sides = [side.blob.bytes_at(side.records[key]) if key in side.records else None for side in (old, new)]
        return sides if None in sides else key

    for _, group in groupby(old.records | new.records, sameness):
        key, *alike = group
        before, after = old.records.get(key), new.records.get(key)
        copy = f" (occurrence {key[1]})" if max(old.copies[key[0]], new.copies[key[0]]) > 1 else ""
        more = f" ({more_like_it(len(alike))})" if alike else ""
        if before and after:
            if key in moved:
                yield Difference("moved", before.kind + copy, f"offset {before.offset}", f"offset {after.offset}")
            for difference in _compare_records(old, before, new, after, ignored):
                yield difference._replace(field=difference.field + copy)
        elif before:
            yield Difference("removed", before.kind + copy, old.summary(before) + more, None)
        elif after:
            yield Difference("added", after.kind + copy, None, new.summary(after) + more)
    tails = old.blob.bytes_at(old.blob.tail), new.blob.bytes_at(new.blob.tail)
    if tails[0] != tails[1]:
        yield _compare_bytes("unclaimed bytes", *tails)


def _moved(old_order: Sequence[_Key], new_order: Sequence[_Key]) -> set[_Key]:
    """The fewest records whose moving explains the new order: those outside a longest increasing run."""
    rank = {key: position for position, key in enumerate(new_order)}
    ends: list[_Key] = []
    previous: dict[_Key, _Key | None] = {}
    for key in old_order:
        length = bisect.bisect(ends, rank[key], key=rank.__getitem__)
        previous[key] = ends[length - 1] if length else None
        ends[length : length + 1] = [key]
    kept = ends[-1] if ends else None
    while kept:
        kept = previous.pop(kept)
    return set(previous)


def _compare_records(
    old: Compared, before: Record, new: Compared, after: Record, ignored: Collection[Field]
) -> Iterator[Difference]:
    payloads = old.blob.payload_at(before), new.blob.payload_at(after)
    if isinstance(before, ShapeRecord) and isinstance(after, ShapeRecord):
        if payloads[0] != payloads[1] or (old.node and new.node):
            for pair in zip_longest(old.tensors(before), new.tensors(after)):
                yield from _compare_tensors(*pair)
    elif payloads[0] == payloads[1]:
        return
    elif type(before) is not type(after) or "payload" in before.values():
        yield _compare_bytes(f"{before.kind} payload", *payloads)
    else:
        was, now = describe_values(before), describe_values(after)
        for name, value in before.values().items():
            if value != after.values()[name] and getattr(type(before), name) not in ignored:
                field = before.kind if len(was) == 1 else f"{before.kind} {name}"
                yield Difference("changed", field, was[name], now[name])


def _compare_bytes(field: str, before: bytes, after: bytes) -> Difference:
    same = next((at for at, pair in enumerate(zip_longest(before, after)) if pair[0] != pair[1]), 0)
    start = f" from byte {same}" if same else ""
    return Difference("changed", field + start, hex_preview(before[same:]), hex_preview(after[same:]))


def _compare_tensors(before: TensorMeaning | None, after: TensorMeaning | None) -> Iterator[Difference]:
    if before and after:
        yield from _compare_entries(before, after)
    elif before:
        yield Difference("removed", before.title, before.describe(), None)
    elif after:
        yield Difference("added", after.title, None, after.describe())


def _compare_entries(before: TensorMeaning, after: TensorMeaning) -> Iterator[Difference]:
    old, new = before.tensor, after.tensor
    in_graphs = before.dtype_is_from_graph and after.dtype_is_from_graph
    if old.dtype != new.dtype or (in_graphs and before.dtype != after.dtype):
        was, now = before.describe_dtype(), after.describe_dtype()
        if was == now:
            was, now = f"{was} (word {old.dtype})", f"{now} (word {new.dtype})"
        yield Difference("changed", f"{before.title} dtype", was, now)
    if old.shape != new.shape:
        yield Difference("changed", f"{before.title} shape", before.describe_shape(), after.describe_shape())
    dead = min(MAX_RANK, max(len(old.shape), len(new.shape)) + 1)
    if old.slots[dead:] != new.slots[dead:]:
        yield Difference("dead", f"{before.title} dead slots", bracketed(old.slots[dead:]), bracketed(new.slots[dead:]))
