"""Rules, reasons and codes, as `explain` shows them."""

from collections.abc import Iterable, Iterator

from aicpu_extinfo import RULES, Rule
from aicpu_extinfo.logs import Code
from aicpu_extinfo.om import REASONS, ReasonKind

from ..terminal import Pen
from .table import table_lines


def overview(pen: Pen) -> Iterator[str]:
    rows = [(pen(rule.name, "name"), pen(rule.severity, rule.severity), rule.summary) for rule in RULES.values()]
    yield from table_lines(pen, ("rule", "at worst", "what it means"), rows)
    yield ""
    rows_of_reasons = [(pen(kind.id, "name"), kind.summary) for kind in REASONS.values()]
    yield from table_lines(pen, ("reason", "why an op is on AICPU"), rows_of_reasons)


def _paragraphs(pen: Pen, name: str, summary: str, rest: Iterable[str]) -> Iterator[str]:
    yield pen.wrapped(f"{pen(name, 'name')}: {pen(summary, 'title')}", indent="")
    for paragraph in rest:
        yield ""
        yield from (pen.wrapped(line, "    " if line.startswith(" ") else "") for line in paragraph.splitlines())


def of_rule(pen: Pen, rule: Rule) -> Iterator[str]:
    paragraphs = [rule.explanation, rule.verdicts]
    if rule.logged:
        paragraphs.append("\n  ".join([pen("The runtime logs:", "title"), *(each.line for each in rule.logged)]))
    paragraphs.append(f"{pen('To fix it:', 'title')} {rule.remedy}")
    return _paragraphs(pen, rule.name, rule.summary, paragraphs)


def of_reason(pen: Pen, kind: ReasonKind) -> Iterator[str]:
    return _paragraphs(pen, kind.id, kind.summary, [f"{pen('What to do:', 'title')} {kind.remedy}."])


def of_code(pen: Pen, code: Code) -> Iterator[str]:
    meaning = f"A timeout. {code.meaning}" if code.is_timeout else code.meaning
    steps = [f"{pen('What to do:', 'title')} {code.next_step}"]
    if code.engine and code.engine.hand_over and not code.is_generic:
        steps.append(code.engine.hand_over)
    return _paragraphs(pen, code.title, meaning, steps)
