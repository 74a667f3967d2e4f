"""Finding AICPU incidents in host and device logs.

`lines` finds the lines that may matter, `clues` reads each of them with the table in `wordings`, `joining` puts the
clues together, and `incident` turns each result into an answer.
"""

from typing import TYPE_CHECKING

from ..lazy_names import load_lazily

if TYPE_CHECKING:
    from .codes import CODES, Code, code_named
    from .incident import Evidence, Incident, group_alike
    from .matching import Match, find_in_model
    from .search import Search, find_failures, find_failures_in_file, find_incidents
else:
    _HOMES = {
        "codes": "CODES Code code_named",
        "incident": "Evidence Incident group_alike",
        "matching": "Match find_in_model",
        "search": "Search find_failures find_failures_in_file find_incidents",
    }
    __getattr__, __dir__ = load_lazily(__name__, _HOMES)

__all__ = [
    "CODES",
    "Code",
    "Evidence",
    "Incident",
    "Match",
    "Search",
    "code_named",
    "find_failures",
    "find_failures_in_file",
    "find_in_model",
    "find_incidents",
    "group_alike",
]
