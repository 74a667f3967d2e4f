"""Finding many fixed strings in one pass."""

from __future__ import annotations

from collections.abc import Sequence

import yara_x


class Literals:
    """A set of byte strings.

    YARA-X does the search because it chooses its vector instructions at run time, and so runs on any processor.
    """

    def __init__(self, literals: Sequence[bytes]) -> None:
        strings = " ".join(f"$s{number} = {{{literal.hex(' ')}}}" for number, literal in enumerate(literals))
        self._rules = yara_x.compile(f"rule literals {{ strings: {strings} condition: any of them }}")

    def find(self, data: bytes) -> list[int]:
        """Where each match starts, in order. Only the first million matches of each string are given."""
        rules = self._rules.scan(data).matching_rules
        return sorted(match.offset for rule in rules for string in rule.patterns for match in string.matches)
