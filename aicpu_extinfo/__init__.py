"""Read, check and edit the AICPU ext-info blobs of Huawei's Ascend stack.

Start with `read` for any file and `check` for files and folders. Models, logs, memory dumps and fuzzing are in the
modules `om`, `logs`, `scanning`, `strategies` and `fuzzing`.
"""

from typing import TYPE_CHECKING

from .lazy_names import load_lazily

__version__ = "0.2.0"

if TYPE_CHECKING:
    from . import fuzzing, logs, om, records, rules, scanning, strategies, tensor  # noqa: F401
    from .baselines import baseline_text
    from .blob import Blob
    from .checker import Result
    from .checking import check
    from .editing.changes import Change, Edited
    from .editing.checked import Edits, patch
    from .editing.creating import build, new
    from .editing.plans import Plan, PlanEntry, apply_plan, read_plan
    from .editing.single import Occurrence, TensorEdit, set_field, set_tensors
    from .errors import BadValueError, ExtInfoError, FaultyError, RefusedError, UnreadableError
    from .forms.byte_parts import Part, parts
    from .forms.c_array import c_lines
    from .forms.differences import Difference, diff
    from .forms.jsonform import from_json, to_json
    from .forms.shapes import shape_of, shape_tensor
    from .forms.text import TextForm, from_text
    from .forms.trace import trace_lines
    from .layout.fields import Field, Span
    from .layout.record import Record
    from .layout.whole_blob import LAYOUT
    from .meaning.dtypes import DType, DTypeChoice, Numbering
    from .meaning.item import BlobLike, Item, Slice, numbering_of, producer_of
    from .meaning.op import DataFile, GraphTensor, Node, Op
    from .meaning.producers import Producer, ProducerName
    from .meaning.tensors import TensorInfo
    from .records import SessionInfo
    from .rules import RULES, Rule
    from .rules.policy import Policy
    from .rules.table import Severity
    from .rules.validator import Finding, Validator, faults, parse, validate
    from .runtimes import Runtime
    from .settings import NearestSettings, Settings, find_settings, read_settings
    from .sources import Form, Source, read
    from .tensor import Shape, Side, Tensor
else:
    _HOMES = {
        "": "fuzzing logs om records rules scanning strategies tensor",
        "baselines": "baseline_text",
        "blob": "Blob",
        "checker": "Result",
        "checking": "check",
        "editing.changes": "Change Edited",
        "editing.checked": "Edits patch",
        "editing.creating": "build new",
        "editing.plans": "Plan PlanEntry apply_plan read_plan",
        "editing.single": "Occurrence TensorEdit set_field set_tensors",
        "errors": "BadValueError ExtInfoError FaultyError RefusedError UnreadableError",
        "forms.byte_parts": "Part parts",
        "forms.c_array": "c_lines",
        "forms.differences": "Difference diff",
        "forms.jsonform": "from_json to_json",
        "forms.shapes": "shape_of shape_tensor",
        "forms.text": "TextForm from_text",
        "forms.trace": "trace_lines",
        "layout.fields": "Field Span",
        "layout.record": "Record",
        "layout.whole_blob": "LAYOUT",
        "meaning.dtypes": "DType DTypeChoice Numbering",
        "meaning.item": "BlobLike Item Slice numbering_of producer_of",
        "meaning.op": "DataFile GraphTensor Node Op",
        "meaning.producers": "Producer ProducerName",
        "meaning.tensors": "TensorInfo",
        "records": "SessionInfo",
        "rules": "RULES Rule",
        "rules.policy": "Policy",
        "rules.table": "Severity",
        "rules.validator": "Finding Validator faults parse validate",
        "runtimes": "Runtime",
        "settings": "NearestSettings Settings find_settings read_settings",
        "sources": "Form Source read",
        "tensor": "Shape Side Tensor",
    }
    __getattr__, __dir__ = load_lazily(__name__, _HOMES)

__all__ = [
    "LAYOUT",
    "RULES",
    "BadValueError",
    "Blob",
    "BlobLike",
    "Change",
    "DType",
    "DTypeChoice",
    "DataFile",
    "Difference",
    "Edited",
    "Edits",
    "ExtInfoError",
    "FaultyError",
    "Field",
    "Finding",
    "Form",
    "GraphTensor",
    "Item",
    "NearestSettings",
    "Node",
    "Numbering",
    "Occurrence",
    "Op",
    "Part",
    "Plan",
    "PlanEntry",
    "Policy",
    "Producer",
    "ProducerName",
    "Record",
    "RefusedError",
    "Result",
    "Rule",
    "Runtime",
    "SessionInfo",
    "Settings",
    "Severity",
    "Shape",
    "Side",
    "Slice",
    "Source",
    "Span",
    "Tensor",
    "TensorEdit",
    "TensorInfo",
    "TextForm",
    "UnreadableError",
    "Validator",
    "__version__",
    "apply_plan",
    "baseline_text",
    "build",
    "c_lines",
    "check",
    "diff",
    "faults",
    "find_settings",
    "from_json",
    "from_text",
    "new",
    "numbering_of",
    "parse",
    "parts",
    "patch",
    "producer_of",
    "read",
    "read_plan",
    "read_settings",
    "set_field",
    "set_tensors",
    "shape_of",
    "shape_tensor",
    "to_json",
    "trace_lines",
    "validate",
]
