from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from aicpu_extinfo.words import count, hex_preview

from ..destinations import write_new_files
from ..options import INDEX, PATH, Command, out_option, runtime_option
from ..problems import FAULTY, FINE
from ..progress import progress
from ..terminal import Pen, emit, message
from ..views.table import table_lines

if TYPE_CHECKING:
    from aicpu_extinfo.fuzzing import Coverage, Defect, Target
    from aicpu_extinfo.strategies import Case


@click.command("fuzz", cls=Command)
@click.option("--exec", "command_line", metavar="COMMAND", help="The parser to test. Default: our own.")
@runtime_option
@click.option("--examples", type=click.IntRange(1), default=200, metavar="N", help="How many to try. Default: 200.")
@click.option("--seed", type=INDEX, default="0", help="The same seed gives the same run. Default: 0.")
@click.option("--timeout", type=click.FloatRange(0.01, 3600), default=2, metavar="SECONDS", help="Default: 2.")
@out_option("DIR", "Where to save findings. Default: fuzz-findings.", default="fuzz-findings")
@click.option("--corpus", type=PATH, metavar="DIR", help="Write seeds and a dictionary for libFuzzer and AFL++.")
def command(
    command_line: str | None,
    runtimes: Sequence[str],
    examples: int,
    seed: int,
    timeout: float,
    out: str,
    corpus: str | None,
) -> int:
    """Test a blob parser with generated blobs.

    In COMMAND, {} is a file that holds the blob; without it, the blob is standard input. {inputs}, {outputs} and
    {shape_type} describe the op. Exit 0 means accepted, and any other code rejected. A signal, a sanitizer's report, a
    time-out or a verdict unlike the runtime's is a finding, and is shrunk and saved. No shell is involved.

    \b
    Examples:
      extinfo fuzz
      extinfo fuzz --exec './parser {} {inputs} {outputs}' --runtime ge
      extinfo fuzz --corpus seeds
    """
    import tempfile

    from hypothesis.configuration import set_hypothesis_home_dir

    with tempfile.TemporaryDirectory(prefix="extinfo-") as scratch:
        set_hypothesis_home_dir(scratch)  # or it leaves a cache in the current folder
        from aicpu_extinfo import fuzzing

        target = (
            fuzzing.OwnParser() if command_line is None else fuzzing.Command(command_line, scratch, runtimes, timeout)
        )
        if corpus is not None:
            files = write_new_files(corpus, fuzzing.corpus_files(examples, seed))
            message("note", f"wrote {count(len(files) - 1, 'seed')} and the dictionary {files[-1]}")
        return FINE if corpus is not None and command_line is None else _fuzz(target, examples, seed, out)


def _fuzz(target: Target, examples: int, seed: int, folder: str) -> int:
    from aicpu_extinfo.fuzzing import Coverage, hunt

    pen, coverage = Pen(sys.stdout), Coverage()
    reports: list[list[str]] = []
    try:
        with progress("fuzzing", examples) as advance:

            def on_case(case: Case) -> None:
                coverage.add(case)
                advance(1)

            for defect in hunt(target, examples, seed, on_case):
                reports.append(_save(pen, target, defect, folder))
    except KeyboardInterrupt:
        message("note", "interrupted; what was found so far is saved")
        if not reports:
            raise
    finally:
        emit(line for report in reports for line in report)
    if not reports:
        emit(_coverage_lines(pen, coverage))
    verdict = count(len(reports), "finding") if reports else "no findings"
    emit([pen(f"{count(coverage.examples, 'example')} with seed {seed}: {verdict}", "error" if reports else "good")])
    return FAULTY if reports else FINE


def _save(pen: Pen, target: Target, defect: Defect, folder: str) -> list[str]:
    from aicpu_extinfo.fuzzing.corpus import file_name

    data = defect.case.data
    (path,) = write_new_files(folder, {file_name(defect.symptom.kind, data): data})
    return [
        pen.wrapped(f"{pen('finding:', 'error')} {pen(str(defect.symptom))}"),
        f"  blob: {hex_preview(data)}",
        f"  {pen(target.shell_line(defect.case, path), 'name')}",
        "",
    ]


def _coverage_lines(pen: Pen, coverage: Coverage) -> Iterator[str]:
    for subject, counts in (("record type", coverage.records), ("rule", coverage.rules)):
        rows = [(str(times), pen(name, "name")) for name, times in counts.items()]
        yield from table_lines(pen, ("examples", subject), rows, right_aligned=["examples"])
        yield ""
