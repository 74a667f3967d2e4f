"""Finding AICPU incidents in host and device logs.

`lines` finds the lines that may matter, `clues` reads each of them with the table in `wordings`, `joining` puts the
clues together, and `incident` turns each result into an answer.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
