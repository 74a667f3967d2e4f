"""Telling whether a blob is faulty, and why. Only a faulty one needs the rules, so only then are they loaded."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .blob import Blob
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


def faults(blob: BlobLike) -> list[Finding]:
    """What makes a blob faulty, whatever its op."""
    if not as_blob(blob).is_faulty:
        return []
    from .rules import RULES
    from .rules.validator import Validator

    return Validator(RUNTIMES, rules=[rule for rule in RULES.values() if rule.is_framing]).check(blob)
