"""Fuzzing a parser: ours, any command, or a C function in our harness."""

from .causes import Cause
from .corpus import corpus_files, harness_files
from .defects import Defect, grouped, records_to_try
from .examples import Example
from .failures import KINDS, Symptom
from .harness import Harness
from .oracle import Expected, Judge
from .own_parser import OwnParser
from .processes import Answer
from .reports import SANITIZER_NAMES
from .runner import DEFAULT_EXAMPLES, hunt
from .samples import Coverage
from .saved import JudgeFlags, Known, SavedFinding, finding_files, read_findings, replay
from .targets import Command, Target

__all__ = [
    "DEFAULT_EXAMPLES",
    "KINDS",
    "SANITIZER_NAMES",
    "Answer",
    "Cause",
    "Command",
    "Coverage",
    "Defect",
    "Example",
    "Expected",
    "Harness",
    "Judge",
    "JudgeFlags",
    "Known",
    "OwnParser",
    "SavedFinding",
    "Symptom",
    "Target",
    "corpus_files",
    "finding_files",
    "grouped",
    "harness_files",
    "hunt",
    "read_findings",
    "records_to_try",
    "replay",
]
