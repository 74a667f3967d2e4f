from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from aicpu_extinfo import magic, numbering_of, producer_of
from aicpu_extinfo.meaning import TensorMeaning, tensor_meanings
from aicpu_extinfo.records import SHAPE_RECORDS
from aicpu_extinfo.tensor import SIDES, Side
from aicpu_extinfo.words import bracketed, count, file_stem

from ..options import Command, file_argument, format_option, out_option
from ..problems import FINE, PROBLEMS, Problem, blaming, report
from ..searching import search
from ..streams import MAX_PIPED_SIZE, label_of, open_binary, seekable
from ..terminal import Pen, emit, message

if TYPE_CHECKING:
    from aicpu_extinfo.scanning import Found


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
        from ..destinations import write_new_files

        write_new_files(out, {_file_name(each, number): each.blob.to_bytes() for number, each in enumerate(found)})
        message("note", f"saved {count(len(found), 'blob')} in {out}")
    if style == "json":
        from ..views.jsontext import json_lines

        emit(json_lines(map(_json, found)))
    elif not emit(_table(Pen(sys.stdout), found)) and not problems:
        emit(["No blob was found."])
    return max(map(report, problems), default=FINE)


def _scan(path: str) -> Iterator[Found]:
    from aicpu_extinfo.scanning import scan, scan_archive, scan_file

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


def _tensors(found: Found, side: Side) -> Iterable[TensorMeaning]:
    record = found.blob.find(SHAPE_RECORDS[side])
    return tensor_meanings(record, numbering_of(found.blob), found.blob.shape_type) if record else ()


def _producer(found: Found) -> str | None:
    producer = producer_of(found.blob)
    return producer.name if producer else None


def _json(found: Found) -> dict[str, object]:
    from aicpu_extinfo.jsonform import exact

    members = {"offset": found.offset, "size": len(found.blob), "member": found.member}
    return (
        members
        | {"producer": _producer(found), "op_name": found.blob.op_name}
        | {
            f"{side}s": [
                {"dtype": each.numbering.label(each.tensor.dtype), "shape": each.shape and list(map(exact, each.shape))}
                for each in _tensors(found, side)
            ]
            for side in SIDES
        }
    )


def _brief(meaning: TensorMeaning) -> str:
    return "?" if meaning.shape is None else bracketed(meaning.shape)


def _table(pen: Pen, found: Iterable[Found]) -> Iterable[str]:
    from ..views.table import table_lines

    rows = []
    for each in found:
        shapes = " -> ".join(" ".join(map(_brief, _tensors(each, side))) or "none" for side in SIDES)
        offset = f"{each.member}+{each.offset}" if each.member else str(each.offset)
        name = pen(each.blob.op_name or "", "name")
        rows.append((pen(offset), str(len(each.blob)), _producer(each) or "", name, pen(shapes, "number")))
    if not rows:
        return []
    return table_lines(pen, ("offset", "size", "producer", "name", "shapes"), rows, right_aligned=("offset", "size"))
