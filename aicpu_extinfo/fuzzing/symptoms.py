"""How a parser can misbehave."""

from __future__ import annotations

from typing import Literal, NamedTuple

Kind = Literal["crash", "sanitizer", "timeout", "accepted", "rejected", "value", "update", "property"]
KINDS: tuple[Kind, ...] = ("crash", "sanitizer", "timeout", "accepted", "rejected", "value", "update", "property")
# Beside rules and kinds, a finding can be ignored by these names that the sanitizers give.
SANITIZER_NAMES = (
    "misaligned-address",
    "heap-buffer-overflow",
    "stack-buffer-overflow",
    "segv",
    "unknown-crash",
    "detected-memory-leaks",
)


class Symptom(NamedTuple):
    """One way in which a parser misbehaved on one blob."""

    kind: Kind
    detail: str  # a rule, a signal, a field, or the sanitizer's name for the fault
    place: str = ""  # the record, or the place in the parser's code
    explanation: str = ""  # with this blob's values
    report: str = ""  # the sanitizer's own
    is_policy: bool = False  # we reject the blob, although the device's own parser does not

    @property
    def key(self) -> tuple[str, ...]:
        """Symptoms with the same key count as one defect."""
        if self.kind == "sanitizer" and self.place.startswith(("READ", "WRITE")):
            return self.kind, self.place  # the same access is an overflow or a SEGV, as the offset is small or large
        return self.kind, self.detail, self.place

    @property
    def names(self) -> tuple[str, str]:
        """What it can be ignored by."""
        return self.kind, self.detail.rpartition(": ")[2].replace(" ", "-").lower()

    def __str__(self) -> str:
        at = f" in {self.place}" if self.place else ""
        who_objects = "we reject by policy" if self.is_policy else "the runtime rejects"
        return {
            "crash": f"killed by {self.detail}" if self.detail.startswith("SIG") else self.detail,
            "sanitizer": ", ".join(filter(None, (self.detail, self.place))),
            "timeout": f"no answer within {self.detail}" + (f" ({self.place})" if self.place else ""),
            "accepted": f"accepts a blob that {who_objects} ({self.detail}){at}",
            "rejected": "rejects a blob that the runtime accepts" + (f" ({self.place})" if self.place else ""),
            "value": f"reads a wrong {self.detail}",
            "update": f"updates the blob wrongly{at}",
            "property": self.detail,
        }[self.kind]
