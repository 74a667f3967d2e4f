"""The rules, and the validator that runs them. Importing a module declares its rules, in the order of `explain`."""

# isort: off
from . import framing, fit, order, values, graph, whole_model  # noqa: F401

# isort: on
from .scope import OddShape, Scope
from .table import RULES, Hit, Logged, OpHit, Rule, model_rule, rule, rule_named

__all__ = ["RULES", "Hit", "Logged", "OddShape", "OpHit", "Rule", "Scope", "model_rule", "rule", "rule_named"]
