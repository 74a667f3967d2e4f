import os
import sys
from collections.abc import Iterable, Iterator

import click

from aicpu_extinfo.files.parallel import on_processes
from aicpu_extinfo.files.streams import name_of
from aicpu_extinfo.phrases import count, file_stem
from aicpu_extinfo.scanning import Found, scan_file

from ..options import StrictCommand, file_argument, format_option, out_option
from ..problems import Problems
from ..progress import progress
from ..terminal import Pen, emit, message
from ..views.found import found_json, found_table


@click.command("scan", cls=StrictCommand)
@file_argument
@out_option("DIR", "Save the blobs in this folder.")
@format_option("table", "json")
def command(path: str, out: str | None, style: str) -> int:
    """Find the blobs in any file.

    FILE may be a core dump, a memory dump, a launch-argument buffer, a library or an om2 model. The file may be
    compressed, or in a tar or zip archive.

    \b
    Examples:
      extinfo scan core.1234
      extinfo scan args.dump -o blobs --format json
    """
    problems, size = Problems(), 0

    def until_a_problem() -> Iterator[Found]:
        with problems.caught(), progress("reading", in_bytes=True) as advance:

            def on_progress(amount: int) -> None:
                nonlocal size
                size += amount
                advance(amount)

            yield from scan_file(path, on_processes, on_progress=on_progress, on_problem=problems.append)

    found: Iterable[Found] = until_a_problem()
    if out is not None and (found := list(found)):
        _save(found, out)
    if style == "json":
        emit(found_json(found))
    elif found := list(found):
        emit(found_table(Pen(sys.stdout), found))
    elif not problems:
        emit(["No blob was found."])
    if not size and not problems:
        message("note", f"{name_of(path)} is empty")
    return problems.report()


def _save(found: Iterable[Found], folder: str) -> None:
    from ..destinations import write_new_files

    files = {_file_name(each, number): bytes(each.blob) for number, each in enumerate(found)}
    old = sum(os.path.lexists(os.path.join(folder, name)) for name in files)
    write_new_files(folder, files)
    if not old:
        message("note", f"saved {count(len(files), 'blob')} in {folder}")
    elif old < len(files):
        message("note", f"saved {count(len(files) - old, 'blob')} in {folder}, which already held the other {old:,}")
    else:
        message("note", f"nothing was written: {folder} already holds the {count(old, 'blob')}")


def _file_name(found: Found, number: int) -> str:
    words = [str(found.offset), file_stem(found.blob.op_name or "")]
    if found.member:
        words.insert(0, f"{number}-{file_stem(found.member)}")
    if found.blob.is_faulty:
        words.append("damaged")
    return "-".join(filter(None, words)) + ".bin"
