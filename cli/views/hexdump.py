"""A blob as an annotated hex dump."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from aicpu_extinfo.forms.byte_parts import Part, Role, parts
from aicpu_extinfo.meaning.item import Item

from ..terminal import Pen
from .records import heading

if TYPE_CHECKING:
    from aicpu_extinfo.rules.validator import Finding

_BYTES_PER_LINE = 8
_HEX_WIDTH = 3 * _BYTES_PER_LINE - 1
_MAX_REPEATS = 8

# The signs tell the roles apart where there is no colour.
_LOOKS: dict[Role, tuple[str, str]] = {
    "header": ("name", ""),
    "value": ("good", "| "),
    "dim": ("number", "|   "),
    "marker": ("mark", "$   "),
    "dead": ("faint", "~   "),
    "raw": ("mark", "? "),
    "repeats": ("faint", ""),
    "unclaimed": ("bad", "? "),
}


def hex_dump(pen: Pen, item: Item, faults: Sequence[Finding]) -> Iterator[str]:
    yield heading(pen, item)
    width = len(str(len(item.blob)))
    pending = list(reversed(faults))

    def faults_before(end: int) -> Iterator[str]:
        while pending and pending[-1].offset_in_blob < end:
            fault = pending.pop()
            marker = pen(f"^^ error at offset {fault.offset_in_blob}:", "error")
            yield pen.wrapped(f"{'':{width}}  {marker} {pen(fault.message, 'bad')}", " " * (width + 5))

    for part in parts(item):
        yield from _part_lines(pen, part, item.blob.bytes_at(part.span), width)
        yield from faults_before(part.span.end)
    yield from faults_before(len(item.blob) + 1)


def _part_lines(pen: Pen, part: Part, data: bytes, width: int) -> Iterator[str]:
    style, sign = _LOOKS[part.role]
    offset, label = part.span.offset, part.label
    if part.role == "repeats":
        yield pen(f"{'*':>{width}}  {label}", style)
        return
    for chunk, group in groupby(data[at : at + _BYTES_PER_LINE] for at in range(0, len(data), _BYTES_PER_LINE)):
        repeats = sum(1 for _ in group)
        for line in range(1 if repeats > _MAX_REPEATS else repeats):
            at = pen(f"{offset + line * _BYTES_PER_LINE:{width}}", "faint")
            text = pen(f"{chunk.hex(' '):{_HEX_WIDTH}}  {sign}{label}".rstrip(" "), style)
            yield pen.wrapped(f"{at}  {text}", " " * (width + _HEX_WIDTH + 6)) if label else f"{at}  {text}"
            label = ""
        if repeats > _MAX_REPEATS:
            yield pen(f"{'*':>{width}}  the same, {repeats - 1:,} more times", "faint")
        offset += repeats * _BYTES_PER_LINE
