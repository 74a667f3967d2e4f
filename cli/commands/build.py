import click

from aicpu_extinfo.jsonform import MAX_JSON_SIZE, from_json
from aicpu_extinfo.patching import require_valid

from ..destinations import write_binary
from ..options import PATH, Command, dtypes_option, out_option
from ..problems import blaming
from ..streams import STDIN, label_of, open_binary


@click.command("build", cls=Command)
@click.argument("path", metavar="[JSON]", type=PATH, default=STDIN)
@out_option("FILE", "Write the blob here. Default: standard output.")
@click.option("--force", is_flag=True, help="Write a blob that fails `validate`.")
@dtypes_option
def command(path: str, out: str | None, force: bool, dtypes: str) -> None:
    """Turn JSON back into a blob.

    The inverse of `parse --format json`. Offsets and lengths are worked out anew.

    \b
    Examples:
      extinfo build blob.json -o blob.bin
      extinfo parse blob.bin --format json | jq '.records[0].name = "Cast"' \\
          | extinfo build > new.bin
    """
    with blaming(label_of(path)), open_binary(path) as file:
        blob = from_json(file.read(MAX_JSON_SIZE + 1), dtypes)
        if not force:
            require_valid(blob)
    write_binary(out, [blob.to_bytes()])
