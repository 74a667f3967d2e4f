from . import (
    fuzzing as fuzzing,
    logs as logs,
    om as om,
    records as records,
    scanning as scanning,
    strategies as strategies,
    tensor as tensor,
)
from .blob import Blob as Blob
from .blob_layout import LAYOUT as LAYOUT
from .changes import Change as Change, Edited as Edited
from .editing.breaking import FAULTS as FAULTS
from .editing.building import build as build
from .editing.creating import new as new
from .editing.edits import Edits as Edits
from .editing.operations import TensorEdit as TensorEdit, set_field as set_field, set_tensors as set_tensors
from .editing.patch import patch as patch
from .errors import (
    BadValueError as BadValueError,
    ExtInfoError as ExtInfoError,
    FaultyError as FaultyError,
    RefusedError as RefusedError,
    UnreadableError as UnreadableError,
    UnsupportedError as UnsupportedError,
)
from .forms.byte_parts import Part as Part, parts as parts
from .forms.c_array import c_lines as c_lines
from .forms.differences import Difference as Difference, diff as diff
from .forms.jsonform import from_json as from_json, to_json as to_json
from .forms.shapes import shape_of as shape_of, shape_tensor as shape_tensor
from .forms.text import from_text as from_text
from .forms.trace import trace_lines as trace_lines
from .gate.baselines import baseline_text as baseline_text
from .gate.results import Result as Result, Results as Results
from .gate.run import check as check
from .gate.settings import (
    NearestSettings as NearestSettings,
    Settings as Settings,
    find_settings as find_settings,
    read_settings as read_settings,
)
from .layout.fields import Span as Span
from .layout.record import Record as Record
from .meaning.definitions import (
    Definition as Definition,
    definitions as definitions,
    definitions_named as definitions_named,
)
from .meaning.dtypes import DType as DType, Numbering as Numbering
from .meaning.item import Item as Item, Slice as Slice, numbering_of as numbering_of, producer_of as producer_of
from .meaning.op import (
    DataFile as DataFile,
    GraphTensor as GraphTensor,
    Node as Node,
    Op as Op,
    Reason as Reason,
    TaskLike as TaskLike,
)
from .meaning.producers import PRODUCERS as PRODUCERS, Producer as Producer
from .meaning.tensors import TensorInfo as TensorInfo
from .parsing import faults as faults, parse as parse
from .plans import Plan as Plan, apply_plan as apply_plan, read_plan as read_plan
from .records import SessionInfo as SessionInfo
from .rules import RULES as RULES, Rule as Rule
from .rules.table import Policy as Policy
from .rules.validator import Finding as Finding, Validator as Validator, validate as validate
from .runtimes import RUNTIMES as RUNTIMES
from .sources import read as read
from .tensor import Shape as Shape, Tensor as Tensor

__version__: str
