"""How a parser can misbehave on one example."""

from __future__ import annotations

from typing import Literal, NamedTuple, get_args

from .examples import Example, Update

SymptomKind = Literal["crash", "sanitizer", "timeout", "accepted", "rejected", "value", "silence", "update", "property"]
KINDS: tuple[SymptomKind, ...] = get_args(SymptomKind)

_SENTENCES = {
    "timeout": "no answer within {detail}",
    "accepted": "accepts a blob that it should reject{how}{within}",
    "rejected": "rejects a blob that the runtime accepts",
    "value": "reads a wrong {where}{how}",
    "silence": "prints no {where} for some blobs",
    "update": "updates the blob wrongly{within}{how}",
}


class Symptom(NamedTuple):
    """One way in which a parser misbehaved on one example. Saved findings hold `kind`, `detail` and `place`."""

    kind: SymptomKind
    detail: str = ""  # a rule, a signal, the sanitizer's name for the fault, or how a value or an update differs
    place: str = ""  # a function, an assertion, a record or a field
    line: str = ""  # in the parser's source
    explanation: str = ""  # with this blob's values
    record: str = ""  # that was read wrongly
    mismatch: tuple[str, ...] = ()  # the right value, and the parser's
    is_unasked: bool = False  # the parser changed what no update names
    may_be_meant: bool = False  # real handlers make such a change too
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
        if self.is_unasked and not self.may_be_meant:  # one write out of place hits another field in each blob
            return self.kind, self.function
        return *self.signature, self.line

    @property
    def function(self) -> str:
        """The update function in which it showed, if any."""
        return self.update.function if self.update else ""

    @property
    def is_fatal(self) -> bool:
        """Whether it is a memory fault, a crash or a hang, and not just a wrong answer."""
        return self.kind in ("sanitizer", "crash", "timeout")

    @property
    def is_vague(self) -> bool:
        """Whether it does not say where it comes from, so that only the blobs can tell two defects apart."""
        return (self.is_fatal or self.kind == "rejected") and not (self.place or self.line)

    def __str__(self) -> str:
        where = f"{self.place} at {self.line}".strip() if self.line else self.place
        if self.kind not in _SENTENCES:
            return (": " if self.kind == "crash" else ", ").join(filter(None, (self.detail, where)))
        how, within = self.detail and f" ({self.detail})", where and f" in {where}"
        return _SENTENCES[self.kind].format(detail=self.detail, where=where, how=how, within=within)
