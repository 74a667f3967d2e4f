"""The records to show for a blob, and where their bytes are.

For nearly every blob these are its own records. After a wrong offset they are the records that the writer meant or,
if we do not know those, none.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from ..blob import Blob, Place
from ..layout.fields import Span
from ..meaning.item import Item

if TYPE_CHECKING:
    from ..alignment.diagnosis import Diagnosis


class PlacedRecords:
    """`item` has the records. Its bytes are those of the real blob without the spans `extra`."""

    def __init__(self, item: Item, extra: Sequence[Span] = (), recovered_from: int | None = None) -> None:
        self.item, self._extra, self._recovered_from = item, extra, recovered_from
        self.producer = item.producer
        self._shifts = [0, *accumulate(span.size for span in extra)]
        self._cuts = [span.offset - shift for span, shift in zip(extra, self._shifts, strict=False)]  # in `item`

    def span_of(self, place: Place) -> Span:
        """Where a place in `item` is in the real blob. Extra bytes inside it count, and those at its ends do not."""
        end = place.offset + place.size
        real_start = place.offset + self._shifts[bisect_right(self._cuts, place.offset)]
        real_end = end + self._shifts[bisect_left(self._cuts, end)]
        return Span(real_start, real_end - real_start)

    def extra_at(self, offset: int) -> Iterator[Span]:
        """The extra bytes that come before this offset of `item`."""
        yield from self._extra[bisect_left(self._cuts, offset) : bisect_right(self._cuts, offset)]

    def is_recovered(self, place: Place) -> bool:
        """Whether the runtime reads something else than we show for this place."""
        return self._recovered_from is not None and place.offset >= self._recovered_from


def placed_records(item: Item) -> PlacedRecords:
    """The records of `item` that are not read from a wrong offset."""
    diagnosis = _diagnosis_of(item.blob)
    if diagnosis is None or diagnosis.kind == "end":
        return PlacedRecords(item)
    if diagnosis.reading is None:
        return _up_to(diagnosis.place, item)
    return PlacedRecords(item.reread(diagnosis.reading.meant), diagnosis.reading.extra, diagnosis.place.offset)


def _up_to(unread: Span, item: Item) -> PlacedRecords:
    """Only the records before `unread`.

    The producer is guessed with one more byte. The blob then reads as cut off, so the missing records do not count.
    """
    data = bytes(item.blob)
    cut_off = item.reread(Blob(data[: unread.offset + 1]))
    placed = PlacedRecords(cut_off.with_blob(Blob(data[: unread.offset])), [unread])
    placed.producer = cut_off.producer
    return placed


def before_wrong_offset(item: Item) -> Item:
    """The start of a misaligned blob, up to the first record that the runtime reads wrongly. Any other blob, whole."""
    diagnosis = _diagnosis_of(item.blob)
    if diagnosis is None or diagnosis.kind != "misaligned":
        return item
    return placed_records(item).item.with_blob(Blob(bytes(item.blob)[: diagnosis.place.offset]))


def _diagnosis_of(blob: Blob) -> Diagnosis | None:
    """Declaring the mistakes takes time, so only a faulty blob loads them."""
    if not blob.is_faulty:
        return None
    from ..alignment.diagnosis import diagnose

    return diagnose(blob)
