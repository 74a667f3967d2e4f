"""Rules, reasons, records and codes, as `explain` shows them."""

from collections.abc import Iterable, Iterator

from aicpu_extinfo.logs.tables.codes import Code
from aicpu_extinfo.meaning.definitions import Definition, definitions
from aicpu_extinfo.om.placement.reasons import REASONS, ReasonKind
from aicpu_extinfo.phrases import listing
from aicpu_extinfo.rules import RULES, Rule

from ..terminal import Pen, separated
from .table import table_lines


def overview(pen: Pen) -> Iterator[str]:
    rows = [(pen(rule.name, "name"), pen(rule.severity, rule.severity), rule.summary) for rule in RULES.values()]
    yield from table_lines(pen, ("rule", "at worst", "what it means"), rows)
    yield ""
    rows_of_reasons = [(pen(kind.id, "name"), kind.summary) for kind in REASONS.values()]
    yield from table_lines(pen, ("reason", "why an op is on AICPU"), rows_of_reasons)
    yield ""
    records = [(pen(each.name, "name"), each.upstream[0]) for each in definitions() if each.fields and each.upstream]
    yield from table_lines(pen, ("record or struct", "Huawei's name"), records)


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


def of_definitions(pen: Pen, found: Iterable[Definition]) -> Iterator[str]:
    return separated(_of_definition(pen, each) for each in found)


def _of_definition(pen: Pen, definition: Definition) -> Iterator[str]:
    facts = [pen("Huawei's names: ", "title") + ", ".join(definition.upstream)]
    if definition.record_type is not None:
        writers = [*definition.written_by, *(f"{each} (for some ops)" for each in definition.written_for_some_ops_by)]
        facts.append(f"{pen('Written by:', 'title')} {listing(writers or ['no producer'])}")
        facts.append(f"{pen('Length checked by:', 'title')} {listing(definition.checked_by or ['no runtime'])}")
    yield pen.wrapped(f"{pen(definition.name, 'name')}: {definition.description}", indent="")
    yield ""
    yield from map(pen.wrapped, facts)
    for headers, rows in (
        (("offset", "size", "type", "field", "Huawei's name"), definition.fields),
        (("field", "value", "name", "Huawei's name"), definition.values),
    ):
        if rows:
            yield ""
            yield from table_lines(pen, headers, [list(map(str, row)) for row in rows], ("offset", "size", "value"))


def of_code(pen: Pen, code: Code) -> Iterator[str]:
    names = [f"{number} {name}" for number, name in code.names if name not in code.meaning]
    paragraphs = ["\n  ".join([pen("Huawei's names:", "title"), *names])] if names else []
    if code.next_step:
        paragraphs.append(f"{pen('What to do:', 'title')} {code.next_step}")
    if code.engine and code.engine.hand_over and not code.is_generic:
        paragraphs.append(code.engine.hand_over)
    return _paragraphs(pen, code.title, code.meaning, paragraphs)
