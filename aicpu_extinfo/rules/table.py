"""How a rule is declared. `validate`, `explain`, SARIF, `log` and the rules page all read this table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, TypeVar

from ..blob import Blob, Place
from ..errors import BadValueError
from ..layout.record import Record
from ..meaning.item import Item
from ..meaning.op import Node, Op, TaskLike
from ..phrases import dashed, listing, unknown_name
from ..runtimes import RUNTIMES, Runtime
from .scope import ForeignFile, OddShape, Scope

S = TypeVar("S")
Severity = Literal["error", "warning"]

_SUBJECTS = (Record, Blob, Item, Op, Node, Scope, OddShape, ForeignFile)


class Hit(NamedTuple):
    """One place in a blob where a rule is broken."""

    place: Place
    message: str
    spared_by: Sequence[Runtime] = ()  # runtimes that reject others of its kind, but accept this one


class Policy(NamedTuple):
    """What one model may run on AICPU. What is None is not checked."""

    allow: Sequence[str] | None = None  # op types, or globs
    deny: Sequence[str] = ()
    shape_types: Sequence[int] | None = None
    max_ops: int | None = None
    baseline: Mapping[str, int] | None = None  # how many ops of each signature the model may have


class OpHit(NamedTuple):
    """One op of a model that breaks a rule. Without a task, the model as a whole breaks it."""

    task: TaskLike | None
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
    only_if: Callable[[Any], bool] | None = None
    spares_bare_blobs: bool = False  # it is an error only in a model

    @property
    def is_for_models(self) -> bool:
        """Whether it checks a whole model against the policy, and not one blob."""
        return self.subject is None

    @property
    def severity(self) -> Severity:
        """The worst that a finding of this rule can be by default."""
        if self.rejected_by or self.is_for_models:
            return "error"
        return "warning"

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
        if self.is_for_models:
            return "An error under every runtime, if the settings ask for this check."
        if self.spares_bare_blobs:
            return f"A warning for a bare blob. In a model it can be an error under {listing(self.rejected_by)}."
        others = [runtime for runtime in RUNTIMES if runtime not in self.rejected_by]
        verdicts = {"An error": self.rejected_by, "A warning": others}
        return " ".join(f"{verdict} under {listing(runtimes)}." for verdict, runtimes in verdicts.items() if runtimes)

    @property
    def remedy(self) -> str:
        """How to fix it."""
        return self._paragraphs[-1]

    @property
    def _paragraphs(self) -> list[str]:
        return [" ".join(paragraph.split()) for paragraph in self.documentation.split("\n\n")]


RuleHit = tuple[Rule, Hit]

_DECLARED: dict[str, Rule] = {}
RULES: Mapping[str, Rule] = MappingProxyType(_DECLARED)
"""Every declared rule, by name."""


def rule(
    subject: type[S] | tuple[type[S], ...],
    documentation: str,
    rejected_by: Iterable[Runtime] = (),
    logged: Iterable[Logged] = (),
    *,
    only_if: Callable[[S], bool] | None = None,
    is_framing: bool = False,
    spares_bare_blobs: bool = False,
) -> Callable[[Callable[[S, Scope], Iterable[Hit]]], Rule]:
    """Declare the decorated check as a rule of the same name. It replaces an earlier rule of that name.

    The check runs on each `subject` for which `only_if` holds. A subject is a record class, `Blob` or `Item` for the
    whole blob, `Scope` for each slice, `OddShape` for a suspect tensor, `Op` where something is known about the op, or
    `Node` in a model. `documentation` is three or more paragraphs: the summary, the reasons, the remedy.
    """
    subjects = subject if isinstance(subject, tuple) else (subject,)
    for each in subjects:
        if not (each in _SUBJECTS or (isinstance(each, type) and issubclass(each, Record))):
            names = listing((known.__name__ for known in _SUBJECTS), "or")
            raise BadValueError(f"a rule on {each!r} would never run: its subject must be {names}")

    def declare(check: Callable[[S, Scope], Iterable[Hit]]) -> Rule:
        fields = (
            tuple(rejected_by),
            subject,
            check,
            documentation,
            tuple(logged),
            is_framing,
            only_if,
            spares_bare_blobs,
        )
        return _declare(Rule(dashed(check.__name__), *fields))

    return declare


def model_rule(documentation: str) -> Callable[[Callable[[Sequence[TaskLike], Policy], Iterable[OpHit]]], Rule]:
    """Declare a rule that is given one task for each of a model's AICPU ops. Its findings are errors."""
    return lambda check: _declare(Rule(dashed(check.__name__), (), None, check, documentation))


def diagnosed_rule(name: str, documentation: str) -> Rule:
    """Declare a rule that has no check. Its finding takes the place of other rules' findings, and has their verdict."""
    return _declare(Rule(name, RUNTIMES, (), lambda subject, scope: (), documentation, is_framing=True))


def _declare(declared: Rule) -> Rule:
    _DECLARED[declared.name] = declared
    return declared


_Step = tuple[Callable[[Any], bool] | None, Callable[[Any, Any], Iterable[Hit]], Rule]


class RulesBySubject(dict[type, list[_Step]]):
    """For each class of subject, the rules that run on it. `only_if` and `check` stand before each, ready to call."""

    def __init__(self, rules: Iterable[Rule], ignored: frozenset[str]) -> None:
        self.offered = list(rules)
        self.chosen = [each for each in self.offered if each.name not in ignored]

    @cached_property
    def with_none_ignored(self) -> "RulesBySubject":
        return RulesBySubject(self.offered, frozenset())

    def __missing__(self, subject: type) -> list[_Step]:
        rules = (each for each in self.chosen if each.subject and issubclass(subject, each.subject))
        self[subject] = [(each.only_if, each.check, each) for each in rules]
        return self[subject]


_sorted: dict[frozenset[str], RulesBySubject] = {}


def declared_rules(ignored: frozenset[str]) -> RulesBySubject:
    """Sorting the rules costs more than checking a blob, so it is done again only when the table has changed."""
    if ignored not in _sorted or _sorted[ignored].offered != list(RULES.values()):
        _sorted[ignored] = RulesBySubject(RULES.values(), ignored)
    return _sorted[ignored]


def rule_named(name: str) -> Rule:
    """The rule of this name, in any letter case."""
    tidied = dashed(str(name))
    if tidied not in RULES:
        raise BadValueError(unknown_name(f"rule {name!r}", tidied, RULES) + "; `extinfo explain` lists the rules")
    return RULES[tidied]
