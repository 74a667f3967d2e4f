"""How a parser can misbehave on one blob."""

from __future__ import annotations

from typing import Literal, NamedTuple, get_args

from ..strategies import Case

SymptomKind = Literal["crash", "sanitizer", "timeout", "accepted", "rejected", "value", "update", "property"]
KINDS: tuple[SymptomKind, ...] = get_args(SymptomKind)
UNASKED = "a change that was not asked for"


class Symptom(NamedTuple):
    """One way in which a parser misbehaved on one blob."""

    kind: SymptomKind
    detail: str = ""  # a rule, a signal, the sanitizer's name for the fault, or how a value or an update differs
    place: str = ""  # a function, an assertion, a record or a field
    line: str = ""  # in the parser's source
    explanation: str = ""  # with this blob's values
    is_policy: bool = False  # we reject the blob, although the device's own parser does not
    output: str = ""  # all that the parser and its sanitizer printed
    earlier: tuple[Case, ...] = ()  # what the same process had been given before

    @property
    def signature(self) -> tuple[str, ...]:
        """What stays the same when the parser's lines move, or the time limit changes."""
        # An overflow that is not aligned gets the first name, so that depends on the size of the records before it.
        detail = self.detail.replace("unknown-crash", "heap-buffer-overflow")
        return self.kind, self.place, "" if self.kind == "timeout" else detail

    @property
    def key(self) -> tuple[str, ...]:
        """Within one run, symptoms with the same key count as the same."""
        return *self.signature, self.line

    @property
    def is_fatal(self) -> bool:
        """Whether it is a memory fault, a crash or a hang, and not just a wrong answer."""
        return self.kind in ("sanitizer", "crash", "timeout")

    @property
    def is_vague(self) -> bool:
        """Whether it does not say where it comes from, so that only the blobs can tell two defects apart."""
        return (self.is_fatal or self.kind == "rejected") and not (self.place or self.line)

    @property
    def is_unasked(self) -> bool:
        """Whether the parser changed a field that no update names. It may do so on purpose."""
        return self.detail == UNASKED

    @property
    def names(self) -> tuple[str, str]:
        """What it can be ignored by."""
        return self.kind, self.detail.rpartition(": ")[2].replace(" ", "-").lower()

    def __str__(self) -> str:
        where = f"{self.place} at {self.line}".strip() if self.line else self.place
        within = f" in {where}" if where else ""
        how = f" ({self.detail})" if self.detail else ""
        who_objects = "we reject by policy" if self.is_policy else "the runtime rejects"
        return {
            "crash": ": ".join(filter(None, (self.detail, where))),
            "sanitizer": ", ".join(filter(None, (self.detail, where))),
            "timeout": f"no answer within {self.detail}",
            "accepted": f"accepts a blob that {who_objects}{how}{within}",
            "rejected": "rejects a blob that the runtime accepts",
            "value": f"reads a wrong {where}{how}",
            "update": f"updates the blob wrongly{within}{how}",
            "property": self.detail,
        }[self.kind]
