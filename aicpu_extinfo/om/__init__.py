"""Compiled `.om` models: their tasks, the blobs in them, and the ops that they belong to."""

from .comparing import OpChange, diff_models
from .model import Model, read_model
from .patching import Write, patch_model, patched_copy
from .tasks import Task

__all__ = ["Model", "OpChange", "Task", "Write", "diff_models", "patch_model", "patched_copy", "read_model"]
