"""The rules. Importing a module declares its rules, in the order that `explain` lists them."""

# isort: off
from . import framing, fit, order, values, graph
from .table import RULES, Rule, rule_named

__all__ = ["RULES", "Rule", "fit", "framing", "graph", "order", "rule_named", "values"]
