"""The flags that print an answer and end the run.

Click's own look for translations when they are made, which would take a hundredth of each run.
"""

from collections.abc import Callable, Sequence

import click


def answering_flag(names: Sequence[str], help: str, answer: Callable[[click.Context], str]) -> click.Option:
    def show(context: click.Context, parameter: click.Parameter, is_given: bool) -> None:
        if is_given and not context.resilient_parsing:
            click.echo(answer(context))
            context.exit()

    return click.Option(names, is_flag=True, expose_value=False, is_eager=True, help=help, callback=show)


_HELP = answering_flag(["-h", "--help"], "Show this message and exit.", click.Context.get_help)


class WithHelp(click.Command):
    def get_help_option(self, ctx: click.Context) -> click.Option:
        return _HELP
