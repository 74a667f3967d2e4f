import sys
from collections.abc import Iterable, Iterator

import click

from aicpu_extinfo import magic
from aicpu_extinfo.scanning import Found, scan, scan_archive, scan_file
from aicpu_extinfo.words import count, file_stem

from ..destinations import write_new_files
from ..options import Command, file_argument, format_option, out_option
from ..problems import FINE, PROBLEMS, Problem, blaming, report
from ..searching import search
from ..streams import MAX_PIPED_SIZE, label_of, open_binary, seekable
from ..terminal import Pen, emit, message
from ..views.found import found_json, found_table


@click.command("scan", cls=Command)
@file_argument
@out_option("DIR", "Save the blobs in this folder.")
@format_option("table", "json")
def command(path: str, out: str | None, style: str) -> int:
    """Find the blobs in any file.

    FILE may be a core dump, a memory dump, a launch-argument buffer, a library or an om2 archive.

    \b
    Examples:
      extinfo scan core.1234
      extinfo scan args.dump -o blobs --format json
    """
    problems: list[Problem] = []

    def until_a_problem() -> Iterator[Found]:
        try:
            yield from _scan(path)
        except PROBLEMS as problem:
            problems.append(problem)

    found: Iterable[Found] = until_a_problem()
    if out is not None and (found := list(found)):
        write_new_files(out, {_file_name(each, number): each.blob.to_bytes() for number, each in enumerate(found)})
        message("note", f"saved {count(len(found), 'blob')} in {out}")
    if style == "json":
        emit(found_json(found))
    elif not emit(found_table(Pen(sys.stdout), found)) and not problems:
        emit(["No blob was found."])
    return max(map(report, problems), default=FINE)


def _scan(path: str) -> Iterator[Found]:
    label = label_of(path)
    with blaming(label), open_binary(path) as file:
        head = file.read(len(magic.ZIP))
        if head == magic.ZIP:
            message("note", f"{label}: scanning the archive's members; this is untried on a real om2 file")
            with seekable(file, head, MAX_PIPED_SIZE) as archive:
                yield from scan_archive(archive)
        else:
            yield from search(path, file, scan, scan_file, head)


def _file_name(found: Found, number: int) -> str:
    member = f"{number}-{file_stem(found.member)}" if found.member else ""
    return "-".join(filter(None, (member, str(found.offset), file_stem(found.blob.op_name or "")))) + ".bin"
