"""The `construct` object for a whole blob, assembled from the record declarations."""

from __future__ import annotations

from typing import TYPE_CHECKING

import construct as cs

from . import records  # noqa: F401  (importing it declares the record types)
from .layout.record import HEADER, RECORD_TYPES

if TYPE_CHECKING:
    from .layout.fields import Layout


def _exactly(layout: Layout) -> Layout:
    """`layout`, and nothing after it. By itself, `GreedyRange` stops at a fault and says nothing."""
    return cs.FocusedSeq("value", "value" / layout, cs.Terminated)


def _assemble() -> Layout:
    payloads = {number: _exactly(declared.LAYOUT) for number, declared in RECORD_TYPES.items()}
    payload = cs.Switch(cs.this.type, payloads, default=cs.GreedyBytes)
    record = cs.Struct(HEADER.type, "payload" / cs.Prefixed(HEADER.length.subcon, payload))
    return cs.ExprValidator(_exactly(cs.GreedyRange(record)), lambda parsed, context: len(parsed) > 0)


LAYOUT = _assemble()
"""Parses a blob into a list of records, each with `type` and `payload`, and builds it again."""
