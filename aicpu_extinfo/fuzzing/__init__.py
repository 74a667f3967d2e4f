"""Fuzzing a parser: ours, any command, or a C function in our harness."""

from .corpus import corpus_files, harness_files
from .examples import Coverage
from .harness import Harness
from .hunt import DEFAULT_EXAMPLES, Defect, hunt
from .judging import Expected, Judge
from .own_parser import OwnParser
from .saving import SavedFinding, finding_files, read_findings
from .sweep import Example
from .symptoms import KINDS, SANITIZER_NAMES, Symptom
from .targets import Command, Target

__all__ = [
    "DEFAULT_EXAMPLES",
    "KINDS",
    "SANITIZER_NAMES",
    "Command",
    "Coverage",
    "Defect",
    "Example",
    "Expected",
    "Harness",
    "Judge",
    "OwnParser",
    "SavedFinding",
    "Symptom",
    "Target",
    "corpus_files",
    "finding_files",
    "harness_files",
    "hunt",
    "read_findings",
]
