"""Compiled `.om` models: their graph, their tasks, the blobs in them, and why an op runs on AICPU."""

from typing import TYPE_CHECKING

from ..lazy_names import load_lazily

if TYPE_CHECKING:
    from .comparing import OpChange, diff_models
    from .facts import ModelFacts, Port, describe
    from .graph import GraphOp
    from .model import Model, read_model
    from .patching import Write, patch_model, patched_copy
    from .reasons import REASONS, Reason, ReasonKind
    from .tasks import Task
else:
    _HOMES = {
        "comparing": "OpChange diff_models",
        "facts": "ModelFacts Port describe",
        "graph": "GraphOp",
        "model": "Model read_model",
        "patching": "Write patch_model patched_copy",
        "reasons": "REASONS Reason ReasonKind",
        "tasks": "Task",
    }
    __getattr__, __dir__ = load_lazily(__name__, _HOMES)

__all__ = [
    "REASONS",
    "GraphOp",
    "Model",
    "ModelFacts",
    "OpChange",
    "Port",
    "Reason",
    "ReasonKind",
    "Task",
    "Write",
    "describe",
    "diff_models",
    "patch_model",
    "patched_copy",
    "read_model",
]
