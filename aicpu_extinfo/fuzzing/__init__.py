"""Fuzzing a parser: ours, any command, or a C function in our harness."""

from .corpus import corpus_files, harness_files
from .examples import Coverage
from .hunt import Defect, hunt
from .judging import Expected, Judge
from .own_parser import OwnParser
from .saving import SavedFinding, finding_files, read_findings
from .sweep import Example
from .symptoms import Symptom
from .targets import Command, Harness, Target

__all__ = [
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
