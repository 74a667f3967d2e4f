import sys
from collections.abc import Sequence

import click

from aicpu_extinfo import load_model
from aicpu_extinfo.errors import PROBLEMS, Blame
from aicpu_extinfo.files import STDIN

from ..options import Command, format_option, paths_argument
from ..problems import Problems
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
    problems = Problems()
    for path in paths or [STDIN]:
        try:
            source = load_model(path, on_unread=problems.append)
            with Blame(source.name):
                described += [(source.name, facts) for facts in describe(source.model)]
        except PROBLEMS as problem:
            problems.append(problem)
    emit(facts_json(described) if style == "json" else facts_text(Pen(sys.stdout), described))
    return problems.report()
