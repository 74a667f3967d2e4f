"""The one mistake that explains a faulty blob, in words."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from ..blob import Blob
from ..layout.fields import Span
from ..layout.record import HEADER_CODEC
from ..phrases import count, hex_preview, listing
from .mistakes import BACK_TO_BACK, MISTAKES, ROUNDED, UNPACKED, Habit, Mistake
from .readings import Reading, hides_an_end, may_lose_data, reading_under
from .slips import slips_in
from .walk import first_wrong_offset, may_be_cut_off

_WRONG_OFFSETS = "the offsets stop adding up here: the next records are not where the lengths say"
_CHECK = "Check what the writer puts at this offset, and the length before it"


class Diagnosis(NamedTuple):
    """Where the offsets of a blob go wrong, and why. There is a `reading` only if exactly one repair fits.

    A fault of the kind "end" is in the bytes after the last record. The runtime's own walk finds that fault, so the
    message only adds to what the framing rules say.
    """

    kind: Literal["misaligned", "unpacked", "end"]
    place: Span
    message: str
    reading: Reading | None = None
    undone: str = ""  # what the repair does


@lru_cache(maxsize=1)  # a command asks about one blob several times: for its findings, its view and its repair
def diagnose(blob: Blob) -> Diagnosis | None:
    """None if the runtime's own walk finds each record where its writer put it, and there is nothing to repair."""
    if not blob.is_faulty:
        return None
    by_mistake = {each: reading for each in MISTAKES if (reading := reading_under(each, blob))}
    slips = list(slips_in(blob))
    readings = [*by_mistake.values(), *slips]
    if ambiguous := _ambiguous(blob, readings):
        return ambiguous
    if not readings or may_lose_data(readings[0], blob):
        return _unexplained(blob)
    if slips:
        return _of_slip(blob, slips[0], list(by_mistake))
    return _of_habit(blob, readings[0], list(by_mistake))


def _ambiguous(blob: Blob, readings: Sequence[Reading]) -> Diagnosis | None:
    """What can be said if the readings differ. That the blob is cut off is a reading too."""
    if readings and may_be_cut_off(blob):
        return Diagnosis("end", blob.tail, "Or a length is wrong: the bytes allow both readings")
    if len({reading.meant for reading in readings}) > 1:
        start = min(reading.start.offset for reading in readings)
        return _from_here_on(blob, start, f"{_WRONG_OFFSETS}, and the bytes can be read in several ways. {_CHECK}")
    return None


def _unexplained(blob: Blob) -> Diagnosis | None:
    offset = first_wrong_offset(blob)
    if offset is None:
        return None
    return _from_here_on(blob, offset, f"{_WRONG_OFFSETS}, and the cause is not certain. {_CHECK}")


def _from_here_on(blob: Blob, offset: int, message: str) -> Diagnosis:
    return Diagnosis("misaligned", Span(offset, len(blob) - offset), message)


def _of_habit(blob: Blob, reading: Reading, mistakes: Sequence[Mistake]) -> Diagnosis:
    habit = mistakes[0].habit
    cause = f"{_causes(mistakes)}, but {habit.expected}"
    if habit is ROUNDED and hides_an_end(reading, blob):
        message = f"{cause}. The padding is not zeros, so the true lengths are lost. {habit.remedy}"
        return _from_here_on(blob, reading.start.offset, message)
    if habit.changes_lengths:
        cause += f": {_wrong_length(blob, reading)}"
    kind: Literal["misaligned", "unpacked"] = "unpacked" if habit is UNPACKED else "misaligned"
    return Diagnosis(kind, reading.start, f"{cause}. {habit.remedy}", reading, habit.undone)


def _of_slip(blob: Blob, reading: Reading, mistakes: Sequence[Mistake]) -> Diagnosis:
    """The blob is wrong in one place. `mistakes` would give the same bytes, but one place is no proof of a habit."""
    record, place = reading.first_record, reading.start
    is_newline = blob.bytes_at(place).isspace()  # it may be as long as padding, but nobody pads with it
    perhaps = f"Perhaps {_causes(mistakes)}. " if mistakes and not is_newline else ""
    if not reading.extra:
        message = f"one length is wrong: {_wrong_length(blob, reading)}. {perhaps}Write the size of the payload"
        return Diagnosis("misaligned", place, message, reading, f"set the length of {record.kind} to {record.length}")
    stray = count(place.size, "stray byte")
    advice, undone = f"{perhaps}Write nothing after the payload", f"removed {stray} after {record.kind}"
    if place == blob.tail:
        return Diagnosis("end", place, advice, reading, undone)
    message = f"{record.kind} is followed by {stray} ({hex_preview(blob.bytes_at(place))}), but {BACK_TO_BACK}"
    return Diagnosis("misaligned", place, f"{message}. {advice}", reading, undone)


def _causes(mistakes: Sequence[Mistake]) -> str:
    """Several mistakes can give the very same bytes. The repair is then certain, and we name them all."""
    numbers: dict[Habit, list[str]] = {}
    for mistake in mistakes:
        numbers.setdefault(mistake.habit, []).append(str(mistake.number))
    return ", or ".join(habit.cause.format(listing(each, "or")) for habit, each in numbers.items())


def _wrong_length(blob: Blob, reading: Reading) -> str:
    """The first length that the runtime reads, beside the one that was meant."""
    record = reading.first_record
    _, length = HEADER_CODEC.unpack_from(bytes(blob), record.offset)
    return f"{record.kind} declares {count(length, 'byte')}, not {record.length:,}"
