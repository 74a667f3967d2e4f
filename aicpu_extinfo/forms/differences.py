"""How two blobs differ, field by field."""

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
from ..tensor import END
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


def between(field: str, before: str | None, after: str | None) -> Iterator[Difference]:
    """The difference between two values in words, if there is one. None stands for something that is not there."""
    if before != after:
        yield Difference("added" if before is None else "removed" if after is None else "changed", field, before, after)


def diff(before: BlobLike, after: BlobLike, *, dtypes: DTypes = "auto") -> list[Difference]:
    """How two blobs differ. For bare blobs it is empty exactly when the bytes are equal."""
    return list(compare(as_item(before, dtypes), as_item(after, dtypes)))


def compare(old: Item, new: Item, ignored: Collection[object] = ()) -> Iterator[Difference]:
    """`ignored` holds fields as their record class declares them, such as `SessionInfo.kernel_id`."""
    if old.blob == new.blob and _graph_dtypes(old) == _graph_dtypes(new):
        return
    yield from _Comparison(old, new, ignored).of_records()
    yield from _compare_tails(old, new)


class _Comparison:
    """Records are paired by their type, and by which copy of that type they are."""

    def __init__(self, old: Item, new: Item, ignored: Collection[object]) -> None:
        self._old, self._new, self._ignored = old, new, ignored
        self._before, self._after = _by_key(old), _by_key(new)
        self._moved = _moved([key for key in self._before if key in self._after], list(self._after))

    def of_records(self) -> Iterator[Difference]:
        for _, group in groupby(self._before | self._after, self._likeness):
            key, *alike = group
            for difference in self._of_key(key, len(alike)):
                yield difference._replace(field=difference.field + self._which_copy(key))

    def _likeness(self, key: _Key) -> object:
        """Equal for neighbours that were added, or removed, and have the same bytes. Those share one line."""
        if key not in self._after:
            return "removed", self._old.blob.bytes_at(self._before[key])
        if key not in self._before:
            return "added", self._new.blob.bytes_at(self._after[key])
        return key

    def _which_copy(self, key: _Key) -> str:
        record_type, occurrence = key
        if (record_type, 1) in self._before or (record_type, 1) in self._after:
            return f" (occurrence {occurrence})"
        return ""

    def _of_key(self, key: _Key, alike: int) -> Iterator[Difference]:
        before, after = self._before.get(key), self._after.get(key)
        if before and after:
            if key in self._moved:
                yield Difference("moved", before.kind, f"offset {before.offset}", f"offset {after.offset}")
            yield from self._of_pair(before, after)
        elif before:
            yield Difference("removed", before.kind, _summary(before, alike), None)
        elif after:
            yield Difference("added", after.kind, None, _summary(after, alike))

    def _of_pair(self, before: Record, after: Record) -> Iterator[Difference]:
        old, new = self._old, self._new
        was, now = old.blob.payload_at(before), new.blob.payload_at(after)
        if isinstance(before, ShapeRecord) and isinstance(after, ShapeRecord):
            if was != now or (old.op.node and new.op.node):
                for pair in zip_longest(old.tensors_of(before), new.tensors_of(after)):
                    yield from _compare_tensors(*pair)
        elif was == now:
            return
        elif type(before) is not type(after) or isinstance(before, RawRecord):
            yield _compare_bytes(f"{before.kind} payload", was, now)
        else:
            yield from _compare_values(before, after, self._ignored)


def _summary(record: Record, alike: int) -> str:
    if alike:
        return f"{summarize(record)} ({more_like_it(alike)})"
    return summarize(record)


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
    else:
        yield from between("zero padding", *(count(len(each), "byte") if each else None for each in (was, now)))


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


def _compare_values(before: Record, after: Record, ignored: Collection[object]) -> Iterator[Difference]:
    was, now = describe_values(before), describe_values(after)
    for name, value in before.values().items():
        if value != after.values()[name] and getattr(type(before), name) not in ignored:
            field = before.kind
            if len(was) > 1:
                field += f" {name}"
            yield Difference("changed", field, was[name], now[name])


def _compare_bytes(field: str, before: bytes, after: bytes) -> Difference:
    same = next((at for at, pair in enumerate(zip_longest(before, after)) if pair[0] != pair[1]), 0)
    if same:
        field += f" from byte {same}"
    return Difference("changed", field, hex_preview(before[same:]), hex_preview(after[same:]))


def _compare_tensors(before: TensorInfo | None, after: TensorInfo | None) -> Iterator[Difference]:
    if before and after:
        yield from _compare_dtypes(before, after)
        if before.stored.slots != after.stored.slots:
            yield from _compare_slots(before, after)
    elif before:
        yield Difference("removed", before.title, before.describe(), None)
    elif after:
        yield Difference("added", after.title, None, after.describe())


def _compare_dtypes(before: TensorInfo, after: TensorInfo) -> Iterator[Difference]:
    old, new = before.stored, after.stored
    in_graphs = before.dtype_is_from_graph and after.dtype_is_from_graph
    if old.dtype != new.dtype or (in_graphs and before.dtype != after.dtype):
        was, now = before.describe_dtype(), after.describe_dtype()
        if was == now:
            was, now = f"{was} (word {old.dtype})", f"{now} (word {new.dtype})"
        yield Difference("changed", f"{before.title} dtype", was, now)


def _compare_slots(before: TensorInfo, after: TensorInfo) -> Iterator[Difference]:
    old, new = before.stored, after.stored
    dead = 0  # the first slot that is dead in both
    if before.shape is not None or after.shape is not None:
        dead = max(len(old.shape), len(new.shape)) + 1
    if (before.shape, old.is_absent) != (after.shape, new.is_absent):
        yield Difference("changed", f"{before.title} shape", before.describe_shape(), after.describe_shape())
    if old.slots[dead:] != new.slots[dead:]:
        was, now = (_slots(slots[dead:]) for slots in (old.slots, new.slots))
        yield Difference("dead", f"{before.title} dead slots", was, now)


def _slots(slots: Sequence[int]) -> str:
    return bracketed(slots).replace(str(END), "end")
