"""How a parser can misbehave on one blob."""

from __future__ import annotations

from typing import Literal, NamedTuple, get_args

from .examples import Example, Update

SymptomKind = Literal["crash", "sanitizer", "timeout", "accepted", "rejected", "value", "update", "property"]
KINDS: tuple[SymptomKind, ...] = get_args(SymptomKind)
# Huawei's own handlers set these without being asked: a new kernel id with each session id, and the others at load.
SET_BY_HANDLERS = (
    "session_info.kernel_id",
    "bitmap.static",
    "workspace_info.workspace_size",
    "workspace_info.workspace_addr",
)


class Symptom(NamedTuple):
    """One way in which a parser misbehaved on one blob."""

    kind: SymptomKind
    detail: str = ""  # a rule, a signal, the sanitizer's name for the fault, or how a value or an update differs
    place: str = ""  # a function, an assertion, a record or a field
    line: str = ""  # in the parser's source
    explanation: str = ""  # with this blob's values
    is_policy: bool = False  # we reject the blob, although the device's own parser does not
    record: str = ""  # that was read or updated wrongly
    is_unasked: bool = False  # the parser changed what no update names
    update: Update | None = None  # if it showed during this update, and not during the parse
    has_ended: bool = False  # the process did not live on
    output: str = ""  # all that the parser and its sanitizer printed
    earlier: tuple[Example, ...] = ()  # what the same process had been given before

    @property
    def signature(self) -> tuple[str, ...]:
        """What stays the same when the parser's lines move, or the time limit changes."""
        # An overflow that is not aligned gets the first name, so that depends on the size of the records before it.
        detail = self.detail.replace("unknown-crash", "heap-buffer-overflow")
        return self.kind, self.place, "" if self.kind == "timeout" else detail

    @property
    def key(self) -> tuple[str, ...]:
        """Within one run, symptoms with the same key count as the same."""
        function = self.update.function if self.update else ""
        if self.is_unasked and not self.may_be_meant:  # one write out of place hits another field in each blob
            return self.kind, function
        return *self.signature, self.line, function

    @property
    def is_fatal(self) -> bool:
        """Whether it is a memory fault, a crash or a hang, and not just a wrong answer."""
        return self.kind in ("sanitizer", "crash", "timeout")

    @property
    def is_vague(self) -> bool:
        """Whether it does not say where it comes from, so that only the blobs can tell two defects apart."""
        return (self.is_fatal or self.kind == "rejected") and not (self.place or self.line)

    @property
    def may_be_meant(self) -> bool:
        """Whether the parser changed a field that real handlers also set by themselves."""
        return self.is_unasked and self.place in SET_BY_HANDLERS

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
