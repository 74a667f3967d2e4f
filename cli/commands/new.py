import click

from aicpu_extinfo.patching import Edits, new
from aicpu_extinfo.producers import PRODUCERS

from ..destinations import write_binary
from ..edit_options import edit_options
from ..options import INDEX, Command, choice, dtypes_option, from_option, out_option


@click.command("new", cls=Command)
@click.option("--producer", type=choice(*PRODUCERS), required=True, help="Whose record order, padding and defaults.")
@click.option("--inputs", type=INDEX, help="How many inputs. Default: as many as the edits need.")
@click.option("--outputs", type=INDEX, help="How many outputs. Default: the same.")
@edit_options
@out_option("FILE", "Write the blob here. Default: standard output.")
@click.option("--force", is_flag=True, help="Write what the runtime would reject or ignore.")
@from_option
@dtypes_option
def command(
    producer: str,
    inputs: int | None,
    outputs: int | None,
    edits: Edits,
    out: str | None,
    force: bool,
    text_form: str | None,
    dtypes: str,
) -> None:
    """Make a blob as a producer would.

    It takes the edit flags of `patch`. A tensor that no edit names is a float32 scalar.

    \b
    Examples:
      extinfo new --producer ge-cpu --inputs 2 --outputs 1 -o blob.bin
      extinfo new --producer aclnn --op-name Cast --input 0 --shape 2,3 \\
          --output 0 --shape 2,3 --dtype int32 | extinfo parse
    """
    write_binary(out, [new(producer, edits, inputs=inputs, outputs=outputs, dtypes=dtypes, force=force).to_bytes()])
