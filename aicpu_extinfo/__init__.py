"""Read, check and edit the AICPU ext-info blobs of Huawei's Ascend stack.

Models, logs, memory dumps and fuzzing are in `om`, `logs`, `scanning`, `strategies` and `fuzzing`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .blob import Blob as Blob
from .errors import BadValueError as BadValueError
from .errors import ExtInfoError as ExtInfoError
from .errors import FaultyError as FaultyError
from .errors import RefusedError as RefusedError
from .errors import UnreadableError as UnreadableError
from .op import DataFile as DataFile
from .op import Op as Op
from .producers import numbering_of as numbering_of
from .producers import producer_of as producer_of
from .rules import RULES as RULES
from .validation import Finding as Finding
from .validation import Validator as Validator
from .validation import faults as faults
from .validation import parse as parse
from .validation import validate as validate

if TYPE_CHECKING:
    from .anatomy import parts as parts
    from .differences import diff as diff
    from .edits import TensorEdit as TensorEdit
    from .edits import set_field as set_field
    from .edits import set_tensors as set_tensors
    from .jsonform import from_json as from_json
    from .jsonform import to_json as to_json
    from .patching import Edits as Edits
    from .patching import new as new
    from .patching import patch as patch
    from .shapes import shape_of as shape_of
    from .shapes import shape_tensor as shape_tensor
    from .textforms import from_text as from_text
    from .trace import trace_lines as trace_lines
else:
    # Importing takes longer than most jobs, so these load when they are first used.
    _ON_DEMAND = {
        "anatomy": ["parts"],
        "differences": ["diff"],
        "edits": ["TensorEdit", "set_field", "set_tensors"],
        "jsonform": ["from_json", "to_json"],
        "patching": ["Edits", "new", "patch"],
        "shapes": ["shape_of", "shape_tensor"],
        "textforms": ["from_text"],
        "trace": ["trace_lines"],
    }

    def __getattr__(name: str) -> object:
        for module, names in _ON_DEMAND.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f".{module}", __name__), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
