import click

from aicpu_extinfo.arguments import DTypeChoice
from aicpu_extinfo.editing.building import build
from aicpu_extinfo.errors import Blame
from aicpu_extinfo.files.streams import STDIN, name_of, open_binary
from aicpu_extinfo.rules.validator import validate

from ..destinations import write_file
from ..options import PATH, StrictCommand, dtypes_option, force_option, out_option
from ..overwriting import require_safe
from ..views.new_findings import warn_of


@click.command("build", cls=StrictCommand)
@click.argument("path", metavar="[JSON]", type=PATH, default=STDIN)
@out_option("FILE", "Write the blob to this file. Default: standard output.")
@force_option("Write the blob even if it fails `validate`, or if a reader would see other dtypes than the JSON has.")
@dtypes_option
def command(path: str, out: str | None, force: bool, dtypes: DTypeChoice) -> None:
    """Turn JSON back into a blob.

    `build` reads the JSON that `parse --format json` writes. `build` calculates all offsets and lengths itself.

    \b
    Examples:
      extinfo build blob.json -o blob.bin
      extinfo parse blob.bin --format json | jq '.records[0].name = "Cast"' \\
          | extinfo build > new.bin
    """
    with Blame(name_of(path)), open_binary(path) as file:
        blob = build(file, dtypes=dtypes, force=force)
    require_safe(out, "blob", [path])
    write_file(out, [bytes(blob)])
    warn_of(validate(blob), "the new blob")
