"""The group of commands, and the one place where an error becomes a message and an exit code."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import click

from aicpu_extinfo import __version__
from aicpu_extinfo.errors import PROBLEMS

from .problems import MISUSE, report
from .terminal import message, printable, remark

_INTERRUPTED = 130
_COMMANDS = "parse validate patch diff shape new build explain fuzz info list extract log scan"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS.split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f".commands.{cmd_name}", __package__).command
        return command

    def main(self, args: Sequence[str] | None = None, *more: Any, **settings: Any) -> NoReturn:
        # On Windows, click would expand the pattern of `--op *` into file names. We expand only paths.
        settings |= {"standalone_mode": False, "windows_expand_args": False}
        try:
            code = super().main(args, *more, **settings)
        except click.UsageError as error:
            message("error", error.format_message().replace("\n\t", " "))  # click puts each choice on a line
            remark(f"Try '{printable(error.ctx.command_path) if error.ctx else 'extinfo'} --help'.")
            code = MISUSE
        except click.Abort:
            code = _INTERRUPTED
        except PROBLEMS as problem:
            code = report(problem)
        raise SystemExit(code or 0)


@click.group(
    "extinfo", cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, message="extinfo %(version)s")
@click.pass_context
def extinfo(context: click.Context) -> None:
    """Read, check and edit the AICPU ext-info blobs of the Ascend stack.

    extinfo also reads .om models, and the logs of failed jobs. For the flags of a command, run `extinfo COMMAND -h`.

    \b
    Exit codes:
      0  success
      1  a check failed, an edit was refused, or `diff` found a difference
      2  the command line is wrong, or a file cannot be read

    \b
    Examples:
      extinfo parse blob.bin
      extinfo validate blobs/ model.om
      extinfo patch blob.bin --repair -o good.bin
      extinfo list model.om
      extinfo log ~/ascend/log
    """
    if context.invoked_subcommand is None:
        remark(context.get_help())
        context.exit(MISUSE)
