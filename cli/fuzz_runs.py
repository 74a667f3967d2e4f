"""What `fuzz` does with its flags: it writes files, hunts, or replays saved defects."""

from __future__ import annotations

import os
import shlex
import sys
import tempfile
from contextlib import closing
from functools import partial
from typing import NamedTuple

import click
from hypothesis.configuration import set_hypothesis_home_dir

from aicpu_extinfo.editing.edits import Edits
from aicpu_extinfo.errors import PROBLEMS, Blame, UnreadableError, blamed
from aicpu_extinfo.fuzzing.command import Command
from aicpu_extinfo.fuzzing.corpus import corpus_files, harness_files
from aicpu_extinfo.fuzzing.defects import Defect
from aicpu_extinfo.fuzzing.harness import Harness
from aicpu_extinfo.fuzzing.known import Known
from aicpu_extinfo.fuzzing.limits import DEFAULT_EXAMPLES
from aicpu_extinfo.fuzzing.oracle import Judge
from aicpu_extinfo.fuzzing.own_parser import OwnParser
from aicpu_extinfo.fuzzing.runner import hunt
from aicpu_extinfo.fuzzing.saved import JudgeFlags, defect_files, read_defects, replay
from aicpu_extinfo.fuzzing.suggestions import with_suggestions
from aicpu_extinfo.fuzzing.targets import External, Target
from aicpu_extinfo.phrases import count
from aicpu_extinfo.runtimes import CURRENT, Runtime
from aicpu_extinfo.strategies import Case

from .destinations import write_new_files
from .edit_options import edit_options
from .options import StrictCommand
from .problems import FAILED, FINE, describe
from .progress import progress
from .terminal import Pen, emit, message
from .views.defects import Files, Report, comparisons, coverage_lines

_MOST = 0.75  # of the blobs that the parser accepted


class Flags(NamedTuple):
    """The flags of `fuzz`."""

    command_line: str | None
    harness: str | None
    runtimes: tuple[Runtime, ...]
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
        return DEFAULT_EXAMPLES if self.examples is None else self.examples

    @property
    def folder_for_new(self) -> str:
        """A new defect must not land among the known ones, or the next run would accept it."""
        if self.known and os.path.realpath(self.out) == os.path.realpath(self.known):
            return os.path.join(self.out, "new")
        return self.out

    @property
    def judging(self) -> JudgeFlags:
        return JudgeFlags(self.runtimes, self.expect_patch, self.records, self.ignore)


def run(flags: Flags) -> int:
    """The exit code."""
    with tempfile.TemporaryDirectory(prefix="extinfo-") as scratch:
        set_hypothesis_home_dir(scratch)  # or it leaves a cache in the current folder
        _write_files(flags)
        if flags.is_own_parser and (flags.write_harness, flags.corpus) != (None, None):
            return FINE
        with closing(_target(flags, flags.judging, scratch)) as target:
            report = Report(Pen(sys.stdout), _known(flags, target))
            if flags.replay is None:
                return _hunt(flags, target, report)
            _warn_without_sanitizer(target)
            return _replay(flags, scratch, flags.replay, report)


def _known(flags: Flags, target: Target) -> Known:
    known = Known(target, [] if flags.known is None else read_defects(flags.known))
    for saved in known.gone:
        message("note", f"a known finding is gone from this run: {saved.path} ({saved.sentence or 'no facts'})")
    return known


def _write_files(flags: Flags) -> None:
    if flags.write_harness is not None:
        (source,) = write_new_files(flags.write_harness, harness_files())
        message("note", f"wrote {source}: compile it with your extinfo_parse, and give the program to --harness")
    if flags.corpus is not None:
        *seeds, dictionary = write_new_files(flags.corpus, corpus_files(flags.samples, flags.seed))
        message("note", f"wrote {count(len(seeds), 'seed')} and the dictionary {dictionary}")


def _read_edit_flags(text: str) -> Edits:
    """The edits that some flags of `patch` give, written as one argument."""
    command = click.command(cls=StrictCommand)(edit_options(lambda edits: edits))
    try:
        with command.make_context("patch", shlex.split(text)) as context:
            edits: Edits = command.invoke(context)
    except (click.UsageError, ValueError) as error:
        reason = error.format_message() if isinstance(error, click.UsageError) else error
        raise click.UsageError(f"expected flags of `patch`, found {text!r}: {reason}") from None
    if edits.is_empty:
        raise click.UsageError(f"expected flags of `patch`, found {text!r}: no edit is given")
    return edits


def _target(flags: Flags, judging: JudgeFlags, scratch: str) -> Target:
    updates = None if judging.expect_patch is None else _read_edit_flags(judging.expect_patch)
    judge = Judge(judging.runtimes, ignore=judging.ignore, records=judging.records, updates=updates)
    if flags.command_line is not None:
        return Command(flags.command_line, scratch, timeout=flags.timeout, judge=judge)
    if flags.harness is not None:
        return Harness(flags.harness, scratch, flags.timeout, judge=judge)
    return OwnParser(flags.runtimes or CURRENT)


def _hunt(flags: Flags, target: Target, report: Report) -> int:
    """Each new defect is saved at once. It is shown at the end, when the others of its finding are there too."""
    ran, compared = 0, ""

    def on_case(case: Case) -> None:
        nonlocal ran
        ran += 1
        advance(1)

    examples = flags.examples if flags.seconds else flags.samples  # with --time alone, there is no limit on them
    warn = partial(message, "warning")
    search = hunt(target, examples, flags.seed, on_case, seconds=flags.seconds, jobs=flags.jobs, on_note=warn)
    try:
        with progress("fuzzing") as advance, closing(search):
            for defect in filter(report.add, search):
                if flags.seconds:  # the end of such a run may be far off
                    message("note", f"found: {defect}")
                _save(defect, flags, target, report)
        if isinstance(target, External):
            report.defects = with_suggestions(target, report.defects)
            _point_out_gaps(target)
            compared = comparisons(target.judge.tally)
        elif isinstance(target, OwnParser) and not report.defects:
            emit(coverage_lines(report.pen, target))
    except KeyboardInterrupt:
        message("note", "interrupted; what was found so far is saved")
        if not report.new:
            raise
    finally:
        emit(report.finding_lines())
    emit([report.summary(f"{count(ran, 'example')} with seed {flags.seed}{compared}")])
    return FAILED if report.new else FINE


def _save(defect: Defect, flags: Flags, target: Target, report: Report) -> None:
    folder, files = flags.folder_for_new, defect_files(defect, flags.judging)
    by_suffix = {os.path.splitext(name)[1]: os.path.join(folder, name) for name in files}
    blob, output = by_suffix[".bin"], by_suffix.get(".txt", "")
    # A sanitizer's report has other addresses in each run, and `write_new_files` refuses a file that would change.
    # So the report of an earlier run is kept.
    if os.path.exists(output):
        del files[os.path.basename(output)]
    try:
        write_new_files(folder, files)
        report.files[defect.identity] = Files(target.shell_line(defect, blob), output)
    except PROBLEMS as problem:
        message("warning", f"a finding cannot be saved in {flags.out}: {describe(problem)}")


def _warn_without_sanitizer(target: Target) -> None:
    if target.lacks_sanitizer():
        message("warning", "the parser shows no sanitizer, so memory errors can go unseen: use -fsanitize=address")


def _point_out_gaps(target: External) -> None:
    """Says where "no findings" would mean less than it seems to."""
    tally = target.judge.tally
    _warn_without_sanitizer(target)
    if tally.unknown_fields:
        names = ", ".join(sorted(tally.unknown_fields))
        message("warning", f"these printed names are not fields, and were not compared: {names}")
    if not tally.accepted:
        message("warning", "the parser accepted no valid blob, so no value and no update was compared")
    elif tally.refusals.total() >= tally.accepted * _MOST:
        [(reason, _)] = tally.refusals.most_common(1)
        share = f"{tally.refusals.total():,} of {count(tally.accepted, 'accepted blob')}"
        message("warning", f"--expect-patch skipped {share}; for most of them, `patch` says: {reason}")


def _replay(flags: Flags, scratch: str, folder: str, report: Report) -> int:
    saved_defects = read_defects(folder)
    if not saved_defects:
        raise blamed(UnreadableError("there is no saved finding in this folder"), folder)
    for saved in saved_defects:
        with Blame(saved.path), closing(_target(flags, saved.judging.overlaid(flags.judging), scratch)) as target:
            for defect in filter(report.add, replay(target, saved)):
                report.files[defect.identity] = Files(target.shell_line(defect, saved.path), "")
    emit([*report.finding_lines(), report.summary(f"{count(len(saved_defects), 'example')} from {folder}")])
    return FAILED if report.new else FINE
