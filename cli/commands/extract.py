from collections import Counter

import click

from aicpu_extinfo.words import file_stem

from ..destinations import write_new_files
from ..options import PATH, Command, out_option, selector_options
from ..sources import open_model_source
from ..streams import STDIN
from ..terminal import emit, message, printable


@click.command("extract", cls=Command)
@click.argument("path", metavar="MODEL", type=PATH, default=STDIN)
@out_option("DIR", "The folder to write to.", required=True)
@selector_options
def command(path: str, out: str, op: str | None, task: str | None) -> int:
    """Save a model's blobs as files.

    Each is named after its sub-model, task and op. No file is ever overwritten.

    \b
    Examples:
      extinfo extract model.om -o blobs
      extinfo extract model.om --op 'decoder/*' -o blobs
    """
    with open_model_source(path) as (source, model):
        tasks = model.select(op, task)
    files: dict[str, bytes] = {}
    uses: Counter[str] = Counter()
    for each in tasks:
        position = f"{each.submodel}-{each.position}"
        part = f".{uses[position]}" if uses[position] else ""  # an FFTS+ task can hold several blobs
        uses[position] += 1
        files[f"{position}{part}-{file_stem(each.name or '') or 'op'}.bin"] = each.data
    if files:
        emit(map(printable, write_new_files(out, files)))
    else:
        message("note", f"{source.label}: the model has no AICPU blobs")
    return source.report_unread()
