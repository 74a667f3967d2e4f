import sys
from collections.abc import Sequence

import click

from aicpu_extinfo.errors import PROBLEMS, Blame
from aicpu_extinfo.files.streams import STDIN
from aicpu_extinfo.sources import load_model

from ..inputs import report_unread_parts
from ..options import Command, format_option, paths_argument
from ..problems import FINE, report
from ..terminal import Pen, emit


@click.command("info", cls=Command)
@paths_argument("MODEL...")
@format_option("table", "json")
def command(paths: Sequence[str], style: str) -> int:
    """Show a model on one screen.

    It shows how the model was compiled, its inputs and outputs, its memory, and what runs on AICPU.

    \b
    Examples:
      extinfo info model.om
      extinfo info models/*.om --format json
    """
    from aicpu_extinfo.om import ModelFacts, describe

    from ..views.model_facts import facts_json, facts_text

    described: list[tuple[str, ModelFacts]] = []
    code = FINE
    for path in paths or [STDIN]:
        try:
            source, model = load_model(path)
            with Blame(source.name):
                described += [(source.name, facts) for facts in describe(model)]
            code = max(code, report_unread_parts(source))
        except PROBLEMS as problem:
            code = max(code, report(problem))
    emit(facts_json(described) if style == "json" else facts_text(Pen(sys.stdout), described))
    return code
