"""The group of commands, and the one place where an error becomes a message and an exit code."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import click

from .problems import MISUSE, PROBLEMS, report
from .terminal import message, printable

_INTERRUPTED = 130
_COMMANDS = "parse validate patch shape diff build new explain list extract log scan fuzz"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS.split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f".commands.{cmd_name}", __package__).command
        return command

    def main(self, args: Sequence[str] | None = None, *more: Any, **settings: Any) -> NoReturn:
        try:
            code = super().main(args, *more, **{**settings, "standalone_mode": False})
        except click.UsageError as error:
            message("error", error.format_message())
            click.echo(f"Try '{printable(error.ctx.command_path) if error.ctx else 'extinfo'} --help'.", err=True)
            code = MISUSE
        except click.Abort:
            code = _INTERRUPTED
        except PROBLEMS as problem:
            code = report(problem)
        raise SystemExit(code or 0)


@click.group(
    "extinfo", cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="aicpu-extinfo", message="extinfo %(version)s")
@click.pass_context
def extinfo(context: click.Context) -> None:
    """See, check and edit the AICPU ext-info blobs of the Ascend stack, bare or inside .om models.

    Exit 0: fine. Exit 1: the input is faulty, an edit is refused, or there is a difference. Exit 2: misuse, or a file
    that cannot be read.

    \b
    Examples:
      extinfo parse blob.bin
      extinfo validate model.om
      extinfo patch blob.bin --output 0 --shape 4,8 -o new.bin
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help(), err=True)
        context.exit(MISUSE)
