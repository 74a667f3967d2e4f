import re
import sys
from collections.abc import Iterator

import click

from aicpu_extinfo.errors import BadValueError
from aicpu_extinfo.logs.tables.codes import code_named, code_names
from aicpu_extinfo.meaning.definitions import definitions, definitions_named
from aicpu_extinfo.om.placement.reasons import REASONS
from aicpu_extinfo.phrases import dashed, unknown_name
from aicpu_extinfo.rules import RULES

from ..options import StrictCommand, Value
from ..terminal import Pen, emit
from ..views import explanations

_OF_THE_FORMAT = [name for each in definitions() for name in (each.name, *each.upstream, *each.inner_names)]
_NAMES = list(dict.fromkeys([*RULES, *REASONS, *_OF_THE_FORMAT]))


@click.command("explain", cls=StrictCommand, context_settings={"ignore_unknown_options": True})  # -1 is a code
@click.argument("subject", metavar="[RECORD|RULE|REASON|CODE]", type=Value("NAME", str, _NAMES), required=False)
def command(subject: str | None) -> None:
    """Explain a record, a rule, a reason or an error code.

    \b
    RECORD  a record, field or value, by extinfo's name or by Huawei's name
    RULE    a rule that `validate` reported
    REASON  a reason that `list` gave
    CODE    an error code from a log

    Without a name, `explain` lists all rules, reasons and records.

    \b
    Examples:
      extinfo explain
      extinfo explain session_info
      extinfo explain AicpuExtInfo
      extinfo explain payload-overrun
      extinfo explain inserted-at-input
      extinfo explain 507018
      extinfo explain EZ1001
    """
    emit(_explanation(Pen(sys.stdout), subject))


def _explanation(pen: Pen, subject: str | None) -> Iterator[str]:
    if subject is None:
        return explanations.overview(pen)
    name = dashed(subject)
    if name in RULES:
        return explanations.of_rule(pen, RULES[name])
    if name in REASONS:
        return explanations.of_reason(pen, REASONS[name])
    if found := definitions_named(subject):
        return explanations.of_definitions(pen, found)
    if re.fullmatch(r"\d[a-f]", name):  # some releases log 0x2a as 2a
        name = f"0x{name}"
    symbols = {dashed(symbol): symbol for _, symbol in code_names()}
    if name in symbols or re.fullmatch(r"-?\d+|0x[\da-f]+|e\w\d{4}|err\d{5}", name):
        return explanations.of_code(pen, code_named(symbols.get(name, name)))
    problem = unknown_name(f"name {subject!r}", subject, [*_NAMES, *symbols.values()])
    raise BadValueError(f"{problem}; `extinfo explain` lists the names")
