"""Compiled `.om` models: their graph, their tasks, the blobs in them, and why an op runs on AICPU."""

from typing import TYPE_CHECKING

from ..lazy_names import load_lazily

if TYPE_CHECKING:
    from .attributes import Attrs
    from .comparing import OpChange, diff_models
    from .facts import ModelFacts, Port, describe
    from .graph import Edge, Graph, GraphOp
    from .model import Model, read_model
    from .patching import Write, patch_model, patched_copy
    from .reasons import REASONS, Reason, ReasonKind
    from .submodel import Submodel
    from .tasks import Task
else:
    _HOMES = {
        "attributes": "Attrs",
        "comparing": "OpChange diff_models",
        "facts": "ModelFacts Port describe",
        "graph": "Edge Graph GraphOp",
        "model": "Model read_model",
        "patching": "Write patch_model patched_copy",
        "reasons": "REASONS Reason ReasonKind",
        "submodel": "Submodel",
        "tasks": "Task",
    }
    __getattr__, __dir__ = load_lazily(__name__, _HOMES)

__all__ = [
    "REASONS",
    "Attrs",
    "Edge",
    "Graph",
    "GraphOp",
    "Model",
    "ModelFacts",
    "OpChange",
    "Port",
    "Reason",
    "ReasonKind",
    "Submodel",
    "Task",
    "Write",
    "describe",
    "diff_models",
    "patch_model",
    "patched_copy",
    "read_model",
]
