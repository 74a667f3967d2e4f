"""How a rule is declared. `validate`, `explain`, SARIF, `log` and the rules page all read this table."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ..errors import BadValueError
from ..layout import Record, Span
from ..runtimes import RUNTIMES
from ..tensor import Tensor
from ..words import listing

# What a check is given: a faulty Blob, the Op, its Node, each Scope, or each record of some classes.
Subject = type | tuple[type, ...]
Check = Callable[[Any, Any], Iterable["Hit"]]  # the subject, then the Scope


class Hit(NamedTuple):
    """One place where a rule is broken."""

    place: Span | Record | Tensor
    message: str
    spared_by: Sequence[str] = ()  # runtimes that reject others of its kind, but let this one through


class Logged(NamedTuple):
    """A line that a runtime logs, with `{op}` and `{numbers}` for its values, and the same in plain words.

    `meaning` may also use `{entries}`, which is `{length}` in tensors, and `{name:noun}`, which counts nouns.
    """

    line: str
    meaning: str


class Rule(NamedTuple):
    name: str
    rejected_by: tuple[str, ...]  # under any other runtime, the finding is a warning
    subject: Subject
    check: Check
    documentation: str
    logged: tuple[Logged, ...]
    is_framing: bool  # a blob that breaks it is faulty, whatever the op

    @property
    def summary(self) -> str:
        return self._paragraphs[0]

    @property
    def explanation(self) -> str:
        return " ".join(self._paragraphs[1:-1])

    @property
    def verdicts(self) -> str:
        others = [runtime for runtime in RUNTIMES if runtime not in self.rejected_by]
        error = f"An error under {listing(self.rejected_by)}. " if self.rejected_by else ""
        return (error + (f"A warning under {listing(others)}." if others else "")).strip()

    @property
    def remedy(self) -> str:
        return self._paragraphs[-1]

    @property
    def _paragraphs(self) -> list[str]:
        return [" ".join(paragraph.split()) for paragraph in inspect.cleandoc(self.documentation).split("\n\n")]


RULES: dict[str, Rule] = {}


def rule(
    subject: Subject,
    documentation: str,
    rejected_by: Iterable[str] = (),
    logged: Iterable[Logged] = (),
    *,
    is_framing: bool = False,
) -> Callable[[Check], Rule]:
    """Declare the decorated check as a rule of the same name. `documentation`: a summary, the why, and the remedy."""

    def declare(check: Check) -> Rule:
        name = check.__name__.replace("_", "-")
        RULES[name] = Rule(name, tuple(rejected_by), subject, check, documentation, tuple(logged), is_framing)
        return RULES[name]

    return declare


def rule_named(name: str) -> Rule:
    try:
        return RULES[name.strip().lower().replace("_", "-")]
    except KeyError:
        raise BadValueError(f"no rule is called {name!r}; the rules are {', '.join(RULES)}") from None
