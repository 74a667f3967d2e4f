"""What a parser answered."""

from __future__ import annotations

from typing import NamedTuple

from .symptoms import Symptom


class Answer(NamedTuple):
    """What one blob, or one update, did to the parser."""

    accepts: bool | None  # None if it gave no verdict
    output: str  # standard output and standard error
    code: int | None = 0  # how the process ended: negative for a signal, and None for a time-out
    written: bytes | None = None  # the blob afterwards
    to_update: Answer | None = None  # if an update followed the parse; there `accepts` is False for a refusal
    raised: Symptom | None = None  # a command's uncaught exception; `accepts` counts only if that exception is allowed

    @property
    def has_ended(self) -> bool:
        """Whether the parser crashed or hung."""
        return (self.to_update or self).accepts is None
