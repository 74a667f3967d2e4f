import re
import sys
from collections.abc import Iterator

import click

from aicpu_extinfo import RULES
from aicpu_extinfo.errors import BadValueError
from aicpu_extinfo.logs import code_named
from aicpu_extinfo.om import REASONS
from aicpu_extinfo.phrases import dashed, unknown_name

from ..options import Command, Value
from ..terminal import Pen, emit
from ..views import explanations

_NAMES = [*RULES, *REASONS]


@click.command("explain", cls=Command, context_settings={"ignore_unknown_options": True})  # -1 is a code
@click.argument("subject", metavar="[RULE|REASON|CODE]", type=Value("NAME", str, _NAMES), required=False)
def command(subject: str | None) -> None:
    """Explain a rule, a reason or an error code.

    A RULE comes from `validate`, a REASON from `list`, and a CODE from a log. Without one, the rules are listed.

    \b
    Examples:
      extinfo explain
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
    if re.fullmatch(r"\d[a-f]", name):  # some releases log 0x2a as 2a
        name = f"0x{name}"
    if re.fullmatch(r"-?\d+|0x[\da-f]+|e\w\d{4}|err\d{5}", name):
        return explanations.of_code(pen, code_named(name))
    raise BadValueError(unknown_name(f"rule or reason {subject!r}", name, _NAMES))
