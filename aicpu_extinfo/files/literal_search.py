"""Finding many fixed strings in one pass."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

import hyperscan


class Literals:
    """A set of byte strings. The search runs outside the interpreter's lock, so threads can share the work."""

    def __init__(self, literals: Sequence[bytes], *, first_only: bool = False) -> None:
        # As patterns, because hyperscan's own literal mode ends a string at its first zero byte.
        patterns = [b"".join(b"\\x%02x" % byte for byte in literal) for literal in literals]
        self._database: Any = hyperscan.Database()
        flags = hyperscan.HS_FLAG_SINGLEMATCH if first_only else 0
        self._database.compile(expressions=patterns, ids=list(range(len(patterns))), flags=flags)
        self._per_thread = threading.local()

    def find(self, data: bytes) -> list[tuple[int, int]]:
        """For each match, in order: where it ends, and the number of its literal."""
        if not hasattr(self._per_thread, "scratch"):
            self._per_thread.scratch = hyperscan.Scratch(self._database)
        matches: list[tuple[int, int]] = []

        def on_match(number: int, start: int, end: int, flags: int, context: object) -> None:
            matches.append((end, number))

        self._database.scan(data, on_match, scratch=self._per_thread.scratch)
        return matches
