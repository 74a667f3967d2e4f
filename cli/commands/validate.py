import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

import click

from aicpu_extinfo import RULES, BadValueError, DataFile, Op
from aicpu_extinfo.op import UNKNOWN_OP
from aicpu_extinfo.records import ShapeType
from aicpu_extinfo.rules import rule_named
from aicpu_extinfo.tensor import SIDES, Side
from aicpu_extinfo.validation import described

from ..checking import Check, Result
from ..options import (
    INDEX,
    PATH,
    Command,
    Value,
    field_value,
    format_option,
    read_index,
    reading_options,
    runtime_option,
)
from ..problems import FINE, MISUSE
from ..sources import Reading
from ..streams import STDIN
from ..terminal import Pen, emit, message
from ..views.findings import json_report, text_report

_DEFAULT_GLOBS = ("*.bin", "*.om")


def _read_data_flag(text: str) -> tuple[int, str]:
    position, _, path = text.partition("=")
    if not path:
        raise BadValueError(f"expected N=FILE, such as 0=input0.bin, found {text!r}")
    return read_index(position), path


_DATA = Value("N=FILE", _read_data_flag)
_RULE = Value("RULE", lambda name: rule_named(name).name, RULES)


@click.command("validate", cls=Command)
@click.argument("paths", metavar="[PATH]...", type=PATH, nargs=-1)
@click.option("--inputs", type=INDEX, help="How many inputs the op has.")
@click.option("--outputs", type=INDEX, help="How many outputs the op has.")
@click.option("--shape-type", type=field_value("TYPE", ShapeType.value), help="The op's shape type.")
@runtime_option
@click.option("--strict", is_flag=True, help="Fail on a warning too.")
@click.option("--ignore", type=_RULE, multiple=True, help="Leave a rule out; `extinfo explain` lists them.")
@click.option("--input-data", type=_DATA, multiple=True, help="Check a raw tensor file's size against an input.")
@click.option("--output-data", type=_DATA, multiple=True, help="The same for an output.")
@click.option("--glob", "globs", metavar="G", multiple=True, help="In a folder, these files, not *.bin and *.om.")
@click.option("--exclude", "excludes", metavar="G", multiple=True, help="In a folder, not these files or folders.")
@format_option("text", "json", "junit", "sarif", "github")
@click.option("--report", type=PATH, metavar="FILE", help="Write --format there, and keep the text on the console.")
@reading_options
def command(
    paths: Sequence[str],
    inputs: int | None,
    outputs: int | None,
    shape_type: int | None,
    runtimes: Sequence[str],
    strict: bool,
    ignore: Sequence[str],
    input_data: Sequence[tuple[int, str]],
    output_data: Sequence[tuple[int, str]],
    globs: Sequence[str],
    excludes: Sequence[str],
    style: str,
    report: str | None,
    reading: Reading,
) -> int:
    """Tell whether the runtime will take a blob.

    Each PATH is a blob, a model or a folder. An error is what a runtime rejects, and exits 1; a warning is legal but
    suspect. What the flags leave open about the op is not checked. A model needs no flags: its graph has the facts.

    \b
    Examples:
      extinfo validate blob.bin --inputs 2 --outputs 1
      extinfo validate model.om
      extinfo validate build/ --strict --format junit --report extinfo.xml
      extinfo validate blob.bin --input-data 0=x.bin
    """
    if report and (report in set(paths) - {STDIN} or report.lower().endswith((".bin", ".om"))):
        raise click.UsageError(f"--report would overwrite {report}, which looks like an input")
    op = described(UNKNOWN_OP, inputs, outputs, shape_type)
    check = Check(_with_data(op, input_data, output_data), runtimes, ignore, strict, reading)
    code = FINE

    def announced(results: Iterable[Result]) -> Iterator[Result]:
        nonlocal code
        for result in results:
            if result.code:
                code = max(code, result.code)
                for level, text in (("error", result.problem), ("note", result.hint)):
                    if text:
                        message(level, f"{result.source}: {text}")
            yield result

    results: Iterable[Result] = announced(_check_all(check, paths or [STDIN], globs or _DEFAULT_GLOBS, excludes))
    if report in (None, "-"):
        emit(_formatter(style)(Pen(sys.stdout), results))
        for _ in results:  # what is left after a closed pipe still decides the exit code
            pass
    else:
        from ..destinations import write_file

        results = list(results)
        emit(text_report(Pen(sys.stdout), results))
        write_file(str(report), (f"{line}\n".encode() for line in _formatter(style)(Pen(), results)))
    return code


def _with_data(op: Op, *flags: Sequence[tuple[int, str]]) -> Op:
    files = [_data_file(side, *flag) for side, given in zip(SIDES, flags, strict=True) for flag in given]
    return op._replace(data_files=tuple(files)) if files else op


def _data_file(side: Side, position: int, path: str) -> DataFile:
    size = os.path.getsize(path)
    if not os.path.isfile(path):
        raise BadValueError(f"{path} is not a regular file, so it has no size to check")
    return DataFile(side, position, path, size)


def _formatter(style: str) -> Callable[[Pen, Iterable[Result]], Iterable[str]]:
    if style in ("text", "json"):
        return text_report if style == "text" else json_report
    from ..views import ci_reports

    return {"junit": ci_reports.junit_report, "sarif": ci_reports.sarif_report, "github": ci_reports.github_report}[
        style
    ]


def _check_all(check: Check, paths: Sequence[str], globs: Sequence[str], excludes: Sequence[str]) -> Iterator[Result]:
    if len(paths) == 1 and not os.path.isdir(paths[0]):
        yield from check((paths[0], False))
        return
    from ..folders import files_in
    from ..parallel import ordered_map
    from ..progress import progress

    empty_folders = []

    def files() -> Iterator[tuple[str, bool]]:
        for path in paths:
            if path == STDIN or not os.path.isdir(path):
                yield path, False
                continue
            found = None
            for found in files_in(path, globs, excludes):
                yield found, True
            if found is None:
                empty_folders.append(path)

    may_spread = all(path != STDIN and (os.path.isfile(path) or os.path.isdir(path)) for path in paths)  # no pipes
    with progress("checking files") as advance:
        for results in ordered_map(check, files(), may_spread=may_spread):
            advance(1)
            yield from results
    for folder in empty_folders:
        yield Result(folder, MISUSE, problem=f"no file in this folder matches {' or '.join(globs)}; see --glob")
