"""Finding many fixed strings in one pass."""

from __future__ import annotations

import threading
from collections.abc import Sequence

import yara_x


class Literals(threading.local):
    """A set of byte strings. Each thread has its own, because a scanner is bound to the thread that made it.

    YARA-X does the search because it chooses its vector instructions at run time, and so runs on any processor.
    """

    def __init__(self, literals: Sequence[bytes]) -> None:
        strings = " ".join(f"$s{number} = {{{literal.hex(' ')}}}" for number, literal in enumerate(literals))
        self._scanner = yara_x.Scanner(yara_x.compile(f"rule literals {{ strings: {strings} condition: any of them }}"))

    def find(self, data: bytes) -> list[int]:
        """Where each match starts. Only the first million matches of each string are given."""
        return offsets_in(self._scanner.scan(data))


def offsets_in(results: yara_x.ScanResults) -> list[int]:
    return [match.offset for rule in results.matching_rules for string in rule.patterns for match in string.matches]
