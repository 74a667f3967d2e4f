from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import click

from aicpu_extinfo.arguments import read_index
from aicpu_extinfo.errors import BadValueError
from aicpu_extinfo.files.kinds import has_model_suffix
from aicpu_extinfo.files.streams import STDIN
from aicpu_extinfo.gate.discovery import files_to_check
from aicpu_extinfo.gate.file_check import CheckOptions
from aicpu_extinfo.gate.results import OpFact, Result
from aicpu_extinfo.gate.run import described_op, stream_results
from aicpu_extinfo.gate.settings import NearestSettings, Settings, read_settings
from aicpu_extinfo.meaning.op import DataFile
from aicpu_extinfo.records import SHAPE_TYPES, ShapeType
from aicpu_extinfo.rules.table import RULES, rule_named
from aicpu_extinfo.runtimes import Runtime
from aicpu_extinfo.tensor import Side

from ..inputs import hint_at_form
from ..options import (
    INDEX,
    PATH,
    InputFlags,
    StrictCommand,
    Value,
    choice,
    input_options,
    paths_argument,
    runtime_option,
)
from ..problems import FAILED, FINE, describe, exit_code
from ..progress import progress
from ..terminal import Pen, emit, message
from ..views.check_notes import not_compared_note, unused_baseline_note
from ..views.findings import is_reported, json_report, text_report

_RULE = Value("RULE", lambda name: rule_named(name).name, RULES)
_STYLES_BY_SUFFIX = {".sarif": "sarif", ".sarif.json": "sarif", ".json": "json", ".xml": "junit"}


def _data_flag(side: Side) -> Value:
    def read(text: str) -> DataFile:
        position, _, path = text.partition("=")
        if not path:
            raise BadValueError(f"expected N=FILE, such as 0={side}0.bin, found {text!r}")
        index, size = read_index(position), os.path.getsize(path)
        if not os.path.isfile(path):
            raise BadValueError(f"{path} is not a regular file, so it has no size to check")
        return DataFile(side, index, path, size)

    return Value("N=FILE", read)


@click.command("validate", cls=StrictCommand)
@paths_argument("[PATH]...")
@click.option("--inputs", type=INDEX, help="How many inputs the op has.")
@click.option("--outputs", type=INDEX, help="How many outputs the op has.")
@click.option(
    "--shape-type", type=Value("TYPE", ShapeType.value.read, SHAPE_TYPES.names.values()), help="The op's shape type."
)
@runtime_option("ge and device")
@click.option("--strict/--no-strict", default=None, help="Fail on a warning too.")
@click.option("--ignore", type=_RULE, multiple=True, help="Skip this rule. `extinfo explain` lists the rules.")
@click.option("--input-data", type=_data_flag("input"), multiple=True, help="Check that FILE has the size of input N.")
@click.option(
    "--output-data", type=_data_flag("output"), multiple=True, help="Check that FILE has the size of output N."
)
@click.option(
    "--glob", metavar="G", multiple=True, help="In a folder, check the files that match. Default: *.bin and models."
)
@click.option("--exclude", metavar="G", multiple=True, help="In a folder, skip the files and folders that match.")
@click.option("--force-exclude", is_flag=True, help="Apply --glob and --exclude to the files that you name too.")
@click.option("--config", type=PATH, metavar="FILE", help="Use this settings file for every PATH.")
@click.option("--isolated", is_flag=True, help="Read no settings file.")
@click.option("--baseline", type=PATH, metavar="FILE", help="Fail on an AICPU op that this file does not have.")
@click.option("--write-baseline", type=PATH, metavar="FILE", help="Record the AICPU ops in FILE, and check nothing.")
@click.option(
    "--format",
    "style",
    type=choice("text", "json", "junit", "sarif", "github"),
    help="Default: text. With --report, the suffix of FILE chooses the format.",
)
@click.option("--report", type=PATH, metavar="FILE", help="Write the report to FILE, and still print the text.")
@input_options
def command(
    paths: Sequence[str],
    inputs: int | None,
    outputs: int | None,
    shape_type: int | None,
    input_data: Sequence[DataFile],
    output_data: Sequence[DataFile],
    force_exclude: bool,
    config: str | None,
    isolated: bool,
    write_baseline: str | None,
    style: str | None,
    report: str | None,
    input_flags: InputFlags,
    **overrides: bool | str | Sequence[str] | Sequence[Runtime] | None,
) -> int:
    """Tell whether the runtime will accept a blob.

    Each PATH is a blob, a model or a folder. An error means that a runtime rejects the blob, or that your settings
    forbid an op. The exit code is then 1. A warning means that the blob is accepted, but is probably wrong.

    A model needs no flags, because its graph describes each op. A bare blob does not describe its op. To check that a
    bare blob fits its op, give --inputs, --outputs and --shape-type.

    \b
    Examples:
      extinfo validate model.om
      extinfo validate blob.bin --inputs 2 --outputs 1
      extinfo validate build/ --strict --report extinfo.xml
      extinfo validate models/ --write-baseline aicpu-baseline.toml
    """
    flags = {name: value for name, value in overrides.items() if value not in (None, ())}
    paths = paths or [STDIN]
    if write_baseline is not None:
        flags.pop("baseline", None)  # the note about the baseline is about what the settings files say
        return _write_baseline(write_baseline, paths, _settings(config, isolated, flags))
    settings = _settings(config, isolated, flags)
    data_files = (*input_data, *output_data)
    op = described_op(inputs, outputs, shape_type, data_files)
    options = CheckOptions(op, input_flags.form or "binary", input_flags.dtypes, input_flags.op, input_flags.task)
    results = _Announced(stream_results(paths, settings, options, force_exclude=force_exclude, parallel=True))
    if report in (None, "-"):
        emit(_lines(style or "text", Pen(sys.stdout), results))
    else:
        _write_report(str(report), style, results, [*paths, *(file.name for file in data_files)], settings)
    if results.not_compared:
        message("note", not_compared_note(results.not_compared))
    _name_settings(settings)
    return results.code


def _settings(config: str | None, isolated: bool, flags: dict[str, Any]) -> Settings | NearestSettings:
    if isolated and config is not None:
        raise click.UsageError("give --config or --isolated, not both")
    if isolated:
        return Settings(**flags)
    if config is None:
        return NearestSettings(**flags)
    return read_settings(config)._replace(**flags)


def _name_settings(settings: Settings | NearestSettings) -> None:
    if isinstance(settings, NearestSettings):
        for file in settings.used:
            message("note", f"used the settings in {file}")


def _files_of(settings: Settings | NearestSettings) -> list[str | None]:
    """The settings and baselines that have been read so far."""
    if isinstance(settings, Settings):
        return [settings.file, settings.baseline]
    return [settings.overrides.get("baseline"), *(file for each in settings.used.values() for file in _files_of(each))]


class _Announced:
    """The results, with their problems and notes told on standard error as they pass, and their exit code kept."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._results, self.code = results, FINE
        self.not_compared: Counter[tuple[OpFact, ...]] = Counter()  # of the blobs that passed

    def __iter__(self) -> Iterator[Result]:
        with progress("checking files") as advance:
            for result in self._results:
                advance(1)
                self._announce(result)
                yield result

    def _announce(self, result: Result) -> None:
        if not result.ok:
            self.code = max(self.code, FAILED)
            hint_at_form(result.source, result.likely_form)
        elif result.not_compared:
            self.not_compared[result.not_compared] += 1
        if result.error:
            self.code = max(self.code, exit_code(result.error))
            message("error", f"{result.source}: {describe(result.error)}")
        if result.slices > 1 and not result.task:
            message("note", f"{result.source}: read as {result.slices} slices, which only an FFTS+ task may have")
        for note in result.notes:
            message("note", f"{result.source}: {note}")


def _lines(style: str, pen: Pen, results: Iterable[Result]) -> Iterable[str]:
    if style == "text":
        return text_report(pen, results)
    report: Callable[[Pen, Iterable[Result]], Iterable[str]] = json_report
    if style != "json":
        from ..views.ci_reports import github_report, junit_report, sarif_report

        report = {"junit": junit_report, "sarif": sarif_report, "github": github_report}[style]
    return report(pen, filter(is_reported, results))


def _write_report(
    path: str,
    style: str | None,
    announced: Iterable[Result],
    inputs: Sequence[str],
    settings: Settings | NearestSettings,
) -> None:
    from ..destinations import write_file
    from ..overwriting import require_safe

    if path.lower().endswith(".bin") or has_model_suffix(path):  # as when a shell expands `--report *.bin`
        raise click.UsageError(f"--report would overwrite {path}, which looks like an input")
    require_safe(path, "report", inputs)
    results = list(announced)
    require_safe(path, "report", [*{result.source for result in results}, *_files_of(settings)])
    by_suffix = (each for suffix, each in _STYLES_BY_SUFFIX.items() if path.lower().endswith(suffix))
    lines = _lines(style or next(by_suffix, "text"), Pen(), results)
    try:
        write_file(path, (f"{line}\n".encode() for line in lines), is_text=True)
    finally:
        emit(text_report(Pen(sys.stdout), results))


def _write_baseline(path: str, paths: Sequence[str], settings: Settings | NearestSettings) -> int:
    from aicpu_extinfo.gate.baselines import baseline_text

    from ..destinations import write_file
    from ..locks import taking_turns
    from ..overwriting import require_safe

    files = list(files_to_check(paths, settings))
    require_safe(path, "report", files)
    with taking_turns([path]) as stamps:
        write_file(path, [baseline_text(files, path).encode()], is_text=True, stamp=stamps[path])
    _name_settings(settings)
    message("note", f"recorded the AICPU ops in {path}")
    _point_out_unused_baseline(path, files, settings)
    return FINE


def _point_out_unused_baseline(path: str, files: Sequence[str], settings: Settings | NearestSettings) -> None:
    from ..destinations import descriptor_named

    if descriptor_named(path) is not None:
        return
    models = list(filter(has_model_suffix, files)) or files
    for folder in dict.fromkeys(map(os.path.dirname, models)):
        here = settings.of_folder(folder)
        if here.baseline is None or os.path.realpath(here.baseline) != os.path.realpath(path):
            message("note", unused_baseline_note(path, here))
            return
