"""Telling whether a blob is faulty, and why. Only a faulty one needs the rules, so only then are they loaded."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .blob import Blob, begins_like_a_blob
from .errors import FaultyError
from .meaning.item import BlobLike, as_blob
from .runtimes import RUNTIMES

if TYPE_CHECKING:
    from .rules.validator import Finding


def parse(data: BlobLike) -> Blob:
    """Read a blob, or raise `FaultyError` for its first fault."""
    blob = as_blob(data)
    if blob.is_faulty:
        fault = faults(data)[0]
        raise FaultyError(fault.message, fault.offset)
    return blob


def is_meant_as_blob(blob: Blob) -> bool:
    """Whether these bytes begin like a blob, or would do so if their writer had not made one mistake."""
    if begins_like_a_blob(blob):
        return True
    from .alignment.diagnosis import diagnose

    diagnosis = diagnose(blob)
    return bool(diagnosis and diagnosis.reading)


def faults(blob: BlobLike) -> list[Finding]:
    """What makes a blob faulty, whatever its op."""
    if not as_blob(blob).is_faulty:
        return []
    from .rules import RULES
    from .rules.validator import Validator

    return Validator(RUNTIMES, rules=[rule for rule in RULES.values() if rule.is_framing]).faults(blob)
