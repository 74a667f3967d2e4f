import sys
from collections.abc import Sequence

import click

from ..inputs import for_each_model, may_be_many
from ..options import StrictCommand, format_option, paths_argument
from ..problems import Problems
from ..terminal import Pen, emit


@click.command("info", cls=StrictCommand)
@paths_argument("PATH...")
@format_option("table", "json")
def command(paths: Sequence[str], style: str) -> int:
    """Show a model on one screen, or many in a table.

    You see how the model was compiled, its inputs and outputs, its memory, and where its tasks run. If flags of atc may
    remove an op from AICPU, the output ends with those flags. Each PATH is a model or a folder.

    \b
    Examples:
      extinfo info model.om
      extinfo info models/
      extinfo info models/ --format json
    """
    from aicpu_extinfo.om.facts import describe  # `extinfo --help` need not load protobuf

    from ..views.model_facts import facts_json, facts_table, facts_text

    problems = Problems()
    by_file = for_each_model(paths, lambda source: (source.name, describe(source.model)), problems)
    described = [(name, facts) for name, models in by_file for facts in models]
    if style == "json":
        emit(facts_json(described))
    elif may_be_many(paths):
        emit(facts_table(Pen(sys.stdout), described))
    else:
        emit(facts_text(Pen(sys.stdout), described))
    return problems.report()
