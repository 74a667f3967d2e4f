"""Fuzzing a parser: ours, any command, or a C function in our harness."""

from .causes import Cause
from .corpus import corpus_files, harness_files
from .defects import Defect, Suggestion, grouped
from .examples import Example, Update
from .failures import KINDS, Symptom
from .harness import Harness
from .oracle import Judge
from .own_parser import OwnParser
from .processes import Answer
from .reports import SANITIZER_NAMES
from .runner import DEFAULT_EXAMPLES, hunt
from .saved import JudgeFlags, Known, SavedFinding, finding_files, read_findings, replay
from .suggestions import with_suggestions
from .targets import Command, External, Target

__all__ = [
    "DEFAULT_EXAMPLES",
    "KINDS",
    "SANITIZER_NAMES",
    "Answer",
    "Cause",
    "Command",
    "Defect",
    "Example",
    "External",
    "Harness",
    "Judge",
    "JudgeFlags",
    "Known",
    "OwnParser",
    "SavedFinding",
    "Suggestion",
    "Symptom",
    "Target",
    "Update",
    "corpus_files",
    "finding_files",
    "grouped",
    "harness_files",
    "hunt",
    "read_findings",
    "replay",
    "with_suggestions",
]
