from . import (
    errors as errors,
    files as files,
    fuzzing as fuzzing,
    logs as logs,
    om as om,
    phrases as phrases,
    records as records,
    rules as rules,
    scanning as scanning,
    strategies as strategies,
    tensor as tensor,
)
from .arguments import DTYPE_CHOICES as DTYPE_CHOICES, DTypeChoice as DTypeChoice, read_index as read_index
from .blob import Blob as Blob
from .blob_layout import LAYOUT as LAYOUT
from .changes import Change as Change, Edited as Edited, edit_source as edit_source
from .editing.breaking import FAULTS as FAULTS
from .editing.building import build as build
from .editing.creating import new as new
from .editing.edits import Edits as Edits
from .editing.operations import TensorEdit as TensorEdit, set_field as set_field, set_tensors as set_tensors
from .editing.options import BLOB_OPTIONS as BLOB_OPTIONS, TENSOR_OPTIONS as TENSOR_OPTIONS, Option as Option
from .editing.patch import dtype_notes as dtype_notes, patch as patch
from .errors import (
    BadValueError as BadValueError,
    ExtInfoError as ExtInfoError,
    FaultyError as FaultyError,
    RefusedError as RefusedError,
    UnreadableError as UnreadableError,
    UnsupportedError as UnsupportedError,
)
from .forms import FORMS as FORMS, Form as Form
from .forms.byte_parts import (
    Part as Part,
    Role as Role,
    folded_records as folded_records,
    parts as parts,
    summarize as summarize,
)
from .forms.c_array import c_lines as c_lines
from .forms.contents import content_of as content_of
from .forms.differences import Difference as Difference, diff as diff
from .forms.jsonform import from_json as from_json, to_json as to_json
from .forms.shapes import shape_of as shape_of, shape_tensor as shape_tensor
from .forms.text import TextForm as TextForm, from_text as from_text
from .forms.trace import trace_lines as trace_lines
from .gate.baselines import baseline_text as baseline_text
from .gate.discovery import files_to_check as files_to_check
from .gate.results import Result as Result, Results as Results
from .gate.run import check as check
from .gate.settings import (
    NearestSettings as NearestSettings,
    Settings as Settings,
    find_settings as find_settings,
    read_settings as read_settings,
)
from .layout.fields import Field as Field, Span as Span
from .layout.record import Record as Record, kind_of as kind_of
from .meaning.definitions import (
    Definition as Definition,
    definitions as definitions,
    definitions_named as definitions_named,
)
from .meaning.dtypes import (
    DType as DType,
    Numbering as Numbering,
)
from .meaning.item import (
    BlobLike as BlobLike,
    Item as Item,
    Slice as Slice,
    numbering_of as numbering_of,
    producer_of as producer_of,
)
from .meaning.op import (
    DataFile as DataFile,
    GraphTensor as GraphTensor,
    Node as Node,
    Op as Op,
    Reason as Reason,
    TaskLike as TaskLike,
)
from .meaning.producers import PRODUCERS as PRODUCERS, Producer as Producer, ProducerName as ProducerName
from .meaning.selection import Occurrence as Occurrence
from .meaning.tensors import TensorInfo as TensorInfo
from .parsing import faults as faults, parse as parse
from .phrases import json_number as json_number
from .plans import Plan as Plan, PlanEntry as PlanEntry, apply_plan as apply_plan, read_plan as read_plan
from .records import SessionInfo as SessionInfo
from .rules import RULES as RULES, Rule as Rule
from .rules.table import Policy as Policy, Severity as Severity
from .rules.validator import (
    Finding as Finding,
    Validator as Validator,
    validate as validate,
)
from .runtimes import CURRENT as CURRENT, RUNTIMES as RUNTIMES, Runtime as Runtime
from .sources import (
    BlobSource as BlobSource,
    ModelSource as ModelSource,
    Source as Source,
    load as load,
    load_model as load_model,
    load_template as load_template,
    only_item as only_item,
    read as read,
)
from .tensor import Shape as Shape, Side as Side, Tensor as Tensor

__version__: str
