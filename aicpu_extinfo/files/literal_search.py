"""Finding many strings in one pass.

YARA-X does the search because it chooses its vector instructions at run time, and so runs on any processor.
"""

from __future__ import annotations

import mmap
import sys
import threading
from collections.abc import Iterable

import yara_x

from ..errors import UnsupportedError


def compiled(strings: Iterable[str]) -> yara_x.Rules:
    """A search for any of the strings, each written as in a YARA rule."""
    _require_executable_memory()
    numbered = " ".join(f"$s{number} = {string}" for number, string in enumerate(strings))
    return yara_x.compile(f"rule any_string {{ strings: {numbered} condition: any of them }}")


def _require_executable_memory() -> None:
    """YARA-X makes machine code. If the system forbids that, its Rust code prints a panic before we can catch it."""
    if sys.platform == "linux":
        try:
            mmap.mmap(-1, 1, prot=mmap.PROT_WRITE | mmap.PROT_EXEC).close()
        except PermissionError:
            message = "the search needs executable memory, which this system denies (systemd: MemoryDenyWriteExecute)"
            raise UnsupportedError(message) from None


class TextSearch(threading.local):
    """Each thread has its own, because a scanner is bound to the thread that made it."""

    def __init__(self, keywords: Iterable[str], regexes: Iterable[str]) -> None:
        strings = [*(f"/{regex}/" for regex in regexes), *(f"{{{keyword.encode().hex()}}}" for keyword in keywords)]
        self._scanner = yara_x.Scanner(compiled(strings))

    def find(self, data: bytes) -> list[int]:
        """Where each match starts. Only the first million matches of each string are given."""
        return offsets_in(self._scanner.scan(data))


def offsets_in(results: yara_x.ScanResults) -> list[int]:
    return [match.offset for rule in results.matching_rules for string in rule.patterns for match in string.matches]
