import sys
from collections.abc import Iterator

import click

from aicpu_extinfo.rules import RULES, Rule, rule_named

from ..options import Command, Value
from ..terminal import Pen, emit
from ..views.table import table_lines


@click.command("explain", cls=Command)
@click.argument("rule", metavar="[RULE]", type=Value("RULE", rule_named, RULES), required=False)
def command(rule: Rule | None) -> None:
    """List the rules, or explain one.

    \b
    Examples:
      extinfo explain
      extinfo explain payload-overrun
    """
    pen = Pen(sys.stdout)
    emit(_explanation(pen, rule) if rule else _overview(pen))


def _overview(pen: Pen) -> Iterator[str]:
    rows = [
        (pen(rule.name, "name"), pen("error", "error") if rule.rejected_by else pen("warning", "warning"), rule.summary)
        for rule in RULES.values()
    ]
    return table_lines(pen, ("rule", "at worst", "what it means"), rows)


def _explanation(pen: Pen, rule: Rule) -> Iterator[str]:
    for paragraph in (f"{pen(rule.name, 'name')}: {pen(rule.summary, 'title')}", rule.explanation, rule.verdicts):
        yield pen.wrapped(paragraph, indent="")
        yield ""
    if rule.logged:
        yield pen("The runtime logs:", "title")
        yield from (pen.wrapped(f"  {logged.line}") for logged in rule.logged)
        yield ""
    yield pen.wrapped(f"{pen('To mend it:', 'title')} {rule.remedy}", indent="")
