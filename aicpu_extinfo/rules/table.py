"""How a rule is declared. `validate`, `explain`, SARIF, `log` and the rules page all read this table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from ..blob import Place
from ..errors import BadValueError
from ..phrases import dashed, listing, unknown_name
from ..runtimes import RUNTIMES, Runtime

if TYPE_CHECKING:
    from ..om import Model, Task
    from .policy import Policy
    from .scope import Scope

S = TypeVar("S")
Severity = Literal["error", "warning"]


class Hit(NamedTuple):
    """One place in a blob where a rule is broken."""

    place: Place
    message: str
    spared_by: Sequence[Runtime] = ()  # runtimes that reject others of its kind, but accept this one


class OpHit(NamedTuple):
    """One op of a model that breaks a rule. Without a task, the model as a whole breaks it."""

    task: Task | None
    message: str


class Logged(NamedTuple):
    """A line that a runtime logs, with `{op}` and `{numbers}` for its values, and the same in plain words.

    `meaning` may also use `{entries}`, which is `{length}` in tensors, and `{name:noun}`, which counts nouns.
    """

    line: str
    meaning: str


class Rule(NamedTuple):
    """One thing that can be wrong, with its check and its documentation."""

    name: str
    rejected_by: tuple[Runtime, ...]  # under any other runtime, the finding is a warning
    subject: type | tuple[type, ...] | None  # what the check is given. None stands for a whole model.
    check: Callable[[Any, Any], Iterable[Any]]  # `rule` and `model_rule` hold it to the subject's type
    documentation: str
    logged: tuple[Logged, ...] = ()
    is_framing: bool = False  # a blob that breaks it is faulty, whatever the op

    @property
    def severity(self) -> Severity:
        """The worst that a finding of this rule can be by default."""
        return "error" if self.rejected_by or self.subject is None else "warning"

    @property
    def summary(self) -> str:
        """What is wrong, in one sentence."""
        return self._paragraphs[0]

    @property
    def explanation(self) -> str:
        """Why it matters."""
        return " ".join(self._paragraphs[1:-1])

    @property
    def verdicts(self) -> str:
        """Under which runtimes it is an error, in words."""
        if self.subject is None:
            return "An error under every runtime, if the settings ask for this check."
        others = [runtime for runtime in RUNTIMES if runtime not in self.rejected_by]
        error = f"An error under {listing(self.rejected_by)}. " if self.rejected_by else ""
        warning = f"A warning under {listing(others)}." if others else ""
        return (error + warning).strip()

    @property
    def remedy(self) -> str:
        """How to fix it."""
        return self._paragraphs[-1]

    @property
    def _paragraphs(self) -> list[str]:
        return [" ".join(paragraph.split()) for paragraph in self.documentation.split("\n\n")]


_DECLARED: dict[str, Rule] = {}
RULES: Mapping[str, Rule] = MappingProxyType(_DECLARED)
"""Every declared rule, by name."""


def rule(
    subject: type[S] | tuple[type[S], ...],
    documentation: str,
    rejected_by: Iterable[Runtime] = (),
    logged: Iterable[Logged] = (),
    *,
    is_framing: bool = False,
) -> Callable[[Callable[[S, Scope], Iterable[Hit]]], Rule]:
    """Declare the decorated check as a rule of the same name.

    `subject` is a record class, or `Scope` for each slice, `Op` or `Node` for a known op, `Blob` for a faulty blob,
    `Item` for a sliced one, or `OddShape` for a suspect tensor. `documentation` is three or more paragraphs: the
    summary, the reasons, the remedy.
    """

    def declare(check: Callable[[S, Scope], Iterable[Hit]]) -> Rule:
        fields = tuple(rejected_by), subject, check, documentation, tuple(logged), is_framing
        return _declare(Rule(dashed(check.__name__), *fields))

    return declare


def model_rule(documentation: str) -> Callable[[Callable[[Model, Policy], Iterable[OpHit]]], Rule]:
    """Declare a rule whose subject is a whole model. Its findings are errors."""
    return lambda check: _declare(Rule(dashed(check.__name__), (), None, check, documentation))


def _declare(declared: Rule) -> Rule:
    _DECLARED[declared.name] = declared
    return declared


def rule_named(name: str) -> Rule:
    """The rule of this name, in any letter case."""
    tidied = dashed(str(name))
    if tidied not in RULES:
        raise BadValueError(unknown_name(f"rule {name!r}", tidied, RULES))
    return RULES[tidied]
