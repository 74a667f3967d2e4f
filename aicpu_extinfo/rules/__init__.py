"""The rules, and the validator that runs them. Importing a module declares its rules, in the order of `explain`."""

# isort: off
from . import framing, fit, order, values, graph, policy

# isort: on
from .scope import Scope
from .table import RULES, Hit, Logged, OpHit, Rule, model_rule, rule, rule_named

__all__ = [
    "RULES",
    "Hit",
    "Logged",
    "OpHit",
    "Rule",
    "Scope",
    "fit",
    "framing",
    "graph",
    "model_rule",
    "order",
    "policy",
    "rule",
    "rule_named",
    "values",
]
