from .attributes import Attrs as Attrs
from .comparing import Comparison as Comparison, compare_models as compare_models
from .fact_changes import diff_facts as diff_facts
from .facts import ModelFacts as ModelFacts, describe as describe
from .folders import model_files as model_files
from .graph import Edge as Edge, Graph as Graph, GraphOp as GraphOp
from .model import Model as Model, read_model as read_model
from .op_changes import OpChange as OpChange, diff_models as diff_models
from .patching import Write as Write, patch_model as patch_model, patched_copy as patched_copy
from .placement.reasons import REASONS as REASONS, ReasonKind as ReasonKind
from .ports import Port as Port
from .task_kinds import Processor as Processor
from .task_list import Family as Family
from .tasks import Task as Task, flags_to_try as flags_to_try
