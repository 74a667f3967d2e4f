"""The flags that commands share."""

import sys
from collections.abc import Callable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from aicpu_extinfo.arguments import DTYPE_CHOICES, DTypeChoice, read_index
from aicpu_extinfo.errors import ExtInfoError
from aicpu_extinfo.files.streams import STDIN
from aicpu_extinfo.forms import FORMS, Form
from aicpu_extinfo.runtimes import RUNTIMES

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Callback = Callable[..., Any]
Decorator = Callable[[Callback], Callback]

FLAG_ORDER = "extinfo.flag_order"
_OUTPUT_IS_A_TENSOR = "--output means an output tensor; use -o to name the file to write"


class StrictCommand(click.Command):
    """Remembers the order of its flags, and refuses one that is given twice, where click would keep the last."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = self._flags_in(ctx, args)
        if not ctx.resilient_parsing:  # it is on while a shell completes the line
            _refuse_repeated(ctx, given)
        ctx.meta[FLAG_ORDER] = [param.name for param in given]
        return super().parse_args(ctx, args)

    def _flags_in(self, ctx: click.Context, args: list[str]) -> list[click.Parameter]:
        try:
            _, _, in_order_given = self.make_parser(ctx).parse_args(list(args))
        except click.NoSuchOption as error:
            if error.option_name != "--output":
                raise
            raise click.UsageError(self._advice_on_output(), ctx) from None
        return in_order_given

    def _advice_on_output(self) -> str:
        if any("-o" in param.opts for param in self.params):
            return _OUTPUT_IS_A_TENSOR
        return f"{_OUTPUT_IS_A_TENSOR}, in the commands that write files"


def _refuse_repeated(ctx: click.Context, given: Iterable[click.Parameter]) -> None:
    seen = set()
    for param in given:
        if param in seen and not param.multiple:
            raise click.UsageError(f"{'/'.join(param.opts + param.secondary_opts)} is given more than once", ctx)
        seen.add(param)


class Value(click.ParamType):  # type: ignore[type-arg]
    """A flag's value, read by the library."""

    def __init__(self, name: str, read: Callable[[str], object], completions: Iterable[str] = ()) -> None:
        self.name, self._read, self._completions = name, read, completions

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._read(value)
        except ExtInfoError as error:
            self.fail(str(error), param, ctx)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        return [CompletionItem(name) for name in self._completions if name.startswith(incomplete)]


def _read_output_index(text: str) -> int:
    if not text.strip().lstrip("+-")[:1].isdigit() or "." in text:
        raise ExtInfoError(f"expected an index, found {text!r}: {_OUTPUT_IS_A_TENSOR}")
    return read_index(text)


INDEX, OUTPUT_INDEX = Value("N", read_index), Value("N", _read_output_index)
PATH = click.Path(readable=False)  # opening a file is what checks it


def choice(*names: str) -> "click.Choice[str]":  # click 8.1 cannot evaluate this
    return click.Choice(names, case_sensitive=False)


def stacked(*decorators: Decorator) -> Decorator:
    def decorate(callback: Callback) -> Callback:
        for decorator in reversed(decorators):
            callback = decorator(callback)
        return callback

    return decorate


def format_option(*names: str) -> Decorator:
    return click.option("--format", "style", type=choice(*names), default=names[0], help=f"Default: {names[0]}.")


def out_option(metavar: str, help: str, **settings: Any) -> Decorator:
    return click.option("-o", "--out-file", "out", type=PATH, metavar=metavar, help=help, **settings)


def _expanded(context: click.Context, parameter: click.Parameter, paths: tuple[str, ...]) -> tuple[str, ...]:
    """The shells of Windows leave wildcards to the program."""
    if sys.platform != "win32":
        return paths
    from glob import glob

    return tuple(each for path in paths for each in (glob(path) if "*" in path or "?" in path else None) or [path])


def paths_argument(metavar: str) -> Decorator:
    return click.argument("paths", metavar=metavar, type=PATH, nargs=-1, callback=_expanded)


def runtime_option(default: str) -> Decorator:
    help = f"Use the rules of this runtime. You can repeat the flag. Default: {default}."
    return click.option("--runtime", "runtimes", type=choice(*RUNTIMES), multiple=True, help=help)


def force_option(help: str = "Write the result even if the runtime would reject it or ignore the edit.") -> Decorator:
    return click.option("--force", is_flag=True, help=help)


file_argument = click.argument("path", metavar="[FILE]", type=PATH, default=STDIN)
from_option = click.option(
    "--from", "form", type=choice(*FORMS), help="The form of the input blob. auto detects which text form it is."
)
dtypes_option = click.option(
    "--dtypes",
    type=choice(*DTYPE_CHOICES),
    default="auto",
    help="How the blob numbers its dtypes. Default: as its producer does.",
)
selector_options = stacked(
    click.option("--op", metavar="PATTERN", help="In a model, choose ops by name or type. Wildcards such as * work."),
    click.option("--task", metavar="[SUBMODEL:]N", help="In a model, choose a task by the number that `list` shows."),
)


class InputFlags(NamedTuple):
    """The flags that say how to read an input, and which of a model's blobs."""

    form: Form | None
    dtypes: DTypeChoice
    op: str | None
    task: str | None

    @property
    def selects(self) -> bool:
        return self.op is not None or self.task is not None


def input_options(callback: Callback) -> Callback:
    """Gives the command one argument, `input_flags`, for those flags."""

    @stacked(from_option, dtypes_option, selector_options)
    @wraps(callback)
    def with_input_flags(**arguments: Any) -> Any:
        return callback(input_flags=InputFlags(*map(arguments.pop, InputFlags._fields)), **arguments)

    return with_input_flags
