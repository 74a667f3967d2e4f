"""How a parser can misbehave on one example."""

from __future__ import annotations

from typing import Literal, NamedTuple, get_args

from .examples import Example, Update

SymptomKind = Literal[
    "crash", "sanitizer", "timeout", "accepted", "rejected", "value", "silence", "overwrite", "update", "property"
]
KINDS: tuple[SymptomKind, ...] = get_args(SymptomKind)

# Names for `--ignore`. Each allows one thing that a correct parser may do on purpose.
ZEROED_WORKSPACE = "zeroed-workspace"
UNKNOWN_RANK_AS_SCALAR = "unknown-rank-as-scalar"
EXCEPTION = "exception:"  # the exception's class follows

_SENTENCES = {
    "timeout": "no answer within {detail}",
    "accepted": "accepts a blob that it should reject{how}{within}",
    "rejected": "rejects a blob that the runtime accepts",
    "value": "reads a wrong {where}{how}",
    "silence": "prints no {where} for some blobs",
    "overwrite": "changes {where} while it parses",
    "update": "updates the blob wrongly{within}{how}",
}


class Symptom(NamedTuple):
    """One way in which a parser misbehaved on one example.

    Saved defects are recognised by `kind`, `detail` and `place`, so the words in those fields must never change.
    """

    kind: SymptomKind
    detail: str = ""  # a rule, a signal, the sanitizer's name for the error, or how a value or an update differs
    place: str = ""  # a function, an assertion, a record or a field
    line: str = ""  # in the parser's source
    explanation: str = ""  # with this blob's values
    record: str = ""  # that was read wrongly
    mismatch: tuple[str, ...] = ()  # the right value, and the parser's
    is_unasked: bool = False  # the parser changed what no update names
    allowed_by: str = ""  # if correct parsers do this too: the name that `--ignore` takes for it
    update: Update | None = None  # if it showed during this update, and not during the parse
    has_ended: bool = False  # the process did not live on
    output: str = ""  # all that the parser and its sanitizer printed
    earlier: tuple[Example, ...] = ()  # what the same process had been given before

    @property
    def signature(self) -> tuple[str, ...]:
        """What stays the same when the parser's lines move, or the time limit changes."""
        if self.kind == "timeout":
            return self.kind, self.place, ""
        # AddressSanitizer says "unknown-crash" for an overflow at an address that is not aligned. So the same bug gets
        # either name, depending on the size of the records before it.
        return self.kind, self.place, self.detail.replace("unknown-crash", "heap-buffer-overflow")

    @property
    def key(self) -> tuple[str, ...]:
        """Within one run, symptoms with the same key count as the same."""
        if self.kind == "update" and self.is_stray_write:  # one such write hits another field in each blob
            return self.kind, self.function
        return *self.signature, self.line

    @property
    def function(self) -> str:
        """The update function in which it showed, if any."""
        return self.update.function if self.update else ""

    @property
    def is_stray_write(self) -> bool:
        """Whether the parser changed bytes that nobody asked for, and that no correct parser changes."""
        return self.is_unasked and not self.allowed_by

    @property
    def is_exception(self) -> bool:
        """Whether a command died of an uncaught exception or a panic."""
        return self.allowed_by.startswith(EXCEPTION)

    @property
    def is_fatal(self) -> bool:
        """Whether it is a memory error, a crash or a hang, and not just a wrong answer."""
        return self.kind in ("sanitizer", "crash", "timeout")

    @property
    def is_vague(self) -> bool:
        """Whether it does not say where it comes from, so that only the blobs can tell two defects apart."""
        return (self.is_fatal or self.kind == "rejected") and not (self.place or self.line)

    def __str__(self) -> str:
        where = f"{self.place} at {self.line}".strip() if self.line else self.place
        if sentence := _SENTENCES.get(self.kind):
            how, within = self.detail and f" ({self.detail})", where and f" in {where}"
            return sentence.format(detail=self.detail, where=where, how=how, within=within)
        if not where:
            return self.detail
        if self.kind == "crash" and not self.is_exception:  # then the place is what the parser said last
            return f"{self.detail}: {where}"
        return f"{self.detail}, {where}"
