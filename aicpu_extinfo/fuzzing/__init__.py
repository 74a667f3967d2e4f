"""Fuzzing a parser: ours, or any command."""

from .corpus import corpus_files
from .examples import Coverage
from .hunt import Defect, hunt
from .targets import Command, OwnParser, Target

__all__ = ["Command", "Coverage", "Defect", "OwnParser", "Target", "corpus_files", "hunt"]
