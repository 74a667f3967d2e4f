from collections.abc import Sequence

import click

from aicpu_extinfo.errors import Blame
from aicpu_extinfo.files.streams import STDIN
from aicpu_extinfo.meaning.op import TaskLike
from aicpu_extinfo.phrases import file_stem
from aicpu_extinfo.sources import load_model

from ..destinations import write_new_files
from ..options import PATH, StrictCommand, out_option, selector_options
from ..problems import Problems
from ..terminal import emit, message, printable
from ..views.tasks import unique_places


@click.command("extract", cls=StrictCommand)
@click.argument("path", metavar="MODEL", type=PATH, default=STDIN)
@out_option("DIR", "The folder to write to.", required=True)
@selector_options
def command(path: str, out: str, op: str | None, task: str | None) -> int:
    """Save a model's blobs as files.

    Each file is named after the blob's sub-model, task and op, such as 0-3-head_cast.bin. No file is ever overwritten.

    \b
    Examples:
      extinfo extract model.om -o blobs
      extinfo extract model.om --op 'decoder/*' -o blobs
    """
    unread = Problems()
    source = load_model(path, on_unread=unread.append, may_stay_open=True)
    with Blame(source.name):
        files = _blobs_by_file_name(source.model.select(op, task))
    if files:
        emit(map(printable, write_new_files(out, files)))
    else:
        message("note", f"{source.name}: the model has no AICPU blobs")
    return unread.report()


def _blobs_by_file_name(tasks: Sequence[TaskLike]) -> dict[str, bytes]:
    files = {}
    for task, place in zip(tasks, unique_places(tasks), strict=True):
        op_name = file_stem(task.name or "") or "op"
        files[f"{place}-{op_name}.bin"] = task.data
    return files
