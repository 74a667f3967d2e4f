from typing import Any

import click

from aicpu_extinfo.fuzzing.limits import DEFAULT_EXAMPLES, DEFAULT_TIMEOUT, read_duration, read_jobs, read_timeout
from aicpu_extinfo.phrases import dashed

from ..options import INDEX, PATH, StrictCommand, Value, out_option, runtime_option

_NEED_A_PARSER = ("records", "expect_patch", "ignore", "known", "replay")


@click.command("fuzz", cls=StrictCommand)
@click.option("--exec", "command_line", metavar="COMMAND", help="A parser that is started for each blob.")
@click.option("--harness", metavar="PROGRAM", type=PATH, help="A parser in our harness, which is much faster.")
@runtime_option("only where ge and device agree")
@click.option("--records", metavar="LIST", multiple=True, help="The record types that the parser reads. Default: all.")
@click.option("--expect-patch", metavar="FLAGS", help="The parser's updates must equal those of `patch FLAGS`.")
@click.option(
    "--ignore",
    metavar="NAME",
    multiple=True,
    help="Leave out a RULE, RULE:RECORD, RECORD.FIELD, exception:NAME, or a kind such as timeout.",
)
@click.option("--known", type=PATH, metavar="DIR", help="Saved findings that do not fail the run.")
@click.option("--examples", type=INDEX, help=f"How many to sample after the sweep. Default: {DEFAULT_EXAMPLES}.")
@click.option("--time", "seconds", type=Value("SECONDS", read_duration), help="Run for this long.")
@click.option("--jobs", type=Value("N", read_jobs), default="1", help="How many to run at once. Default: 1.")
@click.option("--seed", type=INDEX, default="0", help="The same seed gives the same run. Default: 0.")
@click.option(
    "--timeout",
    type=Value("SECONDS", read_timeout),
    default=DEFAULT_TIMEOUT,
    help=f"For one blob. Default: {DEFAULT_TIMEOUT:g}.",
)
@out_option("DIR", "Where to save findings. Default: fuzz-findings.", default="fuzz-findings")
@click.option("--replay", type=PATH, metavar="DIR", help="Run saved findings again, and nothing else.")
@click.option("--write-harness", type=PATH, metavar="DIR", help="Write the harness's C source.")
@click.option("--corpus", type=PATH, metavar="DIR", help="Write seeds and a dictionary for libFuzzer and AFL++.")
def command(**given: Any) -> int:
    """Test a blob parser: crashes, verdicts, values and updates.

    In COMMAND, {} or @@ is a file that holds the blob. Without it, the blob is standard input. {inputs}, {outputs} and
    {shape_type} describe the op, and {out} is a file for the updated blob. Exit 0 means accepted. Lines such as
    "extinfo: input 0 shape = [4, 8]" are compared with the blob. Each finding is shrunk and saved. Without --exec or
    --harness, our own parser is tested.

    \b
    Examples:
      extinfo fuzz --exec './parser {} {inputs} {outputs}' --runtime ge
      extinfo fuzz --write-harness h && cc -fsanitize=address parser.c h/*.c
      extinfo fuzz --harness ./a.out --runtime device --time 60
      extinfo fuzz --harness ./a.out --replay fuzz-findings
      extinfo fuzz --harness ./a.out --known accepted-findings
    """
    from ..fuzz_runs import Flags, run  # this loads Hypothesis, which `--help` must not wait for

    flags = Flags(**given)
    if flags.command_line is not None and flags.harness is not None:
        raise click.UsageError("give --exec or --harness, not both")
    for name in _NEED_A_PARSER:
        if flags.is_own_parser and given[name] not in (None, ()):
            raise click.UsageError(f"--{dashed(name)} needs a parser: give --exec or --harness")
    return run(flags)
