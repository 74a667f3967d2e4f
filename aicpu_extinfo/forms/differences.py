"""How two blobs differ, field by field."""

from __future__ import annotations

import bisect
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import Literal, NamedTuple

from ..layout.record import Record
from ..meaning.item import BlobLike, DTypes, Item, as_item
from ..meaning.tensors import TensorInfo
from ..phrases import bracketed, count, hex_preview, more_like_it
from ..records import RawRecord, ShapeRecord
from ..tensor import END, MAX_RANK
from .byte_parts import describe_values, summarize

_Key = tuple[int, int]  # a record's type, and which copy of that type it is


class Difference(NamedTuple):
    """One field, tensor or record that differs. "dead" means that only bytes differ which nothing reads."""

    change: Literal["changed", "added", "removed", "moved", "dead"]
    field: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.change in ("added", "removed"):
            return f"{self.field} {self.change}: {self.before or self.after}"
        note = {"moved": " moved", "dead": " (dead bytes only)"}.get(self.change, "")
        return f"{self.field}{note}: {self.before} -> {self.after}"


def diff(before: BlobLike, after: BlobLike, *, dtypes: DTypes = "auto") -> list[Difference]:
    """How two blobs differ. For bare blobs it is empty exactly when the bytes are equal."""
    return list(compare(as_item(before, dtypes), as_item(after, dtypes)))


def compare(old: Item, new: Item, ignored: Collection[object] = ()) -> Iterator[Difference]:
    """`ignored` holds fields as their record class declares them, such as `SessionInfo.kernel_id`."""
    if old.blob == new.blob and _graph_dtypes(old) == _graph_dtypes(new):
        return
    old_records, new_records = _by_key(old), _by_key(new)
    moved = _moved([key for key in old_records if key in new_records], list(new_records))

    def likeness(key: _Key) -> object:
        """Equal for neighbours that were added, or removed, and have the same bytes. Those share one line."""
        if key in old_records and key in new_records:
            return key
        item, record = (old, old_records[key]) if key in old_records else (new, new_records[key])
        return item is old, item.blob.bytes_at(record)

    for _, group in groupby(old_records | new_records, likeness):
        key, *alike = group
        before, after = old_records.get(key), new_records.get(key)
        record_type, occurrence = key
        is_repeated = (record_type, 1) in old_records or (record_type, 1) in new_records
        copy = f" (occurrence {occurrence})" if is_repeated else ""
        more = f" ({more_like_it(len(alike))})" if alike else ""
        if before and after:
            if key in moved:
                yield Difference("moved", before.kind + copy, f"offset {before.offset}", f"offset {after.offset}")
            for difference in _compare_records(old, before, new, after, ignored):
                yield difference._replace(field=difference.field + copy)
        elif before:
            yield Difference("removed", before.kind + copy, summarize(before) + more, None)
        elif after:
            yield Difference("added", after.kind + copy, None, summarize(after) + more)
    yield from _compare_tails(old, new)


def _graph_dtypes(item: Item) -> object:
    node = item.op.node
    return node and [tensor.dtype for tensor in node.inputs + node.outputs]


def _by_key(item: Item) -> dict[_Key, Record]:
    copies: Counter[int] = Counter()
    records = {}
    for record in item.blob.records:
        records[record.type, copies[record.type]] = record
        copies[record.type] += 1
    return records


def _compare_tails(old: Item, new: Item) -> Iterator[Difference]:
    was, now = (item.blob.bytes_at(item.blob.tail) for item in (old, new))
    if was == now:
        return
    if not all(item.blob.is_padded or not item.blob.tail.size for item in (old, new)):
        yield _compare_bytes("unclaimed bytes", was, now)
    elif was and now:
        yield Difference("changed", "zero padding", count(len(was), "byte"), count(len(now), "byte"))
    elif was:
        yield Difference("removed", "zero padding", count(len(was), "byte"), None)
    else:
        yield Difference("added", "zero padding", None, count(len(now), "byte"))


def _moved(old_order: Sequence[_Key], new_order: Sequence[_Key]) -> set[_Key]:
    """The fewest records whose moving explains the new order.

    The records that stayed are a longest run, taken from the old order, whose new positions increase. It is found by
    patience sorting: `ends[n]` is the best last record for a run of n + 1, and `previous` links each run together.
    """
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
    old: Item, before: Record, new: Item, after: Record, ignored: Collection[object]
) -> Iterator[Difference]:
    payloads = old.blob.payload_at(before), new.blob.payload_at(after)
    if isinstance(before, ShapeRecord) and isinstance(after, ShapeRecord):
        if payloads[0] != payloads[1] or (old.op.node and new.op.node):
            for pair in zip_longest(old.tensors_of(before), new.tensors_of(after)):
                yield from _compare_tensors(*pair)
    elif payloads[0] == payloads[1]:
        return
    elif type(before) is not type(after) or isinstance(before, RawRecord):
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


def _compare_tensors(before: TensorInfo | None, after: TensorInfo | None) -> Iterator[Difference]:
    if before and after:
        yield from _compare_entries(before, after)
    elif before:
        yield Difference("removed", before.title, before.describe(), None)
    elif after:
        yield Difference("added", after.title, None, after.describe())


def _compare_entries(before: TensorInfo, after: TensorInfo) -> Iterator[Difference]:
    old, new = before.stored, after.stored
    in_graphs = before.dtype_is_from_graph and after.dtype_is_from_graph
    if old.dtype != new.dtype or (in_graphs and before.dtype != after.dtype):
        was, now = before.describe_dtype(), after.describe_dtype()
        if was == now:
            was, now = f"{was} (word {old.dtype})", f"{now} (word {new.dtype})"
        yield Difference("changed", f"{before.title} dtype", was, now)
    if old.slots == new.slots:
        return
    has_no_shapes = before.shape is None and after.shape is None
    dead = 0 if has_no_shapes else min(MAX_RANK, max(len(old.shape), len(new.shape)) + 1)  # the first dead slot
    if before.describe_shape() != after.describe_shape():
        yield Difference("changed", f"{before.title} shape", before.describe_shape(), after.describe_shape())
    if old.slots[dead:] != new.slots[dead:]:
        was, now = (_slots(slots[dead:]) for slots in (old.slots, new.slots))
        yield Difference("dead", f"{before.title} dead slots", was, now)


def _slots(slots: Sequence[int]) -> str:
    return bracketed(slots).replace(str(END), "end")
