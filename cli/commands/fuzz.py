from __future__ import annotations

import os
import shlex
import sys
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import aicpu_extinfo as ext  # `ext.fuzzing` loads Hypothesis, and only when it is used
from aicpu_extinfo.errors import PROBLEMS, Blame, UnreadableError, blamed
from aicpu_extinfo.phrases import count, dashed

from ..destinations import write_new_files
from ..options import INDEX, PATH, StrictCommand, out_option, runtime_option
from ..problems import FAILED, FINE, describe
from ..progress import progress
from ..terminal import Pen, emit, message
from ..views.defects import Files, Report, coverage_lines

if TYPE_CHECKING:
    from aicpu_extinfo.fuzzing import Defect, External, JudgeFlags, Target
    from aicpu_extinfo.strategies import Case

_MOST = 0.75  # of the blobs that the parser accepted


class _Flags(NamedTuple):
    command_line: str | None
    harness: str | None
    runtimes: tuple[ext.Runtime, ...]
    records: tuple[str, ...]
    expect_patch: str | None
    ignore: tuple[str, ...]
    known: str | None
    examples: int | None
    seconds: float | None
    jobs: int
    seed: int
    timeout: float
    out: str
    replay: str | None
    write_harness: str | None
    corpus: str | None

    @property
    def is_own_parser(self) -> bool:
        return self.command_line is None and self.harness is None

    @property
    def samples(self) -> int:
        return ext.fuzzing.DEFAULT_EXAMPLES if self.examples is None else self.examples

    @property
    def judging(self) -> JudgeFlags:
        return ext.fuzzing.JudgeFlags(self.runtimes, self.expect_patch, self.records, self.ignore)


@click.command("fuzz", cls=StrictCommand)
@click.option("--exec", "command_line", metavar="COMMAND", help="A parser that is started for each blob.")
@click.option("--harness", metavar="PROGRAM", type=PATH, help="A parser in our harness, which is much faster.")
@runtime_option("only where ge and device agree")
@click.option("--records", metavar="LIST", multiple=True, help="The record types that the parser reads. Default: all.")
@click.option("--expect-patch", metavar="FLAGS", help="The parser's updates must equal those of `patch FLAGS`.")
@click.option(
    "--ignore",
    metavar="NAME",
    multiple=True,
    help="Leave out a RULE, RULE:RECORD, RECORD.FIELD, or a kind such as timeout.",
)
@click.option("--known", type=PATH, metavar="DIR", help="Saved findings that do not fail the run.")
@click.option(
    "--examples", type=click.IntRange(0), metavar="N", help="How many to sample after the sweep. Default: 200."
)
@click.option(
    "--time", "seconds", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="Run for this long."
)
@click.option(
    "--jobs", type=click.IntRange(1, 256), default=1, metavar="N", help="How many to run at once. Default: 1."
)
@click.option("--seed", type=INDEX, default="0", help="The same seed gives the same run. Default: 0.")
@click.option(
    "--timeout", type=click.FloatRange(0.01, 3600), default=2, metavar="SECONDS", help="For one blob. Default: 2."
)
@out_option("DIR", "Where to save findings. Default: fuzz-findings.", default="fuzz-findings")
@click.option("--replay", type=PATH, metavar="DIR", help="Run saved findings again, and nothing else.")
@click.option("--write-harness", type=PATH, metavar="DIR", help="Write the harness's C source.")
@click.option("--corpus", type=PATH, metavar="DIR", help="Write seeds and a dictionary for libFuzzer and AFL++.")
def command(**given: Any) -> int:
    """Test a blob parser: crashes, verdicts, values and updates.

    In COMMAND, {} or @@ is a file that holds the blob. Without it, the blob is standard input. {inputs}, {outputs} and
    {shape_type} describe the op, and {out} is a file for the updated blob. Exit 0 means accepted. Lines such as
    "extinfo: input 0 shape = [4, 8]" are compared with the blob. Each finding is shrunk and saved. Without --exec or
    --harness, our own parser is tested.

    \b
    Examples:
      extinfo fuzz --exec './parser {} {inputs} {outputs}' --runtime ge
      extinfo fuzz --write-harness h && cc -fsanitize=address parser.c h/*.c
      extinfo fuzz --harness ./a.out --time 60
      extinfo fuzz --harness ./a.out --replay fuzz-findings
      extinfo fuzz --harness ./a.out --known accepted-findings
    """
    flags = _Flags(**given)
    if flags.command_line is not None and flags.harness is not None:
        raise click.UsageError("give --exec or --harness, not both")
    for name in ("records", "expect_patch", "ignore", "known", "replay"):
        if flags.is_own_parser and given[name] not in (None, ()):
            raise click.UsageError(f"--{dashed(name)} needs a parser: give --exec or --harness")
    import tempfile

    from hypothesis.configuration import set_hypothesis_home_dir

    with tempfile.TemporaryDirectory(prefix="extinfo-") as scratch:
        set_hypothesis_home_dir(scratch)  # or it leaves a cache in the current folder
        _write_files(flags)
        if flags.is_own_parser and (flags.write_harness, flags.corpus) != (None, None):
            return FINE
        with closing(_target(flags, flags.judging, scratch)) as target:
            known = ext.fuzzing.Known(target, [] if flags.known is None else ext.fuzzing.read_findings(flags.known))
            for saved in known.gone:
                message("note", f"a known finding is gone from this run: {saved.path} ({saved.sentence or 'no facts'})")
            report = Report(Pen(sys.stdout), known)
            if flags.replay is None:
                return _hunt(flags, target, report)
            _warn_without_sanitizer(target)
            return _replay(flags, scratch, flags.replay, report)


def _write_files(flags: _Flags) -> None:
    if flags.write_harness is not None:
        (source,) = write_new_files(flags.write_harness, ext.fuzzing.harness_files())
        message("note", f"wrote {source}: compile it with your extinfo_parse, and give the program to --harness")
    if flags.corpus is not None:
        *seeds, dictionary = write_new_files(flags.corpus, ext.fuzzing.corpus_files(flags.samples, flags.seed))
        message("note", f"wrote {count(len(seeds), 'seed')} and the dictionary {dictionary}")


def _read_edit_flags(text: str) -> ext.Edits:
    """The edits that some flags of `patch` give, written as one argument."""
    from ..edit_options import edit_options

    command = click.command(cls=StrictCommand)(edit_options(lambda edits: edits))
    try:
        with command.make_context("patch", shlex.split(text)) as context:
            edits: ext.Edits = command.invoke(context)
    except (click.UsageError, ValueError) as error:
        reason = error.format_message() if isinstance(error, click.UsageError) else error
        raise click.UsageError(f"expected flags of `patch`, found {text!r}: {reason}") from None
    if edits.is_empty:
        raise click.UsageError(f"expected flags of `patch`, found {text!r}: no edit is given")
    return edits


def _target(flags: _Flags, judging: JudgeFlags, scratch: str) -> Target:
    updates = None if judging.expect_patch is None else _read_edit_flags(judging.expect_patch)
    judge = ext.fuzzing.Judge(judging.runtimes, ignore=judging.ignore, records=judging.records, updates=updates)
    if flags.command_line is not None:
        return ext.fuzzing.Command(flags.command_line, scratch, timeout=flags.timeout, judge=judge)
    if flags.harness is not None:
        return ext.fuzzing.Harness(flags.harness, scratch, flags.timeout, judge=judge)
    return ext.fuzzing.OwnParser(flags.runtimes or ext.CURRENT)


def _hunt(flags: _Flags, target: Target, report: Report) -> int:
    """Each new defect is saved at once, and shown at the end with the others of its finding."""
    examples = flags.examples if flags.seconds else flags.samples
    compared, ran, warn = "", 0, partial(message, "warning")

    def on_case(case: Case) -> None:
        nonlocal ran
        ran += 1
        advance(1)

    search = ext.fuzzing.hunt(
        target, examples, flags.seed, on_case, seconds=flags.seconds, jobs=flags.jobs, on_note=warn
    )
    try:
        with progress("fuzzing") as advance, closing(search):
            for defect in filter(report.add, search):
                _save(defect, flags, target, report)
        if isinstance(target, ext.fuzzing.External):
            report.defects = ext.fuzzing.with_suggestions(target, report.defects)
            _point_out_gaps(target)
            compared = "".join(
                f", {count(number, what)} compared" for what, number in sorted(target.judge.tally.items())
            )
        elif isinstance(target, ext.fuzzing.OwnParser) and not report.defects:
            emit(coverage_lines(report.pen, target))
    except KeyboardInterrupt:
        message("note", "interrupted; what was found so far is saved")
        if not report.new:
            raise
    finally:
        emit(report.finding_lines())
    emit([report.summary(f"{count(ran, 'example')} with seed {flags.seed}{compared}")])
    return FAILED if report.new else FINE


def _save(defect: Defect, flags: _Flags, target: Target, report: Report) -> None:
    if flags.seconds:  # the end of such a run may be far off
        message("note", f"found: {defect}")
    folder = flags.out
    if flags.known and os.path.realpath(folder) == os.path.realpath(flags.known):
        folder = os.path.join(folder, "new")  # or the next run would accept it
    files = ext.fuzzing.finding_files(defect, flags.judging)
    blob, _, *outputs = (os.path.join(folder, name) for name in files)
    output = "".join(outputs)
    if os.path.exists(output):  # it has times and addresses that differ in each run, so that of an earlier run stays
        files.popitem()
    try:
        write_new_files(folder, files)
        report.files[defect.identity] = Files(_shell_line(defect, blob, flags, target), output)
    except PROBLEMS as problem:
        message("warning", f"a finding cannot be saved in {flags.out}: {describe(problem)}")


def _shell_line(defect: Defect, path: str, flags: _Flags, target: Target) -> str:
    if defect.symptom.earlier and flags.harness:
        return shlex.join(["extinfo", "fuzz", "--harness", flags.harness, "--replay", path])
    return target.shell_line(defect.example, path)


def _warn_without_sanitizer(target: Target) -> None:
    if target.lacks_sanitizer():
        message("warning", "the parser shows no sanitizer, so memory faults can go unseen: use -fsanitize=address")


def _point_out_gaps(target: External) -> None:
    judge = target.judge
    _warn_without_sanitizer(target)
    if judge.unknown_fields:
        names = ", ".join(sorted(judge.unknown_fields))
        message("warning", f"these printed names are not fields, and were not compared: {names}")
    if not judge.accepted:
        message("warning", "the parser accepted no valid blob, so no value and no update was compared")
    elif judge.refusals.total() >= judge.accepted * _MOST:
        [(reason, _)] = judge.refusals.most_common(1)
        share = f"{judge.refusals.total():,} of {count(judge.accepted, 'accepted blob')}"
        message("warning", f"--expect-patch skipped {share}; for most of them, `patch` says: {reason}")


def _replay(flags: _Flags, scratch: str, folder: str, report: Report) -> int:
    findings = ext.fuzzing.read_findings(folder)
    if not findings:
        raise blamed(UnreadableError("there is no saved finding in this folder"), folder)
    for saved in findings:
        with Blame(saved.path), closing(_target(flags, saved.judging.overlaid(flags.judging), scratch)) as target:
            for defect in filter(report.add, ext.fuzzing.replay(target, saved)):
                report.files[defect.identity] = Files(_shell_line(defect, saved.path, flags, target), "")
    emit([*report.finding_lines(), report.summary(f"{count(len(findings), 'example')} from {folder}")])
    return FAILED if report.new else FINE
