"""Fuzzing a parser: any command, or a C function in our harness.

`hunt` gives a target many examples. An example is a blob, its op, and perhaps an update. The judge turns each of the
parser's answers into symptoms. A new symptom is shrunk into a defect, and `grouped` puts the defects of one bug
together. The command shows each group as one finding.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
